"""Random access to the frame that is displayed at a given time, with minimal decoding."""

from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import suppress
from itertools import dropwhile, islice
from math import inf
from typing import Any, NamedTuple

import av
from av.video.stream import VideoStream

from tomdemo.video.limits import FORMATS, FRAME_RATE, InvalidVideoError

TIME_EPSILON_SECONDS = 1e-6
TIMESTAMP_TOLERANCE_SECONDS = 0.5
"""The maximum discrepancy between the timestamps of an undamaged file."""
PROBE_PACKET_COUNT = 100
"""The number of video packets that are read to distinguish a cover image's track from a video's."""


class TimedFrame(NamedTuple):
    time: float
    frame: av.VideoFrame


class FrameDecoder:
    """Times are seconds from the first frame. `on_packet` is called for every packet read.

    `duration_seconds` is measured from the packets, and `expected_seconds` exceeds it if the file is truncated.
    `end_time` is infinite until decoding reaches the last frame. `origin_seconds` is the first frame's timestamp.
    """

    def __init__(self, source: str, on_packet: Callable[[], None]) -> None:
        self._source = source
        self._on_packet = on_packet
        self._track_index = self._select_track()
        self._open_stream()
        self._frame_seconds = 1 / float(self.stream.guessed_rate or FRAME_RATE)
        self.origin_seconds = 0.0
        first = next(self._decode_timed_frames(), None)
        if first is None:
            raise InvalidVideoError("has no readable frames.")
        self.origin_seconds, self.first_frame = first
        self._measure_duration()
        self.end_time = inf
        self._seek_threshold_seconds = 2.0
        self._current: TimedFrame | None = None
        self._next: TimedFrame | None = None

    @property
    def has_sound(self) -> bool:
        return bool(self._container.streams.audio)

    def get_frame_at(self, time: float) -> TimedFrame:
        """Return the frame displayed at `time`, which must not decrease between calls."""
        time += TIME_EPSILON_SECONDS
        if self._current is None or (self._next and time - self._next.time > self._seek_threshold_seconds):
            self._current = self._seek(time)
        while self._next and self._next.time <= time:
            self._current = self._next
            self._next = next(self._frames, None)
        if not self._next:
            self.end_time = self._current.time + self._last_frame_seconds
        return self._current

    def list_warnings(self) -> list[str]:
        readable_seconds = min(self.duration_seconds, self.end_time)
        warning = f"Only the first {readable_seconds:.1f} s of the video's {self.expected_seconds:.1f} s could be read."
        return [warning] if readable_seconds < self.expected_seconds - TIMESTAMP_TOLERANCE_SECONDS else []

    def _open_container(self) -> None:
        self._container = av.open(self._source, container_options={"format_whitelist": FORMATS})

    def _select_track(self) -> int:
        """Return the index in `streams.video` of the first track with several frames, or else of the first track.

        Some muxers store a cover image as an ordinary one-frame track, without the `attached_pic` disposition.
        """
        self._open_container()
        with self._container:
            streams = list(self._container.streams.video)
            tracks = [stream for stream in streams if not stream.disposition & av.stream.Disposition.attached_pic]
            if not tracks:
                raise InvalidVideoError("has no video track.")
            packet_counts = Counter(
                packet.stream_index for packet in islice(self._read_packets(*tracks), PROBE_PACKET_COUNT)
            )
            return streams.index(max(tracks, key=lambda track: packet_counts[track.index] > 1))

    def _open_stream(self) -> None:
        self._open_container()
        self.stream: VideoStream = self._container.streams.video[self._track_index]
        if self.stream.cctx is None:
            raise InvalidVideoError("uses a video codec that cannot be read.")
        self.stream.cctx.thread_type = "AUTO"
        self._time_base = float(self.stream.time_base or 1)
        self._has_seeked = False

    def _generate_seek_attempts(self, time: float) -> Iterator[None]:
        """Seek to `time`, then exponentially earlier, and finally reopen the file: a seek can fail or overshoot."""
        margin_seconds = 0
        while margin_seconds < time - 1:
            with suppress(av.FFmpegError):
                self._container.seek(
                    int((self.origin_seconds + time - margin_seconds) / self._time_base), stream=self.stream
                )
                self._has_seeked = True
                yield
            margin_seconds = margin_seconds * 4 or 1
        self._container.close()
        self._open_stream()
        yield

    def _seek(self, time: float) -> TimedFrame:
        for _ in self._generate_seek_attempts(time):
            self._frames = self._decode_timed_frames()
            if (first_frame := next(self._frames, None)) and first_frame.time <= time:
                # Within one keyframe interval, sequential decoding is cheaper than another seek.
                self._seek_threshold_seconds = max(self._seek_threshold_seconds, time - first_frame.time)
                self._next = next(self._frames, None)
                return first_frame
        raise InvalidVideoError("has no readable frames.")

    def _measure_duration(self) -> None:
        """Read the last packets: a header's duration may be absent, the audio's, or from before a truncation."""
        header_seconds = (self._container.duration or 0) / av.time_base - self.origin_seconds
        if self.stream.duration:
            header_seconds = (
                (self.stream.start_time or 0) + self.stream.duration
            ) * self._time_base - self.origin_seconds
        last_packet = (-inf, 0.0)
        max_track_seconds = 0.0
        for _ in self._generate_seek_attempts(header_seconds):
            for packet in self._read_packets():
                timestamp = packet.dts if packet.pts is None else packet.pts
                if timestamp is not None and packet.time_base and not packet.is_discard:
                    time = float(timestamp * packet.time_base) - self.origin_seconds
                    packet_seconds = float((packet.duration or 0) * packet.time_base)
                    max_track_seconds = max(max_track_seconds, time + packet_seconds)
                    if packet.stream_index == self.stream.index:
                        last_packet = max(last_packet, (time, packet_seconds))
            if last_packet[0] > -inf:
                break
        time, packet_seconds = max(last_packet, (0.0, 0.0))
        # Reordered variable-rate frames can have each other's durations, so the header bounds a long duration.
        self._last_frame_seconds = min(
            packet_seconds or self._frame_seconds, max(header_seconds - time, self._frame_seconds)
        )
        self.duration_seconds = time + self._last_frame_seconds
        self.expected_seconds = (
            header_seconds
            if max_track_seconds < header_seconds - TIMESTAMP_TOLERANCE_SECONDS
            else self.duration_seconds
        )

    def _read_packets(self, *streams: VideoStream) -> Iterator[av.Packet[Any]]:
        with suppress(av.InvalidDataError, av.EOFError):
            for packet in self._container.demux(*streams):
                self._on_packet()
                if packet.size and not packet.is_corrupt:
                    yield packet

    def _decode_frames(self) -> Iterator[av.VideoFrame]:
        """Decode from the next keyframe, skipping corrupt packets."""
        for packet in dropwhile(lambda packet: not packet.is_keyframe, self._read_packets(self.stream)):
            with suppress(av.FFmpegError):
                yield from self.stream.decode(packet)
        with suppress(av.FFmpegError):
            yield from self.stream.decode(None)

    def _decode_timed_frames(self) -> Iterator[TimedFrame]:
        # These formats store no presentation timestamps, and those estimated for reordered frames are out of order.
        uses_dts = self._container.format.name in ("avi", "asf")
        time = None
        origin = self.origin_seconds
        for frame in self._decode_frames():
            timestamp = frame.dts if uses_dts else frame.pts
            if timestamp is None and time is None and self._has_seeked:
                continue  # No earlier timestamp is available to extrapolate from.
            next_time = 0 if time is None else time + self._frame_seconds
            if (
                timestamp is not None
                and time is not None
                and timestamp * self._time_base - origin < time - TIMESTAMP_TOLERANCE_SECONDS
            ):
                origin = timestamp * self._time_base - next_time  # Timestamps reset in concatenated recordings.
            time = next_time if timestamp is None else timestamp * self._time_base - origin
            yield TimedFrame(time, frame)
