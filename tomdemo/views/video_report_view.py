"""The view of a video benchmark's report."""

from tomdemo.records.video_report import QuestionChoices, VideoReport
from tomdemo.views.charts import (
    MID_GREY,
    build_chart,
    build_error_bars,
    build_labelled_axis,
    build_probability_axis,
)
from tomdemo.views.formatting import format_count, format_model_name
from tomdemo.views.report_view import CaseRow, PredictionView, ReportView, truncate_case_rows, truncate_warnings
from tomdemo.views.video_charts import build_sweep_chart
from tomdemo.views.video_formatting import MODE_NAMES
from tomdemo.views.video_tables import build_judged_table, build_video_accuracy_table, describe_report_method


def build_video_report_view(report: VideoReport) -> ReportView:
    estimates = [row.overall for row in report.rows]
    model_name = format_model_name(report.model)
    trace = {
        "type": "bar",
        "orientation": "h",
        "x": [estimate.accuracy for estimate in estimates],
        "error_x": build_error_bars(estimates),
        "marker": {"color": MID_GREY, "opacity": 0.6},
        "hovertemplate": "%{x:.1%}<extra></extra>",
    }
    accuracy_chart = build_chart(
        "Accuracy with each part of the method, and without",
        "Share answered right; whiskers are 95% Wilson intervals. The last rows show what the options give away.",
        f"{report.source}; {model_name}",
        [trace],
        build_probability_axis("Accuracy", range=[0, 1]),
        build_labelled_axis("", [row.name for row in report.rows], autorange="reversed"),
    )
    sweep_source = f"{model_name}; {report.calibration.source}"
    # The first row is the unsteered model. Ablations and baselines are in the accuracy table only.
    method_names = [report.rows[0].name, *(row.name for row in report.rows if row.name in MODE_NAMES.values())]
    case_rows = [_build_case_row(index, choices, method_names) for index, choices in enumerate(report.choices)]
    return ReportView(
        question=f"{report.source}: {format_count(estimates[0].total, 'question')}",
        method=describe_report_method(report),
        tables=[build_video_accuracy_table(report), *([build_judged_table(report)] if report.judged else [])],
        charts=[accuracy_chart, *(build_sweep_chart(sweep, sweep_source) for sweep in report.calibration.sweeps)],
        warnings=truncate_warnings([*report.notes, *report.skipped]),
        methodNames=method_names,
        cases=truncate_case_rows(case_rows),
    )


def _build_case_row(index: int, choices: QuestionChoices, method_names: list[str]) -> CaseRow:
    letters = [choices.chosen[name] for name in method_names]
    return CaseRow(
        index=index,
        id=choices.id,
        task=choices.task,
        answer=choices.answer,
        canOpen=choices.scene is not None,
        predictions=[PredictionView(text=f"({letter})", isWrong=letter != choices.answer) for letter in letters],
        hasDisagreement=len(set(letters)) > 1,
    )
