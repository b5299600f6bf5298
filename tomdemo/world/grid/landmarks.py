"""A path as choices between landmarks, in the wording of a household search, which the experts were trained on.

    Could be in: spot B (street)
    Looking for: M
    Steps: street,

A hypothesis is a ranking of the objects and one believed content for each hidden spot. Under it, the agent's goal at
any time is the best object that it believes to be somewhere. The models are not told distances.
"""

from collections import deque
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import permutations

import numpy as np
from numpy.typing import NDArray

from tomdemo.inference.transcripts import Floats
from tomdemo.records.grid import Grid
from tomdemo.records.grid_result import Landmarks
from tomdemo.records.parameters import GridParameters
from tomdemo.records.problem import Factor, Problem, Segment
from tomdemo.records.statements import Statement
from tomdemo.world.grid.geometry import compute_distances, find_sighting_steps
from tomdemo.world.grid.hypotheses import UTILITY_LEVELS, compute_option_weights, cross_hypotheses

_AREA = "street"
_MAX_HISTORY_LENGTH = 12
"""In phrases. It bounds the prompts of a path that passes the spots many times."""


@dataclass(frozen=True)
class _Decision:
    """A choice that was made after `start_step`, and that the path has shown by `step`.

    `candidates` maps each phrase to its description. `history` has the earlier phrases, and `in_view` is the object
    that the agent could take.
    """

    start_step: int
    step: int
    history: str
    candidates: dict[str, str]
    chosen: tuple[int, ...]
    in_view: str | None = None


def build_landmarks(grid: Grid, parameters: GridParameters, claims: Sequence[Statement]) -> Landmarks:
    """Hypotheses that have the same prompt at every decision are merged into one goal sequence."""
    sighting_steps = find_sighting_steps(grid)
    decisions = [own for own in _iterate_decisions(grid, sighting_steps) if len(own.chosen) < len(own.candidates)]
    features = _list_hypotheses(grid, parameters)
    goals = [_find_goals(grid, features, sighting_steps, decision.start_step) for decision in decisions]
    table = np.hstack([np.zeros((len(features), 0), int), *goals])
    _, examples, sequence_indices, counts = np.unique(
        table, axis=0, return_index=True, return_inverse=True, return_counts=True
    )

    def average_by_sequence(values: Floats) -> Floats:
        """Convert [hypothesis, column] to the mean within each sequence, [sequence, column]."""
        totals = np.zeros((len(counts), values.shape[1]))
        np.add.at(totals, sequence_indices, values)
        return totals / counts[:, None]

    factors = tuple(
        Factor(
            kind="search",
            step=decision.step,
            prompts=tuple(_write_prompt(grid, decision, goal) for goal in decision_goals[examples].tolist()),
            phrases=tuple(decision.candidates),
            continuations=("",) * len(counts),
            candidates=tuple(decision.candidates.values()),
            chosen=decision.chosen,
        )
        for decision, decision_goals in zip(decisions, goals, strict=True)
    )
    return Landmarks(
        problem=Problem(steps=(), goals=(), fits=[], segments=(Segment(last_step=len(grid.actions), factors=factors),)),
        priors=(counts / counts.sum()).tolist(),
        option_weights=average_by_sequence(compute_option_weights(grid, claims, features).T).T.tolist(),
        means=average_by_sequence(features).round(6).tolist(),
    )


def _list_hypotheses(grid: Grid, parameters: GridParameters) -> Floats:
    """Each rank has its expected utility under a uniform prior on the range of `UTILITY_LEVELS`."""
    rank_utilities = np.linspace(UTILITY_LEVELS[0], UTILITY_LEVELS[-1], len(grid.objects) + 2)[1:-1]
    beliefs = [
        np.eye(len(spot.contents))[[spot.contents.index(spot.holds)] if parameters.beliefs == "true" else slice(None)]
        for spot in grid.hidden_spots.values()
    ]
    return cross_hypotheses(np.array(list(permutations(rank_utilities)), dtype=np.float64), beliefs)


