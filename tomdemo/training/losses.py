"""The two post-training losses of the planner paper. Every argument is [decision, option], padded."""

import torch
from torch import Tensor
from torch.nn.functional import logsigmoid

PADDING_SCORE = -1e4
"""The score of a padding option. It is finite, so that its product with a zero target is zero."""
INEFFECTIVE_RATIO = 0.05
"""An action is ineffective if its target probability is below this fraction of the maximum."""


def compute_instruction_loss(log_policy: Tensor, target: Tensor) -> Tensor:
    """Eq. 5: the expected negative log-likelihood of the agent's action."""
    return -(target * log_policy).sum(1).mean()


def compute_preference_loss(
    log_policy: Tensor, log_reference: Tensor, target: Tensor, beta: float, kl_weight: float
) -> Tensor:
    """Eq. 6, in expectation over pairs of an effective action from `target` and an ineffective one from the policy."""
    is_ineffective = (target > 0) & (target < INEFFECTIVE_RATIO * target.amax(1, keepdim=True))
    pair_weights = (target * ~is_ineffective)[:, :, None] * (log_policy.detach().exp() * is_ineffective)[:, None, :]
    pair_weights = pair_weights / pair_weights.sum((1, 2), keepdim=True).clamp(min=torch.finfo(pair_weights.dtype).tiny)
    margins = log_policy[:, :, None] - log_policy[:, None, :]
    preference = -(pair_weights * logsigmoid(beta * margins)).sum((1, 2))
    return (preference + kl_weight * compute_kl_divergence(log_reference.exp(), log_policy)).mean()


def compute_kl_divergence(target: Tensor, log_policy: Tensor) -> Tensor:
    """Return KL(target || policy) [decision], in nats."""
    return (torch.xlogy(target, target) - target * log_policy).sum(1)
