"""Export of a view's charts as tidy tables, CSV and plotly figures."""

import csv
import io
from collections.abc import Iterator
from html import escape, unescape
from string import ascii_lowercase
from textwrap import wrap
from typing import TYPE_CHECKING, Any, cast

from tomdemo.views.charts import Chart, Json, Label

if TYPE_CHECKING:
    from plotly.graph_objects import Figure

IMAGE_WIDTH = 1000
IMAGE_HEIGHT = 600


def iterate_charts(view: object) -> Iterator[Chart]:
    """Yield the charts that are nested in `view`, depth first."""
    if isinstance(view, dict) and "figure" in view:
        yield cast(Chart, view)
    elif isinstance(view, dict) or (isinstance(view, list) and view and isinstance(view[0], dict)):
        for child in view.values() if isinstance(view, dict) else view:
            yield from iterate_charts(child)


def tabulate_chart(chart: Chart) -> list[dict[str, Any]]:
    """Return a row for each plotted value, over every step and hypothesis that the viewer can display."""
    traces = chart["figure"]["data"]
    layout = chart["figure"]["layout"]
    x_title, y_title = (_decode_label(layout[axis]["title"]["text"]) or "Category" for axis in ("xaxis", "yaxis"))
    if "frames" in chart:
        return [
            {
                "Hypothesis": letter,
                "Step": step,
                "Series": trace["name"],
                "Action": _decode_label(label),
                x_title: value,
            }
            for letter, frames in zip(ascii_lowercase, chart["frames"], strict=False)
            for step, frame in enumerate(frames, start=1)
            for trace, values in zip(traces, frame["values"], strict=True)
            for label, value in zip(frame["labels"], values, strict=True)
        ]
    if "byHypothesis" in chart:
        return [
            {"Hypothesis": letter, "Series": trace["name"], x_title: label, y_title: value}
            for letter, series in zip(ascii_lowercase, chart["byHypothesis"], strict=False)
            for trace, values in zip(traces, series, strict=True)
            for label, value in zip(layout["xaxis"]["ticktext"], values, strict=True)
        ]
    if traces and "z" in traces[0]:
        return [
            {x_title: x, y_title: y, "Value": value}
            for y, row in enumerate(traces[0]["z"])
            for x, value in enumerate(row)
        ]
    return [row for trace in traces for row in _tabulate_trace(trace, layout, x_title, y_title)]


def format_csv(rows: list[dict[str, Any]]) -> str:
    """Text that a spreadsheet would evaluate as a formula is prefixed with an apostrophe."""
    buffer = io.StringIO()
    writer = csv.DictWriter(buffer, list(dict.fromkeys(key for row in rows for key in row)))
    writer.writeheader()
    writer.writerows({key: _escape_formula(value) for key, value in row.items()} for row in rows)
    return buffer.getvalue()


def build_caption_layout(chart: Chart) -> Json:
    """Return the layout of an exported figure, which includes the chart's title, description and source."""
    lines = [line for text in (chart["description"], chart["source"]) for line in wrap(text, 150)]
    subtitle = {"text": "<br>".join(escape(line, quote=False) for line in lines), "font": {"size": 12}}
    title = {"text": escape(chart["title"], quote=False), "subtitle": subtitle, "x": 0.01, "y": 0.96, "yanchor": "top"}
    return {
        "title": title,
        "margin": {"l": 70, "r": 24, "t": 90 + 16 * len(lines), "b": 60},
        "showlegend": sum("name" in trace for trace in chart["figure"]["data"]) > 1 or not chart["figure"]["data"],
        "font": {"size": 15, "color": "#172033"},
        "paper_bgcolor": "#fff",
        "plot_bgcolor": "#fff",
        "width": IMAGE_WIDTH,
        "height": IMAGE_HEIGHT,
    }


def build_figure(chart: Chart, hypothesis: int = 0) -> Figure:
    """A chart that depends on the viewer's selection is built for `hypothesis` at the last step."""
    from plotly.graph_objects import Figure

    traces = [dict(trace) for trace in chart["figure"]["data"]]
    layout = dict(chart["figure"]["layout"])
    if "frames" in chart:
        frame = chart["frames"][hypothesis][-1]
        positions = list(range(len(frame["labels"])))
        traces = [trace | {"x": values, "y": positions} for trace, values in zip(traces, frame["values"], strict=True)]
        layout["yaxis"] = layout["yaxis"] | {"tickvals": positions, "ticktext": frame["labels"]}
    if "byHypothesis" in chart:
        series = chart["byHypothesis"][hypothesis]
        traces = [trace | {"y": values} for trace, values in zip(traces, series, strict=True)]
    if "frames" in chart or "byHypothesis" in chart:
        chart = chart | {"title": f"{chart['title']}, if ({ascii_lowercase[hypothesis]})"}
    return Figure(traces, layout | build_caption_layout(chart) | {"template": "plotly_white"})


def _tabulate_trace(trace: Json, layout: Json, x_title: str, y_title: str) -> Iterator[dict[str, Any]]:
    for index, point in enumerate(zip(_get_coordinates(trace, "x"), _get_coordinates(trace, "y"), strict=True)):
        row: dict[str, Any] = {"Series": _decode_label(trace.get("name", ""))}
        for title, axis, value in zip((x_title, y_title), (layout["xaxis"], layout["yaxis"]), point, strict=True):
            tick_labels = dict(zip(axis.get("tickvals", ()), axis.get("ticktext", ()), strict=False))
            row[title] = _decode_label(tick_labels[value]) if value in tick_labels else value
        if "customdata" in trace and isinstance(label := trace["customdata"][index], str):
            row["Label"] = _decode_label(label)
        for value, errors in zip(point, (trace.get("error_x"), trace.get("error_y")), strict=True):
            if errors:
                row |= {"Low": value - errors["arrayminus"][index], "High": value + errors["array"][index]}
        yield row


def _get_coordinates(trace: Json, axis: str) -> list[float]:
    """Where a trace omits an axis, plotly counts from `x0` or `y0`."""
    if axis in trace:
        return list(trace[axis])
    start = trace.get(f"{axis}0", 0)
    return list(range(start, start + len(trace["y" if axis == "x" else "x"])))


def _escape_formula(value: object) -> object:
    return f"'{value}" if isinstance(value, str) and value.lstrip().startswith(tuple("=+-@")) else value


def _decode_label(label: str) -> str:
    return label.full_text if isinstance(label, Label) else unescape(label.replace("<br>", ", "))
