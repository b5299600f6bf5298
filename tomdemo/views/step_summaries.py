"""The per-step summaries of a plan that `tomdemo ask --steps --json` prints."""

import math

from tomdemo.inference.landmarks import select_decisions
from tomdemo.records.base import Record
from tomdemo.records.plan import Plan
from tomdemo.records.problem import Factor, Role


class ActionSummary(Record):
    """A candidate action. `probabilities` is by model, then by the letter of the hypothesis.

    Where a step shows only what was not done, every action that remains possible is `taken`.
    """

    text: str
    taken: bool
    probabilities: dict[Role, dict[str, float]]


class StepSummary(Record):
    """`probabilities` is the posterior after the step, by letter. `actions` is None where no choice was scored.

    On a grid, `desires` and `initial_beliefs` are as in `GridEstimate`, given the path up to the step.
    """

    text: str
    probabilities: dict[str, float]
    actions: list[ActionSummary] | None
    desires: dict[str, float] | None = None
    initial_beliefs: dict[str, dict[str, float]] | None = None


def summarize_steps(plan: Plan) -> list[StepSummary]:
    """Return one summary for each step, without the prior. A declined story has none."""
    if plan.declined:
        return []
    step_factors = select_decisions(plan).list_step_factors()
    return [
        StepSummary(
            text=step.label,
            probabilities=plan.get_probabilities(step=number),
            actions=[action for factor in step_factors[number] for action in _summarize_actions(plan, factor)] or None,
            **(plan.get_grid_estimate(step=number).model_dump() if plan.grid else {}),
        )
        for number, step in enumerate(plan.problem.steps, start=1)
    ]


def _summarize_actions(plan: Plan, factor: Factor) -> list[ActionSummary]:
    return [
        ActionSummary(
            text=text,
            taken=index in factor.chosen,
            probabilities={
                role: {option.letter: math.exp(row[index]) for option, row in zip(plan.options, rows, strict=True)}
                for role, rows in factor.scores.items()
            },
        )
        for index, text in enumerate(factor.candidates)
    ]
