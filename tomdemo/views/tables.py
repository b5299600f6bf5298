"""Results as rows of text, for both the page and the terminal. The first row is the header."""

import math
from collections.abc import Callable, Sequence

from tomdemo.records.base import ModelInfo
from tomdemo.records.plan import Plan
from tomdemo.records.report import AccuracyEstimate, Report, SpeedReport, Summary
from tomdemo.records.training import TrainingReport
from tomdemo.views.formatting import format_percent
from tomdemo.views.plan_formatting import compute_step_evidence, list_step_labels

Table = list[list[str]]


def build_accuracy_table(report: Report) -> Table:
    summaries = list(report.summaries.values())

    def build_accuracy_row(label: str, estimates: Sequence[AccuracyEstimate]) -> list[str]:
        return [label, str(estimates[0].total), *(f"{estimate.accuracy:.1%}" for estimate in estimates)]

    def build_metric_row(label: str, format_metric: Callable[[Summary], str]) -> list[str]:
        return [label, "", *map(format_metric, summaries)]

    rows = [
        ["", "Questions", *report.summaries],
        build_accuracy_row("All", [summary.overall for summary in summaries]),
        build_metric_row(
            "95% interval", lambda summary: "{:.1f}–{:.1f}".format(*(100 * bound for bound in summary.overall.interval))
        ),
        build_metric_row("Declined or tied", lambda summary: str(summary.unanswered)),
        build_metric_row("Calibration error", lambda summary: f"{summary.calibration_error:.3f}"),
    ]
    if summaries[0].fused:
        estimates = [summary.fused or summary.overall for summary in summaries]
        rows.append(build_accuracy_row("With the benchmark's own closeness.json", estimates))
    if summaries[0].divergence is not None:
        rows.append(build_metric_row("KL from tuned-large", lambda summary: f"{summary.divergence:.3f}"))
    templates = {"by_task": "Type {}", "by_part": "{} part", "by_steps": "{} steps", "by_theme": "Theme: {}"}
    for grouping, template in templates.items():
        for key in getattr(summaries[0], grouping):
            estimates = [getattr(summary, grouping)[key] for summary in summaries]
            if grouping == "by_theme" or estimates[0].total < summaries[0].overall.total:
                rows.append(build_accuracy_row(template.format(key).capitalize(), estimates))
    return rows


def build_step_table(plan: Plan) -> Table:
    """Evidence is in log odds of the leading hypothesis over the runner-up."""
    labels = list_step_labels(plan)
    sizes = [""] * len(labels)
    if "w2s" in plan.inferences:
        sizes[1:] = (f"{size:.1%}" for size in plan.compute_redirection_sizes())
    letters = [f"({option.letter})" for option in plan.options]
    table = [["Step", *letters, "Action's evidence", "Prior and belief change", "Redirection"]]
    for step, (ratio, remainder) in enumerate(compute_step_evidence(plan)):
        probabilities = (format_percent(math.exp(value)) for value in plan.inference.log_posterior[step])
        table.append([f"{step} {labels[step][:90]}", *probabilities, f"{ratio:+.2f}", f"{remainder:+.2f}", sizes[step]])
    return table


def build_speed_table(report: SpeedReport) -> Table:
    rows = [["Stories", "Steps", "Planner (s)", "Paper-style loop (s)", "Speed-up"]]
    for timing in report.timings:
        baseline = timing.paper_seconds
        baseline_cells = [f"{baseline:.1f}", f"{baseline / timing.seconds:.0f}×"] if baseline else ["", ""]
        rows.append([timing.label, str(timing.steps), f"{timing.seconds:.3f}", *baseline_cells])
    return rows


def format_speed_note(models: Sequence[ModelInfo], thread_count: int, peak_gigabytes: float | None) -> str:
    names = ", ".join(dict.fromkeys(model.name for model in models))
    memory = f" Peak memory {peak_gigabytes:.2f} GB." if peak_gigabytes else ""
    return f"{names}; {models[0].dtype} on {models[0].device}, {thread_count} threads.{memory}"


def build_training_table(report: TrainingReport) -> Table:
    rows = [[stage, f"{result.divergence:.3f}", f"{result.agreement:.1%}"] for stage, result in report.stages.items()]
    if report.settings.form == "reader":
        return [["After", "Loss a token (nats)", "Lines written exactly"], *rows]
    return [["After", "KL from the agent's policy (nats)", "First choice is among the agent's best"], *rows]


def format_markdown_table(table: Table) -> str:
    header, *body = table
    return "\n".join(f"| {' | '.join(row)} |" for row in (header, ["---"] * len(header), *body))
