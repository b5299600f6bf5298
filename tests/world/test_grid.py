from itertools import product

import numpy as np
import pytest
from pydantic import ValidationError

from tests.grids import CORNER, build_grid
from tomdemo.errors import LimitError
from tomdemo.records.grid import OFFSETS
from tomdemo.records.parameters import GRID_MODELS, GridParameters
from tomdemo.records.statements import Statement
from tomdemo.world.grid import observer
from tomdemo.world.grid.geometry import find_sighting_steps, find_visible_cells
from tomdemo.world.grid.hypotheses import UTILITY_LEVELS
from tomdemo.world.grid.observer import filter_path, infer_grid

TWO_HIDDEN_SPOTS = {
    "rows": ["A#B", ".#.", "..."],
    "objects": ["x", "y"],
    "spots": {"A": {"holds": None, "might_hold": ["x", "nothing"]}, "B": {"holds": "y", "might_hold": ["x", "y"]}},
    "path": [[1, 2], [0, 2], [0, 2], [1, 2], [2, 2], [2, 1], [2, 0]],
    "takes": "y",
}


def compute_path_probability(grid, utilities, initial_belief, parameters):
    """Plain value iteration over (cell, belief), where a belief has P(first content) for each of the two spots."""
    spots = list(grid.spots.values())
    cells = [(x, y) for y, row in enumerate(grid.rows) for x, symbol in enumerate(row) if symbol != "#"]
    spot_cells = list(grid.spot_cells.values())

    def list_observations(cell, belief):
        outcomes = [
            [(1.0, p), (0.0, 1 - p)] if cell[0] == spot_cell[0] else [(p, 1.0)]
            for p, spot_cell in zip(belief, spot_cells, strict=True)
        ]
        return [((a, b), p * q) for (a, p), (b, q) in product(*outcomes)]

    def compute_q_values(cell, belief):
        q_values = {}
        for action, (dx, dy) in OFFSETS.items():
            if (target := (cell[0] + dx, cell[1] + dy)) in cells:
                future = sum(p * values[target, after] for after, p in list_observations(target, belief))
                q_values[action] = parameters.discount * future - (0 if action == "pause" else parameters.step_cost)
        if cell in spot_cells:
            index = spot_cells.index(cell)
            if (content := spots[index].contents[0 if belief[index] == 1 else 1]) != "nothing":
                q_values["take"] = utilities[content] - parameters.step_cost
        return q_values

    values = dict.fromkeys(product(cells, product(*({p, 0.0, 1.0} for p in initial_belief))), 0 * utilities["x"])
    for _ in range(12):
        values = {state: np.max(list(compute_q_values(*state).values()), axis=0) for state in values}
    probability, belief = 1.0, initial_belief
    for cell, action in zip(grid.path, grid.actions, strict=True):
        belief = tuple(
            float(spot.holds == spot.contents[0]) if cell[0] == spot_cell[0] else p
            for p, spot, spot_cell in zip(belief, spots, spot_cells, strict=True)
        )
        q_values = compute_q_values(cell, belief)
        probability *= 1 / sum(np.exp(parameters.beta * (q - q_values[action])) for q in q_values.values())
    return probability


def test_posterior_matches_plain_value_iteration():
    grid = build_grid(**TWO_HIDDEN_SPOTS)
    parameters = GridParameters(
        beliefs="graded", belief_resolution=1, belief_shrinkage=0.5, beta=0.7, step_cost=3, lapse=0
    )
    utilities, beliefs = list(product(UTILITY_LEVELS, repeat=2)), list(product((0.25, 0.75), repeat=2))
    columns = dict(zip("xy", np.array(utilities).T, strict=True))
    weights = np.concatenate([compute_path_probability(grid, columns, belief, parameters) for belief in beliefs])
    hypotheses = [(*utility, *belief) for belief, utility in product(beliefs, utilities)]
    estimate = infer_grid(grid, parameters)
    actual = [*estimate.desires.values(), estimate.initial_beliefs["A"]["x"], estimate.initial_beliefs["B"]["x"]]
    assert actual == pytest.approx(np.average(hypotheses, axis=0, weights=weights), abs=1e-3)


