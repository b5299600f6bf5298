"""What a scenario's question asks."""

import re
from dataclasses import dataclass
from functools import cached_property
from string import ascii_lowercase

from tomdemo.errors import RefusalError
from tomdemo.lemmas import get_name_lemmas, lemmatize_noun
from tomdemo.records.scenario import Scenario
from tomdemo.records.statements import ASKED, CLAIMS, Line, Statement

STANCES = ("helps", "hinders", "ignores")
BELIEF_VERBS = ("thinks", "seeks")
GENERATED_OPTIONS_NOTE = "The options are drawn from the story."
_CONTAINER_SUFFIXES = ("bag", "basket", "bin", "bottle", "box", "can", "case", "jar", "pot", "tin", "tub")
_PAST = re.compile(r"\b(?:did|had)\b", re.I)
_EARLIER = re.compile(r"\b(?:before(?! the end)|first|originally|start|beginning|outset)\b", re.I)
_LATER = re.compile(r"\b(?:now|next|last|then|after|afterwards|end|finally|look|go|search|try)\b", re.I)
_INITIAL = re.compile(r"\binitial(?:ly)?\b|\bat (?:first|the (?:start|beginning|outset))\b", re.I)


@dataclass(frozen=True)
class Query:
    """`options` has each option's claims, and `conditions` the question's own."""

    text: str
    conditions: list[Statement]
    options: list[list[Statement]]

    @cached_property
    def claims(self) -> list[Statement]:
        return [claim for option in self.options for claim in option]

    @cached_property
    def people(self) -> list[str]:
        return list(dict.fromkeys(person for claim in (*self.claims, *self.conditions) for person in claim.people))

    @cached_property
    def things(self) -> list[str]:
        return list(dict.fromkeys(claim.slots["T"] for claim in self.claims if "T" in claim.slots))

    @cached_property
    def believers(self) -> set[str]:
        """The people whose own belief about a place is asked for."""
        return {claim.args[0] for claim in self.claims if claim.verb in BELIEF_VERBS}

    @property
    def is_least(self) -> bool:
        return any(condition.verb == "least" for condition in self.conditions)

    @cached_property
    def is_initial(self) -> bool:
        """Whether it asks for the belief that led to a search, rather than the one that the search left."""
        compares_places = len({claim.slots["L"] for claim in self.claims if "L" in claim.slots}) > 1
        return bool(self.believers) and asks_initial_belief(self.text, compares_places)

    @cached_property
    def implicit_labels(self) -> dict[str, str]:
        """Asked what is in it, an egg box or a matchbox is its own label. Maps the container to the thing."""
        contents = [claim.args[-2:] for claim in self.claims if claim.verb in ("thinks", "thought", "expects", "seems")]
        if len({place for _, place in contents}) != 1:
            return {}
        return {place: thing for thing, place in contents if get_name_lemmas(thing) & _list_modifiers(place)}


def build_query(text: str, conditions: list[Statement], options: list[list[Statement]]) -> Query:
    """If each option denies one goal or one belief, the most likely denial is that of the least likely one."""
    denials = [option[0] for option in options if len(option) == 1 and option[0].negated]
    if len(denials) == len(options) > 1 and {claim.verb for claim in denials} in ({"wants"}, {"thinks"}, {"seeks"}):
        least = Statement(verb="least")
        conditions = [own for own in conditions if own != least] if least in conditions else [*conditions, least]
        options = [[claim.model_copy(update={"negated": False})] for claim in denials]
    return Query(text, conditions, options)


def asks_initial_belief(question: str, compares_places: bool = True) -> bool:
    """Where the options are places, the past tense is enough: "Where did she think it was?"."""
    is_earlier = _EARLIER.search(question) or (compares_places and not _LATER.search(question))
    return bool((_PAST.search(question) and is_earlier) or _INITIAL.search(question))


def _list_modifiers(container: str) -> set[str]:
    """Return the lemmas that qualify a container's head noun, including the first part of a compound."""
    *modifiers, head = container.split()
    modifiers += [head.removesuffix(suffix) for suffix in _CONTAINER_SUFFIXES if head.endswith(suffix)]
    return set(map(lemmatize_noun, filter(None, modifiers)))


def complete_options(scenario: Scenario) -> Scenario:
    """Give a question with no options one for every place, or every thing, that the events name."""
    question = scenario.question
    asked = next((s for s in question.statements if s.verb in CLAIMS and s.args.count(ASKED) == 1), None)
    if scenario.option_lines or asked is None:
        return scenario
    slot = asked.slot_names[asked.args.index(ASKED)]
    names = list_names(scenario, slot)
    if asked.verb == "is" and slot == "L":
        names += [event.args[0] for _, event in scenario.events if event.verb == "take"]
    claims = {(name if slot == "V" else f"the {name}"): asked.fill_asked(name) for name in names}
    if len(claims) >= len(ascii_lowercase):
        raise RefusalError(
            f"The story names {len(claims)} possible answers, and the limit is 25. Give some as options."
        )
    if asked.verb in BELIEF_VERBS and claims:
        claims["they cannot tell"] = Statement(verb="wonders", args=next(iter(claims.values())).args[:2])
    elif len(claims) == 1:
        claims["something else"] = next(iter(claims.values())).model_copy(update={"negated": True})
    question = question.model_copy(update={"statements": tuple(s for s in question.statements if s != asked)})
    options = (Line(role="option", text=text, statements=(claim,)) for text, claim in claims.items())
    notes = (*scenario.notes, GENERATED_OPTIONS_NOTE)
    return scenario.model_copy(update={"lines": (*scenario.story, question, *options), "notes": notes})


def list_names(scenario: Scenario, slot: str) -> list[str]:
    """Return the names, other than rooms', that the events have in `slot`, in order of first mention."""
    slots = [event.slots for _, event in scenario.events]
    rooms = {event_slots.get("R") for event_slots in slots}
    return [name for name in dict.fromkeys(s[slot] for s in slots if slot in s) if name not in rooms]
