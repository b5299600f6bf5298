"""Convert a video to a cached, normalised, constant-rate H.264 file that browsers and decord decode identically."""

import hashlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from math import isnan
from pathlib import Path
from tempfile import TemporaryDirectory
from threading import Lock

from pydantic import ValidationError

from tomdemo.errors import RefusalError
from tomdemo.media_markers import MARKER_SUFFIX, add_unsaved_file
from tomdemo.progress import Progress, ignore_progress
from tomdemo.records.video import Clip
from tomdemo.video.isolation import run_worker
from tomdemo.video.limits import FRAME_RATE, MAX_BYTES, X264_OPTIONS

__all__ = [
    "FRAME_RATE",
    "MAX_BYTES",
    "build_ffmpeg_command",
    "check_file",
    "compute_tag",
    "import_video",
    "list_unsaved_imports",
    "measure_duration",
    "read_source_times",
]

_IMPORT_MESSAGE = "Importing the video"
_READ_MESSAGE = "Reading the video"
_CONVERTER_VERSION = 2
"""Part of the cache key. Increment it when the same request starts to yield different frames."""
_POLL_SECONDS = 0.25
_request_locks: dict[Path, Lock] = {}
_digest_cache: dict[tuple[Path, int, int], str] = {}


def import_video(
    source: Path,
    media_directory: Path,
    progress: Progress = ignore_progress,
    start: float = 0,
    end: float | None = None,
    sample_count: int | None = None,
) -> Clip:
    """Return a clip whose frame i is the source's frame at `clip.start + i / FRAME_RATE`, up to `end` inclusive.

    Times are seconds from the first displayed frame, and a negative `start` is relative to the end. With
    `sample_count`, the clip is a time-lapse of that many evenly spaced frames, whose times `read_source_times` returns.
    Requests for identical frames share one file. Audio and metadata are removed.
    """
    check_file(source)
    _check_window(start, end, sample_count)
    digest = _compute_digest(source, progress)
    request = f"{_CONVERTER_VERSION} {float(start)} {end if end is None else float(end)} {sample_count}"
    cache_path = media_directory / f"{digest}-{compute_tag(request.encode())}.json"
    with _lock_request(cache_path, progress):
        return _load_cached_clip(cache_path) or _convert_window(
            source, digest, cache_path, progress, start, end, sample_count
        )


def list_unsaved_imports(source: Path, media_directory: Path) -> list[str]:
    """Return the names of the clips of `source` that no run has saved, if this process has imported it."""
    digests = {digest for (path, *_), digest in list(_digest_cache.items()) if path == source.resolve()}
    return [marker.stem for digest in digests for marker in media_directory.glob(f"{digest}*{MARKER_SUFFIX}")]


@contextmanager
def _lock_request(cache_path: Path, progress: Progress) -> Iterator[None]:
    """Wait for another thread's import of the same request, whose result is then in the cache."""
    lock = _request_locks.setdefault(cache_path, Lock())
    while not lock.acquire(timeout=_POLL_SECONDS):
        progress(_IMPORT_MESSAGE)
    try:
        yield
    finally:
        lock.release()


def _load_cached_clip(cache_path: Path) -> Clip | None:
    media_directory = cache_path.parent
    with suppress(FileNotFoundError, ValidationError):
        clip = Clip.model_validate_json(cache_path.read_bytes())
        if (media_directory / clip.file).exists() and (media_directory / clip.timestamps_filename).exists():
            return clip
    return None


