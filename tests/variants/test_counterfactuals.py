import pytest
from hypothesis import given

from tests.helpers import PASSING_ACTIONS, SALLY_STORY, build_story_text
from tests.scenarios import RATIONAL, build_scenario, draw_random_case, solve_scenario
from tomdemo.errors import RefusalError
from tomdemo.records.change import Change
from tomdemo.variants.counterfactuals import apply_change

QUESTION = "\nWhere will Sally look for the marble? (a) the basket (b) the box"
START = "Sally moved the marble to the basket. "
MOVE = "Anne moved the marble to the box. "


@pytest.mark.parametrize(
    ("story", "step"),
    [
        (START + MOVE, 2),
        (START + "Sally began watching. " + MOVE, 3),
        (START + "Sally began spying. " + MOVE, 3),
        (START + MOVE + "Sally openly noticed that.", 2),
        (START + "Sally began spying. " + MOVE + "Anne left. Sally secretly noticed that.", 3),
        (START + "Anne took the marble from the basket. " + MOVE + "Sally openly noticed that.", 3),
    ],
)
def test_hidden_move_leaves_the_old_belief(lab, story, step):
    run = lab.ask(story + QUESTION)
    variant = lab.what_if(run, Change(hide=(step, "Sally")))
    assert (run.answer, variant.answer) == ("b", "a")
    assert f"{MOVE}Sally missed that." in variant.case.question
    assert lab.ask(variant.case).probabilities == pytest.approx(variant.probabilities)
    assert "Sally openly" not in variant.case.question and "Sally secretly" not in variant.case.question


def test_hiding_one_event_of_a_sentence_leaves_the_other_visible(lab):
    run = lab.reread(lab.ask(START + MOVE + QUESTION), {1: "put anne, marble, box; put anne, pen, jar"})
    assert lab.what_if(run, Change(hide=(3, "Sally"))).answer == "b"


@pytest.mark.parametrize(
    ("hide", "expected"),
    [
        ((2, "Anne"), '"Sally left", cannot be hidden from Anne'),
        ((3, "Anne"), "cannot be hidden from Anne"),
        ((3, "Zed"), 'no one called "zed"'),
        ((9, "Anne"), "a step from 1 to 4"),
    ],
)
def test_step_that_cannot_be_hidden_is_refused(lab, hide, expected):
    with pytest.raises(RefusalError, match=expected):
        lab.what_if(lab.ask(SALLY_STORY), Change(hide=hide))


def test_dropped_event_takes_its_notices_with_it(lab):
    run = lab.ask(f"Anne moved the marble to the basket. {MOVE}Sally missed that.{QUESTION}")
    variant = lab.what_if(run, Change(drop=2))
    assert (variant.case.question.splitlines()[0], variant.answer) == ("Anne moved the marble to the basket.", "a")


def test_question_with_no_options_can_be_varied(lab):
    run = lab.ask(SALLY_STORY.partition(" (a)")[0])
    variant = lab.what_if(run, Change(drop=2))
    assert variant.case.question == f"{START}{MOVE}Sally arrived.{QUESTION.partition(' (a)')[0]}"
    assert {option.letter: option.text for option in variant.result.options}[variant.answer] == "the box"


def test_every_step_of_a_search_can_be_dropped(lab):
    run = lab.ask(build_story_text(actions=f"{PASSING_ACTIONS} She takes the pie from the stove."), RATIONAL)
    labels = [step.label for step in run.plan.problem.steps]
    for number in range(1, len(labels) + 1):
        variant = lab.what_if(run, Change(drop=number))
        assert labels[number - 1] not in [step.label for step in variant.plan.problem.steps], number
        assert variant.case.question != run.case.question


@given(draw_random_case())
def test_dropping_any_step_removes_an_event(case):
    events, options, conditions = case
    plan = solve_scenario(build_scenario(";".join(events), options, conditions))
    for number in range(1, len(plan.problem.steps) + 1):
        assert len(apply_change(plan, Change(drop=number)).events) < len(events)


def test_moved_item_is_in_the_text_and_the_floor_plan(lab):
    variant = lab.what_if(lab.ask(build_story_text(), RATIONAL), Change(move=("apple", "wardrobe")))
    assert "The wardrobe holds the apple." in variant.case.question
    assert [place.kind for place in variant.plan.floor_plan.episode.places if place.holds("apple")] == ["wardrobe"]
    assert lab.ask(variant.case.question, RATIONAL).probabilities == pytest.approx(variant.probabilities)


def test_household_events_can_be_edited(lab):
    run = lab.ask(build_story_text(), RATIONAL)
    edited = lab.reread(run, {len(run.plan.scenario.story) - 1: "take mia, apple"})
    assert [step.event.verb for step in edited.plan.problem.steps] == ["enter", "go", "look", "take"]
    assert (run.answer, edited.answer) == ("b", "a")


def test_dropped_narration_line_leaves_the_text(lab):
    run = lab.ask("0:01 C fills a kettle\n0:04 C takes a mug\nWhat is C's goal? (a) To make tea. (b) To wash up.")
    variant = lab.what_if(run, Change(drop=1))
    assert [step.label for step in variant.plan.problem.steps] == ["C takes a mug"]
    assert lab.ask(variant.case).probabilities == pytest.approx(variant.probabilities)
    with pytest.raises(RefusalError, match="change hide does not apply"):
        lab.what_if(run, Change(hide=(1, "C")))


def test_variants_of_a_narrated_search_keep_its_edits_and_policy(lab):
    actions = ["opens the fridge", "sees an apple in the fridge", "closes the fridge", "walks to the stove"]
    lines = "\n".join(f"0:0{second} C {action}" for second, action in enumerate(actions))
    run = lab.ask(f"{lines}\nWhat is C looking for? (a) the apple (b) the pie", RATIONAL)
    edited = lab.reread(run, {1: "see c, pie, fridge"})
    variants = [lab.what_if(edited, Change(drop=5)), lab.add_hypothesis(edited, "the mug"), lab.ask_all_goals(edited)]
    assert run.probabilities["a"] < 0.1
    for variant in variants:
        assert (variant.probabilities["b"] < 0.1, variant.method, variant.kind) == (True, "rational", "timeline")
        assert lab.ask(variant.case, RATIONAL).probabilities == pytest.approx(variant.probabilities)
    with pytest.raises(RefusalError, match="must name a thing or place"):
        lab.add_hypothesis(run, "something to drink from the fridge")
