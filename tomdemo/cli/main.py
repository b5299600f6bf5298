"""The entry point, and the `serve`, `transcribe` and `frames` commands."""

import gc
import json
import sys
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from tomdemo.cli import options
from tomdemo.cli.archives import export_record, import_archive, rebuild_gallery_archive
from tomdemo.cli.ask import ask_cases
from tomdemo.cli.doctor import run_doctor
from tomdemo.cli.evaluation import evaluate_benchmark, evaluate_perception
from tomdemo.cli.ratings import compare_ratings
from tomdemo.cli.terminal import print_error, report_progress
from tomdemo.cli.timing import measure_timings
from tomdemo.cli.training import calibrate_steering, train_expert
from tomdemo.errors import EXPECTED_ERRORS, format_error
from tomdemo.lab import Lab
from tomdemo.records.video import DEFAULT_FRAME_COUNT, Viewing
from tomdemo.video.frame_export import MAX_SAVED_FRAME_COUNT, save_frames

GC_ALLOCATION_THRESHOLD = 100_000

app = typer.Typer(
    help="Inspect Theory-of-Mind cases.", no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False
)
app.command("ask")(ask_cases)
app.command("eval")(evaluate_benchmark)
app.command("train")(train_expert)
app.command("calibrate")(calibrate_steering)
app.command("bench")(measure_timings)
app.command("doctor")(run_doctor)
app.command("perception")(evaluate_perception)
app.command("ratings")(compare_ratings)
app.command("people", help="The same as ratings.")(compare_ratings)
app.command("export")(export_record)
app.command("import")(import_archive)
app.command("gallery")(rebuild_gallery_archive)


@app.command("serve")
def serve_app(
    port: Annotated[int, Option(min=1, max=65535)] = 7860,
    host: Annotated[str, Option(help="Any but this computer's own needs TOMDEMO_PASSWORD.")] = "127.0.0.1",
) -> None:
    """Serve the app."""
    from tomdemo.ui.proxies import bypass_proxies

    with bypass_proxies():  # Importing Gradio creates an HTTP client, which rejects some proxy URLs.
        from tomdemo.ui.server import serve

    serve(Lab(), port, host)


@app.command("transcribe")
def transcribe_video(video: Annotated[Path, Argument()]) -> None:
    """Print what is said in a video as a timed narration, to check and then pass to ask --narration."""
    with report_progress() as progress:
        narration = Lab().transcribe_speech(video, progress)
    print(narration)


@app.command("frames")
def export_frames(
    video: Annotated[Path, Argument()],
    output_directory: Annotated[Path, Option("--out", help="The folder for the pictures.")],
    frame_count: Annotated[int, Option("--count", min=1, max=MAX_SAVED_FRAME_COUNT)] = DEFAULT_FRAME_COUNT,
    moment: options.Moment = None,
    context: options.Context = "all",
    as_json: options.AsJson = False,
) -> None:
    """Save evenly spaced frames of a video as the models would see them."""
    with report_progress() as progress:
        saved_frames, warnings = save_frames(
            video, output_directory, frame_count, Viewing(moment=moment, context=context), progress
        )
    for warning in warnings:
        print_error(warning)
    for path, seconds in saved_frames:
        print(json.dumps({"path": str(path), "time": seconds}) if as_json else f"{seconds:9.2f} s  {path}")


def main(arguments: list[str] | None = None) -> None:
    if arguments is None:  # The process is this command. Scanning its modules at exit would take a fifth of its time.
        gc.freeze()
    # Importing torch and transformers creates a million long-lived objects, which each full collection would visit.
    gc.set_threshold(GC_ALLOCATION_THRESHOLD)
    try:
        app(arguments, prog_name="tomdemo")
    except EXPECTED_ERRORS as error:
        print_error(format_error(error))
        sys.exit(1)
