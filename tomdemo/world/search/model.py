"""Follow the queried person through a scenario's events, and turn what they do into searches."""

from collections.abc import Iterator
from dataclasses import replace

from tomdemo.records.search import Action, Belief, Episode, MentalState, SearchStep
from tomdemo.records.statements import Statement
from tomdemo.world.frames import BeliefFrame
from tomdemo.world.search.factors import Move, Search
from tomdemo.world.search.hypotheses import SearchHypotheses
from tomdemo.world.search.setting import UNNAMED_ROOM, Setting
from tomdemo.world.tracker import BeliefTracker

_OPENING_VERBS = ("go", "look", "reach", "close", "pass")
_FINDING_VERBS = ("see", "take")


class SearchModel:
    """For each event, add everything that `expand_event` yields to the tracker, calling `apply` after each.

    Rooms are modelled only in a declared setting. Otherwise every place is in one room.
    """

    def __init__(self, tracker: BeliefTracker, hypotheses: SearchHypotheses) -> None:
        self.hypotheses = hypotheses
        self.setting = Setting()
        self._tracker = tracker
        self._subject = hypotheses.subject
        self._room: str | None = None
        self._at: str | None = None
        self._is_open = False
        self._is_finished = False
        self._is_move = False
        self._target: str | None = None
        self._searches: list[tuple[int, Search]] = []
        """Those that have ended, each with the index of its first occurrence."""
        self._moves: list[Move] = []
        self._taken: set[tuple[str, str]] = set()
        self._first_step = 0
        self._first_occurrence = 0
        self._start_room = UNNAMED_ROOM

    @property
    def is_heading_somewhere(self) -> bool:
        """Whether the last move chose between places, and has not yet shown what is there."""
        if not self._moves:
            return False
        last = self._moves[-1].search_step
        return last is None or not last.finished or (last.action.verb == "approach" and self._is_at_container())

    def _is_at_container(self) -> bool:
        return self._at is not None and self.setting.places[self._at].container

    def list_searches(self) -> list[Search]:
        """Return the searches that bear on the query. One that began with a definite belief says nothing about it."""
        current = [(self._first_occurrence, self._build_search())] if self._moves else []
        return [
            search
            for index, search in (*self._searches, *current)
            if self.hypotheses.is_goal_query or not self._get_frame(index).locate_thing(self.hypotheses.goals[0])
        ]

    def expand_event(self, event: Statement) -> Iterator[Statement]:
        """Yield the actions that the event needs but the story leaves out, and then the event."""
        self._is_move = self._is_search_event(event)
        if self._is_move:
            for belief in filter(None, self.hypotheses.beliefs):
                self.setting.add_place(belief.args[2], self._get_room())
            self._target = self._add_target(event)
            for verb, name in self._generate_prerequisites(event):
                yield Statement(verb=verb, args=(self._subject, name), implied=True)
        yield event

    def apply(self, event: Statement, step: int) -> None:
        if self._is_move:
            if not self._is_finished:
                self._apply_action(event, step)
            return
        self._apply_description(event)
        thing = event.slots.get("T")
        index = len(self._tracker.background.occurrences)
        # A search that has shown the initial belief stays as it was, whatever is taken afterwards.
        if not step or thing not in self.hypotheses.goals or (self._is_finished and event.verb == "take"):
            return
        is_informed = self._get_frame(index - 1).locate_thing(thing) != self._get_frame(index).locate_thing(thing)
        if event.verb in ("put", "take") or (is_informed and self._moves):
            self._end_search(step)
        if is_informed and not self.hypotheses.is_goal_query:
            self._searches.clear()
        if event.verb in ("put", "take"):
            self._move_item(thing, event.args[2] if event.verb == "put" else None)

    def _get_frame(self, occurrence_index: int) -> BeliefFrame:
        return self._tracker.get_state(occurrence_index).get_frame((self._subject,))

    def _get_room(self) -> str:
        if self._room is None and self.setting.rooms:
            return self.setting.rooms[0]
        return self._room or UNNAMED_ROOM

    def _is_search_event(self, event: Statement) -> bool:
        if event.slots.get("P") != self._subject or self._is_finished:
            return False
        is_travel = event.verb == "enter" and len(event.args) == 2
        if self._moves:
            return is_travel or event.verb in (*_OPENING_VERBS, *_FINDING_VERBS, "leave")
        is_walk = is_travel and (event.args[1] in self.setting.places or bool(self._room and self.setting.is_declared))
        if self.hypotheses.is_goal_query:
            return is_walk or event.verb in (*_OPENING_VERBS, *_FINDING_VERBS)
        is_certain = self._tracker.state.get_frame((self._subject,)).locate_thing(self.hypotheses.goals[0])
        finds_other = event.verb == "see" and event.args[1] != self.hypotheses.goals[0]
        return (is_walk or finds_other or event.verb in _OPENING_VERBS) and not is_certain

    def _add_target(self, event: Statement) -> str | None:
        """Return the place that the event is at or about, after adding it and any thing found there to the setting."""
        setting = self.setting
        if event.verb == "leave":
            return None
        name = event.args[1]
        is_thing = event.verb in _FINDING_VERBS or (name not in setting.places and self._is_thing(name))
        if not self._moves and self._room is None and setting.is_declared:
            first_place = setting.places.get(event.args[-1])
            self._room = first_place.room if first_place else self._get_room()
        if not is_thing:
            if name not in setting.places and (
                event.verb == "enter" or (setting.is_declared and name in setting.rooms)
            ):
                return None
            setting.add_place(name, self._get_room())
            return name
        holders = [place for place in setting.find_item(name) if (place, name) not in self._taken]
        place = (
            event.args[2] if len(event.args) == 3 else self._at if self._at in holders else next(iter(holders), None)
        )
        if place is None:
            place = self._at if self._at and self._is_open else setting.add_spot(self._get_room())
        setting.add_place(place, self._get_room())
        setting.add_item(place, name)
        return place

    def _is_thing(self, name: str) -> bool:
        return name in self.hypotheses.goals or bool(self.setting.find_item(name))

    def _generate_prerequisites(self, event: Statement) -> Iterator[tuple[str, str]]:
        """The agent's state is read again after each action that is yielded."""
        target, verb = self._target, event.verb
        place = self.setting.places[target] if target else None
        if self._is_redundant(event) or (verb == "pass" and target == event.args[1] and not self._is_open):
            return
        if self._at and self._is_open and (target != self._at or (verb == "pass" and target == event.args[1])):
            yield "close", self._at
        if not (target and place) or (verb == "pass" and target == event.args[1]):
            return
        if place.room != self._get_room():
            yield "enter", place.room
        is_approach = verb in ("go", "enter") or (verb in ("look", "see", "reach") and not place.container)
        if target != self._at and not is_approach and not (verb == "pass" and place.is_in_view):
            yield "go", target
        if place.container and not self._is_open and verb in ("close", "take", "pass"):
            yield "look", target

    def _is_redundant(self, event: Statement) -> bool:
        """Whether it repeats a taking, enters the current room, or sees a surface that is already in view."""
        target = self._target
        if target is None:
            return event.verb != "leave" and self.setting.is_declared and event.args[1] == self._get_room()
        place = self.setting.places[target]
        if event.verb == "see" and not place.container:
            index = self.setting.get_index(target)
            visit = SearchStep(action=Action(verb="approach", place=index))
            is_visited = any(move.search_step == visit for move in self._moves)
            return is_visited or (place.is_in_view and place.room == self._get_room())
        return event.verb == "take" and (target, event.args[1]) in self._taken

    def _apply_action(self, event: Statement, step: int) -> None:
        if not self._moves:
            self._first_occurrence = len(self._tracker.background.occurrences) - 1
            self._start_room = self._room = self._get_room()
        is_prerequisite = event.implied and event.args[-1] != self._target and event.verb in ("close", "enter")
        if not is_prerequisite and self._is_redundant(event):
            return
        target = (self._at if event.verb == "close" else None) if is_prerequisite else self._target
        if event.verb == "pass" and target:
            if target == self._at and target != event.args[1]:
                self._finish_step(Action(verb="approach", place=self.setting.get_index(target)))
            self._moves.append(Move(step, excluded=self._list_passed_actions(event.args[1], target)))
        elif target:
            self._act_at_place(event, target, step)
        elif event.verb != "leave" and self.setting.is_declared:
            self._room, self._at = event.args[1], None
            self.setting.add_room(self._room)
            self._add_step(step, Action(verb="enter", room=self._room))
        elif self._at:
            self._moves.append(Move(step, excluded=self._list_passed_actions(self._at, self._at)))

    def _act_at_place(self, event: Statement, target: str, step: int) -> None:
        index = self.setting.get_index(target)
        place = self.setting.places[target]
        is_looking = event.verb in ("look", "see") or (event.implied and not place.container)
        if is_looking and self._tracker.background.query.is_initial and not self.hypotheses.is_goal_query:
            self._is_finished = True
            is_looking = False
        approach = Action(verb="approach", place=index)
        if target != self._at:
            self._at = target
            self._add_step(step, approach, finished=is_looking or not place.unnoticed)
        elif place.unnoticed and (is_looking or event.verb == "take"):
            self._finish_step(approach)
        if event.verb == "take":
            self._taken.add((target, event.args[1]))
            self._add_step(step, Action(verb="take", place=index, item=event.args[1]))
        elif event.verb == "close" and self._is_open:
            self._is_open = False
            self._add_step(step, Action(verb="close", place=index))
        elif event.verb in ("look", "see", "reach") and place.container and not self._is_open:
            self._is_open = is_looking
            opening = Action(verb="open", place=index)
            if not ((last := self._moves[-1].search_step) and last.action == opening):
                self._add_step(step, opening, finished=is_looking)
            elif is_looking:
                self._finish_step(opening)

    def _finish_step(self, action: Action) -> None:
        """If the last step only began `action`, it now reveals the place. Beginning it was the decision."""
        last = self._moves[-1]
        if last.search_step == SearchStep(action=action, finished=False):
            self._moves[-1] = replace(last, search_step=SearchStep(action=action))
            self.setting.version += 1

    def _add_step(self, step: int, action: Action, finished: bool = True) -> None:
        self._moves.append(Move(step, SearchStep(action=action, finished=finished)))

    def _list_passed_actions(self, name: str, target: str) -> frozenset[Action]:
        """Return the actions that passing over `name` rules out. It is `target` itself, or a thing there."""
        index = self.setting.get_index(target)
        items = [item.name for item in self.setting.places[target].items if name in (target, item.name)]
        takings = (Action(verb="take", place=index, item=item) for item in items)
        return frozenset((*takings, Action(verb="approach", place=index), Action(verb="open", place=index)))

    def _apply_description(self, event: Statement) -> None:
        setting, slots = self.setting, event.slots
        thing, place = slots.get("T"), slots.get("L", "")
        if event.verb == "room":
            setting.add_room(slots["R"])
        elif event.verb in ("container", "surface"):
            visited = {move.search_step.action.place for move in self._moves if move.search_step}
            setting.declare_place(event, is_visited=place in setting.places and setting.get_index(place) in visited)
        elif event.verb in ("start", "enter"):
            is_known = setting.is_declared or not setting.rooms
            if slots["P"] == self._subject and "R" in slots and not self._moves and is_known:
                self._room = slots["R"]
                setting.add_room(slots["R"])
        elif thing and place and place not in (*self._tracker.background.rooms, *self._tracker.background.people):
            is_description = event.verb in ("holds", "in", "hidden")
            if is_description or thing in self.hypotheses.goals:
                is_in_view = event.verb in ("holds", "in") and self.hypotheses.is_goal_query
                setting.add_place(place, self._get_room(), is_in_view)
            if is_description or (event.verb == "see" and thing in self.hypotheses.goals):
                setting.add_item(place, thing, event.count)

    def _move_item(self, thing: str, destination: str | None) -> None:
        for place in self.setting.find_item(thing)[:1]:
            self.setting.remove_item(place, thing)
        if destination in self.setting.places:
            self.setting.add_item(destination, thing)

    def _end_search(self, step: int) -> None:
        if self._moves:
            self._searches.append((self._first_occurrence, replace(self._build_search(), end_step=step)))
        for place, thing in self._taken:
            self.setting.remove_item(place, thing)
        self._moves, self._taken = [], set()
        self._at, self._is_open = None, False
        self._first_step = step

    def _build_search(self) -> Search:
        rooms, places = self.setting.build_layout(self._start_room)
        layout = Episode(agent=self._subject.title(), rooms=rooms, places=places, start=self._start_room, steps=())
        hypotheses = zip(self.hypotheses.goals, self.hypotheses.beliefs, strict=True)
        mental_states = tuple(
            MentalState(goal=goal, belief=self._get_belief(goal, claim)) for goal, claim in hypotheses
        )
        key = (self._first_step, self.setting.version, mental_states)
        return Search(key, layout, mental_states, self._first_step, tuple(self._moves))

    def _get_belief(self, goal: str, claim: Statement | None) -> Belief | None:
        """Return the hypothesised belief, or else the tracked one at the start of the search.

        Someone who heads straight off, with no sign of doubt, is taken to know where the story says things are.
        """
        if claim:
            return Belief(place=self.setting.get_index(claim.args[2]), inside=not claim.negated)
        background = self._tracker.background
        frame = self._get_frame(self._first_occurrence)
        place = frame.locate_thing(goal)
        has_doubt = background.is_searching(self._subject) or frame.places or frame.labels or background.stock
        if self.hypotheses.is_goal_query and not has_doubt:
            place = background.initial_places.get(goal)
        return Belief(place=self.setting.get_index(place), inside=True) if place in self.setting.places else None
