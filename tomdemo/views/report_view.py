"""The view of a benchmark's report."""

from collections.abc import Callable
from statistics import fmean
from typing import TypedDict

from tomdemo.records.base import find_top_options
from tomdemo.records.plan import Policy
from tomdemo.records.report import AccuracyEstimate, Report, Summary, compute_confidence_bins, list_predictions
from tomdemo.views.base import ResultView
from tomdemo.views.charts import (
    MID_GREY,
    Chart,
    build_axis,
    build_chart,
    build_error_bars,
    build_identity_line,
    build_labelled_axis,
    build_probability_axis,
    build_step_axis,
    escape_label,
    get_colour,
)
from tomdemo.views.formatting import (
    POLICY_NAMES,
    format_count,
    format_model_name,
    format_percent,
    format_policy_formula,
)
from tomdemo.views.tables import Table, build_accuracy_table

MAX_WARNING_COUNT = 20
MAX_CASE_COUNT = 2000


class PredictionView(TypedDict):
    text: str
    isWrong: bool


class CaseRow(TypedDict):
    """`index` is into the report's outcomes or choices. `predictions` is in the order of `methodNames`."""

    index: int
    id: str
    task: str | None
    answer: str
    canOpen: bool
    predictions: list[PredictionView]
    hasDisagreement: bool


class ReportView(ResultView):
    """`warnings` replaces the run's warnings."""

    tables: list[Table]
    charts: list[Chart]
    warnings: list[str]
    methodNames: list[str]  # noqa: N815
    cases: list[CaseRow]


def build_report_view(report: Report) -> ReportView:
    question = f"{report.source}: {format_count(_get_first_summary(report).overall.total, 'question')}"
    if report.part != "all":
        question += f", {report.part} part"
    warnings = [
        f"{outcome.id}: {warning}"
        for outcome in report.outcomes
        if not (outcome.theme or outcome.fused)
        for warning in outcome.warnings
    ]
    return ReportView(
        question=question,
        method=" · ".join(
            f"{policy}: {format_policy_formula(policy, report.models, report.settings.strength)}"
            for policy in report.summaries
        ),
        tables=[build_accuracy_table(report)],
        charts=_build_charts(report),
        methodNames=list(report.summaries),
        cases=truncate_case_rows(_list_case_rows(report)),
        warnings=truncate_warnings(warnings),
    )


def truncate_warnings(warnings: list[str]) -> list[str]:
    if len(warnings) <= MAX_WARNING_COUNT:
        return warnings
    return [*warnings[:MAX_WARNING_COUNT], f"… and {len(warnings) - MAX_WARNING_COUNT} more."]


def truncate_case_rows(rows: list[CaseRow]) -> list[CaseRow]:
    """If there are more than `MAX_CASE_COUNT` rows, those with a wrong prediction have priority."""
    if len(rows) > MAX_CASE_COUNT:
        rows = sorted(rows, key=lambda row: not any(prediction["isWrong"] for prediction in row["predictions"]))
    return rows[:MAX_CASE_COUNT]


def _get_first_summary(report: Report) -> Summary:
    return next(iter(report.summaries.values()))


def _get_policy_colour(policy: Policy) -> str:
    return get_colour(list(POLICY_NAMES).index(policy))


def _list_case_rows(report: Report) -> list[CaseRow]:
    rows = []
    for index, outcome in enumerate(report.outcomes):
        if outcome.theme or outcome.fused:
            continue
        distributions = [outcome.probabilities[policy] if outcome.probabilities else {} for policy in report.summaries]
        top_options = {tuple(find_top_options(probabilities)) for probabilities in distributions if probabilities}
        rows.append(
            CaseRow(
                index=index,
                id=outcome.id,
                task=outcome.task,
                answer=outcome.answer,
                canOpen=outcome.has_case,
                predictions=[_build_prediction(probabilities, outcome.answer) for probabilities in distributions],
                hasDisagreement=len(top_options) > 1,
            )
        )
    return rows


