"""The media that an export contains: each run's files, with its clip ending at the query moment."""

from pathlib import Path

from pydantic import BaseModel

from tomdemo.errors import RefusalError
from tomdemo.records.run import Run
from tomdemo.records.video import Clip, Frame
from tomdemo.records.video_report import VideoReport
from tomdemo.storage.media import list_stored_media
from tomdemo.video.trimming import trim_clip


class ExportMedia:
    """`paths` maps each media name in the export to an existing file.

    Trimmed clips are written to `output_directory`. A video that cannot be trimmed is omitted, and `errors`
    gives the reason.
    """

    def __init__(self, media_directory: Path, output_directory: Path) -> None:
        self._media_directory = media_directory
        self._output_directory = output_directory
        self.paths: dict[str, Path] = {}
        self.errors: list[str] = []

    def add_run(self, run: Run) -> Run:
        """Collect the run's files, and return its record as exported. A benchmark's videos are not exported."""
        if isinstance(run.result, VideoReport):
            return run
        sources = {name: self._media_directory / name for name in list_stored_media(run)}
        if (clip := run.clip) and sources[clip.file].is_file():
            try:
                trimmed = trim_clip(clip, run.frames[-1], self._media_directory, self._output_directory)
            except RefusalError as error:
                self.errors.append(f"A video could not be trimmed to its query moment: {error}")
                del sources[clip.file]
            else:
                if trimmed != clip:
                    del sources[clip.file], sources[clip.timestamps_filename]
                    sources = {_rename_thumbnail(name, clip, trimmed): path for name, path in sources.items()}
                    sources |= {
                        name: self._output_directory / name for name in (trimmed.file, trimmed.timestamps_filename)
                    }
                    run = run.model_copy(update={"result": _replace_media(run.result, clip, trimmed)})
        self.paths |= {name: path for name, path in sources.items() if path.is_file()}
        return run


def _rename_thumbnail(name: str, clip: Clip, trimmed: Clip) -> str:
    """A thumbnail's name starts with its clip's stem, which ties their lifetimes. Other names are unchanged."""
    old_prefix = f"{Path(clip.file).stem}-"
    new_prefix = f"{Path(trimmed.file).stem}-"
    return new_prefix + name.removeprefix(old_prefix) if name.startswith(old_prefix) else name


def _replace_media(value: object, clip: Clip, trimmed: Clip) -> object:
    """Return a copy of `value` in which `clip` is replaced by `trimmed` and its thumbnails are renamed."""
    match value:
        case Clip():
            return trimmed
        case Frame():
            return value.model_copy(update={"file": _rename_thumbnail(value.file, clip, trimmed)})
        case BaseModel():
            return value.model_copy(update={key: _replace_media(item, clip, trimmed) for key, item in value})
        case dict():
            return {key: _replace_media(item, clip, trimmed) for key, item in value.items()}
        case tuple():
            return tuple(_replace_media(item, clip, trimmed) for item in value)
    return value
