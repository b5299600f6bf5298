"""How certain the reading of a story is: its rivals, the cross-checks, and the question for the user."""

from pydantic import Field

from tomdemo.records.base import ModelInfo, Record
from tomdemo.records.statements import Statement

LineChanges = dict[int, tuple[Statement, ...]]
"""The statements that replace those of each line, by its index in `Scenario.lines`."""


class Reading(Record):
    """A scenario, as its differences from the one that holds this record."""

    weight: float = Field(ge=0)
    lines: LineChanges = {}


class ClarificationAnswer(Record):
    text: str
    lines: LineChanges = {}


class Clarification(Record):
    """A question about the sentence `Scenario.lines[line]`, whose reading decides the answer.

    An answer's `lines` are written into every parse or, if `selects_parses`, only the parses that have them are kept.
    """

    question: str
    line: int
    answers: tuple[ClarificationAnswer, ...]
    selects_parses: bool = False


class Check(Record):
    """A question about `Scenario.lines[line]` that the checker answered. `probabilities` are by answer text."""

    question: str
    line: int
    probabilities: dict[str, float]


class Uncertainty(Record):
    """`probability` is the weight of the scenario's own reading. `alternatives` have the weights of the others.

    The rest of 1 is the probability that none is right, which is spread evenly over the options. `parses` are the
    reader's outputs with their shares, and `answered` has the line and text of each question that the user answered.
    """

    probability: float = Field(ge=0, le=1)
    alternatives: tuple[Reading, ...] = ()
    parses: tuple[Reading, ...] = ()
    checker: ModelInfo | None = None
    checks: tuple[Check, ...] = ()
    answered: tuple[tuple[int, str], ...] = ()
    clarification: Clarification | None = None


class ReadingCalibration(Record):
    """The coefficient of each feature of a reading, and the commits of the base models that it was fitted with."""

    coefficients: dict[str, float]
    revisions: dict[str, str]
    story_count: int
