"""Read a table in long or wide form through a column mapping, as one row of text for each value."""

import re
from collections.abc import Iterator, Sequence
from itertools import chain, islice
from operator import itemgetter

import numpy as np
import pandas as pd

from tomdemo.datasets.tables import Row, Table, convert_to_snake_case, read_table
from tomdemo.errors import RefusalError
from tomdemo.records.ratings import COLUMN_ROLES, ColumnMapping

MAX_ROW_COUNT = 1_000_000
_REQUIRED_ROLES = ("case", "option", "rating")
_PATTERN_FIELDS = {"case": ".+", "measure": ".+?", "option": ".+?", "step": r"\d+", "participant": ".+?"}
"""Only the case is greedy, so it may contain the pattern's separator."""
_SYNONYMS = {
    "case": "case_id trial trial_id item item_id stimulus stimulus_id scenario story",
    "option": "hypothesis alternative object target",
    "rating": "response value score judgment judgement slider",
    "participant": "participant_id subject subject_id subj pid worker workerid worker_id responseid prolific_pid rater",
    "measure": "dv question_type judgment_type",
    "step": "timestep time_step",
    "condition": "cond",
}


def read_cells(text: str, file_name: str, mapping: ColumnMapping, row_limit: int | None = None) -> pd.DataFrame:
    """Return a column of text for each of `COLUMN_ROLES`, with each value's `line` and, in wide form, its `column`.

    With `row_limit`, only that many of the file's rows are read.
    """
    pattern_roles = _list_pattern_roles(mapping.wide) if mapping.wide else []
    names = {
        role: convert_to_snake_case(role if (name := getattr(mapping, role)) is None else name)
        for role in COLUMN_ROLES
        if role not in pattern_roles and not (role == "rating" and mapping.wide)
    }
    required = {role: name for role, name in names.items() if role in _REQUIRED_ROLES or getattr(mapping, role)}
    if unmapped := [role for role, name in required.items() if not name]:
        raise RefusalError(f"No column is selected for the {unmapped[0]}.")
    table = read_table(text, file_name, lambda columns: _has_columns(columns, [*required.values()]))
    if table is None:
        raise RefusalError(_describe_missing_columns(text, file_name, required))
    # A column that is mapped to one role is not also the default for the role with its name.
    names = required | {role: name for role, name in names.items() if name and name not in required.values()}
    for name in names.values():
        if table.columns.count(name) > 1:
            raise RefusalError(f'{file_name} has two columns called "{name}".')
    indices = {role: table.columns.index(name) for role, name in names.items() if name in table.columns}
    matches = _match_columns(table, mapping, set(indices.values()), file_name) if mapping.wide else {}
    line_numbers, cells = _select_cells(table, [*indices.values(), *matches], file_name, row_limit, len(matches) or 1)
    columns = {role: cells[:, position] for position, role in enumerate(indices)} | {"line": line_numbers}
    if matches:
        if "case" in pattern_roles and "participant" not in (*indices, *pattern_roles):
            columns["participant"] = np.array([f"line {number}" for number in line_numbers], object)
        columns = {role: values.repeat(len(matches)) for role, values in columns.items()}
        columns["rating"] = cells[:, len(indices) :].ravel()
        for role in (*pattern_roles, "column"):
            labels = [match[0 if role == "column" else role].strip() for match in matches.values()]
            columns[role] = np.tile(np.array(labels, object), len(cells))
    blank = np.full(len(columns["line"]), "", object)
    series = {role: pd.Series(columns.get(role, blank), dtype=object) for role in (*COLUMN_ROLES, "column")}
    return pd.DataFrame(series | {"line": columns["line"]})


def read_header(text: str, file_name: str) -> list[str]:
    """Return the names in the first line that has two known column names, or else three names of any kind."""
    known = {*COLUMN_ROLES, *" ".join(_SYNONYMS.values()).split()}
    table = read_table(text, file_name, lambda columns: len(known.intersection(columns)) >= 2)
    table = table or read_table(text, file_name, lambda columns: sum(map(bool, columns)) >= 3)
    return list(dict.fromkeys(filter(None, table.header))) if table else []


