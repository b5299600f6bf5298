"""What a plan over a grid holds besides the posterior over its options. Only marginals are stored."""

from tomdemo.records.base import Record
from tomdemo.records.grid import Grid, GridAction
from tomdemo.records.problem import Problem


class GridEstimate(Record):
    """Posterior means: each object's utility, and the probability that the agent first gave each spot's contents."""

    desires: dict[str, float]
    initial_beliefs: dict[str, dict[str, float]]

    @classmethod
    def from_means(cls, grid: Grid, means: list[float]) -> GridEstimate:
        """`means` has each object's utility, then each hidden spot's probability for each of its contents."""
        values = iter(means)
        return cls(
            desires={name: next(values) for name in grid.objects},
            initial_beliefs={
                name: {content: next(values) for content in spot.contents} for name, spot in grid.hidden_spots.items()
            },
        )


class AgentState(Record):
    """The exact planner after a step, averaged over the hypotheses of each option.

    `values` and `probabilities` [option][action] are for the next `actions`. `beliefs` [option][content] are the
    agent's current beliefs about each hidden spot in turn.
    """

    actions: tuple[GridAction, ...]
    values: list[list[float]]
    probabilities: list[list[float]]
    beliefs: list[list[float]]


class Landmarks(Record):
    """The path as choices between spots, which the language-model policies score.

    The rows of `problem`'s factors are goal sequences, not options. `priors` [sequence] sum to 1. `option_weights`
    [option][sequence] are P(option | sequence), and `means` [sequence] are as in `GridEstimate.from_means`.
    """

    problem: Problem
    priors: list[float]
    option_weights: list[list[float]]
    means: list[list[float]]


class GridResult(Record):
    """`states` is by step, from the start. `means` [step + 1], by policy, are as in `GridEstimate.from_means`."""

    states: tuple[AgentState, ...]
    landmarks: Landmarks
    means: dict[str, list[list[float]]]
