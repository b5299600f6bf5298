"""`tomdemo export`, `import` and `gallery`."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from tomdemo.cli.terminal import print_error, report_progress
from tomdemo.gallery import rebuild_archive
from tomdemo.lab import Lab
from tomdemo.paths import GALLERY_ARCHIVE


def export_record(
    run: Annotated[str, Argument(help="A run's id, or a session's name.")],
    output_path: Annotated[
        Path, Option("--out", help="A page (.html), archive (.zip), methods (.txt), .json, .csv, .svg or .png.")
    ],
    chart: Annotated[int, Option(help="Which chart, for the last three. 0 lists them.")] = 1,
) -> None:
    """Write a saved run or a session to a file."""
    lab = Lab()
    for warning in lab.export(lab.sessions.find(run) or lab.runs.load(run), output_path, chart):
        print_error(warning)


def import_archive(archive: Path) -> None:
    """Import the runs, notes and session in an archive that export wrote."""
    lab = Lab()
    summary = lab.import_archive(archive)
    for run in summary.runs:
        print(run.id, lab.runs.get_listing(run.id).title)
    for line in (summary.description, *summary.warnings):
        print_error(line)


def rebuild_gallery_archive(
    output_path: Annotated[Path, Option("--out", help="Default: the archive that the app opens.")] = GALLERY_ARCHIVE,
) -> None:
    """Run the gallery's cases again with the default models."""
    with report_progress() as progress:
        mismatches = rebuild_archive(output_path, progress)
    for mismatch in mismatches:
        print_error(mismatch)
    raise typer.Exit(1 if mismatches else 0)
