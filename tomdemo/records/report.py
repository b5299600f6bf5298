"""The results of running a benchmark."""

import hashlib
from collections.abc import Iterable
from itertools import groupby
from typing import Literal

from tomdemo.records.base import ModelInfo, Record, find_top_options
from tomdemo.records.grid import Grid
from tomdemo.records.plan import Method, PlannerSettings, Policy

Part = Literal["all", "development", "held-out"]


def assign_part(group: str) -> Part:
    """Assign half of the groups, by hash, to development. Nothing is tuned on the held-out half."""
    return "held-out" if hashlib.sha256(group.encode()).digest()[0] % 2 else "development"


class Outcome(Record):
    """One question. With no probabilities it was refused, and counts as incorrect. `fused` means with proximity."""

    id: str
    task: str
    group: str
    answer: str
    text: str | None = None
    grid: Grid | None = None
    theme: str | None = None
    fused: bool = False
    steps: int = 0
    method: Method | None = None
    probabilities: dict[Policy, dict[str, float]] = {}
    warnings: tuple[str, ...] = ()

    @property
    def has_case(self) -> bool:
        """Whether `text` and `grid` hold the whole case, so that it can be asked again."""
        return bool(self.text or self.grid)


Prediction = tuple[float, bool]
"""The top option's probability, and whether that option is correct and not tied."""


def list_predictions(outcomes: Iterable[Outcome], policy: Policy) -> list[Prediction]:
    """Return the predictions of `policy` for the answered questions, excluding themed and fused variants."""
    answered = [row for row in outcomes if row.probabilities and not (row.theme or row.fused)]
    return [
        (max(row.probabilities[policy].values()), find_top_options(row.probabilities[policy]) == [row.answer])
        for row in answered
    ]


def compute_confidence_bins(predictions: Iterable[Prediction]) -> list[list[Prediction]]:
    """Group `predictions` into ten equal-width confidence bins, and return the non-empty bins."""
    return [
        list(members) for _, members in groupby(sorted(predictions), lambda prediction: min(int(prediction[0] * 10), 9))
    ]


class AccuracyEstimate(Record):
    """`interval` is Wilson's 95% interval for the accuracy."""

    right: int
    total: int
    interval: tuple[float, float]

    @property
    def accuracy(self) -> float:
        return self.right / self.total


class Summary(Record):
    """`divergence` is the mean KL, over decisions, from the directly tuned large model to this policy.

    All but `by_theme` and `fused` (with MMToM-QA's `closeness.json`) are for the questions as written.
    """

    overall: AccuracyEstimate
    by_task: dict[str, AccuracyEstimate]
    by_steps: dict[str, AccuracyEstimate]
    by_part: dict[Part, AccuracyEstimate]
    by_theme: dict[str, AccuracyEstimate]
    unanswered: int
    calibration_error: float
    divergence: float | None = None
    fused: AccuracyEstimate | None = None


class Report(Record):
    """`redirection` is the mean size of the redirection at each step, over the questions that have that step."""

    kind: Literal["report"] = "report"
    source: str
    part: Part
    settings: PlannerSettings
    models: tuple[ModelInfo, ...]
    outcomes: tuple[Outcome, ...]
    summaries: dict[Policy, Summary]
    redirection: tuple[float, ...]


class Timing(Record):
    """Seconds per question. `paper_seconds` is for the paper-style loop, where it was run."""

    label: str
    steps: int
    seconds: float
    paper_seconds: float | None = None


class SpeedReport(Record):
    models: tuple[ModelInfo, ...]
    threads: int
    timings: tuple[Timing, ...]
    peak_gigabytes: float | None
