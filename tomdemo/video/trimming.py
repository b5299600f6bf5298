"""Trim an imported clip after a given frame."""

from pathlib import Path
from tempfile import TemporaryDirectory

from tomdemo.progress import ignore_progress
from tomdemo.records.video import Clip, Frame
from tomdemo.video.importing import compute_tag
from tomdemo.video.isolation import run_worker
from tomdemo.video.limits import FRAME_RATE


def trim_clip(clip: Clip, last_frame: Frame, media_directory: Path, output_directory: Path) -> Clip:
    """Write the clip up to and including `last_frame`, with its times file, under a new name in `output_directory`.

    A clip that already ends with that frame is returned as it is, and nothing is written.
    """
    frame_count = round(last_frame.clip_time * FRAME_RATE) + 1
    if frame_count >= round(clip.seconds * FRAME_RATE):
        return clip
    digest = Path(clip.file).stem.partition("-")[0]
    name = f"{digest}-{compute_tag(f'{clip.file} {frame_count}'.encode())}.mp4"
    trimmed = clip.model_copy(update={"file": name, "seconds": frame_count / FRAME_RATE})
    if not (output_directory / name).exists():
        with TemporaryDirectory(dir=output_directory.resolve()) as directory:
            run_worker(
                media_directory / clip.file,
                ignore_progress,
                "Trimming the video",
                output_directory=directory,
                frame_count=frame_count,
            )
            Path(directory, "video").replace(output_directory / name)
    if (media_directory / clip.timestamps_filename).is_file():
        lines = (media_directory / clip.timestamps_filename).read_bytes().splitlines(keepends=True)
        (output_directory / trimmed.timestamps_filename).write_bytes(b"".join(lines[:frame_count]))
    return trimmed
