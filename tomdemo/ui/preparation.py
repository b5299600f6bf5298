"""Encode the Video form's frames in the background, at a lower priority than any job."""

import time
from collections.abc import Callable
from concurrent.futures import wait
from contextlib import suppress
from functools import partial
from threading import Lock
from typing import Literal, TypedDict

from tomdemo.errors import CancelledError
from tomdemo.lab import Lab
from tomdemo.progress import ModelLoadMessage, Progress
from tomdemo.records.case import Case
from tomdemo.records.video import VideoSettings
from tomdemo.ui.job_registry import Job
from tomdemo.ui.messages import describe_error, redact_paths

DEBOUNCE_SECONDS = 0.4
"""A request that is superseded within this time, as by the next keystroke, does no work."""
_POLL_SECONDS = 0.1

Request = tuple[Case, VideoSettings]


class PreparationStatus(TypedDict):
    state: Literal["idle", "running", "ready", "failed"]
    text: str


class _PreemptedError(CancelledError):
    """A foreground job needs the models."""


class Preparation:
    """Runs the latest request. It releases the models while `has_running_job()`, and resumes from their caches."""

    def __init__(self, lab: Lab, has_running_job: Callable[[], bool]) -> None:
        self._lab = lab
        self._has_running_job = has_running_job
        self._lock = Lock()
        self._job: Job[Request] | None = None

    def start(self, case: Case, settings: VideoSettings) -> None:
        """Supersede the current request, unless it is the same."""
        with self._lock:
            previous = self._job
            if previous and previous.context == (case, settings) and not previous.is_cancelled:
                return
            self.cancel()
            self._job = Job(partial(self._prepare_video, previous, case, settings), (case, settings))

    def cancel(self) -> None:
        if self._job:
            self._job.cancel()

    def call_when_stopped(self, callback: Callable[[], None]) -> None:
        if self._job:
            self._job.future.add_done_callback(lambda _: callback())
        else:
            callback()

    def get_status(self) -> PreparationStatus:
        job = self._job
        if job is None or job.is_cancelled:
            return PreparationStatus(state="idle", text="")
        if not job.future.done():
            return PreparationStatus(state="running", text=redact_paths(job.progress[0], self._lab.home))
        if error_message := job.future.result():
            return PreparationStatus(state="failed", text=error_message)
        return PreparationStatus(state="ready", text="The frames are encoded")

    def _prepare_video(
        self, previous: Job[Request] | None, case: Case, settings: VideoSettings, progress: Progress
    ) -> str | None:
        """Return the error message, or None on success."""

        def report_or_preempt(message: str, fraction: float | None = None, /) -> None:
            progress(message, fraction)
            if self._has_running_job() and not isinstance(message, ModelLoadMessage):
                raise _PreemptedError

        time.sleep(DEBOUNCE_SECONDS)
        wait([previous.future] if previous else [])
        try:
            # An interrupted import or model load would restart, so a job that needs its result waits for it instead.
            self._wait_for_jobs(progress)
            self._lab.sample_scene(case, settings.viewing, progress)
            while True:
                self._wait_for_jobs(progress)
                with suppress(_PreemptedError):
                    self._lab.prepare_video(case, settings, report_or_preempt)
                    return None
        except Exception as error:
            return describe_error(error, self._lab.home)

    def _wait_for_jobs(self, progress: Progress) -> None:
        progress("Preparing the frames")
        while self._has_running_job():
            progress("Paused while a job is running")
            time.sleep(_POLL_SECONDS)
