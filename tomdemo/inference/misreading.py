"""What the other readings of a story contribute to the answer, step by step."""

from collections.abc import Sequence

import numpy as np

from tomdemo.inference.transcripts import Floats
from tomdemo.records.case import Option
from tomdemo.records.plan import Plan
from tomdemo.records.problem import Problem
from tomdemo.records.reading import Uncertainty


def compute_misreading(
    uncertainty: Uncertainty,
    alternatives: Sequence[tuple[float, Plan]],
    problem: Problem,
    options: Sequence[Option],
    priors: Sequence[float] | None,
) -> list[list[float]]:
    """Return `Problem.misreading`. `alternatives` are the other readings, solved under uniform priors, with weights.

    At a step, each of them has been told the sentences that `problem` has completed. Weight that none of them gives
    to one of `options` is spread by the priors.
    """
    prior = np.array(priors if priors and len(priors) == len(options) else [1.0] * len(options))
    next_lines = [step.line for step in problem.steps]
    rows = []
    for step in range(len(next_lines) + 1):
        row = np.zeros(len(options))
        for weight, plan in alternatives:
            own_lines = [own.line for own in plan.problem.steps]
            own_step = len(own_lines) if step == len(next_lines) else sum(n < next_lines[step] for n in own_lines)
            by_letter = plan.get_probabilities(step=own_step if step else 0)
            by_text = {option.text: by_letter.get(option.letter, 0.0) for option in plan.options}
            row += weight * _apply_prior(np.array([by_text.get(option.text, 0.0) for option in options]), prior)
        rest = max(1 - uncertainty.probability - row.sum(), 0.0)
        rows.append((row + rest * prior / prior.sum()).tolist())
    return rows


def _apply_prior(probabilities: Floats, prior: Floats) -> Floats:
    """Reweight `probabilities`, keeping their sum."""
    weighted: Floats = probabilities * prior
    return weighted * probabilities.sum() / weighted.sum() if weighted.any() else weighted
