"""Compare models' predictions with people's ratings, measure by measure."""

from collections.abc import Mapping, Sequence
from typing import get_args

import numpy as np
import pandas as pd

from tomdemo.datasets.predictions import PredictionTable
from tomdemo.datasets.ratings import RatingTable, match_measures
from tomdemo.errors import RefusalError
from tomdemo.evaluation.correlation import RESAMPLE_COUNT, compare_models
from tomdemo.evaluation.rated_cells import format_names, resolve_cells
from tomdemo.evaluation.rating_points import POINT_KEYS, RatedMeasure, summarise_measure
from tomdemo.inference.transcripts import Floats
from tomdemo.records.ratings import (
    Agreement,
    MeasureAgreement,
    ModelSource,
    Point,
    RatedCase,
    RatingColumns,
    Sweep,
    Target,
)

MIN_CASE_COUNT = 5
"""With fewer cases, the bootstrap resamples items."""


class RatingStudy:
    """A table of ratings, matched with `cases`. `points` has every measure's points, as in `RatedMeasure`.

    `targets` overrides what a measure is compared with. A model's predictions are an array over `points`, with NaN
    where it has none.
    """

    def __init__(self, table: RatingTable, cases: Mapping[str, RatedCase], targets: Mapping[str, Target]) -> None:
        self._table = table
        self._cases = cases
        targets = match_measures(targets, table.scales, table.name)
        for name, target in targets.items():
            if target not in get_args(Target):
                raise RefusalError(f'The measure "{name}" is compared with option, desire or belief, not "{target}".')
        is_matched = table.rows.case.isin(cases)
        self._measures: list[RatedMeasure] = []
        for name in table.scales:
            rows = table.rows[is_matched & (table.rows.measure == name)]
            if rows.rating.count():
                self._measures.append(summarise_measure(table, name, rows, cases, targets.get(name)))
        self.points = pd.concat([measure.points for measure in self._measures], ignore_index=True)

    def align_predictions(self, table: PredictionTable) -> dict[str, Floats]:
        """Return each model's predictions. Rows for cases or measures that were not rated are ignored."""
        if len(self._measures) > 1 and (table.rows.measure == "").all():
            raise RefusalError(f'{table.name} needs a "measure" column, since {self._table.name} has several measures.')
        names = {name.casefold(): name for name in self._cases}
        rows = table.rows.assign(case=table.rows.case.str.casefold().map(names)).dropna(subset="case")
        has_one_measure = len(self._measures) == 1 and table.rows.measure.nunique() == 1
        predictions = {model: np.full(len(self.points), np.nan) for model in table.rows.model.unique()}
        for measure in self._measures:
            is_selected = rows.measure.str.casefold() == measure.name.casefold()
            if has_one_measure:
                is_selected |= (rows.measure == "") | (measure.name == "")
            selected = rows[
                is_selected & rows.case.map(self._get_run_id).isin(measure.points.case.map(self._get_run_id))
            ]
            if selected.empty:
                continue
            selected = resolve_cells(selected, selected.prediction.notna(), self._cases, measure.target, table.name)
            by_point = _drop_duplicates(selected, table.name).pivot(
                index=POINT_KEYS, columns="model", values="prediction"
            )
            for model, values in by_point.reindex(pd.MultiIndex.from_frame(measure.points[POINT_KEYS])).items():
                predictions[model][self.points.measure == measure.name] = values
        if all(np.isnan(values).all() for values in predictions.values()):
            row = table.rows.iloc[0]
            raise RefusalError(
                f"No row of {table.name} has a case, measure and step that {self._table.name} rates. "
                f'Line {row.line} has the case "{row.case[:80]}" and the measure "{row.measure[:80]}".'
            )
        return predictions

    def compute_agreement(
        self,
        predictions: Mapping[str, Floats],
        sources: Mapping[str, ModelSource],
        sweep: Sweep | None,
        warnings: Sequence[str],
    ) -> Agreement:
        first, *others = (self._compare_measure(measure, predictions) for measure in self._measures)
        conditions, condition_notes = self._read_conditions()
        used_names = set(self.points.case)
        cases = {
            name: case.model_copy(update={"condition": conditions.get(name, case.condition)})
            for name, case in self._cases.items()
            if name in used_names
        }
        notes = [*warnings, *self._describe_omissions(predictions), *condition_notes]
        return Agreement(
            **dict(first),
            source=self._table.name,
            ratings=_convert_to_columns(self._table.rows),
            cases=cases,
            other_measures=tuple(others),
            model_sources=dict(sources),
            sweep=sweep,
            resample_count=RESAMPLE_COUNT,
            warnings=(*notes, *(note for measure in self._measures for note in measure.notes)),
        )

    def _get_run_id(self, name: str) -> str:
        return self._cases[name].run

    def _compare_measure(self, measure: RatedMeasure, all_predictions: Mapping[str, Floats]) -> MeasureAgreement:
        is_selected = (self.points.measure == measure.name).to_numpy()
        predictions = {name: values[is_selected] for name, values in all_predictions.items()}
        points = measure.points
        by_case = points.case.nunique() >= MIN_CASE_COUNT
        clusters = points.groupby(["case"] if by_case else ["case", "step"]).ngroup().to_numpy()
        correlations, paired_tests = compare_models(predictions, points.people.to_numpy(), clusters)
        return MeasureAgreement(
            measure=measure.name,
            target=measure.target,
            scale=measure.scale,
            resampled="cases" if by_case else "rated steps",
            used_rating_count=measure.used_rating_count,
            participant_count=measure.participant_count,
            points=tuple(
                Point(
                    **fields,
                    models={name: values[index] for name, values in predictions.items() if not np.isnan(values[index])},
                )
                for index, fields in enumerate(
                    points[["case", "step", "option", "people", "raters"]].to_dict("records")
                )
            ),
            correlations=correlations,
            paired_tests=tuple(paired_tests),
            reliability=measure.reliability,
        )

    def _read_conditions(self) -> tuple[dict[str, str], list[str]]:
        """Return each case's condition in the table, or none if that varies within a case."""
        rows = self._table.rows
        pairs = rows.loc[(rows.condition != "") & rows.rating.notna(), ["case", "condition"]].drop_duplicates()
        if len(varying := pairs.case[pairs.case.duplicated()]):
            return {}, [f'The condition column is not used, since it varies within the case "{varying.iloc[0][:80]}".']
        return dict(pairs.to_numpy()), []

    def _describe_omissions(self, predictions: Mapping[str, Floats]) -> list[str]:
        notes = []
        rows = self._table.rows
        if text_columns := self._table.text_columns:
            notes.append(f"Columns with no number left out: {format_names(pd.Series(text_columns))}.")
        if len(lines := rows.line[rows.rating.isna()]):
            notes.append(f"Missing ratings left out: {len(lines):,}, the first on line {lines.iloc[0]}.")
        for name, values in predictions.items():
            if len(cases := self.points.case[np.isnan(values)]):
                notes.append(
                    f'{name} has no prediction at {len(cases):,} of {len(values):,} points, the first in "'
                    f'{cases.iloc[0][:80]}". Its r is over the others.'
                )
        return notes


