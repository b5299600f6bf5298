"""Parse tables of timed annotations, such as ELAN's and BORIS's exports, into cues."""

import re
from dataclasses import replace
from itertools import takewhile

from tomdemo.datasets.tables import DELIMITERS, Table, read_table, split_cells
from tomdemo.errors import RefusalError
from tomdemo.parsing.captions import Cue
from tomdemo.parsing.narration import has_narration_prefix
from tomdemo.parsing.timestamps import CLOCK_PATTERN, TIMECODE, parse_time_bounds

_SUFFIX = r"(?:_?time)?(?:_?[(\[].+[)\]]|_(?:s|sec|seconds|ms))?"
_START_COLUMN = re.compile(rf"begin_time_.+|(?:begin|start|onset|time|time_?stamp|timecode){_SUFFIX}")
_END_COLUMN = re.compile(rf"end_time_.+|(?:end|stop|offset){_SUFFIX}")
_DURATION_COLUMN = re.compile(rf"duration_.+|duration{_SUFFIX}")
_MILLISECOND_UNIT = re.compile(r"[_(\[](?:ms|msec|milliseconds)[)\]]?$")
_BEHAVIOR_COLUMN = re.compile(r"behaviou?r|modifiers?(?:_#?\d+)?")
_TEXT_COLUMN = re.compile(
    rf"{_BEHAVIOR_COLUMN.pattern}|text|narration|annotation|action|event|transcript|description|utterance"
)
_SUBJECT_COLUMNS = ("subject", "actor", "speaker")
_STATUS_COLUMNS = ("status", "behavior_type")
_METADATA_COLUMNS = ("", "#", "id", "index", "file", "file_path", "tier", *_STATUS_COLUMNS)
_PLACEHOLDERS = ("", "na", "none", "no focal subject")
_OFFSET = r"-?\d{1,10}(?:[.,]\d+)?"
_OFFSET_ROW = re.compile(rf'^"?Time offset \(s\)"?[{DELIMITERS}] ?"?({_OFFSET})', re.M | re.I)

_CLOCK = re.compile(CLOCK_PATTERN, re.I)
_TIME_FORMATS = (
    re.compile(rf"(?!{TIMECODE.pattern}){CLOCK_PATTERN}", re.I),
    re.compile(r"\d{1,6}[.,]\d+"),
    TIMECODE,
    re.compile(r"\d{1,9}"),
)
"""A clock time, decimal seconds, an SMPTE timecode and an integer, in order of preference."""
_MAX_UNITLESS_DURATION = 300
"""A longer interval between two integers with no unit may be in milliseconds, as in Whisper's TSV."""


def parse_annotations(text: str, file_name: str) -> list[Cue] | None:
    """Return the cues of a table with a time column or of an ELAN export with no header. None for other text."""
    if table := read_table(text, file_name, _is_header):
        offset_row = _OFFSET_ROW.search(text)
        return _parse_table(table, file_name, offset_row[1] if offset_row else "0")
    lines = text.split("\n")
    for delimiter in DELIMITERS:
        rows = {number: split_cells(line, delimiter) for number, line in enumerate(lines, start=1)}
        # A title or ELAN's media comment has one cell and no time.
        rows = {
            number: cells
            for number, cells in rows.items()
            if sum(map(bool, cells)) > 1 or has_narration_prefix("".join(cells))
        }
        if rows and all(map(_is_elan_row, rows.values())):
            return [_parse_elan_row(cells, f"Line {number} of {file_name}") for number, cells in rows.items()]
    return None


def _is_header(columns: list[str]) -> bool:
    return len(columns) > 1 and any(map(_START_COLUMN.fullmatch, columns)) and not any(map(_is_time, columns))


def _is_time(cell: str) -> bool:
    return any(pattern.fullmatch(cell) for pattern in _TIME_FORMATS)


