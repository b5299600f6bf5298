import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from sklearn.linear_model import LogisticRegression

from tomdemo.progress import ignore_progress
from tomdemo.steering.answer_encoders import AnswerExample, fit_answer_encoders
from tomdemo.steering.encoders import cluster_points, fit_encoders
from tomdemo.steering.probes import RIDGE_PENALTY, fit_probes

IS_POSITIVE = torch.arange(800) % 4 == 0
GROUPS = [str(row // 4) for row in range(800)]
ALL_ROWS = [torch.ones(800, dtype=torch.bool)]


@pytest.fixture
def activations():
    """Only head 2 separates the classes."""
    rows = torch.randn(800, 5, 6, generator=torch.Generator().manual_seed(0))
    rows[IS_POSITIVE, 2, 0] += 3
    return rows


def test_probes_select_informative_head_and_match_scikit_learn(activations):
    (probes,) = fit_probes(activations, IS_POSITIVE, GROUPS, ALL_ROWS)
    assert probes.select_top_heads(1).tolist() == [2]
    assert probes.accuracy[2] > 0.88
    rows = activations[:, 2]
    inputs = torch.cat([(rows - rows.mean(0)) / rows.std(0), torch.ones(800, 1)], 1).numpy()
    reference = LogisticRegression(alpha=RIDGE_PENALTY * 800, class_weight="balanced", fit_intercept=False).fit(
        inputs, IS_POSITIVE
    )
    assert probes.compute_logits(activations)[:, 2].numpy() == pytest.approx(
        reference.decision_function(inputs), abs=0.02
    )


def test_probes_on_shuffled_labels_score_at_chance(activations):
    shuffled = IS_POSITIVE[torch.randperm(800, generator=torch.Generator().manual_seed(1))]
    assert (fit_probes(activations, shuffled, GROUPS, ALL_ROWS)[0].accuracy - 0.5).abs().max() < 0.07


def test_grouped_cross_validation_prevents_leakage_from_duplicate_rows():
    generator = torch.Generator().manual_seed(0)
    rows = torch.randn(40, 8, 64, generator=generator)
    labels = torch.rand(40, generator=generator) < 0.5
    repeated = rows.repeat_interleave(20, 0), labels.repeat_interleave(20)
    assert fit_probes(*repeated, [str(row // 20) for row in range(800)], ALL_ROWS)[0].accuracy.mean() < 0.62


@pytest.mark.parametrize("cluster_count", [2, 3, 5])
def test_cluster_points_recovers_synthetic_clusters(cluster_count):
    expected_labels = np.arange(120) % cluster_count
    points = (20 * np.eye(8)[expected_labels] + np.random.default_rng(0).normal(size=(120, 8))).astype(np.float32)
    labels = cluster_points(points, 0)
    assert len(set(labels)) == len(set(zip(labels, expected_labels, strict=True))) == cluster_count


@given(st.lists(st.sampled_from([0, 0, 0, 1, 2, 50]), min_size=1, max_size=24))
def test_clusters_have_at_least_five_members(values):
    labels = cluster_points(np.array(values, np.float32)[:, None], 0)
    assert labels.max() == 0 or np.bincount(labels).min() >= 5


def test_encoders_learn_per_cluster_corrections():
    incorrect = torch.randn(200, 3, 8, generator=torch.Generator().manual_seed(0))
    incorrect[:, 1, 0] += 20 * (torch.arange(200) % 2)
    correct = incorrect.clone()
    correct[:, 1, 1] += torch.where(torch.arange(200) % 2 == 1, 3.0, -3.0)
    correct[:, 1, 2] += incorrect[:, 1, 3]  # An input-dependent term, which a constant vector cannot fit.
    encoders, _ = fit_encoders(incorrect, correct, torch.tensor([1]), 900, 0, ignore_progress)
    corrections = torch.stack([encoders.compute_correction(row) for row in incorrect])
    assert (incorrect + corrections - correct).square().sum((1, 2)).mean() < 0.5
    assert not corrections[:, [0, 2]].any()


def test_answer_encoders_raise_correct_option_on_unseen_examples():
    """Head 0 encodes correctness along axis 0 and moves the letter along axis 1. Head 1 is noise."""
    generator = torch.Generator().manual_seed(0)
    answers = torch.arange(90) % 3
    is_correct = torch.nn.functional.one_hot(answers).bool()
    outputs = torch.randn(90, 3, 2, 4, generator=generator)
    outputs[:, :, 0, 0] += 4 * is_correct
    gradient = torch.tensor([[0, 0.3, 0, 0], [0, 0.3, 0, 0]])
    labels = is_correct[:60].flatten()
    groups = [str(row // 3) for row in range(180)]
    (probes,) = fit_probes(outputs[:60].flatten(0, 1), labels, groups, [torch.ones_like(labels)])
    examples = [AnswerExample(outputs[i], torch.zeros(3), int(answers[i]), torch.arange(2)) for i in range(60)]
    encoders = fit_answer_encoders(examples, probes, gradient, [2], 100, 0, lambda *_: None)
    logits = sum(encoders.compute_correction(head, outputs[60:, :, head]) @ gradient[head] for head in range(2))
    assert (logits.argmax(1) == answers[60:]).float().mean() > 0.9
    assert not encoders.compute_correction(2, outputs[0, :, 0]).any()
