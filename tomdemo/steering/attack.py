"""Frame perturbations: projected gradient descent (Section 4.2.1) and Gaussian noise."""

from collections.abc import Callable

import torch
from torch import Tensor

from tomdemo.progress import Progress
from tomdemo.records.steering import AttackSettings


def attack_frames(
    pixels: Tensor, compute_log_probability: Callable[[Tensor], Tensor], settings: AttackSettings, progress: Progress
) -> Tensor:
    """Minimise `compute_log_probability` within L∞ distance `settings.bound` of `pixels`, in the range 0 to 255."""
    adversarial = pixels.float()
    lower_bound = (adversarial - settings.bound).clamp(min=0)
    upper_bound = (adversarial + settings.bound).clamp(max=255)
    for step in range(settings.steps):
        progress(f"Attacking the frames: step {step + 1} of {settings.steps}", step / settings.steps)
        adversarial = adversarial.detach().requires_grad_()
        (gradient,) = torch.autograd.grad(compute_log_probability(adversarial), adversarial)
        adversarial = (adversarial.detach() - settings.step * gradient.sign()).clamp(lower_bound, upper_bound)
    return adversarial


def add_noise(pixels: Tensor, settings: AttackSettings, seed: int) -> Tensor:
    """Add Gaussian noise with σ = `settings.noise`, and clamp to the range 0 to 255."""
    noise = torch.randn(pixels.shape, generator=torch.Generator().manual_seed(seed))
    return (pixels + settings.noise * noise).clamp(0, 255)
