import json
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest
import sqlalchemy as sa

from tests.helpers import SALLY_STORY, build_story_text
from tomdemo.errors import CancelledError, RefusalError
from tomdemo.lab import Lab
from tomdemo.records.run import Run
from tomdemo.views.viewer import build_view


def start_python(script):
    return subprocess.Popen([sys.executable, "-c", f"import os\nfrom tomdemo.lab import Lab\n{script}"])


def restore_database(name, home):
    home.mkdir()
    with closing(sqlite3.connect(home / "tomdemo.sqlite")) as database:
        database.executescript(Path(__file__).with_name(name).read_text())
        return dict(database.execute("SELECT id, record FROM runs"))


def test_only_killed_job_is_listed_as_interrupted(lab):
    saved_run = lab.ask(SALLY_STORY)
    start_python(f"lab = Lab(); lab.models = lambda *args: os._exit(9); lab.ask({build_story_text()!r})").wait()
    with lab.job_registry("running job"):
        assert [row.title for row in lab.job_registry.list_interrupted()] == ["case"]
    assert [row.id for row in lab.runs.list_runs(9)] == [saved_run.id]
    lab.job_registry.dismiss_interrupted()
    assert list((lab.home / "underway").iterdir()) == []


def test_interrupted_migration_is_retried(home):
    stored = restore_database("format-1.sql", home)
    fault_script = (
        "real = op.create_table; op.create_table = lambda name, *c: os._exit(9) if name == 'notes' else real(name, *c)"
    )
    assert start_python(f"from alembic import op\n{fault_script}\nLab()").wait() == 9
    lab = Lab(home)
    assert {row.id for row in lab.runs.list_runs(9)} == set(stored)
    assert lab.sessions.create("Old", list(stored)).runs == tuple(stored)


def test_schema_2_database_loads_with_sessions_and_notes(home):
    stored = restore_database("format-2.sql", home)
    lab = Lab(home)
    runs = list(map(lab.runs.load, stored))
    assert {build_view(run, str)["kind"] for run in runs} == {"plan", "ratings", "report"}
    assert runs == list(map(Run.model_validate_json, stored.values()))
    assert [note.text for note in lab.sessions.list_notes(lab.sessions.get("Talk").runs[0])] == ["Whole", "Step"]


def test_schema_3_database_loads_with_merge_bases(home):
    stored = restore_database("format-3.sql", home)
    lab = Lab(home)
    (run,) = map(lab.runs.load, stored)
    assert run == Run.model_validate_json(stored[run.id])
    lab.sessions.set_note(run.id, "Edited")
    lab.restore(Path(__file__).with_name("archive-1.zip"))
    assert [note.text for note in lab.sessions.list_notes(lab.sessions.get("Talk").runs[0])] == ["Edited", "Step"]


def test_full_disk_is_reported_and_saved_runs_are_intact(lab):
    saved_run = lab.ask(SALLY_STORY)
    sa.event.listen(
        lab.runs.database.engine, "connect", lambda connection, _: connection.execute("PRAGMA max_page_count = 1")
    )
    with pytest.raises(RefusalError, match="disk is full"):
        lab.ask(build_story_text())
    assert [Lab(lab.home).runs.load(row.id) for row in lab.runs.list_runs(9)] == [saved_run]


def test_concurrent_processes_share_new_database(home):
    writers = [start_python(f"lab = Lab()\nfor _ in range(15): lab.ask({SALLY_STORY!r})") for _ in range(3)]
    assert [writer.wait() for writer in writers] == [0, 0, 0]
    assert len(Lab(home).runs.list_runs(99)) == 45


def test_cancelled_benchmark_resumes(lab, tmp_path):
    (tmp_path / "set.jsonl").write_text(
        "\n".join(json.dumps({"question": build_story_text(), "answer": answer}) for answer in "abab")
    )
    uninterrupted = lab.evaluate(tmp_path / "set.jsonl")
    lab.models.calls.clear()

    def cancel(message, fraction=None):
        if message.startswith("Question 3"):
            raise CancelledError

    with pytest.raises(CancelledError):
        lab.evaluate(tmp_path / "set.jsonl", progress=cancel)
    assert lab.evaluate(tmp_path / "set.jsonl").result == uninterrupted.result
    assert lab.models.calls.count("large") == 4
    assert lab.open_case(uninterrupted, 1).probabilities == uninterrupted.result.outcomes[1].probabilities["w2s"]


def test_version_1_archive_imports_session_and_notes(lab):
    (run,) = lab.restore(Path(__file__).with_name("archive-1.zip"))
    assert lab.sessions.get("Talk").runs == (run.id,)
    assert [note["text"] for note in lab.build_run_view(run, str)["notes"]] == ["Whole", "Step"]
