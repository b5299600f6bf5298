"""Batched logistic probes, one per head, scored by grouped cross-validation."""

from collections.abc import Sequence
from dataclasses import dataclass

import torch
from torch import Tensor

FOLD_COUNT = 4
RIDGE_PENALTY = 0.05
"""The L2 penalty on standardised weights, added to the mean loss. A task has only about one case per input."""
NEWTON_STEP_COUNT = 5
MAX_POINT_COUNT = 90


@dataclass(frozen=True)
class Probes:
    """Every tensor's first axis is the head, except `positive` and `sampled`, which describe `points`."""

    weight: Tensor  # [head, size]
    bias: Tensor  # [head]
    accuracy: Tensor  # [head]: balanced accuracy on the held-out folds
    centre: Tensor  # [head, size]
    basis: Tensor  # [head, size, 2]: the first two principal components
    points: Tensor  # [head, point, 2]
    positive: Tensor  # [point]
    sampled: Tensor  # [point]: the point's row index in its subset

    def compute_logits(self, activations: Tensor) -> Tensor:
        """Return logits [row, head], from activations [row, head, size]."""
        return (activations * self.weight).sum(-1) + self.bias

    def select_top_heads(self, count: int) -> Tensor:
        """Return the indices of the `count` most accurate heads, in descending order of accuracy."""
        return self.accuracy.argsort(descending=True, stable=True)[:count]

    def project(self, offsets: Tensor) -> Tensor:
        """Return PCA coordinates [head, row, 2], from offsets [row, head, size] from the centre."""
        return offsets.transpose(0, 1) @ self.basis


def fit_probes(
    activations: Tensor, is_positive: Tensor, groups: Sequence[str], subsets: Sequence[Tensor]
) -> list[Probes]:
    """Fit on `activations` [row, head, size], and return one `Probes` for each row mask in `subsets`.

    The results share their weights. Accuracy and PCA are computed on the rows of the subset.
    """
    rows = activations.transpose(0, 1).float()
    mean = rows.mean(1, keepdim=True)
    scale = rows.std(1, keepdim=True).clamp(min=1e-4)
    inputs = torch.cat([(rows - mean) / scale, torch.ones_like(rows[..., :1])], dim=-1)
    group_indices = {group: index for index, group in enumerate(sorted(set(groups)))}
    folds = torch.tensor([group_indices[group] % FOLD_COUNT for group in groups])
    held_out_logits = torch.zeros(rows.shape[:2])
    for index in folds.unique():
        is_held_out = folds == index
        fold_weights = _fit_logistic_regression(inputs[:, ~is_held_out], is_positive[~is_held_out])
        held_out_logits[:, is_held_out] = (inputs[:, is_held_out] @ fold_weights)[..., 0]
    coefficients = _fit_logistic_regression(inputs, is_positive)[..., 0]
    weight = coefficients[:, :-1] / scale[:, 0]
    bias = coefficients[:, -1] - (weight * mean[:, 0]).sum(-1)

    def build_probes(subset: Tensor) -> Probes:
        is_correct = ((held_out_logits[:, subset] > 0) == is_positive[subset]).float()
        accuracy = (is_correct[:, is_positive[subset]].mean(1) + is_correct[:, ~is_positive[subset]].mean(1)) / 2
        centre = rows[:, subset].mean(1)
        offsets = rows[:, subset] - centre[:, None]
        basis = torch.linalg.eigh(offsets.mT @ offsets).eigenvectors[..., [-1, -2]]
        sampled = torch.randperm(int(subset.sum()), generator=torch.Generator().manual_seed(0))[:MAX_POINT_COUNT]
        return Probes(
            weight, bias, accuracy, centre, basis, offsets[:, sampled] @ basis, is_positive[subset][sampled], sampled
        )

    return [build_probes(subset) for subset in subsets]


def _fit_logistic_regression(inputs: Tensor, is_positive: Tensor) -> Tensor:
    """Return weights [head, input, 1], fitted by Newton's method with balanced class weights."""
    sample_weights = torch.where(is_positive, 0.5 / is_positive.sum(), 0.5 / (~is_positive).sum())[:, None]
    weights = inputs.new_zeros(len(inputs), inputs.shape[-1], 1)
    ridge = RIDGE_PENALTY * torch.eye(inputs.shape[-1])
    for _ in range(NEWTON_STEP_COUNT):
        probabilities = (inputs @ weights).sigmoid()
        gradient = (
            inputs.mT @ (sample_weights * (probabilities - is_positive[:, None].float())) + RIDGE_PENALTY * weights
        )
        hessian = (inputs * (sample_weights * probabilities * (1 - probabilities))).mT @ inputs + ridge
        weights = weights - torch.linalg.solve(hessian, gradient)
    return weights
