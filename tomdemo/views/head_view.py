"""The layer × head heatmaps of a video model's answer, and the description of each head."""

import math
from collections.abc import Sequence
from typing import TypedDict

from tomdemo.records.steering import Head, Mode
from tomdemo.records.video import SteeredAnswer, VideoAnswer
from tomdemo.views.base import MediaUrl
from tomdemo.views.charts import Chart, Json, build_axis, build_chart
from tomdemo.views.formatting import format_model_name, format_percent
from tomdemo.views.video_formatting import MODE_NAMES, get_evidence_name

DIVERGING_COLOUR_SCALE = [[0, "#8C510A"], [0.5, "#F3F4F6"], [1, "#01665E"]]
_SEQUENTIAL_COLOUR_SCALE = [[0, "#F3F4F6"], [0.5, "#B9AEDB"], [1, "#3F1F8C"]]


class ProjectionChart(Chart):
    """An empty chart that the viewer fills from the atlas and the trace. `labels` is (positive, negative) class."""

    name: str
    labels: tuple[str, str]


class SteeringView(TypedDict):
    """`probes` is by task or "visual", and `projections` is by steering mode or "visual"."""

    only: Head | None
    silenced: Head | None
    task: str
    mode: Mode
    probes: dict[str, Chart]
    atlasUrl: str
    projections: dict[str, ProjectionChart]


class HeadsView(TypedDict):
    """`details` is [layer][head]."""

    model: str
    traceUrl: str | None
    details: list[list[str]]
    defaultHead: Head
    effects: Chart | None
    steering: SteeringView | None


def build_heads_view(result: VideoAnswer, method: str, media_url: MediaUrl) -> HeadsView | None:
    """Return None if `result` has neither steering nor head effects."""
    steered = result.steered
    if steered:
        steering = steered.steering
        default_head = steering.only or steering.silenced or _find_top_head(steered.probe_accuracy[steered.task])
    elif result.head_effects:
        default_head = _find_top_head([[abs(effect) for effect in layer] for layer in result.head_effects])
    else:
        return None
    return HeadsView(
        model=format_model_name(result.model),
        traceUrl=media_url(result.trace) if result.trace else None,
        details=_describe_heads(result),
        defaultHead=default_head,
        effects=_build_effect_chart(result, method.partition(";")[0]) if result.head_effects else None,
        steering=_build_steering_view(result, steered, media_url) if steered else None,
    )


def _build_steering_view(result: VideoAnswer, steered: SteeredAnswer, media_url: MediaUrl) -> SteeringView:
    source = f"{format_model_name(result.model)}; {steered.calibration}"
    return SteeringView(
        only=steered.steering.only,
        silenced=steered.steering.silenced,
        task=steered.task,
        mode=steered.steering.mode,
        probes={name: _build_probe_chart(steered, name, source) for name in steered.probe_accuracy},
        atlasUrl=media_url(steered.atlas),
        projections=_build_projection_charts(steered.steering.mode, get_evidence_name(result), source),
    )


def _find_top_head(values: Sequence[Sequence[float]]) -> Head:
    return max(((value, (layer, head)) for layer, row in enumerate(values) for head, value in enumerate(row)))[1]


def _build_heatmap(
    title: str,
    description: str,
    source: str,
    values: Sequence[Sequence[float]],
    marked_heads: Sequence[Head],
    **trace_options: object,
) -> Chart:
    heatmap = {"type": "heatmap", "z": [list(head) for head in zip(*values, strict=True)], "xgap": 1, "ygap": 1}
    markers = {
        "mode": "markers",
        "x": [layer for layer, _ in marked_heads],
        "y": [head for _, head in marked_heads],
        "marker": {"color": "#fff", "size": 5, "line": {"color": "#111", "width": 1}},
        "hoverinfo": "skip",
    }
    x_axis = build_axis("Layer", showgrid=False, range=[-0.5, len(values) - 0.5])
    y_axis = build_axis("Head", showgrid=False, range=[-0.5, len(values[0]) - 0.5])
    return build_chart(title, description, source, [heatmap | trace_options, markers], x_axis, y_axis, showlegend=False)


