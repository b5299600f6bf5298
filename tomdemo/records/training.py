"""The settings and the report of a training run."""

from typing import Any, Literal

from pydantic import Field

from tomdemo.records.base import Record

Objective = Literal["redirected", "paper"]
Form = Literal["searches", "activities", "choices", "reader"]


class TrainingSettings(Record):
    """`redirected` computes the loss on large + expert - naive, and `paper` on the expert alone.

    `form` selects the training data: household `searches`, free-text `activities`, or `choices` in multi-agent
    stories. `reader` tunes the parser of such stories instead, and `decisions` then counts stories.
    """

    form: Form = "searches"
    model: str = "HuggingFaceTB/SmolLM2-135M"
    large: str = "HuggingFaceTB/SmolLM2-360M"
    objective: Objective = "redirected"
    full: bool = False
    rank: int = Field(8, ge=1, le=256)
    decisions: int = Field(36_000, ge=1, le=5_000_000)
    preference_decisions: int = Field(14_000, ge=0, le=5_000_000)
    validation_decisions: int = Field(1_500, ge=1, le=100_000)
    batch: int = Field(4, ge=1, le=64)
    learning_rate: float | None = Field(None, gt=0)
    beta: float = Field(1.0, gt=0)
    kl_weight: float = Field(0.5, ge=0)
    seed: int = 0

    @property
    def effective_learning_rate(self) -> float:
        return self.learning_rate or (3e-5 if self.full else 1.2e-3)


FORM_DEFAULTS: dict[Form, dict[str, Any]] = {
    "searches": {},
    "activities": {"decisions": 700, "preference_decisions": 0, "validation_decisions": 78, "learning_rate": 5e-4},
    "choices": {"decisions": 2400, "preference_decisions": 0, "validation_decisions": 200},
    "reader": {
        "model": "google/flan-t5-base",
        "rank": 16,
        "decisions": 14_100,
        "validation_decisions": 400,
        "learning_rate": 1e-3,
    },
}
"""The non-default settings of each form's shipped model."""


class Validation(Record):
    """Means over held-out decisions."""

    divergence: float
    """KL from the simulated agent's policy to the trained one, in nats."""
    agreement: float
    """The fraction of decisions at which the trained policy's top action is one of the agent's top actions."""


class TrainingReport(Record):
    settings: TrainingSettings
    revisions: dict[str, str]
    stages: dict[str, Validation]
