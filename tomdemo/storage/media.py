"""The files in `media/` that runs reference."""

import re
from pathlib import Path

from tomdemo.media_markers import get_unsaved_marker
from tomdemo.records.base import walk_values
from tomdemo.records.plan import Plan
from tomdemo.records.run import Run
from tomdemo.records.video import Clip, Frame, SteeredAnswer, VideoAnswer

_THUMBNAIL_NAME = re.compile(r"(?P<video_stem>.+)-\d{1,6}\.jpg")


def list_run_media(run: Run) -> list[str]:
    source = run.result.scenario.footage if isinstance(run.result, Plan) else run.result
    return list(dict.fromkeys(filter(None, map(_get_media_name, walk_values(source)))))


def list_stored_media(run: Run) -> list[str]:
    """Return the files that the record names, and its clip's times file."""
    return [*list_run_media(run), *([run.clip.timestamps_filename] if run.clip else [])]


def list_referenced_media(run: Run) -> set[str]:
    """Return the files that the record names, and the videos that its thumbnails were sampled from."""
    names = set(list_run_media(run))
    return names | set(filter(None, map(_get_source_video, names)))


def remove_media(media_directory: Path, name: str) -> None:
    """Remove a file and its marker. For a video, also remove its thumbnails, times file and import cache entries."""
    if name.endswith(".mp4"):
        stem = Path(name).stem
        (media_directory / f"{stem}.times").unlink(missing_ok=True)
        for path in media_directory.glob(f"{stem.partition('-')[0]}-*"):
            if _get_source_video(path.name) == name or (path.suffix == ".json" and name.encode() in path.read_bytes()):
                path.unlink(missing_ok=True)
    (media_directory / name).unlink(missing_ok=True)
    get_unsaved_marker(media_directory / name).unlink(missing_ok=True)


def _get_source_video(name: str) -> str | None:
    match = _THUMBNAIL_NAME.fullmatch(name)
    return f"{match['video_stem']}.mp4" if match else None


def _get_media_name(value: object) -> str | None:
    if isinstance(value, Clip | Frame):
        return value.file
    if isinstance(value, SteeredAnswer):
        return value.atlas
    return value.trace if isinstance(value, VideoAnswer) else None
