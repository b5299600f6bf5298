"""The planner's settings and its result."""

import math
from statistics import fmean
from typing import Annotated, Literal, Self

from pydantic import Field

from tomdemo.errors import RefusalError
from tomdemo.records.base import ModelInfo, Record, list_ambiguity_notes
from tomdemo.records.case import Option
from tomdemo.records.grid_result import GridEstimate, GridResult
from tomdemo.records.parameters import ModelParameters
from tomdemo.records.problem import FactorKind, Problem, Role
from tomdemo.records.reading import Clarification
from tomdemo.records.scenario import Scenario
from tomdemo.records.scenes import FloorPlan, Snapshot

Policy = Literal["w2s", "rational", "expert", "large", "small", "logit-add", "tuned-large"]
Method = Policy | Literal["tracking"]
"""A policy that scored the factors, or "tracking" where there are none."""

ROLE_FIELDS: dict[Role, str] = {
    "large": "large", "expert": "expert", "naive": "expert", "solo": "solo", "tuned-large": "tuned_large",
}  # fmt: skip
"""The field of `ModelChoice` that selects each role's model."""
EXPERT_FIELDS: dict[FactorKind, str] = {"search": "expert", "choice": "choice_expert", "sequence": "open_expert"}
"""The field of `ModelChoice` that selects the expert for each kind of factor."""


class ModelChoice(Record):
    """`large` is a Hugging Face name or a directory. The rest name a shipped expert or a directory made by training."""

    large: str | None = None
    expert: str | None = None
    solo: str | None = None
    tuned_large: str | None = None
    open_expert: str | None = None
    choice_expert: str | None = None
    reader: str | None = None


class PlannerSettings(Record):
    """`strength` is the exponent on expert ÷ naive. `drift` is the probability that a belief is redrawn at a step."""

    policy: Policy = "w2s"
    strength: float = Field(1.0, ge=-5, le=5)
    drift: float = Field(0.2, ge=0, le=1)
    priors: tuple[Annotated[float, Field(ge=1e-9, le=1e9)], ...] | None = None
    models: ModelChoice = ModelChoice()
    parameters: ModelParameters = ModelParameters()

    def select_grid_policy(self) -> Self:
        """Return the settings for a grid, where a `policy` that was not given is "rational", the exact planner."""
        return self if "policy" in self.model_fields_set else self.model_copy(update={"policy": "rational"})


class Inference(Record):
    """`log_likelihood` is that of each step's factors. The posterior also has the prior, drift and tracker's fits.

    Where it is mixed with other readings of the story, `unmixed_log_posterior` is the posterior given this reading.
    """

    log_likelihood: list[list[float]]  # [step][hypothesis]
    log_posterior: list[list[float]]  # [step + 1][hypothesis]
    unmixed_log_posterior: list[list[float]] | None = None

    @property
    def reading_log_posterior(self) -> list[list[float]]:
        """The posterior given the events as read."""
        return self.unmixed_log_posterior or self.log_posterior

    def select_contenders(self, is_least: bool = False) -> tuple[int, int]:
        """Return the two most probable hypotheses at the end, or the two least. The more probable is first."""
        final = self.reading_log_posterior[-1]
        order = sorted(range(len(final)), key=lambda index: -final[index])
        first, second = order[-2:] if is_least else order[:2]
        return first, second


class Retelling(Record):
    """The same case in another theme, which is a run of its own."""

    run: str
    probabilities: dict[str, float]


class Rival(Record):
    """VisionToM's answer to the same question, which is a run of its own."""

    run: str
    method: str
    probabilities: dict[str, float]


class Plan(Record):
    """The posterior over a scenario's options, with every score behind it. A `declined` one has no `inferences`.

    `options` are generated where the question has none. `influence` [step] is what the step's factors add to the
    contenders' final log odds. `is_least` is true if the question asks for the least likely option.
    """

    kind: Literal["plan"] = "plan"
    scenario: Scenario
    options: tuple[Option, ...]
    settings: PlannerSettings
    problem: Problem
    is_least: bool = False
    declined: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()
    snapshots: tuple[Snapshot, ...] = ()
    floor_plan: FloorPlan | None = None
    grid: GridResult | None = None
    models: dict[FactorKind, dict[Role, ModelInfo]] = {}
    inferences: dict[Method, Inference] = {}
    influence: list[float] = []
    retellings: dict[str, Retelling] = {}
    rival: Rival | None = None

    @property
    def question(self) -> str:
        return self.scenario.question.text

    @property
    def clarification(self) -> Clarification | None:
        return self.scenario.uncertainty.clarification if self.scenario.uncertainty else None

    @property
    def method(self) -> Method:
        return "tracking" if "tracking" in self.inferences else self.settings.policy

    @property
    def inference(self) -> Inference:
        return self.inferences[self.method]

    @property
    def contenders(self) -> tuple[int, int]:
        return self.inference.select_contenders(self.is_least)

    @property
    def model_problem(self) -> Problem:
        """The problem whose factors the language models score."""
        return self.grid.landmarks.problem if self.grid else self.problem

    @property
    def scoring_models(self) -> list[ModelInfo]:
        return list(dict.fromkeys(model for models in self.models.values() for model in models.values()))

    @property
    def warnings(self) -> tuple[str, ...]:
        footage = self.scenario.footage
        clip_warnings = footage.clip.warnings if footage and footage.clip else ()
        conflicts = footage.timeline.conflicts if footage else ()
        is_from_video = footage and footage.evidence and self.inferences and not self.settings.priors
        doubts = list_ambiguity_notes(self.get_probabilities()) if is_from_video else []
        notes = (*self.declined, *doubts, *clip_warnings, *self.scenario.notes, *self.notes, *conflicts)
        return tuple(dict.fromkeys(notes))

    def get_probabilities(
        self, method: Method | None = None, step: int = -1, *, is_given_reading: bool = False
    ) -> dict[str, float]:
        """Return the posterior by letter or, if `is_least`, its normalised reciprocals."""
        if self.declined:
            return {}
        inference = self.inferences[method] if method and self.method != "tracking" else self.inference
        rows = inference.reading_log_posterior if is_given_reading else inference.log_posterior
        log_weights = [-value if self.is_least else value for value in rows[step]]
        total = 1.0
        if self.is_least:
            log_weights = [value - max(log_weights) for value in log_weights]
            total = sum(map(math.exp, log_weights))
        return {option.letter: math.exp(value) / total for option, value in zip(self.options, log_weights, strict=True)}

    def get_grid_estimate(self, method: Method | None = None, step: int = -1) -> GridEstimate:
        """Return the desires and initial beliefs given the path up to `step`, by default all of it."""
        if self.grid is None or self.scenario.grid is None:
            raise RefusalError("Desires and initial beliefs are inferred on grids only.")
        return GridEstimate.from_means(self.scenario.grid, self.grid.means[method or self.method][step])

    def compute_redirection_sizes(self) -> list[float]:
        """Return, by step, how far redirection moved the likelihood, averaged over the hypotheses."""
        before, after = self.inferences["large"].log_likelihood, self.inferences["w2s"].log_likelihood
        return [
            fmean(abs(math.exp(new) - math.exp(old)) for old, new in zip(old_row, new_row, strict=True))
            for old_row, new_row in zip(before, after, strict=True)
        ]