def suggest_mapping(header: Sequence[str]) -> ColumnMapping:
    """Return the mapping that the names in `header` suggest, for the user to confirm."""
    by_snake_case = {convert_to_snake_case(name): name for name in header}
    columns = {
        role: next((by_snake_case[name] for name in (role, *synonyms.split()) if name in by_snake_case), "")
        for role, synonyms in _SYNONYMS.items()
    }
    if not columns["rating"] and sum(name not in columns.values() for name in header) > 1:
        has_measures = any(re.search(r"(?:^|_)(?:desire|belief)_", name, re.I) for name in header)
        roles = [role for role in ("case", "measure", "option") if not columns[role]]
        fields = [f"{{{role}}}" for role in roles if role != "measure" or has_measures]
        columns["wide"] = "_".join(fields) or "{participant}"
    return ColumnMapping.model_validate(columns)


def _has_columns(columns: list[str], required_names: list[str]) -> bool:
    return set(required_names) <= set(columns) and sum(map(bool, columns)) >= 2


def _describe_missing_columns(text: str, file_name: str, required: dict[str, str]) -> str:
    header = read_header(text, file_name)
    columns = set(map(convert_to_snake_case, header))
    absent = ", ".join(f'"{name}"' for name in required.values() if name not in columns)
    if not (header and absent):
        return f"{file_name} needs a header row that names its columns: {', '.join(required.values())}."
    return (
        f"{file_name} has no column {absent}. Its header row has {_format_header(header)}. "
        "Map its columns, or give a pattern for wide form (--column, --wide)."
    )


def _format_header(header: Sequence[str]) -> str:
    return ", ".join(f'"{name[:40]}"' for name in header[:12]) + (", …" if len(header) > 12 else "")


def _list_pattern_roles(pattern: str) -> list[str]:
    roles: list[str] = re.findall(r"\{(.*?)\}", pattern)
    if not roles or len(set(roles)) < len(roles) or not _PATTERN_FIELDS.keys() >= set(roles):
        fields = ", ".join(f"{{{role}}}" for role in _PATTERN_FIELDS)
        raise RefusalError(f'The wide-form pattern "{pattern[:80]}" must have one or more of {fields}, each once.')
    return roles


def _match_columns(
    table: Table, mapping: ColumnMapping, mapped_indices: set[int], file_name: str
) -> dict[int, re.Match[str]]:
    """Return the match of each value column's name with `mapping.wide`, by column index."""
    parts = re.split(r"\{(.*?)\}", mapping.wide or "")
    expression = "".join(
        f"(?P<{part}>{_PATTERN_FIELDS[part]})" if index % 2 else re.escape(part) for index, part in enumerate(parts)
    )
    ignored = set(map(convert_to_snake_case, mapping.ignored))
    matches = {
        index: match
        for index, name in enumerate(table.header)
        if index not in mapped_indices
        and table.columns[index] not in ignored
        and (match := re.fullmatch(expression, name, re.I))
    }
    if not matches:
        raise RefusalError(
            f'No further column of {file_name} matches "{mapping.wide}". It has {_format_header(table.header)}.'
        )
    return matches


def _select_cells(
    table: Table, indices: list[int], file_name: str, row_limit: int | None, values_per_row: int
) -> tuple[np.ndarray, np.ndarray]:
    """Return each row's line number, and its cells at `indices` with shape [row, index]."""
    # With one index, `itemgetter` returns a cell and not a sequence.
    select_cells = itemgetter(*indices) if len(indices) > 1 else itemgetter(slice(indices[0], indices[0] + 1))
    column_count = len(table.columns)
    max_row_count = MAX_ROW_COUNT // values_per_row
    line_numbers: list[int] = []
    cells: list[str] = []
    for line_number, row in islice(_skip_qualtrics_headers(table), row_limit or max_row_count + 1):
        if len(row) > column_count and any(row[column_count:]):
            raise RefusalError(
                f"Line {line_number} of {file_name} has more cells than the header. "
                f'Quote any cell that contains "{table.delimiter}".'
            )
        line_numbers.append(line_number)
        cells += select_cells(row)
    if len(line_numbers) > max_row_count:
        raise RefusalError(f"{file_name} has more than {MAX_ROW_COUNT:,} values, which is the limit.")
    if not line_numbers:
        raise RefusalError(f"{file_name} has no rows under its header.")
    return np.array(line_numbers), np.fromiter(cells, object, len(cells)).reshape(-1, len(indices))


def _skip_qualtrics_headers(table: Table) -> Iterator[Row]:
    """Qualtrics follows the column names with a row of question texts and a row of import IDs."""
    first_rows = list(islice(table.rows, 2))
    for index, (_, cells) in enumerate(first_rows):
        if any(re.match(r'\{\s*"ImportId"', cell, re.I) for cell in cells):
            return chain(first_rows[index + 1 :], table.rows)
    return chain(first_rows, table.rows)
