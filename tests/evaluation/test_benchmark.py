import json

import pytest

from tests.helpers import build_story_text
from tomdemo.errors import RefusalError
from tomdemo.evaluation.metrics import compute_calibration_error, estimate_accuracy
from tomdemo.inference.policies import POLICIES
from tomdemo.records.plan import PlannerSettings
from tomdemo.records.report import assign_part
from tomdemo.views.tables import build_accuracy_table


def test_metrics_match_manual_computation():
    assert estimate_accuracy(8, 10).interval == pytest.approx((0.4902, 0.9433), abs=1e-4)
    assert compute_calibration_error([(0.95, True), (0.95, False), (0.6, True), (1.0, True)]) == pytest.approx(
        (0.9 + 0.4) / 4
    )


@pytest.fixture
def questions_path(tmp_path):
    rows = [
        {"question": build_story_text(), "answer": "B", "question_type": 2.2, "episode": 1},
        {"question": build_story_text(), "answer": "a", "question_type": 2.2, "episode": 2},
        {
            "question": build_story_text(actions="She opens the wardrobe."),
            "answer": "a",
            "question_type": 2.4,
            "episode": 3,
        },
        {"question": "Not a story", "answer": "a", "question_type": 2.4, "episode": 4},
    ]
    (tmp_path / "questions.json").write_text("\n".join(map(json.dumps, rows)))
    return tmp_path / "questions.json"


def test_ties_and_refusals_count_as_incorrect(lab, questions_path):
    report = lab.evaluate(questions_path, PlannerSettings(policy="rational"), POLICIES, ["egypt"]).result
    summary = report.summaries["rational"]
    assert (summary.overall.right, summary.overall.total, summary.unanswered) == (1, 4, 2)
    assert {task: estimate.right for task, estimate in summary.by_task.items()} == {"2.2": 1, "2.4": 0}
    assert summary.by_theme["egypt"] == summary.overall
    assert report.summaries["tuned-large"].divergence == 0 < report.summaries["w2s"].divergence
    assert build_accuracy_table(report)[1][:3] == ["All", "4", "25.0%"]


def test_invalid_rows_are_reported_and_valid_rows_scored(lab, tmp_path):
    rows = [
        {"question": build_story_text()} | extra for extra in ({}, {"id": "\ud83d"}, {"answer": "z"}, {"answer": "(b)"})
    ]
    (tmp_path / "set.json").write_text(json.dumps(rows))
    report = lab.evaluate(tmp_path / "set.json", PlannerSettings(policy="rational")).result
    assert [bool(row.warnings) for row in report.outcomes] == [True, True, True, False]
    assert report.summaries["rational"].overall.right == 1


def test_development_and_held_out_groups_are_disjoint(lab, questions_path):
    parts = ("development", "held-out")
    groups = {part: {row.group for row in lab.evaluate(questions_path, part=part).result.outcomes} for part in parts}
    assert groups == {part: {group for group in "1234" if assign_part(group) == part} for part in parts}


def test_batched_report_equals_unbatched_report(lab, questions_path):
    unbatched = lab.evaluate(questions_path, themes=["egypt"]).result
    lab.models.case_batch_size = 16
    lab.models.calls = []
    assert lab.evaluate(questions_path, themes=["egypt"]).result == unbatched
    assert lab.models.calls == ["large", "expert", "naive"]


def test_refused_case_does_not_affect_rest_of_batch(lab, questions_path):
    score_transcripts = lab.models._scored

    def score_or_refuse(role, choice, transcripts):
        if any("stove" not in "".join(turn.continuation for turn in transcript.turns) for transcript in transcripts):
            raise RefusalError("Too short.")
        return score_transcripts(role, choice, transcripts)

    rows = [build_story_text(actions="She opens the stove."), build_story_text(actions="She opens the fridge.")]
    questions_path.write_text("\n".join(json.dumps({"question": row, "answer": "a"}) for row in rows))
    lab.models._scored = score_or_refuse
    lab.models.case_batch_size = 16
    assert [row.warnings for row in lab.evaluate(questions_path).result.outcomes] == [(), ("Too short.",)]
