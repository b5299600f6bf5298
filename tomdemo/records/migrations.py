"""Upgrade a run record of version 1, whose three kinds of plan become one. No number is computed again."""

import math
from collections.abc import Iterator
from typing import Any

from tomdemo.records.household import Story, convert_story
from tomdemo.records.parameters import SequenceParameters
from tomdemo.records.plan import Inference
from tomdemo.records.scenario import Footage
from tomdemo.records.search import Action
from tomdemo.records.statements import SETTING, Statement

Json = dict[str, Any]


def upgrade_run(run: Json) -> Json:
    """Return version 2 of a version 1 record. Raises ValueError if it is malformed."""
    try:
        result = run["result"]
        if result["kind"] == "plan":
            result = _upgrade_household_plan(result, run["case"]["question"])
        elif result["kind"] == "minds":
            result = _upgrade_tracked_plan(result)
        elif result["kind"] == "timeline":
            result = _upgrade_timeline_plan(result)
        if result["kind"] == "plan" and not result.get("declined"):
            _check_posterior_shapes(result)
    except (LookupError, TypeError, AttributeError, ArithmeticError, StopIteration) as error:
        raise ValueError(f"The version 1 record is malformed: {error!r}") from None
    return run | {"version": 2, "result": result}


def _check_posterior_shapes(plan: Json) -> None:
    inferences = plan["inferences"]
    if "tracking" not in inferences and plan["settings"]["policy"] not in inferences:
        raise ValueError("The version 1 record has no posterior under its policy.")
    expected_row_lengths = [len(plan["options"])] * (len(plan["problem"]["steps"]) + 1)
    for method, inference in inferences.items():
        if list(map(len, inference["log_posterior"])) != expected_row_lengths:
            raise ValueError(f"The version 1 record's {method} posterior does not match its steps and options.")


def _upgrade_household_plan(plan: Json, text: str) -> Json:
    story = Story.model_validate(plan["story"])
    scenario = convert_story(story, text)
    episode = story.episode
    events = [(index, *pair) for index, pair in enumerate(scenario.events) if pair[1].verb not in SETTING]
    factors = [
        {
            "kind": "search",
            "step": index + 1,
            "prompts": [] if index else [pieces[0] for pieces in plan["prompts"]],
            "phrases": decision["phrases"],
            "continuations": [pieces[index + 1] for pieces in plan["prompts"]],
            "candidates": [episode.describe_action(Action.model_validate(action)) for action in decision["candidates"]],
            "verbs": [action["verb"] for action in decision["candidates"]],
            "chosen": [decision["chosen"]],
            "scores": _select_decision(plan["scores"], index),
        }
        for index, decision in enumerate(plan["decisions"])
    ]
    mental_states = [hypothesis.mind for hypothesis in story.hypotheses]
    refutations = {
        step: [
            index
            for index, mental_state in enumerate(mental_states)
            if mental_state.belief
            and mental_state.belief.place in moment["seen"]
            and all(item != mental_state.goal for _, item in moment["taken"])
            and episode.places[mental_state.belief.place].holds(mental_state.goal) != mental_state.belief.inside
        ]
        for step, moment in enumerate(plan["moments"])
    }
    problem = _build_problem(
        [_build_step(event, line, index) for index, line, event in events], factors, len(mental_states)
    )
    problem["goals"] = [mental_state.goal for mental_state in mental_states]
    problem["segments"][0]["refutations"] = {step: indices for step, indices in refutations.items() if indices}
    return _select(plan, "settings", "inferences", "influence", "retellings") | {
        "kind": "plan",
        "scenario": scenario,
        "options": scenario.options,
        "problem": problem,
        "floor_plan": {
            "episode": episode.model_copy(update={"steps": ()}),
            "mental_states": mental_states,
            "states": plan["moments"],
        },
        "models": {"search": plan["models"]},
    }


