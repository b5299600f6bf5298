"""The report of `tomdemo doctor`."""

from typing import Literal

from tomdemo.records.base import Record

ModelSize = Literal["small", "full"]


class Environment(Record):
    """`cached_models` maps each of the preset's Hugging Face models to whether its weights are downloaded."""

    platform: str
    versions: dict[str, str]
    device: str
    dtype: str
    thread_count: int
    available_gigabytes: float
    budget_gigabytes: float
    cached_models: dict[str, bool]


class CheckResult(Record):
    """One code path on one architecture. `relative_error` is ‖output − reference‖ / ‖reference‖.

    `seconds` is the time of the second call, and `peak_gigabytes` is the CUDA memory used, weights included.
    `error` describes the exception, if there was one.
    """

    path: str
    architecture: str
    tolerance: float | None = None
    relative_error: float | None = None
    seconds: float | None = None
    peak_gigabytes: float | None = None
    error: str | None = None

    @property
    def passed(self) -> bool:
        return self.relative_error is not None and self.tolerance is not None and self.relative_error <= self.tolerance


class DiagnosticsReport(Record):
    environment: Environment
    size: ModelSize
    reference_device: str
    checks: tuple[CheckResult, ...]

    @property
    def passed(self) -> bool:
        return all(check.passed for check in self.checks)
