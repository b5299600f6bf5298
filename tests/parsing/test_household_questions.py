"""The household grammar turns a question and its options into hypotheses."""

import pytest

from tests.helpers import (
    build_story_text,
    parse_test_story,
)
from tests.scenarios import solve_household
from tomdemo.errors import RefusalError


def test_belief_condition_applies_only_to_its_item():
    question = "If Mia thinks there isn't a pie in the stove, what is she looking for? (a) the apple (b) a pie"
    apple, pie = (hypothesis.mind for hypothesis in parse_test_story(question=question).hypotheses)
    assert (apple.belief, pie.belief.inside) == (None, False)


@pytest.mark.parametrize(
    "question", ["What is Tom looking for? (a) the apple (b) the pie", "What will Mia do after this? (a) sit (b) eat"]
)
def test_question_about_other_agent_or_future_action_is_refused(question):
    with pytest.raises(RefusalError):
        parse_test_story(question=question)


def test_options_may_be_inside_question():
    assert [
        hypothesis.mind.goal
        for hypothesis in parse_test_story(question="What is Mia after: (a) the apple or (b) the pie?").hypotheses
    ] == [
        "apple",
        "pie",
    ]


def test_option_with_distant_goal_negation_is_refused():
    with pytest.raises(RefusalError, match="negates a goal"):
        parse_test_story(question="Which? (a) Mia does not seem to want the apple. (b) Mia wants the pie.")


@pytest.mark.parametrize("phrase", ["least likely", "less likely", "unlikely"])
def test_least_likely_question_reverses_option_ranking(phrase):
    options = "(a) Mia wants the apple. (b) Mia wants the pie."
    most_likely_plan = solve_household(build_story_text(question=f"Which is more likely? {options}"))
    least_likely_plan = solve_household(build_story_text(question=f"Which is {phrase}? {options}"))
    assert (most_likely_plan.is_least, least_likely_plan.is_least) == (False, True)
    assert most_likely_plan.get_probabilities()["b"] > 0.5
    assert least_likely_plan.get_probabilities()["a"] > 0.5


@pytest.mark.parametrize(
    ("question", "expected"),
    [
        ("What is Mia looking for?", ["wants mia, ?"]),
        ("What is Mia least likely to want?", ["least", "wants mia, ?"]),
        ("Where does Mia think the pie is?", ["thinks mia, pie, ?"]),
        ("If Mia wants the pie, where does she think it is?", ["thinks mia, pie, ?"]),
    ],
)
def test_question_without_options_yields_open_claim(question, expected):
    parsed = parse_test_story(question=question)
    assert parsed.hypotheses == ()
    assert list(map(str, parsed.conditions)) == expected


@pytest.mark.parametrize(
    ("question", "expected"), [("What is Mia looking for?", "pie"), ("Where does Mia think the pie is?", "stove")]
)
def test_question_without_options_is_answered_over_generated_options(question, expected):
    plan = solve_household(build_story_text(question=question))
    probabilities = plan.get_probabilities()
    assert expected in max(plan.options, key=lambda option: probabilities[option.letter]).text


@pytest.mark.parametrize(
    "question",
    [
        "Is Mia hungry?",
        "Where does Mia think it is?",
        "If Mia wants the apple, where does she think the pie is?",
        "If Mia thinks the pie is in the stove, what is she looking for?",
    ],
)
def test_unsupported_question_without_options_is_refused(question):
    with pytest.raises(RefusalError, match="No options"):
        parse_test_story(question=question)
