"""The timing of an episode's steps, and the facts visible after each."""

from typing import TypedDict

from tomdemo.errors import RefusalError
from tomdemo.records.search import Episode
from tomdemo.world.search.state import SearchState, list_candidates, list_states
from tools.rendering.staging import BUNDLED_STAGING, Staging

_ACTION_SECONDS = {"approach": 1.7, "open": 1.9, "close": 1.3, "take": 2.2}
_LEAD_IN_SECONDS = 0.7
_LEAD_OUT_SECONDS = 0.4
_SURFACE_PAUSE_SECONDS = 1.4
"""The pause after approaching a surface."""


class GroundTruthStep(TypedDict):
    """`visible` has the facts about the current place and the held item at `end`. Times are in seconds."""

    start: float
    end: float
    action: str
    object: str
    place: str
    visible: list[str]


def compute_step_boundaries(episode: Episode, staging: Staging = BUNDLED_STAGING) -> list[float]:
    """Return each step's start time and then the last step's end time, in seconds."""
    times = [_LEAD_IN_SECONDS]
    for action, state in zip((step.action for step in episode.steps), list_states(episode), strict=False):
        if action.place is None or action not in list_candidates(episode, state):
            raise RefusalError(f"The step '{episode.describe_action(action)}' cannot be shown at that point.")
        speed = staging.walking_speed if action.verb == "approach" else staging.action_speed
        seconds = _ACTION_SECONDS[action.verb]
        if action.verb == "approach" and not episode.places[action.place].container:
            seconds += _SURFACE_PAUSE_SECONDS
        times.append(round(times[-1] + seconds / speed, 1))
    return times


def compute_duration(episode: Episode, staging: Staging = BUNDLED_STAGING) -> float:
    return compute_step_boundaries(episode, staging)[-1] + _LEAD_OUT_SECONDS


def build_ground_truth(episode: Episode, staging: Staging = BUNDLED_STAGING) -> list[GroundTruthStep]:
    times = compute_step_boundaries(episode, staging)
    steps = []
    held_item = None
    for step, state, start, end in zip(episode.steps, list_states(episode)[1:], times, times[1:], strict=False):
        assert state.at is not None
        action = step.action
        place = episode.places[state.at]
        held_item = action.item or held_item
        visible = _list_visible_facts(episode, state, state.at) + ([f"Holding({held_item})"] if held_item else [])
        verb = "walk" if action.verb == "approach" else action.verb
        target = action.item or place.kind
        steps.append(
            GroundTruthStep(start=start, end=end, action=verb, object=target, place=place.room, visible=visible)
        )
    return steps


def _list_visible_facts(episode: Episode, state: SearchState, place_index: int) -> list[str]:
    place = episode.places[place_index]
    items = [item.name for item in place.items if state.holds(episode, place_index, item.name)]
    if not place.container:
        return [f"On({item}, {place.kind})" for item in items]
    content_facts = [f"In({item}, {place.kind})" for item in items]
    return [f"Open({place.kind})", *content_facts] if state.opened else [f"Closed({place.kind})"]
