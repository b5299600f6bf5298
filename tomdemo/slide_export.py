"""Assemble the images of slides, which the browser draws, into a PDF, or into a replay as MP4 or GIF."""

from collections.abc import Iterator, Sequence
from itertools import batched
from pathlib import Path
from typing import BinaryIO

from PIL import Image

from tomdemo.errors import RefusalError

SLIDE_SUFFIXES = (".pdf", ".mp4", ".gif")
MAX_SLIDE_COUNT = 500
MAX_SLIDE_SIZE = (1920, 1080)
MAX_SLIDE_SECONDS = 10
MAX_REPLAY_SECONDS = 180
"""A longer replay is played faster."""
_PAGE_WIDTH_INCHES = 40 / 3
_PDF_BATCH_SIZE = 20
"""Pillow keeps every page of one `save` call in memory."""


def write_slides(files: Sequence[BinaryIO], durations: Sequence[float], output_path: Path) -> None:
    """Write the PNG `files` in the format of `output_path`'s suffix. A replay needs `durations`, in seconds by file."""
    if output_path.suffix not in SLIDE_SUFFIXES:
        raise RefusalError(f"Slides are saved as {', '.join(SLIDE_SUFFIXES)}, not as {output_path.suffix}.")
    if not 1 <= len(files) <= MAX_SLIDE_COUNT:
        raise RefusalError(f"An export has 1 to {MAX_SLIDE_COUNT} slides, not {len(files)}.")
    images = _decode_slides(files)
    if output_path.suffix == ".pdf":
        _write_pdf(images, output_path)
        return
    if len(durations) != len(files) or not all(0 < seconds <= MAX_SLIDE_SECONDS for seconds in durations):
        raise RefusalError(f"A replay needs a duration above 0 and up to {MAX_SLIDE_SECONDS} s for each slide.")
    speed = max(sum(durations) / MAX_REPLAY_SECONDS, 1)
    durations = [seconds / speed for seconds in durations]
    if output_path.suffix == ".gif":
        milliseconds = [round(1000 * seconds) for seconds in durations]
        next(images).save(output_path, save_all=True, append_images=images, duration=milliseconds, loop=0)
    else:
        # PyAV is otherwise loaded only by the import's child process.
        from tomdemo.video.slideshow import encode_slideshow

        encode_slideshow(images, durations, output_path)


def _decode_slides(files: Sequence[BinaryIO]) -> Iterator[Image.Image]:
    first_size = None
    for number, file in enumerate(files, start=1):
        try:
            image = Image.open(file, formats=["PNG"])
        except OSError, Image.DecompressionBombError:
            raise RefusalError(f"Slide {number} is not a PNG image of a slide.") from None
        first_size = first_size or image.size
        is_supported = all(
            length <= limit and length % 2 == 0 for length, limit in zip(image.size, MAX_SLIDE_SIZE, strict=True)
        )
        if image.size != first_size or not is_supported:
            raise RefusalError(
                f"Slide {number} is {image.width}×{image.height}. All slides must have one even size, "
                f"up to {MAX_SLIDE_SIZE[0]}×{MAX_SLIDE_SIZE[1]}."
            )
        yield image.convert("RGB")


def _write_pdf(images: Iterator[Image.Image], output_path: Path) -> None:
    for index, (first, *others) in enumerate(batched(images, _PDF_BATCH_SIZE, strict=False)):
        first.save(
            output_path,
            save_all=True,
            append_images=others,
            append=index > 0,
            title=None,
            resolution=first.width / _PAGE_WIDTH_INCHES,
            quality=88,
            subsampling=0,
        )
