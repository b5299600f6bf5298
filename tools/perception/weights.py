"""Fit the exponents on the three sources of evidence from frames."""

from collections.abc import Sequence

import numpy as np
from scipy.optimize import minimize
from scipy.special import log_softmax

from tomdemo.inference.transcripts import Floats

Example = tuple[Floats, int]
"""The features [option, source] of a whole video, and the index of the right option."""
RIDGE = 0.015
"""On weights that are scaled by their features' standard deviations."""


def fit_weights(examples: Sequence[Example]) -> Floats:
    scales = np.concatenate([features - features.mean(0) for features, _ in examples]).std(0)

    def compute_loss(weights: Floats) -> float:
        losses = [-log_softmax(features @ weights)[answer] for features, answer in examples]
        return float(np.mean(losses) + RIDGE * np.sum((weights * scales) ** 2))

    return np.asarray(minimize(compute_loss, np.zeros(len(scales))).x)


def cross_validate(examples: Sequence[Example], videos: Sequence[str]) -> list[Floats]:
    """Return each example's log-probabilities [option], under weights that were fitted without its video."""
    pairs = list(zip(examples, videos, strict=True))
    weights = {video: fit_weights([example for example, own in pairs if own != video]) for video in set(videos)}
    return [log_softmax(features @ weights[video]) for (features, _), video in pairs]
