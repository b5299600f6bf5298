"""`tomdemo eval` and `tomdemo perception`."""

import json
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from tomdemo.cli import options
from tomdemo.cli.terminal import print_error, print_table, report_progress
from tomdemo.datasets.cases import TABLE_SUFFIXES, read_cases
from tomdemo.errors import RefusalError
from tomdemo.inference.policies import POLICIES
from tomdemo.lab import DEFAULT_SETTINGS, Lab
from tomdemo.parsing.household.story import is_household_story
from tomdemo.records.case import Case
from tomdemo.records.plan import ModelChoice
from tomdemo.records.report import Report
from tomdemo.records.run import Run
from tomdemo.records.video import DEFAULT_FRAME_COUNT, VideoSettings, Viewing
from tomdemo.records.video_report import VideoBenchmark, VideoReport
from tomdemo.views import tables, video_tables


def evaluate_benchmark(
    invocation: typer.Context,
    files: Annotated[list[Path], Argument(help="MMToM-QA, ToMi, MuMA-ToM, EgoToM, or cases with answers.")],
    as_json: options.AsJson = False,
    method: options.Method = None,
    part: options.PartName = "all",
    videos: options.Videos = None,
    policy: options.PolicyName = None,
    grid_model: options.GridModel = "default",
    compare: options.Compare = False,
    strength: options.Strength = DEFAULT_SETTINGS.strength,
    drift: options.Drift = DEFAULT_SETTINGS.drift,
    theme: options.Themes = None,
    large: options.Large = None,
    expert: options.Expert = None,
    solo: options.Solo = None,
    tuned_large: options.TunedLarge = None,
    open_expert: options.OpenExpert = None,
    choice_expert: options.ChoiceExpert = None,
    reader: options.Reader = None,
    perceiver: options.Perceiver = None,
    closeness: Annotated[
        Path | None, Option(help="MMToM-QA's closeness.json, as the video's side.", **options.PLANNER_PANEL)
    ] = None,
    video_model: options.VideoModel = None,
    steering: Annotated[
        str | None,
        Option(help="A calibration to test. Default: calibrate on 30% of the groups.", **options.VIDEO_PANEL),
    ] = None,
    alpha: options.Alpha = None,
    heads: options.Heads = None,
    context: options.Context = "all",
    frames: options.Frames = DEFAULT_FRAME_COUNT,
    preset: options.PresetName = "cpu",
    counterbalance: options.Counterbalance = False,
    judge: Annotated[
        list[str] | None,
        Option(help="Give two, to score open answers too: a model, or MODEL@URL.", **options.VIDEO_PANEL),
    ] = None,
    seed: Annotated[int, Option(min=0, max=2**32 - 1, **options.VIDEO_PANEL)] = 0,
) -> None:
    """Score a method on a benchmark, and save the report."""
    lab = Lab()
    refusals = []
    viewing = Viewing(context=context, frames=frames)
    if closeness is None and len(files) > 1:
        closeness = next((file for file in files if file.stem.lower() == "closeness"), None)
    files = [file for file in files if file != closeness]
    method = options.select_method(invocation, method)
    if method == "visiontom" or (method is None and any(map(_defaults_to_visiontom, files))):
        if judge and len(judge) != 2:
            raise RefusalError("Open answers are scored by two judges that must agree. Give --judge twice.")
        benchmark = VideoBenchmark(
            settings=VideoSettings(model=video_model, viewing=viewing, steering=steering, alpha=alpha, heads=heads),
            preset=preset,
            part=part,
            counterbalance=counterbalance,
            judges=(judge[0], judge[1]) if judge else None,
            seed=seed,
        )
        with report_progress() as progress:
            run = lab.evaluate_video(files, benchmark, videos, progress)
        refusals += _print_report(run, as_json)
    else:
        models = ModelChoice(
            large=large,
            expert=expert,
            solo=solo,
            tuned_large=tuned_large,
            open_expert=open_expert,
            choice_expert=choice_expert,
            reader=reader,
        )
        settings = options.build_planner_settings(policy, grid_model, strength=strength, drift=drift, models=models)
        other_policies = POLICIES if compare else ()
        video_settings = VideoSettings(model=video_model, viewing=viewing, perceiver=perceiver)
        themes = options.parse_themes(theme)
        for file in files:
            with report_progress() as progress:
                run = lab.evaluate(
                    file, settings, other_policies, themes, part, progress, closeness, videos, video_settings
                )
            refusals += _print_report(run, as_json)
    raise typer.Exit(1 if refusals else 0)


def evaluate_perception(
    file: Annotated[Path | None, typer.Argument(help="Cases with labelled events, as JSON Lines.")] = None,
    video_model: options.VideoModel = None,
    frames: options.Frames = DEFAULT_FRAME_COUNT,
    perceiver: options.Perceiver = None,
) -> None:
    """Score a perceiver's events against labelled ones, by default on the bundled rendered videos."""
    settings = VideoSettings(model=video_model, viewing=Viewing(frames=frames), perceiver=perceiver)
    with report_progress() as progress:
        scores = Lab().score_perception(settings, progress, file)
    for name, estimate in scores.items():
        print(f"{name}: {estimate.right} of {estimate.total} ({estimate.accuracy:.0%})")


def _defaults_to_visiontom(file: Path) -> bool:
    """Return whether `file` is an EgoToM table, or has a case with a video and no household story."""
    video_cases = (case for _, case in read_cases(file) if isinstance(case, Case) and case.video)
    return file.suffix.lower() in TABLE_SUFFIXES or any(not is_household_story(case.question) for case in video_cases)


def _print_report(run: Run, as_json: bool) -> list[str]:
    """Print the report in `run`, and return a message for each refused question."""
    report = run.result
    assert isinstance(report, Report | VideoReport)
    if isinstance(report, Report):
        refusals = [f"{row.id}: {row.warnings[0]}" for row in report.outcomes if not row.probabilities]
        report_tables = [tables.build_accuracy_table(report)]
        notes = []
    else:
        refusals = list(report.skipped)
        notes = [video_tables.describe_report_method(report), *report.notes]
        report_tables = [video_tables.build_video_accuracy_table(report)]
        if report.judged:
            report_tables.append(video_tables.build_judged_table(report))
    for refusal in refusals:
        print_error(refusal)
    if as_json:
        print(json.dumps({"run": run.id} | report.model_dump(mode="json", exclude={"outcomes", "choices", "kind"})))
    else:
        for table in report_tables:
            print_table(table)
        print(*notes, f"{report.source} took {run.seconds:.1f} s. Saved, with its charts, as run {run.id}", sep="\n")
    return refusals
