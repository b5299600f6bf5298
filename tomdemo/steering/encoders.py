"""The paper's ToM correction (Section 3.4).

1. For each selected head, cluster the activations of incorrect answers. Three metrics vote on the cluster count.
2. For each cluster, train an encoder to output the correct answer's activation minus the incorrect answer's.
3. At inference, use the encoder of the nearest cluster centre.
"""

from collections import Counter
from dataclasses import dataclass

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.nn.functional import gelu, layer_norm

from tomdemo.progress import Progress

CLUSTER_COUNTS = range(2, 16)
MIN_CLUSTER_SIZE = 5
LEARNING_RATE = 1e-3
BATCH_SIZE = 64


@dataclass(frozen=True)
class Encoders:
    """Every tensor's first axis is the cluster. A layer's `affine` holds its bias, then LayerNorm's gain and shift."""

    head: Tensor  # [cluster]: the index of the cluster's head
    centre: Tensor  # [cluster, size]
    first: Tensor  # [cluster, size, 2 × size]
    first_affine: Tensor  # [cluster, 3, 2 × size]
    second: Tensor  # [cluster, 2 × size, size]
    second_affine: Tensor  # [cluster, 3, size]

    def encode(self, inputs: Tensor) -> Tensor:
        """Apply each cluster's encoder to its rows. The input and output are [cluster, row, size]."""
        for weight, affine in ((self.first, self.first_affine), (self.second, self.second_affine)):
            bias, gain, shift = affine[:, :, None].unbind(1)
            inputs = layer_norm(gelu(inputs @ weight + bias), bias.shape[-1:]) * gain + shift
        return inputs

    def compute_correction(self, activations: Tensor) -> Tensor:
        """Return δT [head, size] for activations [head, size]. It is zero for a head that has no encoder."""
        inputs = activations[self.head]
        distances = (inputs - self.centre).norm(dim=1)
        nearest = torch.where(self.head[:, None] == self.head, distances, torch.inf).argmin(1).unique()
        return torch.zeros_like(activations).index_copy(0, self.head[nearest], self.encode(inputs[:, None])[nearest, 0])


def cluster_points(points: NDArray[np.float32], seed: int) -> NDArray[np.int64]:
    """Return each point's k-means label, or all zeros if every k gives a cluster under `MIN_CLUSTER_SIZE`."""
    from scipy.spatial.distance import pdist, squareform
    from sklearn.cluster import KMeans
    from sklearn.metrics import calinski_harabasz_score, silhouette_score

    max_cluster_count = min(len(points) // MIN_CLUSTER_SIZE, len(np.unique(points, axis=0)))
    fits = {k: KMeans(k, n_init=1, random_state=seed).fit(points) for k in CLUSTER_COUNTS if k <= max_cluster_count}
    valid_counts = [k for k, fit in fits.items() if np.bincount(fit.labels_, minlength=k).min() >= MIN_CLUSTER_SIZE]
    if not valid_counts:
        return np.zeros(len(points), np.int64)
    distances = squareform(pdist(points))
    largest_count = max(fits)
    total_inertia = float(points.var(0).sum() * len(points))
    metrics = (
        lambda k: silhouette_score(distances, fits[k].labels_, metric="precomputed"),
        lambda k: calinski_harabasz_score(points, fits[k].labels_),
        # The elbow is the k whose inertia is furthest below the chord from k = 1 to k = `largest_count`.
        lambda k: (
            total_inertia
            + (fits[largest_count].inertia_ - total_inertia) * (k - 1) / (largest_count - 1)
            - fits[k].inertia_
        ),
    )
    votes = Counter(max(valid_counts, key=metric) for metric in metrics)
    return np.asarray(fits[min(votes, key=lambda k: (-votes[k], k))].labels_, np.int64)


def cluster_heads(activations: Tensor, heads: Tensor, seed: int, progress: Progress) -> list[Tensor]:
    """Return the cluster labels [row] of each of `heads`, from `activations` [row, head, size]."""
    labels = []
    for index, head in enumerate(heads):
        progress(f"Clustering head {index + 1} of {len(heads)}", index / len(heads))
        labels.append(torch.from_numpy(cluster_points(activations[:, head].numpy(), seed)))
    return labels


def fit_encoders(
    incorrect: Tensor, correct: Tensor, heads: Tensor, step_count: int, seed: int, progress: Progress
) -> tuple[Encoders, Tensor]:
    """Fit `heads` on paired activations [pair, head, size]. Return the encoders and labels [selected head, pair]."""
    labels = cluster_heads(incorrect, heads, seed, progress)
    encoder_heads = torch.cat(
        [head.repeat(int(head_labels.max()) + 1) for head, head_labels in zip(heads, labels, strict=True)]
    )
    membership = torch.cat(
        [torch.nn.functional.one_hot(head_labels).T for head_labels in labels]
    ).float()  # [cluster, pair]
    member_weights = (membership / membership.sum(1, keepdim=True))[:, None]
    inputs = incorrect[:, encoder_heads].transpose(0, 1)
    targets = (correct[:, encoder_heads] - incorrect[:, encoder_heads]).transpose(0, 1)
    size = incorrect.shape[-1]
    generator = torch.Generator().manual_seed(seed)

    def initialize_layer(input_size: int, output_size: int) -> tuple[Tensor, Tensor]:
        affine = torch.tensor([0.0, 1.0, 0.0])[None, :, None].repeat(len(encoder_heads), 1, output_size)
        return torch.randn(len(encoder_heads), input_size, output_size, generator=generator) / input_size**0.5, affine

    weights = (*initialize_layer(size, 2 * size), *initialize_layer(2 * size, size))
    # Initialise the last LayerNorm's gain and shift from the targets, whose scale is far from 1.
    output_affine = weights[3]
    output_affine[:, 1] = 0.1 * targets.std(1, correction=0)
    output_affine[:, 2] = (member_weights @ targets)[:, 0]
    encoders = Encoders(encoder_heads, (member_weights @ inputs)[:, 0], *weights)
    optimizer = torch.optim.AdamW([weight.requires_grad_() for weight in weights], LEARNING_RATE)
    for step in range(step_count):
        progress("Training the encoders", step / step_count)
        batch = (
            torch.arange(len(encoder_heads))[:, None],
            torch.multinomial(membership, BATCH_SIZE, True, generator=generator),
        )
        optimizer.zero_grad()
        (encoders.encode(inputs[batch]) - targets[batch]).square().sum(-1).mean(1).sum().backward()
        optimizer.step()
    for weight in weights:
        weight.requires_grad_(False)
    return encoders, torch.stack(labels)
