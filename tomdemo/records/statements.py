"""The verbs that every parser writes: events in a story's sentences, and claims in its options."""

import re
from collections.abc import Iterable
from typing import Literal, NamedTuple, Self

from pydantic import Field, model_validator

from tomdemo.records.base import Record, Span

LineRole = Literal["story", "question", "option"]
SOMEONE = "someone"
EVERYONE = "everyone"
ASKED = "?"
"""Stands for what a question with no options asks for."""


class Verb(NamedTuple):
    """`slots` are P and Q for people, T a thing, L a place, R a room and V a state. The last may be `optional`."""

    slots: str
    template: str
    meaning: str
    optional: str = ""


EVENTS = {
    "enter": Verb("PR", "{P} entered the {R}", "P arrives at the scene, or in room R", "{P} arrived"),
    "leave": Verb("P", "{P} left", "P goes away from the scene"),
    "blind": Verb("P", "{P} stopped watching", "from now P cannot perceive"),
    "watch": Verb("P", "{P} began watching", "from now P can perceive"),
    "spy": Verb("P", "{P} began spying", "from now P perceives, unknown to the others"),
    "saw": Verb("P", "{P} openly noticed that", "P perceived the last event"),
    "spied": Verb("P", "{P} secretly noticed that", "P perceived the last event, unknown to the others"),
    "missed": Verb("P", "{P} missed that", "P did not perceive the last event"),
    "in": Verb("TL", "The {T} is in the {L}", "T is in L, and those present know it"),
    "hidden": Verb("TL", "The {T} is really in the {L}", "T is in L, which only the reader is told"),
    "put": Verb("PTL", "{P} moved the {T} to the {L}", "P puts or moves T in L, or gives it to person L"),
    "take": Verb("PTL", "{P} took the {T} from the {L}", "P takes T, from L if that is told", "{P} took the {T}"),
    "look": Verb("PL", "{P} looked in the {L}", "P learns what is and is not in L"),
    "see": Verb("PTL", "{P} saw the {T} in the {L}", "P finds T in L"),
    "go": Verb("PL", "{P} headed for the {L}", "P makes for L, and has not seen inside"),
    "pass": Verb("PT", "{P} passed over the {T}", "P leaves a thing that they saw, or walks past a place"),
    "want": Verb("PT", "{P} wants the {T}", "P is said to want T"),
    "aim": Verb("PTL", "{P} wants the {T} in the {L}", "P is said to want T to end up in L"),
    "ask": Verb("PQT", "{P} asked {Q} for the {T}", "P asks Q where T is"),
    "tell": Verb("PQTL", "{P} told {Q} that the {T} is in the {L}", "P tells Q, or everyone, truly or falsely"),
    "deny": Verb("PQTL", "{P} told {Q} that the {T} is not in the {L}", "P tells Q that T is not in L"),
    "doubt": Verb("PQ", "{P} distrusts {Q}", "P does not believe what Q says"),
    "trust": Verb("PQ", "{P} trusts {Q}", "P believes Q over anyone else who speaks later"),
    "illiterate": Verb("P", "{P} cannot read", "labels tell P nothing"),
    "deaf": Verb("P", "{P} cannot hear", "P never hears what is said"),
    "sightless": Verb("P", "{P} cannot see", "P never sees an event or a label, but hears what is said"),
    "label": Verb("LT", "The {L} is labelled {T}", "L looks as if it holds T"),
    "clear": Verb("L", "The {L} is transparent", "anyone present sees into L, or what lies in plain view on it"),
    "think": Verb("PTL", "{P} believes that the {T} is in the {L}", "P is said to believe or remember so"),
    "unsure": Verb("PT", "{P} has no idea where the {T} is", "P is said not to know"),
    "other": Verb("", "Something else happened", "it matters, but fits no other verb"),
}
OBSERVABLE_VERBS = ("put", "take", "tell", "deny", "label", "see", "look", "in", "state", "become")
"""The events that a person can notice or miss."""
READER_CLAIMS = {
    "thinks": Verb("PTL", "{P} thinks the {T} is in the {L}", "a belief about a place or its contents"),
    "seeks": Verb("PTL", "{P} will look for the {T} in the {L}", "where P will look next"),
    "expects": Verb("PQTL", "{P} thinks {Q} thinks the {T} is in the {L}", "or that Q will look there"),
    "is": Verb("TL", "The {T} is now in the {L}", "what is really so"),
    "was": Verb("TL", "The {T} was first in the {L}", "what was so at first"),
    "seems": Verb("TL", "The {L} appears to hold the {T}", "what its label or packaging suggests"),
    "knows": Verb("PT", "{P} knows where the {T} is", "P's belief is true"),
    "wonders": Verb("PT", "{P} cannot tell where the {T} is", "P has no belief about it"),
    "credits": Verb("PQT", "{P} thinks {Q} knows where the {T} is", "P takes Q's belief to be true"),
    "wants": Verb("PT", "{P} is after the {T}", "P's goal"),
    "helps": Verb("PQ", "{P} is helping {Q}", "or is being honest"),
    "hinders": Verb("PQ", "{P} is hindering {Q}", "or is lying"),
    "ignores": Verb("PQ", "{P} is indifferent to {Q}", "or is unaware of Q's goal"),
    "supposes": Verb("PQTL", "{P} thinks {Q} wants the {T} in the {L}", "what P takes Q's goal to be"),
    "stays": Verb("PQT", "{P} thinks {Q} wants the {T} where it was", "P takes Q to have put T where Q wants it"),
}
CONDITIONS = {
    "informed": Verb("PL", "{P} knows what is in the {L}", "a condition of the question"),
    "least": Verb("", "The least likely option is asked for", "the question asks for the least likely option"),
}
READER_VERBS: dict[LineRole, dict[str, Verb]] = {
    "story": EVENTS,
    "question": EVENTS | READER_CLAIMS | CONDITIONS,
    "option": READER_CLAIMS,
}
"""The verbs that the story reader was trained on. A new one here means retraining it."""

