"""Text descriptions of a plan's method, hypotheses and steps."""

from itertools import pairwise

import numpy as np

from tomdemo.inference.applicability import list_unused_settings
from tomdemo.records.plan import Method, Plan
from tomdemo.records.scenes import FloorPlan
from tomdemo.records.search import MentalState
from tomdemo.views.formatting import POLICY_NAMES, format_model_name, format_policy_formula
from tomdemo.views.frame_formatting import describe_perception
from tomdemo.views.grid_formatting import describe_grid_method

TRACKING_DESCRIPTION = "Tracking alone, with no language model in the inference"
FRAMES_DESCRIPTION = "The frames alone, with no event"


def describe_method(plan: Plan, method: Method | None = None) -> str:
    """Name the policy, models and parser behind the posterior under `method`, by default the plan's own."""
    method = method or plan.method
    if plan.grid:
        return describe_grid_method(plan, method)
    if plan.declined:
        parts = ["Declined"]
    elif method == "tracking" or plan.method == "tracking":
        parts = [FRAMES_DESCRIPTION if plan.problem.frame_log_likelihoods else TRACKING_DESCRIPTION]
    else:
        formula = format_policy_formula(method, plan.scoring_models, plan.settings.strength)
        parts = [f"{POLICY_NAMES[method]}: {formula}"]
        if "drift" not in list_unused_settings(plan.problem, [method]):
            parts.append(f"beliefs drift {plan.settings.drift:.0%} a step")
    scenario = plan.scenario
    is_edited = any(line.edited for line in scenario.lines)
    reader = format_model_name(scenario.reader) if scenario.reader else None
    if scenario.parser in ("template", "reader", "states") or (scenario.parser == "household" and is_edited):
        parts.append(f"text read by {reader or 'the grammar'}{' and edited' if is_edited else ''}")
    elif reader:
        parts.append(f"question read by {reader}")
    if scenario.uncertainty and scenario.uncertainty.checker and scenario.uncertainty.checker != scenario.reader:
        parts.append(f"checked by {format_model_name(scenario.uncertainty.checker)}")
    if scenario.footage:
        parts += describe_perception(scenario.footage)
    return "; ".join(parts)


def list_hypothesis_labels(plan: Plan) -> list[str]:
    """Return each option's letter with, for a search, what sets its hypothesis apart from the others."""
    floor_plan = plan.floor_plan
    if floor_plan is None:
        return [f"({option.letter}) {option.text}" for option in plan.options]
    pairs = zip(plan.options, floor_plan.mental_states, strict=True)
    return [f"({option.letter}) {_describe_mental_state(floor_plan, state) or option.text}" for option, state in pairs]


def _describe_mental_state(floor_plan: FloorPlan, state: MentalState) -> str | None:
    has_one_goal = all(other.goal == state.goal for other in floor_plan.mental_states)
    if state.belief is None:
        return None if has_one_goal else state.goal
    episode = floor_plan.episode
    preposition = "in" if episode.places[state.belief.place].container else "on"
    place = f"{'' if state.belief.inside else 'not '}{preposition} the {episode.get_place_name(state.belief.place)}"
    return place if has_one_goal else f"{state.goal}, thought {place}"


def list_step_labels(plan: Plan) -> list[str]:
    """Return a label for the start, then for each step."""
    start = "before any evidence" if plan.scenario.timeline_footage else "before anything happens"
    return [start, *(step.label for step in plan.problem.steps)]


def compute_step_evidence(plan: Plan) -> list[tuple[float, float]]:
    """Return, by step, the change in the contenders' log odds, in two parts.

    The first is the action's or the frame's log likelihood ratio. The second is the rest: the prior at step 0, and
    then tracking, the belief transition, and any revision of earlier steps.
    """
    first, second = plan.contenders
    odds = [0.0, *(row[first] - row[second] for row in plan.inference.reading_log_posterior)]
    log_likelihoods = np.add(plan.inference.log_likelihood, plan.problem.frame_log_likelihoods or 0)
    ratios = [0.0, *(float(row[first] - row[second]) for row in log_likelihoods)]
    return [(ratio, after - before - ratio) for ratio, (before, after) in zip(ratios, pairwise(odds), strict=True)]
