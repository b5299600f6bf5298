"""An episode as a language model reads it under one hypothesis. The experts were trained on this wording.

    Could be in: fridge, stove
    Looking for: apple
    Steps: bedroom, kitchen, fridge, open (apple inside), apple taken,

The text is causal, so one pass scores every step. It is terse, because time goes with its length, and it
never negates: base models echo any place that a prompt names, so a ruled-out place is left off the list.
"""

from collections.abc import Sequence

from tomdemo.inference.transcripts import Transcript, Turn
from tomdemo.records.search import Action, Episode, MentalState
from tomdemo.world.search.state import SearchState


def find_disputed_places(mental_states: Sequence[MentalState]) -> frozenset[int]:
    """Return the places that some hypothesis rules out. If there are any, every rival's prompt lists places too."""
    return frozenset(state.belief.place for state in mental_states if state.belief and not state.belief.inside)


def write_transcript(
    episode: Episode,
    states: Sequence[SearchState],
    candidates: Sequence[Sequence[Action]],
    mental_state: MentalState,
    disputed_places: frozenset[int] = frozenset(),
) -> Transcript:
    continuations = write_continuations(episode, states, mental_state.goal)
    turns = tuple(
        Turn(tuple(write_phrase(episode, action) for action in actions), continuation)
        for actions, continuation in zip(candidates, continuations, strict=True)
    )
    return Transcript(write_header(episode, states[0], mental_state, disputed_places), turns)


def write_header(episode: Episode, start: SearchState, mental_state: MentalState, disputed: frozenset[int]) -> str:
    lines = []
    if possible_places := _format_possible_places(episode, mental_state, disputed):
        lines.append(f"Could be in: {possible_places}")
    lines.append(f"Looking for: {mental_state.goal}")
    if rooms := episode.list_rooms_showing(mental_state.goal):
        lines.append(f"Left out in: {', '.join(rooms)}")
    lines.append(f"Steps: {episode.start}{_format_sighting(episode, start, mental_state.goal)},")
    return "\n".join(lines)


def write_continuations(episode: Episode, states: Sequence[SearchState], goal: str) -> list[str]:
    """Return the text that tells each step, with any sighting of `goal`."""
    return [
        f" {_format_action(episode, step.action)}{_format_sighting(episode, after, goal)},"
        for step, after in zip(episode.steps, states[1:], strict=True)
    ]


def write_phrase(episode: Episode, action: Action) -> str:
    return f" {_format_action(episode, action)},"


def _format_possible_places(episode: Episode, mental_state: MentalState, disputed: frozenset[int]) -> str:
    belief = mental_state.belief
    if belief and belief.inside:
        return f"{_format_place(episode, belief.place)} ({episode.places[belief.place].room})"
    if not disputed:
        return ""
    listed = [index for index, place in enumerate(episode.places) if place.container or index in disputed]
    # Disputed places go last, so that rival transcripts share the rest of the list.
    listed.sort(key=lambda index: index in disputed)
    return ", ".join(_format_place(episode, index) for index in listed if not (belief and belief.place == index))


def _format_place(episode: Episode, index: int) -> str:
    return episode.get_place_name(index) if episode.places[index].container else episode.places[index].label


def _format_action(episode: Episode, action: Action) -> str:
    if action.place is None:
        return str(action.room)
    if action.verb == "approach":
        return _format_place(episode, action.place)
    return f"{action.item} taken" if action.verb == "take" else action.verb


def _format_sighting(episode: Episode, state: SearchState, goal: str) -> str:
    places = state.list_sightings(episode, goal)
    if not places:
        return ""
    if state.opened:
        return f" ({goal} inside)"
    return f" ({goal} on {' and '.join(_format_place(episode, place) for place in places)})"
