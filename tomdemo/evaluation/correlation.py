"""Pearson's r with its bootstrap interval, paired tests between models, and split-half reliability."""

from collections.abc import Callable, Mapping
from itertools import combinations

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from tomdemo.inference.transcripts import Floats
from tomdemo.records.ratings import SPLIT_COUNT, Correlation, PairedTest

Indices = NDArray[np.intp]
Mask = NDArray[np.bool_]

RESAMPLE_COUNT = 10_000
MIN_POINT_COUNT = 3
_RESAMPLE_BATCH_SIZE = 500
_SPLIT_BATCH_SIZE = 20
_MIN_VARIANCE = 1e-14
"""Values with a smaller variance are constant up to rounding error."""
_DIFFERENCE_DECIMALS = 10
"""Two models whose predictions are proportional differ by rounding error, whose sign is not evidence."""


def compute_r(x: Floats, y: Floats) -> Floats:
    """Return Pearson's r of each row of `x` [..., point] with `y` [point], over the points at which neither is NaN.

    It is NaN if a side is constant, or if there are fewer than `MIN_POINT_COUNT` points.
    """
    return _reduce_moments(_compute_moments(x, y).sum(axis=-1))


def compare_models(
    predictions: Mapping[str, Floats], people: Floats, clusters: Indices
) -> tuple[dict[str, Correlation], list[PairedTest]]:
    """Return each model's r with `people`, and a paired test for each pair. A prediction is NaN where there is none.

    Intervals are 95% percentile intervals, from resampling the points' `clusters` with replacement. Both models of a
    pair are correlated on the same resamples, and p is two-sided.
    """
    bootstraps: dict[bytes, dict[str, tuple[float, Floats]]] = {}

    def get_bootstrap(mask: Mask) -> dict[str, tuple[float, Floats]]:
        if (key := mask.tobytes()) not in bootstraps:
            x = np.array(list(predictions.values()))[:, mask]
            estimates = zip(compute_r(x, people[mask]), _resample_r(x, people[mask], clusters[mask]), strict=True)
            bootstraps[key] = dict(zip(predictions, estimates, strict=True))
        return bootstraps[key]

    masks = {name: mask for name, values in predictions.items() if (mask := ~np.isnan(values)).any()}
    correlations = {}
    for name, mask in masks.items():
        r, samples = get_bootstrap(mask)[name]
        correlations[name] = Correlation(
            r=None if np.isnan(r) else r, interval=_compute_interval(samples), points=int(mask.sum())
        )
    tests = []
    for first, second in combinations(masks, 2):
        if not (mask := masks[first] & masks[second]).any():
            continue
        (first_r, first_samples), (second_r, second_samples) = (get_bootstrap(mask)[name] for name in (first, second))
        samples = (first_samples - second_samples).round(_DIFFERENCE_DECIMALS)
        if interval := _compute_interval(samples):
            tail_count = min((samples <= 0).sum(), (samples >= 0).sum())
            p = min(2 * (tail_count + 1) / (np.isfinite(samples).sum() + 1), 1)
            tests.append(
                {"first": first, "second": second, "difference": first_r - second_r, "interval": interval, "p": p}
            )
    adjusted = _adjust_by_holm(np.array([test["p"] for test in tests]))
    return correlations, [
        PairedTest.model_validate(test | {"adjusted_p": p}) for test, p in zip(tests, adjusted, strict=True)
    ]


