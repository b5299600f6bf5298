"""The numeric parameters of the agent models. A run stores them in its `PlannerSettings`."""

from typing import Annotated, Literal

from pydantic import Field

from tomdemo.records.base import Record

Probability = Annotated[float, Field(gt=0, lt=1)]
Weight = Annotated[float, Field(gt=0, le=1e6)]
Stance = Literal["helps", "hinders", "ignores", "unknown"]


class SearchParameters(Record):
    """The `rational` searcher, which the shipped experts were trained to imitate at these defaults."""

    lapse: Probability = Field(0.01, description="Probability of a uniformly random action.")
    notice: Probability = Field(0.98, description="Probability of noticing the goal when it comes into view.")
    familiarity: Probability = Field(0.6, description="Probability of knowing of a goal in view in another room.")
    other_room_weight: Weight = Field(0.25, description="Discount on a place in another room.")
    at_hand_weight: Weight = Field(150.0, description="Premium on the container that the agent has walked up to.")
    surface_weight: Weight = Field(0.15, description="Prior weight of an unseen surface. A container has 1.")
    ruled_out_weight: Weight = Field(0.005, description="Weight of a place seen, or believed, not to hold the goal.")
    conviction: Probability = Field(0.95, description="Belief in the place where the agent thinks the goal is.")
    persistence: Probability = Field(0.001, description="Probability that a belief survives a contrary observation.")


class TrackingParameters(Record):
    contradicted_fit: Probability = Field(0.001, description="Fit of a claim that the events contradict.")
    guess: Probability = Field(0.05, description="Probability of a definite belief without any evidence.")
    hunch: Probability = Field(0.8, description="The same, once the person has chosen between places.")
    true_beliefs: bool = Field(False, description="A lesion: claims about beliefs are judged against the truth.")


class ChoiceParameters(Record):
    """The `rational` policy for telling someone a place, or moving a thing to one."""

    matching: dict[Stance, Probability] = Field(
        {"helps": 0.95, "hinders": 0.03, "ignores": 0.25, "unknown": 0.85},
        min_length=4,
        description="Probability of the action if its place is the one that the person has in mind.",
    )
    other: dict[Stance, Probability] = Field(
        {"helps": 0.03, "hinders": 0.6, "ignores": 0.25, "unknown": 0.1},
        min_length=4,
        description="Probability of the action if they have another place in mind.",
    )
    uninformed: Probability = Field(0.3, description="Probability of the action if they have no place in mind.")


class SequenceParameters(Record):
    """The exponents on each direction's score of a free-text action. 0.5 would average the two directions."""

    weight: Weight = 0.25
    belief_weight: Weight = 0.0625


class FrameParameters(Record):
    """The exponents on the evidence from a video. `python -m tools.perception` fits them to labelled clips."""

    reply_weight: Weight = Field(0.09, description="On the video model's probability of the option as its reply.")
    motion_weight: Weight = Field(1.3, description="On the action recogniser's likelihood ratio, for a goal.")
    match_weight: Weight = Field(0.33, description="On the image matcher's mean logit for the option.")
    other_task_weight: Weight = Field(0.25, description="On the frames, for a belief or a next action.")
    event_weight: Weight = Field(0.125, description="On a perceived event's score, since it repeats the frames.")


class GridParameters(Record):
    """The exact planner on a grid, and its observer. The defaults were fitted to ratings, as docs/methods.md says.

    With "sampled" `beliefs` the agent plans with `belief_resolution` samples from its belief. With "graded" it plans
    with the belief itself, which is a multiple of 1 / `belief_resolution`. With "true" it knows every spot's contents.
    """

    beliefs: Literal["sampled", "graded", "true"] = "sampled"
    belief_resolution: int = Field(2, ge=1, le=10, description="The number of samples, or of steps along the simplex.")
    belief_shrinkage: float = Field(0.0, ge=0, lt=1, description="The weight of the uniform belief in the agent's.")
    beta: float = Field(10.0, gt=0, le=100, description="The inverse temperature of the softmax over Q-values.")
    step_cost: float = Field(0.3, ge=0, le=100, description="The cost of a move or of taking. A pause is free.")
    discount: float = Field(0.998, gt=0, le=1, description="The discount factor for each step.")
    lapse: float = Field(0.05, ge=0, lt=1, description="Probability of a uniformly random action.")


GridModelName = Literal["default", "published", "true-belief", "no-cost"]
GRID_MODELS: dict[GridModelName, GridParameters] = {
    "default": GridParameters(),
    "published": GridParameters(
        beliefs="graded", belief_resolution=6, belief_shrinkage=0.075, beta=2.5, step_cost=1, discount=0.99, lapse=0
    ),
    "true-belief": GridParameters(beliefs="true"),
    "no-cost": GridParameters(step_cost=0, discount=1),
}
"""The named variants. "published" is Baker et al. (2017), and the last two are lesions of the default."""


def get_grid_model_name(parameters: GridParameters) -> GridModelName | None:
    return next((name for name, model in GRID_MODELS.items() if model == parameters), None)


class ModelParameters(Record):
    search: SearchParameters = SearchParameters()
    tracking: TrackingParameters = TrackingParameters()
    choice: ChoiceParameters = ChoiceParameters()
    sequence: SequenceParameters = SequenceParameters()
    frames: FrameParameters = FrameParameters()
    grid: GridParameters = GridParameters()
