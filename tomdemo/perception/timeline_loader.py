"""From a case with a video or a narration to its `Scenario`."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Protocol

from tomdemo.errors import RefusalError
from tomdemo.parsing.narration import TRUNCATION_WARNING
from tomdemo.parsing.narration import Line as NarrationLine
from tomdemo.parsing.query import infer_task, split_premises
from tomdemo.perception.events import parse_narration_events
from tomdemo.perception.fusion import fuse_events
from tomdemo.perception.scenarios import build_timeline_scenario
from tomdemo.perception.search_queries import parse_search_query
from tomdemo.perception.selection import ParserSelection
from tomdemo.progress import Progress
from tomdemo.records.base import ModelInfo
from tomdemo.records.case import Case, Option
from tomdemo.records.frame_evidence import FrameEvidence
from tomdemo.records.scenario import Footage, Scenario
from tomdemo.records.steering import Task
from tomdemo.records.timeline import Event
from tomdemo.records.video import Scene, VideoSettings
from tomdemo.steering.scene_builder import SampledClip, build_scene
from tomdemo.world.free_text import is_free_text
from tomdemo.world.query import asks_initial_belief

MAX_PREMISE_COUNT = 2
"""More sentences of prose than this were probably meant as a story."""


class VideoModels(Protocol):
    def perceive_video(
        self, scene: Scene, source: Path | None, settings: VideoSettings, places: Sequence[str], progress: Progress
    ) -> Footage:
        """Return the scene's perceived events, with the models that gave them. `places` are favoured as locations."""
        ...

    def locate_things(self, footage: Footage, names: Sequence[str], progress: Progress) -> Footage: ...

    def score_frames(
        self, footage: Footage, question: str, options: Sequence[str], progress: Progress
    ) -> FrameEvidence: ...

    def propose_options(
        self, scene: Scene, question: str, task: Task, settings: VideoSettings, progress: Progress
    ) -> tuple[tuple[Option, ...], ModelInfo]: ...


@dataclass(frozen=True)
class TimelineLoader:
    """`get_models` imports torch, so it is called only where a model is needed."""

    media_directory: Path
    get_models: Callable[[], VideoModels]

    def load(
        self,
        case: Case,
        settings: VideoSettings,
        selection: ParserSelection,
        progress: Progress,
        sampled: SampledClip | None,
        earlier: Footage | None,
    ) -> Scenario:
        """The timeline of `earlier`, which may have corrections, replaces the case's narration and a new perception."""
        scene, query = build_scene(case, settings.viewing, self.media_directory, progress, sampled)
        premises, question = split_premises(query.question)
        task = settings.task or infer_task(question)
        lines = [
            replace(line, text=text)
            for line in (*map(NarrationLine, premises), *query.lines)
            for text in ([line.text] if line.logged else re.split(r"(?<=[.!?]) ", line.text))
            if not text.endswith(":")  # A heading.
        ]
        options, proposer = query.options, None
        notes = list(scene.remarks)
        if not options:
            options, proposer = self.get_models().propose_options(scene, question, task, settings, progress)
            notes.append("The video model proposed these options, and the right one may not be among them.")
        footage = earlier
        if scene.clip and settings.perception and not (earlier and earlier.perception):
            search = parse_search_query(question, [option.text for option in options], task)
            source = None if sampled else case.video
            footage = self.get_models().perceive_video(
                scene, source, settings, search.places if search else (), progress
            )
        video_events: Sequence[Event] = footage.timeline.events if footage else ()
        footage = Footage(
            timeline=earlier.timeline if earlier else fuse_events(parse_narration_events(lines), video_events),
            task=task,
            clip=scene.clip,
            frames=scene.frames,
            perceiver=earlier.perceiver if earlier else footage.perceiver if footage else None,
            proposer=proposer,
            perception=footage.perception if footage else None,
            settings=settings,
        )
        if len(scene.frames) > 1 and footage.perception and not footage.perception.windows[0].probabilities:
            notes.append(
                "The stored clip is a time-lapse, which shows no motion. Ask from the original video for that."
            )
        footage = self.locate_things(footage, question, options, progress)
        scenario = self.score_frames(
            build_timeline_scenario(footage, question, options, notes, selection.reason), progress
        )
        if not is_free_text(scenario):
            is_truncated = any(note.startswith(TRUNCATION_WARNING) for note in notes)
            if task == "belief" and asks_initial_belief(question) and is_truncated:
                raise RefusalError(
                    "The question is about the start, which is too far back. Set an earlier query moment."
                )
            return scenario
        if re.match(r"(?:if|given|assuming)\b", question, re.I):
            notes.append("The planner takes only the question's kind from it. Put its condition in the text before it.")
        if sum(not line.logged for line in lines) > MAX_PREMISE_COUNT and selection.mismatch:
            notes.append(
                f"Each sentence is taken as a step, since the text was not read as a story: {selection.mismatch}"
            )
        return scenario.model_copy(update={"notes": tuple(notes)})

    def locate_things(self, footage: Footage, question: str, options: Sequence[Option], progress: Progress) -> Footage:
        """Look in the frames for the things that a question about a search names."""
        search = parse_search_query(
            question, [option.text for option in options], footage.task, footage.timeline.events
        )
        if search is None or footage.perception is None or not search.named_things:
            return footage
        return self.get_models().locate_things(footage, search.named_things, progress)

    def score_frames(self, scenario: Scenario, progress: Progress) -> Scenario:
        """Return `scenario` with its frames scored under its present options."""
        footage = scenario.timeline_footage
        options = tuple(option.text for option in scenario.options)
        if footage is None or footage.perception is None or (footage.evidence and footage.evidence.options == options):
            return scenario
        evidence = self.get_models().score_frames(footage, scenario.question.text, options, progress)
        return scenario.model_copy(update={"footage": footage.model_copy(update={"evidence": evidence})})
