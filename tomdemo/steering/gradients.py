"""The gradients of the letters' scores by the heads' outputs, from which steering takes its directions."""

from collections.abc import Sequence

import torch
from torch import Tensor

from tomdemo.steering.activations import QuestionActivations


def compute_letter_gradients(activations: QuestionActivations, letters: Sequence[str]) -> Tensor:
    """Return the gradient [letter, head, size] of each letter's score by each head's output at the last token."""
    model = activations.model
    shape = (len(letters), model.layer_count, model.head_count, model.head_size)
    perturbations = torch.zeros(shape, device=model.network.device, requires_grad=True)
    scores = model.score_letters(
        activations.prompt, letters, len(letters), lambda layer, heads: heads + perturbations[:, layer].to(heads.device)
    )
    return torch.autograd.grad(scores.trace(), perturbations)[0].flatten(1, 2).cpu()


def compute_option_gradient(activations: QuestionActivations) -> Tensor:
    """Return [head, size]: the gradient of an option's letter, less the mean letter, by the heads at that option.

    It is the mean over the options.
    """
    model = activations.model
    option_count = len(activations.options)
    shape = (option_count, option_count + 1, model.layer_count, model.head_count, model.head_size)
    perturbations = torch.zeros(shape, device=model.network.device, requires_grad=True)
    scores = activations.score_with_option_edit(
        option_count, lambda layer, heads: heads + perturbations[:, :, layer].flatten(0, 1).to(heads.device)
    )
    (gradients,) = torch.autograd.grad((scores - scores.mean(1, keepdim=True)).trace(), perturbations)
    return gradients.diagonal().mean(-1).flatten(0, 1).cpu() * option_count / (option_count - 1)
