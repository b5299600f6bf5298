"""The thought and speech bubbles of a stage."""

from tomdemo.records.plan import Plan
from tomdemo.records.scenes import FloorPlan, FloorState, Snapshot, TrackedPlace
from tomdemo.records.statements import Statement
from tomdemo.views.stage_layout import StageLayout
from tomdemo.views.stage_types import BeliefView, BubbleView, ExpectationView
from tomdemo.views.story_facts import (
    capitalize_first,
    format_location,
    format_name,
    is_false_belief,
)
from tomdemo.world.frames import FrameKey
from tomdemo.world.names import STATE_PREFIX

MIN_NAMED_EXPECTATION = 0.5
"""A searcher's bubble names the place where they most expect their goal if its probability is above this."""
MAX_RULED_OUT_COUNT = 2


def build_thought_bubbles(
    plan: Plan, layout: StageLayout, snapshot: Snapshot, parent: FrameKey = ()
) -> list[BubbleView]:
    """Return a bubble for each tracked frame that extends `parent` by one person."""
    depth = len(parent)
    frames = (tracked.frame for tracked in snapshot.places if tracked.frame[:depth] == parent)
    bubbles = []
    for frame in dict.fromkeys(frame[: depth + 1] for frame in frames if len(frame) > depth):
        if frame[-1] not in layout.people:
            continue
        tracked = [belief for belief in snapshot.places if belief.frame == frame]
        known = [belief for belief in tracked if belief.place or belief.ruled_out]
        beliefs = [_build_belief(plan, layout, snapshot, belief) for belief in known or tracked[:1]]
        bubble = _create_bubble(plan, layout, frame[-1], "thinks", beliefs)
        bubble["nested"] = build_thought_bubbles(plan, layout, snapshot, frame)
        bubbles.append(bubble)
    return bubbles


def build_speech_bubbles(plan: Plan, layout: StageLayout, event: Statement) -> list[BubbleView]:
    if event.verb not in ("ask", "tell", "deny") or event.args[0] not in layout.people:
        return []
    thing, place = event.slots["T"], event.slots.get("L")
    negation = "not " if event.verb == "deny" else ""
    text = f"{thing} {negation}{format_location(plan, place)}" if place else f"for the {thing}"
    icon = layout.get_icon(place) if place and not negation else None
    belief = BeliefView(text=text, icon=icon, shape=layout.things.get(thing, 0), isFalse=False)
    bubble = _create_bubble(plan, layout, event.args[0], "says" if place else "asks", [belief])
    bubble["isSpeech"] = True
    return [bubble]


def build_expectations(
    plan: Plan, layout: StageLayout, floor_plan: FloorPlan, state: FloorState, *, is_past: bool
) -> list[ExpectationView]:
    """A household's places are the first of the layout's, so `state.beliefs` has their indices.

    `is_past` if the events have gone on from `state`, which is then the belief that led to the search.
    """
    episode = floor_plan.episode
    expectations = []
    for option, mental_state, probabilities in zip(plan.options, floor_plan.mental_states, state.beliefs, strict=True):
        goal = mental_state.goal
        icon = None
        if not any(probabilities):
            text = "has it in hand"
        elif max(probabilities) > MIN_NAMED_EXPECTATION:
            place = episode.get_place_name(probabilities.index(max(probabilities)))
            text = f"{'first expected' if is_past else 'expects'} it {format_location(plan, place)}"
            icon = layout.get_icon(place)
        elif mental_state.belief and not mental_state.belief.inside:
            location = format_location(plan, episode.get_place_name(mental_state.belief.place))
            text = f"{'first thought it was' if is_past else 'thinks it is'} not {location}"
        else:
            text = "was not sure where it was" if is_past else "is not sure where it is"
        belief = BeliefView(text=f"and {text}", icon=icon, shape=layout.things[goal], isFalse=False)
        bubble = _create_bubble(plan, layout, episode.agent.lower(), f"wants the {goal}", [belief])
        bubble["heading"] = f"If ({option.letter}), {format_name(plan, episode.agent.lower())} wants the {goal}"
        expectations.append(ExpectationView(bubble=bubble, probabilities=probabilities))
    return expectations


def _create_bubble(
    plan: Plan, layout: StageLayout, person: str, predicate: str, beliefs: list[BeliefView]
) -> BubbleView:
    heading = capitalize_first(f"{format_name(plan, person)} {predicate}")
    return BubbleView(person=layout.people[person], heading=heading, beliefs=beliefs, nested=[], isSpeech=False)


def _build_belief(plan: Plan, layout: StageLayout, snapshot: Snapshot, belief: TrackedPlace) -> BeliefView:
    name = belief.thing.removeprefix(STATE_PREFIX)
    icon = None
    if belief.place and name != belief.thing:
        text, icon = f"{name}: {belief.place}", "mat"
    elif belief.place:
        text, icon = f"{name} {format_location(plan, belief.place)}", layout.get_icon(belief.place)
    elif len(belief.ruled_out) > MAX_RULED_OUT_COUNT:
        text = f"{name}: {len(belief.ruled_out)} places ruled out"
    elif belief.ruled_out:
        text = f"{name} not {' or '.join(format_location(plan, place) for place in belief.ruled_out)}"
    else:
        text = f"{name}: no idea"
    return BeliefView(
        text=text, icon=icon, shape=layout.things[belief.thing], isFalse=is_false_belief(belief, snapshot)
    )
