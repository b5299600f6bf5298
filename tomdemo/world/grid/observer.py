"""Inverse planning on a grid: the joint posterior over utilities and initial beliefs, step by step."""

from collections.abc import Sequence
from dataclasses import dataclass
from threading import Lock

import numpy as np
from cachetools import LRUCache

from tomdemo.inference.transcripts import Floats
from tomdemo.records.grid import Grid, GridAction
from tomdemo.records.grid_result import AgentState, GridEstimate
from tomdemo.records.parameters import GridParameters
from tomdemo.records.statements import Statement
from tomdemo.world.grid.geometry import find_sighting_steps, map_neighbours
from tomdemo.world.grid.hypotheses import (
    compute_option_weights,
    cross_hypotheses,
    list_initial_beliefs,
    list_utilities,
)
from tomdemo.world.grid.values import build_pomdp, solve_pomdp

_MIN_LOGIT = -200.0
"""Bounds an action's log-probability, so that no path has zero probability under every hypothesis."""
_DEFAULT_PARAMETERS = GridParameters()


@dataclass(frozen=True)
class StepPosterior:
    """The marginals after a step. `option_masses` [option] are unnormalised, and `means` are as in `GridResult`.

    `log_probabilities` [option][action] are those of `state.actions`, given the option and the steps so far.
    """

    means: list[float]
    option_masses: list[float]
    log_probabilities: list[list[float]]
    state: AgentState


_prefix_cache: LRUCache[tuple[object, ...], tuple[Floats, tuple[StepPosterior, ...]]] = LRUCache(16)
"""The joint posterior and the marginals of recent paths, so that extending one costs only its new steps."""
_prefix_lock = Lock()


def infer_grid(grid: Grid, parameters: GridParameters = _DEFAULT_PARAMETERS) -> GridEstimate:
    """Return the exact planner's desires and initial beliefs given the whole path. No run is built.

    The value function is cached by map, `step_cost`, `discount` and belief space, so other trials on the map, and
    other values of `beta` and `lapse`, reuse it.
    """
    observer = _Observer(grid, parameters)
    posterior = observer.prior
    for step, action in enumerate(grid.actions):
        actions, _, policy = observer.compute_policy(step)
        posterior = _normalise_weights(posterior * policy[actions.index(action)])
    return GridEstimate.from_means(grid, (posterior @ observer.features).tolist())


def filter_path(grid: Grid, parameters: GridParameters, claims: Sequence[Statement]) -> tuple[StepPosterior, ...]:
    """Return the marginals at the start and after each step. `claims` has one statement for each option."""
    context = (grid.model_dump_json(exclude={"path", "takes"}), parameters, tuple(claims), grid.path[0])
    actions = tuple(grid.actions)
    observer = _Observer(grid, parameters)
    with _prefix_lock:
        prefixes = (_prefix_cache.get((context, actions[:length])) for length in range(len(actions), -1, -1))
        start_posterior, earlier = next(filter(None, prefixes), (observer.prior, ()))
    first_step = max(len(earlier) - 1, 0)
    posterior, new_steps = observer.filter_steps(start_posterior, first_step, claims)
    steps = (*earlier[:first_step], *new_steps)
    with _prefix_lock:
        _prefix_cache[context, actions] = posterior, steps
    return steps


class _Observer:
    def __init__(self, grid: Grid, parameters: GridParameters) -> None:
        self._grid = grid
        self._parameters = parameters
        self._values = solve_pomdp(build_pomdp(grid, parameters))
        self._sighting_steps = find_sighting_steps(grid)
        self._utilities = list_utilities(len(grid.objects))
        self._true_indices = {name: spot.contents.index(spot.holds) for name, spot in grid.spots.items()}
        beliefs = {
            name: list_initial_beliefs(len(spot.contents), self._true_indices[name], parameters)
            for name, spot in grid.spots.items()
        }
        self._initial_states = {name: indices for name, (indices, _) in beliefs.items()}
        self.features = cross_hypotheses(self._utilities, [beliefs[name][1] for name in grid.hidden_spots])
        self.prior = np.full(len(self.features), 1 / len(self.features))

    def compute_policy(self, step: int) -> tuple[list[GridAction], Floats, Floats]:
        """Return the actions available after `step`, and their Q-values and probabilities [action, hypothesis]."""
        grid, parameters = self._grid, self._parameters
        cell = grid.step_cells[step]
        state_index = np.ix_(
            *(
                [self._true_indices[name]] * len(states) if self._is_seen(name, step) else states
                for name, states in self._initial_states.items()
            )
        )
        rows = {
            action: parameters.discount * self._values[neighbour][state_index].astype(float).ravel()
            - (0 if action == "pause" else parameters.step_cost)
            for action, neighbour in map_neighbours(grid.rows)[cell].items()
        }
        if name := grid.get_object_at(cell):
            rows["take"] = self.features[:, grid.objects.index(name)] - parameters.step_cost
        values = np.array(list(rows.values()))
        weights = np.exp(np.maximum(parameters.beta * (values - values.max(axis=0)), _MIN_LOGIT))
        policy = (1 - parameters.lapse) * weights / weights.sum(axis=0) + parameters.lapse / len(rows)
        return list(rows), values, policy

    def filter_steps(
        self, posterior: Floats, first_step: int, claims: Sequence[Statement]
    ) -> tuple[Floats, list[StepPosterior]]:
        """Return the final joint posterior, and the marginals from `first_step`, at which the joint is `posterior`."""
        option_weights = compute_option_weights(self._grid, claims, self.features)
        taken_actions = self._grid.actions
        steps = []
        for step in range(first_step, len(taken_actions) + 1):
            actions, values, policy = self.compute_policy(step)
            if self._grid.takes and step == len(taken_actions):
                actions, values, policy = [], values[:0], policy[:0]
            joint = option_weights * posterior
            masses = joint.sum(axis=1)
            conditional = joint / masses[:, None]
            probabilities = conditional @ policy.T
            state = AgentState(
                actions=tuple(actions),
                values=(conditional @ values.T).round(1).tolist(),
                probabilities=probabilities.round(3).tolist(),
                beliefs=self._reveal_contents(conditional @ self.features, step).round(3).tolist(),
            )
            means = (posterior @ self.features).round(6).tolist()
            steps.append(StepPosterior(means, masses.tolist(), np.log(probabilities).round(6).tolist(), state))
            if step < len(taken_actions):
                posterior = _normalise_weights(posterior * policy[actions.index(taken_actions[step])])
        return posterior, steps

    def _is_seen(self, name: str, step: int) -> bool:
        return self._sighting_steps.get(name, step + 1) <= step

    def _reveal_contents(self, means: Floats, step: int) -> Floats:
        """Return the beliefs in `means` [option, feature], with certainty for each spot that is seen by `step`."""
        beliefs = means[:, len(self._grid.objects) :]
        start = 0
        for name, spot in self._grid.hidden_spots.items():
            end = start + len(spot.contents)
            if self._is_seen(name, step):
                beliefs[:, start:end] = np.eye(len(spot.contents))[self._true_indices[name]]
            start = end
        return beliefs


def _normalise_weights(weights: Floats) -> Floats:
    return weights / weights.sum()
