"""Compute a token tree's logits: in one pass under a tree mask where that is exact, else one branch a row."""

import inspect
from collections.abc import Iterator
from contextlib import nullcontext
from dataclasses import replace
from typing import Any

import torch
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from tomdemo.backends.devices import build_additive_mask
from tomdemo.backends.linears import restrict_vocabulary
from tomdemo.backends.token_tree import TokenTree, TreeBuilder
from tomdemo.inference.transcripts import Transcript, Turn

MAX_FP32_ERROR = 2e-4
"""The largest relative difference between two passes' logits that fp32 rounding explains."""
MAX_BF16_ERROR = 0.1
"""The same for bf16 rounding."""


def compute_masked_logits(network: Any, tree: TokenTree) -> Tensor:
    """Return logits [fork, column] from one pass over all nodes, each of which attends to its ancestors only."""
    device = network.device
    with nullcontext() if tree.vocabulary is None else restrict_vocabulary(network, tree.vocabulary):
        logits: Tensor = network(
            input_ids=tree.tokens[None].to(device),
            position_ids=tree.positions[None].to(device),
            attention_mask=build_additive_mask(tree.ancestor_mask.to(device), network.dtype),
            logits_to_keep=tree.fork_nodes.tolist(),  # accelerate would move a tensor to the first GPU, not the last.
            use_cache=False,
        ).logits[0]
    return logits


def compute_plain_logits(network: Any, tree: TokenTree, batch_token_count: int) -> Tensor:
    """Return logits [fork, column] from ordinary causal passes, with one root-to-leaf branch a row.

    Rows are padded on the right, which causal attention ignores, so no mask or position is passed.
    """
    base_network = network.get_base_model() if hasattr(network, "get_base_model") else network
    selects_positions = "logits_to_keep" in inspect.signature(base_network.forward).parameters
    fork_indices = []
    logits = []
    for batch in _batch_branches(tree, batch_token_count):
        tokens = pad_sequence([tree.tokens[nodes] for nodes, _ in batch], batch_first=True)
        forks = torch.cat([indices for _, indices in batch])
        rows = torch.cat([torch.full_like(indices, row) for row, (_, indices) in enumerate(batch)])
        positions = tree.positions[tree.fork_nodes[forks]]
        options = {}
        if selects_positions:
            kept_positions, positions = positions.unique(return_inverse=True)
            options["logits_to_keep"] = kept_positions.tolist()
        output = network(input_ids=tokens.to(network.device), use_cache=False, **options).logits[rows, positions]
        logits.append(output if tree.vocabulary is None else output[:, tree.vocabulary])
        fork_indices.append(forks)
    return torch.cat(logits)[torch.cat(fork_indices).argsort()]


@torch.no_grad()
def supports_tree_mask(network: Any) -> bool:
    """Test a two-branch tree against plain passes.

    Convolutional and recurrent layers ignore the mask, and ALiBi ignores `position_ids`.
    """
    tree = _build_probe_tree(first_token=20)
    try:
        masked_logits = compute_masked_logits(network, tree)
    except RuntimeError, ValueError, TypeError, IndexError:  # The architecture takes no four-dimensional mask.
        return False
    plain_logits = compute_plain_logits(network, tree, batch_token_count=64)
    if masked_logits.shape != plain_logits.shape:
        return False
    error = _compute_relative_error(masked_logits, plain_logits)
    if not MAX_FP32_ERROR <= error < MAX_BF16_ERROR:
        return error < MAX_FP32_ERROR
    if network.dtype == torch.float32:
        return False
    # The difference may be bf16 rounding. If so, positions matter, and the first branch's tokens do not.
    scaled_position_logits = compute_masked_logits(network, replace(tree, positions=2 * tree.positions))
    changed_branch_logits = compute_masked_logits(network, _build_probe_tree(first_token=40))
    return (
        not torch.equal(masked_logits, scaled_position_logits)
        and _compute_relative_error(masked_logits[-3:], changed_branch_logits[-3:]) < MAX_FP32_ERROR
    )


def _build_probe_tree(first_token: int) -> TokenTree:
    """Two branches from a shared prefix. Only the first branch's tokens depend on `first_token`."""
    tokens = {"prefix": [10, 11], "first": range(first_token, first_token + 5), "second": [60, 61, 62, 63]}
    builder = TreeBuilder(tokens.__getitem__, tokens.__getitem__)
    builder.add_transcript(Transcript("prefix", (Turn(("first", "second"), "second", is_free_text=True),)))
    return builder.build()


def _compute_relative_error(logits: Tensor, expected: Tensor) -> float:
    logits, expected = (values.float().log_softmax(1) for values in (logits, expected))
    return float((logits - expected).std() / expected.std())


def _batch_branches(tree: TokenTree, batch_token_count: int) -> Iterator[list[tuple[Tensor, Tensor]]]:
    """Yield batches of (a branch's nodes, indices of the forks read from it), the longest branches first."""
    is_pending = torch.ones(len(tree.fork_nodes), dtype=torch.bool)
    batch: list[tuple[Tensor, Tensor]] = []
    for index in tree.positions[tree.fork_nodes].argsort(descending=True, stable=True).tolist():
        if not is_pending[index]:
            continue
        if batch and (len(batch) + 1) * len(batch[0][0]) > batch_token_count:
            yield batch
            batch = []
        is_ancestor = tree.ancestor_mask[tree.fork_nodes[index]]
        is_on_branch = is_pending & is_ancestor[tree.fork_nodes]
        is_pending &= ~is_on_branch
        batch.append((is_ancestor.nonzero()[:, 0], is_on_branch.nonzero()[:, 0]))
    yield batch
