"""Each attention head's causal effect on an answer, by ablation.

1. Make one copy of the prompt's last token per head, and one more as the baseline.
2. In each copy, zero that one head's output before the output projection.
3. The effect is the baseline's log odds for the answer minus the copy's.

The result is exact. Only the position of the answer logits is ablated.
"""

import torch
from torch import Tensor

from tomdemo.backends.video_model import Prompt, VideoModel


def compute_head_effects(model: VideoModel, prompt: Prompt, letters: list[str], answer: int) -> Tensor:
    """Return log odds [layer, head], positive where the head supports `letters[answer]`."""
    head_indices = torch.arange(model.head_count)

    def ablate_heads(_: int, head_outputs: Tensor) -> Tensor:
        head_outputs = head_outputs.clone()
        head_outputs[head_indices - model.head_count, head_indices] = 0  # The last copies belong to this layer.
        return head_outputs

    log_odds = compute_log_odds(model.score_letters_by_layer(prompt, letters, model.head_count, ablate_heads), answer)
    return (log_odds[0] - log_odds[1:]).reshape(model.layer_count, model.head_count)


def compute_log_odds(scores: Tensor, answer: int) -> Tensor:
    """Return the log odds [copy] of the letter at index `answer`, from log-probabilities [copy, letter]."""
    return scores[:, answer] - scores[:, torch.arange(scores.shape[1]) != answer].logsumexp(1)
