"""The files and the background work behind the Video form's preview, without a browser."""

import shutil
from threading import Event

import numpy as np
import pytest

from tests.video.clips import has_sound, read_frame_numbers, write_video, write_video_with_audio
from tomdemo.errors import RefusalError
from tomdemo.records.case import Case
from tomdemo.records.video import VideoSettings
from tomdemo.ui import preparation
from tomdemo.ui.preparation import Preparation
from tomdemo.ui.previews import PreviewRegistry
from tomdemo.video.importing import import_video

TIMEOUT_SECONDS = 10


@pytest.fixture
def upload_directory(lab):
    (lab.home / "uploads" / "digest").mkdir(parents=True)
    return lab.home / "uploads" / "digest"


@pytest.fixture
def previews(lab):
    return PreviewRegistry(lab, lambda: False)


def test_segment_has_the_source_frames_and_files_last_until_every_tab_closes(lab, previews, upload_directory):
    upload = write_video(upload_directory / "clip.avi", range(165))
    preview = previews.open_preview("first", upload)
    assert read_frame_numbers(preview.get_segment(1))[:2] == [150, 151]
    with pytest.raises(RefusalError, match="no segment 2"):
        preview.get_segment(2)
    import_video(upload, lab.media, end=0.2)
    previews.open_preview("second", upload)
    previews.close_preview("first")
    assert upload.exists()
    previews.close_preview("second")
    assert (list(lab.media.iterdir()), upload_directory.exists()) == ([], False)


def test_sound_is_only_in_a_file_that_a_restart_removes(lab, previews, upload_directory, tmp_path):
    original = write_video_with_audio(tmp_path / "speech.mkv", [(0, np.zeros(48_000))])
    preview = previews.open_preview("tab", shutil.copy(original, upload_directory / original.name))
    assert (has_sound(preview.upload), preview.sound_path.read_bytes()) == (False, original.read_bytes())
    PreviewRegistry(lab, lambda: False)
    assert list(upload_directory.iterdir()) == [preview.upload]
    with pytest.raises(RefusalError, match="not an upload"):
        previews.open_preview("tab", original)


def test_preparation_yields_to_a_job_and_stops_when_superseded(lab, monkeypatch):
    is_job_running, has_started, has_stopped, is_finished = Event(), Event(), Event(), Event()
    started_ids = []

    def prepare_video(case, settings, progress):
        started_ids.append(case.id)
        has_started.set()
        try:
            while case.id == "first":
                progress("Encoding")
                has_stopped.wait(0.01)
        finally:
            has_stopped.set()

    def wait_for(event):
        assert event.wait(TIMEOUT_SECONDS)
        event.clear()

    monkeypatch.setattr(preparation, "DEBOUNCE_SECONDS", 0)
    lab.sample_scene = lambda *_: None
    lab.prepare_video = prepare_video
    background = Preparation(lab, is_job_running.is_set)
    background.start(Case(id="first", question=""), VideoSettings())
    wait_for(has_started)
    is_job_running.set()
    wait_for(has_stopped)
    assert background.get_status()["state"] == "running"
    is_job_running.clear()
    wait_for(has_started)
    background.start(Case(id="second", question=""), VideoSettings())
    background.call_when_stopped(is_finished.set)
    wait_for(is_finished)
    assert (started_ids, background.get_status()["state"]) == (["first", "first", "second"], "ready")
