"""Resolve each mention to one name for each person, thing and place, using only the question and earlier mentions."""

from dataclasses import dataclass, field
from typing import Literal

from tomdemo.lemmas import get_name_lemmas, have_same_head
from tomdemo.records.scenario import Scenario
from tomdemo.records.statements import ASKED, SETTING, SOMEONE, STORY_VERBS, Statement
from tomdemo.world.query import Query, build_query

Source = Literal["setting", "query", "event"]
_PLACE_VERBS = {"state": "in", "become": "put", "regards": "thinks", "acts": "thinks", "stands": "is"}
STATE_PREFIX = "state of the "
"""A thing's state is tracked as the place of a variable whose name has this prefix."""
_PERSON_MARKER = "#"
"""In each person's key. Their names are not lemmatised, since Andreas is not Andrea."""


@dataclass(eq=False)
class _Entity:
    """`lemmas` has each source's first spelling."""

    name: str
    slots: set[str]
    lemmas: dict[Source, frozenset[str]] = field(default_factory=dict)


class NameResolver:
    """Names with equal lemmas are one entity.

    A name whose lemmas are a subset of another's, as "box" of "cardboard box", is that entity if it is the only
    candidate and nothing tells the two apart. Two options do, and so do two events, unless they name a thing.
    """

    def __init__(self) -> None:
        self._entities: dict[frozenset[str], _Entity] = {}
        self._person_keys: dict[str, frozenset[str]] = {}
        self.ambiguities: list[str] = []

    def resolve_statement(self, statement: Statement, source: Source) -> Statement:
        slots = ["TL" if slot in "TL" and statement.verb in ("pass", "go") else slot for slot in statement.slot_names]
        args = tuple(self._resolve_name(name, slot, source) for name, slot in zip(statement.args, slots, strict=True))
        if verb := _PLACE_VERBS.get(statement.verb):
            *people, thing, state = (SOMEONE, *args) if verb == "put" else args
            return Statement(verb=verb, args=(*people, STATE_PREFIX + thing, state), negated=statement.negated)
        return statement if args == statement.args else statement.replace_args(args)

    def _resolve_name(self, name: str, slot: str, source: Source) -> str:
        if name == ASKED or slot in "XV":
            return name
        slots = {"P"} if slot == "Q" else set(slot)
        person_key = frozenset((*name.removeprefix("to ").split(), _PERSON_MARKER))
        if slots == {"P"}:  # "Wen Jun" and "Wenjun" are one person.
            person_key = self._person_keys.setdefault(name.removeprefix("to ").replace(" ", ""), person_key)
        lemmas = person_key if slots == {"P"} or person_key in self._entities else get_name_lemmas(name)
        entity = self._entities.get(lemmas)
        if entity is None:
            related = [other for other in dict.fromkeys(self._entities.values()) if _is_related(other, lemmas, slots)]
            candidates = [other for other in related if _can_merge(other, name, slots, source)]
            entity = candidates[0] if len(related) == len(candidates) == 1 else _Entity(name, slots)
            if source == "event" and not candidates:
                self.ambiguities += [
                    f'"{other.name}" in the question could be the {name}, or another that the story names.'
                    for other in related
                    if _is_ambiguous(other, lemmas)
                ]
            self._entities[lemmas] = entity
        entity.lemmas.setdefault(source, lemmas)
        entity.slots |= slots
        return entity.name


def _is_related(entity: _Entity, lemmas: frozenset[str], slots: set[str]) -> bool:
    return bool(entity.slots & slots) and any(lemmas < other or other < lemmas for other in entity.lemmas.values())


def _is_ambiguous(entity: _Entity, lemmas: frozenset[str]) -> bool:
    """Whether the question's name for `entity` is short both for an earlier event's name and for `lemmas`."""
    asked, told = entity.lemmas.get("query"), entity.lemmas.get("event")
    return bool(asked and told and asked < told and asked < lemmas)


def _can_merge(entity: _Entity, name: str, slots: set[str], source: Source) -> bool:
    if source != "event" and source in entity.lemmas:
        return False
    is_declared = "setting" in entity.lemmas or source == "setting"
    if (is_declared or slots == {"T"}) and not have_same_head(name, entity.name):
        return False
    if is_declared or "event" not in entity.lemmas:
        return True
    is_shorter_option = "query" in entity.lemmas and entity.lemmas["query"] < get_name_lemmas(name)
    return slots == {"T"} and not is_shorter_option


def resolve_names(scenario: Scenario) -> tuple[list[tuple[int, Statement]], Query, list[str]]:
    """Return `scenario.events` and the query with resolved names, and a message for each ambiguous name."""
    resolver = NameResolver()
    events = scenario.events
    setting = [
        (line, resolver.resolve_statement(statement, "setting")) for line, statement in events[: scenario.setting_count]
    ]
    options = [
        [resolver.resolve_statement(claim, "query") for claim in line.statements] for line in scenario.option_lines
    ]
    question = scenario.question
    conditions = [resolver.resolve_statement(s, "event") for s in question.statements if s.verb not in STORY_VERBS]
    later = [
        (line, resolver.resolve_statement(statement, "setting" if statement.verb in SETTING else "event"))
        for line, statement in events[len(setting) :]
    ]
    return [*setting, *later], build_query(question.text, conditions, options), resolver.ambiguities
