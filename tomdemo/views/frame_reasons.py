"""Say in plain words where an answer from a video's frames rose most, and which source of evidence it is due to."""

from itertools import pairwise
from textwrap import shorten

import numpy as np

from tomdemo.inference.transcripts import Floats
from tomdemo.records.base import join_words
from tomdemo.records.plan import Plan
from tomdemo.records.scenario import Footage
from tomdemo.records.timeline import Event
from tomdemo.views.formatting import format_percent
from tomdemo.views.story_facts import MAX_EVENT_LENGTH
from tomdemo.world.frame_factors import compute_source_weights

MIN_NOTABLE_LOG_ODDS = 0.1
"""A source that opposes the answer is named from this size up."""


def explain_frame_evidence(plan: Plan, footage: Footage) -> str:
    """`plan` has frame factors, and one leading option."""
    first, second = plan.contenders
    log_odds = {name: scores[first] - scores[second] for name, scores in _compute_source_scores(plan, footage).items()}
    answer, runner_up = (plan.options[index].letter for index in (first, second)[:: -1 if plan.is_least else 1])
    lead = f"({answer}) owes its lead over ({runner_up}) above all to {max(log_odds, key=log_odds.__getitem__)}."
    opposing = [name for name, value in log_odds.items() if value <= -MIN_NOTABLE_LOG_ODDS]
    reduction = f"That lead is reduced by {join_words(opposing)}." if opposing else None
    return " ".join(filter(None, [lead, reduction, _describe_largest_rise(plan, footage, answer)]))


def _compute_source_scores(plan: Plan, footage: Footage) -> dict[str, Floats]:
    """Return what each source adds to the final log posterior [option], up to a constant.

    The motion's share is the remainder of the stored frame factors, so that it is the one that was used.
    """
    assert footage.evidence is not None
    prefix = footage.evidence.prefixes[-1]
    reply_weight, _, match_weight = compute_source_weights(footage, plan.settings.parameters.frames)
    reply, match = reply_weight * np.array(prefix.gains), match_weight * np.array(prefix.matches)
    origins = dict.fromkeys(map(_describe_origin, footage.timeline.events))
    return {
        "the video model's scores for the options": reply,
        "the recognised motion": np.sum(plan.problem.frame_log_likelihoods or [], axis=0) - reply - match,
        "the match between the frames and the options' text": match,
        f"the {join_words(list(origins))} events": np.sum(plan.inference.log_likelihood, axis=0),
        "the priors": np.log(plan.settings.priors or [1.0] * len(plan.options)),
    }


def _describe_origin(event: Event) -> str:
    return "perceived" if event.sources == ("video",) else "stated"


def _describe_largest_rise(plan: Plan, footage: Footage, letter: str) -> str | None:
    """Return None if no step raises the displayed probability of option `letter`."""
    steps = plan.problem.steps
    pairs = list(pairwise(plan.get_probabilities(step=number)[letter] for number in range(len(steps) + 1)))
    index = int(np.argmax([after - before for before, after in pairs]))
    before, after = map(format_percent, pairs[index])
    if pairs[index][1] <= pairs[index][0] or before == after:
        return None
    step = steps[index]
    if step.index is None:
        cause = f"the video up to {step.time:.1f} s" if step.time else "the first frame"
    else:
        event = footage.timeline.events[step.line]
        sentence = shorten(event.sentence, MAX_EVENT_LENGTH, placeholder="…").removesuffix(".")
        cause = f"the {_describe_origin(event)} event “{sentence}”"
    return f"({letter}) rises most at step {index + 1}, from {before} to {after}, with {cause}."
