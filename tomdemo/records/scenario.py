"""What every parser yields: the events in each sentence, and the claims in each option."""

from collections.abc import Iterable
from itertools import takewhile
from string import ascii_lowercase
from typing import Literal, Self

from pydantic import Field

from tomdemo.records.base import ModelInfo, Record
from tomdemo.records.case import Option
from tomdemo.records.frame_evidence import FrameEvidence, Perception
from tomdemo.records.grid import Grid
from tomdemo.records.reading import LineChanges, Reading, Uncertainty
from tomdemo.records.statements import SETTING, STORY_VERBS, Line, Statement
from tomdemo.records.steering import Task
from tomdemo.records.timeline import Timeline
from tomdemo.records.video import Clip, Frame, VideoSettings

Parser = Literal["household", "template", "reader", "events", "timeline", "states", "grid"]


class Footage(Record):
    """A video or narration. `perceiver` named the events and `proposer` wrote the options, if any model did.

    A video that was perceived before 0.8.0 has no `perception` or `evidence`, and its events are frame captions.
    """

    timeline: Timeline
    task: Task = "goal"
    clip: Clip | None = None
    frames: tuple[Frame, ...] = ()
    perceiver: ModelInfo | None = None
    proposer: ModelInfo | None = None
    perception: Perception | None = None
    evidence: FrameEvidence | None = None
    settings: VideoSettings = VideoSettings()


class Scenario(Record):
    """The story's lines, one question, then its options.

    `reason` says why `parser` was selected. `uncertainty` is set where a model read the story. Runs stored before
    0.7.0 have `agreement` instead: the share of the reader's parses that led to this one's answer. If `parser` is
    "timeline", story line i is event i of `footage.timeline`. If it is "grid", the story lines describe `grid`.
    """

    lines: tuple[Line, ...]
    parser: Parser = "reader"
    reason: str = ""
    reader: ModelInfo | None = None
    agreement: float | None = Field(None, ge=0, le=1)
    uncertainty: Uncertainty | None = None
    notes: tuple[str, ...] = ()
    footage: Footage | None = None
    grid: Grid | None = None

    @property
    def story(self) -> list[Line]:
        return [line for line in self.lines if line.role == "story"]

    @property
    def question(self) -> Line:
        return next(line for line in self.lines if line.role == "question")

    @property
    def option_lines(self) -> list[Line]:
        return [line for line in self.lines if line.role == "option"]

    @property
    def options(self) -> tuple[Option, ...]:
        return tuple(
            Option(letter=letter, text=line.text, span=line.span or (0, 0))
            for letter, line in zip(ascii_lowercase, self.option_lines, strict=False)
        )

    @property
    def events(self) -> list[tuple[int, Statement]]:
        """The events and setting statements in order, each with the index of its line."""
        return [
            (index, statement)
            for index, line in enumerate(self.lines)
            for statement in line.statements
            if statement.verb in STORY_VERBS
        ]

    @property
    def setting_count(self) -> int:
        """The number of setting statements at the start of `events`. They are not steps."""
        return sum(1 for _ in takewhile(lambda pair: pair[1].verb in SETTING, self.events))

    @property
    def is_exact(self) -> bool:
        """Whether no reader wrote the statements, so that each is taken literally, as an edited one is."""
        return self.parser != "reader"

    @property
    def timeline_footage(self) -> Footage | None:
        """The footage, if its timeline's events are the story's lines."""
        return self.footage if self.parser == "timeline" else None

    def replace_lines(self, lines: Iterable[Line]) -> Self:
        """Keep the probability of a misreading and, if only the query changes, the other readings of the story."""
        changed = self.model_copy(update={"lines": tuple(lines), "agreement": None})
        if self.uncertainty is None:
            return changed
        story_count = len(self.story)
        alternatives = tuple(
            Reading(weight=reading.weight, lines=changes)
            for reading in self.uncertainty.alternatives
            if (changes := {index: own for index, own in reading.lines.items() if index < story_count})
            and changed.story == self.story
        )
        uncertainty = Uncertainty(probability=self.uncertainty.probability, alternatives=alternatives)
        return changed.model_copy(update={"uncertainty": uncertainty})

    def apply_changes(self, changes: LineChanges) -> Self:
        """Return another reading of the same text, without its `uncertainty`."""
        lines = tuple(
            line.model_copy(update={"statements": changes[index]}) if index in changes else line
            for index, line in enumerate(self.lines)
        )
        return self.model_copy(update={"lines": lines, "uncertainty": None})

    def list_changes(self, other: Scenario) -> LineChanges:
        """Return the changes that turn this reading into `other`, which has the same text."""
        pairs = enumerate(zip(self.lines, other.lines, strict=True))
        return {index: new.statements for index, (old, new) in pairs if new.statements != old.statements}
