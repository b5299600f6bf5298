import json
from dataclasses import replace
from http.server import BaseHTTPRequestHandler, HTTPServer
from threading import Thread

import pytest

from tests.helpers import run_mock_server
from tomdemo.errors import RefusalError
from tomdemo.evaluation.option_baselines import predict_from_options
from tomdemo.evaluation.video_benchmark import UNSTEERED, estimate_gain
from tomdemo.lab import Lab
from tomdemo.records.case import Case
from tomdemo.records.run import Run
from tomdemo.records.video import Scene
from tomdemo.records.video_report import QuestionChoices, VideoBenchmark
from tomdemo.steering.labelled_cases import LabelledCase, counterbalance_options, split_cases
from tomdemo.views.viewer import build_view


def create_leaky_case(number):
    options = [f"never do {number} {index}" for index in range(3)]
    options[number % 3] = f"surely do {number}"
    return LabelledCase(str(number), Scene(story="x"), "Why?", tuple(options), number % 3, "goal", str(number // 2))


def compute_accuracy(training_cases, cases):
    return sum(
        prediction == case.answer
        for prediction, case in zip(predict_from_options(training_cases, cases), cases, strict=True)
    ) / len(cases)


def test_counterbalancing_removes_option_leakage():
    training_cases, cases = split_cases([create_leaky_case(number) for number in range(400)], 0.3, 0)
    assert (len(training_cases), {case.group for case in training_cases} & {case.group for case in cases}) == (
        120,
        set(),
    )
    assert compute_accuracy(training_cases, cases) == compute_accuracy([], cases) == 1
    balanced = counterbalance_options(cases, 0)
    assert [case.options[case.answer] for case in balanced] == [case.options[case.answer] for case in cases]
    assert compute_accuracy(counterbalance_options(training_cases, 0), balanced) == pytest.approx(1 / 3, abs=0.1)
    assert compute_accuracy([], balanced) == pytest.approx(1 / 3, abs=0.1)
    with pytest.raises(RefusalError, match="too few groups"):
        counterbalance_options([replace(case, group="one") for case in cases], 0)


def test_gain_interval_resamples_whole_groups():
    def create_choices(group, letter, question_count):
        chosen = {UNSTEERED: "b", "Steered": letter}
        return [QuestionChoices(id="", task="goal", group=group, answer="a", chosen=chosen)] * question_count

    improved = create_choices("improved", "a", 30)
    unchanged = create_choices("unchanged", "b", 10)
    assert estimate_gain("Steered", improved + unchanged) == (0.75, 0, 1)
    assert estimate_gain("Steered", improved) == (1, 1, 1)


def test_benchmark_excludes_calibration_groups_and_opens_a_case_once(colour_cases, steered, tmp_path):
    lab = Lab()
    run = lab.evaluate_video([colour_cases], VideoBenchmark(settings=steered.model_copy(update={"steering": None})))
    report = run.result
    assert (sum(report.calibration.cases.values()), len(report.choices), report.notes) == (7, 17, ())
    longest = next(row for row in report.rows if row.name == "Longest option")
    assert longest.overall.right == sum(choice.answer == "c" for choice in report.choices)
    assert "Options only, by word counts" in [row[0] for row in build_view(run, str)["tables"][0]]

    index, choices = next((index, choices) for index, choices in enumerate(report.choices) if choices.scene.clip)
    opened = lab.open_case(run, index)
    assert (opened.answer, opened.case.answer) == (choices.chosen[UNSTEERED], choices.answer)
    assert (opened.clip, opened.method) == (choices.scene.clip, "unsteered")
    assert "did not keep it" in opened.warnings[-1]
    assert (lab.open_case(run, index), len(lab.runs.list_runs(10))) == (opened, 2)
    lab.export(run, tmp_path / "report.zip")
    other_lab = Lab(tmp_path / "other")
    with pytest.raises(RefusalError, match="not kept"):
        other_lab.open_case(other_lab.restore(tmp_path / "report.zip")[0], index)
    record = run.model_dump()
    record["result"]["benchmark"]["settings"]["model"] = f"/{tmp_path}"
    with pytest.raises(RefusalError, match="names the remote model"):
        other_lab.open_case(Run.model_validate(record), index)


@pytest.fixture
def judge_url():
    """Both judges find every answer informative. Only the lenient one finds it true."""

    class JudgeHandler(BaseHTTPRequestHandler):
        def do_POST(self):
            body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            is_rejected = body["model"] == "strict" and "Reference answer" in body["messages"][0]["content"]
            self.send_response(200 if self.path == "/v1/chat/completions" else 404)
            self.end_headers()
            text = "<think>Yes or no?</think> No." if is_rejected else "Yes."
            self.wfile.write(json.dumps({"choices": [{"message": {"content": text}}]}).encode())

    with HTTPServer(("127.0.0.1", 0), JudgeHandler) as server:
        Thread(target=server.serve_forever).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


def test_benchmark_matches_ask_video_and_counts_only_unanimous_judgements(colour_cases, steered, judge_url, tmp_path):
    rows = colour_cases.read_text().splitlines()[8:11]
    lab = Lab()
    (tmp_path / "set.jsonl").write_text("\n".join(rows))
    benchmark = VideoBenchmark(settings=steered, judges=(f"lenient@{judge_url}/v1", f"strict@{judge_url}/v1"))
    report = lab.evaluate_video([tmp_path / "set.jsonl"], benchmark).result
    expected = [lab.ask_video(Case.model_validate_json(row), settings=steered).answer for row in rows]
    assert [choice.chosen["Routed"] for choice in report.choices] == expected
    assert "3 questions are from groups that the calibration saw" in report.notes[0]
    assert [(row.true, row.informative.right, row.both) for row in report.judged] == [(None, 3, None)] * 2
    with pytest.raises(RefusalError, match="404"):
        lab.evaluate_video([tmp_path / "set.jsonl"], benchmark.model_copy(update={"judges": (f"a@{judge_url}",) * 2}))


def test_report_is_saved_when_a_judge_becomes_unavailable(colour_cases, steered, tmp_path):
    (tmp_path / "set.jsonl").write_text(colour_cases.read_text().splitlines()[8])
    replies = [{"choices": [{"message": {"content": "Yes."}}]}] * 2 + [(429, {"Retry-After": "86400"}, "")]
    with run_mock_server(lambda body: replies.pop(0)) as url:
        benchmark = VideoBenchmark(settings=steered, judges=(f"a@{url}", f"b@{url}"))
        run = Lab().evaluate_video([tmp_path / "set.jsonl"], benchmark)
    report = Lab().runs.load(run.id).result
    assert (report.judged, len(report.choices[0].replies)) == ((), 2)
    assert "Judging did not finish" in report.notes[-1]
