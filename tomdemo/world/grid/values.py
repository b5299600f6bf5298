"""The agent's optimal value function in the POMDP, for every utility and belief at once.

Moves are deterministic and a spot in view is seen exactly, so the agent's belief about a spot is either its initial
belief or certainty. The belief space is therefore finite, and the solution is exact.
"""

import math
from collections import deque
from dataclasses import dataclass
from threading import Lock

import numpy as np
from cachetools import LRUCache, cached
from numpy.typing import NDArray

from tomdemo.errors import LimitError
from tomdemo.inference.transcripts import Floats
from tomdemo.records.grid import NOTHING, Cell, Grid
from tomdemo.records.parameters import GridParameters
from tomdemo.world.grid.geometry import Rows, find_visible_cells, map_neighbours
from tomdemo.world.grid.hypotheses import UTILITY_LEVELS, list_belief_states, list_utilities

MAX_STATE_COUNT = 25_000_000
"""Open cells × belief states × utility assignments."""
MAX_HYPOTHESIS_COUNT = 400_000
"""Belief states × utility assignments."""
_TOLERANCE = 1e-4
_CACHE_BYTES = 256 * 2**20

Values = NDArray[np.float32]
"""[belief state of each spot..., utility assignment]."""


@dataclass(frozen=True)
class Pomdp:
    """All that the values depend on, so trials that differ in their path or hidden contents share a solution."""

    rows: Rows
    objects: tuple[str, ...]
    spots: tuple[tuple[Cell, tuple[str, ...]], ...]
    resolution: int
    shrinkage: float
    step_cost: float
    discount: float

    def list_spot_states(self) -> list[Floats]:
        return [list_belief_states(len(contents), self.resolution, self.shrinkage) for _, contents in self.spots]


def build_pomdp(grid: Grid, parameters: GridParameters) -> Pomdp:
    """Raise `LimitError` if it is too large to solve. Nothing is allocated before the check."""
    resolution, shrinkage = parameters.belief_resolution, parameters.belief_shrinkage
    if parameters.beliefs == "true":
        resolution, shrinkage = 1, 0.0
    spots = tuple((cell, grid.spots[name].contents) for name, cell in grid.spot_cells.items())
    pomdp = Pomdp(grid.rows, grid.objects, spots, resolution, shrinkage, parameters.step_cost, parameters.discount)
    hypothesis_count = math.prod(map(len, pomdp.list_spot_states())) * len(UTILITY_LEVELS) ** len(grid.objects)
    state_count = hypothesis_count * len(map_neighbours(grid.rows))
    if hypothesis_count > MAX_HYPOTHESIS_COUNT or state_count > MAX_STATE_COUNT:
        raise LimitError(
            f"The grid has {hypothesis_count:,} combinations of beliefs and utilities, and {state_count:,} states over "
            f"its open cells; the limits are {MAX_HYPOTHESIS_COUNT:,} and {MAX_STATE_COUNT:,}. Use fewer objects, "
            "fewer hidden spots or a smaller map."
        )
    return pomdp


def _count_bytes(values: dict[Cell, Values]) -> int:
    return sum(cell_values.nbytes for cell_values in values.values())


@cached(LRUCache(_CACHE_BYTES, getsizeof=_count_bytes), lock=Lock())
def solve_pomdp(pomdp: Pomdp) -> dict[Cell, Values]:
    """Return the value of arriving at each cell, before the agent observes the spots in view from it.

    This is asynchronous value iteration from 0, the value of pausing for ever. A cell is updated again only if a
    neighbour's value has risen.
    """
    neighbours = map_neighbours(pomdp.rows)
    spot_states = [states.astype(np.float32) for states in pomdp.list_spot_states()]
    shape = (*map(len, spot_states), len(list_utilities(len(pomdp.objects))))
    values = dict.fromkeys(neighbours, np.zeros(shape, np.float32))
    take_values = {cell: _compute_take_values(pomdp, axis) for axis, (cell, _) in enumerate(pomdp.spots)}
    viewpoints = {
        axis: find_visible_cells(pomdp.rows, cell) for axis, (cell, contents) in enumerate(pomdp.spots) if contents[1:]
    }
    queue = deque(take_values)
    while queue:
        cell = queue.popleft()
        best = np.zeros(shape, np.float32)
        for action, neighbour in neighbours[cell].items():
            if action != "pause":
                np.maximum(best, values[neighbour], out=best)
        best *= pomdp.discount
        best -= pomdp.step_cost
        np.maximum(best, take_values.get(cell, 0), out=best)
        for axis in (axis for axis, cells in viewpoints.items() if cell in cells):
            states = spot_states[axis]
            certain_values = best.reshape(math.prod(shape[:axis]), len(states), -1)[:, : states.shape[1]]
            best = (states @ certain_values).reshape(shape)
        if (best - values[cell]).max() > _TOLERANCE:
            values[cell] = best
            queue.extend(other for other in neighbours[cell].values() if other != cell and other not in queue)
    return values


def _compute_take_values(pomdp: Pomdp, axis: int) -> Values:
    """Return the value of taking what the spot on `axis` holds, or of pausing if that is higher."""
    utilities = list_utilities(len(pomdp.objects))
    rewards = [
        np.zeros(len(utilities)) if content == NOTHING else utilities[:, pomdp.objects.index(content)]
        for content in pomdp.spots[axis][1]
    ]
    values: Floats = pomdp.list_spot_states()[axis] @ np.maximum(np.array(rewards) - pomdp.step_cost, 0)
    return values.reshape(len(values), *[1] * (len(pomdp.spots) - axis - 1), -1).astype(np.float32)
