"""Stored run records of each version, compared with the numbers in their raw JSON.

`records-1.zip` was exported by release 0.4.0. Its scores are those of `tests.helpers.ScriptedModels`.
"""

import json
import sqlite3
from contextlib import closing
from pathlib import Path
from zipfile import ZipFile

import numpy as np
import pytest

from tomdemo.errors import RefusalError
from tomdemo.lab import Lab
from tomdemo.paths import GALLERY_ARCHIVE
from tomdemo.records.run import Run
from tomdemo.records.session import Manifest, ManifestEntry
from tomdemo.storage.database import RUNS
from tomdemo.views.stage_view import build_stage_view

FIXTURE_DIRECTORY = Path(__file__).parent
PLAN_KINDS = ("plan", "minds", "timeline")


def read_records(path):
    """Return the raw records in an archive, an SQL dump or a JSON Lines file."""
    if path.suffix == ".zip":
        with ZipFile(path) as archive:
            return [json.loads(archive.read(name)) for name in archive.namelist() if name.startswith("runs/")]
    if path.suffix == ".sql":
        with closing(sqlite3.connect(":memory:")) as database:
            database.executescript(path.read_text(encoding="utf-8"))
            return [json.loads(record) for (record,) in database.execute("SELECT record FROM runs")]
    return list(map(json.loads, path.read_bytes().splitlines()))


def read_plan_records(path):
    return [record for record in read_records(path) if record["result"]["kind"] in PLAN_KINDS]


def find_version_1_record(case_id):
    return next(
        record for record in read_plan_records(FIXTURE_DIRECTORY / "records-1.zip") if record["case"]["id"] == case_id
    )


def compute_expected_probabilities(result, policy):
    """Return [step, option]: the stored posterior or, for a least-likely question, its normalised reciprocals."""
    posterior = np.exp(result["inferences"][policy]["log_posterior"])
    weights = 1 / posterior if result.get("least") or result.get("is_least") else posterior
    return weights / weights.sum(axis=1, keepdims=True)


def assert_plan_matches_record(plan, record, tolerance):
    result = record["result"]
    assert list(plan.declined) == result.get("declined", [])
    assert bool(plan.inferences) == bool(result["inferences"])
    for policy in result["inferences"]:
        steps = range(len(plan.problem.steps) + 1)
        actual = [list(plan.get_probabilities(policy, step).values()) for step in steps]
        expected = compute_expected_probabilities(result, policy)
        np.testing.assert_allclose(actual, expected, rtol=tolerance, err_msg=f"{record['case']['id']}: {policy}")


parametrize_fixtures = pytest.mark.parametrize(
    "path",
    [
        *sorted(path for path in FIXTURE_DIRECTORY.iterdir() if path.suffix in (".zip", ".sql", ".jsonl")),
        GALLERY_ARCHIVE,
    ],
    ids=lambda path: path.name,
)


@parametrize_fixtures
def test_loaded_record_has_stored_values(path):
    for record in read_records(path):
        run = Run.model_validate_json(json.dumps(record))
        actual = run.model_dump(mode="json", exclude_unset=True)
        expected = record | {"version": 2}
        if record["result"]["kind"] in PLAN_KINDS:
            assert_plan_matches_record(run.plan, record, tolerance=1e-9)
        if record["result"]["kind"] in PLAN_KINDS and record["version"] == 1:
            actual_result = actual.pop("result")
            expected_result = expected.pop("result")
            for key in ("settings", "retellings", "rival", "influence"):
                if key in expected_result:
                    assert actual_result[key] == expected_result[key]
        assert actual == expected


@parametrize_fixtures
def test_record_has_same_view_after_export_and_import(lab, tmp_path, path):
    runs = [lab.save_run(Run.model_validate(record)) for record in read_records(path)]
    lab.export(lab.sessions.create("All", [run.id for run in runs]), tmp_path / "all.zip")
    destination = Lab(tmp_path / "destination")
    imported_runs = destination.restore(tmp_path / "all.zip")
    assert imported_runs == runs
    for run, imported_run in zip(runs, imported_runs, strict=True):
        assert destination.build_run_view(imported_run, str) == lab.build_run_view(run, str)


@parametrize_fixtures
def test_revise_reproduces_stored_posteriors_without_model_calls(lab, path):
    for record in read_plan_records(path):
        run = Run.model_validate(record)
        revised = lab.revise(run, run.plan.settings).plan
        # Scores are stored with six decimals, or five in the earliest records.
        assert_plan_matches_record(revised, record, tolerance=1e-4)
        assert revised.influence == pytest.approx(run.plan.influence, abs=1e-4), run.case.id
        for method, inference in run.plan.inferences.items():
            np.testing.assert_allclose(revised.inferences[method].log_likelihood, inference.log_likelihood, atol=1e-4)
    assert lab.models.calls == []


def test_version_1_fixture_covers_each_plan_feature():
    def load_plan(case_id):
        return Run.model_validate(find_version_1_record(case_id)).plan

    assert load_plan("household belief").problem.segments[0].refutations
    assert load_plan("household belief").retellings
    assert load_plan("tracked").method == "tracking"
    assert load_plan("choices").problem.kinds == load_plan("timeline search").problem.kinds == ["choice"]
    assert load_plan("least likely").is_least
    assert load_plan("least likely").inferences
    assert load_plan("declined").declined
    assert load_plan("free text").rival
    assert load_plan("fused").scenario.footage


@pytest.mark.parametrize("case_id", ["household goal", "household belief", "fused"])
def test_version_1_search_has_a_stage(case_id):
    stage = build_stage_view(Run.model_validate(find_version_1_record(case_id)).plan)
    (searcher,) = stage["frames"][-1]["figures"]
    assert stage["places"][searcher["place"]]["label"] == "stove"
    assert all(frame["expectations"] for frame in stage["frames"])


@pytest.mark.parametrize(
    ("case_id", "key", "value"),
    [
        ("household goal", "story", {}),
        ("household goal", "prompts", [[]]),
        ("household goal", "kind", "unknown"),
        ("household belief", "moments", None),
        ("household belief", "inferences", {}),
        ("choices", "snapshots", []),
        ("choices", "snapshots", [{"fit": [0, 0]}, {"fit": [0, 0], "event": {"verb": "least"}, "line": 0}]),
        ("choices", "choices", [{"step": 1, "prompts": [""], "done": True}]),
        ("free text", "observation", "text"),
        ("free text", "inferences", {"w2s": {"log_likelihood": [], "log_posterior": [[0]]}}),
    ],
)
def test_damaged_version_1_record_is_refused(lab, tmp_path, case_id, key, value):
    record = find_version_1_record(case_id)
    run = Run.model_validate(record)
    record["result"][key] = value
    with ZipFile(tmp_path / "damaged.zip", "w") as archive:
        manifest = Manifest(runs=(ManifestEntry(id=run.id, title=case_id),))
        archive.writestr("manifest.json", manifest.model_dump_json())
        archive.writestr(f"runs/{run.id}.json", json.dumps(record))
    with pytest.raises(RefusalError, match=r"damaged\.zip is damaged"):
        lab.restore(tmp_path / "damaged.zip")
    lab.save_run(run)
    with lab.runs.database.transaction() as connection:
        connection.execute(RUNS.update().values(record=json.dumps(record)))
    with pytest.raises(RefusalError, match=f"Run {run.id} is damaged"):
        lab.runs.load(run.id)