def build_colour_bar(title: str, **options: str) -> Json:
    return {"title": {"text": title, "side": "right"}, "thickness": 12, "outlinewidth": 0} | options


def _build_effect_chart(result: VideoAnswer, method: str) -> Chart:
    top_letter = max(result.unsteered, key=result.unsteered.__getitem__)
    max_magnitude = max(abs(effect) for layer in result.head_effects for effect in layer) or 1
    return _build_heatmap(
        "Each head's causal effect on the unsteered answer",
        f"Green heads support ({top_letter}): silencing one lowers its log odds. Brown ones oppose it. Click a head.",
        f"{method}; each head zeroed in turn at the prompt's last token",
        result.head_effects,
        (),
        zmin=-max_magnitude,
        zmax=max_magnitude,
        colorscale=DIVERGING_COLOUR_SCALE,
        colorbar=build_colour_bar("Log odds"),
        hovertemplate="layer %{x}, head %{y}: %{z:+.2f}<extra></extra>",
    )


def _build_probe_chart(steered: SteeredAnswer, name: str, source: str) -> Chart:
    if name == "visual":
        steered_heads = steered.visual_heads
        probe_kind = "visual"
        classes = "clean from attacked frames"
    else:
        steered_heads = steered.tom_heads if name == steered.task else ()
        probe_kind = MODE_NAMES[steered.steering.mode].lower()
        classes = f"right from wrong answers about {name}"
    description = f"How well each head tells {classes}; 50% is chance."
    if steered_heads:
        description += " Dots are steered."
    return _build_heatmap(
        f"Probe accuracy: {name}",
        description,
        f"{source}; {probe_kind} probes, balanced accuracy on held-out groups",
        steered.probe_accuracy[name],
        steered_heads,
        zmin=0.5,
        zmax=1,
        colorscale=_SEQUENTIAL_COLOUR_SCALE,
        colorbar=build_colour_bar("Accuracy", tickformat=".0%"),
        hovertemplate="layer %{x}, head %{y}: %{z:.0%}<extra></extra>",
    )


def _build_projection_charts(mode: Mode, evidence_name: str, source: str) -> dict[str, ProjectionChart]:
    def build_projection(name: str, labels: tuple[str, str], description: str) -> ProjectionChart:
        title = "The head among the calibration's cases"
        x_axis = build_axis("First principal component")
        chart = build_chart(title, description, source, [], x_axis, build_axis("Second"), showlegend=True)
        return ProjectionChart(**chart, name=name, labels=labels)

    answer_labels = ("right answers", "wrong answers")
    option_space, quantity = "routed", f"What the {evidence_name} adds at the end of each answer"
    if mode == "one-pass":
        option_space, quantity = mode, "The output at the end of each option in the prompt"
    return {
        option_space: build_projection("Options", answer_labels, f"{quantity}. Letters are this case's options."),
        "paper": build_projection(
            "Paper",
            answer_labels,
            "Shapes are clusters. The star is this case, and the arrow its δT at α = 1, if the head has encoders.",
        ),
        "visual": build_projection(
            "Visual", ("clean frames", "attacked frames"), "The star is this case, and the arrow is δV at α = 1."
        ),
    }


def _describe_heads(result: VideoAnswer) -> list[list[str]]:
    accuracies = result.steered.probe_accuracy[result.steered.task] if result.steered else []
    top_letter = max(result.unsteered, key=result.unsteered.__getitem__, default="")
    other_probability = sum(value for letter, value in result.unsteered.items() if letter != top_letter)

    def describe_head(layer: int, head: int) -> str:
        description = f"Layer {layer}, head {head}."
        if accuracies:
            description += f" Its probe is {accuracies[layer][head]:.0%} accurate."
        if result.head_effects:
            probability = result.unsteered[top_letter]
            odds_ratio = math.exp(result.head_effects[layer][head])
            ablated_probability = probability / (probability + other_probability * odds_ratio)
            description += (
                f" Silencing it takes the unsteered ({top_letter}) "
                f"from {format_percent(probability)} to {format_percent(ablated_probability)}."
            )
        return description

    rows = result.head_effects or accuracies
    return [[describe_head(layer, head) for head in range(len(row))] for layer, row in enumerate(rows)]
