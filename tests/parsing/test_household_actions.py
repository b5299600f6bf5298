"""The household grammar turns sentences into steps, and flags those that it cannot."""

import pytest

from tests.helpers import (
    PASSING_ACTIONS,
    build_story_text,
    parse_test_story,
)
from tests.scenarios import solve_household
from tomdemo.parsing.household.story import parse_story
from tomdemo.records.change import Change
from tomdemo.variants.counterfactuals import apply_change


def parse_steps(sentence):
    parsed = parse_test_story(actions=f"She walks to the kitchen. {sentence}")
    assert parsed.warnings == ()
    episode = parsed.episode
    verb_symbols = {"approach": "", "open": "+", "close": "-", "take": "!"}
    return " ".join(
        episode.places[step.action.place].label.split()[0]
        + verb_symbols[step.action.verb]
        + ("" if step.finished else "?")
        for step in episode.steps[1:]
    )


@pytest.mark.parametrize(
    ("sentence", "expected"),
    [
        ("She opens and shuts the stove.", "stove stove+ stove-"),
        ("She heads for the fridge, preparing to open it.", "fridge fridge+?"),
        ("She nears the fridge with the intention of opening it.", "fridge fridge+?"),
        ("She is about to open the stove. She opens it.", "stove stove+? stove+"),
        ("She opens the stove and walks to the fridge.", "stove stove+ stove- fridge"),
        ("She goes to the stove without opening it, then to the fridge.", "stove fridge"),
        ("She walks to the fridge after opening and closing the stove.", "stove stove+ stove- fridge"),
        ("Before heading to the fridge, she looks in the stove.", "stove stove+ stove- fridge"),
        ("She opens the fridge, closes it, does the same with the stove and approaches the table.",
         "fridge fridge+ fridge- stove stove+ stove- table"),
        ("She visits the third and first cabinets, opening each one.", "third third+ third- first first+ first-"),
        ("She goes to the stove and the fridge. For each, she opens it.", "stove stove+ stove- fridge fridge+ fridge-"),
        ("Her last action is to approach the stove.", "stove"),
        ("She walks towards the mug and grabs it.", "table table!"),
        ("She is about to grab the mug.", "table"),
        ("She takes the pie from the stove.", "stove stove+ stove!"),
    ],
)  # fmt: skip
def test_action_sentence_yields_steps(sentence, expected):
    assert parse_steps(sentence) == expected


@pytest.mark.parametrize(
    "sentence",
    [
        "She puts the apple in the stove.",
        "Omar opens the stove.",
        "She sings.",
        "She walks to the next cabinet.",
        "She takes the pie from the fridge.",
        "The fridge does not hold a pie.",
        "The latter holds a pie.",
    ],
)
def test_unsupported_sentence_is_flagged_and_adds_no_steps(sentence):
    text = build_story_text(actions=f"She walks to the kitchen. {sentence}")
    parsed = parse_story(text)
    assert [text[slice(*parsed_sentence.span)] for parsed_sentence in parsed.sentences if parsed_sentence.problem] == [
        sentence
    ]
    assert sentence in parsed.warnings[0]
    assert len(parsed.episode.steps) == 1


def test_pending_then_completed_open_is_scored_as_one_action():
    two_step_plan = solve_household(
        build_story_text(actions=f"{PASSING_ACTIONS} She is about to open the stove. She opens it.")
    )
    one_step_plan = solve_household(build_story_text(actions=f"{PASSING_ACTIONS} She opens it."))
    assert two_step_plan.get_probabilities() == pytest.approx(one_step_plan.get_probabilities())
    factor_counts = [len(plan.problem.segments[0].factors) for plan in (two_step_plan, one_step_plan)]
    assert factor_counts[0] == factor_counts[1]


@pytest.mark.parametrize(
    "sentence",
    [
        "She almost opens the stove.",
        "She refuses to open the stove.",
        "She decides against opening the stove.",
        "She does not want the pie.",
    ],
)
def test_averted_action_or_negated_goal_is_flagged(sentence):
    assert [
        bool(parsed_sentence.problem)
        for parsed_sentence in parse_test_story(actions=f"{PASSING_ACTIONS} {sentence}").sentences[-3:-1]
    ] == [False, True]


def test_item_observed_in_open_container_is_added():
    parsed = parse_test_story(actions="She walks to the kitchen, opens the fridge and sees a pie.")
    assert next(place for place in parsed.episode.places if place.kind == "fridge").holds("pie")


def test_counterfactual_preserves_stated_goal():
    text = build_story_text(
        actions=f"She wants the pie. {PASSING_ACTIONS}",
        question="Which? (a) Mia thinks it is in the stove. (b) Mia thinks it is not in the stove.",
    )
    scenario = apply_change(solve_household(text), Change(move=("mug", "stove")))
    claims = [claim for line in scenario.option_lines for claim in line.statements]
    assert [claim.args for claim in claims if claim.verb == "wants"] == [("mia", "pie")] * 2


@pytest.mark.parametrize(
    "observation", ["finds the pie is not there", "finds the pie missing", "sees the pie on the stove"]
)
def test_item_observed_elsewhere_is_not_added_to_container(observation):
    parsed = parse_test_story(actions=f"She walks to the kitchen. She opens the fridge and {observation}.")
    assert [item.name for place in parsed.episode.places if place.kind == "fridge" for item in place.items] == ["apple"]


@pytest.mark.parametrize(
    ("sentence", "expected"),
    [
        ("She does not open the fridge and walks to the stove.", "stove"),
        ("She opens the fridge but does not take the apple and closes it.", "fridge fridge+ fridge-"),
        ("She does not open the fridge, but walks to the stove because she wants the pie.", "stove"),
        ("She almost immediately walks to the stove.", "stove"),
    ],
)
def test_negation_scope_is_one_verb(sentence, expected):
    assert parse_steps(sentence) == expected
