"""Reduce one measure's ratings to people's value at each point, and their reliability.

An item is a case at a step or, for beliefs on a grid, one spot of it. A cell is an option of an item, and a point is a
cell that enters the correlation.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from tomdemo.datasets.rating_scales import infer_likert_scale
from tomdemo.datasets.ratings import RatingTable
from tomdemo.errors import RefusalError
from tomdemo.evaluation.correlation import MIN_POINT_COUNT, Indices, compute_reliability
from tomdemo.evaluation.rated_cells import format_names, resolve_cells, select_target
from tomdemo.inference.transcripts import Floats
from tomdemo.records.ratings import RatedCase, Scale, Target

POINT_KEYS = ["case", "step", "quantity_index"]


@dataclass(frozen=True)
class RatedMeasure:
    """`points` has the columns `POINT_KEYS`, measure, target, option, item, people and raters."""

    name: str
    target: Target
    scale: str
    points: pd.DataFrame
    used_rating_count: int
    participant_count: int
    reliability: float | None
    notes: list[str]


def summarise_measure(
    table: RatingTable, name: str, rows: pd.DataFrame, cases: Mapping[str, RatedCase], stated_target: Target | None
) -> RatedMeasure:
    """`rows` are those of `table` that have the measure `name` and a case in `cases`."""
    target = select_target(name, {case: cases[case] for case in rows.case.unique()}, stated_target)
    rows = resolve_cells(rows, rows.rating.notna(), cases, target, table.name)
    is_stated = name in table.measures_with_stated_scale
    scale = (None if is_stated or target == "option" else infer_likert_scale(rows.rating)) or table.scales[name]
    if target != "desire":
        rows["rating"] = (rows.rating - scale[0]) / (scale[1] - scale[0])
    by_cell = rows.groupby(POINT_KEYS)
    rows["cell"] = by_cell.ngroup()
    first_rows = rows.iloc[np.unique(rows.cell, return_index=True)[1]]
    cells = first_rows[[*POINT_KEYS, "option", "group", "group_size"]].reset_index(drop=True)
    cells["count"] = by_cell.rating.count().to_numpy()
    cells["item"] = cells.groupby(["case", "step", "group"]).ngroup()
    by_item = cells.groupby("item")
    is_complete = (by_item.option.transform("size") == cells.group_size) | (by_item["count"].transform("sum") == 0)
    uses_shares = target != "desire" and bool(is_complete.all())
    # A model's two probabilities sum to 1, so the second option would repeat the first option's point.
    is_second = (cells["count"] > 0).groupby(cells.item).cumsum().eq(2)
    is_mirrored = (is_second & (cells.group_size == 2) & (target != "desire")).to_numpy()
    compute_point_values = partial(
        _compute_values, items=cells.item.to_numpy() if uses_shares else None, is_mirrored=is_mirrored
    )
    ratings = rows[["cell", "participant", "rating", "line"]].dropna(subset="rating")
    ratings["rater"], participants = pd.factorize(ratings.participant)
    ratings, duplicate_notes = _average_duplicates(ratings)
    by_rated_cell = ratings.groupby("cell").rating
    cells["raters"] = by_rated_cell.count().reindex(cells.index, fill_value=0)
    cells["people"] = compute_point_values(by_rated_cell.mean().reindex(cells.index).to_numpy())
    is_point = cells.people.notna()
    if not is_point.any():
        raise RefusalError(f"Each case in {table.name} has an option whose ratings are all missing.")
    is_used = is_point.groupby(cells.item).transform("any") if uses_shares else is_point
    reliability = compute_reliability(*_tabulate_raters(ratings, len(cells), len(participants)), compute_point_values)
    notes = [*duplicate_notes, *_describe_unused_cells(cells[~is_used & (cells["count"] > 0)], uses_shares)]
    if (point_count := is_point.sum()) < MIN_POINT_COUNT:
        notes.append(
            f"A correlation needs {MIN_POINT_COUNT} points, and there are {point_count}. Rate more cases or steps."
        )
    elif reliability is None and len(participants) > 1:
        notes.append("There is no reliability, since halves of the participants do not correlate positively.")
    if target == "belief" and uses_shares and not is_stated:
        notes.append(f"No scale was stated, so ratings are measured from {scale[0]:g}. The shares depend on that.")
    return RatedMeasure(
        name=name,
        target=target,
        scale=_describe_scale(scale, is_stated, target, uses_shares),
        points=cells[is_point].assign(measure=name, target=target),
        used_rating_count=int(cells["count"][is_used].sum()),
        participant_count=len(participants),
        reliability=reliability,
        notes=[f"{name}: {note}" if name else note for note in notes],
    )


def _average_duplicates(ratings: pd.DataFrame) -> tuple[pd.DataFrame, list[str]]:
    """Return one rating for each participant and cell. `rater` is -1 where a rating names no participant."""
    keys = ["cell", "rater"]
    is_repeat = ratings.duplicated(keys) & (ratings.rater >= 0)
    if not is_repeat.any():
        return ratings, []
    repeat = ratings.loc[is_repeat.idxmax()]
    first_line = ratings.line[(ratings.cell == repeat.cell) & (ratings.rater == repeat.rater)].iloc[0]
    note = (
        f'Duplicate ratings, averaged within each participant: {is_repeat.sum():,}. Participant "'
        f'{repeat.participant[:40]}" rates the same case, option and step on lines {first_line} and {repeat.line}.'
    )
    means = ratings.groupby(keys).rating.transform("mean")
    return ratings.assign(rating=means.where(ratings.rater >= 0, ratings.rating))[~is_repeat], [note]


def _compute_values(means: Floats, items: Indices | None, is_mirrored: np.ndarray) -> Floats:
    """Return people's value for each cell, or NaN if it is not a point. With `items`, it is a share of its item."""
    if items is not None:
        totals = np.bincount(items, means)[items]
        uniform_shares = 1 / np.bincount(items)[items]
        means = np.divide(means, totals, out=uniform_shares, where=totals != 0)
    return np.where(is_mirrored, np.nan, means)


def _tabulate_raters(ratings: pd.DataFrame, cell_count: int, participant_count: int) -> tuple[csr_array, csr_array]:
    """Return the values and counts of the ratings that name a participant, with shape [cell, participant]."""
    ratings = ratings[ratings.rater >= 0]
    coordinates = (ratings.cell.to_numpy(), ratings.rater.to_numpy())
    shape = (cell_count, participant_count)
    values = ratings.rating.to_numpy()
    return csr_array((values, coordinates), shape), csr_array((np.ones_like(values), coordinates), shape)


def _describe_scale(scale: Scale, is_stated: bool, target: Target, uses_shares: bool) -> str:
    low, high = scale
    if uses_shares:
        return f"mean rating, measured from {low:g}, as a share of all options'"
    suffix = "" if is_stated else " (no scale was stated)"
    if target == "desire":
        return f"mean rating, from {low:g} to {high:g}{suffix}"
    return f"mean rating, with {low:g} as 0 and {high:g} as 1{suffix}"


def _describe_unused_cells(cells: pd.DataFrame, uses_shares: bool) -> list[str]:
    if cells.empty:
        return []
    reason = (
        "an option's ratings are all missing at a step, so there is no share"
        if uses_shares
        else "only the first of two options is a point"
    )
    return [f"In {format_names(cells.case)}, {reason}. Ratings left out: {cells['count'].sum():,}."]
