"""The chart type and its builders. Figures are plotly specifications as dicts, which build far faster than objects."""

from collections.abc import Sequence
from html import escape
from typing import Any, NotRequired, TypedDict

from tomdemo.records.report import AccuracyEstimate

Json = dict[str, Any]

# Okabe and Ito's colour-blind-safe palette, without yellow and black, which lack contrast in one of the themes.
PALETTE = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#8560C9", "#8C6D31")
_DASHES = ("solid", "dash", "dot", "dashdot")
# Models are grey, so that a colour always identifies a hypothesis.
LIGHT_GREY = "#C3CAD5"
MID_GREY = "#8793A5"
DARK_GREY = "#566275"


class FigureSpecification(TypedDict):
    """Plotly's traces and layout."""

    data: list[Json]
    layout: Json


class ActionFrame(TypedDict):
    """The bars of one decision under one hypothesis. `labels` are `texts` escaped for plotly.

    `values` is [trace][bar].
    """

    labels: list[str]
    texts: list[str]
    values: list[list[float]]


class Chart(TypedDict):
    """A figure with its text. `description` explains the encoding, and `source` names the models and the method.

    With `cursor`, the viewer marks the selected step on the x axis. It fills the traces from `frames`
    [hypothesis][step] or `byHypothesis` [hypothesis][trace][bar]. `build_view` adds `csv` and `captionLayout`.
    """

    title: str
    description: str
    source: str
    figure: FigureSpecification
    cursor: NotRequired[bool]
    frames: NotRequired[list[list[ActionFrame]]]
    byHypothesis: NotRequired[list[list[list[float | None]]]]
    csv: NotRequired[str]
    captionLayout: NotRequired[Json]


class Label(str):
    """Escaped and possibly truncated text for plotly. Tables use `full_text`, which is the original."""

    full_text: str


def get_colour(index: int) -> str:
    return PALETTE[index % len(PALETTE)]


def get_line_style(index: int) -> Json:
    return {"color": get_colour(index), "dash": _DASHES[index // len(PALETTE)], "width": 3}


def escape_label(text: str, max_length: int = 44, markup: str = "") -> Label:
    """Truncate `text` to `max_length` characters, escape it for plotly, and append `markup` unescaped."""
    truncated = text if len(text) <= max_length else text[: max_length - 1] + "…"
    label = Label(escape(truncated, quote=False) + markup)
    label.full_text = text
    return label


def build_axis(title: str, **options: Any) -> Json:
    return {
        "title": {"text": title, "standoff": 6},
        "automargin": True,
        "fixedrange": True,
        "zeroline": False,
    } | options


def build_probability_axis(title: str, **options: Any) -> Json:
    return build_axis(title, **{"range": [-0.03, 1.03], "tickformat": ".0%"} | options)


def build_step_axis(last_step: int) -> Json:
    tick_interval = next(size for size in (1, 2, 5, 10, 20, 50, 100, 200, 500, last_step) if last_step <= 8 * size)
    return build_axis("Step", range=[-0.5, last_step + 0.5], showgrid=False, tickangle=0, dtick=tick_interval)


def build_labelled_axis(title: str, labels: Sequence[str], **options: Any) -> Json:
    """Label the positions 0, 1, ... A category axis would merge equal labels and parse "1.1" as a number."""
    return build_axis(
        title, tickvals=list(range(len(labels))), ticktext=list(labels), showgrid=False, ticklabelstandoff=6, **options
    )


def build_error_bars(estimates: Sequence[AccuracyEstimate]) -> Json:
    return {
        "array": [estimate.interval[1] - estimate.accuracy for estimate in estimates],
        "arrayminus": [estimate.accuracy - estimate.interval[0] for estimate in estimates],
        "thickness": 1,
        "width": 0,
        "color": MID_GREY,
    }


def build_identity_line(colour: str) -> Json:
    """Return the layout shape of y = x on [0, 1]."""
    return {"type": "line", "x0": 0, "y0": 0, "x1": 1, "y1": 1, "line": {"color": colour, "dash": "dot"}}


def build_chart(
    title: str, description: str, source: str, traces: Sequence[Json], x_axis: Json, y_axis: Json, **layout: Any
) -> Chart:
    """Return a chart whose default layout is overridden by `layout`."""
    default_layout = {
        "xaxis": x_axis,
        "yaxis": y_axis,
        "margin": {"l": 8, "r": 12, "t": 6, "b": 6},
        "legend": {
            "orientation": "h",
            "y": 1,
            "yanchor": "bottom",
            "x": 1,
            "xanchor": "right",
            "traceorder": "normal",
            "itemclick": False,
            "itemdoubleclick": False,
        },
    }
    figure = FigureSpecification(data=list(traces), layout=default_layout | layout)
    return Chart(title=title, description=description, source=source, figure=figure)
