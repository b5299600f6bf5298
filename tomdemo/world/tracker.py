"""Track the truth and each belief frame, event by event.

1. An event's witnesses are those in its room who can perceive, and anyone said to have noticed it.
2. The frame (a, b, ...) is updated if a is a witness and all the others witness it openly.
3. Looking shows a place's contents to the looker alone. Hearers believe what they are told unless they distrust the
   speaker, or were told otherwise by someone whom they trust. A label convinces whoever knows no better.
4. Someone who cannot read, hear or see misses what needs that ability, and everyone knows it.
"""

from collections.abc import Sequence
from copy import copy
from typing import NamedTuple

from tomdemo.records.statements import EVERYONE, Line, Statement
from tomdemo.world.background import Background, Occurrence
from tomdemo.world.frames import TRUTH, BeliefFrame, FrameKey, get_frame_key
from tomdemo.world.query import Query

Witnesses = dict[str, bool]
"""Who perceives an event, and whether the others can tell that they do."""
_PRESENCE = {"leave": "away", "blind": "not watching", "watch": "watching", "spy": "spying"}


class Conflict(NamedTuple):
    """A thing turned up, in the sentence `line`, where no one had moved it from `place`."""

    line: int
    thing: str
    place: str


class WorldState:
    """Only the truth, each person's own belief and the frames that the query needs are kept."""

    def __init__(self, background: Background) -> None:
        self._background = background
        asked = (get_frame_key(claim) for claim in background.query.claims if claim.verb in ("expects", "credits"))
        nested = {key[start:end] for key in asked for end in range(len(key) + 1) for start in range(end)}
        keys = sorted({(person,) for person in background.people} | nested, key=len)
        labels = background.query.implicit_labels
        self.frames = {
            key: BeliefFrame(labels={} if any(self._has_impairment(p, "sightless") for p in key) else dict(labels))
            for key in keys
        }
        self.frames[TRUTH] = BeliefFrame(dict(background.initial_places))
        self.first_places = dict(background.initial_places)
        self.presence = {person: "away" if person in background.absent else "here" for person in background.people}
        self.rooms: dict[str, str | None] = {}
        self._scene_room: str | None = None
        """The room that was last entered, which a description of things is taken to be about."""
        self.witnesses: list[str] = []
        self.conflicts: tuple[Conflict, ...] = ()
        self._distrust = frozenset(background.distrust)
        self._own_keys: set[FrameKey] = set()

    @property
    def truth(self) -> dict[str, str]:
        return self.frames[TRUTH].places

    def get_frame(self, key: FrameKey) -> BeliefFrame:
        return self.frames.get(key) or BeliefFrame()

    def list_enclosing(self, place: str | None) -> list[str]:
        """Return the place, and whatever it is in."""
        chain: list[str] = []
        while place and place not in chain:
            chain.append(place)
            place = self.truth.get(place)
        return chain

    def apply(self, index: int) -> WorldState:
        """Return the state after the background's occurrence `index`. Unchanged frames are shared with this state."""
        state = copy(self)
        state.frames = dict(self.frames)
        state.presence = dict(self.presence)
        state.rooms = dict(self.rooms)
        state.witnesses = []
        state._own_keys = set()
        occurrence = self._background.occurrences[index]
        unaware = {person: "missed" for other, person in self._background.unaware if other == index}
        state._apply_occurrence(Occurrence(occurrence.event, occurrence.line, unaware | occurrence.notices))
        for key in state._own_keys:
            state.frames[key].record_first_places()
        return state

    def _has_impairment(self, person: str, *verbs: str) -> bool:
        return any((person, verb) in self._background.impairments for verb in verbs)

    def _apply_occurrence(self, occurrence: Occurrence) -> None:
        event = occurrence.event
        verb, slots = event.verb, event.slots
        actor, thing, place = (slots.get(slot, "") for slot in "PTL")
        if verb in ("put", "take", "look", "see", "go") and actor in self.presence:
            self.presence[actor] = "here"
            self.rooms[actor] = self._background.place_rooms.get(place) or self.rooms.get(actor)
        is_found = verb in ("in", "see", "take") and place and place not in self._background.rooms
        is_elsewhere = self.truth.get(thing, actor) != actor and place not in self.list_enclosing(thing)
        if is_found and is_elsewhere and self._background.stock[thing] < 2:
            self.conflicts += (Conflict(occurrence.line, thing, self.truth[thing]),)
        match verb:
            case "enter" | "start":
                self.presence[actor] = "here"
                self.rooms[actor] = self._scene_room = slots.get("R")
            case "leave" | "blind" | "watch" | "spy":
                self.presence[actor] = _PRESENCE[verb]
            case "in" | "put" | "take" | "hidden":
                present = self._find_present(place, actor) if verb != "hidden" else {}
                if verb == "take" and place:
                    self._move_thing(thing, place, [])
                keys = self._list_updated(occurrence, present, actor, place)
                if verb == "take" and self._is_initial_believer(actor):
                    keys = [key for key in keys if key != (actor,)]
                self._move_thing(thing, actor if verb == "take" else place, keys)
            case "look" | "see":
                if verb == "see":
                    self._move_thing(thing, place, [])
                if not self._is_initial_believer(actor):
                    self._apply_look(occurrence, actor, place)
            case "tell" | "deny":
                self._apply_message(occurrence, actor, slots["Q"], thing, place)
            case "label":
                readers = {p: True for p in self.presence if not self._has_impairment(p, "illiterate", "sightless")}
                for key in self._list_updated(occurrence, readers):
                    self._edit_frame(key).labels[place] = thing
            case "think":
                for key in self.frames:
                    if key == (actor,) or (key[-1:] == (actor,) and thing not in self.frames[key].places):
                        self._edit_frame(key).set_place(thing, place)
            case "unsure" if (actor,) in self.frames:
                self._edit_frame((actor,)).places.pop(thing, None)
        for container in self._background.transparent:
            for key in self._list_keys(self._find_present(container, "")):
                self._edit_frame(key).set_contents(container, self.frames[TRUTH].list_contents(container))

    def _is_initial_believer(self, person: str) -> bool:
        """Whether the question is about `person`'s belief before a search, which what they find must not change."""
        return self._background.query.is_initial and person in self._background.query.believers

    def _edit_frame(self, key: FrameKey) -> BeliefFrame:
        if key not in self._own_keys:
            self._own_keys.add(key)
            self.frames[key] = self.frames[key].copy()
        return self.frames[key]

    def _move_thing(self, thing: str, place: str, keys: list[FrameKey]) -> None:
        if thing not in self.first_places:
            self.first_places = self.first_places | {thing: place}
        for key in (TRUTH, *keys):
            self._edit_frame(key).set_place(thing, place)

    def _apply_look(self, occurrence: Occurrence, actor: str, place: str) -> None:
        """Onlookers see the looking, and take it to show what they themselves believe is there."""
        present = self._find_present(place, actor) | {actor: True}
        onlookers = {
            person: is_open for person, is_open in present.items() if occurrence.notices.get(person) != "missed"
        }
        for key in self._list_updated(occurrence, {}, actor):
            self._edit_frame(key).set_contents(place, self.frames[TRUTH].list_contents(place))
        for key in self._list_keys(onlookers):
            if len(key) > 1 and key[-1] == actor:
                self._edit_frame(key).set_contents(place, self.frames[key[:-1]].list_contents(place))

    def _apply_message(self, occurrence: Occurrence, speaker: str, hearer: str, thing: str, place: str) -> None:
        is_denial = occurrence.event.verb == "deny"
        addressees = self._find_nearby("", speaker) if hearer == EVERYONE else {hearer: True}
        hearers = {p: is_open for p, is_open in addressees.items() if not self._has_impairment(p, "deaf")}
        trust = self._background.trust
        for person in self._background.spies.intersection(hearers):  # A spy who is told otherwise knows it is a lie.
            if self.get_frame((person,)).places.get(thing) == self.truth.get(thing) != place:
                self._distrust |= {(person, speaker)}
        for key in self._list_updated(occurrence, hearers, speaker):
            if key[-1] == speaker and (len(key) == 1 or (key[-2], speaker) in self._distrust):
                continue
            frame = self._edit_frame(key)
            if (key[-1], speaker) in self._distrust and speaker not in key:
                if not is_denial:
                    frame.ruled_out.add((thing, place))
            elif (key[-1], speaker) not in trust and any(
                (key[-1], frame.sources.get(name)) in trust
                for name in (thing, *frame.list_contents(place))
                if name == thing or name in self._background.query.things
            ):
                continue
            elif is_denial:
                frame.rule_out(thing, place)
            else:
                frame.set_place(thing, place)
                frame.sources[thing] = speaker

    def _find_present(self, place: str, actor: str) -> Witnesses:
        """Return those who can see an event at `place`."""
        nearby = self._find_nearby(place, actor)
        return {person: is_open for person, is_open in nearby.items() if not self._has_impairment(person, "sightless")}

    def _find_nearby(self, place: str, actor: str) -> Witnesses:
        enclosing = (self._background.place_rooms.get(name, name) for name in self.list_enclosing(place))
        default_room = self.rooms.get(actor) if actor else self._scene_room
        room = next((name for name in enclosing if name in self._background.rooms), default_room)
        return {
            person: presence != "spying"
            for person, presence in self.presence.items()
            if presence in ("watching", "spying")
            or (presence == "here" and (not room or self.rooms.get(person) in (None, room)))
        }

    def _list_updated(self, occurrence: Occurrence, present: Witnesses, *parties: str) -> list[FrameKey]:
        """Set `witnesses` from those `present`, the event's `parties` and its notices, and return their frames."""
        notices = occurrence.notices
        witnesses = present | {person: True for person in parties if person in self.presence}
        witnesses |= {person: verb == "saw" for person, verb in notices.items()}
        witnesses = {person: is_open for person, is_open in witnesses.items() if notices.get(person) != "missed"}
        self.witnesses = list(witnesses)
        return self._list_keys(witnesses)

    def _list_keys(self, witnesses: Witnesses) -> list[FrameKey]:
        return [key for key in self.frames if key and key[0] in witnesses and all(map(witnesses.get, key[1:]))]


class BeliefTracker:
    """`states[i]` is the world before occurrence i, under everything that has been told so far."""

    def __init__(self, query: Query, lines: Sequence[Line], is_exact: bool) -> None:
        self.background = Background(query, lines, is_exact)
        self.revision_count = 0
        self._states: list[WorldState] = []

    @property
    def state(self) -> WorldState:
        return self.get_state(len(self.background.occurrences))

    def get_state(self, index: int) -> WorldState:
        """Return the world before occurrence `index`."""
        if not self._states:
            self._states.append(WorldState(self.background))
        while len(self._states) <= index:
            self._states.append(self._states[-1].apply(len(self._states) - 1))
        return self._states[index]

    def add(self, event: Statement, line: int) -> None:
        self._invalidate_states(self.background.add(event, line))

    def anticipate_event(self, event: Statement) -> None:
        """Apply what the next event shows about its actor's knowledge, before the steps that it implies are added."""
        self._invalidate_states(self.background.add_search(event))

    def _invalidate_states(self, index: int) -> None:
        kept_count = index + 1 if index else 0
        if kept_count < len(self._states):
            self.revision_count += 1
            del self._states[kept_count:]
