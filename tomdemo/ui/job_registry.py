"""Background jobs, each on its own thread and independent of any connection."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from secrets import token_hex
from threading import RLock
from typing import Any

from tomdemo.errors import CancelledError
from tomdemo.progress import Progress

MAX_FINISHED_JOBS = 100


class Job[Context]:
    """Starts `work` immediately. `context` is whatever the caller needs in order to display the result."""

    def __init__(self, work: Callable[[Progress], Any], context: Context) -> None:
        self.id = token_hex(8)
        self.context = context
        self.is_cancelled = False
        self.progress: tuple[str, float | None] = ("Starting", None)
        executor = ThreadPoolExecutor(1)
        self.future = executor.submit(work, self._report_progress)
        executor.shutdown(wait=False)

    def cancel(self) -> None:
        """Stop the work at its next progress report."""
        self.is_cancelled = True

    def _report_progress(self, text: str, fraction: float | None = None) -> None:
        if self.is_cancelled:
            raise CancelledError
        self.progress = (text, fraction)


class JobRegistry[Context]:
    """The latest job of each browser tab. Hold `lock` to make a lookup and a start atomic."""

    def __init__(self) -> None:
        self.lock = RLock()
        self._jobs: dict[str, Job[Context]] = {}

    def start_job(self, tab_id: str, work: Callable[[Progress], Any], context: Context) -> Job[Context]:
        """Start a job for `tab_id`, cancelling the tab's previous one."""
        with self.lock:
            if previous := self._jobs.pop(tab_id, None):
                previous.cancel()
            finished_tab_ids = [key for key, job in self._jobs.items() if job.future.done()]
            for key in finished_tab_ids[:-MAX_FINISHED_JOBS]:
                del self._jobs[key]
            job = Job(work, context)
            self._jobs[tab_id] = job
            return job

    def get_job(self, tab_id: str) -> Job[Context] | None:
        with self.lock:
            return self._jobs.get(tab_id)

    def list_running_jobs(self) -> list[Job[Context]]:
        with self.lock:
            return [job for job in self._jobs.values() if not job.future.done()]
