"""Read a timeline as a search, where the options name things to look for or places to look in.

Scored as sentences, such options win by being mentioned, so whatever was walked past would seem to be the goal.
"""

import re
from collections.abc import Iterator, Sequence

from tomdemo.lemmas import get_content_lemmas, have_same_head
from tomdemo.perception.facts import ARTICLE, PREPOSITIONS
from tomdemo.perception.search_queries import NAME_PATTERN, NEGATION, UNNAMED_THING, SearchQuery, parse_search_query
from tomdemo.records.statements import Statement
from tomdemo.records.steering import Task
from tomdemo.records.timeline import EVENT_ACTIONS, Event
from tomdemo.world.search.setting import SPOT

Statements = tuple[Statement, ...]

_PUTS = re.compile(r"(?:puts|places|leaves|returns)\b")
_PASSES = re.compile(r"\b(?:past|pass|ignor|skip)")
_WALKS_TO = re.compile(rf"\b(?:walk|go|head|move)\w* (?:over )?(?:to|towards?) {ARTICLE} {NAME_PATTERN}$")
_DEPARTS = re.compile(r"\b(?:walk|go|head)\w* (?:away|off|on|to|towards?)\b|\bleaves(?: the (?:room|kitchen))?$")
_DESCRIPTIONS = (
    re.compile(rf"there(?: is| are|'s) (?:{ARTICLE} )?(?P<thing>[\w' -]+?) (?:in|inside|on) {ARTICLE} {NAME_PATTERN}"),
    re.compile(rf"(?:the|an?|some) (?P<thing>[\w' -]+?) (?:is|are) (?:in|inside|on) {ARTICLE} {NAME_PATTERN}"),
)
_PHRASE_BREAK = re.compile(
    rf"[,.;]|\b(?:{PREPOSITIONS}|and|with|near|next|beside|by|that|which|is|are|\w+ing(?= (?:{PREPOSITIONS})\b))\b"
)
_SOURCE = re.compile(rf"\b(?:from|out of|off) {ARTICLE} {NAME_PATTERN}$")
_PRONOUN = re.compile(r"\b(?:it|them|one)\b")
_PRONOUNS = ("", "he", "she", "they")
_SEEING_LEMMAS = {"see", "notice", "spot", "reveal"}


def parse_search(
    events: Sequence[Event], question: str, options: Sequence[str], task: Task
) -> tuple[list[Statements], list[Statements]] | None:
    """Return each event's statements and each option's claims, or None if either is of another kind."""
    query = parse_search_query(question, options, task, events)
    if query is None:
        return None
    if any("text" in event.sources and event.start is not None for event in events):
        # A narration that tells the search by itself is not overruled by doubtful perception.
        stated_events = [event for event in events if not event.is_suggestion]
        if len(stated_events) < len(events) and (parse := _read_search(stated_events, query)):
            statements = iter(parse[0])
            return [() if event.is_suggestion else next(statements) for event in events], parse[1]
    return _read_search(events, query)


def _read_search(events: Sequence[Event], query: SearchQuery) -> tuple[list[Statements], list[Statements]] | None:
    names = query.places or query.things
    actions = [event for event in events if not _match_description(event) and (event.start is not None or event.facts)]
    actor = next((name for event in actions if (name := event.actor.casefold()) not in _PRONOUNS), "c")
    bystanders = [event for event in actions if event.actor.casefold() not in (actor, *_PRONOUNS)]
    if any(event.facts or _find_name(event.sentence, names) or _PRONOUN.search(event.sentence) for event in bystanders):
        return None
    bystanders += [event for event in events if event.is_quotation]
    if any(NEGATION.search(event.sentence) for event in events if event not in bystanders):
        return None
    reader = _SearchReader(actor, list(query.things), list(query.places))
    claims = [
        Statement(verb="thinks", args=(actor, query.things[0], name))
        if query.places
        else Statement(verb="wants", args=(actor, name))
        for name in names
    ]
    statements = [() if event in bystanders else tuple(reader.read_event(event)) for event in events]
    return (statements, [(claim,) for claim in claims]) if reader.is_complete and reader.has_evidence else None


