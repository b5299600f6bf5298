"""The upload or recording in each browser tab's Video form: its preview files, its sound and its preparation."""

import shutil
from collections.abc import Callable
from functools import partial
from math import ceil
from pathlib import Path
from secrets import token_hex
from threading import Lock, RLock, Timer

from tomdemo.errors import CancelledError, RefusalError
from tomdemo.lab import Lab
from tomdemo.ui.preparation import Preparation
from tomdemo.video.previewing import read_description, write_filmstrip, write_segment, write_silent_copy

SEGMENT_SECONDS = 5
THUMBNAIL_COUNT = 10
SOUND_MAX_AGE_SECONDS = 3600
UPLOAD_MAX_AGE_SECONDS = 24 * 3600
_DIRECTORY_PREFIX = "preview-"


class Preview:
    """An upload with sound is replaced by a silent copy, and the original is `sound_path` until `remove_sound`.

    If no equivalent copy can be made, the upload keeps its sound until it is discarded. The preview's files are in the
    upload's directory, so that deleting a run removes them too.
    """

    def __init__(self, upload: Path, preparation: Preparation) -> None:
        self.id = token_hex(16)
        self.upload = upload
        self.preparation = preparation
        self.description = read_description(upload)
        self.sound_path = upload if self.description.has_sound else None
        self._is_closed = False
        self._conversion_lock = Lock()
        self._directory = upload.parent / f"{_DIRECTORY_PREFIX}{self.id}"
        (self._directory / "sound").mkdir(parents=True)
        silent_path = self._directory / "silent"
        if self.sound_path and write_silent_copy(upload, self.description, silent_path):
            self.sound_path = upload.replace(self._directory / "sound" / upload.name)
            silent_path.replace(upload)

    def get_filmstrip(self) -> Path:
        return self._get_or_write("filmstrip.jpg", partial(write_filmstrip, thumbnail_count=THUMBNAIL_COUNT))

    def get_segment(self, index: int) -> Path:
        """Return the file of the `SEGMENT_SECONDS` that start at `index * SEGMENT_SECONDS`."""
        if index not in range(ceil(self.description.seconds / SEGMENT_SECONDS)):
            raise RefusalError(f"{self.upload.name} has no segment {index}.")
        start = index * SEGMENT_SECONDS
        with self._conversion_lock:
            return self._get_or_write(f"{index}.mp4", partial(write_segment, start=start, end=start + SEGMENT_SECONDS))

    def remove_sound(self) -> None:
        if self.sound_path != self.upload:
            self.sound_path = None
            shutil.rmtree(self._directory / "sound", ignore_errors=True)

    def close(self) -> None:
        """Stop the preparation and any conversion, and remove the preview's own files."""
        self._is_closed = True
        self.preparation.cancel()
        shutil.rmtree(self._directory, ignore_errors=True)

    def _get_or_write(self, name: str, write: Callable[..., None]) -> Path:
        path = self._directory / name
        if not path.exists():
            write(self.upload, path, progress=self._check_open)
        return path

    def _check_open(self, message: str, fraction: float | None = None, /) -> None:
        if self._is_closed:
            raise CancelledError


class PreviewRegistry:
    """One preview for each browser tab. `has_running_job` says whether any tab has a job in the foreground."""

    def __init__(self, lab: Lab, has_running_job: Callable[[], bool]) -> None:
        self._lab = lab
        self._has_running_job = has_running_job
        self._lock = RLock()
        self._previews: dict[str, Preview] = {}
        self._unreadable_uploads: dict[str, Path] = {}
        self._upload_mtimes: dict[Path, int] = {}
        self._timers: dict[str, list[Timer]] = {}
        for directory in lab.home.glob(f"uploads/*/{_DIRECTORY_PREFIX}*"):  # A killed server leaves these.
            shutil.rmtree(directory, ignore_errors=True)

    def open_preview(self, tab_id: str, upload: Path) -> Preview:
        """Return the tab's preview of `upload`. A preview of another file is closed."""
        if not self._lab.retention.is_upload(upload):
            raise RefusalError(f"{upload.name} is not an upload.")
        with self._lock:
            if (preview := self._previews.get(tab_id)) and preview.upload == upload and self._is_unchanged(upload):
                return preview
            if self._unreadable_uploads.get(tab_id) != upload:
                self.close_preview(tab_id)
            try:
                preview = Preview(upload, Preparation(self._lab, self._has_running_job))
            except RefusalError:
                self._unreadable_uploads[tab_id] = upload
                raise
            finally:
                self._upload_mtimes[upload] = upload.stat().st_mtime_ns
            self._previews[tab_id] = preview
            self._timers[tab_id] = [
                _start_timer(SOUND_MAX_AGE_SECONDS, preview.remove_sound),
                _start_timer(UPLOAD_MAX_AGE_SECONDS, partial(self.close_preview, tab_id)),
            ]
            return preview

    def get_preview(self, tab_id: str) -> Preview | None:
        return self._previews.get(tab_id)

    def close_preview(self, tab_id: str) -> None:
        """Once the preparation has stopped, discard the upload and its imports that no run has saved."""
        with self._lock:
            if upload := self._unreadable_uploads.pop(tab_id, None):
                self._discard_upload(upload)
            if (preview := self._previews.pop(tab_id, None)) is None:
                return
            for timer in self._timers.pop(tab_id):
                timer.cancel()
            preview.close()
            preview.preparation.call_when_stopped(partial(self._discard_upload, preview.upload))

    def close_all(self) -> None:
        for tab_id in [*self._previews, *self._unreadable_uploads]:
            self.close_preview(tab_id)

    def _discard_upload(self, upload: Path) -> None:
        """Uploads with the same content share a directory, which another form may have or may be receiving."""
        with self._lock:
            is_shared = any(preview.upload.parent == upload.parent for preview in self._previews.values())
            if not is_shared and (not upload.exists() or self._is_unchanged(upload)):
                self._lab.discard_upload(upload)

    def _is_unchanged(self, upload: Path) -> bool:
        """Return whether `upload` is the file that was last opened, and not a new upload to the same path."""
        return upload.stat().st_mtime_ns == self._upload_mtimes[upload]


def _start_timer(seconds: float, callback: Callable[[], None]) -> Timer:
    timer = Timer(seconds, callback)
    timer.daemon = True
    timer.start()
    return timer
