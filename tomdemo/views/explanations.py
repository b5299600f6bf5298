"""The plain-language explanation of a plan's answer, and the caption of each step."""

import math
from itertools import pairwise
from textwrap import shorten

from tomdemo.records.base import find_top_options, format_letters
from tomdemo.records.plan import Plan
from tomdemo.records.problem import Factor
from tomdemo.views.action_reasons import compute_action_likelihoods, explain_action
from tomdemo.views.belief_reasons import describe_belief, explain_claim
from tomdemo.views.formatting import format_percent
from tomdemo.views.frame_formatting import explain_misperception
from tomdemo.views.frame_reasons import explain_frame_evidence
from tomdemo.views.grid_formatting import describe_grid_step_effect, explain_grid_answer
from tomdemo.views.story_facts import (
    MAX_EVENT_LENGTH,
    PERCEPTION_VERBS,
    capitalize_first,
    describe_absence,
    describe_event,
    format_name,
    get_place,
    is_false_belief,
)
from tomdemo.world.query import complete_options

MIN_NOTABLE_CHANGE = 0.05
"""A caption reports a change in probability from this size up."""
MIN_UNHEDGED_PROBABILITY = 0.9
"""Where the reading is less probable, the explanation says first that its reason depends on the reading."""


def explain_answer(plan: Plan) -> str:
    if plan.scenario.grid:
        return explain_grid_answer(plan, plan.scenario.grid)
    if plan.declined:
        return "No answer is given. Reword the story, or correct its events in the table."
    top_letters = find_top_options(plan.get_probabilities())
    sentences = [
        f"The evidence leaves {format_letters(top_letters)} equally likely."
        if len(top_letters) > 1
        else _explain_lead(plan)
    ]
    if uncertainty := plan.scenario.uncertainty:
        chance = format_percent(1 - uncertainty.probability)
        if uncertainty.probability < MIN_UNHEDGED_PROBABILITY and len(top_letters) == 1:
            sentences[0] = f"If the story was read right: {sentences[0]}"
        sentences.append(f"The figures include the chance, put at {chance}, that the story was misread.")
        if (own_letters := find_top_options(plan.get_probabilities(is_given_reading=True))) != top_letters:
            sentences.append(f"Without that chance, {format_letters(own_letters)} would lead.")
    sentences += explain_misperception(plan)
    if plan.is_least:
        sentences.append("The question asks for the least likely, so the figures are reciprocals of the posterior.")
    if plan.rival:
        rival_letter = find_top_options(plan.rival.probabilities)[0]
        probability = format_percent(plan.rival.probabilities[rival_letter])
        verb = "agrees" if top_letters == [rival_letter] else "disagrees"
        sentences.append(f"VisionToM {verb}: it gives ({rival_letter}) {probability}.")
    return " ".join(sentences)


def describe_step(plan: Plan, number: int) -> str:
    """Return what happens at step `number`, with no inference. Step 0 is the start."""
    if number == 0:
        return "Before any evidence." if plan.scenario.timeline_footage else "Before anything happens."
    suffix = " (implied)" if plan.problem.steps[number - 1].event.implied else ""
    return f"{capitalize_first(describe_event(plan, number)).removesuffix('.')}{suffix}."


def list_step_effects(plan: Plan) -> list[str]:
    """Return what each step changes in the tracked beliefs and in the displayed probabilities. Index 0 is the start."""
    step_factors = plan.problem.list_step_factors()
    return [_describe_step_effect(plan, number, factors) for number, factors in enumerate(step_factors)]


def _describe_step_effect(plan: Plan, number: int, factors: list[Factor]) -> str:
    if number == 0 or plan.declined:
        return ""
    if plan.grid:
        return describe_grid_step_effect(plan, number)
    changes = _compute_changes(plan, number)
    if max(map(abs, changes)) < MIN_NOTABLE_CHANGE:
        return _describe_belief_change(plan, number) or ""
    mover = max(range(len(changes)), key=lambda index: (round(abs(changes[index]), 6), changes[index]))
    letter = plan.options[mover].letter
    before, after = (format_percent(plan.get_probabilities(step=step)[letter]) for step in (number - 1, number))
    movement = f"({letter}) {'rises' if changes[mover] > 0 else 'falls'} from {before} to {after}"
    reading_changes = _compute_changes(plan, number, is_given_reading=True)
    if max(map(abs, reading_changes)) < MIN_NOTABLE_CHANGE / 5:
        movement += f", as the chance of a {'misperception' if plan.scenario.footage else 'misreading'} changes"
        reason = None
    else:
        rival, *_, favoured = sorted(range(len(changes)), key=reading_changes.__getitem__, reverse=plan.is_least)
        likelihoods = compute_action_likelihoods(plan, factors)
        reason = _explain_scored_step(plan, number, favoured, rival, likelihoods)
        if not reason and _is_drift(plan, number, favoured, rival, likelihoods):
            movement += ", as a belief may change at any step"
    return " ".join(filter(None, [reason or _describe_belief_change(plan, number), f"{movement}."]))


def _compute_changes(plan: Plan, number: int, *, is_given_reading: bool = False) -> list[float]:
    before, after = (plan.get_probabilities(step=n, is_given_reading=is_given_reading) for n in (number - 1, number))
    return [after[letter] - before[letter] for letter in after]


def _explain_scored_step(
    plan: Plan, number: int, favoured: int, rival: int, likelihoods: list[float] | None
) -> str | None:
    """A reason is given only if the policy's own scores agree with it, or the step refutes `rival`."""
    is_refuted = rival in plan.problem.segments[-1].refutations.get(number, ())
    if not (is_refuted or (likelihoods and likelihoods[favoured] > likelihoods[rival])):
        return None
    reason = explain_action(plan, number, favoured, rival)
    return reason and capitalize_first(reason)


