"""The settings of a parameter sweep, and the choice among them under cross-validation by case."""

import math
from collections.abc import Mapping, Sequence
from itertools import product
from typing import TYPE_CHECKING

import numpy as np
from pydantic import ValidationError

from tomdemo.errors import RefusalError, format_validation_error
from tomdemo.evaluation.correlation import Mask, compute_r
from tomdemo.inference.transcripts import Floats
from tomdemo.records.parameters import ModelParameters
from tomdemo.records.plan import PlannerSettings
from tomdemo.records.ratings import Fold, Sweep, SweepValue

if TYPE_CHECKING:
    from pandas import DataFrame

MAX_SETTING_COUNT = 2000
MIN_CASE_COUNT = 3
Setting = dict[str, SweepValue]
_PARAMETER_PATHS = {
    "strength": ("strength",),
    "drift": ("drift",),
    **{
        f"{group}.{name}": ("parameters", group, name)
        for group, values in ModelParameters().model_dump().items()
        for name, value in values.items()
        if not isinstance(value, dict | bool)
    },
}


def list_settings(values: Mapping[str, Sequence[SweepValue]]) -> list[Setting]:
    """Return every combination of the parameters' `values`."""
    distinct_values = [list(dict.fromkeys(own)) for own in values.values()]
    if not 2 <= (count := math.prod(map(len, distinct_values))) <= MAX_SETTING_COUNT:
        raise RefusalError(
            f"The number of settings in the sweep is {count:,}; the limit is 2 to {MAX_SETTING_COUNT:,}."
        )
    return [dict(zip(values, combination, strict=True)) for combination in product(*distinct_values)]


def apply_setting(settings: PlannerSettings, setting: Setting, is_grid: bool) -> PlannerSettings:
    """Return `settings` with the values in `setting`. "lapse" alone is the grid's if `is_grid`, else the search's."""
    document = settings.model_dump()
    for name, value in setting.items():
        key = name.replace("-", "_")
        paths = [path for full_name, path in _PARAMETER_PATHS.items() if key in (full_name, path[-1])]
        if not paths:
            raise RefusalError(f'There is no parameter "{name[:80]}". Choose among {", ".join(_PARAMETER_PATHS)}.')
        *groups, field = min(paths, key=lambda path: ("grid" in path) != is_grid)
        parent = document
        for group in groups:
            parent = parent[group]
        parent[field] = value
    try:
        return PlannerSettings.model_validate(document)
    except ValidationError as error:
        raise RefusalError(f"In the sweep, {format_validation_error(error)}") from None


def assign_folds(case_names: Sequence[str], fold_count: int) -> list[list[str]]:
    """Partition the cases at random, with seed 0. With more folds than cases, each case is a fold."""
    if fold_count < 2 or len(case_names) < MIN_CASE_COUNT:
        raise RefusalError(
            f"Cross-validation needs at least 2 folds and {MIN_CASE_COUNT} cases, "
            f"not {fold_count} and {len(case_names)}."
        )
    shuffled = [case_names[int(index)] for index in np.random.default_rng(0).permutation(len(case_names))]
    return [shuffled[start::fold_count] for start in range(min(fold_count, len(shuffled)))]


def fit_setting(
    model: str, settings: list[Setting], predictions: Floats, points: DataFrame, folds: list[list[str]]
) -> tuple[Sweep, Floats]:
    """Return the sweep, and each point's prediction under the setting that was selected without its fold.

    `predictions` is [setting, point]. The selected setting has the highest sum of r over the measures, where an
    undefined r counts as 0.
    """
    _check_effects(model, settings, predictions)
    people = points.people.to_numpy()
    measure_masks = {name: (points.measure == name).to_numpy() for name in points.measure.unique()}

    def correlate(is_used: Mask) -> Floats:
        """Return r [measure, setting]."""
        masks = (is_used & mask for mask in measure_masks.values())
        return np.array([[compute_r(row[mask], people[mask]) for row in predictions] for mask in masks])

    def select_setting(correlations: Floats) -> int:
        return int(np.nansum(correlations, axis=0).argmax())

    held_out = np.full(len(points), np.nan)
    selections = []
    for names in folds:
        is_held_out = points.case.isin(names).to_numpy()
        index = select_setting(correlate(~is_held_out))
        held_out[is_held_out] = predictions[index, is_held_out]
        selections.append(Fold(cases=tuple(names), setting_index=index))
    correlations = correlate(np.ones(len(points), bool))
    sweep = Sweep(
        model=model,
        settings=settings,
        correlations={
            name: [None if math.isnan(r) else r for r in row]
            for name, row in zip(measure_masks, correlations.tolist(), strict=True)
        },
        best_index=select_setting(correlations),
        folds=tuple(selections),
    )
    return sweep, held_out


def _check_effects(model: str, settings: list[Setting], predictions: Floats) -> None:
    """Refuse a parameter whose values all give the same predictions, since its fit would be arbitrary."""
    sizes = {name: len({setting[name] for setting in settings}) for name in settings[0]}
    table = predictions.reshape(*sizes.values(), -1)
    for axis, (name, size) in enumerate(sizes.items()):
        if size > 1 and np.allclose(table, table.take([0], axis), rtol=0, atol=1e-12, equal_nan=True):
            raise RefusalError(
                f'The parameter "{name}" has no effect on the predictions of "{model}" for these cases. '
                "Remove it, or sweep another model (--sweep-model)."
            )