def _upgrade_tracked_plan(plan: Json) -> Json:
    snapshots = plan["snapshots"]
    steps = [
        _build_step(Statement.model_validate(snapshot["event"]), snapshot["line"], index)
        for index, snapshot in enumerate(snapshots[1:])
    ]
    fits = [snapshot["fit"] for snapshot in snapshots]
    factors = list(_generate_choice_factors(plan))
    inferences = {
        # Version 1 added each step's change in fit to its likelihood.
        policy: inference
        | {
            "log_likelihood": [
                [value - math.log(fit / old_fit) for value, old_fit, fit in zip(*rows, strict=True)]
                for rows in zip(inference["log_likelihood"], fits, fits[1:], strict=False)
            ]
        }
        for policy, inference in plan["inferences"].items()
    }
    policy = plan["settings"]["policy"]
    return _select(plan, "options", "settings", "declined", "notes") | {
        "kind": "plan",
        "scenario": plan["reading"] | {"parser": "reader" if plan["reading"].get("reader") else "template"},
        "problem": _build_problem(steps, factors, len(plan["options"])) | {"fits": fits},
        "is_least": plan["least"],
        "snapshots": [
            _select(snapshot, "people", "witnesses")
            | {
                "places": [
                    _select(p, "thing", "place", "ruled_out") | {"frame": p["viewer"]} for p in snapshot["places"]
                ]
            }
            for snapshot in snapshots
        ],
        "models": {"choice": plan["models"]} if factors else {},
        "inferences": inferences if factors or not inferences else {"tracking": inferences[policy]},
        "influence": _compute_influence(inferences[policy], plan["least"]) if inferences else [],
    }


def _upgrade_timeline_plan(plan: Json) -> Json:
    observation, prompts = plan["observation"], plan.get("prompts")
    footage = Footage.model_validate(
        _select(observation, "timeline", "task", "clip", "frames", "perceiver", "proposer")
        | {"settings": observation.get("watching", {})}
    )
    sentences = [event.sentence for event in footage.timeline.events]
    texts = [text.strip() for text in prompts["steps"]] if prompts else sentences
    events = [Statement(verb="act", args=(text,)) for text in texts]
    options = observation["options"]
    factors = list(_generate_sequence_factors(plan) if prompts else _generate_choice_factors(plan))
    lines = [
        *(
            {"role": "story", "text": text, "statements": [event]}
            for text, event in zip(sentences, events, strict=True)
        ),
        {"role": "question", "text": observation["question"]},
        *({"role": "option"} | _select(option, "text", "span") for option in options),
    ]
    steps = [_build_step(event, index, index) | {"label": sentences[index]} for index, event in enumerate(events)]
    return _select(plan, "settings", "inferences", "rival") | {
        "kind": "plan",
        "scenario": {"lines": lines, "parser": "timeline", "footage": footage} | _select(observation, "notes"),
        "options": options,
        "problem": _build_problem(steps, factors, len(options)),
        "models": {"sequence" if prompts else "choice": plan["models"]},
        "influence": _compute_influence(plan["inferences"][plan["settings"]["policy"]], is_least=False),
    }


def _generate_choice_factors(plan: Json) -> Iterator[Json]:
    for index, choice in enumerate(plan["choices"]):
        # The last two lines of a prompt are such as "Could point to: stove" and "Decides:".
        action = choice["prompts"][0].splitlines()[-2].removeprefix("Could ").replace(":", " the", 1)
        yield _select(choice, "step", "prompts") | {
            "kind": "choice",
            "phrases": [" yes", " no"],
            "continuations": [""] * len(choice["prompts"]),
            "candidates": [action, "do otherwise"],
            "chosen": [0 if choice["done"] else 1],
            "scores": _select_decision(plan["scores"], index),
        }


def _generate_sequence_factors(plan: Json) -> Iterator[Json]:
    prompts, parameters = plan["prompts"], SequenceParameters()
    for index, phrase in enumerate(prompts["steps"]):
        start = {} if index else {"prompts": prompts["headings"]} | _select(prompts, "opening", "endings")
        yield start | {
            "kind": "sequence",
            "step": index + 1,
            "phrases": [phrase],
            "continuations": [phrase] * len(prompts["headings"]),
            "weight": parameters.belief_weight if plan["observation"]["task"] == "belief" else parameters.weight,
            "scores": {role: list(zip(*steps[index], strict=True)) for role, steps in plan["scores"].items()},
        }


def _build_step(event: Statement, line: int, index: int) -> Json:
    return {"event": event, "line": line, "index": index, "label": event.sentence}


def _build_problem(steps: list[Json], factors: list[Json], hypothesis_count: int) -> Json:
    return {
        "steps": steps,
        "goals": list(map(str, range(hypothesis_count))),
        "fits": [[1.0] * hypothesis_count] * (len(steps) + 1),
        "segments": [{"last_step": len(steps), "factors": factors}],
    }


def _compute_influence(inference: Json, is_least: bool) -> list[float]:
    """Without drift, it is each step's log likelihood ratio."""
    first, second = Inference.model_validate(inference).select_contenders(is_least)
    return [row[first] - row[second] for row in inference["log_likelihood"]]


def _select_decision(scores: Json, index: int) -> Json:
    return {role: [decisions[index] for decisions in hypotheses] for role, hypotheses in scores.items()}


def _select(record: Json, *keys: str) -> Json:
    return {key: record[key] for key in keys if key in record}
