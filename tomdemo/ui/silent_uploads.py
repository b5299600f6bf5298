"""Remove the sound from uploaded videos, in the forms that never transcribe it."""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from threading import Thread

import gradio as gr

from tomdemo.datasets.cases import CASE_FILE_SUFFIXES
from tomdemo.errors import RefusalError
from tomdemo.progress import Progress, ignore_progress, iterate_with_progress
from tomdemo.ui.jobs import LISTENER_OPTIONS
from tomdemo.video.previewing import read_description, write_silent_copy


def remove_sound(uploads: Sequence[Path], progress: Progress = ignore_progress) -> None:
    """Replace each video that has sound with a silent copy, as `Preview` does. Other files are not changed.

    Equal videos give equal copies, so concurrent calls agree, and an interrupted job resumes after another upload.
    """
    videos = [upload for upload in uploads if upload.suffix.lower() not in CASE_FILE_SUFFIXES]
    for upload, _ in iterate_with_progress(videos, "Removing the sound of video", progress):
        with suppress(RefusalError, FileNotFoundError), TemporaryDirectory(dir=upload.parent) as directory:
            description = read_description(upload)
            if description.has_sound and write_silent_copy(upload, description, Path(directory, "silent")):
                Path(directory, "silent").replace(upload)


def remove_sound_on_upload(file_input: gr.File) -> None:
    """The removal runs on its own thread, so a job that reads the videos calls `remove_sound` first."""

    def start_removal(value: str | list[str] | None) -> None:
        uploads = [value] if isinstance(value, str) else value or []
        Thread(target=remove_sound, args=(list(map(Path, uploads)),), daemon=True).start()

    file_input.upload(start_removal, file_input, **LISTENER_OPTIONS)
