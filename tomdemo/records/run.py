"""The one record that a run produces. Every view is a function of it."""

from datetime import UTC, datetime
from pathlib import Path
from secrets import token_hex
from typing import Any, Literal

from pydantic import Field, field_validator, model_validator

from tomdemo.errors import RefusalError
from tomdemo.records.base import Id, Record, find_top_options, format_letters
from tomdemo.records.case import Case
from tomdemo.records.change import Change
from tomdemo.records.migrations import upgrade_run
from tomdemo.records.plan import Plan
from tomdemo.records.ratings import Agreement
from tomdemo.records.report import Report
from tomdemo.records.scenario import Footage
from tomdemo.records.video import Clip, Frame, Scene, VideoAnswer
from tomdemo.records.video_report import VideoReport

Summarised = Report | VideoReport | Agreement
"""Results about many cases."""
Result = Plan | VideoAnswer | Summarised


class Run(Record):
    """A case's answer, or a benchmark's report (which has no case). `change` is a what-if's, from `parent`."""

    version: Literal[2] = 2
    release: str | None = None
    id: Id = Field(default_factory=lambda: token_hex(6))
    created: datetime = Field(default_factory=lambda: datetime.now(UTC))
    parent: str | None = None
    change: Change | None = None
    case: Case | None
    seconds: float
    result: Result = Field(discriminator="kind")

    @model_validator(mode="before")
    @classmethod
    def _upgrade(cls, data: Any) -> Any:
        return upgrade_run(data) if isinstance(data, dict) and data.get("version") == 1 else data

    @field_validator("case")
    @classmethod
    def _remove_video_directory(cls, case: Case | None) -> Case | None:
        """A record has its video's name only, so it neither reveals a path nor, once imported, points to one."""
        return case.model_copy(update={"video": Path(case.video.name)}) if case and case.video else case

    @property
    def plan(self) -> Plan:
        if not isinstance(self.result, Plan):
            raise RefusalError("That applies to the planner's runs only.")
        return self.result

    @property
    def kind(self) -> str:
        """The result's kind, or "timeline" for a plan over a video or narration."""
        return (
            "timeline" if isinstance(self.result, Plan) and self.result.scenario.timeline_footage else self.result.kind
        )

    @property
    def links(self) -> list[str]:
        """The other runs whose results this one shows."""
        if not isinstance(self.result, Plan):
            return []
        return [linked.run for linked in (*self.result.retellings.values(), self.result.rival) if linked]

    @property
    def method(self) -> str | None:
        """What produced the answer: a policy that scored an action, "tracking", "frames", "visiontom" or "unsteered".

        None for a declined story and for a report on many cases.
        """
        if isinstance(self.result, VideoAnswer):
            return "visiontom" if self.result.steered else "unsteered"
        if not isinstance(self.result, Plan) or self.declined:
            return None
        is_frames_only = self.result.method == "tracking" and self.result.problem.frame_log_likelihoods
        return "frames" if is_frames_only else self.result.method

    @property
    def declined(self) -> tuple[str, ...]:
        """Why no answer was given."""
        return self.result.declined if isinstance(self.result, Plan) else ()

    @property
    def video(self) -> VideoAnswer:
        if not isinstance(self.result, VideoAnswer):
            raise RefusalError("That applies to the video model's answers only.")
        return self.result

    @property
    def clip(self) -> Clip | None:
        """The stored video that the run plays."""
        return self._get_scene().clip

    @property
    def frames(self) -> tuple[Frame, ...]:
        """The frames sampled from `clip`. The last is at the query moment."""
        return self._get_scene().frames

    @property
    def probabilities(self) -> dict[str, float]:
        if isinstance(self.result, Plan):
            return self.result.get_probabilities()
        return self.result.get_calibrated_probabilities() if isinstance(self.result, VideoAnswer) else {}

    @property
    def answer(self) -> str | None:
        """The leading option's letter, or None for a tie, an open question or a declined one."""
        best = find_top_options(self.probabilities) if self.probabilities else []
        return best[0] if len(best) == 1 else None

    @property
    def warnings(self) -> list[str]:
        if isinstance(self.result, Summarised):
            return list(self.result.warnings) if isinstance(self.result, Agreement) else []
        notes = list(self.result.warnings)
        if self.probabilities and self.answer is None:
            notes.append(f"Options {format_letters(find_top_options(self.probabilities))} are tied.")
        return notes

    def _get_scene(self) -> Scene:
        source = self.result.scenario.footage if isinstance(self.result, Plan) else self.result
        if isinstance(source, Footage | VideoAnswer):
            return Scene(clip=source.clip, frames=source.frames)
        return Scene()


class Listing(Record):
    """A run's line in the sessions list."""

    id: str
    created: datetime
    kind: str
    title: str
    outcome: str
