"""Apply manual edits to a timeline, and format its events for the planner."""

from collections.abc import Sequence

from pydantic import Field

from tomdemo.errors import RefusalError
from tomdemo.perception.events import derive_facts
from tomdemo.perception.facts import assign_source, parse_facts
from tomdemo.records.base import Record
from tomdemo.records.scenario import Footage
from tomdemo.records.timeline import Event, Fact, Timeline

_TIME_TOLERANCE_SECONDS = 0.1
"""A player's clock runs to the end of the last frame, whose own time is its start."""
_RELATION_PHRASES = {
    "In": "is in the",
    "On": "is on the",
    "Open": "is open",
    "Closed": "is closed",
    "Holding": "is held",
    "Near": "is near",
}


class Row(Record):
    """A row of the timeline table. `event` is the index of the original event, or None for a new row.

    A row with a `time`, in seconds on the source video's clock, is put in time order wherever it is listed.
    `is_confirmed` states that a perceived event is true, so that it counts in full.
    """

    event: int | None = None
    action: str
    object: str = ""
    place: str = ""
    facts: str = ""
    time: float | None = Field(None, ge=0)
    is_confirmed: bool = False


def edit_timeline(timeline: Timeline, rows: Sequence[Row]) -> Timeline:
    """Return the timeline that `rows` describe.

    If a row's text changed and its facts did not, the facts derived from the old text are replaced by those of the new
    text.
    """
    events = []
    timed_events = []
    for row in rows:
        text_fields = {field: " ".join(getattr(row, field).split()) for field in ("action", "object", "place")}
        if not text_fields["action"]:
            raise RefusalError("Each step needs an action. Remove the row to drop the step.")
        if row.event not in (None, *range(len(timeline.events))):
            raise RefusalError(f"The timeline has no event {row.event}.")
        original = Event(action="", sources=()) if row.event is None else timeline.events[row.event]
        original_facts = {str(fact): fact for fact in original.facts}
        event = original
        facts = tuple(original_facts.get(str(fact), *assign_source([fact], "edit")) for fact in parse_facts(row.facts))
        if text_fields != original.model_dump(include=set(text_fields)):
            event = Event.model_validate(dict(original) | text_fields | {"confidence": None, "sources": ("edit",)})
            if facts == original.facts:
                facts = (*derive_facts(event, "edit").facts, *_list_unstated_facts(original))
        event = event.model_copy(update={"facts": facts})
        if row.is_confirmed and "edit" not in event.sources:
            event = event.model_copy(update={"sources": (*event.sources, "edit")})
        if row.time in (None, original.start):
            events.append(event)
        else:
            timed_events.append(event.model_copy(update={"start": row.time, "end": row.time, "frame": None}))
    for event in timed_events:
        events.insert(_find_insertion_index(events, event.start or 0), event)
    return Timeline(events=tuple(events))


def check_row_times(footage: Footage, rows: Sequence[Row]) -> None:
    """Refuse a row that is timed after the query moment, since nothing after that is evidence."""
    end = footage.settings.viewing.moment
    if end is None and footage.clip:
        end = max(footage.frames[-1].time, footage.clip.start + footage.frames[-1].clip_time)
    for row in rows:
        if end is not None and row.time is not None and row.time > end + _TIME_TOLERANCE_SECONDS:
            raise RefusalError(f"The event at {row.time:.1f} s is after the query moment, {end:.1f} s.")


def format_event(event: Event) -> str:
    """Return the event's sentence, then any of its facts that the sentence does not state."""
    return " ".join([f"{event.sentence}.", *(_format_fact(fact) for fact in _list_unstated_facts(event))])


def _find_insertion_index(events: Sequence[Event], time: float) -> int:
    """Return the index of the first event that starts after `time`, or else the end."""
    return next((index for index, event in enumerate(events) if (event.start or 0) > time), len(events))


def _list_unstated_facts(event: Event) -> list[Fact]:
    stated_facts = {str(fact) for fact in derive_facts(event, "text").facts}
    return [fact for fact in event.facts if str(fact) not in stated_facts]


def _format_fact(fact: Fact) -> str:
    return f"The {fact.thing} {_RELATION_PHRASES[fact.relation]} {fact.place or ''}".rstrip() + "."
