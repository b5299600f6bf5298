"""`tomdemo bench`."""

import json
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from typing import Annotated, Any, Literal

import typer
from typer import Argument, Option

from tomdemo.cli import options
from tomdemo.cli.page_timing import measure_page_timings
from tomdemo.cli.terminal import print_error, print_table, report_progress
from tomdemo.errors import RefusalError
from tomdemo.lab import Lab
from tomdemo.records.plan import ModelChoice, PlannerSettings
from tomdemo.records.video import VideoSettings
from tomdemo.records.video_report import VideoSpeedReport
from tomdemo.views import tables, video_tables


def measure_timings(
    invocation: typer.Context,
    file: Annotated[Path | None, Argument(help="MMToM-QA's questions. Default: simulated stories.")] = None,
    as_json: options.AsJson = False,
    method: Annotated[
        Literal["planner", "visiontom", "page"] | None, Option(help="Time only this. Default: all.")
    ] = None,
    video: Annotated[Path | None, Option(help="The video to time. Default: a bundled one.")] = None,
    large: options.Large = None,
    expert: options.Expert = None,
    video_model: options.VideoModel = None,
    steering: options.Steering = None,
) -> None:
    """Time the planner beside a paper-style loop, video answers beside plain transformers, and the page."""
    if method in ("planner", "visiontom"):
        options.select_method(invocation, method)
    results: dict[str, Any] = {}
    if method in (None, "planner"):
        with report_progress() as progress:
            report = Lab().bench(file, PlannerSettings(models=ModelChoice(large=large, expert=expert)), progress)
        results |= report.model_dump(mode="json")
        if not as_json:
            print_table(tables.build_speed_table(report))
            print(tables.format_speed_note(report.models, report.threads, report.peak_gigabytes))
    if method in (None, "visiontom"):
        # A separate process excludes the planner's models from the peak memory.
        with ProcessPoolExecutor(1, get_context("spawn")) as executor:
            video_report = executor.submit(
                _measure_video_timings, video, VideoSettings(model=video_model, steering=steering)
            ).result()
        results["video"] = video_report.model_dump(mode="json")
        if not as_json:
            print_table(video_tables.build_timing_table(video_report))
            print(tables.format_speed_note([video_report.model], video_report.threads, video_report.peak_gigabytes))
    if method in (None, "page"):
        try:
            with report_progress() as progress:
                results["page"] = measure_page_timings(progress)
        except RefusalError as error:
            if method:
                raise
            print_error(f"The page was not timed. {error}")
        if "page" in results and not as_json:
            print_table(
                [
                    ["In the browser", "Seconds"],
                    *([label, f"{seconds:.3f}"] for label, seconds in results["page"].items()),
                ]
            )
    if as_json:
        print(json.dumps(results))


def _measure_video_timings(video: Path | None, settings: VideoSettings) -> VideoSpeedReport:
    with report_progress() as progress:
        return Lab().bench_video(video, settings, progress)
