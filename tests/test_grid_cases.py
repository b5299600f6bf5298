import json
from xml.etree import ElementTree

import pytest

from tests.grids import CORNER, build_grid
from tomdemo.datasets.cases import read_cases
from tomdemo.errors import RefusalError
from tomdemo.parsing.grid import parse_grid_case
from tomdemo.paths import ASSETS_DIRECTORY
from tomdemo.records.case import Case
from tomdemo.records.change import Change
from tomdemo.records.parameters import GRID_MODELS, ModelParameters
from tomdemo.records.plan import PlannerSettings
from tomdemo.views.grid_thumbnail import render_grid_thumbnail
from tomdemo.views.step_summaries import summarize_steps
from tomdemo.world.grid.observer import infer_grid

CASE = Case(id="corner", grid=build_grid())


def test_grid_defaults_to_the_exact_planner_and_reopens(lab):
    lab.models = None
    run = lab.ask(CASE)
    assert (run.method, run.answer, run.plan.options[2].text) == ("rational", "c", "curry")
    assert run.plan.get_grid_estimate().desires == pytest.approx(infer_grid(CASE.grid).desires)
    assert run.plan.problem.steps[2].label == "The agent moves right, and sees tacos at B"
    assert lab.runs.load(run.id) == run
    view = lab.build_run_view(run, str)
    assert "not on the map" in view["explanation"]
    assert "Exact POMDP planner, default model" in view["methods"]


@pytest.mark.parametrize("policy", ["rational", "w2s"])
def test_belief_options_have_the_initial_belief_as_their_posterior(lab, policy):
    case = Case(question="What did the agent think was at B?", grid=CASE.grid)
    run = lab.ask(case, PlannerSettings(policy=policy))
    expected = run.plan.get_grid_estimate().initial_beliefs["B"]
    assert list(run.probabilities.values()) == pytest.approx(list(expected.values()), abs=1e-4)


@pytest.mark.parametrize(
    ("question", "expected"),
    [
        ("Which is her favourite? (a) She loves Curry. (b) pho", "a"),
        ("Which do you think she likes best?", "c"),
        ("Which is least likely to be its favourite? (a) curry (b) pho", "b"),
        ("What does it now believe is at B? (a) curry (b) tacos (c) it is empty", "b"),
        ("What did it expect to find? (a) curry (b) tacos (c) no truck", "a"),
    ],
)
def test_questions_select_the_hypotheses(lab, question, expected):
    run = lab.ask(Case(question=question, grid=CASE.grid))
    assert (run.answer, list(run.warnings)) == (expected, [])


@pytest.mark.parametrize(
    ("question", "expected"),
    [
        ("Where will it go next?", "Which does the agent like best?"),
        ("Where did it think the curry was?", "What did the agent first think was at B?"),
    ],
)
def test_other_question_has_a_note_on_what_was_answered(question, expected):
    assert parse_grid_case(CASE.grid, question).notes == (f'The question was read as "{expected}"',)


@pytest.mark.parametrize(
    ("question", "expected"),
    [
        ("Which does it like least? (a) curry (b) pho", '"least", which is not supported'),
        ("Which does it want? (a) pizza (b) pho", "must name exactly one of pho, tacos, curry"),
        ("Which does it want? (a) pho (b) the pho", "must name different objects"),
        ("What did it think was at A?", 'must name one spot with "might_hold"'),
    ],
)
def test_unsupported_questions_are_refused(lab, question, expected):
    with pytest.raises(RefusalError, match=expected):
        lab.ask(Case(question=question, grid=CASE.grid))


def test_language_models_score_landmarks(lab):
    run = lab.revise(lab.compare(lab.ask(CASE)), PlannerSettings(policy="w2s"))
    plan = run.plan
    assert {"rational", "w2s", "large", "expert", "small"} <= plan.grid.means.keys()
    first, second, _ = plan.model_problem.factors
    assert [(factor.step, factor.candidates[factor.chosen[0]]) for factor in plan.model_problem.factors] == [
        (3, "head for B"), (11, "head for A"), (12, "take pho"),
    ]  # fmt: skip
    # The goal changes once the agent has seen that the curry is not at B.
    row = first.prompts.index("Could be in: spot B (street)\nLooking for: curry\nSteps: street,")
    assert "curry" not in second.prompts[row]
    assert [action.text for action in summarize_steps(plan)[2].actions] == ["head for A", "head for B"]
    view = lab.build_run_view(run, str)
    assert view["prompts"] and len(view["grid"]["comparisons"]) == 2
    assert "The size of the redirection" in [chart["title"] for chart in view["evidence"]]


@pytest.mark.parametrize("policy", ["rational", "large"])
def test_path_without_steps_gives_the_prior(lab, policy):
    run = lab.ask(Case(grid=build_grid(path=[[3, 2]], takes=None)), PlannerSettings(policy="rational"), [policy])
    assert run.plan.get_grid_estimate(policy).desires == pytest.approx(dict.fromkeys(CORNER["objects"], 40))
    assert len(lab.build_run_view(run, str)["steps"]) == 1


def test_variants_change_the_grid_the_question_or_the_model(lab):
    run = lab.ask(CASE)
    moved = lab.what_if(run, Change(move=("curry", "B")))
    assert (moved.answer, moved.case.grid.spots["B"].holds) == ("b", "curry")
    assert len(lab.what_if(run, Change(drop=4)).case.grid.path) == len(CASE.grid.path) - 1
    assert lab.what_if(run, Change(drop=3)).case.grid.actions == ["right", "right"]
    two_options = lab.what_if(run, Change(text="Which? (a) pho (b) tacos"))
    assert (two_options.answer, lab.add_hypothesis(two_options, "curry").answer) == ("a", "c")
    assert [option.text for option in lab.ask_all_places(run).plan.options] == ["tacos", "curry", "nothing"]
    lesioned = lab.revise(run, PlannerSettings(parameters=ModelParameters(grid=GRID_MODELS["true-belief"])))
    assert (lesioned.method, lesioned.plan.get_grid_estimate().initial_beliefs["B"]["tacos"]) == ("rational", 1)
    with pytest.raises(RefusalError, match="does not apply to a grid"):
        lab.retell(run)


def test_benchmark_of_grids_uses_the_exact_planner(lab, tmp_path):
    row = {"grid": CORNER, "options": ["pho", "curry"], "answer": "curry"}
    (tmp_path / "grids.jsonl").write_text(f"{json.dumps(row)}\n{json.dumps(row | {'answer': 'pho'})}")
    report = lab.evaluate(tmp_path / "grids.jsonl")
    summaries = report.result.summaries
    assert {policy: summary.overall.accuracy for policy, summary in summaries.items()} == {"rational": 0.5}
    run = lab.open_case(report, 1)
    assert (run.case.grid, run.method, run.answer, run.case.letter) == (CASE.grid, "rational", "b", "a")


@pytest.mark.parametrize("path", sorted((ASSETS_DIRECTORY / "grids").glob("*.json")), ids=lambda path: path.stem)
def test_bundled_grids_have_an_answer_and_a_thumbnail(lab, path):
    ((_, case),) = read_cases(path)
    run = lab.ask(case)
    assert max(run.probabilities.values()) > 0.9
    svg = ElementTree.fromstring(render_grid_thumbnail(run.plan, case.grid))
    assert len(svg.find("{*}polyline").get("points").split()) == len(case.grid.path)
