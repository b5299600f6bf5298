"""Passes of a video model over tokens that do not form one sequence: a trie of turns, or a prompt's edited tokens."""

from collections.abc import Sequence
from dataclasses import dataclass

import torch
from torch import Tensor

from tomdemo.backends.heads import HeadEdit, create_recording_edit
from tomdemo.backends.token_tree import TokenTrie
from tomdemo.backends.video_model import Context, Prompt, VideoModel


@dataclass(frozen=True)
class EncodedTurns:
    """The first two tensors are taken at each turn's last token."""

    hidden_states: Tensor  # [turn, size]
    head_outputs: Tensor  # [turn, head, size], in layer-major order
    reply_log_likelihoods: Tensor  # [turn]: summed over the tokens of the reply prefix


@dataclass(frozen=True)
class PromptToken:
    """A token of a prompt, which is `distance` tokens before `Prompt.last_token`."""

    token: int
    distance: int


def encode_turns(model: VideoModel, context: Context, turns: Sequence[tuple[str, str]]) -> EncodedTurns:
    """Encode (question, reply prefix) pairs independently of each other, in one pass. Common prefixes are shared."""
    trie = TokenTrie()
    nodes_by_turn = [trie.insert_sequence(model.tokenize_turn(context, *turn)) for turn in turns]
    last_nodes = [nodes[-1] for nodes in nodes_by_turn]
    ancestor_mask = trie.build_ancestor_mask()
    is_visible = torch.nn.functional.pad(ancestor_mask, (context.cache.get_seq_length(), 0), value=True)
    positions = context.position + ancestor_mask.sum(1) - 1
    head_outputs: list[Tensor] = []
    hidden_states, _ = model.run_tokens(
        context, trie.tokens, positions, is_visible, create_recording_edit(head_outputs)
    )
    reply_lengths = [len(model.tokenize_user_text(model.format_reply_prefix(reply))) for _, reply in turns]
    reply_paths = [nodes[-length - 1 :] for nodes, length in zip(nodes_by_turn, reply_lengths, strict=True)]
    return EncodedTurns(
        hidden_states[last_nodes],
        torch.cat([outputs[last_nodes].cpu() for outputs in head_outputs], 1).float(),
        _score_paths(model, hidden_states, torch.tensor(trie.tokens), reply_paths),
    )


def locate_tokens(
    model: VideoModel, context: Context, turn: tuple[str, str], character_counts: Sequence[int]
) -> list[PromptToken]:
    """Return the token that ends each prefix of the turn's question, for prefixes of `character_counts`."""
    tokens = model.tokenize_turn(context, *turn)
    texts = (context.pending_whitespace + turn[0][:count] for count in character_counts)
    lengths = [len(context.pending_tokens) + len(model.tokenize_user_text(text)) for text in texts]
    return [PromptToken(tokens[length - 1], len(tokens) - length) for length in lengths]


def score_letters_with_tokens(
    model: VideoModel,
    prompt: Prompt,
    edited_tokens: Sequence[PromptToken],
    letters: Sequence[str],
    copy_count: int,
    edit: HeadEdit,
) -> Tensor:
    """As `VideoModel.score_letters`, but each copy is `edited_tokens`, in prompt order, and then the last token.

    Those tokens attend to each other's edited states. The prompt's other tokens keep their cached states.
    """
    cached_count = prompt.context.cache.get_seq_length()
    tokens = [*edited_tokens, PromptToken(prompt.last_token, 0)]
    distances = torch.tensor([token.distance for token in tokens])
    cache_indices = cached_count - distances
    is_cache_visible = torch.arange(cached_count) < cache_indices[:, None]
    is_cache_visible[:, cache_indices[:-1]] = False
    is_copy_visible = torch.block_diag(*[torch.ones(len(tokens), len(tokens)).tril()] * copy_count).bool()
    hidden_states, _ = model.run_tokens(
        prompt.context,
        [token.token for token in tokens] * copy_count,
        (prompt.context.position - distances).repeat(copy_count),
        torch.cat([is_cache_visible.repeat(copy_count, 1), is_copy_visible], 1),
        edit,
    )
    return model.compute_letter_log_probabilities(hidden_states[len(tokens) - 1 :: len(tokens)], letters)


def _score_paths(model: VideoModel, hidden_states: Tensor, tokens: Tensor, paths: Sequence[list[int]]) -> Tensor:
    """Return the log-probability [path] of the tokens that follow each path's first node."""
    parents, rows = torch.tensor([node for path in paths for node in path[:-1]]).unique(return_inverse=True)
    log_probabilities = model.network.lm_head(hidden_states[parents]).float().log_softmax(1).cpu()
    token_scores = log_probabilities[rows, tokens[[node for path in paths for node in path[1:]]]]
    return torch.stack([scores.sum() for scores in token_scores.split([len(path) - 1 for path in paths])])
