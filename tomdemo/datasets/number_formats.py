"""Parse numbers with either decimal mark and with digit grouping, and infer the decimal mark of a table."""

import math
import re
from typing import Literal

import pandas as pd

DecimalMark = Literal[".", ","]
MIN_GROUPED_NUMBER = 1000


def _compile_pattern(decimal_mark: str, group_mark: str) -> re.Pattern[str]:
    """Digits are grouped in threes or, as in India, in twos before the last three."""
    grouped = rf"[1-9]\d{{0,2}}(?P<mark>[{group_mark}\s'\u2019])(?:(?:\d{{3}}(?P=mark))*|(?:\d\d(?P=mark))+)\d{{3}}"
    fraction = rf"[{decimal_mark}]\d"
    plain = rf"(?:\d+(?:{fraction}*)?|{fraction}+)(?:e[-−+]?\d{{1,3}})?"
    return re.compile(rf"[-−+]?(?:{plain}|{grouped}(?:{fraction}*)?)", re.I)


_PATTERNS = {".": _compile_pattern(".", ","), ",": _compile_pattern(",", ".")}


def parse_formatted_number(text: str, decimal_mark: DecimalMark) -> float:
    """Return the number in `text` given its `decimal_mark`, or else NaN."""
    match = _PATTERNS[decimal_mark].fullmatch(text.strip())
    if match is None:
        return math.nan
    digits = match[0].replace(match["mark"] or " ", "")
    return float(digits.replace(",", ".").replace("−", "-"))


def resolve_numbers(cells: pd.DataFrame, allows_grouping: bool) -> pd.Series:
    """Return each cell's number, or NaN if it has none or the table does not show which it is.

    `cells` has the columns `text`, `column`, and `point` and `comma`: the number given each decimal mark, or NaN.
    A text such as "1,200" has two. It takes the decimal mark that the other numbers in its column show, or else
    those in the table. `allows_grouping` is false if no number can be as large as `MIN_GROUPED_NUMBER`.
    """
    point, comma = cells.point, cells.comma
    numbers = point.fillna(comma)
    is_ambiguous = point.notna() & comma.notna() & (point != comma)
    if not is_ambiguous.any():
        return numbers
    shows = pd.DataFrame({"point": point.notna() & comma.isna(), "comma": comma.notna() & point.isna()})
    marks = shows.groupby(cells.column).transform("any")
    marks.loc[~marks.any(axis=1)] = shows.any().to_numpy()
    resolved = point.where(marks.point, comma).where(marks.point != marks.comma)
    if (is_undecided := is_ambiguous & resolved.isna()).any():
        texts = cells.text[is_undecided]
        if not _suggests_grouping(texts, point[point == comma]):
            is_decimal = is_undecided & (cells.text.str.contains(".", regex=False) | (not allows_grouping))
            resolved = resolved.mask(is_decimal, point.where(point.abs() < comma.abs(), comma))
    return numbers.mask(is_ambiguous, resolved)


def _suggests_grouping(ambiguous_texts: pd.Series, integers: pd.Series) -> bool:
    """Whether "1.234" is beside an integer such as 950, or "1.200" has a trailing zero that the `integers` lack."""
    return bool((integers.abs() > 100).any() or (integers.any() and ambiguous_texts.str.endswith("0").any()))
