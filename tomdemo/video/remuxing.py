"""Copy video packets to a new file without re-encoding them."""

from collections.abc import Callable
from itertools import islice
from pathlib import Path
from typing import Any

import av

from tomdemo.video.limits import FORMATS, InvalidVideoError

_MP4_CODECS = ("h264", "hevc", "av1", "vp9", "mpeg4")


def copy_first_frames(source: str, target: Path, frame_count: int, on_packet: Callable[[], None]) -> dict[str, Any]:
    """An imported clip has no B-frames, so its first packets are its first frames and decode to the same pixels."""
    with (
        av.open(source, format="mp4") as container,
        av.open(str(target), "w", format="mp4", options={"movflags": "faststart"}) as output,
    ):
        input_stream = container.streams.video[0]
        output_stream = output.add_stream_from_template(input_stream)
        packets = (packet for packet in container.demux(input_stream) if packet.size and not packet.is_corrupt)
        copied_count = 0
        for packet in islice(packets, frame_count):
            packet.stream = output_stream
            output.mux(packet)
            copied_count += 1
            on_packet()
    if copied_count < frame_count:
        raise InvalidVideoError(f"has {copied_count} readable frames; expected at least {frame_count}.")
    return {}


def copy_video_track(source: str, target: Path, track_index: int, on_packet: Callable[[], None]) -> dict[str, Any]:
    """Write stream `track_index` alone, in the source's container format. Equal sources give equal files."""
    with av.open(source, container_options={"format_whitelist": FORMATS}) as container:
        input_stream = next(stream for stream in container.streams.video if stream.index == track_index)
        output_format = container.format.name.partition(",")[0]
        if output_format == "mov" and input_stream.cctx.codec.canonical_name in _MP4_CODECS:
            output_format = "mp4"
        try:
            with av.open(str(target), "w", output_format, container_options={"fflags": "+bitexact"}) as output:
                output_stream = output.add_stream_from_template(input_stream, opaque=True)
                for packet in container.demux(input_stream):
                    on_packet()
                    if packet.size:
                        packet.stream = output_stream
                        output.mux(packet)
        except ValueError as error:
            raise InvalidVideoError(f"cannot be copied as {output_format}: {error}") from None
    return {}
