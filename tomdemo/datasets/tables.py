"""Read delimited text as spreadsheets and experiment software save it."""

import csv
import io
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from tomdemo.errors import RefusalError
from tomdemo.files import MAX_BYTES

DELIMITERS = "\t,;|"
MAX_HEADER_LINE = 100
csv.field_size_limit(MAX_BYTES)  # jsPsych stores images and mouse tracks in single cells.

Row = tuple[int, list[str]]
"""The number of a row's first line, from 1, and its stripped cells."""


@dataclass(frozen=True)
class Table:
    """`columns` are `header` in snake case. `rows` omits empty rows and repeated headers, and pads short rows."""

    columns: list[str]
    rows: Iterator[Row]
    delimiter: str
    header: list[str]


def read_table(text: str, file_name: str, is_header: Callable[[list[str]], bool]) -> Table | None:
    """Return the table under the first line whose cells, in snake case, satisfy `is_header`, or else None."""
    lines = text.split("\n", MAX_HEADER_LINE)
    for index, line in enumerate(lines[:MAX_HEADER_LINE]):
        for delimiter in DELIMITERS:
            header = split_cells(line, delimiter)
            columns = list(map(convert_to_snake_case, header))
            if is_header(columns):
                rows = _read_rows("\n".join(lines[index + 1 :]), file_name, header, delimiter, index + 2)
                return Table(columns, rows, delimiter, header)
    return None


def convert_to_snake_case(name: str) -> str:
    return re.sub(r"[\s_-]+", "_", name.strip().casefold())


def split_cells(line: str, delimiter: str) -> list[str]:
    """Return the stripped cells of one line."""
    reader = csv.reader([line], delimiter=delimiter, skipinitialspace=True)
    return [cell.strip() for cell in next(reader)]


def _read_rows(text: str, file_name: str, header: list[str], delimiter: str, first_line: int) -> Iterator[Row]:
    # The appended empty line parses as an empty row, unless an unclosed quote consumes it.
    reader = csv.reader(io.StringIO(f"{text}\n\n"), delimiter=delimiter, skipinitialspace=True)
    last_line = text.count("\n") + 2
    line_number = first_line
    header = [name.casefold() for name in header]
    try:
        for row in reader:
            if row and reader.line_num == last_line:
                raise RefusalError(f"Line {line_number} of {file_name} has a quotation mark that is not closed.")
            cells = list(map(str.strip, row))
            is_repeated_header = cells and cells[0].casefold() == header[0] and [*map(str.casefold, cells)] == header
            if any(cells) and not is_repeated_header:
                yield line_number, cells + [""] * (len(header) - len(cells))
            line_number = first_line + reader.line_num
    except csv.Error as error:
        raise RefusalError(f"Line {line_number} of {file_name} is not valid CSV: {error}.") from None