SEARCH_EVENTS = {
    "reach": Verb("PL", "{P} was about to open the {L}", "P starts to open L, and has not seen inside"),
    "close": Verb("PL", "{P} closed the {L}", "P closes L"),
}
SETTING = {
    "room": Verb("R", "There is a {R}", "R is a room"),
    "container": Verb("LR", "The {R} has the {L}", "L is in room R, and hides its contents until it is opened"),
    "surface": Verb("LR", "The {R} has the {L}", "L is in room R, and anyone there sees what is on it"),
    "holds": Verb("LT", "The {L} holds the {T}", "L has a T, of which there may be others. No one is told"),
    "start": Verb("PR", "{P} is in the {R}", "P is in room R at the start"),
}
"""These are not steps, unless they follow an event."""
STATE_EVENTS = {
    "state": Verb("TV", "The {T} is {V}", "T is in state V, and those present know it"),
    "become": Verb("TV", "The {T} became {V}", "T changes to state V, which those present perceive"),
}
STATE_CLAIMS = {
    "regards": Verb("PTV", "{P} thinks the {T} is {V}", "a belief about the state of T"),
    "acts": Verb("PTV", "{P} will act as if the {T} is {V}", "an action that suits state V"),
    "stands": Verb("TV", "The {T} is now {V}", "the real state of T"),
}
INITIAL_CLAIMS = {"thought": Verb("PTL", "{P} first thought the {T} was in the {L}", "P's first belief")}
FREE_TEXT = {"act": Verb("X", "{X}", "an action that is scored by its words")}
STORY_VERBS = EVENTS | STATE_EVENTS | SEARCH_EVENTS | SETTING | FREE_TEXT
CLAIMS = READER_CLAIMS | STATE_CLAIMS | INITIAL_CLAIMS
VERBS = STORY_VERBS | CLAIMS | CONDITIONS
EDITABLE_VERBS: dict[LineRole, dict[str, Verb]] = {
    "story": EVENTS | STATE_EVENTS | SEARCH_EVENTS | SETTING,
    "question": EVENTS | STATE_EVENTS | SEARCH_EVENTS | SETTING | CLAIMS | CONDITIONS,
    "option": CLAIMS,
}
MAX_BELIEF_ORDER = 12


