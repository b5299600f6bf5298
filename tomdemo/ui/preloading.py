"""Load the planner's models in the background while a story is typed."""

import time
from collections.abc import Callable
from threading import Lock

from tomdemo.errors import CancelledError
from tomdemo.lab import Lab
from tomdemo.progress import ModelLoadMessage, Progress
from tomdemo.ui.job_registry import Job

DELAY_SECONDS = 1.5
"""A story that is pasted and submitted within this time loads only the models that it needs."""


class Preloader:
    """Stops between models once `has_running_job()`. An error is left for the job that needs the model to report."""

    def __init__(self, lab: Lab, has_running_job: Callable[[], bool]) -> None:
        self._lab = lab
        self._has_running_job = has_running_job
        self._lock = Lock()
        self._job: Job[None] | None = None

    def start(self) -> None:
        """Do nothing if the models are already being loaded."""
        with self._lock:
            if self._job is None or self._job.future.done():
                self._job = Job(self._preload_models, None)

    def _preload_models(self, _: Progress) -> None:
        def stop_for_jobs(message: str, fraction: float | None = None, /) -> None:
            if self._has_running_job() and not isinstance(message, ModelLoadMessage):
                raise CancelledError

        time.sleep(DELAY_SECONDS)
        stop_for_jobs("")
        self._lab.prepare_story(stop_for_jobs)
