"""Print results to standard output, and progress and errors to standard error."""

import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager

from rich.console import Console
from rich.table import Column, Table
from rich.text import Text

from tomdemo.progress import Progress
from tomdemo.views import tables

LOG_INTERVAL_SECONDS = 5


@contextmanager
def report_progress() -> Iterator[Progress]:
    """Yield a callback that updates a status line on a terminal, and otherwise logs every `LOG_INTERVAL_SECONDS`."""
    console = Console(stderr=True)
    last_log_time = time.monotonic()

    def print_progress(message: str, fraction: float | None = None) -> None:
        nonlocal last_log_time
        line = message if fraction is None else f"{message} ({fraction:.0%})"
        if console.is_terminal:
            status.update(Text(line))
        elif time.monotonic() - last_log_time > LOG_INTERVAL_SECONDS:
            last_log_time = time.monotonic()
            print(line, file=sys.stderr)

    with console.status("") as status:
        yield print_progress


def print_error(message: str) -> None:
    print(f"tomdemo: {message}", file=sys.stderr)


def print_table(rows: tables.Table) -> None:
    """Print `rows`, of which the first is the header."""
    columns = (Column(Text(name), justify="right" if index else "left") for index, name in enumerate(rows[0]))
    table = Table(*columns, box=None, pad_edge=False)
    for row in rows[1:]:
        table.add_row(*map(Text, row))
    Console(width=200).print(table)
