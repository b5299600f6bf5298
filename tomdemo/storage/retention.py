"""Removal of media files and uploads. A file is removed only if a marker records it as deleted or as never saved.

Absence from the database is not sufficient, because the database may have been moved aside or restored from a backup.
"""

import shutil
import time
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from tomdemo.media_markers import MARKER_SUFFIX, get_unsaved_marker
from tomdemo.records.run import Run
from tomdemo.storage.media import list_referenced_media, list_stored_media, remove_media
from tomdemo.storage.runs import RunStore

_UPLOAD_SUFFIX = ".upload"


class FileRetention:
    """An upload is identified by its directory `uploads/<hash>`, which holds one file's content under each name."""

    def __init__(self, home: Path, runs: RunStore) -> None:
        self._media_directory = home / "media"
        self._upload_directory = home / "uploads"
        self._deletion_markers = home / "deleted"
        self._runs = runs
        self._deletion_markers.mkdir(exist_ok=True)

    def is_upload(self, path: Path) -> bool:
        return path.parent.resolve().parent == self._upload_directory.resolve()

    def retain_media(self, run: Run) -> None:
        """Clear the markers on a saved run's files."""
        for name in {*list_referenced_media(run), *list_stored_media(run)}:
            get_unsaved_marker(self._media_directory / name).unlink(missing_ok=True)
            (self._deletion_markers / name).unlink(missing_ok=True)

    def link_uploads(self, run_id: str, paths: Iterable[Path]) -> None:
        """Make the uploads among `paths` part of what deleting the run removes. Other paths are ignored."""
        self._runs.add_uploads(run_id, {path.parent.resolve().name for path in paths if self.is_upload(path)})

    def mark_deleted(self, media_names: Iterable[str], upload_names: Iterable[str]) -> None:
        for name in (*media_names, *(name + _UPLOAD_SUFFIX for name in upload_names)):
            (self._deletion_markers / name).touch()

    def remove_deleted(self) -> None:
        for marker in list(self._deletion_markers.iterdir()):
            if marker.suffix == _UPLOAD_SUFFIX:
                with suppress(FileNotFoundError):
                    directory = self._upload_directory / marker.stem
                    is_uploaded_again = any(
                        path.stat().st_mtime > marker.stat().st_mtime for path in directory.iterdir()
                    )
                    if not is_uploaded_again:
                        shutil.rmtree(directory)
            else:
                self._remove_unreferenced(marker.name)
            marker.unlink(missing_ok=True)

    def remove_abandoned(self, min_age_seconds: float) -> None:
        for marker in list(self._media_directory.glob(f"*{MARKER_SUFFIX}")):
            with suppress(FileNotFoundError):
                if marker.stat().st_mtime < time.time() - min_age_seconds:
                    self._remove_unreferenced(marker.stem)
                    marker.unlink()

    def _remove_unreferenced(self, name: str) -> None:
        """A referenced file has a marker only if the process terminated between saving a run and `retain_media`."""
        if not self._runs.is_referenced(name):
            remove_media(self._media_directory, name)