@pytest.mark.parametrize("name", ["default", "published"])
def test_turning_back_implies_a_desire_for_the_absent_object(name):
    estimate = infer_grid(build_grid(), GRID_MODELS[name])
    assert estimate.desires["curry"] > estimate.desires["pho"] > estimate.desires["tacos"]
    assert estimate.initial_beliefs["B"]["curry"] > 0.45
    assert sum(estimate.initial_beliefs["B"].values()) == pytest.approx(1)


@pytest.mark.parametrize(("name", "expected_belief"), [("true-belief", [1, 0, 0]), ("no-cost", [1 / 3] * 3)])
def test_lesions_infer_nothing_about_the_absent_object(name, expected_belief):
    estimate = infer_grid(build_grid(), GRID_MODELS[name])
    assert estimate.desires["curry"] == pytest.approx(np.mean(UTILITY_LEVELS), abs=0.1)
    assert list(estimate.initial_beliefs["B"].values()) == pytest.approx(expected_belief, abs=0.01)


def test_walls_block_sight_including_at_a_diagonal():
    assert find_sighting_steps(build_grid()) == {"B": 3}
    assert find_visible_cells((".#", "#."), (0, 0)) == {(0, 0)}
    assert find_visible_cells(("...", ".#.", "..."), (0, 1)) == {(0, 0), (0, 1), (0, 2)}


def test_extending_a_cached_path_gives_the_same_marginals():
    claims = [Statement(verb="wants", args=("agent", name)) for name in CORNER["objects"]]
    parameters = GridParameters(beta=1.5)
    prefix = filter_path(build_grid(path=CORNER["path"][:3], takes=None), parameters, claims)
    extended = filter_path(build_grid(), parameters, claims)
    observer._prefix_cache.clear()
    assert extended == filter_path(build_grid(), parameters, claims)
    assert extended[:3] == prefix
    assert extended[-1].means[:3] == pytest.approx(list(infer_grid(build_grid(), parameters).desires.values()))


@pytest.mark.parametrize(
    ("changes", "expected"),
    [
        ({"path": [[3, 2], [3, 1]]}, r"\[3, 1\], at index 1, is a wall"),
        ({"path": [[0, 2], [-1, 2]]}, r"\[-1, 2\], at index 1, is outside the 7 × 4 map"),
        ({"path": [[3, 2], [4, 3]]}, r"\[4, 3\], at index 1, is not one move .* from \[3, 2\]"),
        ({"path": [[3, 2]]}, r"last cell \[3, 2\] holds nothing"),
        ({"path": [[3, 2]] * 301}, "path is 301; the limit is 1 to 300"),
        ({"rows": ["A" + "." * 30 + "B"]}, "columns is 32; the limit is 1 to 30"),
        ({"rows": ["A.B", ".."]}, "row 1 has 2 cells"),
        ({"rows": ["A?B"]}, r'cell \[1, 0\] has "\?"'),
        ({"rows": ["AAB"]}, "spot A is in .* 2 times"),
        ({"objects": ["pho", "tacos"]}, 'spot B names "curry"'),
        ({"spots": CORNER["spots"] | {"B": {"holds": "pho", "might_hold": ["tacos"]}}}, 'must be in its "might_hold"'),
    ],
)
def test_invalid_grids_are_refused(changes, expected):
    with pytest.raises(ValidationError, match=expected):
        build_grid(**changes)


def test_too_many_states_are_refused():
    objects = list("vwxyz")
    spots = {name: {"holds": "v", "might_hold": objects} for name in "AB"}
    with pytest.raises(LimitError, match="the limits are 400,000 and 25,000,000"):
        infer_grid(build_grid(objects=objects, spots=spots, takes=None))
