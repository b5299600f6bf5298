"""Read outside models' predictions: one row for each prediction, or one column for each model."""

from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from tomdemo.datasets.rating_cells import CellParser
from tomdemo.datasets.rating_columns import read_cells, read_header
from tomdemo.datasets.tables import convert_to_snake_case
from tomdemo.errors import RefusalError
from tomdemo.files import read_text
from tomdemo.records.ratings import ColumnMapping

MAX_MODEL_COUNT = 20
_VALUE_COLUMNS = ("prediction", "value", "probability")
_KEY_ROLES = ("case", "option", "measure", "step")


@dataclass(frozen=True)
class PredictionTable:
    """`rows` has the columns case, measure, option, step, model, prediction and line. A missing step is NaN."""

    name: str
    rows: pd.DataFrame


def read_predictions(
    path: Path, rating_columns: ColumnMapping | None = None, missing: Collection[float | str] = ()
) -> PredictionTable:
    """Read `path`, whose key columns have their roles' names or those in `rating_columns`.

    With no "model" column, a "prediction" column is one model, which is named after the file.
    """
    text = read_text(path)
    mapping = _build_mapping(read_header(text, path.name), rating_columns or ColumnMapping())
    parser = CellParser(read_cells(text, path.name, mapping), path.name, "prediction")
    values, _ = parser.parse_values(missing)
    is_present = values.notna()
    if not is_present.any():
        raise RefusalError(f"{path.name} has no predictions under its header.")
    parser.raise_for_first_invalid("rating", np.isinf(values), "which is not finite.")
    rows = parser.parse_keys(is_present).rename(columns={"participant": "model"})
    if mapping.participant:
        parser.raise_for_first_invalid("rating", is_present & (rows.model == ""), "but no model.")
    rows = rows.assign(
        prediction=values.mask(parser.is_percentage, values / 100), model=rows.model.replace("", path.stem)
    )[is_present]
    if (model_count := rows.model.nunique()) > MAX_MODEL_COUNT:
        raise RefusalError(f"{path.name} has {model_count:,} models; the limit is {MAX_MODEL_COUNT}.")
    return PredictionTable(path.name, rows[[*_KEY_ROLES, "model", "prediction", "line"]])


def _build_mapping(header: list[str], rating_columns: ColumnMapping) -> ColumnMapping:
    """A model is read in the role of a participant, and its prediction in that of a rating."""
    columns = set(map(convert_to_snake_case, header))
    keys = {
        role: name
        for role in _KEY_ROLES
        if (name := getattr(rating_columns, role)) and convert_to_snake_case(name) in columns
    }
    if value_column := next((name for name in _VALUE_COLUMNS if name in columns), None):
        return ColumnMapping(**keys, rating=value_column, participant="model" if "model" in columns else "")
    if "model" in columns:
        return ColumnMapping(**keys, rating="prediction", participant="model")
    ignored = (rating_columns.rating or "rating", rating_columns.participant or "participant", *rating_columns.ignored)
    return ColumnMapping(**keys, wide="{participant}", ignored=ignored)