def describe_unmatched_cases(table: RatingTable, cases: Mapping[str, RatedCase], cause: str) -> list[str]:
    """Return a note on the ratings whose case is not in `cases`, or refuse if that is all of them.

    `cause` is a clause that the cases' names complete.
    """
    rated_names = table.rows.case[table.rows.rating.notna()]
    names = rated_names[~rated_names.isin(cases)]
    if len(names) == len(rated_names):
        raise RefusalError(
            f'{cause} as any case in {table.name}, such as "{names.iloc[0][:80]}". '
            "Run the cases first, or give a case file with those ids (--cases)."
        )
    return [f"{cause} {format_names(names)}. Ratings left out: {len(names):,}."] if len(names) else []


def _drop_duplicates(rows: pd.DataFrame, file_name: str) -> pd.DataFrame:
    """Drop repeated predictions, and refuse two that differ."""
    keys = ["model", *POINT_KEYS]
    rows = rows.drop_duplicates([*keys, "prediction"])
    if len(repeats := rows[rows.duplicated(keys)]):
        repeat = repeats.iloc[0]
        first_line = rows.line[(rows[keys] == repeat[keys]).all(axis=1)].iloc[0]
        raise RefusalError(
            f'Lines {first_line} and {repeat.line} of {file_name} give "{repeat.model[:80]}" different predictions '
            f'for the option "{repeat.option}" of the case "{repeat.case[:80]}".'
        )
    return rows


def _convert_to_columns(rows: pd.DataFrame) -> RatingColumns:
    rows = rows.dropna(subset="rating")
    keys = ["measure", "case", "option", "step"]
    cell_indices = rows.groupby(keys, sort=False, dropna=False).ngroup().to_numpy()
    cells = rows[keys].iloc[np.unique(cell_indices, return_index=True)[1]].astype({"step": "Int64"})
    participant_indices, participants = pd.factorize(rows.participant)
    return RatingColumns(
        cells=cells.to_numpy(object, na_value=None).tolist(),
        participants=participants.tolist(),
        cell_indices=cell_indices.tolist(),
        participant_indices=participant_indices.tolist(),
        values=rows.rating.tolist(),
    )
