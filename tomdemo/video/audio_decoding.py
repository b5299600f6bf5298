"""Decode a video's audio track in the worker process."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from itertools import groupby

import av

from tomdemo.video.limits import AUDIO_SAMPLE_RATE, FORMATS, MAX_AUDIO_SECONDS, InvalidVideoError

_SAMPLE_BYTES = 2
_MAX_DRIFT_SECONDS = 0.1
"""A frame whose timestamp is later than the samples so far by more than this follows a gap."""


def decode_audio(source: str, origin_seconds: float, report_progress: Callable[[float | None], None]) -> bytearray:
    """Return mono 16-bit samples at `AUDIO_SAMPLE_RATE`, from the timestamp `origin_seconds`. Gaps become silence."""
    samples = bytearray()
    start_seconds = None
    with av.open(source, container_options={"format_whitelist": FORMATS}) as container:
        frames = _decode_frames(container, report_progress)
        # A resampler accepts one input format, and a stream may change its own.
        for _, run in groupby(frames, lambda frame: (frame.format.name, frame.layout.name, frame.rate)):
            resampler = av.AudioResampler("s16", "mono", AUDIO_SAMPLE_RATE)
            for frame in run:
                time = 0 if frame.time is None else frame.time - origin_seconds
                if start_seconds is None:
                    start_seconds = min(time, 0)
                end_seconds = start_seconds + len(samples) / _SAMPLE_BYTES / AUDIO_SAMPLE_RATE
                if max(time, end_seconds) > MAX_AUDIO_SECONDS:
                    raise InvalidVideoError(
                        f"has more than {MAX_AUDIO_SECONDS // 60} minutes of audio, which is the limit for "
                        "transcription. Trim the video first."
                    )
                if time - end_seconds > _MAX_DRIFT_SECONDS:
                    samples += bytes(_count_bytes(time - end_seconds))
                samples += _resample_frame(resampler, frame)
            samples += _resample_frame(resampler, None)
    if start_seconds is None:
        raise InvalidVideoError("has an audio track that cannot be read.")
    del samples[: _count_bytes(-start_seconds)]
    return samples


def _decode_frames(
    container: av.container.InputContainer, report_progress: Callable[[float | None], None]
) -> Iterator[av.AudioFrame]:
    """Decode the first audio track whose codec is known, skipping corrupt packets."""
    if not container.streams.audio:
        raise InvalidVideoError("has no audio track, so there is no speech to transcribe.")
    stream = next((stream for stream in container.streams.audio if stream.cctx is not None), None)
    if stream is None:
        return
    file_size = container.size
    with suppress(av.InvalidDataError, av.EOFError):
        for packet in container.demux(stream):
            report_progress(packet.pos / file_size if packet.pos and file_size else None)
            with suppress(av.FFmpegError):
                yield from stream.decode(packet)


def _resample_frame(resampler: av.AudioResampler, frame: av.AudioFrame | None) -> bytes:
    return b"".join(output.to_ndarray().tobytes() for output in resampler.resample(frame))


def _count_bytes(seconds: float) -> int:
    return round(seconds * AUDIO_SAMPLE_RATE) * _SAMPLE_BYTES
