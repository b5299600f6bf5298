"""Encode still images as an H.264 video."""

from collections.abc import Iterable, Sequence
from pathlib import Path

import av
from av.video.reformatter import Colorspace
from PIL.Image import Image

FRAME_RATE = 5
_X264_OPTIONS = {"preset": "veryfast", "tune": "stillimage", "crf": "20"}
_BT709 = 1


def encode_slideshow(images: Iterable[Image], durations: Sequence[float], output_path: Path) -> None:
    """Display each of `images`, which have one even size, for its duration in seconds."""
    with av.open(str(output_path), "w", format="mp4", options={"movflags": "faststart"}) as output:
        encoder = output.add_stream("libx264", FRAME_RATE, _X264_OPTIONS)
        context = encoder.cctx
        context.colorspace = context.color_primaries = context.color_trc = _BT709
        frame_count = 0
        for image, seconds in zip(images, durations, strict=True):
            if not frame_count:
                context.width, context.height = image.size
            frame = av.VideoFrame.from_image(image).reformat(format="yuv420p", dst_colorspace=Colorspace.ITU709)
            for _ in range(max(round(seconds * FRAME_RATE), 1)):
                frame.pts = frame_count
                output.mux(encoder.encode(frame))
                frame_count += 1
        output.mux(encoder.encode())
