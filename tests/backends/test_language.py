from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import torch

from tests.helpers import BELIEFS, build_story_text
from tomdemo.backends.language import LanguageModel, score_with_models
from tomdemo.errors import RefusalError
from tomdemo.inference.transcripts import Transcript, Turn
from tomdemo.parsing.household.story import parse_story
from tomdemo.progress import ignore_progress
from tomdemo.records.household import convert_story
from tomdemo.records.plan import PlannerSettings
from tomdemo.world.compiler import compile_scenario


def compute_reference_scores(model, prompt, options):
    """Constrained decoding with one ordinary forward pass for each option, on the concatenated text."""
    prompt_length = len(model.tokenizer.encode(prompt))
    sequences = [model.tokenizer.encode(prompt + option) for option in options]
    scores = []
    for tokens in sequences:
        with torch.no_grad():
            logits = model.network(torch.tensor([tokens], device=model.network.device)).logits[0]
        score = 0.0
        for index in range(prompt_length, len(tokens)):
            allowed_tokens = list({other[index] for other in sequences if other[:index] == tokens[:index]})
            score += (logits[index - 1, tokens[index]] - logits[index - 1, allowed_tokens].logsumexp(0)).item()
        scores.append(score)
    return scores


@pytest.mark.parametrize("name", ["tiny", pytest.param("HuggingFaceTB/SmolLM2-135M", marks=pytest.mark.models)])
def test_shared_prefix_scores_equal_plain_forward_passes(name, tiny_model):
    model = LanguageModel.load(tiny_model if name == "tiny" else name, dtype=torch.float32)
    text = build_story_text(question=BELIEFS, actions="She walks to the kitchen, opens the stove and closes it.")
    factors = compile_scenario(convert_story(parse_story(text), text), PlannerSettings()).problem.factors
    transcripts = [
        Transcript(header, tuple(Turn(factor.phrases, factor.continuations[index]) for factor in factors))
        for index, header in enumerate(factors[0].prompts)
    ]
    assert len(transcripts) == 2
    for transcript, turns in zip(transcripts, model.score(transcripts), strict=True):
        prompt = transcript.header
        for turn, scores in zip(transcript.turns, turns, strict=True):
            assert scores == pytest.approx(compute_reference_scores(model, prompt, turn.options), abs=2e-3)
            prompt += turn.continuation


def test_scores_are_normalised_for_single_and_duplicate_options_across_passes(tiny_model):
    model = LanguageModel.load(tiny_model, dtype=torch.float32)
    turns = (Turn((" a,",), " a,"), Turn((" b,", " b,", " c,"), " c,"))
    transcripts = [Transcript(f"{index} " + "x" * 150, turns) for index in range(8)]
    scores = model.score(transcripts)
    assert scores[0][0] == [0]
    assert scores[0][1][0] == scores[0][1][1]
    assert np.exp(scores[0][1]).sum() == pytest.approx(1)
    assert scores[7][1] == pytest.approx(model.score(transcripts[7:])[0][1], abs=1e-4)
    assert model.score([Transcript("x", turns[:1])]) == [[[0]]]


def test_prompt_exceeding_context_length_is_refused(tiny_model):
    with pytest.raises(RefusalError, match="too long"):
        LanguageModel.load(tiny_model).score([Transcript("x" * 3000, (Turn((" a", " b"), " a"),))])


def test_parallel_frozen_scores_match_unpacked_model(tiny_model):
    transcripts = [Transcript(header, (Turn((" ab,", " ac,", " d,"), " d,"),) * 2) for header in ("x", "yy")]
    expected = LanguageModel.load(tiny_model).score(transcripts)
    thread_count = torch.get_num_threads()
    for scores in score_with_models(
        [LanguageModel.load_frozen(tiny_model) for _ in range(3)], transcripts, ignore_progress
    ):
        assert np.array(scores) == pytest.approx(np.array(expected), abs=0.08)
    assert ThreadPoolExecutor(1).submit(torch.get_num_threads).result() == thread_count
