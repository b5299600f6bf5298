import json
import os
import subprocess
import sys

import pytest
from PIL import Image

from tests.cli.cases import DECLINED_STORY, NARRATION
from tests.helpers import HINT_STORY, SALLY_STORY, build_story_text, write_clip
from tomdemo.lab import Lab


def test_refused_case_does_not_stop_its_batch(run_cli, tmp_path):
    cases = [{"id": "bad", "question": "Hello"}, {"id": "good", "question": build_story_text()}]
    (tmp_path / "cases.jsonl").write_text("\n".join(map(json.dumps, cases)))
    exit_code, stdout, stderr = run_cli("ask", "cases.jsonl", "--json", "--policy", "rational")
    refused, answered = map(json.loads, stdout.splitlines())
    assert (exit_code, refused["answer"], refused["run"], answered["id"], answered["answer"]) == (
        1,
        None,
        None,
        "good",
        "b",
    )
    assert "bad: There is no question" in stderr
    assert Lab().runs.load(answered["run"]).probabilities == answered["probabilities"]
    assert run_cli("export", answered["run"], "--out", "run.json")[0] == 0
    assert json.loads((tmp_path / "run.json").read_text())["id"] == answered["run"]


def test_ask_adds_an_option_and_a_theme(run_cli):
    exit_code, stdout, _ = run_cli("ask", "story.txt", "--policy", "rational", "--add", "the mug", "--theme", "space")
    assert exit_code == 0
    assert all(part in stdout for part in ("story: (b)", "(c) the mug", "The answer turns at step", "space"))


@pytest.mark.usefixtures("scripted_models")
def test_strength_applies_to_compared_policies_after_adding_an_option(run_cli):
    arguments = ["ask", "story.txt", "--policy", "large", "--strength", "2", "--add", "the mug", "--compare", "--json"]
    plan = Lab().runs.load(json.loads(run_cli(*arguments)[1])["run"]).plan
    assert (plan.settings.strength, len(plan.options), "w2s" in plan.inferences) == (2, 3, True)


@pytest.mark.usefixtures("scripted_models")
@pytest.mark.parametrize(
    ("text", "arguments", "expected_exit_code", "expected_output"),
    [
        (SALLY_STORY, "--add drawer --about places --theme space --compare", 0, "(c) in the drawer"),
        (SALLY_STORY, "--about goals", 1, "Asking about all goals needs"),
        (SALLY_STORY, "--policy large", 1, "policy = large does not apply"),
        (NARRATION, "--add sweep", 0, "(c) sweep"),
        (NARRATION, "--theme space", 1, "these actions are free text"),
        (DECLINED_STORY, "--add drawer --about places --theme space --compare", 1, "The question is out of scope"),
    ],
    ids=["tracked", "tracked-goals", "tracked-policy", "narration-add", "narration-theme", "declined"],
)
def test_variant_option_is_applied_or_refused_with_its_cause(
    run_cli, tmp_path, text, arguments, expected_exit_code, expected_output
):
    (tmp_path / "case.txt").write_text(text)
    exit_code, stdout, stderr = run_cli("ask", "case.txt", *arguments.split())
    assert exit_code == expected_exit_code
    assert expected_output in (stderr if exit_code else stdout)


def test_eval_prints_accuracy_by_type(run_cli, tmp_path):
    rows = [
        {"question": build_story_text(), "answer": answer, "question_type": kind}
        for answer, kind in (("a", 1.1), ("b", 2.3))
    ]
    (tmp_path / "set.json").write_text(json.dumps(rows))
    exit_code, stdout, _ = run_cli("eval", "set.json", "--policy", "rational")
    assert exit_code == 0
    assert "Type 1.1 1 0.0% Type 2.3 1 100.0%" in " ".join(stdout.split())


@pytest.mark.parametrize(
    ("arguments", "expected_cause"),
    [
        ("ask missing.txt", "could not be read"),
        ("ask story.txt --video story.txt", "not a video"),
        ("ask bare.txt --method visiontom", "no video"),
        ("ask story.txt --steering nowhere", "nowhere"),
        ("ask story.txt --method planner --alpha 0", "would ignore the other"),
        ("ask story.txt --method visiontom --policy large", "would ignore the other"),
        ("eval story.txt --method visiontom --policy w2s", "--policy is for the planner"),
        ("eval story.txt --drift 0 --counterbalance", "--drift is for the planner and --counterbalance for"),
        ("bench --method visiontom --large x/y", "--large is for the planner"),
        ("ask story.txt --moment 4:5", "is not a time"),
        ("ask story.txt --only 3", "not a head"),
        ("calibrate story.txt --out new", '"answer"'),
        ("frames story.txt --out new", "not a video"),
        ("ask story.txt --prior 0 --prior 1", "priors"),
        ("ask story.txt --policy expert --solo nowhere", "nowhere"),
        ("ask story.txt --policy rational --strength 2", "strength = 2.0 does not apply"),
        ("eval story.txt", '"answer"'),
        ("export nothing --out run.html", "no saved run"),
        ("train --decisions 0", "decisions"),
    ],
)
def test_refusals_name_their_cause_and_save_nothing(run_cli, arguments, expected_cause):
    exit_code, _, stderr = run_cli(*arguments.split())
    assert (exit_code, Lab().runs.list_runs(1)) == (1, [])
    assert expected_cause in stderr


