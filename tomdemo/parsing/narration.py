"""Parse timed narration lines, and select those in the context window of a query moment."""

import math
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import groupby

from tomdemo.parsing.captions import format_cues, has_captions, parse_captions
from tomdemo.parsing.timestamps import CLOCK_PATTERN, parse_time_bounds
from tomdemo.records.video import WINDOW_SECONDS, Viewing

TRUNCATION_WARNING = "Only the most recent narrations are read"
MAX_DISTINCT_NARRATION_COUNT = 14
MAX_NARRATION_COUNT = 20
"""Narrations are selected backwards from the query moment until either limit is reached."""

_TIME = rf"(?:{CLOCK_PATTERN}|\d{{1,6}}(?:\.\d{{1,6}})?(?: ?s(?:ec)?\b|(?=\]?\s#)))"
_TIMESTAMP_PREFIX = re.compile(
    rf"(?:\d{{1,4}}[.)] )?(?:at )?[\[(]?(?P<start>{_TIME})(?:\s{{0,9}}(?:-->|[-–]|to)\s{{0,9}}(?P<end>{_TIME}))?[\])]?"
    r"(?:\s{0,9}[|:,;–-]|\s|$)\s*",
    re.I,
)
_EGO4D_INLINE_TIMESTAMP = re.compile(r" (?=\d{1,4}m:\d\ds ?\|)", re.I)
_INLINE_TIMESTAMP = re.compile(rf"(?<=[^\W\d][.;]) (?=[\[(]?{CLOCK_PATTERN})", re.I)
_MILLISECONDS = re.compile(r"[.,]\d{3}$")
_CUE_NUMBER = re.compile(r"^(?:WEBVTT.*|\d+(?=\s*\n.*-->))", re.M)
_CAMERA_WEARER = re.compile(r"(?:^(?:- )?|(?<=[.;:] ))[Cc] (?=[a-z])", re.M)
_TAG = re.compile(r"#(?:[co]|unsure|summary)\b\s*", re.I)


@dataclass(frozen=True)
class Line:
    """`logged` is true for a narration entry and false for prose. `time` and `end` are in seconds."""

    text: str
    time: float | None = None
    logged: bool = False
    # Calibration splits cases by a hash of `repr`, which must stay the same between releases.
    end: float | None = field(default=None, repr=False)


def has_narration_prefix(line: str) -> bool:
    """Return whether `line` starts with a timestamp or an Ego4D tag."""
    line = line.strip().removeprefix("- ")
    return bool(_TIMESTAMP_PREFIX.match(line) or _TAG.match(line))


def parse_narration_lines(text: str) -> tuple[Line, ...]:
    """Parse Ego4D's "00m:12s | #C C opens the tap", "0:12 opens the tap", subtitles, "C opens the tap", or prose.

    After the first narration entry, a line with no timestamp inherits the previous line's.
    """
    if has_captions(text):
        preamble, cues = parse_captions(text, "the narration")
        text = f"{preamble}\n{format_cues(cues)}"
    text = "\n".join(_split_at_inline_timestamps(_EGO4D_INLINE_TIMESTAMP.sub("\n", _CUE_NUMBER.sub("", text))))
    has_no_prefixes = not any(map(has_narration_prefix, text.splitlines()))
    lines: list[Line] = []
    time = None
    end = None
    is_logged = False
    can_continue = False
    for raw_line in (_CAMERA_WEARER.sub("\nC ", text) if has_no_prefixes else text).splitlines():
        raw_line = raw_line.strip().removeprefix("- ")
        starts_narration = has_narration_prefix(raw_line) or (has_no_prefixes and raw_line.startswith("C "))
        if timestamp := _TIMESTAMP_PREFIX.match(raw_line):
            time = parse_time_bounds(timestamp["start"])[0]
            end = parse_time_bounds(timestamp["end"] or timestamp["start"])[1]
            raw_line = raw_line[timestamp.end() :]
        is_logged = is_logged or starts_narration
        content = " ".join(_TAG.sub("", raw_line).split())
        if can_continue and not starts_narration and not has_no_prefixes and content[:1].islower():
            lines[-1] = replace(lines[-1], text=f"{lines[-1].text} {content}")
        elif content:
            lines.append(Line(content, time, is_logged, end))
        can_continue = is_logged and bool(content)
    return tuple(lines)


def _split_at_inline_timestamps(text: str) -> Iterator[str]:
    """Split "0:02 C sits; 0:50 C stands" into two lines, but not a line that mentions a time of day.

    An inner time starts a line only if it lies between the adjacent lines' times, and has milliseconds where the
    line's own time has them. In the last of several timed lines, its text must also not start in lower case.
    """
    lines = text.splitlines()
    timestamps = [_TIMESTAMP_PREFIX.match(line.strip().removeprefix("- ")) for line in lines]
    starts = [parse_time_bounds(timestamp["start"])[0] for timestamp in timestamps if timestamp]
    next_starts = iter([*starts[1:], math.inf])
    for line, timestamp in zip(lines, timestamps, strict=True):
        current, *parts = _INLINE_TIMESTAMP.split(line)
        lower_bound = parse_time_bounds(timestamp["start"])[0] if timestamp else 0
        upper_bound = next(next_starts) if timestamp else math.inf
        needs_milliseconds = bool(timestamp and _MILLISECONDS.search(timestamp["start"]))
        for part in parts:
            inner_timestamp = _TIMESTAMP_PREFIX.match(part)
            if (
                inner_timestamp
                and lower_bound <= parse_time_bounds(inner_timestamp["start"])[0] <= upper_bound
                and (not needs_milliseconds or _MILLISECONDS.search(inner_timestamp["start"]))
                and not (len(starts) > 1 and upper_bound == math.inf and part[inner_timestamp.end() :][:1].islower())
            ):
                yield current
                current = part
            else:
                current = f"{current} {part}"
        yield current


def select_visible_lines(lines: Sequence[Line], viewing: Viewing) -> tuple[list[Line], int]:
    """Return the prose and then the recent narrations in the window, and the count of earlier ones that are omitted.

    A line that ends after `viewing.moment` is excluded, since its text may describe what happens after that moment.
    """
    if viewing.moment is not None:
        lines = [line for line in lines if line.end is None or line.end <= viewing.moment]
    times = [line.time for line in lines if line.time is not None]
    moment = max(times, default=0) if viewing.moment is None else viewing.moment
    latest_time = max((time for time in times if time <= moment), default=0)
    window_start = min(moment - WINDOW_SECONDS[viewing.context], latest_time)
    window_lines = [
        line for line in lines if line.logged and (line.time is None or window_start <= line.time <= moment)
    ]
    deduplicated_lines = [
        next(run) for _, run in groupby(sorted(window_lines, key=lambda line: line.time or 0), lambda line: line.text)
    ]
    recent_lines = deduplicated_lines[-MAX_NARRATION_COUNT:]
    while len({line.text for line in recent_lines}) > MAX_DISTINCT_NARRATION_COUNT:
        del recent_lines[0]
    return [*(line for line in lines if not line.logged), *recent_lines], len(deduplicated_lines) - len(recent_lines)
