"""The log-linear model that turns the features of a story's candidate readings into their probabilities."""

import math
from collections.abc import Collection, Mapping, Sequence
from functools import cache
from typing import NamedTuple

import numpy as np

from tomdemo.paths import READING_CALIBRATION_PATH
from tomdemo.reading.evaluation import Posterior
from tomdemo.records.reading import ReadingCalibration
from tomdemo.records.scenario import Scenario


class Candidate(NamedTuple):
    """A reading, or None for "no reading is right", whose `posterior` is uniform.

    Its log weight is `offset` plus the sum of each feature times the coefficient of that name. The weight is at
    most `limit`.
    """

    scenario: Scenario | None
    posterior: Posterior
    features: dict[str, float]
    offset: float = 0.0
    limit: float = math.inf


@cache
def load_reading_calibration() -> ReadingCalibration:
    return ReadingCalibration.model_validate_json(READING_CALIBRATION_PATH.read_bytes())


def load_coefficients() -> dict[str, float]:
    return load_reading_calibration().coefficients


def build_uniform_posterior(option_texts: Collection[str]) -> Posterior:
    return dict.fromkeys(option_texts, 1 / len(option_texts))


def compute_log_weight(candidate: Candidate, coefficients: Mapping[str, float]) -> float:
    total = sum(coefficients[name] * value for name, value in candidate.features.items())
    return min(candidate.offset + total, math.log(candidate.limit))


def compute_probabilities(candidates: Sequence[Candidate], coefficients: Mapping[str, float]) -> list[float]:
    log_weights = np.array([compute_log_weight(candidate, coefficients) for candidate in candidates])
    probabilities: list[float] = np.exp(log_weights - np.logaddexp.reduce(log_weights)).tolist()
    return probabilities
