"""The observer's hypotheses: a utility for each object, and an initial belief about each spot."""

from collections.abc import Sequence
from functools import cache
from itertools import combinations_with_replacement, product

import numpy as np

from tomdemo.inference.transcripts import Floats
from tomdemo.records.grid import Grid
from tomdemo.records.parameters import GridParameters
from tomdemo.records.statements import Statement

UTILITY_LEVELS = (-20.0, 0.0, 20.0, 40.0, 60.0, 80.0, 100.0)
MIN_OPTION_WEIGHT = 1e-100
"""The weight of a hypothesis outside an option, which keeps each option's log posterior finite."""


@cache
def list_utilities(object_count: int) -> Floats:
    """Return every assignment of `UTILITY_LEVELS`, as [assignment, object]."""
    return np.array(list(product(UTILITY_LEVELS, repeat=object_count)))


@cache
def list_belief_states(content_count: int, resolution: int, shrinkage: float) -> Floats:
    """Return the beliefs [state, content] that the agent can plan with. State i < `content_count` is certainty of i.

    The rest are the simplex's points at multiples of 1 / `resolution`, moved towards uniform by `shrinkage`.
    """
    samples = np.array(list(combinations_with_replacement(range(content_count), resolution)))
    points = np.eye(content_count)[samples].mean(axis=1) * (1 - shrinkage) + shrinkage / content_count
    return np.vstack([np.eye(content_count), points[points.max(axis=1) < 1 - 1e-12]])


def list_initial_beliefs(content_count: int, true_index: int, parameters: GridParameters) -> tuple[list[int], Floats]:
    """Return one spot's equally probable initial states, and the agent's mean belief [state, content] in each.

    If the agent plans with n samples from a belief that is uniform on the simplex, every vector of counts is equally
    probable, and the belief's mean given the counts is (counts + 1) / (n + `content_count`).
    """
    if parameters.beliefs == "true" or content_count == 1:
        return [true_index], np.eye(content_count)[[true_index]]
    resolution = parameters.belief_resolution
    states = list_belief_states(content_count, resolution, parameters.belief_shrinkage)
    indices = list(range(content_count if parameters.belief_shrinkage > 1e-9 else 0, len(states)))
    if parameters.beliefs == "sampled":
        return indices, (states[indices] * resolution + 1) / (resolution + content_count)
    return indices, states[indices]


def cross_hypotheses(utilities: Floats, spot_beliefs: Sequence[Floats]) -> Floats:
    """Return [hypothesis, feature] for every combination, with the first spot varying slowest and `utilities` fastest.

    The features are the utilities, then each spot's belief, as in `GridEstimate.from_means`.
    """
    *belief_indices, utility_indices = np.indices([*map(len, spot_beliefs), len(utilities)]).reshape(
        len(spot_beliefs) + 1, -1
    )
    columns = (beliefs[indices] for beliefs, indices in zip(spot_beliefs, belief_indices, strict=True))
    return np.hstack([utilities[utility_indices], *columns])


def compute_option_weights(grid: Grid, claims: Sequence[Statement], features: Floats) -> Floats:
    """Return P(claim | hypothesis) as [claim, hypothesis]. Objects that tie for the highest utility share it."""
    utilities = features[:, : len(grid.objects)]
    is_highest = utilities == utilities.max(axis=1, keepdims=True)
    belief_keys = [(content, name) for name, spot in grid.hidden_spots.items() for content in spot.contents]
    weights = [
        is_highest[:, grid.objects.index(claim.args[1])] / is_highest.sum(axis=1)
        if claim.verb == "wants"
        else features[:, len(grid.objects) + belief_keys.index((claim.args[1], claim.args[2]))]
        for claim in claims
    ]
    return np.maximum(np.array(weights).reshape(len(claims), len(features)), MIN_OPTION_WEIGHT)
