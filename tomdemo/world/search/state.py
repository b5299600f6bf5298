"""The state before each step: where the agent is, what they have seen, and what they could do next."""

from dataclasses import dataclass, replace
from functools import lru_cache

from tomdemo.records.search import Action, Episode, SearchStep

_get_action = lru_cache(maxsize=4096)(Action)
"""Candidates repeat at every step, and validating each again costs more than the rest of the step."""


@dataclass(frozen=True)
class SearchState:
    """The contents of `seen` places have been in view. `revealed` places came into view with the last step."""

    room: str
    at: int | None = None
    opened: bool = False
    seen: frozenset[int] = frozenset()
    revealed: tuple[int, ...] = ()
    taken: frozenset[tuple[int, str]] = frozenset()

    def holds(self, episode: Episode, place: int, item: str) -> bool:
        return episode.places[place].holds(item) and (place, item) not in self.taken

    def carries(self, item: str) -> bool:
        return any(item == held for _, held in self.taken)

    def list_sightings(self, episode: Episode, item: str) -> list[int]:
        """Return the places where `item` has just come into view."""
        return [place for place in self.revealed if self.holds(episode, place, item)]


def enter_room(episode: Episode, room: str, before: SearchState | None = None) -> SearchState:
    before = before or SearchState(room)
    in_view = tuple(index for index, place in enumerate(episode.places) if place.room == room and place.is_in_view)
    return SearchState(room, seen=before.seen.union(in_view), revealed=in_view, taken=before.taken)


def apply_step(episode: Episode, before: SearchState, step: SearchStep) -> SearchState:
    action = step.action
    if action.place is None:
        return enter_room(episode, action.room or before.room, before)
    after = replace(before, revealed=())
    revealing = replace(after, seen=before.seen | {action.place}, revealed=(action.place,))
    if action.verb == "approach":
        return replace(
            revealing if episode.places[action.place].unnoticed and step.finished else after, at=action.place
        )
    if action.verb == "open" and step.finished:
        return replace(revealing, opened=True)
    if action.item is not None:
        return replace(after, taken=before.taken | {(action.place, action.item)})
    return replace(after, opened=False)


def list_states(episode: Episode) -> list[SearchState]:
    """Return the state at the start, then the state after each step."""
    states = [enter_room(episode, episode.start)]
    for step in episode.steps:
        states.append(apply_step(episode, states[-1], step))
    return states


def list_candidates(episode: Episode, state: SearchState) -> tuple[Action, ...]:
    """Return the available actions. They are the same under every hypothesis, so likelihoods can be compared."""
    actions = []
    if state.at is not None:
        place = episode.places[state.at]
        if place.container:
            actions.append(_get_action(verb="close" if state.opened else "open", place=state.at))
        if state.opened or not place.container:
            items = [item.name for item in place.items if (state.at, item.name) not in state.taken]
            actions += [_get_action(verb="take", place=state.at, item=item) for item in items]
    if not state.opened:
        nearby = [index for index, place in enumerate(episode.places) if place.room == state.room]
        actions += [_get_action(verb="approach", place=index) for index in nearby if index != state.at]
        actions += [_get_action(verb="enter", room=room.name) for room in episode.rooms if room.name != state.room]
    return tuple(actions)
