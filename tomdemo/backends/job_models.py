"""The models that the running job names, which decide where frames and the shared key may be sent."""

from contextvars import ContextVar, Token
from dataclasses import dataclass

from tomdemo.records.plan import ModelChoice
from tomdemo.records.video import VideoSettings


@dataclass(frozen=True)
class JobModels:
    """`is_stored` is true if the names come from a saved run, which may have been imported, and not from the caller."""

    choice: ModelChoice
    perceiver: str | None
    is_stored: bool


_UNDECLARED = JobModels(ModelChoice(), None, is_stored=True)
_job_models = ContextVar("job_models", default=_UNDECLARED)


def declare_job_models(choice: ModelChoice, settings: VideoSettings, *, is_stored: bool = False) -> Token[JobModels]:
    """Return a context manager within which `get_job_models` returns these names."""
    return _job_models.set(JobModels(choice, settings.perceiver, is_stored))


def get_job_models() -> JobModels:
    return _job_models.get()
