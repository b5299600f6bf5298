"""Training examples for the free-text expert, from the model-written activities in `assets/`."""

import json
from random import Random
from typing import Any

import numpy as np

from tomdemo.inference.sequences import write_sequence_transcripts
from tomdemo.paths import ASSETS_DIRECTORY
from tomdemo.records.steering import TASKS
from tomdemo.training.examples import Example
from tomdemo.world.free_text import build_sequence_factors

_OPTION_KEYS = {
    "goal": ("goal", "other_goals"),
    "belief": ("belief", "other_beliefs"),
    "actions": ("next", "other_next"),
}
VALIDATION_INTERVAL = 10
DISTRACTOR_COUNT = 2
NEIGHBOUR_DISTRACTOR_PROBABILITY = 0.35
"""The probability that a distractor is a neighbouring activity's correct answer instead of this activity's own."""


def make_activity_examples(question_count: int, seed: str, is_validation: bool) -> list[Example]:
    """Return examples with the steps merged into one and three options. The validation activities are disjoint."""
    files = sorted((ASSETS_DIRECTORY / "activities").glob("*.jsonl"))
    activities = [json.loads(line) for file in files for line in file.read_text(encoding="utf-8").splitlines()]
    pool: list[dict[str, Any]] = [
        activity for index, activity in enumerate(activities) if (index % VALIDATION_INTERVAL == 0) == is_validation
    ]
    rng = Random(seed)
    examples: list[Example] = []
    pairs = [(index, task) for index in range(len(pool)) for task in TASKS]
    while len(examples) < question_count:
        for index, task in rng.sample(pairs, len(pairs)):
            activity = pool[index]
            answer_key, distractor_key = _OPTION_KEYS[task]
            neighbours = rng.sample(
                [pool[(index + offset) % len(pool)] for offset in range(-10, 11) if offset], DISTRACTOR_COUNT
            )
            distractors = [
                neighbour[answer_key] if rng.random() < NEIGHBOUR_DISTRACTOR_PROBABILITY else distractor
                for distractor, neighbour in zip(
                    rng.sample(activity[distractor_key], DISTRACTOR_COUNT), neighbours, strict=True
                )
            ]
            history = " ".join(f"{step.rstrip('.')}." for step in activity["steps"][-rng.randint(4, 9) :])
            target = np.eye(1 + len(distractors))[0]
            factors = build_sequence_factors([history], [activity[answer_key], *distractors], task)
            examples.append(Example(write_sequence_transcripts(factors), [target]))
    return examples[:question_count]
