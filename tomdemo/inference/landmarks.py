"""Marginalise a language-model policy on a grid from goal sequences to options, desires and initial beliefs."""

import numpy as np

from tomdemo.inference.policies import compute_log_likelihood
from tomdemo.inference.transcripts import Floats
from tomdemo.records.grid_result import Landmarks
from tomdemo.records.plan import Plan, Policy
from tomdemo.records.problem import Problem, Segment


def compute_sequence_log_weights(landmarks: Landmarks, policy: Policy, strength: float) -> Floats:
    """Return the log of prior × likelihood, [step + 1, goal sequence]."""
    (segment,) = landmarks.problem.segments
    terms = np.zeros((segment.last_step + 1, len(landmarks.priors)))
    terms[0] = np.log(landmarks.priors)
    for factor in segment.factors:
        terms[factor.step] += compute_log_likelihood(factor, policy, strength)
    return terms.cumsum(axis=0)


def compute_option_likelihoods(landmarks: Landmarks, log_weights: Floats) -> Floats:
    """Return log P(step | option, earlier steps), [step, option]."""
    log_masses = np.logaddexp.reduce(log_weights[:, None] + np.log(landmarks.option_weights), axis=2)
    return np.diff(log_masses, axis=0)


def compute_means(landmarks: Landmarks, log_weights: Floats) -> list[list[float]]:
    """Return the posterior means by step, as in `GridResult.means`."""
    posterior = np.exp(log_weights - np.logaddexp.reduce(log_weights, axis=1, keepdims=True))
    means: list[list[float]] = (posterior @ landmarks.means).round(6).tolist()
    return means


def select_decisions(plan: Plan) -> Problem:
    """Return the problem whose factors the plan's policy scored, with one row for each option.

    For a language model on a grid these are the landmark decisions, under each option's most probable goal sequence.
    """
    if plan.grid is None or plan.settings.policy == "rational":
        return plan.problem
    landmarks = plan.grid.landmarks
    log_weights = compute_sequence_log_weights(landmarks, plan.settings.policy, plan.settings.strength)[-1]
    rows = (log_weights + np.log(landmarks.option_weights)).argmax(axis=1).tolist()
    factors = tuple(
        factor.model_copy(
            update={
                "prompts": tuple(factor.prompts[row] for row in rows),
                "continuations": ("",) * len(rows),
                "scores": {role: [scores[row] for row in rows] for role, scores in factor.scores.items()},
            }
        )
        for factor in landmarks.problem.factors
    )
    return plan.problem.model_copy(update={"segments": (Segment(last_step=len(plan.problem.steps), factors=factors),)})
