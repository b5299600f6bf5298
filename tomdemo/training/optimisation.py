"""One stage of gradient descent, with checkpoints."""

import time
from collections.abc import Callable, Sequence

import torch
from torch import Tensor

from tomdemo.progress import Progress
from tomdemo.training.checkpoint import Checkpoint

CHECKPOINT_INTERVAL_SECONDS = 60


def run_training_stage[Batch](
    stage: str,
    batches: Sequence[Batch],
    first_step: int,
    learning_rate: float,
    compute_loss: Callable[[Batch], Tensor],
    checkpoint: Checkpoint,
    progress: Progress,
) -> None:
    """Take one step per batch, skipping those in `checkpoint`. `first_step` is the step count of earlier stages."""
    optimizer = checkpoint.optimizer
    last_save_time = time.monotonic()
    for step in range(max(checkpoint.completed_step_count - first_step, 0), len(batches)):
        torch.manual_seed(checkpoint.report.settings.seed * 1_000_003 + first_step + step)
        # Warm up over the first 5% of the steps, then decay linearly to zero.
        optimizer.param_groups[0]["lr"] = (
            learning_rate * min((step + 1) / len(batches) * 20, 1.0) * (1 - step / len(batches))
        )
        optimizer.zero_grad()
        loss = compute_loss(batches[step])
        loss.backward()
        torch.nn.utils.clip_grad_norm_(optimizer.param_groups[0]["params"], 1.0)
        optimizer.step()
        if time.monotonic() - last_save_time > CHECKPOINT_INTERVAL_SECONDS:
            checkpoint.save(first_step + step + 1)
            last_save_time = time.monotonic()
        message = f"{stage.capitalize()}: step {step + 1} of {len(batches)}, loss {loss.item():.3f}"
        progress(message, (step + 1) / len(batches))
