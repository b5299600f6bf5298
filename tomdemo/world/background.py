"""The facts that held before the story told them, as far as the events so far reveal.

Some statements describe rather than act: who had been absent, where a thing had been all along, who noticed an
earlier event, who distrusts whom. Each takes effect at its own step, where the tracker replays the earlier events
under it. No earlier step's posterior changes.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field

from tomdemo.lemmas import split_words
from tomdemo.records.statements import OBSERVABLE_VERBS, Line, Statement
from tomdemo.world.query import Query

ELSEWHERE = "somewhere else"
NOTICE_VERBS = ("saw", "spied", "missed")
IMPAIRMENT_VERBS = ("illiterate", "deaf", "sightless")
_SPYING_VERBS = ("spy", "spied")
_EARLIER_TIME = re.compile(
    r"\b(?:yesterday|earlier|previously|ago|this morning|last (?:night|week|month|year)|the (?:night|day) before"
    r"|had (?:already )?(?:put|left|moved|hidden|placed|\w+ed))\b",
    re.I,
)


@dataclass
class Occurrence:
    """An event and its line. `notices` maps a person to the verb in `NOTICE_VERBS` that was later said of them."""

    event: Statement
    line: int
    notices: dict[str, str] = field(default_factory=dict)


class Background:
    def __init__(self, query: Query, lines: Sequence[Line], is_exact: bool) -> None:
        """`is_exact` is as in `Scenario`."""
        self._is_exact = is_exact
        self.place_rooms: dict[str, str] = {}
        self.query = query
        self.occurrences: list[Occurrence] = []
        self.people = list(query.people)
        self.absent: set[str] = set()
        self.rooms: set[str] = set()
        self.transparent: set[str] = set()
        self.spies: set[str] = set()
        self.distrust: set[tuple[str, ...]] = set()
        self.trust: set[tuple[str, ...]] = set()
        self.impairments: set[tuple[str, str]] = set()
        """A person, and a verb in `IMPAIRMENT_VERBS`."""
        self.initial_places: dict[str, str] = {}
        self.stock: Counter[str] = Counter()
        """How many places are said to hold each thing. One that several hold has no single place to track."""
        self.unaware: set[tuple[int, str]] = set()
        """The index of a description, and a person who has since acted as if they did not know it."""
        self._lines = lines
        self._by_verb: dict[str, list[int]] = defaultdict(list)
        self._revealed_places: dict[str, str] = {}
        self._last_moves: dict[str, int] = {}
        self._actors: set[str] = set()
        self._used_places: set[str] = set()
        self._inspected_places: set[str] = set()
        self._search_targets: dict[str, set[tuple[str, str]]] = defaultdict(set)
        self._attentive: set[str] = set()
        self._first_mentions = {
            person: next((index for index, line in enumerate(lines) if person.split()[-1] in split_words(line.text)), 0)
            for person in query.people
        }

    def list_events(self, *verbs: str) -> list[Statement]:
        return [self.occurrences[index].event for index in self.list_indices(*verbs)]

    def list_indices(self, *verbs: str) -> list[int]:
        return sorted(index for verb in verbs for index in self._by_verb[verb])

    def is_flashback(self, index: int) -> bool:
        """Whether the sentence of occurrence `index` dates it before the story's present."""
        occurrence = self.occurrences[index]
        noun = re.escape(occurrence.event.slots["T"].split()[-1])
        # In "She hides the key that Sam had left out", the earlier time is not that of the hiding.
        relative_clause = rf"\b{noun}s?(?:,? which| that| I| s?he| they| we| [A-Z]\w+)\b[^,;]*"
        return bool(_EARLIER_TIME.search(re.sub(relative_clause, "", self._lines[occurrence.line].text)))

    def is_searching(self, person: str) -> bool:
        """Whether the person has shown that they do not know where things are."""
        targets = self._search_targets[person]
        visited = {target for verb, target in targets if verb == "go"}
        return len(visited) > 1 or any(
            verb in ("look", "close", "see", "unsure") or (verb == "pass" and target in self.query.things)
            for verb, target in targets
        )

    def add(self, event: Statement, line: int) -> int:
        """Record an event. Returns the index of the first occurrence that must be replayed, at most the new one's."""
        index = len(self.occurrences)
        self.occurrences.append(Occurrence(event, line))
        self._by_verb[event.verb].append(index)
        is_revised = [self._add_standing_facts(event), self._add_initial_places(event, index)]
        revised_indices = [
            *apply_notice(self.occurrences, index, self._lines, self._is_exact),
            *self._mark_strangers(event),
            *self._mark_seekers(index),
            self.add_search(event),
        ]
        if place := event.slots.get("L"):
            self._used_places.add(place)
            if event.verb in ("look", "see", "clear"):
                self._inspected_places.add(place)
        return 0 if any(is_revised) else min(index, *revised_indices)

    def add_search(self, event: Statement) -> int:
        """Update `unaware` for an event, which may be the next one. Returns the first index that this changes."""
        actor = event.slots.get("P", "")
        if event.verb in ("saw", "spied", "watch", "spy"):
            self._attentive.add(actor)
        elif event.verb in ("go", "look", "pass", "close", "see", "unsure"):
            self._search_targets[actor].add((event.verb, event.args[-1]))
        seekers = {claim.args[0] for claim in self.query.claims if claim.verb == "wants"} - self.query.believers
        unaware = {
            (index, person)
            for index in self._by_verb["in"]
            if (thing := self.occurrences[index].event.args[0]) in self.query.things
            for person in (self.query.believers | seekers) - self._attentive
            if (self.is_searching(person) if person in seekers else self._is_unaware(person, thing, index))
        }
        changed = unaware ^ self.unaware
        self.unaware = unaware
        return min((index for index, _ in changed), default=len(self.occurrences))

    def _is_unaware(self, person: str, thing: str, index: int) -> bool:
        """Whether, with the thing unmoved since `index`, the person looked elsewhere or had been told otherwise."""
        if self._last_moves.get(thing, -1) > index:
            return False
        place = self.occurrences[index].event.args[1]
        moves = [(verb, target) for verb, target in self._search_targets[person] if verb in ("go", "look", "pass")]
        messages = (self.occurrences[other].event for other in self._by_verb["tell"] if other < index)
        return any((target == place) == (verb == "pass") for verb, target in moves) or any(
            message.args[1:3] == (person, thing) and message.args[3] != place for message in messages
        )

    def _add_standing_facts(self, event: Statement) -> bool:
        """Returns whether one of the new facts bears on earlier events."""
        newcomers = [person for person in dict.fromkeys(event.people) if person not in self.people]
        self.people += newcomers
        is_revised = bool(newcomers)
        actor = event.slots.get("P")
        if (
            actor
            and actor not in self._actors
            and event.verb not in ("want", "unsure", "doubt", "trust", *IMPAIRMENT_VERBS)
        ):
            self._actors.add(actor)
            if event.verb == "enter" and not event.implied:
                self.absent.add(actor)
                is_revised = True
        if (room := event.slots.get("R")) and room not in self.rooms:
            self.rooms.add(room)
            is_revised |= room in self._used_places
        if event.verb in ("container", "surface"):
            self.place_rooms[event.args[0]] = event.args[1]
            is_revised |= event.args[0] in self._used_places
        elif event.verb in _SPYING_VERBS:
            self.spies.add(event.args[0])
        elif event.verb == "clear" and event.args[0] not in self.transparent:
            self.transparent.add(event.args[0])
            is_revised = True
        elif event.verb == "doubt" and event.args not in self.distrust:
            self.distrust.add(event.args)
            is_revised = True
        elif event.verb == "trust" and event.args not in self.trust:
            self.trust.add(event.args)
            is_revised = True
        elif event.verb in IMPAIRMENT_VERBS:
            self.impairments.add((event.args[0], event.verb))
            is_revised = True
        return is_revised

    def _add_initial_places(self, event: Statement, index: int) -> bool:
        """A thing was always where the story first reveals it. Returns whether that affects earlier events."""
        thing = event.slots.get("T", "")
        if event.verb not in ("in", "hidden", "holds", "see", "take", "put", "label"):
            return False
        if event.verb == "holds":
            self.stock[thing] += 1
        if thing not in self._last_moves and event.verb != "label":
            if event.verb == "put":  # Until it is moved, it is where someone believed it to be.
                place = next((belief.args[2] for belief in self.list_events("think") if belief.args[1] == thing), None)
            else:
                place = event.slots.get("L") or self._infer_source(event.args[0], thing)
            if place:
                self._revealed_places.setdefault(thing, place)
        if event.verb in ("put", "take"):
            self._last_moves[thing] = index
        places = {name: place for name, place in self._revealed_places.items() if self.stock[name] < 2}
        if labels := self.list_events("label"):  # With nothing said against it, a label is right.
            filled = {*self._revealed_places.values(), *(move.args[2] for move in self.list_events("put"))}
            for place, name in (label.args for label in labels):
                if place not in filled and name not in self._last_moves:
                    places.setdefault(name, place)
        changes = places.items() ^ self.initial_places.items()
        self.initial_places = places
        if event.verb in ("in", "hidden", "see", "take") and changes == {(thing, event.slots.get("L"))}:
            return event.slots["L"] in self._inspected_places or thing in self._used_places
        return bool(changes)

    def _infer_source(self, person: str, thing: str) -> str | None:
        """Return where the taker had just been, or else where they were told it was, unless they had tried there."""
        moves = [event for event in self.list_events("go", "look", "enter") if event.args[0] == person]
        if moves and moves[-1].verb != "enter":
            return moves[-1].args[1]
        hints = [message.args[3] for message in self.list_events("tell") if message.args[1:3] == (person, thing)]
        if not hints:
            return None
        other_rooms = self.rooms - {moves[-1].args[-1]} if moves else set()
        is_tried = any(move.args[1:] == (hints[-1],) for move in moves)
        is_in_other_room = any(set(room.split()) <= set(hints[-1].split()) for room in other_rooms)
        return ELSEWHERE if is_tried or is_in_other_room else hints[-1]

    def _mark_strangers(self, event: Statement) -> list[int]:
        """Someone whom the story has not yet named did not see a labelled container filled, unless it says so."""
        if event.verb not in ("put", "in", "label") or not self._by_verb["label"]:
            return []
        labelled = {label.args[0] for label in self.list_events("label")}
        revised = []
        for index in self.list_indices("put", "in"):
            occurrence = self.occurrences[index]
            for person, line in self._first_mentions.items():
                if (
                    occurrence.line < line
                    and occurrence.event.args[-1] in labelled
                    and person not in occurrence.notices
                ):
                    occurrence.notices[person] = "missed"
                    revised.append(index)
        return revised

    def _mark_seekers(self, index: int) -> list[int]:
        """Someone who asks where a thing is, or wants one that was put away earlier, did not see it placed."""
        event = self.occurrences[index].event
        thing = event.slots.get("T")
        if event.verb == "put" and self.is_flashback(index):
            seekers = [want.args[0] for want in self.list_events("want", "ask") if want.args[-1] == thing]
            placements = [index]
        elif event.verb == "ask":
            seekers = [event.args[0]]
            # What they knew before they last left or handled it stands.
            own = self.list_indices("put", "take", "see", "look", "leave", "blind")
            start = max((n for n in own if self.occurrences[n].event.args[0] == event.args[0]), default=-1)
            placements = [n for n in self.list_indices("put", "take", "in") if n > start]
            if self._get_holder(thing) == event.args[1]:  # One may ask for a thing that one saw someone take.
                return []
        else:
            return []
        revised = []
        for placement in placements:
            occurrence = self.occurrences[placement]
            for person in set(seekers) - self._attentive - occurrence.notices.keys() - set(occurrence.event.args):
                if occurrence.event.slots["T"] == thing:
                    occurrence.notices[person] = "missed"
                    revised.append(placement)
        return revised

    def _get_holder(self, thing: str | None) -> str | None:
        """Return who last took `thing`, or else where or to whom it was last put."""
        if thing not in self._last_moves:
            return None
        move = self.occurrences[self._last_moves[thing]].event
        return move.args[0] if move.verb == "take" else move.args[2]


