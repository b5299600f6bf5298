import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tomdemo.inference.filter import Filter


def compute_posterior(likelihoods, goals, priors=(1, 1), drift=0.1, contradicted=None):
    if contradicted is None:
        contradicted = np.zeros((len(likelihoods) + 1, len(goals)), bool)
    drifts = np.full(len(likelihoods), drift)
    bayes_filter = Filter(np.array(priors, float), goals, np.array(contradicted), drifts, persistence=0.001)
    return np.exp(bayes_filter.compute_posterior(np.log(likelihoods)))


def test_goal_posterior_matches_manual_computation():
    # Masses go from 1 : 3 to 0.5 : 0.75 to 0.4 : 0.075.
    rows = compute_posterior([[0.5, 0.25], [0.8, 0.1]], ["pie", "mug"], priors=(1, 3))
    assert rows[:, 0] == pytest.approx([0.25, 0.4, 16 / 19])


def test_drifting_belief_matches_manual_computation():
    # After step 1 the first has 0.2. Drift makes that 0.8 × 0.2 + 0.2 × 0.5 = 0.26, then 0.234 : 0.074.
    rows = compute_posterior([[0.1, 0.4], [0.9, 0.1]], ["pie", "pie"], drift=0.2)
    assert rows[:, 0] == pytest.approx([0.5, 0.2, 0.234 / 0.308])


def test_refuted_belief_transfers_its_mass_within_its_goal():
    contradicted = [[False] * 3, [True, False, False]]
    rows = compute_posterior([[0.5, 0.5, 0.5]], ["pie", "pie", "mug"], (1, 1, 1), contradicted=contradicted)
    assert rows[-1] == pytest.approx([0, 2 / 3, 1 / 3], abs=2e-3)


def test_thousand_unlikely_steps_do_not_underflow():
    rows = compute_posterior([[1e-9, 1e-3]] * 500 + [[1e-3, 1e-9]] * 500, ["pie", "mug"])
    assert rows[-1] == pytest.approx([0.5, 0.5])


@given(st.integers(0, 10**6))
def test_influence_equals_ablating_the_step(seed):
    rng = np.random.default_rng(seed)
    likelihoods = np.log(rng.random((6, 3)))
    contradicted = np.logical_or.accumulate(rng.random((7, 3)) < 0.1)
    bayes_filter = Filter(rng.random(3) + 0.1, ["pie", "pie", "mug"], contradicted, rng.random(6), persistence=0.001)

    def compute_log_odds(ablated_step):
        final = bayes_filter.compute_posterior(np.where(np.arange(6)[:, None] == ablated_step, 0, likelihoods))[-1]
        return final[1] - final[2]

    expected = [compute_log_odds(-1) - compute_log_odds(step) for step in range(6)]
    assert bayes_filter.compute_influence(likelihoods, 1, 2) == pytest.approx(expected, abs=1e-8)
