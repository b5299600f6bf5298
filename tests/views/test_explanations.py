import pytest

from tests.helpers import BELIEFS, build_story_text
from tests.scenarios import RATIONAL, build_scenario, solve_household, solve_scenario
from tomdemo.records.problem import Problem
from tomdemo.views.explanations import explain_answer, list_step_effects
from tomdemo.views.formatting import format_percent

MOVED = "put sam, ball, basket; leave sam; put ada, ball, box"
ASKED = "put sam, ball, basket; put ada, ball, box; ask sam, ada, ball"
WHERE = "seeks sam, ball, basket | seeks sam, ball, box | wonders sam, ball"
NESTED = "expects ada, sam, ball, basket | expects ada, sam, ball, box"


@pytest.mark.parametrize(
    ("events", "options", "expected"),
    [
        (
            MOVED,
            WHERE,
            "Sam was away when Ada moved the ball to the box (step 3). So Sam thinks the ball is in the basket.",
        ),
        (f"{MOVED}; saw sam", WHERE, "Sam saw that Ada moved the ball to the box (step 3)."),
        ("put sam, ball, basket; put ada, ball, box; missed sam", WHERE, "Sam did not notice that Ada moved the ball"),
        (
            "put sam, ball, basket; put ada, ball, box; put sam, hat, shelf; missed sam",
            WHERE,
            "Sam did not notice that Ada moved the ball to the box (step 2).",
        ),
        (f"{MOVED}; missed sam; saw sam", WHERE, "Sam saw that Ada moved the ball to the box (step 3)."),
        (f"{MOVED}; tell ada, sam, ball, box", WHERE, "Ada told Sam that the ball is in the box (step 4)."),
        (f"{MOVED}; spied sam", NESTED, "but Ada does not know that Sam did."),
        ("leave sam; put ada, ball, box", WHERE, "Nothing has shown Sam where the ball is."),
        ("put sam, ball, basket; unsure sam, ball", WHERE, "Sam has no idea where the ball is (step 2)."),
        (
            "put sam, ball, basket; deny ada, sam, ball, basket",
            WHERE,
            "Sam has ruled out that the ball is in the basket.",
        ),
        (f"{MOVED}; doubt sam, ada; tell ada, sam, ball, box", WHERE, "Sam did not believe Ada (step 5)."),
        (ASKED, WHERE, "Sam had to ask (step 3), and so is taken to have missed that Ada moved the ball"),
        ("put sam, ball, ada; leave sam; put ada, ball, box", "thinks sam, ball, ada | wonders sam, ball", "to Ada"),
        (MOVED, "is ball, basket | is ball, box", "(step 3). So the ball is in the box."),
        (
            "put ada, ball, box; ask sam, ada, ball; tell ada, sam, ball, basket",
            "helps ada, sam | hinders ada, sam",
            "That is not what Ada believes: Ada thinks the ball is in the box.",
        ),
    ],
)
def test_explanation_gives_the_reason_in_the_story(events, options, expected):
    assert expected in explain_answer(solve_scenario(build_scenario(events, options)))


@pytest.mark.parametrize(
    ("events", "expected"),
    [
        (MOVED, "Sam was away, and still thinks the ball is in the basket."),
        (ASKED, "Since Sam has to ask, Sam is taken not to have seen where the ball went. (a) rises"),
        (f"{MOVED}; look sam, basket", "Sam no longer thinks the ball is in the basket. (a) falls"),
    ],
)
def test_last_step_effect_names_the_belief(events, expected):
    plan = solve_scenario(build_scenario(events, WHERE))
    assert list_step_effects(plan)[-1].startswith(expected)


def test_step_effects_list_the_factors_once(monkeypatch):
    actions = "She walks to the kitchen." + " She walks to the stove. She walks to the fridge." * 5
    plan = solve_household(build_story_text(question=BELIEFS, actions=actions))
    list_step_factors, calls = Problem.list_step_factors, []
    monkeypatch.setattr(Problem, "list_step_factors", lambda own: calls.append(own) or list_step_factors(own))
    effects = list_step_effects(plan)
    assert len(calls) == 1
    assert all("would have gone there instead. (b) rises" in effect for effect in effects[3::2])


def test_explanation_names_the_turning_step(lab):
    explanation = explain_answer(lab.ask(build_story_text(), RATIONAL).plan)
    assert explanation.startswith("The answer turns at step 4, when Mia closed the fridge.")
    assert "Mia had seen the apple" in explanation


def test_explanation_distinguishes_refutation_from_action_evidence(lab):
    text = build_story_text(question=BELIEFS.replace("pie", "apple"), actions="She opens the stove.")
    assert "Mia looked in the stove. What that brought into view rules out (a)" in explain_answer(
        lab.ask(text, RATIONAL).plan
    )


def test_format_percent_never_rounds_to_certainty_or_tie():
    assert list(map(format_percent, (0.99996, 1e-9, 0.503, 0.64))) == [">99.9%", "<0.1%", "50.3%", "64%"]
