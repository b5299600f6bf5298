"""The view of the agreement between human ratings and models."""

from collections import defaultdict
from itertools import islice
from typing import TypedDict

from tomdemo.records.ratings import Agreement, Point, RatedCase
from tomdemo.views.base import ResultView
from tomdemo.views.charts import (
    Chart,
    Json,
    build_chart,
    build_probability_axis,
    build_step_axis,
    escape_label,
    get_colour,
    get_line_style,
)
from tomdemo.views.ratings_charts import build_comparison_chart, build_scatter_charts, build_sweep_charts
from tomdemo.views.ratings_means import MeansPlotter, build_condition_charts
from tomdemo.views.ratings_methods import describe_ratings, describe_runs, describe_sweep
from tomdemo.views.ratings_tables import build_measure_table, build_pair_table, build_sweep_table
from tomdemo.views.tables import Table

MAX_OVERLAY_COUNT = 60
MAX_LISTED_RUN_COUNT = 3
"""The table's caption names this many runs. The methods paragraph names all of them."""
MAX_LISTED_SETTING_COUNT = 100


class OverlayChart(Chart):
    """The ratings of one case beside the predictions for the run whose ID is `run`."""

    run: str


class SweepView(TypedDict):
    title: str
    description: str
    charts: list[Chart]
    table: Table


class RatingsView(ResultView):
    """`scatters` is by measure and model, and `overlays` by measure and case. `tables` and `pairs` are by measure.

    `table` is `tables` concatenated, and `how` is their caption.
    """

    comparison: Chart
    scatters: list[Chart]
    conditions: list[Chart]
    sweep: SweepView | None
    overlays: list[OverlayChart]
    tables: list[Table]
    pairs: list[Table]
    table: Table
    how: str


def build_ratings_view(agreement: Agreement) -> RatingsView:
    measures = agreement.measures.values()
    tables = [build_measure_table(agreement, measure) for measure in measures]
    sweep_view = None
    if sweep := agreement.sweep:
        sweep_view = SweepView(
            title=f"The sweep of {sweep.model}",
            description=describe_sweep(sweep),
            charts=build_sweep_charts(sweep),
            table=build_sweep_table(sweep)[: MAX_LISTED_SETTING_COUNT + 1],
        )
    return RatingsView(
        question=f"People against models: {agreement.source}",
        method=describe_ratings(agreement),
        comparison=build_comparison_chart(agreement),
        scatters=build_scatter_charts(agreement),
        conditions=build_condition_charts(agreement),
        sweep=sweep_view,
        overlays=_build_overlay_charts(agreement),
        tables=tables,
        pairs=[build_pair_table(agreement, measure) for measure in measures if measure.paired_tests],
        table=[row for table in tables for row in table],
        how=f"Intervals are 95%, from resampling {agreement.resampled}. p is from a paired test against the first "
        "model, Holm-adjusted. The ceiling is the square root of the split-half reliability between participants. "
        + describe_runs(agreement, MAX_LISTED_RUN_COUNT),
    )


def _build_overlay_charts(agreement: Agreement) -> list[OverlayChart]:
    charts = []
    for measure in agreement.measures.values():
        points_by_case = defaultdict(list)
        for point in measure.points:
            points_by_case[point.case].append(point)
        plotter = MeansPlotter(agreement, measure)
        names = (name for name in agreement.cases if name in points_by_case)
        for name in islice(names, MAX_OVERLAY_COUNT // len(agreement.measures)):
            case = agreement.cases[name]
            title = f"{name}, {measure.measure}" if measure.measure else name
            if measure.target == "option":
                chart = _build_posterior_chart(title, case, points_by_case[name])
            else:
                chart = plotter.build_chart(title, points_by_case[name], f"Run {case.run}.")
            charts.append(OverlayChart(**chart, run=case.run))
    return charts


def _build_posterior_chart(title: str, case: RatedCase, case_points: list[Point]) -> Chart:
    traces: list[Json] = []
    policy, rows = next(iter(case.posteriors.items()))
    for index, (letter, text) in enumerate(case.options.items()):
        points = [point for point in case_points if point.option == letter]
        marker = {"color": get_colour(index), "size": 14, "symbol": "diamond-open", "line": {"width": 3}}
        traces += [
            {
                "mode": "lines" if len(rows) > 1 else "markers",
                "name": escape_label(f"({letter}) {text}", 28),
                "y": [row[index] for row in rows],
                "line": get_line_style(index),
                "marker": {"color": get_colour(index), "size": 10},
            },
            {
                "mode": "markers",
                "name": f"({letter}) people",
                "x": [point.step for point in points],
                "y": [point.people for point in points],
                "marker": marker,
                "showlegend": False,
            },
        ]
    description = "Lines or dots are the model, and diamonds are people."
    if len(case.options) == 2 and len({point.option for point in case_points}) == 1:
        description += " Of two options, one is compared."
    source = f"Run {case.run}. {case.methods[policy]}"
    x_axis = build_step_axis(len(rows) - 1)
    return build_chart(title, description, source, traces, x_axis, build_probability_axis("Probability"))
