"""Parse SubRip and WebVTT text into cues."""

import re
from bisect import bisect
from dataclasses import dataclass, replace
from html import unescape
from itertools import pairwise

import webvtt

from tomdemo.errors import RefusalError
from tomdemo.parsing.timestamps import format_timestamp

_TIMESTAMP = r"(?:\d+:\d\d?:\d\d?[.,]\d+|\d\d?:\d\d\.\d{3})"
_VALID_TIMING = re.compile(rf"^[ \t]*{_TIMESTAMP}[ \t]*-->[ \t]*{_TIMESTAMP}(?:[ \t]+\w+:\S+)*[ \t\r]*$", re.M)
_TIMING = re.compile(r"\s*\d+:[\d:., ]+[-–—]+>")
"""Also matches a malformed timing line, so that it is reported."""
_SHORT_FRACTION = re.compile(r"(?<=:\d\d[.,])\d\d?\b")
"""webvtt-py reads the 5 of "00:00:01,5" as milliseconds."""
_MAX_ROLLING_GAP_SECONDS = 0.1


@dataclass(frozen=True)
class Cue:
    """Text with its interval in seconds. `end` equals `start` for a point event."""

    start: float
    end: float
    text: str


def format_cues(cues: list[Cue]) -> str:
    """Return one narration line for each cue that has text, in order of start time."""
    lines = []
    for cue in sorted(cues, key=lambda cue: cue.start):
        end = f"-{format_timestamp(cue.end)}" if cue.end > cue.start else ""
        if words := cue.text.split():
            lines.append(" ".join([format_timestamp(cue.start) + end, *words]))
    return "\n".join(lines)


def has_captions(text: str) -> bool:
    """Return whether `text` has a SubRip or WebVTT timing line."""
    return bool(_VALID_TIMING.search(text))


def parse_captions(text: str, name: str) -> tuple[str, list[Cue]]:
    """Return the text before the captions, and their cues without markup. `has_captions(text)` must be true."""
    raw_lines = text.splitlines()
    lines = [line.strip() for line in raw_lines]
    timing_indices = [index for index, line in enumerate(lines) if _TIMING.match(line) or has_captions(line)]
    first_index = timing_indices[0]
    for index in timing_indices:
        if not has_captions(lines[index]):
            raise RefusalError(f'Line {index + 1} of {name} is not a valid cue timing: "{lines[index][:80]}".')
        lines[index] = _SHORT_FRACTION.sub(lambda match: match[0].ljust(3, "0"), lines[index])
        # YouTube starts a cue's text with a row of whitespace, which does not end the cue.
        if "".join(raw_lines[index + 1 : index + 2]).isspace() and not has_captions(
            "".join(lines[index + 3 : index + 4])
        ):
            lines[index + 1] = " "
    preamble, *header = re.split(r"(?im)^WEBVTT\b", "\n".join(lines[:first_index]), maxsplit=1)
    first_start = lines[first_index].partition("-->")[0]
    is_subrip = "," in first_start or (not header and first_start.count(":") == 2)
    prefix = ["1"] if is_subrip else ["WEBVTT", ""]
    try:
        captions = webvtt.from_string("\n".join(prefix + lines[first_index:]), format="srt" if is_subrip else "vtt")
    except webvtt.WebVTTError as error:
        raise RefusalError(f"The captions in {name} are not valid: {error}.") from None
    cues = [
        Cue(
            cue.start_in_milliseconds / 1000,
            cue.end_in_milliseconds / 1000,
            unescape(cue.text) if is_subrip else cue.text,
        )
        for cue in captions.captions
    ]
    detached_cues = []
    for issue in captions.parse_issues:
        index = first_index + issue.line - len(prefix) - 1
        block = "\n".join(issue.lines)
        if has_captions(issue.lines[-1]):  # A cue with no text.
            continue
        if has_captions(block) or not cues:
            raise RefusalError(f'Line {index + 1} of {name} starts a cue that is not valid: "{block[:80]}".')
        if not block.isdigit():  # Text after an empty line keeps the interval of the preceding cue.
            detached_cues.append(replace(cues[min(bisect(timing_indices, index), len(cues)) - 1], text=block))
    return re.sub(r"(?m)^\d+\s*\Z", "", preamble), _remove_rolling_repeats(cues) + detached_cues


def _remove_rolling_repeats(cues: list[Cue]) -> list[Cue]:
    """Rolling captions start each cue with the last rows of the previous cue. Keep only the first occurrence."""
    rows = [[" ".join(row.split()) for row in cue.text.splitlines() if row.strip()] for cue in cues]
    repeat_counts = [0] * len(cues)
    for index, (previous, cue) in enumerate(pairwise(cues), start=1):
        if cue.start - previous.end <= _MAX_ROLLING_GAP_SECONDS:
            counts = range(1, len(rows[index]) + 1)
            repeat_counts[index] = max((n for n in counts if rows[index][:n] == rows[index - 1][-n:]), default=0)
    # If no cue extends the previous one, identical cues are repeated actions.
    if not any(0 < count < len(cue_rows) for count, cue_rows in zip(repeat_counts, rows, strict=True)):
        return cues
    return [
        replace(cue, text="\n".join(cue_rows[count:]))
        for cue, cue_rows, count in zip(cues, rows, repeat_counts, strict=True)
    ]
