"""Encode a window of a video as constant-rate H.264."""

from collections.abc import Callable, Iterator
from fractions import Fraction
from itertools import count
from math import inf
from pathlib import Path
from typing import Any

import av
from av.video.frame import PictureType

from tomdemo.video.decoding import TIME_EPSILON_SECONDS, TIMESTAMP_TOLERANCE_SECONDS, FrameDecoder
from tomdemo.video.filters import FrameFormat, Normaliser
from tomdemo.video.limits import FRAME_RATE, MAX_SECONDS, X264_OPTIONS, InvalidVideoError

_BT709 = 1
_HALF_FRAME_SECONDS = 0.5 / FRAME_RATE


def describe_video(decoder: FrameDecoder) -> dict[str, Any]:
    """`filters` are the FFmpeg filters that an import would apply."""
    filters = Normaliser(decoder.first_frame, decoder.stream).build_filters(FrameFormat.from_frame(decoder.first_frame))
    return {
        "seconds": decoder.duration_seconds,
        "track_index": decoder.stream.index,
        "filters": filters,
        "has_sound": decoder.has_sound,
        "warnings": decoder.list_warnings(),
    }


def convert_video(
    decoder: FrameDecoder,
    output_directory: Path,
    report_progress: Callable[[float], None],
    start: float,
    end: float | None,
    sample_count: int | None,
) -> dict[str, Any]:
    """Write the files `video` and `times`, which has a line for each output frame with its source time in seconds."""
    start, stop = _resolve_window(decoder, start, end)
    _check_duration(stop - start)
    is_open_ended = end is None or end >= decoder.duration_seconds - _HALF_FRAME_SECONDS
    normaliser = Normaliser(decoder.first_frame, decoder.stream)
    frame_count = 0
    previous_frame = None
    end_tolerance = TIMESTAMP_TOLERANCE_SECONDS if sample_count else TIME_EPSILON_SECONDS - _HALF_FRAME_SECONDS
    with (
        av.open(str(output_directory / "video"), "w", format="mp4", options={"movflags": "faststart"}) as output,
        (output_directory / "times").open("w") as timestamps_filename,
    ):
        encoder = output.add_stream("libx264", FRAME_RATE, X264_OPTIONS)
        encoder.width, encoder.height = normaliser.size
        encoder.thread_type = "FRAME"
        context = encoder.cctx
        context.colorspace = context.color_primaries = context.color_trc = _BT709
        # Concatenated recordings exceed their measured duration, so an open-ended window runs to the last frame.
        for time in _generate_sample_times(start, inf if is_open_ended and not sample_count else stop, sample_count):
            source_frame = decoder.get_frame_at(time)
            if not frame_count and time > decoder.end_time + TIMESTAMP_TOLERANCE_SECONDS:
                raise _create_start_error(time, decoder.end_time)
            if frame_count and time > decoder.end_time + end_tolerance:
                break
            _check_duration(time - start)
            if source_frame is not previous_frame:
                previous_frame = source_frame
                output_frame = normaliser(source_frame.frame)
            output_frame.pts = frame_count
            output_frame.time_base = Fraction(1, FRAME_RATE)
            output_frame.pict_type = PictureType.NONE
            output.mux(encoder.encode(output_frame))
            timestamps_filename.write(f"{source_frame.time:.6f}\n")
            frame_count += 1
            report_progress(min((time - start) / (stop - start + _HALF_FRAME_SECONDS), 1))
        output.mux(encoder.encode(None))
    return {
        "start": start,
        "frame_count": frame_count,
        "is_complete": start == 0 and is_open_ended and not sample_count,
        "track_index": decoder.stream.index,
        "warnings": decoder.list_warnings(),
    }


def _resolve_window(decoder: FrameDecoder, start: float, end: float | None) -> tuple[float, float]:
    """Return the earliest and latest times to sample, in seconds."""
    if start > decoder.duration_seconds + TIME_EPSILON_SECONDS:
        raise _create_start_error(start, decoder.duration_seconds)
    end = decoder.duration_seconds if end is None else min(end, decoder.duration_seconds)
    if start < 0:
        start = max(end + start, 0)
    stop = min(end, max(decoder.duration_seconds - _HALF_FRAME_SECONDS, 0))
    start = min(start, decoder.duration_seconds - TIME_EPSILON_SECONDS)
    return start, max(start, stop)


def _generate_sample_times(start: float, stop: float, sample_count: int | None) -> Iterator[float]:
    if sample_count:
        yield from (start + (stop - start) * index / max(sample_count - 1, 1) for index in range(sample_count))
        return
    for index in count():
        if (time := start + index / FRAME_RATE) > stop + TIME_EPSILON_SECONDS:
            return
        yield min(time, stop)


def _create_start_error(start: float, duration_seconds: float) -> InvalidVideoError:
    return InvalidVideoError(f"has only {duration_seconds:.1f} s of readable video, so nothing starts at {start:g} s.")


def _check_duration(seconds: float) -> None:
    if seconds > MAX_SECONDS + 1:
        raise InvalidVideoError(f"is longer than the limit of {MAX_SECONDS // 3600} hours. Select a shorter window.")