def compute_reliability(
    sums: csr_array, counts: csr_array, compute_point_values: Callable[[Floats], Floats]
) -> float | None:
    """Return the mean r between random halves of the participants, after the Spearman–Brown correction.

    `sums` and `counts` total the ratings, with shape [cell, participant]. `compute_point_values` maps the cells'
    means to people's value at each point, and propagates NaN. The result is None unless the mean r is positive, which
    the correction assumes.
    """
    participant_count = sums.shape[1]
    if participant_count < 2:
        return None
    rng = np.random.default_rng(0)
    is_first = np.arange(participant_count) < participant_count // 2
    estimates: list[Floats] = []
    for _ in range(SPLIT_COUNT // _SPLIT_BATCH_SIZE):
        first_halves = rng.permuted(np.tile(is_first, (_SPLIT_BATCH_SIZE, 1)), axis=1)
        halves = np.concatenate([first_halves, ~first_halves]).T.astype(float, order="C")
        with np.errstate(invalid="ignore"):
            values = list(map(compute_point_values, ((sums @ halves) / (counts @ halves)).T))
        estimates += map(compute_r, values[:_SPLIT_BATCH_SIZE], values[_SPLIT_BATCH_SIZE:], strict=True)
    defined = [estimate for estimate in estimates if not np.isnan(estimate)]
    mean_r = float(np.mean(defined)) if defined else 0
    return 2 * mean_r / (1 + mean_r) if mean_r > 0 else None


def _resample_r(x: Floats, y: Floats, clusters: Indices) -> Floats:
    """Return r [model, resample], which is NaN where it is undefined or if there are too few clusters.

    It sums per-cluster moments, so its cost is independent of the point count, unlike `scipy.stats.bootstrap`'s.
    """
    labels, cluster_indices = np.unique(clusters, return_inverse=True)
    count = len(labels)
    if count < MIN_POINT_COUNT:
        return np.full((len(x), 1), np.nan)
    moments = np.apply_along_axis(lambda terms: np.bincount(cluster_indices, terms), -1, _compute_moments(x, y))
    rng = np.random.default_rng(0)
    offsets = count * np.arange(_RESAMPLE_BATCH_SIZE)[:, None]
    batches = []
    for _ in range(RESAMPLE_COUNT // _RESAMPLE_BATCH_SIZE):
        draws = rng.integers(count, size=(_RESAMPLE_BATCH_SIZE, count))
        weights = np.bincount((draws + offsets).ravel(), minlength=draws.size).reshape(draws.shape)
        batches.append(_reduce_moments(moments @ weights.T.astype(float)))
    return np.concatenate(batches, axis=1)


def _compute_interval(samples: Floats) -> tuple[float, float] | None:
    if np.isnan(samples).all():
        return None
    low, high = np.nanquantile(samples, [0.025, 0.975])
    return low, high


def _adjust_by_holm(p_values: Floats) -> Floats:
    order = np.argsort(p_values)
    adjusted = np.empty_like(p_values)
    adjusted[order] = np.maximum.accumulate(p_values[order] * np.arange(len(order), 0, -1)).clip(max=1)
    return adjusted


def _compute_moments(x: Floats, y: Floats) -> Floats:
    """Return the terms [6, ..., point] of the sums that r needs. They are 0 where a side is NaN."""
    is_valid = ~np.isnan(x + y)
    counts = is_valid.sum(axis=-1, keepdims=True).clip(min=1)

    def centre(values: Floats) -> Floats:
        return np.where(is_valid, values - np.where(is_valid, values, 0).sum(axis=-1, keepdims=True) / counts, 0)

    x, y = centre(x), centre(y)
    return np.array([is_valid, x, y, x * x, y * y, x * y])


def _reduce_moments(moment_sums: Floats) -> Floats:
    with np.errstate(invalid="ignore", divide="ignore"):
        x, y, xx, yy, xy = moment_sums[1:] / moment_sums[0]
        x_variance = xx - x * x
        y_variance = yy - y * y
        r = np.clip((xy - x * y) / np.sqrt(x_variance * y_variance), -1, 1)
    # The second term bounds the cancellation error of a resample whose values are large and constant.
    is_varying = (x_variance >= _MIN_VARIANCE * (1 + xx)) & (y_variance >= _MIN_VARIANCE * (1 + yy))
    return np.asarray(np.where((moment_sums[0] >= MIN_POINT_COUNT) & is_varying, r, np.nan))