def _convert_window(
    source: Path,
    digest: str,
    cache_path: Path,
    progress: Progress,
    start: float,
    end: float | None,
    sample_count: int | None,
) -> Clip:
    media_directory = cache_path.parent
    with TemporaryDirectory(".partial", dir=media_directory.resolve()) as directory:
        result = run_worker(
            source,
            progress,
            _IMPORT_MESSAGE,
            output_directory=directory,
            start=start,
            end=end,
            sample_count=sample_count,
        )
        window_key = b"" if result["is_complete"] else Path(directory, "times").read_bytes()
        track_key = f"track {result['track_index']}".encode() if result["track_index"] else b""
        name = f"{digest}-{compute_tag(window_key + track_key)}" if window_key or track_key else digest
        clip = Clip(
            file=f"{name}.mp4",
            seconds=result["frame_count"] / FRAME_RATE,
            start=result["start"],
            warnings=result["warnings"],
        )
        Path(directory, "cache_entry").write_text(clip.model_dump_json())
        add_unsaved_file(Path(directory, "video"), media_directory / clip.file)
        Path(directory, "times").replace(media_directory / clip.timestamps_filename)
        Path(directory, "cache_entry").replace(
            cache_path
        )  # Last, so that a cache entry implies that the other files are complete.
    return clip


def read_source_times(clip: Clip, media_directory: Path) -> list[float]:
    """Return each clip frame's source timestamp in seconds. Repeated frames have equal timestamps."""
    return [float(line) for line in (media_directory / clip.timestamps_filename).read_text().split()]


def measure_duration(source: Path, progress: Progress = ignore_progress) -> float:
    """Return the duration in seconds, measured from the packets and not read from the header."""
    check_file(source)
    return float(run_worker(source, progress, _READ_MESSAGE)["seconds"])


def build_ffmpeg_command(source: Path, target: Path) -> list[str]:
    """Return the ffmpeg command that imports the whole file with the same filters and encoder settings.

    Use it only for timing: some ffmpeg versions copy the source's rotation flag to frames that are already rotated.
    """
    check_file(source)
    description = run_worker(source, ignore_progress, _READ_MESSAGE)
    return [
        *("ffmpeg", "-nostdin", "-v", "error", "-y", "-noautorotate", "-i", str(source.resolve())),
        *("-map", f"0:{description['track_index']}", "-map_metadata", "-1"),
        *(
            "-vf",
            ",".join(["setpts=PTS-STARTPTS", f"fps={FRAME_RATE}:round=up", *description["filters"]]),
            "-c:v",
            "libx264",
        ),
        *(argument for option, value in X264_OPTIONS.items() for argument in (f"-{option}", value)),
        *("-colorspace", "bt709", "-color_primaries", "bt709", "-color_trc", "bt709"),
        *("-movflags", "faststart", "-f", "mp4", str(target.resolve())),
    ]


def check_file(source: Path) -> None:
    if not source.is_file():
        raise RefusalError(f"The video {source} does not exist.")
    if not (size := source.stat().st_size):
        raise RefusalError(f"{source.name} is empty.")
    if size > MAX_BYTES:
        raise RefusalError(f"{source.name} is larger than the limit of {MAX_BYTES // 10**9} GB.")


def _check_window(start: float, end: float | None, sample_count: int | None) -> None:
    if isnan(start) or isnan(end or 0):
        raise RefusalError("The window's start and end must be numbers of seconds.")
    if end is not None and end < max(start, 0):
        raise RefusalError(f"The window ends at {end:g} s, before it starts at {max(start, 0):g} s.")
    if sample_count is not None and sample_count < 1:
        raise RefusalError(f"The frame count must be at least 1, not {sample_count}.")


def _compute_digest(source: Path, progress: Progress) -> str:
    """Return the content hash. It is cached, because every follow-up question imports its video again."""
    file_stat = source.stat()
    key = source.resolve(), file_stat.st_size, file_stat.st_mtime_ns
    if key not in _digest_cache:
        digest = hashlib.sha256()
        with source.open("rb") as file:
            for index, block in enumerate(iter(lambda: file.read(2**20), b""), 1):
                digest.update(block)
                if index % 64 == 0:
                    progress(_READ_MESSAGE, file.tell() / file_stat.st_size)
        _digest_cache[key] = digest.hexdigest()[:24]
    return _digest_cache[key]


def compute_tag(content: bytes) -> str:
    """Return the hash that distinguishes files derived from one source."""
    return hashlib.sha256(content).hexdigest()[:12]
