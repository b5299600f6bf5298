"""Training examples for the expert that predicts choices in multi-agent stories. The target is the rational policy."""

import math
from random import Random
from typing import get_args

import numpy as np

from tomdemo.datasets.labelled_stories import load_labelled_stories
from tomdemo.records.parameters import ChoiceParameters, Stance
from tomdemo.training.examples import Example
from tomdemo.world.background import ELSEWHERE
from tomdemo.world.choices import Choice, ChoiceKind

MATCH_PROBABILITY = 0.42
CHOICES_PER_EXAMPLE = 4
"""The choices in an example have the same kind, so their prompts share a prefix."""


def make_choice_examples(decision_count: int, seed: str) -> list[Example]:
    """Sample nouns from the annotated stories. A distractor is often from the same story, or shares a word."""
    rng = Random(seed)
    examples = []
    stories = [
        [statement.slots for line in story.lines for statement in line.statements] for story in load_labelled_stories()
    ]
    nouns = {
        slot: [sorted({statement[slot] for statement in story if slot in statement}) for story in stories]
        for slot in "TL"
    }
    for _ in range(math.ceil(decision_count / CHOICES_PER_EXAMPLE)):
        kind: ChoiceKind = rng.choices(get_args(ChoiceKind), weights=(2, 2, 3, 3))[0]
        pool = [names for names in nouns["T" if kind == "take" else "L"] if len(names) > 1]
        choices = []
        for _ in range(CHOICES_PER_EXAMPLE):
            offer, distractor = rng.sample(rng.choice(pool), 2)
            mismatches = [
                distractor,
                f"{distractor.split()[0]} {offer.split()[-1]}",
                offer.split()[-1],
                ELSEWHERE,
                None,
            ]
            intended = (
                offer if rng.random() < MATCH_PROBABILITY else rng.choices(mismatches, weights=(10, 3, 1, 3, 1))[0]
            )
            stance: Stance = (
                rng.choices(get_args(Stance), weights=(4, 4, 2, 1))[0] if kind in ("tell", "move") else "helps"
            )
            choices.append(Choice(kind, offer, intended, stance))
        targets = [
            np.array([probability, 1 - probability])
            for probability in (choice.get_probability(ChoiceParameters()) for choice in choices)
        ]
        examples.append(Example([choice.write_transcript() for choice in choices], targets))
    return examples