def _find_goals(grid: Grid, features: Floats, sighting_steps: dict[str, int], step: int) -> NDArray[np.int64]:
    """Return [hypothesis, 1 + spot]: the goal's index after `step`, then 1 for each spot believed to hold it."""
    is_believed = np.zeros((len(features), len(grid.objects), len(grid.spots)), bool)
    column = len(grid.objects)
    for spot_index, (name, spot) in enumerate(grid.spots.items()):
        is_hidden = len(spot.contents) > 1
        is_known = not is_hidden or sighting_steps.get(name, step + 1) <= step
        for offset, content in enumerate(spot.contents):
            if content in grid.objects:
                is_content = content == spot.holds if is_known else features[:, column + offset] > 0
                is_believed[:, grid.objects.index(content), spot_index] = is_content
        column += len(spot.contents) if is_hidden else 0
    utilities = features[:, : len(grid.objects)]
    goals = np.where(is_believed.any(axis=2), utilities, utilities - np.ptp(UTILITY_LEVELS)).argmax(axis=1)
    return np.column_stack([goals, is_believed[np.arange(len(features)), goals]])


def _write_prompt(grid: Grid, decision: _Decision, goal_row: list[int]) -> str:
    goal = grid.objects[goal_row[0]]
    locations = [f"spot {name} ({_AREA})" for name, flag in zip(grid.spots, goal_row[1:], strict=True) if flag]
    belief = f"Could be in: {', '.join(locations)}\n" if locations else ""
    opening = "" if decision.in_view is None else f" open ({goal} inside)," if decision.in_view == goal else " open,"
    return f"{belief}Looking for: {goal}\nSteps: {_AREA},{decision.history}{opening}"


def _iterate_decisions(grid: Grid, sighting_steps: dict[str, int]) -> Iterator[_Decision]:
    """A leg ends where a hidden spot comes into view, where the agent reaches a spot, or where the path stops."""
    spot_cells = grid.spot_cells
    destinations = {f" spot {name},": f"head for {name}" for name in grid.spots}
    history: deque[str] = deque(maxlen=_MAX_HISTORY_LENGTH)
    start = 0
    for step in range(len(grid.path)):
        cell = grid.path[step]
        is_last = step == len(grid.path) - 1
        reached = [name for name in grid.spots if spot_cells[name] == cell]
        sighted = [name for name, sighting_step in sighting_steps.items() if sighting_step == step]
        if len(set(grid.path[start : step + 1])) > 1 and (reached or sighted or is_last):
            names = reached or _list_approached_spots(grid, start, step, sighted)
            chosen = tuple(index for index, name in enumerate(grid.spots) if name in names)
            yield _Decision(start, step, "".join(history), destinations, chosen)
            history.append(f" spot {(reached or sighted or names)[0]},")
            start = step
        is_leaving = not is_last and grid.path[step + 1] != cell
        if (name := grid.get_object_at(cell)) and (is_leaving or (is_last and grid.takes)):
            candidates = {f" {name} taken,": f"take {name}", " close,": f"leave {name}"}
            yield _Decision(step, step + 1, "".join(history), candidates, (1 if is_leaving else 0,), name)
        if reached and is_leaving:
            history.append(" open, close,")


def _list_approached_spots(grid: Grid, start: int, end: int, sighted: list[str]) -> list[str]:
    """Return `sighted` and any spot to which the leg is a shortest route, or else the spots that it neared most."""
    progress = {}
    for name, cell in grid.spot_cells.items():
        distances = compute_distances(grid.rows, cell)
        progress[name] = distances.get(grid.path[start], 0) - distances.get(grid.path[end], 0)
    move_count = sum(action != "pause" for action in grid.actions[start:end])
    threshold = move_count if sighted else max(progress.values())
    return [name for name, value in progress.items() if name in sighted or value == threshold]