def _parse_table(table: Table, file_name: str, default_offset: str) -> list[Cue]:
    """BORIS gives its time offset in a column, or else above the table, as `default_offset`."""
    cues: list[Cue] = []
    open_states: dict[tuple[str, ...], list[int]] = {}
    observation_ids = set()
    for line_number, cells in table.rows:
        location = f"Line {line_number} of {file_name}"
        last_index = len(table.columns) - 1
        cells[last_index:] = [f"{table.delimiter} ".join(filter(None, cells[last_index:]))]
        row = dict(zip(table.columns, cells, strict=True))
        observation_ids.add(row.get("observation_id"))
        if len(observation_ids) > 1:
            raise RefusalError(f"{location} starts a second observation. Export one observation per file.")
        offset = next((row[column] for column in row if column.startswith("time_offset")), "") or default_offset
        if not re.fullmatch(_OFFSET, offset):
            raise RefusalError(f'{location} has the time offset "{offset[:40]}", which is not a number of seconds.')
        offset_seconds = float(offset.replace(",", "."))
        start, end = (remove_time_offset(time, offset_seconds, location) for time in _parse_interval(row, location))
        status = next((row[column].casefold() for column in _STATUS_COLUMNS if column in row), "")
        # A state's STOP row may have other modifiers than its START row.
        state = tuple(_get_texts({key: cell for key, cell in row.items() if not key.startswith("modifier")}, location))
        for text in _get_texts(row, location):
            if status != "stop":
                if status == "start":
                    open_states.setdefault(state, []).append(len(cues))
                cues.append(Cue(start, end, text))
            elif indices := open_states.get(state):
                index = next((index for index in indices if cues[index].text == text), indices[0])
                indices.remove(index)
                cues[index] = replace(cues[index], end=end)
    return cues


def remove_time_offset(time: float, offset_seconds: float, location: str) -> float:
    """Return a time on the video's clock. BORIS adds the observation's time offset to each event's time."""
    if time < offset_seconds:
        raise RefusalError(f"{location} has the time {time:g} s, before the video starts at {offset_seconds:g} s.")
    return time - offset_seconds


def _parse_interval(row: dict[str, str], location: str) -> tuple[float, float]:
    def parse_column(pattern: re.Pattern[str], is_required: bool = False) -> tuple[float, float] | None:
        column = next(filter(pattern.fullmatch, row), None)
        if column is None or (row[column].casefold() in _PLACEHOLDERS and not is_required):
            return None
        if not _is_time(row[column].removesuffix("s").strip()):
            raise RefusalError(f'{location} has "{row[column][:40]}" in the column "{column}", which is not a time.')
        earliest, latest = parse_time_bounds(row[column])
        units_per_second = 1000 if _MILLISECOND_UNIT.search(column) else 1
        return earliest / units_per_second, latest / units_per_second

    start = parse_column(_START_COLUMN, is_required=True)
    assert start is not None
    if end := parse_column(_END_COLUMN):
        is_unitless = all(row.get(column, "").isdigit() for column in ("start", "end"))
        if is_unitless and end[1] - start[0] > _MAX_UNITLESS_DURATION:
            raise RefusalError(
                f'{location} has the times "{row["start"]}" and "{row["end"]}", which may be seconds or milliseconds. '
                'Name the columns "start (ms)" and "end (ms)", or "start (s)" and "end (s)".'
            )
        return start[0], end[1]
    duration = parse_column(_DURATION_COLUMN) or (0, 0)
    return start[0], start[1] + duration[1]


