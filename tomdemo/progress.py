"""Progress callbacks for long-running operations."""

from collections.abc import Iterator, Sequence
from typing import Protocol


class Progress(Protocol):
    """Receives a status message and the completed fraction, from 0 to 1. It may raise `CancelledError` to cancel."""

    def __call__(self, message: str, fraction: float | None = None, /) -> None: ...


class ModelLoadMessage(str):
    """A progress message about downloading or loading a model. Subtask callbacks forward it unchanged."""

    __slots__ = ()


def create_subtask_progress(progress: Progress, message: str, fraction: float | None) -> Progress:
    """Return a callback that reports `message` and `fraction` in place of each update but a `ModelLoadMessage`."""

    def report_progress(subtask_message: str, subtask_fraction: float | None = None, /) -> None:
        if isinstance(subtask_message, ModelLoadMessage):
            progress(subtask_message, subtask_fraction)
        else:
            progress(message, fraction)

    return report_progress


def iterate_with_progress[Item](
    items: Sequence[Item], label: str, progress: Progress
) -> Iterator[tuple[Item, Progress]]:
    """Yield each item with its subtask callback, after reporting it as "`label` 3 of 40"."""
    for index, item in enumerate(items):
        item_progress = create_subtask_progress(progress, f"{label} {index + 1} of {len(items)}", index / len(items))
        item_progress("")
        yield item, item_progress


def ignore_progress(message: str, fraction: float | None = None, /) -> None:
    """Discard the update."""
