"""An inference problem as plain data: its steps, the tracker's constraints, and the factors to score."""

from typing import Literal

from tomdemo.records.base import Record
from tomdemo.records.statements import OBSERVABLE_VERBS, Statement

Role = Literal["large", "expert", "naive", "solo", "tuned-large", "rational"]
"""The source of a score. `expert` was tuned to redirect the large model, and `solo` to act on its own."""
FactorKind = Literal["search", "choice", "sequence", "move"]
ActionVerb = Literal["enter", "approach", "open", "close", "take"]


class Step(Record):
    """One event, from `Scenario.lines[line]`. `index` is its index in `Scenario.events`, or None if it was inserted.

    Over a video, a step may instead be one more frame. `time` is in seconds on the source's clock.
    """

    event: Statement
    line: int
    index: int | None
    label: str
    time: float | None = None

    @property
    def is_observable(self) -> bool:
        """Whether someone can be said to have noticed or missed it."""
        return self.event.verb in OBSERVABLE_VERBS and not self.event.implied


class Factor(Record):
    """An observation at `step`, counted from 1, whose likelihood depends on the hypothesis.

    A "search" or "choice" factor is a decision among `candidates`, which the language models read as `phrases`. Its
    likelihood is P(`chosen`) / P(`given`): several are chosen where only "not this one" was observed, and `given`
    has those that an earlier factor left possible. `scores` are log-probabilities [hypothesis][candidate].

    A "move" factor is such a decision on a grid. Only the exact planner scores it, so it has no text.

    A "sequence" factor has one phrase of free text. Its `scores` are [hypothesis][forward, backward], and their sum
    is multiplied by `weight`. The backward direction reads `opening`, the phrases so far, and then `endings`.

    `prompts` [hypothesis] start a transcript. Without them, the factor continues the previous factor's transcript.
    `continuations` [hypothesis] are appended to the transcript after this factor.
    """

    kind: FactorKind
    step: int
    phrases: tuple[str, ...]
    continuations: tuple[str, ...]
    prompts: tuple[str, ...] = ()
    candidates: tuple[str, ...] = ()
    verbs: tuple[ActionVerb, ...] = ()
    chosen: tuple[int, ...] = ()
    given: tuple[int, ...] = ()
    weight: float = 1.0
    opening: str = ""
    endings: tuple[str, ...] = ()
    scores: dict[Role, list[list[float]]] = {}


class Segment(Record):
    """The factors of the first `last_step` steps, under the facts that are known by then.

    `refutations` maps a step to the hypotheses whose belief the agent's observations contradict after it.
    """

    last_step: int
    factors: tuple[Factor, ...] = ()
    refutations: dict[int, tuple[int, ...]] = {}


class Problem(Record):
    """`fits` [step + 1][hypothesis] are the tracker's constraints. Hypotheses with equal `goals` differ in belief only.

    A new segment starts where an event reveals a fact that changes earlier factors. The posterior at a step comes
    from the first segment that reaches that step, so it uses no later event.

    `misreading` [step + 1][hypothesis] is the probability that the story was misread and the option is the answer.
    `frame_log_likelihoods` [step][hypothesis] are the factors of a video's frames, each given the earlier frames.
    """

    steps: tuple[Step, ...]
    goals: tuple[str, ...]
    fits: list[list[float]]
    segments: tuple[Segment, ...]
    misreading: list[list[float]] | None = None
    frame_log_likelihoods: list[list[float]] | None = None

    @property
    def factors(self) -> tuple[Factor, ...]:
        """The factors of the final posterior."""
        return self.segments[-1].factors

    @property
    def kinds(self) -> list[FactorKind]:
        return list(dict.fromkeys(factor.kind for segment in self.segments for factor in segment.factors))

    def list_step_factors(self) -> list[list[Factor]]:
        """Return each step's factors as they were at that step. Index 0, the start, has none."""
        step_factors: list[list[Factor]] = [[] for _ in range(len(self.steps) + 1)]
        first_step = 0
        for segment in self.segments:
            for factor in segment.factors:
                if factor.step >= first_step:
                    step_factors[factor.step].append(factor)
            first_step = segment.last_step + 1
        return step_factors
