"""The charts of a video model's answer, other than those of its heads."""

from collections.abc import Sequence

from tomdemo.records.case import Option
from tomdemo.records.steering import Sweep
from tomdemo.records.video import Probabilities, VideoAnswer
from tomdemo.views.charts import (
    DARK_GREY,
    LIGHT_GREY,
    MID_GREY,
    Chart,
    Json,
    Label,
    build_axis,
    build_chart,
    build_labelled_axis,
    build_probability_axis,
    escape_label,
    get_colour,
)
from tomdemo.views.formatting import format_percent
from tomdemo.views.video_formatting import MODE_NAMES, describe_baseline, get_evidence_name
from tomdemo.views.video_stages import collect_references, collect_stages
from tomdemo.views.video_tables import collect_variants

MIN_LABELLED_PROBABILITY = 0.2
"""A smaller segment of a bar is narrower than its label."""


def build_sweep_chart(sweep: Sweep, source: str) -> Chart:
    traces = [
        {
            "name": f"K = {head_count}",
            "x": sweep.alphas,
            "y": accuracies,
            "line": {"color": colour, "width": 3},
            "hovertemplate": "%{y:.1%}",
        }
        for head_count, accuracies, colour in zip(
            sweep.heads[::-1], sweep.accuracy[::-1], (DARK_GREY, MID_GREY, LIGHT_GREY), strict=False
        )
    ]
    return build_chart(
        f"{sweep.task.capitalize()}: accuracy by α and K",
        f"On the calibration's {sweep.cases} validation cases. α = 0 is the unsteered model.",
        f"{source}; {MODE_NAMES[sweep.mode].lower()} steering",
        traces,
        build_axis("Strength α", zeroline=True),
        build_probability_axis("Accuracy"),
        showlegend=True,
    )


def build_probability_chart(result: VideoAnswer, method: str) -> Chart:
    stages = collect_stages(result)
    references = collect_references(result)
    description = f"The first row is from the {describe_baseline(result)} alone. The bold row is the answer."
    if result.steered and result.steered.offsets:
        description += " The + terms, times α, come from other passes; steering only writes their sum."
    if references:
        description += " Below the line are other steerings."
    *earlier_names, answer_name = stages
    labels = [*earlier_names, _embolden(answer_name), *references]
    divider_y = len(stages) - 0.5
    divider = {"type": "line", "xref": "paper", "x0": 0, "x1": 1, "y0": divider_y, "y1": divider_y}
    return build_chart(
        f"What the {get_evidence_name(result)} and steering add",
        description,
        method,
        _build_stacked_traces(result.options, [*stages.values(), *references.values()]),
        build_probability_axis("Probability", range=[0, 1]),
        build_labelled_axis("", labels, autorange="reversed"),
        barmode="stack",
        showlegend=False,
        shapes=[divider | {"line": {"color": MID_GREY, "width": 2, "dash": "dot"}}] if references else [],
    )


def build_control_chart(result: VideoAnswer, method: str) -> Chart:
    rows = {
        f"{name}, {kind}": probabilities
        for name, variant in collect_variants(result).items()
        for kind, probabilities in variant
        if probabilities
    }
    return build_chart(
        "The answer under each control",
        "Each bar divides the probability among the options, in their original order and colours.",
        method,
        _build_stacked_traces(result.options, list(rows.values())),
        build_probability_axis("Probability", range=[0, 1]),
        build_labelled_axis("", list(rows), autorange="reversed"),
        barmode="stack",
        showlegend=True,
    )


def _embolden(text: str) -> Label:
    label = Label(f"<b>{escape_label(text)}</b>")
    label.full_text = text
    return label


def _build_stacked_traces(options: Sequence[Option], rows: Sequence[Probabilities]) -> list[Json]:
    """Return a trace for each option, with one horizontal bar for each of `rows`."""

    def build_trace(index: int, letter: str) -> Json:
        values = [probabilities[letter] for probabilities in rows]
        texts = [f"{letter} {format_percent(value)}" if value >= MIN_LABELLED_PROBABILITY else "" for value in values]
        return {
            "type": "bar",
            "orientation": "h",
            "name": f"({letter})",
            "x": values,
            "text": list(map(escape_label, texts)),
            "textposition": "inside",
            "insidetextanchor": "middle",
            "textangle": 0,
            "textfont": {"color": "#fff"},
            "marker": {"color": get_colour(index)},
            "hovertemplate": "%{x:.1%}",
        }

    return [build_trace(index, option.letter) for index, option in enumerate(options)]
