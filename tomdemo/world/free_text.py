"""The agent model for actions and hypotheses in free text.

There is no list of available actions, so each model scores a step's whole sentence under each hypothesis.
The expert was trained on this wording.
"""

import math
import re
from collections import deque
from collections.abc import Sequence

import numpy as np

from tomdemo.errors import RefusalError
from tomdemo.records.parameters import ModelParameters
from tomdemo.records.problem import Factor, Problem, Segment, Step
from tomdemo.records.scenario import Footage, Scenario
from tomdemo.records.statements import Statement
from tomdemo.records.steering import Task
from tomdemo.world.frame_factors import compute_frame_log_likelihoods, get_event_time

MAX_STEP_COUNT = 64
MAX_OPTION_LENGTH = 500
_OPENING = "Actions: C looks around."
"""The start of every backward text, which gives each hypothesis a score before anything has happened."""
_HEADINGS: dict[Task, str] = {"goal": "Goal:", "belief": "Belief:", "actions": "Plan:"}
_CUES: dict[Task, str] = {"goal": "C's goal:", "belief": "Belief:", "actions": "Next,"}
_PERSON = re.compile(r"^the (?:person|camera wearer)\b", re.I)


def is_free_text(scenario: Scenario) -> bool:
    return scenario.parser == "timeline" and not any(line.statements for line in scenario.option_lines)


def build_free_text_problem(scenario: Scenario, parameters: ModelParameters) -> Problem:
    """Each event is weighted by its reliability. With a video, each frame is a step too."""
    footage = scenario.footage
    assert footage is not None
    events = footage.timeline.events
    options = [option.text for option in scenario.options]
    if len(events) > MAX_STEP_COUNT or not (events or footage.evidence):
        raise RefusalError(f"The timeline has {len(events)} steps; the planner takes from 1 to {MAX_STEP_COUNT}.")
    if any(len(option) > MAX_OPTION_LENGTH for option in options):
        raise RefusalError(f"An option runs past {MAX_OPTION_LENGTH} characters, which is the limit over a timeline.")
    steps = _list_steps(scenario, footage)
    scored_steps = {number: step for number, step in enumerate(steps, start=1) if step.index is not None}
    weight = parameters.sequence.belief_weight if footage.task == "belief" else parameters.sequence.weight
    factors = build_sequence_factors(
        [step.event.sentence for step in scored_steps.values()],
        options,
        footage.task,
        has_backward=footage.perceiver is None,  # Over perceived events it is little better than chance.
    )
    weights = [
        weight * (1 if event.reliability == 1 else event.reliability * parameters.frames.event_weight)
        for event in (events[step.line] for step in scored_steps.values())
    ]
    frame_log_likelihoods = None
    if footage.evidence:
        frame_times = [step.time if step.index is None else None for step in steps]
        totals = compute_frame_log_likelihoods(footage, frame_times, parameters.frames)
        frame_log_likelihoods = np.diff(totals, axis=0).tolist()
    weighted_factors = tuple(
        factor.model_copy(update={"step": number, "weight": step_weight})
        for factor, number, step_weight in zip(factors, scored_steps, weights, strict=True)
    )
    return Problem(
        steps=tuple(steps),
        goals=tuple(option.letter for option in scenario.options),
        fits=[[1.0] * len(options)] * (len(steps) + 1),
        segments=(Segment(last_step=len(steps), factors=weighted_factors),),
        frame_log_likelihoods=frame_log_likelihoods,
    )


def _list_steps(scenario: Scenario, footage: Footage) -> list[Step]:
    """Return the events in their order, with each frame's step before the first event that is not earlier."""
    frame_times = deque(prefix.time for prefix in footage.evidence.prefixes) if footage.evidence else deque()
    steps = []

    def add_frame_steps(end_time: float, line: int) -> None:
        while frame_times and frame_times[0] <= end_time:
            time = frame_times.popleft()
            label = f"The video up to {time:.1f} s"
            steps.append(
                Step(event=Statement(verb="act", args=(label,)), line=line, index=None, label=label, time=time)
            )

    for index, (line, event) in enumerate(scenario.events):
        time = get_event_time(footage.timeline.events[line])
        add_frame_steps(-math.inf if time is None else time, line)
        label = scenario.lines[line].text
        if footage.timeline.events[line].is_suggestion:
            label += " (a suggestion)"
        steps.append(Step(event=event, line=line, index=index, label=label, time=time))
    add_frame_steps(math.inf, max(len(scenario.story) - 1, 0))
    return steps


def build_sequence_factors(
    actions: Sequence[str], hypotheses: Sequence[str], task: Task, has_backward: bool = True
) -> tuple[Factor, ...]:
    claims = [f"{_PERSON.sub('C', text).rstrip('. ')}." for text in hypotheses]
    start: dict[str, object] = {"prompts": tuple(f"{_HEADINGS[task]} {claim}\nActions:" for claim in claims)}
    if has_backward:
        start |= {"opening": _OPENING, "endings": tuple(f"\n{_CUES[task]} {claim}" for claim in claims)}
    factors = [
        Factor(kind="sequence", step=step, phrases=(f" {action}",), continuations=(f" {action}",) * len(claims))
        for step, action in enumerate(actions, start=1)
    ]
    return (*(factor.model_copy(update=start) for factor in factors[:1]), *factors[1:])
