"""A video or narration as a timeline of symbols."""

from typing import Literal

from pydantic import Field

from tomdemo.records.base import Record
from tomdemo.records.video import Frame

Source = Literal["text", "video", "edit"]
Relation = Literal["In", "On", "Open", "Closed", "Holding", "Near"]
EventVerb = Literal["walk", "look", "open", "close", "take", "put", "hold", "pour", "wash", "cut", "stir", "use"]
EVENT_ACTIONS: dict[EventVerb, str] = {
    "walk": "walks", "look": "sees", "open": "opens", "close": "closes", "take": "takes", "put": "puts",
    "hold": "holds", "pour": "pours", "wash": "washes", "cut": "cuts", "stir": "stirs", "use": "uses",
}  # fmt: skip
"""The verbs that perception may yield, each with its form in `Event.action`."""
EVENT_PREPOSITIONS: dict[EventVerb, str | None] = {
    **dict.fromkeys(EVENT_ACTIONS, "at"), "walk": "to", "take": "from", "look": None, "put": None,
}  # fmt: skip
"""What precedes an event's location. None stands for "on" before a surface, and otherwise "in"."""
MIN_STATED_CONFIDENCE = 0.8
"""A perceived event with less confidence is shown as a suggestion."""


class Fact(Record):
    """Such as In(milk, fridge) or Open(fridge)."""

    relation: Relation
    thing: str = Field(max_length=200)
    place: str | None = Field(None, max_length=200)
    sources: tuple[Source, ...] = ()

    def __str__(self) -> str:
        return f"{self.relation}({', '.join(filter(None, (self.thing, self.place)))})"


class Event(Record):
    """The four parts, joined, are its sentence. `confidence` is the probability that a perceived event is true."""

    actor: str = Field("C", max_length=200)
    action: str = Field(max_length=2000)
    object: str = Field("", max_length=2000)
    place: str = Field("", max_length=2000)
    facts: tuple[Fact, ...] = ()
    start: float | None = None
    end: float | None = None
    frame: Frame | None = None
    confidence: float | None = None
    sources: tuple[Source, ...]

    @property
    def sentence(self) -> str:
        return " ".join(filter(None, (self.actor, self.action, self.object, self.place)))

    @property
    def is_quotation(self) -> bool:
        """Whether the event quotes speech, which need not be true and so yields no fact."""
        return self.sentence.startswith('C says "')

    @property
    def reliability(self) -> float:
        """The weight of the event's evidence, in [0, 1]. It is 1 if a person narrated, entered or confirmed it."""
        return self.confidence if self.sources == ("video",) and self.confidence is not None else 1.0

    @property
    def is_suggestion(self) -> bool:
        return self.reliability < MIN_STATED_CONFIDENCE


class Observation(Record):
    """What a perceiver reports of a window of frames. Names are short, lower case and without an article.

    `location` is where the action happens, such as "fridge", and `visible` are the things in or on it. `object` is
    empty for "walk", and is the container itself for "open" and "close". `confidence` is as in `Event`.
    """

    verb: EventVerb
    object: str = Field("", max_length=60)
    location: str = Field("", max_length=60)
    visible: tuple[str, ...] = ()
    confidence: float = Field(ge=0, le=1)


class Timeline(Record):
    """`conflicts` says where the text and the video disagree."""

    events: tuple[Event, ...]
    conflicts: tuple[str, ...] = ()
