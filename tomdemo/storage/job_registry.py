"""Running jobs as locked marker files. The OS releases a terminated process's lock, which marks it as interrupted."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from pathlib import Path
from secrets import token_hex

from filelock import FileLock, Timeout

from tomdemo.records.run import Listing

MAX_TITLE_LENGTH = 200


class JobRegistry:
    def __init__(self, directory: Path, on_finish: Callable[[], None]) -> None:
        """`on_finish` is called after each job, once that job no longer counts as running."""
        self._directory = directory
        self._on_finish = on_finish
        directory.mkdir(exist_ok=True)

    @contextmanager
    def __call__(self, title: str) -> Iterator[None]:
        """Register a job for the duration of the block."""
        marker = self._directory / f"{token_hex(6)}.txt"
        try:
            with FileLock(marker.with_suffix(".lock")):
                try:
                    marker.write_text(title[:MAX_TITLE_LENGTH], encoding="utf-8", errors="replace")
                    yield
                finally:
                    marker.unlink(missing_ok=True)
        finally:
            marker.with_suffix(".lock").unlink(missing_ok=True)
            with suppress(OSError):  # A failed cleanup must not replace the job's own result or error.
                self._on_finish()

    def list_interrupted(self) -> list[Listing]:
        listings = []
        for marker in self._directory.glob("*.txt"):
            with suppress(Timeout, FileNotFoundError), FileLock(marker.with_suffix(".lock"), timeout=0):
                title = marker.read_text(encoding="utf-8")
                start_time = datetime.fromtimestamp(marker.stat().st_mtime, UTC)
                listings.append(
                    Listing(id=marker.stem, created=start_time, kind="interrupted", title=title, outcome="")
                )
        return sorted(listings, key=lambda listing: listing.created, reverse=True)

    def is_idle(self) -> bool:
        """Return whether no job is running or interrupted."""
        return not any(self._directory.glob("*.txt"))

    def has_running_jobs(self) -> bool:
        return len(list(self._directory.glob("*.txt"))) > len(self.list_interrupted())

    def dismiss_interrupted(self, title: str | None = None) -> None:
        """Remove the markers of interrupted jobs: all of them, or those with this `title`."""
        for listing in self.list_interrupted():
            if title is None or listing.title == title[:MAX_TITLE_LENGTH]:
                for suffix in (".txt", ".lock"):
                    (self._directory / f"{listing.id}{suffix}").unlink(missing_ok=True)
