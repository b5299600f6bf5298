"""Removal and retention of media files, uploads and database content."""

import os
import shutil
import sqlite3
import time
from contextlib import closing
from pathlib import Path

import pytest

from tests.helpers import SALLY_STORY, write_clip
from tomdemo.errors import RefusalError
from tomdemo.lab import Lab
from tomdemo.records.case import Case
from tomdemo.records.video import VideoSettings
from tomdemo.video.importing import import_video

QUESTION = "0:00 C opens the fridge\nWhat is C's goal? (a) milk (b) tea"
SECRET = "confidential"


@pytest.fixture(scope="module")
def video(tmp_path_factory):
    return write_clip(tmp_path_factory.mktemp("video") / "clip.mp4", [(200, 0, 0)])


def ask_about_video(lab, video):
    return lab.ask(Case(id=video.name, question=QUESTION, video=video), watching=VideoSettings(perception=False))


def copy_to_uploads(home, source, directory_name):
    (directory := home / "uploads" / directory_name).mkdir(parents=True)
    return Path(shutil.copy(source, directory))


def execute_sql(home, script):
    home.mkdir(exist_ok=True)
    with closing(sqlite3.connect(home / "tomdemo.sqlite")) as database:
        database.executescript(f"PRAGMA secure_delete = OFF; {script}")


def list_files_with_secret(home):
    return [path.name for path in home.rglob("*") if path.is_file() and SECRET.encode() in path.read_bytes()]


def restart_without_database(home):
    (home / "tomdemo.sqlite").rename(home / "moved.sqlite")
    lab = Lab(home)
    lab.remove_abandoned_media(-1)
    return lab


def test_saved_video_is_retained_after_database_loss(lab, home, video):
    import_video(video, lab.media)  # Abandoned first, and then saved.
    run = ask_about_video(lab, video)
    duplicate = lab.save_run(run.model_copy(update={"id": "duplicate"}))
    abandoned = import_video(video, lab.media, end=0.5)
    with lab.job_registry("A job that defers deletions"):
        lab.delete(duplicate)
        restarted = restart_without_database(home)
    assert import_video(video, lab.media, end=99) == run.clip  # Converted again by a job that saves no run.
    restarted.remove_abandoned_media(-1)
    assert [path.name for path in lab.media.glob("*.mp4")] == [run.clip.file] != [abandoned.file]


def test_save_cancels_pending_video_deletion(lab, home, video):
    run = ask_about_video(lab, video)
    with lab.job_registry("A job that defers deletions"):
        lab.delete(run)
        ask_about_video(lab, video)
        restarted = restart_without_database(home)
        assert list((home / "deleted").iterdir()) == []
    restarted.remove_abandoned_media(-1)
    assert (lab.media / run.clip.file).is_file()


def test_damaged_run_retains_video_until_deleted(lab, home, video):
    run = ask_about_video(lab, video)
    duplicate = lab.save_run(run.model_copy(update={"id": "duplicate"}))
    execute_sql(home, f"UPDATE runs SET record = 'damaged' WHERE id = '{run.id}'")
    lab.delete(duplicate)
    lab.remove_abandoned_media(-1)
    assert (lab.media / run.clip.file).is_file()
    lab.delete(run.id)
    assert list(lab.media.iterdir()) == []


def test_delete_removes_only_linked_upload(lab, home, video):
    linked_upload = copy_to_uploads(home, video, "own")
    unrelated = copy_to_uploads(home, video, "unrelated")
    shutil.copy(linked_upload, linked_upload.with_name("renamed.mp4"))
    (home / "uploads" / "link").symlink_to(video.parent)
    runs = [ask_about_video(lab, path) for path in (linked_upload, video, home / "uploads" / "link" / video.name)]
    with lab.job_registry("A job that may be reading the upload"):
        for run in runs:
            lab.delete(run)
        assert linked_upload.is_file()
    assert (linked_upload.parent.exists(), unrelated.is_file(), video.is_file()) == (False, True, True)
    with pytest.raises(RefusalError, match=r"^The upload clip\.mp4 has been deleted\. Upload it again\.$"):
        ask_about_video(lab, linked_upload)


def test_delete_leaves_no_recoverable_content(lab, home, tmp_path):
    lab.ask(SALLY_STORY)
    run = lab.ask(Case(id=SECRET, question=SALLY_STORY.replace("marble", SECRET)))
    for version in ("draft", "final"):
        lab.runs.rename(run.id, f"{SECRET} {version}")
        lab.sessions.set_note(run.id, f"{SECRET} {version} " * 400)
    lab.export(run, tmp_path / "run.zip")
    lab.restore(copy_to_uploads(home, tmp_path / "run.zip", "archive"))
    (home / "underway" / "interrupted.txt").write_text(SECRET)
    assert sorted(list_files_with_secret(home)) == ["interrupted.txt", "tomdemo.sqlite"]
    lab.delete(run)
    assert (list_files_with_secret(home), list((home / "uploads").iterdir())) == ([], [])


def test_upgrade_erases_pages_freed_by_schema_2(home):
    execute_sql(home, Path(__file__).with_name("format-2.sql").read_text())
    execute_sql(home, f"INSERT INTO notes VALUES ('x', 0, '{SECRET * 2000}'); DELETE FROM notes WHERE run = 'x'")
    assert list_files_with_secret(home) == ["tomdemo.sqlite"]
    Lab(home)
    assert list_files_with_secret(home) == []


def test_upgrade_indexes_existing_media_and_uploads(lab, home, video):
    run = ask_about_video(lab, video)
    duplicate = lab.save_run(run.model_copy(update={"id": "duplicate"}))
    uploaded = copy_to_uploads(home, video, "own")
    execute_sql(
        home,
        "DROP TABLE run_media; DROP TABLE run_uploads; DROP TABLE imported_values;"
        "UPDATE alembic_version SET version_num = '2';"
        f"UPDATE runs SET record = CAST(x'ff' AS TEXT) || record WHERE id = '{run.id}'",
    )
    upgraded = Lab(home)
    upgraded.delete(duplicate)
    assert ((lab.media / run.clip.file).is_file(), uploaded.exists()) == (True, False)
    upgraded.delete(run.id)
    assert list(lab.media.iterdir()) == []


def test_repeated_upload_is_retained_after_earlier_deletion(lab, home, video):
    run = ask_about_video(lab, uploaded := copy_to_uploads(home, video, "own"))
    with lab.job_registry("another job"):
        lab.delete(run)
        os.utime(uploaded, (time.time() + 5,) * 2)
    assert (uploaded.is_file(), list((home / "deleted").iterdir())) == (True, [])
