"""The likelihood of a video's frames under each option, and how far its perceived events can be relied on."""

import math
from collections.abc import Sequence
from statistics import fmean

import numpy as np
import scipy  # It imports `scipy.special` at first use, which shortens start-up.

from tomdemo.inference.transcripts import Floats
from tomdemo.records.parameters import FrameParameters
from tomdemo.records.plan import PlannerSettings
from tomdemo.records.problem import Step
from tomdemo.records.scenario import Footage, Scenario
from tomdemo.records.timeline import Event
from tomdemo.world.motions import compute_motion_ratios

SIGHTING_RELIABILITY = 0.9
"""Of a narrated event with a fact that only the image matcher gave."""


def get_event_time(event: Event) -> float | None:
    """Return when an event becomes evidence: a perceived one at its window's end, and a narrated one at its start."""
    return event.end if event.frame else event.start


def compute_frame_features(footage: Footage) -> Floats:
    """Return [prefix, option, source]: the reply gain, the motion's log-likelihood ratio and the mean match.

    A prefix has the windows that have ended by its time.
    """
    assert footage.evidence is not None
    assert footage.perception is not None
    evidence = footage.evidence
    features = np.zeros((len(evidence.prefixes), len(evidence.options), 3))
    for row, prefix in zip(features, evidence.prefixes, strict=True):
        windows = [window for window in footage.perception.windows if window.frame.time <= prefix.time]
        motions = [window.probabilities for window in windows if window.probabilities and footage.task == "goal"]
        row[:, 0] = prefix.gains
        row[:, 1] = np.log(compute_motion_ratios(evidence.options, motions))
        row[:, 2] = prefix.matches
    return features


def compute_source_weights(footage: Footage, parameters: FrameParameters) -> Floats:
    """Return the weights [source] on `compute_frame_features`."""
    weights = np.array([parameters.reply_weight, parameters.motion_weight, parameters.match_weight])
    return weights if footage.task == "goal" else weights * parameters.other_task_weight


def compute_frame_log_likelihoods(
    footage: Footage, times: Sequence[float | None], parameters: FrameParameters
) -> Floats:
    """Return log P(frames so far | option) [step + 1, option], normalised over the options.

    `times` [step] are in seconds. A step with no time adds no frames, and the last step has all of them.
    """
    assert footage.evidence is not None
    scores = compute_frame_features(footage) @ compute_source_weights(footage, parameters)
    scores = np.pad(scores, ((1, 0), (0, 0)))
    step_times = np.maximum.accumulate([-np.inf, *(-np.inf if time is None else time for time in times)])
    step_times[-1] = np.inf
    prefix_counts = np.searchsorted([prefix.time for prefix in footage.evidence.prefixes], step_times, side="right")
    return np.asarray(scipy.special.log_softmax(scores[prefix_counts], axis=1))


def compute_misperception(
    scenario: Scenario, steps: Sequence[Step], settings: PlannerSettings, *, is_least: bool
) -> list[list[float]] | None:
    """Return `Problem.misreading` for a search that was read from perceived events, or None if none is in doubt.

    If the events are right, the frames add nothing to them. Otherwise the answer is that of the frames alone. The
    probability that they are right is the geometric mean of two mean reliabilities: of all the events so far, and of
    those that name an option.
    """
    footage = scenario.timeline_footage
    if footage is None or footage.evidence is None or not steps:
        return None
    parameters = settings.parameters.frames
    pairs = enumerate(zip(footage.timeline.events, scenario.story, strict=False))
    by_line = {
        index: reliability
        for index, (event, line) in pairs
        if line.statements and not line.edited and (reliability := _get_line_reliability(event)) < 1
    }
    if not by_line:
        return None
    option_names = {statement.args[-1] for line in scenario.option_lines for statement in line.statements}
    decisive_lines = {
        index for index in by_line if any(option_names.intersection(s.args) for s in scenario.lines[index].statements)
    }
    doubts = [0.0]
    for step in steps:
        lines = [index for index in by_line if index <= step.line]
        groups = lines, [index for index in lines if index in decisive_lines] or lines
        means = [fmean(by_line[index] for index in group) if group else 1.0 for group in groups]
        doubts.append(1 - math.sqrt(math.prod(means)))
    scores = compute_frame_log_likelihoods(footage, [step.time for step in steps], parameters)
    if settings.priors and len(settings.priors) == scores.shape[1]:
        scores += np.log(settings.priors)
    misperception: list[list[float]] = (
        np.array(doubts)[:, None] * scipy.special.softmax(-scores if is_least else scores, axis=1)
    ).tolist()
    return misperception


def _get_line_reliability(event: Event) -> float:
    has_sighting = "edit" not in event.sources and any(fact.sources == ("video",) for fact in event.facts)
    return SIGHTING_RELIABILITY if has_sighting and "text" in event.sources else event.reliability
