"""Match the rows of a table of ratings or predictions with the quantities that the models predict."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd

from tomdemo.errors import RefusalError
from tomdemo.records.ratings import RatedCase, Target

MAX_LISTED_NAMES = 20
_TARGETS_BY_MEASURE: dict[str, Target] = {
    **dict.fromkeys(("desire", "desires", "preference", "preferences", "utility"), "desire"),
    **dict.fromkeys(("belief", "beliefs", "initial belief", "initial beliefs"), "belief"),
}


@dataclass(frozen=True)
class Quantity:
    """What an option in a table refers to. `index` is its index in a row of the posterior, or of the grid's means.

    The `group_size` quantities with one `group` are alternatives. `names` are the normalised ways to write it.
    """

    option: str
    index: int
    group: str
    group_size: int
    names: tuple[str, ...]


def select_target(measure: str, cases: Mapping[str, RatedCase], stated: Target | None) -> Target:
    """Return `stated`, or else the target that the measure's name implies if any of its `cases` is a grid."""
    other_names = [name for name, case in cases.items() if case.grid is None]
    implied = _TARGETS_BY_MEASURE.get(_normalise(measure.replace("_", " ").replace("-", " ")), "option")
    target = stated or (implied if len(other_names) < len(cases) else "option")
    if target != "option" and other_names:
        raise RefusalError(
            f'The measure "{measure}" is compared with the {target} on a grid, and "{other_names[0]}" is not a grid. '
            "Give the other cases a measure of their own."
        )
    return target


def list_quantities(case: RatedCase, target: Target) -> list[Quantity]:
    if target == "option" or case.grid is None:
        return [
            Quantity(letter, index, "", len(case.options), (letter, _normalise(text), _normalise(f"{letter} {text}")))
            for index, (letter, text) in enumerate(case.options.items())
        ]
    objects, spots = case.grid.objects, case.grid.hidden_spots
    if target == "desire":
        return [Quantity(name, index, "", len(objects), (_normalise(name),)) for index, name in enumerate(objects)]
    quantities: list[Quantity] = []
    for spot_name, spot in spots.items():
        for content in spot.contents:
            full_name = f"{content} at {spot_name}"
            option = content if len(spots) == 1 else full_name
            names = (_normalise(option), _normalise(full_name))
            quantities.append(Quantity(option, len(objects) + len(quantities), spot_name, len(spot.contents), names))
    return quantities


def resolve_cells(
    rows: pd.DataFrame, is_present: pd.Series, cases: Mapping[str, RatedCase], target: Target, file_name: str
) -> pd.DataFrame:
    """Return `rows` with one case name for each run, an integer step, and the fields of each one's `Quantity`.

    All of the rows' cases are in `cases`. An unknown option or step is refused if `is_present`, and otherwise dropped.
    """
    pair_indices = rows.groupby(["case", "option"], sort=False).ngroup().to_numpy()
    pairs = rows[["case", "option"]].iloc[np.unique(pair_indices, return_index=True)[1]]
    quantities = {name: list_quantities(cases[name], target) for name in pairs.case.unique()}
    first_names: dict[str, str] = {}
    names = {name: first_names.setdefault(case.run, name) for name, case in cases.items()}
    records = []
    for name, option in pairs.to_numpy():
        quantity = _find_quantity(quantities[name], option) or Quantity("", -1, "", 0, ())
        fields = quantity.option, quantity.index, quantity.group, quantity.group_size
        records.append((names[name], cases[name].last_step, *fields))
    columns = ["case", "last_step", "option", "quantity_index", "group", "group_size"]
    resolved = pd.DataFrame(records, columns=columns).take(pair_indices).set_axis(rows.index)
    resolved["step"] = rows.step.fillna(resolved.last_step).astype(int)
    is_valid = (resolved.quantity_index >= 0) & (resolved.step <= resolved.last_step)
    if (is_invalid := ~is_valid & is_present).any():
        row = rows.loc[is_invalid.idxmax()]
        prefix = f'Line {row.line} of {file_name}: case "{row.case}" has'
        if _find_quantity(quantities[row.case], row.option):
            raise RefusalError(f"{prefix} steps 0 to {cases[row.case].last_step}, and no step {row.step:.0f}.")
        raise RefusalError(f"{prefix} {_describe_unknown_option(row.option, cases[row.case], target)}")
    return rows.assign(**resolved)[is_valid]


def format_names(names: pd.Series) -> str:
    unique_names = names.unique()
    listed = ", ".join(f'"{name[:80]}"' for name in unique_names[:MAX_LISTED_NAMES])
    omitted_count = len(unique_names) - MAX_LISTED_NAMES
    return f"{listed} and {omitted_count:,} more" if omitted_count > 0 else listed


def _find_quantity(quantities: list[Quantity], option: str) -> Quantity | None:
    """An option is written as "a", "the mug" or "(a) the mug". A letter takes precedence over another's text."""
    key = _normalise(option)
    matches = [quantity for quantity in quantities if key in quantity.names]
    return min(matches, key=lambda quantity: quantity.names.index(key), default=None)


def _describe_unknown_option(option: str, case: RatedCase, target: Target) -> str:
    if target != "option":
        options = ", ".join(quantity.option for quantity in list_quantities(case, target))
        return f'no option "{option[:80]}" for a {target}. It has {options or "no hidden spot"}.'
    hint = ', or compare the measure with "desire" or "belief" (--measure)' if case.grid else ""
    return f'no option "{option[:80]}". Give its letter or its text{hint}.'


def _normalise(text: str) -> str:
    return " ".join(text.casefold().replace(")", " ").split()).strip("(. ")
