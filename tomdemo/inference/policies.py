"""Each policy as a weighted product of the models' action distributions, renormalised.

Weak-to-strong control (Eq. 7) is large × expert ÷ naive. `strength` is the exponent on that ratio.
"""

from collections.abc import Iterable
from typing import get_args

import numpy as np

from tomdemo.inference.transcripts import Floats
from tomdemo.records.plan import Policy
from tomdemo.records.problem import Factor, FactorKind, Role

POLICIES: tuple[Policy, ...] = get_args(Policy)
_USABLE_POLICIES: dict[FactorKind, tuple[Policy, ...]] = {
    "search": POLICIES,
    "choice": ("w2s", "rational", "large", "small"),
    "sequence": ("w2s", "large", "small"),
    "move": POLICIES,
}
"""The `solo` and `tuned-large` models were trained on searches only, and free text has no rule-based policy."""


def get_exponents(policy: Policy, strength: float = 1.0) -> dict[Role, float]:
    table: dict[Policy, dict[Role, float]] = {
        "w2s": {"large": 1, "expert": strength, "naive": -strength},
        "rational": {"rational": 1},
        "expert": {"solo": 1},
        "large": {"large": 1},
        "small": {"naive": 1},
        "logit-add": {"large": 1, "solo": 1},
        "tuned-large": {"tuned-large": 1},
    }
    return table[policy]


def list_roles(policies: Iterable[Policy]) -> list[Role]:
    return list(dict.fromkeys(role for policy in policies for role in get_exponents(policy)))


def list_usable_policies(kinds: list[FactorKind]) -> list[Policy]:
    """Return the policies that can score factors of all these `kinds`."""
    return [policy for policy in POLICIES if all(policy in _USABLE_POLICIES[kind] for kind in kinds)]


def compute_action_log_probabilities(factor: Factor, policy: Policy, strength: float) -> Floats:
    """Return the policy's log-probabilities [hypothesis, candidate] for a decision."""
    product = _combine_scores(factor, policy, strength)
    return np.asarray(product - np.logaddexp.reduce(product, axis=1, keepdims=True))


def compute_log_likelihood(factor: Factor, policy: Policy, strength: float) -> Floats:
    """Return the factor's log-likelihood [hypothesis]. A sequence's is normalised over the hypotheses."""
    product = _combine_scores(factor, policy, strength)
    if factor.kind == "sequence":
        totals = factor.weight * product.sum(axis=1)
        return np.asarray(totals - np.logaddexp.reduce(totals))
    possible = product[:, list(factor.given)] if factor.given else product
    return np.asarray(np.logaddexp.reduce(product[:, list(factor.chosen)], 1) - np.logaddexp.reduce(possible, 1))


def _combine_scores(factor: Factor, policy: Policy, strength: float) -> Floats:
    exponents = get_exponents(policy, strength)
    return np.asarray(sum(exponent * np.array(factor.scores[role]) for role, exponent in exponents.items()))
