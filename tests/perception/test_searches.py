import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.scenarios import solve_scenario
from tomdemo.errors import RefusalError
from tomdemo.parsing.narration import parse_narration_lines
from tomdemo.perception.events import parse_narration_events
from tomdemo.perception.fusion import fuse_events
from tomdemo.perception.observations import build_events
from tomdemo.perception.scenarios import build_timeline_scenario
from tomdemo.perception.search_queries import parse_search_query
from tomdemo.records.base import find_top_options
from tomdemo.records.case import Option
from tomdemo.records.scenario import Footage
from tomdemo.records.timeline import Observation, Timeline
from tomdemo.records.video import Frame
from tomdemo.world.free_text import is_free_text

THINGS = ["mug", "banana", "red apple", "torch", "keys"]
WORDINGS = [
    "the {}",
    "The person wants the {}.",
    "C is looking for a {}",
    "To find some {}",
    "They are after the {}.",
    "Find the {}",
    "They have been trying to get the {}.",
]
WANTS = "What does C want?"
PLACES = ["in the fridge", "in the cupboard"]


def find_answer(task, question, texts, events):
    """Return the index of the rational policy's answer, or None if the timeline is not read as a search."""
    options = [Option(letter=letter, text=text, span=(0, 0)) for letter, text in zip("abcde", texts, strict=False)]
    scenario = build_timeline_scenario(Footage(timeline=Timeline(events=events), task=task), question, options, (), "")
    if is_free_text(scenario):
        return None
    (letter,) = find_top_options(solve_scenario(scenario).get_probabilities())
    return "abcde".index(letter)


def perceive_events(*descriptions, confidence=0.9):
    """Each description is a verb, an object, a location, and then the things that are visible there."""
    observations = [
        Observation(verb=verb, object=thing, location=location, visible=visible, confidence=confidence)
        for verb, thing, location, *visible in descriptions
    ]
    return build_events((n, Frame(file="a.jpg", time=n + 1), [own]) for n, own in enumerate(observations))


def answer_video(task, question, options, *descriptions):
    return find_answer(task, question, options, perceive_events(*descriptions))


def answer_narration(task, question, options, *lines):
    text = "\n".join(f"0:0{second} {line}" for second, line in enumerate(lines))
    return find_answer(task, question, options, parse_narration_events(parse_narration_lines(text)))


@given(st.permutations(THINGS), st.sampled_from(WORDINGS), st.booleans())
def test_what_is_passed_over_is_not_the_goal_however_often_it_is_seen(things, wording, taken):
    first, second, goal, *_ = things
    seen = [("walk", "", "table", first, second), ("look", first, "table"), ("open", "", "drawer")]
    seen += [("take", goal, "drawer")] * taken
    options = sorted(things[:3])
    assert options[answer_video("goal", WANTS, map(wording.format, options), *seen)] == goal


def test_thing_in_view_at_the_end_has_not_been_passed_over():
    seen = ("open", "", "drawer"), ("look", "mug", "table")
    assert answer_video("goal", WANTS, ["the mug", "the torch"], *seen) is None


@pytest.mark.parametrize(
    ("question", "later", "place"),
    [
        ("Where did they think it was?", [("open", "", "refrigerator")], 1),
        ("Where did they think it was?", [("open", "", "refrigerator"), ("take", "milk", "refrigerator")], 1),
        ("Where did they think the milk was?", [("open", "", "fridge", "milk"), ("take", "milk", "fridge")], 1),
        ("Where do they think it is?", [("open", "", "refrigerator")], 0),
        ("Where do they think it is?", [], 1),
        ("Where do they think it is?", [("close", "", "cabinet")], 0),
        ("Where do they think it is?", [("take", "apple", "cabinet"), ("close", "", "cabinet")], 1),
    ],
)
def test_place_opened_shows_the_belief(question, later, place):
    assert answer_video("belief", question, PLACES, ("open", "", "wooden cabinet"), *later) == place


def test_suggestion_does_not_overrule_a_narrated_search():
    narrated = parse_narration_events(parse_narration_lines("0:05 C opens the fridge"))
    answers = [
        find_answer("belief", "Where did C think it was?", PLACES, [*perceived, *narrated])
        for perceived in (perceive_events(("open", "", "cupboard"), confidence=value) for value in (0.5, 0.9))
    ]
    assert answers == [0, 1]


@pytest.mark.parametrize(
    ("task", "options"),
    [
        ("goal", ["To wash the mug.", "To fill the mug."]),
        ("goal", ["To get the mug out of the cupboard", "To get the torch"]),
        ("goal", ["The person wants the mug.", "The person does not want the mug."]),
        ("belief", ["They think the mug is in the cupboard", "They think the torch is in the fridge"]),
        ("belief", ["They think it is not in the cupboard", "They think it is not in the fridge"]),
        ("belief", ["They don't think it is in the cupboard", "They don't think it is in the fridge"]),
        ("actions", ["the mug", "the torch"]),
    ],
)
def test_other_options_are_free_text(task, options):
    assert answer_video(task, WANTS, options, ("open", "", "cupboard"), ("take", "mug", "cupboard")) is None


