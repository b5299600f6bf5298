"""Select K and α for each steering mode by grid search on the validation cases."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product
from statistics import fmean

import torch

from tomdemo.progress import Progress, iterate_with_progress
from tomdemo.records.steering import (
    MODES,
    TASKS,
    CalibrationSettings,
    Mode,
    Parts,
    Steering,
    Sweep,
    Task,
    ValidatedSteering,
)
from tomdemo.steering.calibration import Fit
from tomdemo.steering.context_cache import VideoContextCache
from tomdemo.steering.intervention import compute_steered_scores
from tomdemo.steering.labelled_cases import LabelledCase

ALPHAS = (-2.0, -1.0, 0.0, 0.5, 1.0, 1.5, 2.0, 4.0, 8.0)


@dataclass(frozen=True)
class GridSearchResult:
    unsteered_accuracy: float
    selected: dict[Mode, ValidatedSteering]
    sweeps: tuple[Sweep, ...]


def list_head_counts(settings: CalibrationSettings) -> tuple[int, ...]:
    """Return the values of K that are compared."""
    return tuple(sorted({max(settings.heads // divisor, 1) for divisor in (4, 2, 1)}))


def search_steering_grid(
    fit: Fit, cases: Sequence[LabelledCase], settings: CalibrationSettings, cache: VideoContextCache, progress: Progress
) -> GridSearchResult:
    """Select by log loss, which has lower variance than accuracy. Video and text cases have equal total weight."""
    head_counts = list_head_counts(settings)
    alphas = tuple(sorted({*ALPHAS, settings.paper_alpha or 0.0}))
    parts: dict[Mode, tuple[Parts, ...]] = {
        "routed": ("tom", "both") if fit.visual else ("tom",),
        "one-pass": ("tom",),
        "paper": ("both",),
    }
    grid = [
        Steering(mode=mode, parts=part, heads=head_count, alpha=alpha)
        for mode in MODES
        for part, head_count, alpha in product(parts[mode], head_counts, alphas)
    ]
    scores = [
        compute_steered_scores(fit, fit.resolve_task(case.task), case.build_activations(cache, case_progress), grid)
        for case, case_progress in iterate_with_progress(cases, "Choosing K and α, case", progress)
    ]
    case_losses = -torch.stack([score[:, case.answer] for score, case in zip(scores, cases, strict=True)])
    is_correct = torch.stack([score.argmax(1) == case.answer for score, case in zip(scores, cases, strict=True)])
    has_video = torch.tensor([case.scene.clip is not None for case in cases])
    modality_losses = torch.stack([case_losses[has_video == value].mean(0) for value in has_video.unique()])
    losses = dict(zip(grid, modality_losses.sum(0).tolist(), strict=True))

    def compute_accuracy(steering: Steering, task: Task | None = None) -> float:
        results = zip(is_correct[:, grid.index(steering)].tolist(), cases, strict=True)
        return round(fmean(result for result, case in results if task in (None, case.task)), 4)

    # The routed mode may select α = 0. The others are asked for by name to see their effect, so they need α > 0.
    best: dict[Mode, Steering] = {
        "routed": min((point for point in grid if point.mode == "routed" and point.alpha >= 0), key=losses.__getitem__),
    }
    for mode in ("one-pass", "paper"):
        best[mode] = min((point for point in grid if point.mode == mode and point.alpha > 0), key=losses.__getitem__)
    if settings.paper_alpha is not None:
        best["paper"] = best["paper"].model_copy(update={"alpha": settings.paper_alpha, "heads": settings.heads})
    sweeps = tuple(
        Sweep(
            mode=mode,
            task=task,
            cases=case_count,
            heads=head_counts,
            alphas=alphas,
            accuracy=[
                [
                    compute_accuracy(steering.model_copy(update={"heads": head_count, "alpha": alpha}), task)
                    for alpha in alphas
                ]
                for head_count in head_counts
            ],
        )
        for mode, steering in best.items()
        for task in TASKS
        if (case_count := sum(case.task == task for case in cases))
    )
    selected = {
        mode: ValidatedSteering(steering=steering, accuracy=compute_accuracy(steering))
        for mode, steering in best.items()
    }
    return GridSearchResult(compute_accuracy(grid[alphas.index(0)]), selected, sweeps)
