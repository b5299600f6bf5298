"""Fit the coefficients of `tomdemo.reading.calibration` by maximum likelihood of each story's right answer."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize
from scipy.special import softmax

from tomdemo.datasets.labelled_stories import LabelledStory
from tomdemo.reading.calibration import Candidate, build_uniform_posterior
from tomdemo.reading.evaluation import ReadingEvaluator
from tomdemo.reading.state_questions import is_about_places, match_state_question
from tomdemo.reading.states import list_state_candidates
from tomdemo.reading.story_reader import StoryReader

PRIOR_MEANS = {
    "answer_share": 0.0, "unexplained": -3.0, "unexplained_confidence": -1.0, "unexplained_unanswered": 2.0,
    "witness": -3.5, "event": -4.0, "line_confidence": -1.0, "repair": 2.0, "unchecked": -1.5,
    "witness_yes": 0.0, "trait": -3.5, "visibility": -2.0,
    "trait_check": 0.5, "visibility_check": 0.5, "witness_check": 0.5, "event_check": 0.5,
    "state": 3.0, "state_aware": 0.0, "state_aware_check": 1.5, "state_aware_denial": -3.0,
    "state_noticing_check": 0.3, "state_options": 0.7, "state_unchanged": -1.0,
}  # fmt: skip
PRIOR_DEVIATION = 1.5
"""Each coefficient has a Gaussian prior, since some features occur in few stories."""
UNEXPLAINED_MARGIN = 0.4
"""Added to the fitted log weight of no reading being right, since users write more variously than one author."""


class Example(NamedTuple):
    """`answer` is the right option's text."""

    candidates: list[Candidate]
    answer: str


def build_example(reader: StoryReader, story: LabelledStory) -> Example:
    """Return the candidates of the route that `StoryReader.read` takes. There are none if it declines."""
    lines = [line.model_copy(update={"statements": ()}) for line in story.lines]
    options = [line.text for line in lines if line.role == "option"]
    question = match_state_question(lines)
    candidates = reader.build_mixture(lines).list_candidates()[0] if not question or is_about_places(lines) else []
    if question and not candidates:
        uniform = Candidate(None, build_uniform_posterior(options), {})
        candidates = [*list_state_candidates(lines, question, reader.checker, ReadingEvaluator()), uniform]
    return Example(candidates, options[ord(story.answer) - ord("a")])


def fit_coefficients(examples: Sequence[Example]) -> dict[str, float]:
    means = np.array(list(PRIOR_MEANS.values()))
    arrays = [
        (
            np.array([[candidate.features.get(name, 0.0) for name in PRIOR_MEANS] for candidate in candidates]),
            np.array([candidate.offset for candidate in candidates]),
            np.log([candidate.limit for candidate in candidates]),
            np.array([candidate.posterior.get(answer, 0.0) for candidate in candidates]),
        )
        for candidates, answer in examples
        if candidates
    ]

    def compute_loss(values: np.ndarray) -> tuple[float, np.ndarray]:
        gradient = (values - means) / PRIOR_DEVIATION**2
        loss = float((values - means) @ gradient) / 2
        for features, offsets, limits, likelihoods in arrays:
            log_weights = features @ values + offsets
            weights = softmax(np.minimum(log_weights, limits))
            probability = weights @ likelihoods
            loss -= np.log(probability)
            gradient -= np.where(log_weights < limits, weights * likelihoods / probability - weights, 0) @ features
        return loss, gradient

    values = minimize(compute_loss, means, jac=True).x
    values[list(PRIOR_MEANS).index("unexplained")] += UNEXPLAINED_MARGIN
    return {name: round(float(value), 3) for name, value in zip(PRIOR_MEANS, values, strict=True)}
