"""Accuracy floors on bundled cases, which catch a damaged or mismatched model. They are not estimates of accuracy."""

import pytest

from tests.scenarios import solve_scenario
from tomdemo.datasets.cases import read_cases
from tomdemo.datasets.labelled_stories import load_labelled_stories
from tomdemo.gallery import answer_clarifications, load_gallery_cases
from tomdemo.lab import Lab
from tomdemo.paths import ASSETS_DIRECTORY, GALLERY_ARCHIVE
from tomdemo.records.base import find_top_options
from tomdemo.records.case import Case
from tomdemo.records.plan import PlannerSettings
from tomdemo.records.scenario import Scenario
from tomdemo.records.video import VideoSettings, Viewing

pytestmark = pytest.mark.models


@pytest.fixture(scope="module")
def real_lab(tmp_path_factory):
    return Lab(tmp_path_factory.mktemp("home"))


def count_correct(ask, cases):
    return sum(ask(case).answer == case.letter for case in cases)


def list_narrated_goal_cases():
    cases = (case for _, case in read_cases(ASSETS_DIRECTORY / "steering-cases.jsonl"))
    narrated_cases = [case for case in cases if case.task == "goal" and not case.video]
    return sorted(narrated_cases, key=lambda case: len(case.question))[:2]


def test_search_experts_answer_the_examples(real_lab):
    policies = ["w2s", "expert", "tuned-large", "rational"]
    for path, expected in zip(sorted((ASSETS_DIRECTORY / "examples").glob("*.md"))[:2], "ba", strict=True):
        run = real_lab.ask(path.read_text(), also=policies)
        assert run.warnings == [], path.name
        assert [policy for policy in policies if run.plan.get_probabilities(policy)[expected] < 0.5] == [], path.name


def test_gallery_text_cases_match_recomputed_runs(real_lab):
    text_runs = [run for run in real_lab.restore(GALLERY_ARCHIVE) if run.case.video is None]
    assert len(text_runs) >= 8
    replies = {case.title: case.replies for case in load_gallery_cases()}
    for stored in text_runs[::4]:  # Each story that the reader reads takes several seconds.
        recomputed = real_lab.ask(stored.case)
        if any(line.edited for line in stored.plan.scenario.lines):
            recomputed = answer_clarifications(real_lab, recomputed, replies[stored.case.id])
        assert (recomputed.answer, recomputed.method) == (stored.answer, stored.method), stored.case.id
        assert recomputed.probabilities == pytest.approx(stored.probabilities, abs=0.05), stored.case.id


def test_choice_expert_meets_its_floor(real_lab):
    stories = [story for story in load_labelled_stories() if story.group.startswith("helping")][::10]
    choice_stories = [story for story in stories if solve_scenario(Scenario(lines=story.lines)).problem.factors][:6]
    plans = [
        solve_scenario(Scenario(lines=story.lines), PlannerSettings(), real_lab.models) for story in choice_stories
    ]
    answers = [find_top_options(plan.get_probabilities()) for plan in plans]
    assert sum(answer == [story.answer] for answer, story in zip(answers, choice_stories, strict=True)) >= 5


def test_reader_meets_its_floor(real_lab):
    cases = [case for _, case in read_cases(ASSETS_DIRECTORY / "typed-stories.jsonl")]
    assert count_correct(real_lab.ask, sorted(cases, key=lambda case: len(case.question))[:2]) == 2


def test_reader_declines_a_question_that_is_out_of_scope(real_lab):
    story = "Yusuf leaves his scarf on the radiator. His aunt hangs it in the closet."
    assert real_lab.ask(f"{story} How does his aunt feel? (a) proud (b) guilty").declined


def test_free_text_expert_meets_its_floor(real_lab, tmp_path):
    path = tmp_path / "cases.jsonl"
    path.write_text("\n".join(case.model_dump_json() for case in list_narrated_goal_cases()))
    assert real_lab.evaluate(path).result.summaries["w2s"].overall.right == 2


def test_steering_calibration_meets_its_floor(real_lab):
    assert count_correct(real_lab.ask_video, list_narrated_goal_cases()) == 2


def test_real_models_read_a_rendered_video_and_a_narration(real_lab):
    case = Case.model_validate_json((ASSETS_DIRECTORY / "videos" / "cases.jsonl").read_text().splitlines()[3])
    case = case.model_copy(update={"video": ASSETS_DIRECTORY / "videos" / case.video, "clip_start_time": 2.4})
    run = real_lab.ask_both(case, watching=VideoSettings(viewing=Viewing(frames=2, moment=6.5)))
    assert any("microwave" in event.sentence for event in run.plan.scenario.footage.timeline.events)
    assert run.answer == real_lab.runs.load(run.result.rival.run).answer == case.answer
    proposed = real_lab.ask("0:01 C fills a kettle\n0:04 C takes a mug\nWhat is C's goal?").result
    assert len({option.text for option in proposed.options}) > 1
    assert proposed.scenario.footage.proposer
