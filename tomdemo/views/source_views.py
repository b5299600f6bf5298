"""The input of a plan: the story's lines with their statements, and the timeline of a video or narration."""

import re
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple, TypedDict

import numpy as np

from tomdemo.parsing.notation import format_statements
from tomdemo.records.plan import Plan
from tomdemo.records.scenario import Footage, Scenario
from tomdemo.records.statements import CLAIMS, CONDITIONS, EDITABLE_VERBS, SETTING
from tomdemo.records.timeline import Event, Timeline
from tomdemo.records.video import Frame
from tomdemo.views.base import MediaUrl
from tomdemo.views.formatting import format_model_name
from tomdemo.views.marking_view import MarkingView, build_marking_view
from tomdemo.views.tables import Table

_DOUBT_MARK = "?"


class Piece(TypedDict):
    """A substring of a line, with the steps and the stage's places that were parsed from it."""

    text: str
    steps: list[int]
    places: list[int]


class StatementView(TypedDict):
    verb: str
    args: list[str]
    negated: bool
    sentence: str


class LineView(TypedDict):
    role: str
    text: str
    statements: list[StatementView]
    isEdited: bool
    isSetting: bool
    problem: str | None
    pieces: list[Piece]


class EventView(TypedDict):
    """`playerTime` is in seconds on the imported video's clock. `source` includes a perceived event's probability."""

    actor: str
    action: str
    object: str
    place: str
    facts: str
    sourcedFacts: str
    time: str
    playerTime: float | None
    frame: str | None
    source: str
    isSuggestion: bool


class TimelineView(TypedDict):
    """`endTime` is that of the last frame before the query moment, in seconds on the imported video's clock."""

    video: str | None
    endTime: float | None
    confidenceNote: str | None
    events: list[EventView]
    marking: MarkingView


class _Annotation(NamedTuple):
    """A character span of a line, and the step or the place that was parsed from it."""

    start: int
    end: int
    step: int | None
    place: int | None


def build_line_views(plan: Plan) -> list[LineView]:
    scenario = plan.scenario
    step_numbers = {step.index: number for number, step in enumerate(plan.problem.steps, start=1)}
    episode = plan.floor_plan.episode if plan.floor_plan else None
    place_indices = {episode.get_place_name(index): index for index in range(len(episode.places))} if episode else {}
    annotations: list[list[_Annotation]] = [[] for _ in scenario.lines]
    for index, (line_index, event) in enumerate(scenario.events):
        if event.span:
            is_setting = event.verb in SETTING
            place = place_indices.get(event.args[0]) if is_setting else None
            annotations[line_index].append(
                _Annotation(*event.span, None if is_setting else step_numbers.get(index), place)
            )
    first_action = next(
        (line for line, event in scenario.events if event.verb == "start" or event.verb not in SETTING), 0
    )
    return [
        LineView(
            role=line.role,
            text=line.text,
            statements=[
                StatementView(verb=s.verb, args=list(s.args), negated=s.negated, sentence=s.sentence)
                for s in line.statements
            ],
            isEdited=line.edited,
            isSetting=index < first_action,
            problem=line.problem,
            pieces=_split_pieces(line.text, annotations[index]),
        )
        for index, line in enumerate(scenario.lines)
    ]


def build_timeline_view(footage: Footage, media_url: MediaUrl) -> TimelineView:
    return TimelineView(
        video=media_url(footage.clip.file) if footage.clip else None,
        endTime=footage.frames[-1].clip_time if footage.frames else None,
        confidenceNote=_describe_confidence(footage),
        events=[
            EventView(
                actor=event.actor,
                action=event.action,
                object=event.object,
                place=event.place,
                facts="; ".join(map(str, event.facts)),
                sourcedFacts=_format_sourced_facts(event),
                time=_format_interval(event),
                playerTime=_get_player_time(event, footage.frames),
                frame=media_url(event.frame.file) if event.frame else None,
                source=_format_source(event),
                isSuggestion=event.is_suggestion,
            )
            for event in footage.timeline.events
        ],
        marking=build_marking_view(),
    )


def build_timeline_table(timeline: Timeline) -> Table:
    rows = (
        [
            _format_interval(event),
            f"{_DOUBT_MARK} {event.sentence}" if event.is_suggestion else event.sentence,
            _format_source(event),
            _format_sourced_facts(event),
        ]
        for event in timeline.events
    )
    return [["Time", "Step", "From", "Facts"], *rows]


def build_statement_table(scenario: Scenario) -> Table:
    return [["Text", "Read as"], *([line.text[:90], format_statements(line.statements)] for line in scenario.lines)]


def build_verb_table() -> Table:
    events = {name: verb for name, verb in EDITABLE_VERBS["story"].items() if name not in SETTING}
    kinds = {"Event": events, "Setting": SETTING, "Claim": CLAIMS, "Condition": CONDITIONS}
    rows = (
        [f"{name} {', '.join(verb.slots)}", kind, f"{re.sub('[{}]', '', verb.template)}: {verb.meaning}"]
        for kind, verbs in kinds.items()
        for name, verb in verbs.items()
    )
    return [["Write", "Kind", "Meaning"], *rows]


def _split_pieces(text: str, annotations: Sequence[_Annotation]) -> list[Piece]:
    boundaries = {0, len(text), *(offset for span in annotations for offset in (span.start, span.end))}
    pieces = []
    for start, end in pairwise(sorted(boundaries)):
        covering = [span for span in annotations if span.start <= start and end <= span.end]
        steps = [span.step for span in covering if span.step is not None]
        places = [span.place for span in covering if span.place is not None]
        pieces.append(Piece(text=text[start:end], steps=steps, places=places))
    return pieces


def _describe_confidence(footage: Footage) -> str | None:
    if footage.perceiver is None:
        return None
    if footage.perception and footage.perceiver == footage.perception.matcher:
        return "Each short window gives an event, and the figure is the probability that it is true."
    return f"{format_model_name(footage.perceiver)} gave these events, and the figure is its own confidence."


def _get_player_time(event: Event, frames: Sequence[Frame]) -> float | None:
    """The imported video may be a window of its source, or a time-lapse."""
    if event.frame or event.start is None or not frames:
        return event.frame.clip_time if event.frame else None
    return float(np.interp(event.start, [frame.time for frame in frames], [frame.clip_time for frame in frames]))


def _format_source(event: Event) -> str:
    """The probability is omitted if a person narrated or confirmed the event, which then counts in full."""
    if event.sources != ("video",):
        return " + ".join(event.sources)
    label = "suggestion" if event.is_suggestion else "video"
    return label if event.confidence is None else f"{label}, {event.confidence:.0%}"


def _format_interval(event: Event) -> str:
    if event.start is None:
        return ""
    return f"{event.start:.1f}{'' if event.end in (None, event.start) else f'–{event.end:.1f}'} s"


def _format_sourced_facts(event: Event) -> str:
    return "; ".join(f"{fact} [{' + '.join(fact.sources)}]" for fact in event.facts)
