"""Accuracy with its confidence interval, and expected calibration error."""

import math
from collections.abc import Callable, Sequence

from tomdemo.records.base import find_top_options
from tomdemo.records.plan import Policy
from tomdemo.records.report import (
    AccuracyEstimate,
    Outcome,
    Prediction,
    Summary,
    assign_part,
    compute_confidence_bins,
    list_predictions,
)

_MAX_STEPS_BY_BIN = {"1–4": 4, "5–9": 9, "10–14": 14, "15–24": 24, "25+": math.inf}


def estimate_accuracy(correct_count: int, total_count: int) -> AccuracyEstimate:
    """Return the counts with their 95% Wilson score interval. `total_count` must be positive."""
    from scipy.stats import binomtest  # Imported lazily, because `scipy.stats` would slow every command's start-up.

    low, high = binomtest(correct_count, total_count).proportion_ci(method="wilson")
    return AccuracyEstimate(right=correct_count, total=total_count, interval=(low, high))


def compute_calibration_error(predictions: Sequence[Prediction]) -> float:
    """Return the expected calibration error: the size-weighted mean over bins of |confidence − accuracy|."""
    bin_errors = (
        abs(sum(confidence - is_correct for confidence, is_correct in members))
        for members in compute_confidence_bins(predictions)
    )
    return sum(bin_errors) / max(len(predictions), 1)


def summarise_outcomes(outcomes: Sequence[Outcome], policy: Policy, divergence: float | None) -> Summary:
    """Return the accuracy of `policy`, overall and by subset. A refusal or a tie counts as incorrect."""

    def get_top_options(outcome: Outcome) -> list[str]:
        return find_top_options(outcome.probabilities[policy]) if outcome.probabilities else []

    def estimate_subset(rows: Sequence[Outcome]) -> AccuracyEstimate:
        return estimate_accuracy(sum(get_top_options(row) == [row.answer] for row in rows), len(rows))

    def estimate_by_key[Key: str](
        rows: Sequence[Outcome], key: Callable[[Outcome], Key]
    ) -> dict[Key, AccuracyEstimate]:
        groups: dict[Key, list[Outcome]] = {}
        for row in rows:
            groups.setdefault(key(row), []).append(row)
        return {name: estimate_subset(group) for name, group in groups.items()}

    originals = [outcome for outcome in outcomes if outcome.theme is None and not outcome.fused]
    fused = [outcome for outcome in outcomes if outcome.fused]
    scored = sorted((row for row in originals if row.probabilities), key=lambda row: row.steps)
    return Summary(
        overall=estimate_subset(originals),
        by_task=dict(sorted(estimate_by_key(originals, lambda row: row.task).items())),
        by_steps=estimate_by_key(
            scored, lambda row: next(name for name, max_steps in _MAX_STEPS_BY_BIN.items() if row.steps <= max_steps)
        ),
        by_part=dict(sorted(estimate_by_key(originals, lambda row: assign_part(row.group)).items())),
        by_theme=estimate_by_key([row for row in outcomes if row.theme], lambda row: str(row.theme)),
        unanswered=sum(len(get_top_options(row)) != 1 for row in originals),
        calibration_error=compute_calibration_error(list_predictions(outcomes, policy)),
        divergence=divergence,
        fused=estimate_subset(fused) if fused else None,
    )