def _get_texts(row: dict[str, str], location: str) -> list[str]:
    """Return the subject and behavior as one text or, where each column is an ELAN tier, one text per column."""
    patterns = (_START_COLUMN, _END_COLUMN, _DURATION_COLUMN)
    other_columns = [
        column
        for column in row
        if column not in _METADATA_COLUMNS and not any(pattern.fullmatch(column) for pattern in patterns)
    ]
    if any(column.startswith("begin_time_") for column in row):
        return [row[column] for column in other_columns if row[column]]
    columns = list(filter(_TEXT_COLUMN.fullmatch, row))
    if "observation_id" in row and "behavior" in row:  # BORIS's "Description" is of the whole observation.
        columns = list(filter(_BEHAVIOR_COLUMN.fullmatch, row))
    columns.sort(key=lambda column: column if column.startswith("modifier") else "")
    if not columns:
        columns = [column for column in other_columns if column not in _SUBJECT_COLUMNS]
        if len(columns) > 1:
            raise RefusalError(
                f'{location} has the columns "{columns[0]}" and "{columns[1]}". Name the one to read "text".'
            )
    subject = next((row[column] for column in _SUBJECT_COLUMNS if column in row), "")
    # Older BORIS exports join the modifiers with "|" in one column.
    parts = [
        part for column in columns for part in (row[column].split("|") if column == "modifiers" else [row[column]])
    ]
    return list(filter(None, [format_behavior(subject, parts)]))


def format_behavior(subject: str, parts: list[str]) -> str:
    """Join `subject` and `parts`, which are a behavior and its modifiers. It is empty if all parts are placeholders."""
    text = " ".join(part for part in parts if part.strip().casefold() not in _PLACEHOLDERS)
    return text and _add_subject(subject, text)


def add_participant(participant: str, annotation: str) -> str:
    """Return an ELAN annotation with its tier's participant as the subject, unless it starts with a capital."""
    return _add_subject(participant if annotation[:1].islower() else "", annotation)


def _add_subject(subject: str, text: str) -> str:
    is_redundant = subject.casefold() in _PLACEHOLDERS or text.casefold().startswith(f"{subject.casefold()} ")
    return text if is_redundant else f"{subject} {text}"


def _split_row(cells: list[str]) -> tuple[list[str], list[str], list[str]]:
    """Return the cells before the first run of times, the run's times in the preferred format, and the later cells."""
    labels = list(takewhile(lambda cell: not _is_time(cell), cells))
    time_cells = list(takewhile(lambda cell: not cell or _is_time(cell), cells[len(labels) :]))
    times = next(filter(None, (list(filter(pattern.fullmatch, time_cells)) for pattern in _TIME_FORMATS)), [])
    return labels, times, cells[len(labels) + len(time_cells) :]


def _is_elan_row(cells: list[str]) -> bool:
    """Return whether the row has two times, or a label before its time. Other rows are plain narration lines."""
    labels, times, _ = _split_row(cells)
    if not times or (labels and has_narration_prefix(labels[0])):
        return False
    return len(times) > 1 or cells[0] != times[0]


def _parse_elan_row(cells: list[str], location: str) -> Cue:
    """Parse tier, participant, begin, end, duration and annotation. Each time may be repeated in several formats."""
    labels, times, remainder = _split_row(cells)
    if any(map(_CLOCK.fullmatch, remainder[1:])):
        raise RefusalError(f'{location} has "{remainder[0][:40]}" between its times, which is not a time.')
    bounds = [parse_time_bounds(time) for time in times]
    if times[0].isdigit():
        if not (labels and len(times) == 3 and int(times[0]) + int(times[2]) == int(times[1])):
            raise RefusalError(
                f'{location} has the time "{times[0]}", which may be seconds or milliseconds. '
                'Add a header row with "start (s)" or "start (ms)" and "text".'
            )
        bounds = [(earliest / 1000, latest / 1000) for earliest, latest in bounds]
    start, end = bounds[0]
    if len(bounds) > 1:
        is_duration = bounds[1][1] < start
        end = end + bounds[1][1] if is_duration else bounds[1][1]
    text = " ".join(cell for cell in remainder if not cell.casefold().endswith(".eaf"))
    return Cue(start, end, add_participant(labels[1] if len(labels) > 1 else "", text))
