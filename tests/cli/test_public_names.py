"""The commands, flags and JSON keys that users' scripts rely on. Typer derives flags from Python names."""

import json

import pytest
import typer

from tests.cli.cases import DECLINED_STORY, NARRATION
from tests.helpers import HINT_STORY, SALLY_STORY, build_story_text
from tomdemo.cli.main import app

PLANNER_FLAGS = (
    "policy compare strength drift theme large expert solo tuned-large open-expert choice-expert reader grid-model"
)
VIDEO_FLAGS = "videos video-model steering alpha heads context frames"
RATINGS_FLAGS = (
    "session scale missing json cases column wide ignore measure predictions model scorer sweep sweep-model folds "
    "out format"
)
EXPECTED_FLAGS = {
    "ask": f"{PLANNER_FLAGS} {VIDEO_FLAGS} json method video narration steps prior add about perception no-perception "
    "mode parts task moment only silence controls attack perceiver",
    "eval": f"{PLANNER_FLAGS} {VIDEO_FLAGS} json method part closeness preset counterbalance judge seed perceiver",
    "train": "out model large objective form full rank decisions preference-decisions validation-decisions "
    "learning-rate beta kl-weight seed",
    "calibrate": "out videos part video-model preset counterbalance frames heads attacked-videos seed",
    "bench": "json method video large expert video-model steering",
    "doctor": "size json",
    "perception": "video-model frames perceiver",
    "transcribe": "",
    "ratings": RATINGS_FLAGS,
    "people": RATINGS_FLAGS,
    "export": "out chart",
    "import": "",
    "gallery": "out",
    "serve": "port host",
    "frames": "out count moment context json",
}
COMMON_KEYS = "id answer probabilities warnings run method"
PLAN_KEYS = f"{COMMON_KEYS} options policies parser"
STORY_KEYS = f"{PLAN_KEYS} statements"
QUESTION = "Where will Sally look for the marble? (a) the basket (b) the box"
# Each value is (case, arguments, expected keys).
PLANNER_CASES = {
    "refused": ({"question": "Hello"}, "", COMMON_KEYS),
    "declined": ({"question": DECLINED_STORY}, "", STORY_KEYS),
    "declined-steps": ({"question": DECLINED_STORY}, "--steps", f"{STORY_KEYS} steps"),
    "tracked": ({"question": SALLY_STORY}, "", STORY_KEYS),
    "choice": ({"question": HINT_STORY.format("desk")}, "", STORY_KEYS),
    "events": ({"question": QUESTION, "events": ["put sally, marble, basket"]}, "", STORY_KEYS),
    "search": ({"question": build_story_text()}, "", STORY_KEYS),
    "search-variants": (
        {"question": build_story_text()},
        "--steps --theme space --compare",
        f"{STORY_KEYS} steps themes",
    ),
    "narration": ({"question": NARRATION}, "", f"{PLAN_KEYS} timeline"),
}
VIDEO_CASES = {
    "options": ("What is C's goal? (a) red (b) blue", "", f"{COMMON_KEYS} unsteered variants"),
    "attack": ("What is C's goal? (a) red (b) blue", "--attack", f"{COMMON_KEYS} unsteered variants attack"),
    "open": ("What is C's goal?", "", f"{COMMON_KEYS} unsteered text unsteered_text"),
    "both-methods": (NARRATION, "--compare --no-perception", f"{PLAN_KEYS} timeline visiontom"),
}


def test_commands_are_the_documented_ones():
    assert set(typer.main.get_command(app).commands) == set(EXPECTED_FLAGS)


@pytest.mark.parametrize("command", EXPECTED_FLAGS)
def test_command_has_its_documented_flags(command):
    parameters = typer.main.get_command(app).commands[command].params
    names = [name for parameter in parameters for name in (*parameter.opts, *parameter.secondary_opts)]
    assert {name[2:] for name in names if name.startswith("--")} == set(EXPECTED_FLAGS[command].split())


@pytest.mark.usefixtures("scripted_models")
@pytest.mark.parametrize(("case", "arguments", "expected_keys"), PLANNER_CASES.values(), ids=list(PLANNER_CASES))
def test_planner_json_has_its_documented_keys(run_cli, tmp_path, case, arguments, expected_keys):
    (tmp_path / "case.json").write_text(json.dumps(case))
    _, stdout, _ = run_cli("ask", "case.json", "--json", *arguments.split())
    assert set(json.loads(stdout)) == set(expected_keys.split())


@pytest.mark.usefixtures("scripted_models")
@pytest.mark.parametrize(("question", "arguments", "expected_keys"), VIDEO_CASES.values(), ids=list(VIDEO_CASES))
def test_video_json_has_its_documented_keys(
    run_cli, tmp_path, steered, colour_cases, question, arguments, expected_keys
):
    (tmp_path / "case.txt").write_text(question)
    video_options = ["--video", str(colour_cases.with_name("0.mp4")), "--frames", "2"]
    model_options = ["--video-model", steered.model, "--steering", steered.steering]
    _, stdout, _ = run_cli("ask", "case.txt", "--json", *video_options, *model_options, *arguments.split())
    assert set(json.loads(stdout)) == set(expected_keys.split())