def format_person(name: str, story_text: str) -> str:
    """Return "the nurse" for a person whom the story introduces with a determiner, and otherwise "Sally"."""
    if name in (SOMEONE, EVERYONE):
        return name
    has_determiner = re.search(rf"\b(?i:the|an?|his|her|my|their|our) {re.escape(name)}\b", story_text)
    return f"the {name}" if has_determiner else name.title()


def get_argument_range(verb_name: str) -> tuple[int, int]:
    """Return the minimum and maximum number of arguments that the verb takes."""
    verb = VERBS[verb_name]
    min_count = len(verb.slots) - 1 if verb.optional else len(verb.slots)
    return min_count, MAX_BELIEF_ORDER + 2 if verb_name == "expects" else len(verb.slots)


class Statement(Record):
    """Written as "put anne, marble, box". Only a claim can be `negated`.

    `expects` takes two people or more, each of whom thinks that the next thinks the rest. `span` is within its line's
    text. An `implied` event is needed by the next one but not told. `count` is the number of things that L `holds`.
    """

    verb: str
    args: tuple[str, ...] = ()
    negated: bool = False
    span: Span | None = None
    implied: bool = False
    count: int = Field(1, ge=1)

    @model_validator(mode="after")
    def _check_arguments(self) -> Self:
        verb = VERBS.get(self.verb)
        if verb is None or (self.negated and self.verb not in CLAIMS):
            raise ValueError(f'"{"not " if self.negated else ""}{self.verb}" is not a known verb')
        min_count, max_count = get_argument_range(self.verb)
        if not min_count <= len(self.args) <= max_count or not all(self.args):
            raise ValueError(f'"{self.verb}" takes {", ".join(verb.slots) or "nothing"}: {verb.meaning}')
        return self

    def __str__(self) -> str:
        return f"{'not ' if self.negated else ''}{self.verb} {', '.join(self.args)}".strip()

    def replace_args(self, args: Iterable[str]) -> Self:
        return self.model_copy(update={"args": tuple(args)})

    def fill_asked(self, name: str) -> Self:
        return self.replace_args(name if arg == ASKED else arg for arg in self.args)

    @property
    def slot_names(self) -> str:
        """One letter for each of `args`."""
        if self.verb == "expects":
            return f"P{'Q' * (len(self.args) - 3)}TL"
        return VERBS[self.verb].slots[: len(self.args)]

    @property
    def slots(self) -> dict[str, str]:
        return dict(zip(self.slot_names, self.args, strict=True))

    @property
    def people(self) -> list[str]:
        pairs = zip(self.slot_names, self.args, strict=True)
        return [name for slot, name in pairs if slot in "PQ" and name not in (SOMEONE, EVERYONE)]

    @property
    def sentence(self) -> str:
        verb = VERBS[self.verb]
        template = verb.template if len(self.args) >= len(verb.slots) else verb.optional
        names = {slot: name.title() if slot in "PQ" else name for slot, name in self.slots.items()}
        if self.verb == "expects":
            names["Q"] = " thinks ".join(name.title() for name in self.args[1:-2])
        text = template.format_map(names)
        return f"Not so: {text}" if self.negated else text


class Line(Record):
    """A sentence or an option. `problem` says why a grammar left part of it unread.

    `confidence` is the reader's probability for the least likely token that it wrote.
    """

    role: LineRole
    text: str
    span: Span | None = None
    statements: tuple[Statement, ...] = ()
    confidence: float | None = Field(None, ge=0, le=1)
    edited: bool = False
    problem: str | None = None
