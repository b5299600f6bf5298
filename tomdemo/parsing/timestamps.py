"""Parse and format video timestamps."""

import math
import re

from tomdemo.errors import RefusalError

_TIMESTAMP = re.compile(r"(?:(?:\d{1,3}:(?=[0-5]?\d:))?\d{1,4}:(?=[0-5]\d(?!\d)))?(?:\d{1,9}(?:[.,]\d*)?|[.,]\d+) ?s?")
TIMECODE = re.compile(r"(\d\d?:\d\d:\d\d)[:;](\d{2,3})")
_MIN_FRAME_RATE = 24000 / 1001
CLOCK_PATTERN = r"(?:\d\d?:\d\d:\d\d[:;]\d{2,3}(?!\d)|(?:\d{1,3}h?:)?\d{1,4}m?:\d\d(?:[.,]\d{1,6})?s?)"
"""An SMPTE timecode, `h:mm:ss`, `m:ss` or Ego4D's `00m:12s`."""


def parse_timestamp(text: str) -> float:
    """Return the seconds in `text`, which is `s`, `m:ss` or `h:mm:ss`, with an optional decimal point or comma."""
    if not _TIMESTAMP.fullmatch(text.strip().lower()):
        raise RefusalError(f'"{text[:40]}" is not a time. Give seconds or m:ss, such as 4.5 or 1:04.')
    return _sum_fields(text)


def parse_time_bounds(text: str) -> tuple[float, float]:
    """Return the earliest and latest seconds that `text`, a number or a match of `CLOCK_PATTERN`, can denote.

    They differ only for an SMPTE timecode, which does not state its frame rate.
    """
    if timecode := TIMECODE.fullmatch(text):
        seconds = _sum_fields(timecode[1])
        return seconds, seconds + min(int(timecode[2]) / _MIN_FRAME_RATE, 1)
    return _sum_fields(text), _sum_fields(text)


def format_timestamp(seconds: float) -> str:
    """Return `seconds` as `m:ss.mmm`."""
    minutes, milliseconds = divmod(round(seconds * 1000), 60_000)
    return f"{minutes}:{milliseconds / 1000:06.3f}"


def _sum_fields(text: str) -> float:
    fields = re.findall(r"[\d.]+", text.replace(",", "."))
    return round(math.fsum(float(field) * 60**power for power, field in enumerate(reversed(fields))), 6)
