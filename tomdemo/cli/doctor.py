"""`tomdemo doctor`."""

from typing import Annotated

import typer
from typer import Option

from tomdemo.cli import options
from tomdemo.cli.terminal import report_progress
from tomdemo.lab import Lab
from tomdemo.records.diagnostics import ModelSize
from tomdemo.views.diagnostics_view import format_diagnostics


def run_doctor(
    size: Annotated[ModelSize, Option(help="full uses 7B and 8B dimensions, and needs an 80 GB GPU.")] = "small",
    as_json: options.AsJson = False,
) -> None:
    """Check each model code path on this machine against plain fp32, with random weights and no network."""
    with report_progress() as progress:
        report = Lab().check_device(size, progress)
    print(report.model_dump_json() if as_json else format_diagnostics(report))
    raise typer.Exit(0 if report.passed else 1)
