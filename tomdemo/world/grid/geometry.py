"""Neighbours, walking distances and lines of sight on a map."""

from collections import deque
from functools import lru_cache

import numpy as np

from tomdemo.records.grid import OFFSETS, WALL, Cell, Grid, GridAction

Rows = tuple[str, ...]


@lru_cache(maxsize=16)
def map_neighbours(rows: Rows) -> dict[Cell, dict[GridAction, Cell]]:
    """Return, for each open cell, the cell that each available move or a pause leads to."""
    cells = [(x, y) for y, row in enumerate(rows) for x, symbol in enumerate(row) if symbol != WALL]
    open_cells = set(cells)
    return {
        (x, y): {action: (x + dx, y + dy) for action, (dx, dy) in OFFSETS.items() if (x + dx, y + dy) in open_cells}
        for x, y in cells
    }


@lru_cache(maxsize=64)
def compute_distances(rows: Rows, origin: Cell) -> dict[Cell, int]:
    """Return the number of moves from `origin` to each reachable cell, nearest first."""
    neighbours = map_neighbours(rows)
    distances = {origin: 0}
    queue = deque([origin])
    while queue:
        cell = queue.popleft()
        for neighbour in neighbours[cell].values():
            if neighbour not in distances:
                distances[neighbour] = distances[cell] + 1
                queue.append(neighbour)
    return distances


@lru_cache(maxsize=1024)
def find_visible_cells(rows: Rows, origin: Cell) -> frozenset[Cell]:
    """Return the open cells whose centre joins that of `origin` by a line that touches no wall. It is symmetric."""
    cells = list(map_neighbours(rows))
    walls = np.argwhere(np.array([list(row) for row in rows]).T == WALL) - origin
    rays = (np.array(cells) - origin)[:, None]
    is_in_box = ((np.minimum(rays, 0) <= walls) & (walls <= np.maximum(rays, 0))).all(axis=2)
    cross_products = rays[..., 0] * walls[:, 1] - rays[..., 1] * walls[:, 0]
    is_blocked = (is_in_box & (2 * np.abs(cross_products) <= np.abs(rays).sum(axis=2))).any(axis=1)
    return frozenset(cells[index] for index in np.flatnonzero(~is_blocked))


def find_sighting_steps(grid: Grid) -> dict[str, int]:
    """Return the step at which each hidden spot first comes into view, for those that do. 0 is the start."""
    steps = {}
    for name in grid.hidden_spots:
        viewpoints = find_visible_cells(grid.rows, grid.spot_cells[name])
        if (step := next((index for index, cell in enumerate(grid.path) if cell in viewpoints), None)) is not None:
            steps[name] = step
    return steps
