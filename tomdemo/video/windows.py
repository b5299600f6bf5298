"""Read the short windows of a video that perception works on."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from numpy.typing import NDArray

from tomdemo.progress import Progress, iterate_with_progress
from tomdemo.records.video import Clip, Frame
from tomdemo.video.frames import FrameArray, decode_frames, save_thumbnails
from tomdemo.video.importing import FRAME_RATE, import_video, read_source_times
from tomdemo.video.pauses import MAX_WINDOW_COUNT, find_window_boundaries

WINDOW_FRAME_COUNT = 8
EXCERPT_SECONDS = 3.0
_MOTION_STRIDE = 3
"""In frames."""
_MOTION_PIXELS = 64
_OVERVIEW_STRIDE = 3
"""The number of overview intervals from which each excerpt of a long video is chosen."""
_EXCERPT_INDEX_OFFSET = 1000
"""An excerpt's thumbnail is named by its time. This keeps the name apart from those of the time-lapse's frames."""


@dataclass(frozen=True)
class Window:
    """`pixels` are evenly spaced from `start`, in seconds on the source's clock, to the frame `end`.

    A window of one frame shows no motion.
    """

    start: float
    end: Frame
    pixels: FrameArray


def read_windows(
    clip: Clip, frames: Sequence[Frame], source: Path | None, media_directory: Path, progress: Progress
) -> list[Window]:
    """Return windows between the first and the last of `frames`, and save the thumbnail of each one's end.

    A time-lapse has no motion, so its windows are excerpts of `source` or, without that, its single frames.
    """
    first, last = frames[0], frames[-1]
    is_time_lapse = last.time - first.time > 2 * (last.clip_time - first.clip_time) + EXCERPT_SECONDS
    if is_time_lapse and source:
        windows = list(_read_excerpts(source, clip, frames, progress))
    elif is_time_lapse or len(frames) == 1:
        pixels = decode_frames(clip, media_directory, [round(frame.clip_time * FRAME_RATE) for frame in frames])
        windows = [Window(frame.time, frame, pixels[index : index + 1]) for index, frame in enumerate(frames)]
    else:
        windows = _split_clip(clip, frames, media_directory)
    for window in windows:
        save_thumbnails(window.pixels[-1:], [window.end], media_directory)
    return windows


def _split_clip(clip: Clip, frames: Sequence[Frame], media_directory: Path) -> list[Window]:
    first, last = frames[0], frames[-1]
    first_index, last_index = (round(frame.clip_time * FRAME_RATE) for frame in (first, last))
    indices = _space_evenly(first_index, last_index, max(round((last_index - first_index) / _MOTION_STRIDE), 1) + 1)
    motion = _measure_motion(decode_frames(clip, media_directory, indices, _MOTION_PIXELS))
    boundaries = [indices[index] for index in find_window_boundaries(motion, _MOTION_STRIDE / FRAME_RATE)]
    sampled = [index for start, end in pairwise(boundaries) for index in _space_evenly(start, end, WINDOW_FRAME_COUNT)]
    pixels = np.split(decode_frames(clip, media_directory, sampled), len(boundaries) - 1)
    times = np.interp(boundaries, [first_index, last_index], [first.time, last.time]).round(6).tolist()
    ends = [
        Frame(file=f"{Path(clip.file).stem}-{index}.jpg", time=time, at=index / FRAME_RATE)
        for index, time in zip(boundaries[1:-1], times[1:-1], strict=True)
    ]
    return [Window(*fields) for fields in zip(times[:-1], [*ends, last], pixels, strict=True)]


def _read_excerpts(source: Path, clip: Clip, frames: Sequence[Frame], progress: Progress) -> Iterator[Window]:
    """Yield one excerpt of each equal part of the video, at the part's largest change of picture."""
    frame_times = [frame.time for frame in frames]
    with TemporaryDirectory() as name:
        directory = Path(name)
        sample_count = MAX_WINDOW_COUNT * _OVERVIEW_STRIDE + 1
        overview = import_video(source, directory, progress, frame_times[0], frame_times[-1], sample_count)
        times, indices = np.unique(read_source_times(overview, directory), return_index=True)
        motion = _measure_motion(decode_frames(overview, directory, indices.tolist(), _MOTION_PIXELS))
        parts = [part for part in np.array_split(np.arange(len(motion)), MAX_WINDOW_COUNT) if len(part)]
        for part, _ in iterate_with_progress(parts, "Reading excerpt", progress):
            change_index = part[motion[part].argmax()]
            centre = (times[change_index] + times[change_index + 1]) / 2
            end = float(min(max(centre + EXCERPT_SECONDS / 2, times[part[0]] + EXCERPT_SECONDS), times[part[-1] + 1]))
            start = max(end - EXCERPT_SECONDS, float(times[part[0]]))
            excerpt = import_video(source, directory, start=start, end=end)
            excerpt_indices = _space_evenly(0, round(excerpt.seconds * FRAME_RATE) - 1, WINDOW_FRAME_COUNT)
            frame = Frame(
                file=f"{Path(clip.file).stem}-{_EXCERPT_INDEX_OFFSET + round(end * 4)}.jpg",
                time=end,
                at=float(np.interp(end, frame_times, [frame.clip_time for frame in frames])),
            )
            yield Window(start, frame, decode_frames(excerpt, directory, excerpt_indices))


def _space_evenly(first: int, last: int, count: int) -> list[int]:
    return [round(index) for index in np.linspace(first, last, count)]


def _measure_motion(pixels: FrameArray) -> NDArray[np.float64]:
    """Return the mean absolute change in grey level [frame - 1]."""
    return np.asarray(np.abs(np.diff(pixels.mean(-1), axis=0)).mean((1, 2)))
