"""The posterior over hypotheses, step by step (Eq. 1 and 2 of the planner paper), in log space.

1. Belief transition: the belief may drift to that of another hypothesis with the same goal.
2. Likelihood: weigh each hypothesis by the probability that its policy gave the action taken.
3. Observation: a belief that the agent has now seen to be wrong transfers its mass to the others with that goal.

Goals never change, so between hypotheses with different goals this is the plain product of Eq. 1.
"""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from tomdemo.inference.transcripts import Floats


class Filter:
    def __init__(
        self, priors: Floats, goals: Sequence[str], contradicted: NDArray[np.bool_], drifts: Floats, persistence: float
    ) -> None:
        """
        Args:
            priors: Weights [hypothesis].
            goals: Each hypothesis's goal.
            contradicted: [step + 1, hypothesis], the beliefs that the agent's observations by then contradict.
            drifts: [step], the probability that the belief is redrawn before the step.
            persistence: The probability that a belief survives a contrary observation.
        """
        same_goal = np.equal.outer(np.array(goals), np.array(goals))
        redraw = same_goal * priors * np.where(contradicted, persistence, 1.0)[:, None, :]
        redraw /= redraw.sum(axis=2, keepdims=True)
        # A belief is refuted once, on the step that shows it to be wrong.
        refuted = contradicted & ~np.vstack([np.zeros_like(contradicted[:1]), contradicted[:-1]])

        def build_transitions(keep: Floats) -> Floats:
            with np.errstate(divide="ignore"):
                return np.asarray(np.log(keep[:, :, None] * np.eye(len(priors)) + (1 - keep)[:, :, None] * redraw))

        # Both are [step, from, to].
        self._drift = build_transitions(1 - np.append(drifts, 0)[:, None] * np.ones(len(priors)))
        self._observe = build_transitions(np.where(refuted, persistence, 1.0))
        self._start = _apply_transition(np.log(priors), self._observe[0])

    def compute_posterior(self, log_likelihoods: Floats) -> Floats:
        """Return log posteriors [step + 1, hypothesis], from log-likelihoods [step, hypothesis]."""
        rows = [self._start]
        for step, log_likelihood in enumerate(log_likelihoods):
            drifted = _apply_transition(rows[-1], self._drift[step])
            rows.append(_apply_transition(drifted + log_likelihood, self._observe[step + 1]))
        return np.asarray(rows - np.logaddexp.reduce(rows, axis=1, keepdims=True))

    def compute_influence(self, log_likelihoods: Floats, first: int, second: int) -> Floats:
        """Return, by step, the final log odds of `first` over `second` that a flat likelihood there would lose.

        With drift an early action's evidence decays, so this can be far less than its likelihood ratio.
        """
        rows = self.compute_posterior(log_likelihoods)
        backward = np.where(np.arange(rows.shape[1]) == np.array([[first], [second]]), 0.0, -np.inf)
        ablated_odds = np.empty(len(log_likelihoods))
        for step in reversed(range(len(log_likelihoods))):
            backward = _apply_transition(backward, self._observe[step + 1].T)
            drifted = _apply_transition(rows[step], self._drift[step])
            masses = np.asarray(np.logaddexp.reduce(drifted + backward, axis=1))
            ablated_odds[step] = masses[0] - masses[1]
            backward = _apply_transition(backward + log_likelihoods[step], self._drift[step].T)
        return np.asarray(rows[-1, first] - rows[-1, second] - ablated_odds)


def _apply_transition(log_mass: Floats, log_matrix: Floats) -> Floats:
    return np.asarray(np.logaddexp.reduce(log_mass[..., None] + log_matrix, axis=-2))