class _SearchReader:
    """`places` are the options' in a belief question, and `things` the options' or the one that is sought.

    `is_complete` is false if an event does something with one of `things` that its facts leave out.
    `has_evidence` is true once one of `things` is taken or left behind, or one of `places` is approached.
    """

    def __init__(self, actor: str, things: list[str], places: list[str]) -> None:
        self.things = things
        self.is_complete = True
        self.has_evidence = False
        self._actor = actor
        self._places = places
        self._open_place: str | None = None
        self._seen: list[str] = []
        self._held: set[str] = set()
        self._described_places: dict[str, str] = {}
        self._may_have_found = False

    def read_event(self, event: Event) -> Iterator[Statement]:
        if description := _match_description(event):
            yield from self._read_description(description["thing"], description["name"].strip())
            return
        earlier = [thing for thing in self._seen if thing not in self._held]
        actions = list(self._generate_actions(event, earlier))
        shown = [] if actions and actions[-1][0] in ("close", "leave") else list(self._generate_sightings(event))
        if not self._places and earlier and actions and not any(args[1] in earlier for args in shown):
            self.has_evidence = True
        if not actions and not _is_observation(event) and event.start is not None and (self._seen or self._places):
            has_pronoun = earlier and _PRONOUN.search(event.sentence)
            self.is_complete &= not (has_pronoun or _find_name(event.sentence, self.things))
        if not actions and self._open_place and self.things == [UNNAMED_THING] and "video" not in event.sources:
            self._may_have_found = True
        opening = [action for action in actions if action[0] != "take"]
        taking = [action for action in actions if action[0] == "take"]
        for verb, *args in (*opening, *shown, *taking):
            yield Statement(verb=verb, args=(self._actor, *args))

    def _read_description(self, phrase: str, place: str) -> Iterator[Statement]:
        """What is in the open container is seen. A description of anywhere else is known to no one."""
        if (thing := _find_thing(phrase, self.things)) is None:
            self._may_have_found |= self.things == [UNNAMED_THING] and self._is_open_place(place)
        elif self._open_place and self._is_open_place(place):
            self._seen.append(thing)
            yield Statement(verb="see", args=(self._actor, thing, self._open_place))
        else:
            self._described_places[place] = thing
            yield Statement(verb="hidden", args=(thing, _find_name(place, self._places) or place))

    def _generate_actions(self, event: Event, seen_things: list[str]) -> Iterator[tuple[str, ...]]:
        is_putting = _PUTS.match(event.action) and not event.is_suggestion
        for fact in event.facts:
            place = _find_name(fact.thing, self._places) or fact.thing
            if fact.relation == "Open" and not self._is_open_place(place):
                yield from self._give_up()
                self._open_place = place
                self.has_evidence |= place in self._places
                self._seen += [thing for name, thing in self._described_places.items() if self._is_open_place(name)]
                # What is inside is not known until they take something or move on.
                yield "reach" if self._places else "look", place
            elif fact.relation == "Closed" and self._open_place and (place == "it" or self._is_open_place(place)):
                self.is_complete &= not self._may_have_found
                yield "close", self._open_place
                self._open_place = None
            elif fact.place and is_putting and (thing := _find_thing(fact.thing, self.things)):
                yield "put", thing, _find_name(fact.place, self._places) or fact.place
            elif fact.relation == "Holding" and not self._is_incidental(event, fact.thing):
                is_unnamed = self.things == [UNNAMED_THING] and self._open_place
                thing = UNNAMED_THING if is_unnamed else _find_thing(fact.thing, self.things) or fact.thing
                self.is_complete &= thing.partition(" ")[0] not in ("it", "them", "one")
                if thing and thing not in self._held:
                    self._held.add(thing)
                    self.has_evidence |= thing in self.things and not self._places
                    source = _SOURCE.search(event.sentence.casefold())
                    stated_place = source["name"].strip() if source else None
                    is_inside = self._is_open_place(stated_place) if stated_place else bool(self._places)
                    yield "take", thing, *filter(None, [self._open_place if is_inside else stated_place])
        sentence = event.sentence.casefold()
        if _PASSES.search(sentence) and seen_things:
            yield "pass", _find_name(sentence, seen_things) or seen_things[-1]
        elif _DEPARTS.search(sentence) and not _find_name(sentence, self.things):
            yield from self._give_up()
            destination = _WALKS_TO.search(sentence)
            name = destination and destination["name"].strip()
            self.has_evidence |= bool(name and _find_name(name, self._places))
            yield ("go", _find_name(name, self._places) or name) if name else ("leave",)

    def _is_incidental(self, event: Event, thing: str) -> bool:
        """Whether it is only a suggestion that something other than `things` is held."""
        return event.is_suggestion and event.action == EVENT_ACTIONS["hold"] and not _find_thing(thing, self.things)

    def _generate_sightings(self, event: Event) -> Iterator[tuple[str, ...]]:
        places: dict[str, str | None] = {}
        for fact in event.facts:
            if fact.place and (thing := _find_thing(fact.thing, self.things)):
                places[thing] = _find_name(fact.place, self._places) or fact.place
        if _is_observation(event):
            text = f"{event.object} {event.place}"
            named = (_find_thing(phrase, self.things) for phrase in _PHRASE_BREAK.split(text.casefold()))
            places |= {thing: None for thing in named if thing and thing not in places}
        elif event.start is not None:
            return
        held = {_find_thing(fact.thing, self.things) for fact in event.facts if fact.relation == "Holding"}
        for thing, place in places.items():
            if thing not in (*self._seen, *self._held, *held):
                self._seen.append(thing)
                place = self._open_place if place is None or self._is_open_place(place) else place
                yield "see", thing, place or f"{SPOT} {len(self._seen)}"

    def _give_up(self) -> Iterator[tuple[str, ...]]:
        if self._open_place and self._places and not self._held.intersection(self.things):
            self.is_complete &= not self._may_have_found
            yield "look", self._open_place
        self._open_place = None

    def _is_open_place(self, name: str) -> bool:
        if self._open_place is None:
            return False
        own, other = get_content_lemmas(self._open_place), get_content_lemmas(name)
        return own <= other or other <= own


def _match_description(event: Event) -> re.Match[str] | None:
    sentence = event.sentence.casefold()
    match = next(filter(None, (pattern.fullmatch(sentence) for pattern in _DESCRIPTIONS)), None)
    return match if match and match["thing"] not in ("person", "camera wearer", "man", "woman") else None


def _find_thing(phrase: str, things: Sequence[str]) -> str | None:
    """Return the thing that a noun phrase names. "The car keys" are keys, and not a car."""
    return _find_name(phrase, [thing for thing in things if have_same_head(phrase, thing)])


def _is_observation(event: Event) -> bool:
    return bool(get_content_lemmas(event.action) & _SEEING_LEMMAS) or "video" in event.sources


def _mentions_name(text: str, name: str, rivals: Sequence[str]) -> bool:
    """Apple juice counts as the apple only if no option is apple juice."""
    own, mentioned = get_content_lemmas(name), get_content_lemmas(text)
    return own <= mentioned and not any(own < get_content_lemmas(rival) <= mentioned for rival in rivals)


def _find_name(text: str, names: Sequence[str]) -> str | None:
    return next((name for name in names if _mentions_name(text, name, names)), None)
