"""A synthetic rating study on six grids, with two measures."""

import json
from itertools import product

import numpy as np
import pandas as pd

from tests.grids import CORNER, build_grid
from tomdemo.world.grid.observer import infer_grid

_PATH = CORNER["path"]
GRID_CHANGES = {
    "corner": {},
    "direct": {"path": _PATH[7:]},
    "partial": {"path": _PATH[:3], "takes": None},
    "far": {"path": [*_PATH[:4], [6, 1], [6, 0]], "takes": "tacos"},
    "far-start": {"path": [_PATH[3], [6, 1], [6, 0]], "takes": "tacos"},
    "left": {"path": _PATH[7:10], "takes": None},
}


def list_estimates(**options):
    """Return the exact planner's estimates as a Series, indexed by case, measure and option."""
    values = {}
    for name, changes in GRID_CHANGES.items():
        estimate = infer_grid(build_grid(**changes), **options)
        values |= {(name, "desire", option): value for option, value in estimate.desires.items()}
        values |= {(name, "belief", option): value for option, value in estimate.initial_beliefs["B"].items()}
    return pd.Series(values).rename_axis(["case", "measure", "option"])


def write_study(directory):
    """Write cases.jsonl, ratings.csv and predictions.csv, and return the two tables."""
    cases = (json.dumps({"id": name, "grid": CORNER | changes}) for name, changes in GRID_CHANGES.items())
    (directory / "cases.jsonl").write_text("\n".join(cases))
    rng = np.random.default_rng(0)
    estimates = list_estimates()
    rows = [
        (*key, participant, np.clip(round(1 + value * (9 if key[1] == "belief" else 0.07) + rng.normal()), 1, 7))
        for (key, value), participant in product(estimates.items(), range(4))
    ]
    ratings = pd.DataFrame(rows, columns=[*estimates.index.names, "participant", "rating"])
    predictions = estimates.index.to_frame(index=False).assign(model="heuristic", prediction=rng.random(len(estimates)))
    ratings.to_csv(directory / "ratings.csv", index=False)
    predictions.to_csv(directory / "predictions.csv", index=False)
    return ratings, predictions
