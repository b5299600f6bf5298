import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest
from alembic.autogenerate import compare_metadata
from alembic.runtime.migration import MigrationContext

from tests.helpers import build_story_text
from tomdemo.errors import RefusalError
from tomdemo.lab import Lab
from tomdemo.records.run import Run
from tomdemo.storage.database import METADATA
from tomdemo.storage.runs import RunStore
from tomdemo.views.viewer import build_view


def test_runs_persist_and_are_listed_newest_first(lab, home):
    first = lab.ask(build_story_text())
    second = lab.ask(build_story_text() + "'; DROP TABLE runs; --")
    reopened = Lab(home).runs
    assert reopened.load(first.id) == first
    assert [(row.id, row.created) for row in reopened.list_runs(5)] == [
        (run.id, run.created) for run in (second, first)
    ]
    with pytest.raises(RefusalError, match="no saved run"):
        reopened.load("missing")


def test_loading_run_does_not_import_torch(lab):
    script = (
        "import sys, tomdemo.ui.server; from tomdemo.lab import Lab; from tomdemo.views.viewer import build_view;"
        f"build_view(Lab().runs.load('{lab.ask(build_story_text()).id}'), str); print('torch' in sys.modules)"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "False"


def test_migrations_build_the_declared_schema(lab):
    with lab.runs.database.engine.connect() as connection:
        assert compare_metadata(MigrationContext.configure(connection), METADATA) == []


def test_schema_1_database_loads_after_migration(tmp_path):
    with closing(sqlite3.connect(tmp_path / "old.sqlite")) as database:
        database.executescript(Path(__file__).with_name("format-1.sql").read_text())
        stored = dict(database.execute("SELECT id, record FROM runs"))
    runs = [RunStore(tmp_path / "old.sqlite").load(run_id) for run_id in stored]
    assert {build_view(run, str)["kind"] for run in runs} == {"plan", "video", "report"}
    assert runs == list(map(Run.model_validate_json, stored.values()))


def test_newer_database_is_refused_unmodified(lab, home):
    path = home / "tomdemo.sqlite"
    with closing(sqlite3.connect(path)) as database, database:
        database.execute("UPDATE alembic_version SET version_num = '999'")
    before = path.read_bytes()
    with pytest.raises(RefusalError, match="newer release"):
        RunStore(path)
    assert path.read_bytes() == before


def test_version_1_video_records_have_expected_view_kinds():
    stored = Path(__file__).with_name("format-1-video.jsonl").read_bytes().splitlines()
    runs = list(map(Run.model_validate_json, stored))
    assert [build_view(run, str)["kind"] for run in runs] == ["video", "timeline", "plan", "video-report"]