def apply_notice(occurrences: Sequence[Occurrence], index: int, lines: Sequence[Line], is_exact: bool) -> list[int]:
    """If occurrence `index` is a notice, add it to the occurrences that it is about, and return their indices.

    A spy misses nothing, unless that is literal. If the doer notices something next, it is the spy.
    """
    event = occurrences[index].event
    if event.verb not in NOTICE_VERBS:
        return []
    person = event.args[0]
    is_literal_miss = event.verb == "missed" and (is_exact or lines[occurrences[index].line].edited)
    spies = (own.event.args[0] for own in occurrences[:index] if own.event.verb in _SPYING_VERBS)
    if event.verb == "missed" and not is_literal_miss and person in spies:
        return []
    revised = find_noticed(occurrences, index, person, includes_line=not is_literal_miss)
    for other in revised:
        occurrences[other].notices[person] = event.verb
    if index and event.verb == "saw" and (previous := occurrences[index - 1].event).verb == "spied":
        for other in find_noticed(occurrences, index - 1, previous.args[0]):
            if occurrences[other].event.args[0] == person:
                occurrences[other].notices[previous.args[0]] = "saw"
                revised.append(other)
    return revised


def find_noticed(occurrences: Sequence[Occurrence], end: int, person: str, includes_line: bool = True) -> list[int]:
    """Return the index of the last observable event before `end` by someone else, then of the taking that led to it.

    With `includes_line`, also whatever else they did in that sentence.
    """
    found: list[int] = []
    for index in reversed(range(end)):
        event = occurrences[index].event
        if event.verb not in OBSERVABLE_VERBS or event.args[0] == person or event.implied:
            continue
        if found:
            last = occurrences[found[0]]
            is_taking = event.verb == "take" and event.args[1] == last.event.slots.get("T")
            is_same_action = is_taking or (includes_line and occurrences[index].line == last.line)
            if not (is_same_action and event.args[0] == last.event.args[0]):
                break
        found.append(index)
    return found
