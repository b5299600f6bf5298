"""`tomdemo train` and `tomdemo calibrate`."""

from pathlib import Path
from typing import Annotated, Any

import typer
from typer import Argument, Option

from tomdemo.cli import options
from tomdemo.cli.terminal import print_error, print_table, report_progress
from tomdemo.lab import Lab
from tomdemo.records.steering import PRESETS, CalibrationSettings
from tomdemo.records.training import FORM_DEFAULTS, Form, Objective, TrainingSettings
from tomdemo.views import tables
from tomdemo.views.calibration_card import build_calibration_table, format_calibration_note

_DEFAULT_SETTINGS = TrainingSettings()


def train_expert(
    output_directory: Annotated[
        Path | None, Option("--out", help="Where the expert goes. Default: experts/trained in the data folder.")
    ] = None,
    model: Annotated[str | None, Option(help="The model to tune. Default: the form's.")] = None,
    large: Annotated[str, Option(help="The model to train through.")] = _DEFAULT_SETTINGS.large,
    objective: Annotated[
        Objective, Option(help="Through the redirection, or on the expert alone.")
    ] = _DEFAULT_SETTINGS.objective,
    form: Annotated[
        Form, Option(help="An expert for searches, activities or choices; or the story reader.")
    ] = _DEFAULT_SETTINGS.form,
    full: Annotated[bool, Option("--full", help="Tune every weight instead of a LoRA adapter.")] = False,
    rank: int | None = None,
    decisions: Annotated[int | None, Option(help="Decisions, or stories, for instruction tuning.")] = None,
    preference_decisions: Annotated[int | None, Option(help="For preference optimisation; 0 skips it.")] = None,
    validation_decisions: int | None = None,
    learning_rate: float | None = None,
    beta: Annotated[float, Option(help="β in Eq. 6.")] = _DEFAULT_SETTINGS.beta,
    kl_weight: Annotated[float, Option(help="λ in Eq. 6.")] = _DEFAULT_SETTINGS.kl_weight,
    seed: int = _DEFAULT_SETTINGS.seed,
) -> None:
    """Post-train an expert for the planner. Run it again to resume after an interruption."""
    overrides = _drop_none_values(
        model=model,
        large=large,
        objective=objective,
        form=form,
        full=full,
        rank=rank,
        decisions=decisions,
        preference_decisions=preference_decisions,
        validation_decisions=validation_decisions,
        learning_rate=learning_rate,
        beta=beta,
        kl_weight=kl_weight,
        seed=seed,
    )
    settings = TrainingSettings(**FORM_DEFAULTS[form] | overrides)
    lab = Lab()
    output_directory = output_directory or lab.models.experts_directory / "trained"
    with report_progress() as progress:
        report = lab.train(settings, output_directory, progress)
    print_table(tables.build_training_table(report))
    print(f"Saved in {output_directory}")


def calibrate_steering(
    files: Annotated[list[Path], Argument(help="Cases with answers, and a video or narration each; or EgoToM's.")],
    output_directory: Annotated[Path, Option("--out", help="Where the calibration goes.")],
    videos: options.Videos = None,
    part: options.PartName = "all",
    video_model: options.VideoModel = None,
    preset: options.PresetName = "cpu",
    counterbalance: options.Counterbalance = False,
    frames: Annotated[int | None, Option(help="Frames a video. Default: the preset's.", **options.VIDEO_PANEL)] = None,
    heads: Annotated[int | None, Option(help="The largest K. Default: the preset's.", **options.VIDEO_PANEL)] = None,
    attacked_videos: Annotated[
        int | None, Option(help="How many to attack. Default: the preset's.", **options.VIDEO_PANEL)
    ] = None,
    seed: int = 0,
) -> None:
    """Find the heads and directions that steer a video model. Run it again to resume after an interruption."""
    overrides = _drop_none_values(
        model=video_model, frames=frames, heads=heads, attacked_videos=attacked_videos, seed=seed
    )
    settings = CalibrationSettings(**dict(PRESETS[preset]) | overrides)
    with report_progress() as progress:
        card = Lab().calibrate(files, output_directory, settings, part, counterbalance, videos, progress)
    for refusal in card.skipped:
        print_error(refusal)
    print_table(build_calibration_table(card))
    print(f"{format_calibration_note(card)}\nSaved in {output_directory}")
    raise typer.Exit(1 if card.skipped else 0)


def _drop_none_values(**values: Any) -> dict[str, Any]:
    return {name: value for name, value in values.items() if value is not None}
