"""Sample a model's input frames, and decode them from an imported clip."""

import io
from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from tomdemo.errors import RefusalError
from tomdemo.files import write_atomically
from tomdemo.progress import Progress, ignore_progress
from tomdemo.records.video import WINDOW_SECONDS, Clip, Frame, Viewing
from tomdemo.video.importing import FRAME_RATE, import_video, measure_duration, read_source_times

FrameArray = NDArray[np.uint8]
"""RGB frames [frame, height, width, channel]."""
THUMBNAIL_PIXELS = 640
MAX_CONVERTED_SECONDS = 60
"""A video or window up to this duration is fully converted. Of a longer one, only the sampled frames are."""
END_TOLERANCE_SECONDS = 1
"""A timestamp may exceed the video's duration by this much, because typed timestamps are rounded."""
_PLAYER_TOLERANCE_SECONDS = 0.1


def sample_frames(
    source: Path,
    media_directory: Path,
    viewing: Viewing,
    progress: Progress = ignore_progress,
    min_time: float = 0,
    max_time: float | None = None,
) -> tuple[Clip, tuple[Frame, ...]]:
    """Import `source` and sample evenly up to the query moment, within `min_time` to `max_time` in seconds."""
    duration = get_duration(source)
    if min_time >= duration or (viewing.moment or 0) > duration + END_TOLERANCE_SECONDS:
        raise RefusalError(
            f"{source.name} is {duration:.1f} s long, so it has no {max(min_time, viewing.moment or 0):g} s."
        )
    end = min(time for time in (duration, max_time, viewing.moment) if time is not None)
    start = _get_window_start(min_time, end, viewing)
    if duration <= MAX_CONVERTED_SECONDS:
        clip = import_video(source, media_directory, progress)
    else:
        sample_count = max(viewing.frames, 2) if end - start > MAX_CONVERTED_SECONDS else None
        clip = import_video(source, media_directory, progress, min(start, duration - 1 / FRAME_RATE), end, sample_count)
    return clip, _sample_frames(clip, read_source_times(clip, media_directory), start, end, viewing.frames)


def resample_clip(
    clip: Clip,
    known_frames: Sequence[Frame],
    media_directory: Path,
    viewing: Viewing,
    player_time: float,
    min_time: float = 0,
) -> tuple[float, tuple[Frame, ...]]:
    """Sample a stored clip up to `player_time`, which is in seconds on the clip's own clock.

    A time past the end of a window or a time-lapse is read on the source's clock, which labels the frames.

    Returns that query moment on the source's clock, and the frames. `min_time` is the earliest source time.
    """
    times = load_source_times(clip, known_frames, media_directory)
    if player_time <= clip.seconds + _PLAYER_TOLERANCE_SECONDS:
        end = convert_player_time(clip, times, player_time)
    elif times[0] <= player_time <= times[-1] + _PLAYER_TOLERANCE_SECONDS:
        end = player_time
    else:
        raise RefusalError(
            f"This run's clip is {clip.seconds:.1f} s long, so it has no {player_time:g} s. "
            "Ask from the original video for that query moment."
        )
    return end, _sample_frames(clip, times, _get_window_start(min_time, end, viewing), end, viewing.frames)


def load_source_times(clip: Clip, known_frames: Sequence[Frame], media_directory: Path) -> list[float]:
    """Return each clip frame's source time in seconds, which is estimated if the clip has no times file."""
    has_times = (media_directory / clip.timestamps_filename).is_file()
    return read_source_times(clip, media_directory) if has_times else _interpolate_source_times(clip, known_frames)


def convert_player_time(clip: Clip, source_times: Sequence[float], player_time: float) -> float:
    """Convert seconds on the clip's clock to seconds on the source's."""
    frame_index = min(max(int(player_time * FRAME_RATE + 1e-6), 0), len(source_times) - 1)
    # The first term applies to a time-lapse, whose clock runs faster than the source's.
    return max(source_times[frame_index], clip.start + player_time)


def get_duration(source: Path) -> float:
    """Return the video's duration in seconds, cached until the file changes."""
    return (
        _measure_cached_duration(source.resolve(), source.stat().st_mtime_ns)
        if source.is_file()
        else measure_duration(source)
    )


def read_frames(clip: Clip, media_directory: Path, frames: Sequence[Frame]) -> FrameArray:
    """Decode `frames` as RGB [frame, height, width, channel]."""
    return decode_frames(clip, media_directory, [round(frame.clip_time * FRAME_RATE) for frame in frames])


def decode_frames(clip: Clip, media_directory: Path, indices: Sequence[int], size: int = -1) -> FrameArray:
    """Decode the frames at `indices`. With a `size`, they are scaled to a square of that many pixels a side."""
    # decord is reported to crash CUDA if it is imported before torch. Callers that run a model have imported torch.
    from decord import VideoReader

    if not (media_directory / clip.file).is_file():
        raise RefusalError(f"This run's video, {clip.file}, is missing from the media directory.")
    # The reader is released immediately, because an idle one keeps prefetching frames into memory.
    path = str(media_directory / clip.file)
    frame_array: FrameArray = VideoReader(path, width=size, height=size, num_threads=1).get_batch(indices).asnumpy()
    return frame_array


def save_thumbnails(frame_array: FrameArray, frames: Sequence[Frame], media_directory: Path) -> None:
    for pixels, frame in zip(frame_array, frames, strict=True):
        image = Image.fromarray(pixels)
        encoded = io.BytesIO()
        image.thumbnail((THUMBNAIL_PIXELS, THUMBNAIL_PIXELS))
        image.save(encoded, "JPEG", quality=90)
        write_atomically(media_directory / frame.file, encoded.getvalue())


def load_thumbnail(frame: Frame, media_directory: Path) -> NDArray[np.uint8]:
    if not (media_directory / frame.file).is_file():
        raise RefusalError(f"This run's frame, {frame.file}, is missing from the media directory.")
    with Image.open(media_directory / frame.file) as image:
        return np.array(image.convert("RGB"))


def _get_window_start(min_time: float, end: float, viewing: Viewing) -> float:
    if end < min_time:
        raise RefusalError(f"The query moment, {end:g} s, is before the clip starts at {min_time:g} s.")
    return max(min_time, end - WINDOW_SECONDS[viewing.context])


def _sample_frames(clip: Clip, times: Sequence[float], start: float, end: float, frame_count: int) -> tuple[Frame, ...]:
    """Return up to `frame_count` evenly spaced frames from `start` to `end`. `times` are the source times."""
    first_index, last_index = (max(int(np.searchsorted(times, time + 1e-6)) - 1, 0) for time in (start, end))
    sampled_indices = np.linspace(last_index, first_index, frame_count).round().astype(int)[::-1]
    indices = {times[index]: int(index) for index in sampled_indices}  # Deduplicate repeated frames.
    return tuple(
        Frame(file=f"{Path(clip.file).stem}-{index}.jpg", time=time, at=index / FRAME_RATE)
        for time, index in indices.items()
    )


def _interpolate_source_times(clip: Clip, known_frames: Sequence[Frame]) -> list[float]:
    """Estimate each clip frame's source time, for a clip from an archive that has no times file."""
    clip_times = np.arange(round(clip.seconds * FRAME_RATE)) / FRAME_RATE
    known_times = [frame.clip_time for frame in known_frames]
    offsets = np.interp(clip_times, known_times, [frame.time - frame.clip_time for frame in known_frames])
    return [max(round(float(time), 6), 0.0) for time in clip_times + offsets]


@lru_cache(maxsize=1024)
def _measure_cached_duration(source: Path, mtime_ns: int) -> float:
    return measure_duration(source)
