"""Read a table of people's ratings, and check each measure against its scale."""

import math
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from tomdemo.datasets.rating_cells import CellParser, is_null, map_unique
from tomdemo.datasets.rating_columns import read_cells
from tomdemo.datasets.rating_scales import find_outliers, select_default_scale
from tomdemo.errors import RefusalError
from tomdemo.files import read_text
from tomdemo.records.ratings import ColumnMapping, Scale

MAX_MEASURE_COUNT = 8
_NULL_PARTICIPANTS = ("", "NA", "null")
"""Case-sensitive, since other spellings may be initials."""


@dataclass(frozen=True)
class RatingTable:
    """`rows` has a column for each of `COLUMN_ROLES`, and `line`. A missing rating, step or participant is NaN.

    `scales` is by measure, in the file's order, and contains that measure's ratings. A file with none has the measure
    "". `text_columns` match the wide-form pattern, and were skipped because they have no number.
    """

    name: str
    rows: pd.DataFrame
    scales: dict[str, Scale]
    measures_with_stated_scale: set[str]
    text_columns: list[str]


def read_ratings(
    path: Path,
    scale: Scale | Mapping[str, Scale] | None = None,
    missing: Collection[float | str] = (),
    columns: ColumnMapping | None = None,
) -> RatingTable:
    """Read the ratings in `path`. `scale` is the lowest and highest rating, for all measures or by measure.

    A rating outside its scale is refused, unless it is in `missing`. With no scale, so is one that may be such a code.
    """
    parser = CellParser(read_cells(read_text(path), path.name, columns or ColumnMapping()), path.name, "rating")
    ratings, text_columns = parser.parse_values(missing, _get_max_magnitude(scale))
    is_present = ratings.notna()
    if not is_present.any():
        raise RefusalError(f"{path.name} has no ratings under its header.")
    rows = parser.parse_keys(is_present)
    rows = rows.assign(rating=ratings, participant=rows.participant.mask(rows.participant.isin(_NULL_PARTICIPANTS)))
    measures = rows.measure[is_present].unique().tolist()
    if len(measures) > MAX_MEASURE_COUNT:
        raise RefusalError(f"{path.name} has {len(measures):,} measures; the limit is {MAX_MEASURE_COUNT}.")
    if isinstance(scale, Mapping):
        stated_scales = match_measures(scale, measures, path.name)
    else:
        stated_scales = dict.fromkeys(measures, scale) if scale else {}
    scales = {}
    for measure in measures:
        is_selected = is_present & (rows.measure == measure)
        values, scales[measure] = _apply_scale(parser, rows, is_selected, stated_scales.get(measure))
        rows.loc[is_selected, "rating"] = values
    # A row with neither a rating nor a case is another kind of trial, such as instructions.
    rows = rows[(is_present | ~map_unique(rows.case, is_null)) & ~rows.column.isin(text_columns)]
    return RatingTable(path.name, rows, scales, set(stated_scales), text_columns)


def match_measures[Value](values: Mapping[str, Value], measures: Collection[str], file_name: str) -> dict[str, Value]:
    """Return `values` keyed by the spellings in `measures`. A key that is not a measure is refused."""
    spellings = {measure.casefold(): measure for measure in measures}
    for name in values:
        if name.casefold() not in spellings:
            raise RefusalError(f'{file_name} has no measure "{name[:80]}". It has {", ".join(measures) or "none"}.')
    return {spellings[name.casefold()]: value for name, value in values.items()}


def _get_max_magnitude(scale: Scale | Mapping[str, Scale] | None) -> float:
    scales = scale.values() if isinstance(scale, Mapping) else [scale or ()]
    return max((abs(bound) for bounds in scales for bound in bounds), default=math.inf)


def _apply_scale(
    parser: CellParser, rows: pd.DataFrame, is_selected: pd.Series, scale: Scale | None
) -> tuple[pd.Series, Scale]:
    """Return the selected ratings with percentages converted to `scale`, and that scale or else a default."""
    ratings, is_percentage = rows.rating[is_selected], parser.is_percentage[is_selected]
    if scale is None:
        reason = (
            "which may be a missing-value code or on a different scale. "
            "State the rating scale or the missing-value codes (--scale, --missing)."
        )
        is_outlier = find_outliers(ratings, is_percentage, rows.participant[is_selected])
        parser.raise_for_first_invalid("rating", is_outlier, reason)
        return ratings, select_default_scale(100 if is_percentage.any() else ratings.max())
    minimum, maximum = scale
    if not -math.inf < minimum < maximum < math.inf:
        raise RefusalError(f"The scale's minimum, {minimum:g}, must be less than its maximum, {maximum:g}.")
    ratings = ratings.mask(is_percentage, (minimum * (100 - ratings) + maximum * ratings) / 100)
    reason = f"which is outside the scale {minimum:g} to {maximum:g}. Correct it, or state it as a missing-value code."
    parser.raise_for_first_invalid("rating", ~ratings.between(minimum, maximum), reason)
    return ratings, scale
