"""Say in plain words why a scored action counts against a hypothesis."""

import math
from collections.abc import Sequence

import numpy as np

from tomdemo.inference.policies import compute_log_likelihood
from tomdemo.records.base import join_words
from tomdemo.records.plan import Plan
from tomdemo.records.problem import Factor
from tomdemo.records.scenes import FloorPlan
from tomdemo.views.story_facts import describe_event, format_fact, format_location, format_name, get_place


def compute_action_likelihoods(plan: Plan, factors: Sequence[Factor]) -> list[float] | None:
    """Return the probability of a step's action under each hypothesis, if its `factors` include a choice."""
    decisions = [factor for factor in factors if factor.kind != "sequence"]
    if not decisions or plan.method == "tracking":
        return None
    log_likelihoods = [compute_log_likelihood(factor, plan.method, plan.settings.strength) for factor in decisions]
    return [math.exp(value) for value in np.sum(log_likelihoods, axis=0)]


def explain_action(plan: Plan, number: int, favoured: int, rival: int) -> str | None:
    """Return a sentence on why step `number` favours one hypothesis over `rival`, if the events show a reason."""
    if plan.floor_plan and plan.floor_plan.states[number] and plan.floor_plan.states[number - 1]:
        return _explain_search_step(plan, plan.floor_plan, number, favoured, rival)
    return _explain_social_step(plan, number) if plan.snapshots else None


def _explain_search_step(plan: Plan, floor_plan: FloorPlan, number: int, favoured: int, rival: int) -> str | None:
    episode = floor_plan.episode
    before, after = floor_plan.states[number - 1 : number + 1]
    if before is None or after is None:
        return None
    agent = format_name(plan, episode.agent.lower())
    own, other = floor_plan.mental_states[favoured], floor_plan.mental_states[rival]
    letter = plan.options[rival].letter
    event = plan.problem.steps[number - 1].event
    if rival in plan.problem.segments[-1].refutations.get(number, ()) and own.goal == other.goal:
        return f"What that brought into view rules out ({letter})."
    if event.verb == "take" and event.args[1] == own.goal != other.goal:
        return f"People take what they want, and that is not the {other.goal}."
    if event.verb == "pass" and event.args[1] == other.goal != own.goal:
        return f"Someone who wanted the {other.goal} would not have done that."
    passed = [
        index
        for index in before.seen
        if episode.places[index].holds(other.goal) and (index, other.goal) not in after.taken
    ]
    if passed and own.goal != other.goal and (after.at not in passed or event.verb == "close"):
        index = max(passed, key=lambda place: place == before.at)
        goals = dict.fromkeys(state.goal for state in floor_plan.mental_states if state.goal != own.goal)
        left = [
            f"the {goal}" for goal in goals if episode.places[index].holds(goal) and (index, goal) not in after.taken
        ]
        location = format_location(plan, episode.get_place_name(index))
        return f"{agent} had seen {join_words(left)} {location}, and left {'them' if left[1:] else 'it'} there."
    if other.belief is None or event.verb not in ("go", "enter", "reach", "look"):
        return None
    place = episode.places[other.belief.place]
    location = format_location(plan, episode.get_place_name(other.belief.place))
    is_heading_there = after.room == place.room if event.verb == "enter" else after.at == other.belief.place
    if other.belief.inside and not is_heading_there:
        return f"Someone who expected the {other.goal} {location} would have gone there instead."
    if not other.belief.inside and is_heading_there:
        return f"Someone who did not expect the {other.goal} {location} would have less reason to go that way."
    return None


def _explain_social_step(plan: Plan, number: int) -> str | None:
    event = plan.problem.steps[number - 1].event
    if event.verb not in ("tell", "deny", "put", "take"):
        return None
    actor, thing = event.args[0], event.slots["T"]
    if event.verb in ("put", "take"):
        requests = [
            number
            for number, step in enumerate(plan.problem.steps[: number - 1], start=1)
            if step.event.verb in ("want", "ask", "aim") and step.event.slots["T"] == thing
            if step.event.args[0] != actor
        ]
        return f"That came after step {requests[-1]}: {describe_event(plan, requests[-1])}." if requests else None
    known_place = get_place(plan.snapshots[number - 1], (actor,), thing)
    if known_place is None:
        return None
    is_honest = (known_place == event.slots["L"]) == (event.verb == "tell")
    name = format_name(plan, actor)
    if is_honest:
        return f"That is what {name} believes."
    return f"That is not what {name} believes: {name} thinks {format_fact(plan, thing, known_place)}."