def test_narrated_search_is_scored_over_actions_and_saved(lab):
    run = lab.ask("0:01 C sees a banana on the table\n0:04 C takes a mug\nWhat does C want? (a) the banana (b) the mug")
    assert [(step.event.verb, step.line) for step in run.plan.problem.steps] == [("see", 0), ("go", 1), ("take", 1)]
    assert lab.runs.load(run.id) == run
    view = lab.build_run_view(run, str)
    assert view["stage"] and view["actions"] and view["timeline"]
    assert lab.models.calls == ["large", "expert", "naive"]


@pytest.mark.parametrize("premise", ["The person wants the apple.", "She is looking for the apple."])
def test_premise_is_not_fused_with_a_perceived_event_and_names_the_sought_thing(premise):
    fused = fuse_events(parse_narration_events(parse_narration_lines(premise)), perceive_events(("take", "apple", "")))
    assert [event.sources for event in fused.events] == [("text",), ("video",)]
    assert parse_search_query("Where did she think it was?", PLACES, "belief", fused.events).things == ("apple",)


@pytest.mark.parametrize(
    "lines",
    [
        ("C picks it up", "C walks away"),
        ("C eats the apple", "C opens a drawer"),
        ("C walks to the apple",),
        ("C does not take the mug", "C walks on"),
        ("Man X takes the mug", "C walks on"),
    ],
)
def test_narration_that_the_facts_do_not_capture_is_free_text(lines):
    assert answer_narration("goal", WANTS, ["the apple", "the mug"], "C sees an apple on the table", *lines) is None


@pytest.mark.parametrize(
    ("question", "options"),
    [
        (WANTS, ["cooking", "mug"]),
        (WANTS, ["C doesn't want the mug", "C wants the pan"]),
        ("What broke?", ["mug", "pan"]),
        ("What is C trying to clean?", ["the mug", "the pan"]),
        ("Where does C want to go?", ["the mug", "the pan"]),
        (WANTS, ["wash mug", "dry pan"]),
    ],
)
def test_other_questions_are_free_text(question, options):
    assert answer_narration("goal", question, options, "C takes a mug") is None


def test_fact_belongs_to_the_option_that_names_it_most_fully():
    assert answer_narration("goal", WANTS, ["the apple", "the apple juice"], "C takes out the apple juice") == 1


@pytest.mark.parametrize(
    ("question", "later", "place"),
    [
        ("Where does C think it is?", ["C closes it"], 0),
        ("Where does C think it is?", ["C walks away"], 0),
        ("Where did C think it was in the end?", ["C opens the fridge"], 0),
        ("Where does C think it is just before the end?", ["C opens the fridge"], 0),
        ("Where did C first think it was after coming in?", ["C opens the fridge"], 1),
        ("Where does C think it is?", ["C goes through the shelves", "C closes the window"], 1),
        ("Where does C think the milk is?", ["C leaves the milk in the cupboard"], 1),
        ("Where does C think the milk is?", ["C walks away from the milk"], None),
        ("What was C's initial belief?", ["C opens the fridge"], 1),
        ("Where does C think it is?", ["C sees the milk", "C closes the cupboard"], None),
        ("Where does C think it is?", ["C puts the milk in the cupboard", "C closes the cupboard"], None),
    ],
)
def test_narrated_opening_shows_the_belief_only_if_nothing_else_happens_there(question, later, place):
    assert answer_narration("belief", question, PLACES, "C opens the cupboard", *later) == place


def test_question_about_a_truncated_start_is_refused(lab):
    lines = "\n".join(f"0:{second:02} C wipes tile {second}" for second in range(30))
    with pytest.raises(RefusalError, match="too far back"):
        lab.ask(f"{lines}\n0:40 C opens the fridge\nWhere did C first think it was? (a) {PLACES[0]} (b) {PLACES[1]}")


def test_walking_past_a_thing_passes_it_over():
    lines = "C sees an apple on the table", "C walks past it"
    assert answer_narration("goal", "What is C's aim?", ["apple", "ring"], *lines) == 1


@pytest.mark.parametrize("options", [["the car", "the keys"], ["the keys", "the car"]])
def test_compound_noun_names_its_head(options):
    assert options[answer_narration("goal", WANTS, options, "C opens the drawer", "C takes the car keys")] == "the keys"


@pytest.mark.parametrize(
    "lines",
    [
        ("C opens the fridge", "There is an apple in the fridge", "C closes the fridge"),
        ("The apple is in the fridge", "C opens the fridge", "C closes the fridge"),
        ("C opens the fridge", "C sees an apple in the fridge", "Bob waves", "C closes the fridge"),
    ],
)
def test_descriptions_and_bystanders_keep_a_search(lines):
    assert answer_narration("goal", WANTS, ["the apple", "the pie"], *lines) == 1


def test_floor_plan_of_an_initial_belief_outlasts_the_finding(lab):
    lines = "0:01 C opens the cupboard\n0:03 C opens the fridge\n0:05 C takes the milk"
    run = lab.ask(f"{lines}\nWhere did C first think the milk was? (a) {PLACES[0]} (b) {PLACES[1]}")
    assert not run.declined
    assert run.plan.floor_plan.states[-1] is not None
