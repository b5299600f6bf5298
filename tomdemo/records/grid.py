"""A grid world: the map, what each spot holds, and the agent's path."""

from collections import Counter
from itertools import pairwise
from typing import Annotated, Literal, Self

from pydantic import BeforeValidator, Field, StringConstraints, model_validator

from tomdemo.records.base import Record

WALL = "#"
FLOOR = "."
NOTHING = "nothing"
MAX_SIDE_LENGTH = 30
MAX_OBJECT_COUNT = 5
MAX_SPOT_COUNT = 6
MAX_PATH_LENGTH = 300

Cell = tuple[int, int]
"""[column, row], from the top left."""
GridAction = Literal["up", "down", "left", "right", "pause", "take"]
OFFSETS: dict[GridAction, Cell] = {"up": (0, -1), "down": (0, 1), "left": (-1, 0), "right": (1, 0), "pause": (0, 0)}
_ACTIONS_BY_OFFSET = {offset: action for action, offset in OFFSETS.items()}

Name = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=24)]
Content = Annotated[Name, BeforeValidator(lambda value: NOTHING if value is None else value)]
"""An object's name, or `NOTHING`."""


def format_cell(cell: Cell) -> str:
    return f"[{cell[0]}, {cell[1]}]"


class Spot(Record):
    """The agent starts unsure which of `might_hold` is there. Without it, the agent knows what the spot `holds`."""

    holds: Content
    might_hold: tuple[Content, ...] = ()

    @property
    def contents(self) -> tuple[str, ...]:
        return self.might_hold or (self.holds,)


class Grid(Record):
    """`rows` have `WALL`, `FLOOR` or a spot's letter. A repeated cell in `path` is a pause.

    `takes` is the object that the agent takes at the last cell, or None if the path stops part-way.
    """

    rows: tuple[str, ...]
    objects: tuple[Name, ...]
    spots: dict[str, Spot] = Field(min_length=1)
    path: tuple[Cell, ...]
    takes: Name | None = None

    @model_validator(mode="after")
    def _validate(self) -> Self:
        self._check_sizes()
        self._check_rows()
        self._check_contents()
        self._check_path()
        return self

    @property
    def spot_cells(self) -> dict[str, Cell]:
        """Each spot's cell, in the order of `spots`."""
        return {
            name: next((row.index(name), index) for index, row in enumerate(self.rows) if name in row)
            for name in self.spots
        }

    @property
    def hidden_spots(self) -> dict[str, Spot]:
        """The spots whose contents the agent is unsure of at the start."""
        return {name: spot for name, spot in self.spots.items() if len(spot.contents) > 1}

    @property
    def actions(self) -> list[GridAction]:
        """One action for each step."""
        moves = [_ACTIONS_BY_OFFSET[end[0] - start[0], end[1] - start[1]] for start, end in pairwise(self.path)]
        return [*moves, "take"] if self.takes else moves

    @property
    def step_cells(self) -> tuple[Cell, ...]:
        """The agent's cell at the start and after each step."""
        return (*self.path, self.path[-1]) if self.takes else self.path

    def get_object_at(self, cell: Cell) -> str | None:
        spot = self.spots.get(self.rows[cell[1]][cell[0]])
        return spot.holds if spot and spot.holds != NOTHING else None

    def _check_sizes(self) -> None:
        limits = {
            "rows": (len(self.rows), 1, MAX_SIDE_LENGTH),
            "columns": (max(map(len, self.rows), default=0), 1, MAX_SIDE_LENGTH),
            "objects": (len(self.objects), 2, MAX_OBJECT_COUNT),
            "spots": (len(self.spots), 1, MAX_SPOT_COUNT),
            "cells in the path": (len(self.path), 1, MAX_PATH_LENGTH),
        }
        for noun, (count, minimum, maximum) in limits.items():
            if not minimum <= count <= maximum:
                raise ValueError(f"the number of {noun} is {count:,}; the limit is {minimum} to {maximum}")

    def _check_rows(self) -> None:
        for row_index, row in enumerate(self.rows):
            if len(row) != len(self.rows[0]):
                raise ValueError(f"row {row_index} has {len(row)} cells, but row 0 has {len(self.rows[0])}")
            for column, symbol in enumerate(row):
                if symbol not in (WALL, FLOOR, *self.spots):
                    raise ValueError(
                        f'cell {format_cell((column, row_index))} has "{symbol}", which is not "{WALL}", "{FLOOR}" '
                        'or a key of "spots"'
                    )
        counts = Counter("".join(self.rows))
        for name in self.spots:
            if len(name) != 1 or not name.isalnum():
                raise ValueError(f'the spot "{name[:40]}" must be named by one letter or digit')
            if counts[name] != 1:
                raise ValueError(f'spot {name} is in "rows" {counts[name]} times, and must be there once')

    def _check_contents(self) -> None:
        names = [name.casefold() for name in (*self.objects, NOTHING)]
        if len(set(names)) < len(names):
            raise ValueError(f'the names in "objects" must differ from each other and from "{NOTHING}"')
        for name, spot in self.spots.items():
            for content in (spot.holds, *spot.might_hold):
                if content not in (*self.objects, NOTHING):
                    raise ValueError(f'spot {name} names "{content}", which is not in "objects" and is not "{NOTHING}"')
            if len(set(spot.might_hold)) < len(spot.might_hold):
                raise ValueError(f'"might_hold" of spot {name} repeats a name')
            if spot.holds not in spot.contents:
                raise ValueError(f'spot {name} holds "{spot.holds}", which must be in its "might_hold"')

    def _check_path(self) -> None:
        width, height = len(self.rows[0]), len(self.rows)
        for index, (column, row) in enumerate(self.path):
            location = f"path cell {format_cell((column, row))}, at index {index},"
            previous = self.path[max(index - 1, 0)]
            if not (0 <= column < width and 0 <= row < height):
                raise ValueError(f"{location} is outside the {width} × {height} map. A cell is [column, row], from 0")
            if self.rows[row][column] == WALL:
                raise ValueError(f"{location} is a wall. A cell is [column, row], from 0")
            if abs(column - previous[0]) + abs(row - previous[1]) > 1:
                raise ValueError(f"{location} is not one move up, down, left or right from {format_cell(previous)}")
        if self.takes and (held := self.get_object_at(self.path[-1])) != self.takes:
            raise ValueError(
                f'"takes" is "{self.takes}", but the last cell {format_cell(self.path[-1])} holds {held or NOTHING}'
            )
