"""Parse a stated rating scale, and check ratings for which none is stated."""

import math
import re
from typing import TYPE_CHECKING

from tomdemo.datasets.assignments import parse_assignments
from tomdemo.errors import RefusalError
from tomdemo.records.ratings import Scale

if TYPE_CHECKING:
    from pandas import Series

_NUMBER = r"[-−+]?(?:\d+(?:[.,]\d*)?|[.,]\d+)"
_SCIENTIFIC_NUMBER = re.compile(rf"{_NUMBER}(?:e[-+]?\d\d?\d?)?", re.I)
_SCALE = re.compile(r"([-−+]?\d{1,9}(?:\.\d+)?)\s*(?:to|\.\.|[-–—:,\s])\s*([-−+]?\d{1,9}(?:\.\d+)?)\s*%?", re.I)

_DEFAULT_MAXIMA = (1, 5, 7, 10, 100)
_COMMON_CODES = (9, 77, 88, 97, 98, 99)
"""The conventional missing-value codes that are between 0 and 100."""
_OUTLIER_THRESHOLDS = {1: 2, 7: 10, 10: 20}
"""For each scale maximum, the rating up to which a larger one suggests a longer scale and not an outlier."""
_MAX_OUTLIER_FRACTION = 0.2


def parse_number(text: str) -> float:
    """Return the number in `text`, which may have a decimal comma or a Unicode minus sign, or else NaN."""
    if not _SCIENTIFIC_NUMBER.fullmatch(text.strip()):
        return math.nan
    return float(text.replace(",", ".").replace("−", "-"))


def parse_scale(text: str | None) -> Scale | None:
    """Return the minimum and maximum in text such as "1-7" or "-3 to 3", or None if `text` is blank."""
    if text is None or not text.strip():
        return None
    match = _SCALE.fullmatch(text.strip())
    if match is None:
        raise RefusalError(f'"{text[:40]}" is not a rating scale. Give its minimum and maximum, such as "1 to 7".')
    return parse_number(match[1]), parse_number(match[2])


def parse_scales(text: str | None) -> Scale | dict[str, Scale] | None:
    """Return one scale for all measures, or the scale of each in text such as "desire=1-7; belief=0-100"."""
    if text and "=" in text:
        assignments = parse_assignments(text, "desire=1-7; belief=0-100")
        return {measure: scale for measure, value in assignments.items() if (scale := parse_scale(value))}
    return parse_scale(text)


def parse_missing_codes(text: str | None) -> list[str]:
    """Return the codes in text such as "-99, 999"."""
    codes: list[str] = []
    for part in re.split(r"[,;]", text or ""):
        words = part.split()
        is_numeric = all(map(_SCIENTIFIC_NUMBER.fullmatch, words))
        codes += words if is_numeric else [part.strip()]
    return codes


def select_default_scale(max_rating: float) -> Scale:
    """Return the shortest conventional scale from 0 that contains `max_rating`. Pearson's r does not depend on it."""
    return 0, next(maximum for maximum in _DEFAULT_MAXIMA if max_rating <= maximum)


def infer_likert_scale(ratings: Series) -> Scale | None:
    """Return a conventional scale from 1 if `ratings` are integers from 1 up to at most 10, or else None."""
    if ratings.min() == 1 and 1 < ratings.max() <= 10 and (ratings.dropna() % 1 == 0).all():
        return 1, select_default_scale(ratings.max())[1]
    return None


def find_outliers(ratings: Series, is_percentage: Series, participants: Series) -> Series:
    """Return a mask of the ratings that may be missing-value codes, or on a different scale from the others."""
    is_out_of_range = (ratings < 0) | (ratings > _DEFAULT_MAXIMA[-1])
    if is_out_of_range.any():
        return is_out_of_range
    if is_percentage.any():
        plain_ratings = ratings.mask(is_percentage)
        return (plain_ratings > 0) & (plain_ratings.max() <= 10)
    for maximum, threshold in _OUTLIER_THRESHOLDS.items():
        is_above = ratings > maximum
        outliers = ratings[is_above]
        inlier_value_count = ratings[~is_above].nunique()
        is_isolated = outliers.min() > threshold and len(outliers) <= _MAX_OUTLIER_FRACTION * ratings.count()
        is_code = len(outliers) > 0 and outliers.isin(_COMMON_CODES).all()
        if (is_isolated and inlier_value_count >= 2) or (is_code and inlier_value_count >= 3):
            return is_above
    # Detect probabilities among integer ratings, and a participant who used a shorter scale than the others.
    is_fraction = (ratings > 0) & (ratings < 1)
    if is_fraction.any() and ratings.max() > 10 and (ratings[ratings > 1] % 1 == 0).all():
        return is_fraction
    by_participant = ratings.groupby(participants)
    maxima, counts = by_participant.transform("max"), by_participant.transform("count")
    uses_fractions = (maxima <= 1) & (counts > 1) & is_fraction & (ratings.max() > 1)
    return uses_fractions | ((maxima <= 10) & (counts > 3) & (ratings > 0) & (ratings.max() > 20))