def test_missing_model_is_named_when_offline(run_cli, tmp_path):
    offline_environment = os.environ | {"HF_HUB_OFFLINE": "1", "HF_HUB_CACHE": str(tmp_path / "cache")}
    command = [sys.executable, "-c", "from tomdemo.cli.main import main; main()", "ask", "story.txt"]
    result = subprocess.run(command, env=offline_environment, capture_output=True, text=True)
    assert result.returncode == 1
    assert "SmolLM2-360M is not on this computer" in result.stderr
    assert "Traceback" not in result.stderr


@pytest.mark.parametrize("command", ["ask", "eval"])
def test_case_that_needs_an_unavailable_model_does_not_stop_its_batch(run_cli, tmp_path, command):
    texts = ["Ines hides a coin. Where is it? (a) the jar (b) the tin", build_story_text()]
    (tmp_path / "cases.json").write_text(json.dumps([{"question": text, "answer": "b"} for text in texts]))
    exit_code, stdout, stderr = run_cli(command, "cases.json", "--policy", "rational", "--reader", "absent", "--json")
    result = json.loads(stdout.splitlines()[-1])
    assert (exit_code, '"absent" is neither' in stderr) == (1, True)
    if command == "ask":
        assert result["answer"] == "b"
    else:
        assert [bool(row.probabilities) for row in Lab().runs.load(result["run"]).result.outcomes] == [False, True]


def test_planner_option_selects_the_planner_for_an_egotom_file(run_cli, tmp_path, tiny_model):
    (tmp_path / "egotom_goal.csv").write_text(
        "vuid,cuid,narrations_in_context,gt_goal,goal_choice_a,goal_choice_b,clip_start_time,clip_end_time\n"
        "v,c,00m:02s | #C C lifts a broom,To sweep.,To sweep.,To nap.,0,5\n"
    )
    exit_code, stdout, _ = run_cli("eval", "egotom_goal.csv", "--policy", "large", "--large", tiny_model, "--json")
    assert (exit_code, list(json.loads(stdout)["summaries"])) == (0, ["large"])


def test_new_calibration_can_be_used_with_controls(run_cli, colour_cases, tiny_backbone):
    model_options = ("--video-model", tiny_backbone, "--frames", "2")
    exit_code, stdout, _ = run_cli(
        "calibrate", str(colour_cases), "--out", "mine", "--attacked-videos", "2", *model_options
    )
    assert (exit_code, "Of 2 attacked videos" in stdout) == (0, True)
    video = str(colour_cases.with_name("0.mp4"))
    _, stdout, _ = run_cli(
        "ask",
        "bare.txt",
        "--video",
        video,
        "--steering",
        "mine",
        "--alpha",
        "0",
        "--controls",
        "--json",
        *model_options,
    )
    line = json.loads(stdout)
    assert (line["answer"], len(line["variants"])) == (line["unsteered"], 6)


def test_frames_are_saved_with_their_times(run_cli, tmp_path):
    write_clip(tmp_path / "a.mp4", [(220, 20, 20), (20, 20, 220)])
    exit_code, stdout, _ = run_cli("frames", "a.mp4", "--count", "2", "--out", "frames", "--json", "--moment", "0:02")
    first, last = map(json.loads, stdout.splitlines())
    assert (exit_code, first["time"], last["time"]) == (0, 0, pytest.approx(1.9))
    assert Image.open(last["path"]).getpixel((80, 48)) == pytest.approx((20, 20, 220), abs=6)


@pytest.mark.parametrize(
    ("text", "expected_method", "expected_actions"),
    [
        (build_story_text(), "rational", {"take the apple": False, "close the fridge": True}),
        (HINT_STORY.format("desk"), "rational", {"point to the desk": True, "do otherwise": False}),
        (SALLY_STORY, "tracking", None),
    ],
)
def test_json_has_the_method_and_each_step(run_cli, tmp_path, text, expected_method, expected_actions):
    (tmp_path / "case.txt").write_text(text)
    line = json.loads(run_cli("ask", "case.txt", "--policy", "rational", "--steps", "--json")[1])
    steps = line["steps"]
    assert (line["method"], steps[-1]["probabilities"]) == (expected_method, pytest.approx(line["probabilities"]))
    scored = [step["actions"] for step in steps if "actions" in step]
    assert expected_actions in (
        [{action["text"]: action["taken"] for action in actions} for actions in scored] or [None]
    )
    for actions in scored:
        assert sum(action["probabilities"]["rational"]["a"] for action in actions) == pytest.approx(1, abs=1e-4)


def test_methods_paragraph_of_a_tracked_answer_names_no_policy(run_cli, tmp_path):
    assert run_cli("export", Lab().ask(SALLY_STORY).id, "--out", "methods.txt")[0] == 0
    paragraph = (tmp_path / "methods.txt").read_text()
    assert "Tracking alone" in paragraph
    assert [word for word in ("w2s", "strength", "drift", "vote") if word in paragraph] == []


@pytest.mark.usefixtures("scripted_models")
@pytest.mark.parametrize("name", ["kitchen.eaf", "kitchen.boris"])
def test_annotation_file_is_read_as_the_narration(run_cli, request, name):
    path = request.config.rootpath / "tests" / "datasets" / "exports" / name
    exit_code, stdout, _ = run_cli("ask", "bare.txt", "--narration", str(path), "--steps")
    assert exit_code == 0
    assert "C opens the fridge" in stdout
