import math

import pytest
import torch
from safetensors.torch import load_file

from tests.helpers import build_story_text
from tomdemo.errors import CancelledError, RefusalError
from tomdemo.lab import Lab
from tomdemo.records.plan import ModelChoice, PlannerSettings
from tomdemo.records.training import TrainingSettings
from tomdemo.training import optimisation, trainer
from tomdemo.training.losses import compute_instruction_loss, compute_preference_loss


def create_settings(model, **changes):
    sizes = {"decisions": 150, "preference_decisions": 60, "validation_decisions": 100, "batch": 2}
    return TrainingSettings(model=model, large=model, **sizes | changes)


def test_losses_match_manual_computation():
    policy = torch.tensor([[0.75, 0.25]]).log()
    reference = torch.tensor([[0.5, 0.5]]).log()
    target = torch.tensor([[0.99, 0.01]])
    assert compute_instruction_loss(policy, target).item() == pytest.approx(
        -0.99 * math.log(0.75) - 0.01 * math.log(0.25)
    )
    # With β = 2 the sigmoid of 2 log 3 is 0.9, and KL(reference || policy) is log(4/3) / 2.
    expected = -math.log(0.9) + 3 * math.log(4 / 3) / 2
    assert compute_preference_loss(policy, reference, target, beta=2, kl_weight=3).item() == pytest.approx(expected)


@pytest.mark.parametrize(("objective", "full"), [("redirected", False), ("paper", True)])
def test_training_reduces_divergence_and_planner_loads_expert(tiny_model, tmp_path, objective, full):
    def train_with_rate(name, learning_rate):
        return trainer.train_expert(
            create_settings(tiny_model, objective=objective, full=full, learning_rate=learning_rate), tmp_path / name
        )

    untrained_report = train_with_rate("untrained", 1e-12)
    report = train_with_rate("expert", 1e-2)
    assert list(report.stages) == ["instruction tuning", "preference optimisation"]
    assert (
        report.stages["instruction tuning"].divergence < 0.8 * untrained_report.stages["instruction tuning"].divergence
    )
    assert "150 decisions" in (tmp_path / "expert" / "README.md").read_text()
    models = ModelChoice(large=tiny_model, expert=str(tmp_path / "expert"))
    factors = Lab().ask(build_story_text(), PlannerSettings(models=models)).plan.problem.factors
    scores = {role: [factor.scores[role] for factor in factors] for role in ("expert", "naive", "large")}
    assert scores["expert"] != scores["naive"] == scores["large"]


@pytest.mark.parametrize("stage", ["Instruction tuning: step 3", "Preference optimisation: step 2"])
def test_resumed_training_matches_uninterrupted_weights(tiny_model, tmp_path, monkeypatch, stage):
    def interrupt(message, fraction=None):
        if message.startswith(stage):
            raise CancelledError

    monkeypatch.setattr(optimisation, "CHECKPOINT_INTERVAL_SECONDS", 0)
    settings = create_settings(tiny_model)
    messages = []
    trainer.train_expert(settings, tmp_path / "uninterrupted")
    with pytest.raises(CancelledError):
        trainer.train_expert(settings, tmp_path / "resumed", interrupt)
    with pytest.raises(RefusalError, match="another seed"):
        trainer.train_expert(create_settings(tiny_model, seed=1), tmp_path / "resumed")
    trainer.train_expert(settings, tmp_path / "resumed", lambda message, fraction=None: messages.append(message))
    assert not any(message.startswith(f"{stage} of") for message in messages)
    expected_weights, resumed_weights = (
        load_file(tmp_path / name / "adapter_model.safetensors") for name in ("uninterrupted", "resumed")
    )
    torch.testing.assert_close(resumed_weights, expected_weights)


def test_non_empty_output_directory_is_not_overwritten(tiny_model, tmp_path):
    (tmp_path / "README.md").write_text("existing")
    with pytest.raises(RefusalError, match="not an empty directory"):
        trainer.train_expert(create_settings(tiny_model), tmp_path)
    assert (tmp_path / "README.md").read_text() == "existing"
