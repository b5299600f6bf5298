"""Grids for tests."""

from tomdemo.records.grid import Grid

CORNER = {
    "rows": ["......B", "######.", ".......", "A......"],
    "objects": ["pho", "tacos", "curry"],
    "spots": {"A": {"holds": "pho"}, "B": {"holds": "tacos", "might_hold": ["tacos", "curry", "nothing"]}},
    "path": [[3, 2], [4, 2], [5, 2], [6, 2], [6, 2], [5, 2], [4, 2], [3, 2], [2, 2], [1, 2], [0, 2], [0, 3]],
    "takes": "pho",
}
"""The agent walks until B is in view at step 3, pauses, and turns back to A."""


def build_grid(**changes):
    return Grid.model_validate(CORNER | changes)
