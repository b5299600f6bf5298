"""Export a video's frames as PNG files."""

from pathlib import Path
from tempfile import TemporaryDirectory

from PIL import Image

from tomdemo.progress import Progress, iterate_with_progress
from tomdemo.records.video import Viewing
from tomdemo.video.frames import read_frames, sample_frames

MAX_SAVED_FRAME_COUNT = 1000
_BATCH_SIZE = 32


def save_frames(
    video: Path, output_directory: Path, frame_count: int, viewing: Viewing, progress: Progress
) -> tuple[list[tuple[Path, float]], tuple[str, ...]]:
    """Return each file's path and time in seconds, and any warnings. Duplicate frames are written once."""
    saved_frames = []
    with TemporaryDirectory() as media_directory:
        clip, frames = sample_frames(
            video, Path(media_directory), viewing.model_copy(update={"frames": frame_count}), progress
        )
        output_directory.mkdir(parents=True, exist_ok=True)
        for start, _ in iterate_with_progress(range(0, len(frames), _BATCH_SIZE), "Saving batch", progress):
            batch = frames[start : start + _BATCH_SIZE]
            for frame, pixels in zip(batch, read_frames(clip, Path(media_directory), batch), strict=True):
                path = output_directory.resolve() / f"{video.stem[:50]}-{clip.file[:6]}-{frame.time:08.3f}.png"
                Image.fromarray(pixels).save(path, compress_level=1)
                saved_frames.append((path, frame.time))
    return saved_frames, clip.warnings
