"""Properties that hold for any scenario, whichever parser it came from."""

import re

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.helpers import SALLY_STORY, build_story_text, draw_simulated_search
from tests.scenarios import RATIONAL, build_scenario, draw_random_case, parse_household, solve_scenario
from tomdemo.lab import Lab
from tomdemo.parsing.formatting import build_case_fields
from tomdemo.records.case import Case
from tomdemo.records.plan import PlannerSettings
from tomdemo.simulation.narration import format_episode, format_question

NEW_NAMES = {
    "ada": "zelda", "bo": "mr quill", "cy": "al", "key": "car", "pen": "cap", "hat": "cape", "box": "carton",
    "jar": "wicker trunk", "shelf": "desk", "hall": "porch", "attic": "cellar",
}  # fmt: skip


def compute_posteriors(events, options, conditions, planner_settings=RATIONAL):
    scenario = build_scenario(";".join(events), options, conditions)
    plan = solve_scenario(scenario, planner_settings, ignores_decline=True)
    return np.exp(plan.inference.log_posterior)


@settings(max_examples=150)
@given(draw_random_case(), st.sampled_from([RATIONAL, PlannerSettings()]), st.integers(1, 4))
def test_appended_events_change_no_earlier_step(case, planner_settings, appended_count):
    events, options, conditions = case
    before = compute_posteriors(events[:-appended_count] or events[:1], options, conditions, planner_settings)
    after = compute_posteriors(events, options, conditions, planner_settings)
    assert after[: len(before)] == pytest.approx(before)


@pytest.mark.parametrize(
    ("text", "sentence"),
    [
        (
            SALLY_STORY.replace("Sally arrived.", "Anne told Sally that the marble is in the box."),
            "Sally distrusts Anne.",
        ),
        (SALLY_STORY, "The box is transparent."),
        (build_story_text(), "The wardrobe holds a pie."),
        (build_story_text(), "She walks to the hallway."),
        (build_story_text(actions="She is about to open the fridge."), "She opens the fridge."),
        (build_story_text(contents="The stove holds a pie."), "The fridge holds an apple."),
    ],
)
def test_appended_sentence_changes_no_earlier_step(lab, text, sentence):
    before = lab.ask(text, RATIONAL).plan.inference.log_posterior
    after = lab.ask(text.replace("\nWh", f" {sentence}\nWh"), RATIONAL).plan.inference.log_posterior
    assert len(after) > len(before)
    assert np.allclose(after[: len(before)], before)


def test_late_description_gives_the_same_answer_as_an_early_one(lab):
    late = build_story_text(contents="The stove holds a pie.").replace("\nWh", " The fridge holds an apple.\nWh")
    early = build_story_text(contents="The stove holds a pie. The fridge holds an apple.")
    assert lab.ask(late, RATIONAL).probabilities == pytest.approx(lab.ask(early, RATIONAL).probabilities)


@given(draw_random_case())
def test_renaming_changes_no_posterior(case):
    def rename(text):
        return re.sub(rf"\b({'|'.join(NEW_NAMES)})\b", lambda match: NEW_NAMES[match[0]], text)

    events, options, conditions = case
    renamed = compute_posteriors(list(map(rename, events)), rename(options), rename(conditions))
    assert renamed == pytest.approx(compute_posteriors(*case))


@given(draw_random_case())
def test_reordering_options_changes_no_posterior(case):
    events, options, conditions = case
    reordered = compute_posteriors(events, "|".join(reversed(options.split("|"))), conditions)
    assert reordered[:, ::-1] == pytest.approx(compute_posteriors(*case))


@given(
    draw_random_case(),
    st.integers(0, 14),
    st.sampled_from(["enter zed", "watch zed", "spy zed", "leave zed", "want zed, mug", "go zed, shed"]),
)
def test_irrelevant_person_changes_no_answer(case, index, event):
    events, options, conditions = case
    extended = compute_posteriors([*events[:index], event, *events[index:]], options, conditions)
    assert extended[-1] == pytest.approx(compute_posteriors(*case)[-1])


@settings(max_examples=8)
@given(draw_simulated_search())
def test_search_has_one_posterior_as_text_events_and_narration(tmp_path_factory, case):
    episode, mental_states, _ = case
    episode = episode.model_copy(update={"steps": episode.steps[:12]})
    question = format_question(episode, mental_states)
    description, _, actions = format_episode(episode).partition(f"Actions taken by {episode.agent}: ")
    timed_lines = [f"0:{second:02} {action}" for second, action in enumerate(actions.rstrip(".").split(". "))]
    lab = Lab(tmp_path_factory.mktemp("home"))
    from_text = lab.ask(f"{description}{actions}\n{question}", RATIONAL).plan
    from_events = lab.ask(Case(**build_case_fields(from_text.scenario)), RATIONAL).plan
    from_narration = lab.ask("\n".join([description, *timed_lines, question]), RATIONAL).plan
    assert [plan.scenario.parser for plan in (from_text, from_events, from_narration)] == [
        "household",
        "events",
        "timeline",
    ]
    for plan in (from_events, from_narration):
        assert plan.problem.factors == from_text.problem.factors  # So every policy has the same scores.
        assert np.allclose(plan.inference.log_posterior, from_text.inference.log_posterior)
        assert plan.floor_plan.states == from_text.floor_plan.states


@given(draw_simulated_search())
def test_household_search_scores_each_action_once(case):
    episode, _, text = case
    problem = solve_scenario(parse_household(text)).problem
    assert sum(len(segment.factors) for segment in problem.segments) == len(episode.steps)
