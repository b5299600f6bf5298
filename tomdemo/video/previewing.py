"""Files that show an upload in a browser, and its copy without sound. None of them needs a full conversion."""

from contextlib import suppress
from dataclasses import dataclass
from math import isclose
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from tomdemo.errors import RefusalError
from tomdemo.progress import Progress, ignore_progress
from tomdemo.video.importing import check_file
from tomdemo.video.isolation import run_worker
from tomdemo.video.limits import FRAME_RATE

_PROGRESS_MESSAGE = "Reading the video"


@dataclass(frozen=True)
class VideoDescription:
    """`filters` normalise its frames, and so depend on their size, orientation and colour."""

    seconds: float
    has_sound: bool
    filters: tuple[str, ...]
    warnings: tuple[str, ...]


def read_description(source: Path) -> VideoDescription:
    check_file(source)
    result = run_worker(source, ignore_progress, _PROGRESS_MESSAGE)
    return VideoDescription(result["seconds"], result["has_sound"], tuple(result["filters"]), tuple(result["warnings"]))


def write_segment(source: Path, target: Path, start: float, end: float, progress: Progress) -> None:
    """Convert `source` from `start` to `end`, in seconds, to an H.264 file that has no sound."""
    _write_output(source, target, progress, start=start, end=end, sample_count=None)


def write_filmstrip(source: Path, target: Path, thumbnail_count: int, progress: Progress) -> None:
    """Write a JPEG with a row of thumbnails, from the middle of each of `thumbnail_count` equal parts of `source`."""
    _write_output(source, target, progress, thumbnail_count=thumbnail_count)


def write_silent_copy(source: Path, description: VideoDescription, target: Path) -> bool:
    """Copy the video track of `source`, which has `description`, without re-encoding it.

    Returns False, and leaves no `target`, if the copy would not import as `source` does, as for a truncated file.
    """
    with suppress(RefusalError):
        _write_output(source, target, ignore_progress, removes_sound=True)
        copy = read_description(target)
        is_same_duration = isclose(copy.seconds, description.seconds, abs_tol=2 / FRAME_RATE)
        if is_same_duration and copy == VideoDescription(
            copy.seconds, False, description.filters, description.warnings
        ):
            return True
    target.unlink(missing_ok=True)
    return False


def _write_output(source: Path, target: Path, progress: Progress, **request: Any) -> None:
    with TemporaryDirectory(dir=target.parent.resolve()) as directory:
        run_worker(source, progress, _PROGRESS_MESSAGE, output_directory=directory, **request)
        Path(directory, "video").replace(target)
