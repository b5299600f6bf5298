import math

import pytest

from tests.helpers import BELIEFS, build_story_text
from tests.scenarios import RATIONAL, build_scenario, parse_household, solve_scenario
from tomdemo.errors import LimitError
from tomdemo.parsing.normalisation import normalise_parse
from tomdemo.records.parameters import ModelParameters, SearchParameters
from tomdemo.records.plan import PlannerSettings

GOALS = "wants tom, pizza | wants tom, biscuits"
DESCRIPTION = "in pizza, fridge; in biscuits, pantry"


@pytest.mark.parametrize(
    ("parts", "expected"),
    [
        ({}, "b"),
        ({"actions": "She walks to the kitchen and takes the apple from the fridge."}, "a"),
        ({"actions": "She wants the apple. She opens the stove."}, "a"),
        ({"question": BELIEFS, "actions": "She opens and closes the fridge. She is about to open the stove."}, "a"),
        ({"question": BELIEFS, "actions": "She opens and closes the fridge. She goes to the first cabinet."}, "b"),
        ({"question": BELIEFS.replace("pie", "apple"), "actions": "She opens the stove."}, "b"),
        ({"question": "What is Mia least likely to want? (a) the apple (b) the pie"}, "a"),
    ],
)
def test_rational_policy_answers_household_cases(parts, expected):
    assert solve_scenario(parse_household(build_story_text(**parts))).get_probabilities()[expected] > 0.8


def test_floor_plan_belief_follows_what_the_agent_has_seen():
    floor_plan = solve_scenario(parse_household(build_story_text())).floor_plan
    fridge = next(index for index, place in enumerate(floor_plan.episode.places) if place.kind == "fridge")
    before, after = ([beliefs[fridge] for beliefs in floor_plan.states[step].beliefs] for step in (2, 3))
    assert before == pytest.approx([1 / 6, 1 / 6], abs=0.01)
    assert after == pytest.approx([1, 0], abs=0.01)


def test_leaving_a_thing_counts_against_it_whether_or_not_passing_is_told():
    untold, told = (
        solve_scenario(build_scenario(f"{DESCRIPTION}; look tom, fridge; {passing}go tom, pantry", GOALS))
        for passing in ("", "pass tom, pizza;")
    )
    assert untold.get_probabilities()["b"] > 0.9
    assert told.get_probabilities() == pytest.approx(untold.get_probabilities())
    assert [(step.event.verb, step.event.implied) for step in untold.problem.steps[2:]] == [
        ("go", True), ("look", False), ("close", True), ("go", False),
    ]  # fmt: skip
    assert [place.kind for place in untold.floor_plan.episode.places] == ["fridge", "pantry", "elsewhere"]


def test_passing_is_the_probability_of_every_other_action():
    plan = solve_scenario(build_scenario("see tom, pizza, fridge; pass tom, pizza", GOALS))
    factor = plan.problem.factors[-1]
    taking = factor.candidates.index("take the pizza")
    expected = [1 - math.exp(scores[taking]) for scores in factor.scores["rational"]]
    assert list(map(math.exp, plan.inference.log_likelihood[-1])) == pytest.approx(expected, abs=1e-5)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("There's milk in the fridge.", "in"),
        ("The fridge holds milk.", "in"),
        ("Jack sees that there is milk in the fridge.", "see"),
        ("He opens the fridge and there is the milk.", "see"),
    ],
)
def test_description_is_not_an_act(text, expected):
    scenario = build_scenario("see jack, milk, fridge", "wants jack, milk | wants jack, tea")
    scenario = scenario.replace_lines([scenario.lines[0].model_copy(update={"text": text}), *scenario.lines[1:]])
    assert normalise_parse(scenario).events[0][1].verb == expected


def test_message_replaces_the_evidence_of_an_earlier_search():
    options = "thinks s, m, basket | thinks s, m, box"
    plan = solve_scenario(build_scenario("go s, basket; tell a, s, m, box", options))
    assert plan.get_probabilities(step=1)["a"] > 0.9
    assert plan.get_probabilities()["b"] > 0.99


def test_search_continues_after_someone_moves_the_goal():
    events = "look tom, fridge; put eve, pizza, pantry; look tom, pantry; go tom, fridge"
    plan = solve_scenario(build_scenario(f"hidden pizza, oven; {events}", GOALS))
    assert plan.get_probabilities()["b"] > 0.9
    assert [state is not None for state in plan.floor_plan.states[:5]] == [False, False, False, False, True]


def test_initial_belief_question_ignores_what_follows_the_first_opening():
    options = "thinks s, m, basket | thinks s, m, box"
    events = "reach s, basket; take s, pen, basket; look s, box"
    plan = solve_scenario(build_scenario(events, options, question="Where did she think it was at first?"))
    assert plan.get_probabilities()["a"] > 0.9


def test_parameters_are_used_and_stored(lab):
    parameters = ModelParameters(search=SearchParameters(lapse=0.9))
    run = lab.ask(build_story_text(), RATIONAL)
    noisy = lab.revise(run, PlannerSettings(policy="rational", parameters=parameters))
    assert 0.5 < noisy.probabilities["b"] < 0.7 < run.probabilities["b"]
    assert lab.runs.load(noisy.id).plan.settings.parameters == parameters


def test_search_with_too_many_revisions_is_refused():
    events = ";".join(f"look tom, crate {number}" for number in range(150))
    with pytest.raises(LimitError, match="5,000 scored actions"):
        solve_scenario(build_scenario(events, GOALS))


def test_opening_a_described_container_is_no_evidence_until_something_is_taken_or_left():
    plan = solve_scenario(build_scenario(f"{DESCRIPTION}; look tom, fridge; go tom, pantry", GOALS))
    assert plan.get_probabilities(step=4)["a"] == pytest.approx(0.5)
    assert solve_scenario(build_scenario(f"{DESCRIPTION}; look tom, fridge", GOALS)).declined
    assert solve_scenario(build_scenario(f"{DESCRIPTION}; go tom, fridge", GOALS)).get_probabilities()["a"] > 0.9
