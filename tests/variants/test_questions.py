import pytest

from tests.helpers import BELIEFS, SALLY_STORY, build_story_text
from tests.scenarios import RATIONAL
from tomdemo.errors import RefusalError
from tomdemo.paths import ASSETS_DIRECTORY
from tomdemo.records.case import Case

EVENT_SEARCH = Case(
    question="What is Tom after? (a) the cold pizza (b) the biscuits",
    events=(
        "in cold pizza, fridge",
        "in biscuits, bread bin",
        "in jam, bread bin",
        "look tom, fridge",
        "go tom, bread bin",
    ),
)
NARRATED_SEARCH = "0:01 C sees a banana on the table\n0:04 C takes a mug\nWhat does C want? (a) the banana (b) the mug"
FREE_TEXT = "0:01 C fills a kettle\nWhat is C's goal? (a) To make tea. (b) To wash up."


def list_mental_states(run):
    return list(run.plan.floor_plan.mental_states)


def list_option_texts(run):
    return [option.text for option in run.plan.options]


def test_household_story_takes_other_questions(lab):
    run = lab.ask(build_story_text(question=BELIEFS), RATIONAL)
    added = lab.add_hypothesis(run, "Mia thinks the pie is in the wardrobe.")
    assert list_mental_states(added)[:2] == list_mental_states(run)
    assert added.probabilities["c"] < 0.1
    assert [state.goal for state in list_mental_states(lab.ask_all_goals(run))] == ["pie", "apple", "mug"]
    everywhere = lab.ask_all_places(run)
    assert [state.belief.place for state in list_mental_states(everywhere)] == list(range(8))
    assert list_option_texts(everywhere)["abcdefgh".index(everywhere.answer)] == "in the stove"


def test_all_goals_keeps_a_given_belief(lab):
    run = lab.ask((ASSETS_DIRECTORY / "examples" / "4-belief-reveals-goal.md").read_text(), RATIONAL)
    assert list_mental_states(lab.ask_all_goals(run))[0] == list_mental_states(run)[0]


def test_all_places_distinguishes_a_table_from_a_coffee_table(lab):
    text = build_story_text(
        contents="The bedroom has a coffee table.", actions="She opens the wardrobe.", question=BELIEFS
    )
    assert len(lab.ask_all_places(lab.ask(text, RATIONAL)).probabilities) == 9


@pytest.mark.parametrize(
    "case", [build_story_text(), EVENT_SEARCH, NARRATED_SEARCH], ids=["text", "events", "narration"]
)
def test_any_search_takes_every_variant(lab, case):
    run = lab.compare(lab.ask(case, RATIONAL))
    assert (run.answer, len(run.plan.inferences), run.plan.floor_plan is None) == ("b", 6, False)
    added = lab.add_hypothesis(run, "the torch")
    assert added.probabilities["b"] > added.probabilities["a"] < added.probabilities["c"] + 0.01
    assert len(lab.ask_all_goals(run).probabilities) >= 2
    retellings = lab.retell(run).plan.retellings
    assert [own.probabilities for own in retellings.values()] == [pytest.approx(run.probabilities)] * 5


def test_tracked_story_takes_other_questions(lab):
    run = lab.ask(SALLY_STORY.replace("Sally arrived.", "Anne moved the marble to the jar."))
    assert list_option_texts(lab.ask_all_places(run)) == ["in the basket", "in the box", "in the jar"]
    added = lab.add_hypothesis(run, "the jar")
    assert (added.answer, added.plan.scenario.lines[-1].statements[0].args) == ("a", ("sally", "marble", "jar"))
    assert lab.retell(run, ["space"]).plan.retellings["space"].probabilities == pytest.approx(run.probabilities)


def test_variant_case_gives_the_same_result_when_asked_again(lab):
    variant = lab.ask_all_places(lab.ask(build_story_text(question=BELIEFS), RATIONAL))
    assert lab.ask(variant.case, RATIONAL).probabilities == pytest.approx(variant.probabilities)


def test_free_text_takes_a_hypothesis_and_refuses_symbolic_variants(lab):
    run = lab.ask(FREE_TEXT)
    assert list_option_texts(lab.add_hypothesis(run, "To leave.")) == ["To make tea.", "To wash up.", "To leave."]
    for ask_variant in (lab.ask_all_goals, lab.ask_all_places, lab.retell):
        with pytest.raises(RefusalError, match="these actions are free text"):
            ask_variant(run)
    assert lab.ask(FREE_TEXT.replace("goal", "least likely goal")).answer != run.answer
