"""The encoders of one-pass steering, which are trained on the answer loss.

An encoder reads a head's output at an option's last token, and adds `direction · tanh(weight · (x − centre) + bias)` to
that same output. The model's later layers carry the change to the option's letter.

1. For each selected head, cluster the outputs at the options' last tokens. Each cluster has an encoder.
2. A head's direction is the mean gradient of an option's letter by the head's output at that option.
3. Minimise the cross-entropy of the answer. Each letter's logit is taken to first order in the corrections.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import torch
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from tomdemo.progress import Progress
from tomdemo.steering.encoders import cluster_heads
from tomdemo.steering.probes import Probes

LEARNING_RATE = 0.01
PROBE_SCALE = 0.4
"""An encoder's weight starts as its head's probe times this, which keeps most inputs of tanh unsaturated."""
WEIGHT_PENALTY = 0.2
"""The L2 penalty on the change to the standardised weights."""
AMPLITUDE_UNIT = 10.0
"""In standard deviations of a head's output."""
AMPLITUDE_PENALTY = 0.005
"""The L2 penalty on the amplitudes. Large corrections leave the range in which the first-order logits hold."""


@dataclass(frozen=True)
class AnswerEncoders:
    """Every tensor's first axis is the cluster."""

    head: Tensor  # [cluster]: the index of the cluster's head
    centre: Tensor  # [cluster, size]
    weight: Tensor  # [cluster, size]
    bias: Tensor  # [cluster]
    direction: Tensor  # [cluster, size]

    def compute_correction(self, head: int, outputs: Tensor) -> Tensor:
        """Return δT [..., size] for the `outputs` [..., size] of one head. It is zero if `head` has no encoder."""
        (clusters,) = (self.head == head).nonzero(as_tuple=True)
        if not len(clusters):
            return torch.zeros_like(outputs)
        nearest = clusters[(outputs[..., None, :] - self.centre[clusters]).norm(dim=-1).argmin(-1)]
        logits = ((outputs - self.centre[nearest]) * self.weight[nearest]).sum(-1) + self.bias[nearest]
        return logits.tanh()[..., None] * self.direction[nearest]


@dataclass(frozen=True)
class AnswerExample:
    """`ranked_heads` are the heads that steer the example's task, in descending order of accuracy."""

    option_activations: Tensor  # [option, head, size]
    unsteered_scores: Tensor  # [option]
    answer: int
    ranked_heads: Tensor


def fit_answer_encoders(
    examples: Sequence[AnswerExample],
    probes: Probes,
    gradient: Tensor,
    head_counts: Sequence[int],
    step_count: int,
    seed: int,
    progress: Progress,
) -> AnswerEncoders:
    """`gradient` is [head, size]. The loss is the mean over each K in `head_counts`, so that all of them work."""
    heads = torch.cat([example.ranked_heads for example in examples]).unique()
    outputs = torch.cat([example.option_activations[:, heads] for example in examples]).float()  # [row, head, size]
    labels = torch.stack(cluster_heads(outputs, torch.arange(len(heads)), seed, progress), 1)
    cluster_counts = labels.amax(0) + 1
    clusters = labels + cluster_counts.cumsum(0) - cluster_counts  # [row, head]
    owners = torch.arange(len(heads)).repeat_interleave(cluster_counts)  # [cluster]: an index into `heads`
    centres = torch.stack([outputs[clusters == cluster].mean(0) for cluster in range(len(owners))])
    scale = outputs.std(0).clamp(min=1e-4)
    inputs = (outputs - centres[clusters]) / scale
    unit_directions = torch.nn.functional.normalize(gradient[heads], dim=1)
    unit_directions *= AMPLITUDE_UNIT * scale.square().mean(1, keepdim=True).sqrt()

    option_counts = [len(example.unsteered_scores) for example in examples]
    is_steered = torch.stack(
        [
            torch.stack([torch.isin(heads, example.ranked_heads[:count]) for count in head_counts])
            for example in examples
        ]
    ).repeat_interleave(torch.tensor(option_counts), 0)
    unit_effects = is_steered * (unit_directions * gradient[heads]).sum(1)  # [row, K, head]
    unsteered = torch.cat([example.unsteered_scores for example in examples])
    rows = pad_sequence(list(torch.arange(len(outputs)).split(option_counts)), True, -1)  # [example, option]
    answers = torch.tensor([example.answer for example in examples])[:, None].expand(-1, len(head_counts))

    probe_weight = PROBE_SCALE * probes.weight[heads]
    probe_bias = (centres * probe_weight[owners]).sum(1) + PROBE_SCALE * probes.bias[heads][owners]
    weight_change = torch.zeros_like(centres, requires_grad=True)
    bias_change = torch.zeros_like(probe_bias, requires_grad=True)
    amplitude = torch.zeros(len(heads), requires_grad=True)
    optimizer = torch.optim.Adam([weight_change, bias_change, amplitude], LEARNING_RATE)
    for step in range(step_count):
        progress("Training the one-pass encoders", step / step_count)
        weight = (probe_weight * scale)[owners] + weight_change
        encoded = ((inputs * weight[clusters]).sum(-1) + (probe_bias + bias_change)[clusters]).tanh()
        logits = unsteered[:, None] + (unit_effects * (amplitude * encoded)[:, None]).sum(-1)
        loss = torch.nn.functional.cross_entropy(logits[rows].masked_fill(rows[..., None] < 0, -torch.inf), answers)
        weight_norm = weight_change.square().sum() + bias_change.square().sum()
        optimizer.zero_grad()
        (loss + WEIGHT_PENALTY * weight_norm + AMPLITUDE_PENALTY * amplitude.square().sum()).backward()
        optimizer.step()
    return AnswerEncoders(
        head=heads[owners],
        centre=centres,
        weight=probe_weight[owners] + weight_change.detach() / scale[owners],
        bias=probe_bias + bias_change.detach(),
        direction=(amplitude.detach()[:, None] * unit_directions)[owners],
    )
