"""Parse the cells that tables of ratings and of predictions share. Each distinct text is parsed once."""

import math
import re
from collections.abc import Callable, Collection
from functools import partial

import pandas as pd

from tomdemo.datasets.number_formats import MIN_GROUPED_NUMBER, parse_formatted_number, resolve_numbers
from tomdemo.datasets.rating_scales import parse_number
from tomdemo.errors import RefusalError

_NULLS = frozenset({"", "na", "n/a", "#n/a", "nan", "null", "none", "undefined", ".", "-"})
_STEP = re.compile(r"(\d{1,9})(?:[.,]0+)?")


class CellParser:
    """`cells` is as `read_cells` returns it. Error messages call the cells in its `rating` column a `value_noun`."""

    def __init__(self, cells: pd.DataFrame, file_name: str, value_noun: str) -> None:
        self.cells = cells
        self.is_percentage = map_unique(cells.rating, lambda cell: cell.endswith("%"))
        self._file_name = file_name
        self._value_noun = value_noun

    def parse_values(
        self, missing: Collection[float | str] = (), max_magnitude: float = math.inf
    ) -> tuple[pd.Series, list[str]]:
        """Return the numbers, with NaN for a null or a code in `missing`, and the wide-form columns that have none.

        `max_magnitude` is the largest absolute value on the stated scales.
        """
        codes = {str(code).strip().casefold() for code in missing}
        numeric_codes = [number for number in map(parse_number, codes) if not math.isnan(number)]
        columns = self.cells.column
        is_missing = map_unique(self.cells.rating, lambda cell: is_null(cell) or cell.casefold() in codes)
        numbers = self._parse_numbers(is_missing, numeric_codes, max_magnitude)
        is_missing |= numbers.isin(numeric_codes)
        is_invalid = numbers.isna() & ~is_missing
        text_columns = [name for name in columns[is_invalid].unique() if name and numbers[columns == name].isna().all()]
        reason = "which is not a number. Correct it, or state it as a missing-value code."
        self.raise_for_first_invalid("rating", is_invalid & ~columns.isin(text_columns), reason)
        return numbers.mask(is_missing), text_columns

    def _parse_numbers(self, is_missing: pd.Series, numeric_codes: list[float], max_magnitude: float) -> pd.Series:
        texts = map_unique(self.cells.rating, lambda cell: cell.removesuffix("%").strip(), object)
        point = map_unique(texts, partial(parse_formatted_number, decimal_mark="."))
        comma = map_unique(texts, partial(parse_formatted_number, decimal_mark=","))
        may_be_code = point.isin(numeric_codes) | comma.isin(numeric_codes)
        is_code = is_missing | (may_be_code & (point == comma))
        cells = pd.DataFrame({"text": texts, "column": self.cells.column, "point": point, "comma": comma})[~is_code]
        allows_grouping = max_magnitude >= MIN_GROUPED_NUMBER or may_be_code[~is_code].any()
        numbers = resolve_numbers(cells, allows_grouping).reindex(texts.index).mask(is_code, point.fillna(comma))
        reason = (
            "whose separator may mark thousands or decimals; the other numbers do not show which. "
            "Write thousands as in 1200, and decimals as in 1.2000."
        )
        self.raise_for_first_invalid("rating", numbers.isna() & point.notna(), reason)
        return numbers

    def parse_keys(self, is_present: pd.Series) -> pd.DataFrame:
        """Return the cells with one spelling for each name, and numeric steps. A value needs a case and an option."""
        cells = self.cells
        has_measures = (is_present & (cells.measure != "")).any()
        for role in ("case", "option", "measure") if has_measures else ("case", "option"):
            self.raise_for_first_invalid("rating", is_present & (cells[role] == ""), f"but no {role}.")
        steps = map_unique(cells.step, lambda cell: float(match[1]) if (match := _STEP.fullmatch(cell)) else math.nan)
        is_invalid = is_present & steps.isna() & ~map_unique(cells.step, is_null)
        self.raise_for_first_invalid("step", is_invalid, "which is not an integer from 0.")
        return cells.assign(
            step=steps, **{role: _unify_spellings(cells[role]) for role in ("case", "measure", "participant")}
        )

    def raise_for_first_invalid(self, role: str, is_invalid: pd.Series, reason: str) -> None:
        if is_invalid.any():
            row = self.cells.loc[is_invalid.idxmax()]
            noun = self._value_noun if role == "rating" else role
            column = f' in the column "{row.column[:80]}"' if row.column else ""
            raise RefusalError(
                f'Line {row.line} of {self._file_name} has the {noun} "{row[role][:40]}"{column}, {reason}'
            )


def is_null(cell: str) -> bool:
    return cell.casefold() in _NULLS


def map_unique(cells: pd.Series, function: Callable[[str], object], dtype: type | None = None) -> pd.Series:
    """Apply `function` once to each distinct cell, in order of first occurrence."""
    codes, unique_cells = pd.factorize(cells)
    return pd.Series(list(map(function, unique_cells)), dtype=dtype).take(codes).set_axis(cells.index)


def _unify_spellings(cells: pd.Series) -> pd.Series:
    """Replace each cell with the first that differs from it only in letter case."""
    spellings: dict[str, str] = {}
    return map_unique(cells, lambda cell: spellings.setdefault(cell.casefold(), cell), object)
