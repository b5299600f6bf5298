"""The view of how much a video model's answer depends on each frame and each region."""

import math
from typing import TypedDict, get_args

from tomdemo.records.base import find_top_options
from tomdemo.records.video import REGION_GRID_SIZE, OcclusionUnit, Probabilities, VideoAnswer
from tomdemo.views.charts import Chart, Json, build_axis, build_chart, build_labelled_axis, escape_label
from tomdemo.views.formatting import format_percent
from tomdemo.views.head_view import DIVERGING_COLOUR_SCALE, build_colour_bar

MIN_EFFECT_RANGE = 1.0
"""In log odds. The scales span at least this, so that a negligible effect looks negligible."""
_MIN_PROBABILITY = 1e-30


class OcclusionView(TypedDict):
    """`charts` has the units that were occluded, and `available` those that can be."""

    charts: dict[OcclusionUnit, Chart]
    available: list[OcclusionUnit]


def build_occlusion_view(result: VideoAnswer, method: str) -> OcclusionView:
    builders = {"frames": _build_frame_chart, "regions": _build_region_chart}
    return OcclusionView(
        charts={unit: builders[unit](result, method) for unit in result.occlusions},
        available=[unit for unit in get_args(OcclusionUnit) if result.supports_occlusion(unit)],
    )


def _compute_effects(result: VideoAnswer, unit: OcclusionUnit) -> tuple[str, list[float], list[str]]:
    """Return the answer's letter, the log odds that it loses to each occlusion, and its probability after each."""
    letter = find_top_options(result.get_probabilities())[0]

    def compute_log_odds(probabilities: Probabilities) -> float:
        others = sum(value for other_letter, value in probabilities.items() if other_letter != letter)
        return math.log(max(probabilities[letter], _MIN_PROBABILITY) / max(others, _MIN_PROBABILITY))

    occluded = [variant.get_probabilities() for variant in result.occlusions[unit]]
    effects = [compute_log_odds(result.get_probabilities()) - compute_log_odds(row) for row in occluded]
    return letter, effects, [escape_label(format_percent(row[letter])) for row in occluded]


def _compute_scale_range(effects: list[float]) -> tuple[float, float]:
    limit = max(MIN_EFFECT_RANGE, *map(abs, effects))
    return -limit, limit


def _build_frame_chart(result: VideoAnswer, method: str) -> Chart:
    letter, effects, percentages = _compute_effects(result, "frames")
    low, high = _compute_scale_range(effects)
    colours = [DIVERGING_COLOUR_SCALE[-1 if effect > 0 else 0][1] for effect in effects]
    trace = {
        "type": "bar",
        "y": effects,
        "text": percentages,
        "textposition": "outside",
        "marker": {"color": colours},
        "hovertemplate": "%{y:+.2f}<extra></extra>",
    }
    return build_chart(
        "Which frames the answer rests on",
        f"Green frames support ({letter}). Each figure is its probability without that frame.",
        f"{method}; each frame removed in turn",
        [trace],
        build_labelled_axis("Frame removed", [f"{frame.time:.1f} s" for frame in result.frames]),
        build_axis("Log odds lost", range=[1.3 * low, 1.3 * high], zeroline=True),
        showlegend=False,
    )


def _build_region_chart(result: VideoAnswer, method: str) -> Chart:
    letter, effects, percentages = _compute_effects(result, "regions")
    low, high = _compute_scale_range(effects)
    row_starts = range(0, len(effects), REGION_GRID_SIZE)
    trace = {
        "type": "heatmap",
        "z": [effects[start : start + REGION_GRID_SIZE] for start in row_starts],
        "zmin": low,
        "zmax": high,
        "opacity": 0.6,
        "xgap": 2,
        "ygap": 2,
        "colorscale": DIVERGING_COLOUR_SCALE,
        "colorbar": build_colour_bar("Log odds lost"),
        "hovertemplate": "%{z:+.2f}<extra></extra>",
    }
    label_style: Json = {"showarrow": False, "bgcolor": "#fff", "font": {"color": "#111"}}
    labels = [
        label_style | {"x": index % REGION_GRID_SIZE, "y": index // REGION_GRID_SIZE, "text": percentage}
        for index, percentage in enumerate(percentages)
    ]
    return build_chart(
        "Which regions the answer rests on",
        f"Green regions support ({letter}). Each figure is its probability with that region masked in every frame.",
        f"{method}; each region filled with the mean colour in turn",
        [trace],
        build_axis("Column", visible=False, range=[-0.5, REGION_GRID_SIZE - 0.5]),
        build_axis("Row", visible=False, range=[REGION_GRID_SIZE - 0.5, -0.5]),
        annotations=labels,
    )
