"""The video model's results as rows of text, for both the page and the terminal."""

from tomdemo.records.report import AccuracyEstimate
from tomdemo.records.video import Variant, VideoAnswer
from tomdemo.records.video_report import VideoReport, VideoSpeedReport
from tomdemo.views.formatting import format_model_name, format_percent
from tomdemo.views.tables import Table
from tomdemo.views.video_formatting import MODE_NAMES, describe_steering, get_control_name, get_evidence_name


def collect_variants(result: VideoAnswer) -> dict[str, Variant]:
    """Return, by name, the original answer, the answer without evidence, and that of each control that was run."""
    variants = {
        "As asked": Variant(unsteered=result.unsteered, steered=result.steered and result.steered.probabilities),
        f"No {get_evidence_name(result)}": Variant(unsteered=result.without_video, steered=None),
    }
    return variants | {get_control_name(result, control): variant for control, variant in result.controls.items()}


def build_variant_table(result: VideoAnswer, variants: dict[str, Variant]) -> Table:
    rows = (
        [f"{name}, {kind}", *map(format_percent, probabilities.values())]
        for name, variant in variants.items()
        for kind, probabilities in variant
        if probabilities
    )
    return [["", *(f"({option.letter})" for option in result.options)], *rows]


def build_video_accuracy_table(report: VideoReport) -> Table:
    first_row = report.rows[0]
    task_headings = (f"{task} ({estimate.total})" for task, estimate in first_row.by_task.items())
    table = [["", *task_headings, f"All ({first_row.overall.total})", "Gain"]]
    for row in report.rows:
        gain = "{:+.1f} ({:+.1f} to {:+.1f})".format(*(100 * value for value in row.gain)) if row.gain else ""
        table.append([row.name, *map(_format_estimate, row.by_task.values()), _format_estimate(row.overall), gain])
    return table


def build_judged_table(report: VideoReport) -> Table:
    def format_cell(estimate: AccuracyEstimate | None, answer_count: int) -> str:
        return f"{_format_estimate(estimate)}, {estimate.total} of {answer_count} agreed" if estimate else "none agreed"

    rows = (
        [row.name, *(format_cell(estimate, row.answers) for estimate in (row.true, row.informative, row.both))]
        for row in report.judged
    )
    return [["Open answers", "True", "Informative", "Both"], *rows]


def describe_report_method(report: VideoReport) -> str:
    card = report.calibration
    overrides = report.benchmark.settings.model_dump(include={"alpha", "heads"}, exclude_none=True)
    modes = (
        f"{MODE_NAMES[mode]}: {describe_steering(selection.steering.model_copy(update=overrides))}"
        for mode, selection in card.chosen.items()
    )
    judges = " Judged by {} and {}.".format(*report.benchmark.judges) if report.benchmark.judges else ""
    return (
        f"{format_model_name(report.model)}, calibrated on {card.source} ({sum(card.cases.values())} cases). "
        f"{'. '.join(modes)}. Accuracy is in per cent, with Wilson's 95% interval; "
        f"a gain's interval is by bootstrap over groups.{judges}"
    )


def build_timing_table(speed: VideoSpeedReport) -> Table:
    rows = []
    for timing in speed.races:
        speedup = f"{timing.other_seconds / timing.seconds:.1f}×"
        rows.append([timing.label, f"{timing.seconds:.3f}", timing.against, f"{timing.other_seconds:.2f}", speedup])
    return [["Video", "Here (s)", "Against", "That (s)", "Speed-up"], *rows]


def _format_estimate(estimate: AccuracyEstimate) -> str:
    return "{:.1f} ({:.0f}–{:.0f})".format(*(100 * value for value in (estimate.accuracy, *estimate.interval)))