def _build_prediction(probabilities: dict[str, float], answer: str) -> PredictionView:
    if not probabilities:
        return PredictionView(text="declined", isWrong=True)
    letter, *tied_letters = find_top_options(probabilities)
    if tied_letters:
        return PredictionView(text="tie", isWrong=True)
    return PredictionView(text=f"({letter}) {format_percent(probabilities[letter])}", isWrong=letter != answer)


def _build_charts(report: Report) -> list[Chart]:
    model_names = ", ".join(dict.fromkeys(map(format_model_name, report.models)))
    source = f"{report.source}; {model_names or 'no language model'}"
    charts = [
        _build_accuracy_chart(report, "question type", "Type", source, lambda summary: summary.by_task),
        _build_calibration_chart(report, source),
        _build_accuracy_chart(report, "length of the story", "Steps", source, lambda summary: summary.by_steps),
    ]
    if _get_first_summary(report).by_theme:
        charts.append(_build_accuracy_chart(report, "theme", "Theme", source, _get_theme_estimates))
    if report.redirection:
        charts.append(_build_redirection_chart(report, source))
    return charts


def _get_theme_estimates(summary: Summary) -> dict[str, AccuracyEstimate]:
    return {"as written": summary.overall} | summary.by_theme


def _build_accuracy_chart(
    report: Report,
    grouping: str,
    axis_title: str,
    source: str,
    get_estimates: Callable[[Summary], dict[str, AccuracyEstimate]],
) -> Chart:
    traces = []
    for policy, summary in report.summaries.items():
        estimates = list(get_estimates(summary).values())
        traces.append(
            {
                "type": "bar",
                "name": policy,
                "y": [estimate.accuracy for estimate in estimates],
                "error_y": build_error_bars(estimates),
                "marker": {"color": _get_policy_colour(policy)},
                "hovertemplate": "%{y:.1%}",
            }
        )
    labels = [
        escape_label(name, 14, f"<br>n = {estimate.total}")
        for name, estimate in get_estimates(_get_first_summary(report)).items()
    ]
    return build_chart(
        f"Accuracy by {grouping}",
        "Share answered right by each policy; whiskers are 95% Wilson intervals.",
        source,
        traces,
        build_labelled_axis(axis_title, labels),
        build_probability_axis("Accuracy", range=[0, 1.02]),
        showlegend=True,
    )


def _build_calibration_chart(report: Report, source: str) -> Chart:
    traces = []
    for policy in report.summaries:
        bins = compute_confidence_bins(list_predictions(report.outcomes, policy))
        traces.append(
            {
                "mode": "lines+markers",
                "name": policy,
                "x": [fmean(confidence for confidence, _ in predictions) for predictions in bins],
                "y": [fmean(is_correct for _, is_correct in predictions) for predictions in bins],
                "customdata": [format_count(len(predictions), "question") for predictions in bins],
                "marker": {
                    "color": _get_policy_colour(policy),
                    "size": [min(5 + len(predictions) ** 0.5, 24) for predictions in bins],
                },
                "hovertemplate": "%{y:.0%} of %{customdata}",
            }
        )
    return build_chart(
        "Calibration",
        "Answers in ten bins of confidence; a larger dot has more. A calibrated policy lies on the dotted line.",
        source,
        traces,
        build_probability_axis("Confidence in the leading option"),
        build_probability_axis("Share right"),
        shapes=[build_identity_line(MID_GREY)],
        showlegend=True,
    )


def _build_redirection_chart(report: Report, source: str) -> Chart:
    trace = {
        "type": "bar",
        "x0": 1,
        "y": report.redirection,
        "marker": {"color": MID_GREY},
        "hovertemplate": "%{y:.1%}<extra></extra>",
    }
    return build_chart(
        "The size of the redirection",
        "How far the expert moved the large model's probability for the action taken, averaged over questions.",
        source,
        [trace],
        build_step_axis(len(report.redirection)),
        build_axis("Absolute change in probability", tickformat=".0%"),
    )
