"""Draw thumbnails of a video in one row."""

from pathlib import Path
from typing import Any

from PIL import Image, ImageOps

from tomdemo.video.decoding import FrameDecoder
from tomdemo.video.filters import Normaliser

THUMBNAIL_SIZE = (128, 96)


def draw_filmstrip(decoder: FrameDecoder, target: Path, thumbnail_count: int) -> dict[str, Any]:
    normaliser = Normaliser(decoder.first_frame, decoder.stream)
    width, height = THUMBNAIL_SIZE
    filmstrip = Image.new("RGB", (width * thumbnail_count, height))
    for index in range(thumbnail_count):
        frame = decoder.get_frame_at(decoder.duration_seconds * (index + 0.5) / thumbnail_count).frame
        filmstrip.paste(ImageOps.fit(normaliser(frame).to_image(), THUMBNAIL_SIZE), (width * index, 0))
    filmstrip.save(target, "JPEG", quality=85)
    return {}
