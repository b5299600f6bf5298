"""Importing an archive over existing runs, notes and sessions."""

import json
import zipfile
from itertools import count

import pytest

from tests.helpers import SALLY_STORY
from tomdemo import gallery
from tomdemo.cli.main import main
from tomdemo.errors import RefusalError
from tomdemo.lab import Lab
from tomdemo.records.case import Case
from tomdemo.storage.archives import read_archive


@pytest.fixture
def run_ids(lab):
    """Three runs in the session "Talk". The first has a title and two notes."""
    run_ids = [lab.ask(Case(id=name, question=SALLY_STORY)).id for name in "abc"]
    lab.sessions.create("Talk", run_ids)
    lab.runs.rename(run_ids[0], "Opening")
    lab.sessions.set_note(run_ids[0], "Draft")
    lab.sessions.set_note(run_ids[0], "Pause", 1)
    return run_ids


@pytest.fixture
def export(lab, run_ids, tmp_path):
    session_id = lab.sessions.get("Talk").id
    counter = count()

    def export_session():
        path = tmp_path / f"talk-{next(counter)}.zip"
        lab.export(lab.sessions.get(session_id), path)
        return path

    return export_session


@pytest.fixture
def destination_lab(export, tmp_path):
    """A second installation, which has imported the session once."""
    destination_lab = Lab(tmp_path / "other")
    assert (
        destination_lab.import_archive(export()).description
        == "Imported 3 new runs, 0 updated, 0 unchanged; the session is new."
    )
    return destination_lab


def get_state(lab):
    runs = {row.id: (row.title, lab.sessions.list_notes(row.id)) for row in lab.runs.list_runs(99)}
    return runs, lab.sessions.list_sessions()


def get_notes(lab, run_id):
    return {note.step: note.text for note in lab.sessions.list_notes(run_id)}


def edit_session(lab, run_ids):
    lab.runs.rename(run_ids[0], "Introduction")
    lab.sessions.set_note(run_ids[0], "Final")
    lab.sessions.set_note(run_ids[0], "", 1)
    lab.sessions.move("Talk", run_ids[2], -2)
    lab.sessions.rename("Talk", "Keynote")


def assert_import_is_idempotent(lab, archive):
    before = get_state(lab)
    summary = lab.import_archive(archive)
    assert (set(summary.run_statuses.values()), summary.session_status) == ({"unchanged"}, "unchanged")
    assert get_state(lab) == before


def test_only_newer_archive_replaces_imported_values(lab, destination_lab, run_ids, export):
    older = export()
    edit_session(lab, run_ids)
    lab.sessions.add("Keynote", [lab.ask(SALLY_STORY).id])
    lab.sessions.remove("Keynote", run_ids[1])
    summary = destination_lab.import_archive(newer := export())
    assert summary.description == "Imported 1 new run, 1 updated, 1 unchanged; the session is updated."
    assert (get_state(destination_lab), summary.warnings) == (get_state(lab), ())
    assert_import_is_idempotent(destination_lab, newer)
    assert destination_lab.import_archive(older).warnings == (
        "A newer archive was imported earlier, and its values are kept.",
    )
    assert (destination_lab.runs.get_listing(run_ids[0]).title, get_notes(destination_lab, run_ids[0])[None]) == (
        "Introduction",
        "Final",
    )
    assert destination_lab.sessions.get("Keynote").runs == lab.sessions.get("Keynote").runs
    assert get_notes(destination_lab, run_ids[0]) == get_notes(lab, run_ids[0])


def test_unchanged_archive_preserves_local_edits(destination_lab, run_ids, export):
    edit_session(destination_lab, run_ids)
    destination_lab.sessions.set_note(run_ids[0], "Mine", 1)
    assert_import_is_idempotent(destination_lab, export())


def test_conflicting_edits_keep_both_versions(lab, destination_lab, run_ids, export):
    first, second, third = run_ids
    destination_lab.runs.rename(first, "My title")
    destination_lab.sessions.set_note(first, "My note")
    destination_lab.sessions.set_note(first, "My pause", 1)
    destination_lab.sessions.move("Talk", second, -1)
    local_run_id = destination_lab.save_run(destination_lab.runs.load(first).model_copy(update={"id": "own"})).id
    destination_lab.sessions.add("Talk", [local_run_id])
    destination_lab.sessions.rename("Talk", "My talk")
    edit_session(lab, run_ids)
    summary = destination_lab.import_archive(archive := export())
    assert destination_lab.runs.get_listing(first).title == "Introduction"
    assert get_notes(destination_lab, first) == {
        None: "My note\n\nFinal\n\nTitle before import: My title",
        1: "My pause",
    }
    assert {session.name: session.runs for session in destination_lab.sessions.list_sessions()} == {
        "Keynote": (third, first, second, local_run_id),
        "My talk": (second, first, third, local_run_id),
    }
    assert len(summary.warnings) == 3
    assert_import_is_idempotent(destination_lab, archive)


def test_local_note_is_not_replaced_after_importing_own_archive(lab, destination_lab, run_ids, export):
    assert_import_is_idempotent(lab, export())
    destination_lab.sessions.set_note(run_ids[0], "Reviewed")
    destination_lab.export(destination_lab.sessions.get("Talk"), archive := destination_lab.home / "reply.zip")
    lab.restore(archive)
    assert get_notes(lab, run_ids[0])[None] == "Draft\n\nReviewed"


def test_deleted_run_is_restored_at_its_index(destination_lab, run_ids, export):
    destination_lab.delete(run_ids[1])
    assert destination_lab.import_archive(export()).run_statuses[run_ids[1]] == "new"
    assert [session.runs for session in destination_lab.sessions.list_sessions()] == [tuple(run_ids)]


def test_archives_without_export_time_are_merged(lab, run_ids, export, tmp_path):
    def remove_export_time(path):
        with zipfile.ZipFile(path) as source, zipfile.ZipFile(path.with_suffix(".old"), "w") as target:
            manifest = json.loads(source.read("manifest.json"))
            del manifest["exported_at"]
            for name in source.namelist():
                target.writestr(name, json.dumps(manifest) if name == "manifest.json" else source.read(name))
        return path.with_suffix(".old")

    destination_lab = Lab(tmp_path / "other")
    destination_lab.restore(remove_export_time(export()))
    edit_session(lab, run_ids)
    destination_lab.restore(remove_export_time(export()))
    assert get_state(destination_lab) == get_state(lab)


def test_merged_note_over_limit_rolls_back_import(lab, destination_lab, run_ids, export):
    lab.runs.rename(run_ids[0], "Renamed")
    lab.sessions.set_note(run_ids[2], "a" * 6000)
    destination_lab.sessions.set_note(run_ids[2], "b" * 6000)
    before = get_state(destination_lab)
    with pytest.raises(RefusalError, match="12,002 characters"):
        destination_lab.restore(export())
    assert get_state(destination_lab) == before


def test_gallery_import_preserves_local_title_and_notes(lab):
    card = gallery.build_cards()[0]
    lab.save_run(read_archive(gallery.GALLERY_ARCHIVE, [card.run])[1][0], "Mine")
    lab.sessions.set_note(card.run, "My note")
    before = get_state(lab)
    gallery.import_gallery_run(lab, card.run)
    assert get_state(lab) == before


def test_import_command_prints_summary(export, capsys):
    with pytest.raises(SystemExit, match="0"):
        main(["import", str(export())])
    last_line = capsys.readouterr().err.splitlines()[-1]
    assert last_line == "tomdemo: Imported 0 new runs, 0 updated, 3 unchanged; the session is unchanged."