def _is_drift(plan: Plan, number: int, favoured: int, rival: int, likelihoods: list[float] | None) -> bool:
    """Whether drift between two beliefs about one goal moved the odds more than the step's action did."""
    if not (likelihoods and plan.settings.drift and plan.problem.goals[favoured] == plan.problem.goals[rival]):
        return False
    before, after = (
        row[favoured] - row[rival] for row in plan.inference.reading_log_posterior[number - 1 : number + 1]
    )
    return likelihoods[favoured] < likelihoods[rival] * math.exp(min((after - before) / 2, 50))


def _describe_belief_change(plan: Plan, number: int) -> str | None:
    """Name someone whom the event leaves with a false belief, or else someone whose belief it changes."""
    if not plan.snapshots or (plan.floor_plan and plan.floor_plan.states[number]):
        return None
    before, after = plan.snapshots[number - 1 : number + 1]
    event = plan.problem.steps[number - 1].event
    beliefs = [tracked for tracked in after.places if len(tracked.frame) == 1 and tracked.frame[0] in before.people]
    for belief in beliefs:
        person = belief.frame[0]
        is_missed = (
            event.verb in PERCEPTION_VERBS and event.slots["T"] == belief.thing and person not in after.witnesses
        )
        is_kept = belief.place == get_place(before, belief.frame, belief.thing)
        if belief.place and is_missed and is_kept and is_false_belief(belief, after):
            absence = describe_absence(after, person) or "did not notice"
            fact = describe_belief(plan, (), belief.thing, belief.place)
            return capitalize_first(f"{format_name(plan, person)} {absence}, and still thinks {fact}.")
    if event.verb == "ask" and _has_belief_changed(plan, number, event.args[0], event.slots["T"]):
        name = format_name(plan, event.args[0])
        return f"Since {name} has to ask, {name} is taken not to have seen where the {event.slots['T']} went."
    for belief in beliefs:
        is_own_action = event.verb in ("put", "take", "see", "think") and belief.frame == event.args[:1]
        if belief.place and belief.place != get_place(before, belief.frame, belief.thing) and not is_own_action:
            adverb = "So" if event.verb == "missed" else "Now"
            return f"{adverb} {describe_belief(plan, belief.frame, belief.thing, belief.place)}."
    for belief in beliefs:
        if not belief.place and (place := get_place(before, belief.frame, belief.thing)) and event.verb != "unsure":
            fact = describe_belief(plan, (), belief.thing, place)
            return capitalize_first(f"{format_name(plan, belief.frame[0])} no longer thinks {fact}.")
    return None


def _has_belief_changed(plan: Plan, number: int, person: str, thing: str) -> bool:
    before, after = (get_place(snapshot, (person,), thing) for snapshot in plan.snapshots[number - 1 : number + 1])
    return before is not None and before != after


def _explain_lead(plan: Plan) -> str:
    """Explain whichever adds most to the contenders' log odds: the priors, tracking or the actions."""
    if plan.problem.frame_log_likelihoods and plan.scenario.footage:
        return explain_frame_evidence(plan, plan.scenario.footage)
    first, second = plan.contenders
    leader, runner_up = (f"({plan.options[index].letter})" for index in (first, second))
    log_posterior = plan.inference.reading_log_posterior[-1]
    priors = plan.settings.priors
    fits = plan.problem.fits
    total = log_posterior[first] - log_posterior[second]
    influence = max(plan.influence, default=0)
    if priors and 2 * math.log(priors[first] / priors[second]) > total and influence < total / 2:
        return f"The priors counted for more than the events in putting {leader} above {runner_up}."
    if math.log(fits[-1][first] / fits[-1][second]) > max(influence, 0):
        claims = complete_options(plan.scenario).option_lines[first].statements
        if reason := next(filter(None, (explain_claim(plan, claim) for claim in claims)), None):
            return reason
        number = max((index + 1 for index, fit in enumerate(fits) if fit[first] <= fit[second]), default=0)
        since = f"since step {number}, when {_shorten_event(plan, number)}" if number else "throughout"
        return f"{leader} has fitted the events better than {runner_up} {since}."
    return _explain_turning_step(plan, first, second)


def _explain_turning_step(plan: Plan, first: int, second: int) -> str:
    """The turning step is the last at which `first` gains at least half as much as it ever does in one step."""
    rows = [[math.exp(value) for value in row] for row in plan.inference.reading_log_posterior]
    changes = [[new - old for old, new in zip(*pair, strict=True)] for pair in pairwise(rows)]
    gains = [-row[second] if plan.is_least else row[first] for row in changes]
    largest_gain = max(gains, default=0)
    if largest_gain <= 0:
        return "No step favoured this answer. It leads from the priors and from what was in view."
    number = max(index + 1 for index, gain in enumerate(gains) if gain >= largest_gain / 2)
    rival = second if plan.is_least else min(range(len(plan.options)), key=changes[number - 1].__getitem__)
    sentences = [f"The answer turns at step {number}, when {_shorten_event(plan, number)}."]
    likelihoods = compute_action_likelihoods(plan, plan.problem.list_step_factors()[number])
    if reason := _explain_scored_step(plan, number, first, rival, likelihoods):
        sentences.append(reason)
    if likelihoods and likelihoods[first] > likelihoods[rival]:
        own, other = (format_percent(likelihoods[index]) for index in (first, rival))
        letters = [plan.options[index].letter for index in (first, rival)]
        sentences.append(f"The action is {own} likely under ({letters[0]}) and {other} under ({letters[1]}).")
    return " ".join(sentences)


def _shorten_event(plan: Plan, number: int) -> str:
    return shorten(describe_event(plan, number), MAX_EVENT_LENGTH, placeholder="…").removesuffix(".")
