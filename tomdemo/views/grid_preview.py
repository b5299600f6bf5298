"""What the grid editor shows for a draft: the scene, and the posterior at the end of the path as bars."""

from typing import TypedDict

from tomdemo.records.plan import Plan
from tomdemo.views.charts import get_colour
from tomdemo.views.formatting import format_percent
from tomdemo.views.grid_formatting import describe_grid_estimate
from tomdemo.views.grid_view import GridSceneView, build_grid_scene_view
from tomdemo.world.grid.hypotheses import UTILITY_LEVELS


class Bar(TypedDict):
    """`fraction` is the bar's length, from 0 to 1, and `text` is its value."""

    label: str
    text: str
    fraction: float
    colour: str


class BarGroup(TypedDict):
    title: str
    bars: list[Bar]


class GridPreview(TypedDict):
    question: str
    explanation: str
    grid: GridSceneView
    options: list[Bar]
    estimates: list[BarGroup]


def build_grid_preview(plan: Plan) -> GridPreview:
    estimate = plan.get_grid_estimate()
    assert plan.scenario.grid and plan.grid
    scene = build_grid_scene_view(plan, plan.scenario.grid, plan.grid)
    colours = scene["colours"]
    minimum, maximum = UTILITY_LEVELS[0], UTILITY_LEVELS[-1]

    def build_probability_bar(label: str, probability: float, colour: str) -> Bar:
        return Bar(label=label, text=format_percent(probability), fraction=probability, colour=colour)

    desire_bars = [
        Bar(label=name, text=f"{value:z.0f}", fraction=(value - minimum) / (maximum - minimum), colour=colours[name])
        for name, value in estimate.desires.items()
    ]
    probabilities = plan.get_probabilities()
    return GridPreview(
        question=plan.question,
        explanation=" ".join([*plan.scenario.notes, describe_grid_estimate(plan.scenario.grid, estimate)]),
        grid=scene,
        options=[
            build_probability_bar(option.text, probabilities[option.letter], get_colour(index))
            for index, option in enumerate(plan.options)
        ],
        estimates=[
            BarGroup(title=f"Desire: expected utility, from −{-minimum:g} to {maximum:g}", bars=desire_bars),
            *(
                BarGroup(
                    title=f"Initial belief about {name}, in hindsight",
                    bars=[build_probability_bar(content, value, colours[content]) for content, value in belief.items()],
                )
                for name, belief in estimate.initial_beliefs.items()
            ),
        ],
    )
