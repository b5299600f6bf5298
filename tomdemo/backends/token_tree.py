"""A prefix tree of transcripts and their candidate actions, scored as one sequence under a tree attention mask.

A shared prefix is encoded once. A turn's options are scored as in constrained decoding: where they diverge, the next
token is normalised over the tokens that some option continues with. Tokens that all the remaining options share have
probability one and are not scored, so a turn's probabilities sum to one. Free-text options are instead scored by
every token, against the whole vocabulary.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import torch
from torch import Tensor

from tomdemo.inference.transcripts import Transcript

Encode = Callable[[str], Sequence[int]]
_ROOT_NODE = -1


@dataclass(frozen=True)
class TokenTree:
    """A fork is a node whose next-token logits are needed. A branch is a token that may follow a fork."""

    tokens: Tensor  # [node]
    positions: Tensor  # [node]
    ancestor_mask: Tensor  # [node, node]: true where the column is the row or its ancestor
    fork_nodes: Tensor  # [fork]
    vocabulary: Tensor | None  # [column]: the token of each logit column; None for the whole vocabulary
    branch_columns: Tensor  # [fork, branch]: logit columns, padded with -1
    score_terms: Tensor  # [3, term]: the option, fork and branch of each term in an option's log-probability
    score_offsets: Tensor  # [option]: -log(n) for n options that the tokens do not distinguish
    option_counts: list[int]  # [turn]: option counts

    def compute_option_scores(self, logits: Tensor) -> Tensor:
        """Return log-probabilities [option] from logits [fork, column]."""
        columns = self.branch_columns.to(logits.device)
        branch_logits = logits.gather(1, columns.clamp(min=0)).float().masked_fill(columns < 0, -math.inf)
        options, forks, branches = self.score_terms.to(logits.device)
        log_normalisers = (logits.float() if self.vocabulary is None else branch_logits).logsumexp(1)
        terms = branch_logits[forks, branches] - log_normalisers[forks]
        return self.score_offsets.to(logits.device).index_add(0, options, terms)


class TokenTrie:
    """Token sequences whose common prefixes share their nodes. A node's index is greater than its parent's."""

    def __init__(self) -> None:
        self._nodes: dict[tuple[int, int], int] = {}
        """The index of each node, by (parent node, token)."""

    def __len__(self) -> int:
        return len(self._nodes)

    @property
    def tokens(self) -> list[int]:
        return [token for _, token in self._nodes]

    def insert_sequence(self, tokens: Sequence[int]) -> list[int]:
        """Insert `tokens` below the root, and return the node of each."""
        nodes = [_ROOT_NODE]
        for token in tokens:
            nodes.append(self._insert_tokens(nodes[-1], [token]))
        return nodes[1:]

    def build_ancestor_mask(self) -> Tensor:
        """Return [node, node], true where the column is the row or its ancestor."""
        ancestor_mask = torch.eye(len(self), dtype=torch.bool).numpy()
        for (parent, _), node in self._nodes.items():
            if parent != _ROOT_NODE:
                ancestor_mask[node] |= ancestor_mask[parent]
        return torch.from_numpy(ancestor_mask)

    def _insert_tokens(self, node: int, tokens: Sequence[int]) -> int:
        """Insert `tokens` as a path below `node`, and return the path's last node."""
        for token in tokens:
            node = self._nodes.setdefault((node, token), len(self._nodes))
        return node


class TreeBuilder(TokenTrie):
    """Accumulates transcripts into a `TokenTree`. Either all of their turns are free text, or none is."""

    def __init__(self, encode_header: Encode, encode_continuation: Encode) -> None:
        super().__init__()
        self._encode_header = encode_header
        self._encode_continuation = encode_continuation
        self._forks: list[tuple[int, list[int]]] = []
        self._score_terms: list[tuple[int, int, int]] = []
        self._score_offsets: list[float] = []
        self._turn_sizes: list[int] = []
        self._is_free_text = False

    def add_transcript(self, transcript: Transcript) -> None:
        node = _ROOT_NODE
        pending_tokens = self._encode_header(transcript.header)
        for turn in transcript.turns:
            node = self._insert_tokens(node, pending_tokens)
            tokens_by_option = dict(enumerate(map(self._encode_continuation, turn.options), len(self._score_offsets)))
            self._score_offsets += [0.0] * len(turn.options)
            self._turn_sizes.append(len(turn.options))
            self._is_free_text = turn.is_free_text
            if turn.is_free_text:
                self._add_free_text_options(node, tokens_by_option)
            else:
                self._add_constrained_options(node, (), tokens_by_option)
            pending_tokens = self._encode_continuation(turn.continuation)

    def build(self) -> TokenTree:
        ancestor_mask = self.build_ancestor_mask()
        max_branch_count = max((len(tokens) for _, tokens in self._forks), default=1)
        columns_by_token: dict[int, int] = {}
        branch_columns = []
        for _, tokens in self._forks:
            if self._is_free_text:
                columns = tokens
            else:
                columns = [columns_by_token.setdefault(token, len(columns_by_token)) for token in tokens]
            branch_columns.append(columns + [-1] * (max_branch_count - len(columns)))
        return TokenTree(
            tokens=torch.tensor(self.tokens),
            positions=ancestor_mask.sum(1) - 1,
            ancestor_mask=ancestor_mask,
            fork_nodes=torch.tensor([node for node, _ in self._forks], dtype=torch.long),
            vocabulary=None if self._is_free_text else torch.tensor(list(columns_by_token) or [0]),
            branch_columns=torch.tensor(branch_columns, dtype=torch.long).reshape(-1, max_branch_count),
            score_terms=torch.tensor(self._score_terms, dtype=torch.long).reshape(-1, 3).T,
            score_offsets=torch.tensor(self._score_offsets),
            option_counts=self._turn_sizes,
        )

    def _add_free_text_options(self, node: int, tokens_by_option: dict[int, Sequence[int]]) -> None:
        for option, tokens in tokens_by_option.items():
            for depth, token in enumerate(tokens):
                self._score_terms.append((option, len(self._forks), 0))
                self._forks.append((self._insert_tokens(node, tokens[:depth]), [token]))

    def _add_constrained_options(
        self, node: int, prefix: tuple[int, ...], tokens_by_option: dict[int, Sequence[int]]
    ) -> None:
        """Add a fork wherever the options, which all start with `prefix`, diverge."""
        depth = len(prefix)
        if len(tokens_by_option) == 1 or any(len(tokens) == depth for tokens in tokens_by_option.values()):
            for option in tokens_by_option:
                self._score_offsets[option] = -math.log(len(tokens_by_option))
            return
        groups: dict[int, dict[int, Sequence[int]]] = {}
        for option, tokens in tokens_by_option.items():
            groups.setdefault(tokens[depth], {})[option] = tokens
        if len(groups) > 1:
            fork = len(self._forks)
            self._forks.append((self._insert_tokens(node, prefix), list(groups)))
            for branch, group in enumerate(groups.values()):
                self._score_terms += [(option, fork, branch) for option in group]
        for token, group in groups.items():
            self._add_constrained_options(node, (*prefix, token), group)
