"""Score candidate replies of a video model, for several questions and video prefixes in one pass over a prefix tree."""

from collections.abc import Sequence
from contextlib import nullcontext
from dataclasses import dataclass
from itertools import batched

import torch
from torch import Tensor

from tomdemo.backends.linears import restrict_vocabulary
from tomdemo.backends.token_tree import TokenTree, TreeBuilder
from tomdemo.backends.video_model import Context, VideoModel
from tomdemo.inference.transcripts import Transcript, Turn

MAX_PASS_TOKEN_COUNT = 512


@dataclass(frozen=True)
class ReplyChoice:
    """A question, the start of its reply, and the `candidates` that may continue the reply after a space."""

    question: str
    reply_prefix: str
    candidates: tuple[str, ...]


def score_replies(
    model: VideoModel, contexts: Sequence[Context], choices: Sequence[ReplyChoice], *, is_constrained: bool
) -> list[list[Tensor]]:
    """Return log-probabilities [context][choice][candidate]. Each of `contexts` must be a prefix of the next.

    If `is_constrained`, only the candidates' tokens may be decoded, so the probabilities sum to 1. Otherwise every
    token is scored against the whole vocabulary.
    """
    headers = [model.tokenize_turn(contexts[0], choice.question, choice.reply_prefix) for choice in choices]
    builder = TreeBuilder(lambda index: headers[int(index)], model.tokenize_user_text)
    for index, choice in enumerate(choices):
        options = [f" {text}" if choice.reply_prefix else model.format_reply_prefix(text) for text in choice.candidates]
        builder.add_transcript(Transcript(str(index), (Turn(tuple(options), "", is_free_text=not is_constrained),)))
    tree = builder.build()
    batches = batched(contexts, max(MAX_PASS_TOKEN_COUNT // len(tree.tokens), 1), strict=False)
    return [list(scores.split(tree.option_counts)) for batch in batches for scores in _score_tree(model, batch, tree)]


@torch.inference_mode()
def _score_tree(model: VideoModel, contexts: Sequence[Context], tree: TokenTree) -> list[Tensor]:
    """Run one copy of `tree` for each context. A copy attends to its own nodes and to that context's tokens."""
    lengths = torch.tensor([context.cache.get_seq_length() for context in contexts])
    cache_mask = (torch.arange(int(lengths[-1])) < lengths[:, None]).repeat_interleave(len(tree.tokens), 0)
    is_visible = torch.cat([cache_mask, torch.block_diag(*[tree.ancestor_mask] * len(contexts))], 1)
    positions = torch.cat([context.position + tree.positions for context in contexts])
    hidden_states, _ = model.run_tokens(contexts[-1], tree.tokens.tolist() * len(contexts), positions, is_visible)
    hidden_states = hidden_states.unflatten(0, (len(contexts), -1))
    with nullcontext() if tree.vocabulary is None else restrict_vocabulary(model.network, tree.vocabulary):
        logits = model.network.lm_head(hidden_states[:, tree.fork_nodes.to(hidden_states.device)])
    return [tree.compute_option_scores(own).cpu() for own in logits]
