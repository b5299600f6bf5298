"""The video in an exported archive or page."""

import base64
import re
import zipfile

import numpy as np
import pytest

from tests.helpers import ScriptedModels
from tests.video.clips import decode_frames, read_frame_numbers
from tomdemo.lab import Lab
from tomdemo.records.case import Case
from tomdemo.records.change import Change
from tomdemo.records.video import VideoSettings, Viewing

QUESTION = "What is C's goal? (a) red (b) blue (c) green"
MOMENT = 2.4
LAST_FRAME_NUMBER = 72


@pytest.fixture
def lab():
    return Lab()


@pytest.fixture
def settings(steered):
    return steered.model_copy(update={"viewing": Viewing(moment=MOMENT, frames=3)})


@pytest.fixture
def run(lab, numbered_video, settings):
    return lab.ask_video(Case(question=QUESTION, video=numbered_video), settings=settings)


def read_exported_video(path):
    """Write the export's only video beside it, and return that path."""
    if path.suffix == ".zip":
        with zipfile.ZipFile(path) as archive:
            (content,) = [archive.read(name) for name in archive.namelist() if name.endswith(".mp4")]
    else:
        (content,) = map(base64.b64decode, re.findall(r'"data:video/mp4;base64,([^"]*)"', path.read_text()))
    path.with_suffix(".mp4").write_bytes(content)
    return path.with_suffix(".mp4")


def read_media(lab):
    return {path.name: path.read_bytes() for path in lab.media.iterdir()}


@pytest.mark.parametrize("suffix", [".zip", ".html"])
def test_export_ends_at_query_moment_with_identical_pixels(lab, run, tmp_path, suffix):
    assert lab.export(run, tmp_path / f"run{suffix}") == []
    video = read_exported_video(tmp_path / f"run{suffix}")
    assert (read_frame_numbers(video)[-1], len(read_frame_numbers(video))) == (LAST_FRAME_NUMBER, 61)
    assert np.array_equal(decode_frames(video), decode_frames(lab.media / run.clip.file)[:61])


def test_timeline_without_thumbnails_is_exported_trimmed(lab, numbered_video, tmp_path):
    lab.models = ScriptedModels()
    watching = VideoSettings(perception=False, viewing=Viewing(moment=MOMENT))
    run = lab.ask(Case(question=f"0:01 C sits\n{QUESTION}", video=numbered_video), watching=watching)
    assert lab.export(run, tmp_path / "run.zip") == []
    assert read_frame_numbers(read_exported_video(tmp_path / "run.zip"))[-1] == LAST_FRAME_NUMBER


def test_imported_run_reproduces_original_results(lab, run, settings, tmp_path):
    lab.export(lab.attack(run), tmp_path / "run.zip")
    destination_lab = Lab(tmp_path / "other")
    summary = destination_lab.import_archive(tmp_path / "run.zip")
    assert summary.warnings == ()

    def derive_results(current_lab, parent):
        changes = (Change(text=QUESTION.replace("goal", "aim")), Change(moment=1.3))
        return (
            [current_lab.what_if(parent, change).probabilities for change in changes],
            current_lab.resteer(parent, settings.model_copy(update={"alpha": -2})).probabilities,
            current_lab.control(parent, "shuffled").video.controls,
        )

    assert derive_results(destination_lab, summary.runs[0]) == derive_results(lab, run)
    for listing in destination_lab.runs.list_runs(9):
        destination_lab.delete(listing.id)
    assert read_media(destination_lab) == {}


def test_import_into_original_home_keeps_full_video(lab, run, tmp_path):
    lab.export(run, tmp_path / "run.zip")
    before = read_media(lab)
    assert (lab.restore(tmp_path / "run.zip"), read_media(lab)) == ([run], before)
    duplicate = lab.save_run(run.model_copy(update={"id": "duplicate"}))
    lab.delete(run)
    (imported,) = lab.restore(tmp_path / "run.zip")
    assert read_media(lab).items() > before.items()
    lab.delete(duplicate)
    assert [path.name for path in lab.media.glob("*.mp4")] == [imported.clip.file]


@pytest.mark.parametrize("is_damaged", [False, True])
def test_missing_video_warns_and_export_continues(lab, run, tmp_path, is_damaged):
    lab.runs.rename(run.id, "Kitchen")
    expected = '"Kitchen" is missing its video; its results are complete.'
    if is_damaged:
        (lab.media / run.clip.file).write_bytes(b"damaged")
    else:
        (lab.media / run.clip.file).unlink()
        assert lab.build_run_view(run, str)["warnings"] == [*run.warnings, expected]
    for name in ("run.zip", "run.html"):
        warnings = lab.export(run, tmp_path / name)
        assert (warnings[-1], len(warnings)) == (expected, 2 if is_damaged else 1)
        assert str(lab.home) not in " ".join(warnings)
    page = (tmp_path / "run.html").read_text()
    assert ("is missing its video" in page, page.count("data:image/jpeg;base64,/9j/")) == (True, 3)
    summary = Lab(tmp_path / "other").import_archive(tmp_path / "run.zip")
    assert (summary.runs, summary.warnings) == ((run,), (expected,))


def test_import_restores_missing_video(lab, run, tmp_path):
    lab.export(run, tmp_path / "run.zip")
    (lab.media / run.clip.file).unlink()
    summary = lab.import_archive(tmp_path / "run.zip")
    assert (summary.run_statuses, summary.warnings) == ({run.id: "updated"}, ())
    assert read_frame_numbers(lab.media / lab.runs.load(run.id).clip.file)[-1] == LAST_FRAME_NUMBER
