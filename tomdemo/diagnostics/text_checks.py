"""The code paths of the language model and the story reader."""

import math
from collections.abc import Iterator
from dataclasses import replace
from functools import cache

import numpy as np
import torch
from torch import Tensor

from tomdemo.backends.devices import select_scoring_dtype
from tomdemo.backends.language import LanguageModel
from tomdemo.backends.linears import copy_parameters, pack_weights
from tomdemo.backends.reader import Reader
from tomdemo.datasets.labelled_stories import load_labelled_stories
from tomdemo.diagnostics.check import Check
from tomdemo.training.examples import Example, make_search_examples

DECISION_COUNT = 18


def list_prompt_texts() -> list[str]:
    """List the texts of these checks. A tokenizer that is trained on them has about one token per word."""
    transcripts = [transcript for example in _get_examples() for transcript in example.transcripts]
    return [
        *(transcript.header for transcript in transcripts),
        *(option for transcript in transcripts for turn in transcript.turns for option in turn.options),
        *(line.text.casefold() for line in load_labelled_stories()[0].lines),
    ]


def generate_language_checks(model: LanguageModel, is_reference: bool) -> Iterator[Check]:
    """The reference scores one branch a row, with no tree mask, prefix cache or packed weights."""
    transcripts = [transcript for example in _get_examples() for transcript in example.transcripts]
    targets = torch.from_numpy(np.concatenate([target for example in _get_examples() for target in example.targets]))
    if is_reference:
        model.max_masked_token_count = 0

    torch.manual_seed(0)
    model.add_trainable_adapter(rank=8)
    weights = [weight for weight in model.network.parameters() if weight.requires_grad]
    optimizer = torch.optim.AdamW(weights, lr=0, fused=True)  # With lr=0, every call returns the same gradient.

    def run_training_step() -> list[Tensor]:
        optimizer.zero_grad()
        (tree,) = model.build_trees(transcripts, size=math.inf)
        (-targets @ model.forward(tree).cpu().double()).backward()
        optimizer.step()
        return [torch.cat([weight.grad.flatten().cpu() for weight in weights])]

    yield Check("training step", run_training_step, has_gradient=True)

    model.network = model.network.unload()
    if not is_reference:
        copy_parameters(model.network, select_scoring_dtype())
        pack_weights(model.network)
        model.freeze_weights()
        model.finish_packing()

    def score_actions() -> list[Tensor]:
        model.clear_cache()
        model.score([replace(transcript, turns=transcript.turns[:1]) for transcript in transcripts])  # The prefixes.
        turns = [scores for transcript_scores in model.score(transcripts) for scores in transcript_scores]
        return [torch.from_numpy(np.concatenate([scores - scores.mean() for scores in turns]))]

    yield Check("planner", score_actions)


def generate_reader_checks(reader: Reader, is_reference: bool) -> Iterator[Check]:
    """Compare the losses of a labelled story. Decoding is run too, but its sampled output is not compared."""
    lines = load_labelled_stories()[0].lines
    if not is_reference:
        reader = reader.freeze_weights()

    @torch.no_grad()
    def compute_story_losses() -> list[Tensor]:
        if not is_reference:
            reader.parse_lines(lines[-3:])
        return [reader.compute_losses([lines])[0]]

    yield Check("reader", compute_story_losses)


@cache
def _get_examples() -> list[Example]:
    return make_search_examples(DECISION_COUNT, seed="diagnostics")
