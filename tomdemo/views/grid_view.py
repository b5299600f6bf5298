"""The scene and the charts of a plan over a grid."""

from collections.abc import Sequence
from typing import TypedDict

from tomdemo.records.grid import NOTHING, Cell, Grid, GridAction
from tomdemo.records.grid_result import GridResult
from tomdemo.records.plan import Plan
from tomdemo.views.charts import (
    MID_GREY,
    Chart,
    Json,
    build_axis,
    build_chart,
    build_labelled_axis,
    build_probability_axis,
    build_step_axis,
    escape_label,
    get_colour,
)
from tomdemo.views.formatting import format_model_name
from tomdemo.views.grid_formatting import describe_grid_method, get_grid_policy_name
from tomdemo.world.grid.geometry import find_sighting_steps, find_visible_cells
from tomdemo.world.grid.hypotheses import UTILITY_LEVELS

_DASHES = ("solid", "dash", "dot", "dashdot", "longdash", "longdashdot")
"""Tied objects have the same curve, so each has a dash pattern of its own."""


class GridFrame(TypedDict):
    """The agent after a step. `visible` has a string for each row, with "1" at each cell in view.

    The last four fields are as in `AgentState`. `nextAction` is None at the end of the path.
    """

    cell: Cell
    visible: list[str]
    nextAction: GridAction | None
    actions: Sequence[GridAction]
    values: list[list[float]]
    probabilities: list[list[float]]
    beliefs: list[list[float]]


class GridSceneView(TypedDict):
    """`map` is the case's grid. `colours` are by content, and `conditions` describe each option as a hypothesis."""

    map: Json
    colours: dict[str, str]
    sightingSteps: dict[str, int]
    conditions: list[str]
    frames: list[GridFrame]
    source: str


class GridView(GridSceneView):
    """`estimates` are the desires and then each hidden spot's initial belief, by step. `comparisons` are by policy."""

    estimates: list[Chart]
    comparisons: list[Chart]


def build_grid_scene_view(plan: Plan, grid: Grid, result: GridResult) -> GridSceneView:
    visible_rows = {cell: _format_visible_rows(grid, cell) for cell in set(grid.path)}
    return GridSceneView(
        map=grid.model_dump(mode="json"),
        colours=assign_colours(plan, grid),
        sightingSteps=find_sighting_steps(grid),
        conditions=[
            f"likes {claim.args[1]} best" if claim.verb == "wants" else f"expected {claim.args[1]} at {claim.args[2]}"
            for claim in (line.statements[0] for line in plan.scenario.option_lines)
        ],
        frames=[
            GridFrame(
                cell=cell,
                visible=visible_rows[cell],
                nextAction=action,
                actions=state.actions,
                values=state.values,
                probabilities=state.probabilities,
                beliefs=state.beliefs,
            )
            for cell, action, state in zip(grid.step_cells, (*grid.actions, None), result.states, strict=True)
        ],
        source=describe_grid_method(plan, "rational"),
    )


def build_grid_view(plan: Plan) -> GridView | None:
    grid = plan.scenario.grid
    if grid is None or plan.grid is None:
        return None
    return GridView(
        **build_grid_scene_view(plan, grid, plan.grid),
        estimates=_build_estimate_charts(plan, grid),
        comparisons=_build_comparison_charts(plan, grid) if len(plan.inferences) > 1 else [],
    )


def assign_colours(plan: Plan, grid: Grid) -> dict[str, str]:
    """Return a colour for each object and for `NOTHING`. One that an option names has that option's colour."""
    names = dict.fromkeys([*(line.statements[0].args[1] for line in plan.scenario.option_lines), *grid.objects])
    return {NOTHING: MID_GREY} | {name: get_colour(index) for index, name in enumerate(names)}


def _format_visible_rows(grid: Grid, cell: Cell) -> list[str]:
    cells = find_visible_cells(grid.rows, cell)
    return ["".join("1" if (x, y) in cells else "0" for x in range(len(row))) for y, row in enumerate(grid.rows)]


def _build_utility_axis() -> Json:
    return build_axis("Expected utility", range=[UTILITY_LEVELS[0] - 3, UTILITY_LEVELS[-1] + 3], dtick=20)


def _build_estimate_charts(plan: Plan, grid: Grid) -> list[Chart]:
    estimates = [plan.get_grid_estimate(step=step) for step in range(len(grid.actions) + 1)]
    colours = assign_colours(plan, grid)
    dashes = dict(zip((*grid.objects, NOTHING), _DASHES, strict=False))

    def build_line_chart(title: str, description: str, rows: list[dict[str, float]], y_axis: Json) -> Chart:
        traces = [
            {
                "type": "scatter",
                "mode": "lines" if len(rows) > 1 else "markers",
                "name": escape_label(name, 12),
                "y": [round(row[name], 4) for row in rows],
                "line": {"color": colours[name], "dash": dashes[name], "width": 3},
            }
            for name in rows[0]
        ]
        source = describe_grid_method(plan, plan.method)
        x_axis = build_step_axis(len(rows) - 1)
        return build_chart(title, description, source, traces, x_axis, y_axis, showlegend=True) | {"cursor": True}

    return [
        build_line_chart(
            "Inferred desires",
            "How much the agent wants each, from the path so far.",
            [estimate.desires for estimate in estimates],
            _build_utility_axis(),
        ),
        *(
            build_line_chart(
                f"Inferred initial belief about {name}",
                "What it expected at the start, from the path so far.",
                [estimate.initial_beliefs[name] for estimate in estimates],
                build_probability_axis("Expected initial belief"),
            )
            for name in grid.hidden_spots
        ),
    ]


def _build_comparison_charts(plan: Plan, grid: Grid) -> list[Chart]:
    estimates = {method: plan.get_grid_estimate(method) for method in plan.inferences}
    policy_names = [get_grid_policy_name(method) for method in estimates]
    colours = assign_colours(plan, grid)
    model_names = (f"{model.role}: {format_model_name(model)}" for model in plan.scoring_models)
    source = "; ".join([describe_grid_method(plan, "rational").partition(";")[0], *model_names])

    def build_bar_chart(title: str, description: str, rows: list[dict[str, float]], x_axis: Json) -> Chart:
        traces = [
            {
                "type": "bar",
                "orientation": "h",
                "name": escape_label(name, 12),
                "x": [round(row[name], 4) for row in rows],
                "marker": {"color": colours[name]},
            }
            for name in rows[0]
        ]
        y_axis = build_labelled_axis("", policy_names, autorange="reversed")
        return build_chart(title, description, source, traces, x_axis, y_axis)

    return [
        build_bar_chart(
            "Desires under each policy",
            "Given the whole path. The language models score only the choices between spots.",
            [estimate.desires for estimate in estimates.values()],
            _build_utility_axis(),
        ),
        *(
            build_bar_chart(
                f"Initial belief about {name} under each policy",
                "What the agent expected at the start, given the whole path.",
                [estimate.initial_beliefs[name] for estimate in estimates.values()],
                build_probability_axis("Expected initial belief", range=[0, 1.02]),
            )
            for name in grid.hidden_spots
        ),
    ]
