"""A reentrant lock that threads acquire in the order of their requests."""

from collections.abc import Iterator
from contextlib import contextmanager
from threading import Condition, get_ident

from tomdemo.progress import Progress

POLL_SECONDS = 0.2


class FifoLock:
    def __init__(self) -> None:
        self._queued_thread_ids: list[int] = []
        self._queue_changed = Condition()

    @contextmanager
    def acquire(self, progress: Progress) -> Iterator[None]:
        """Hold the lock for the block. A waiting thread reports its queue position, and `progress` may cancel it."""
        thread_id = get_ident()
        if thread_id in self._queued_thread_ids:
            yield
            return
        try:
            with self._queue_changed:
                self._queued_thread_ids.append(thread_id)
                while queue_index := self._queued_thread_ids.index(thread_id):
                    noun = "job" if queue_index == 1 else "jobs"
                    progress(f"Waiting for the models: {queue_index} {noun} ahead of yours")
                    self._queue_changed.wait(POLL_SECONDS)
            yield
        finally:
            with self._queue_changed:
                self._queued_thread_ids.remove(thread_id)
                self._queue_changed.notify_all()
