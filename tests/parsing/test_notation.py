import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.helpers import ScriptedModels
from tomdemo.datasets.labelled_stories import load_labelled_stories
from tomdemo.inference.engine import solve_plan
from tomdemo.inference.scoring import ScoreCache
from tomdemo.lemmas import split_words
from tomdemo.parsing.notation import END_OF_LINE, list_next_units, parse_statements, split_units
from tomdemo.records.plan import PlannerSettings
from tomdemo.records.scenario import Scenario
from tomdemo.records.statements import Line
from tomdemo.views.plan_view import build_plan_view
from tomdemo.world.compiler import compile_scenario


@given(st.randoms(use_true_random=False), st.sampled_from([0, 2, 3]))
def test_constrained_output_can_be_solved_and_rendered(rng, option_count):
    lines = []
    for role in ["story"] * 5 + ["question"] + ["option"] * option_count:
        units = []
        while (unit := rng.choice(list_next_units(units, role, ["ann", "box"]))) != END_OF_LINE:
            units.append(unit)
        lines.append(Line(role=role, text="text", statements=parse_statements(" ".join(units), role)))
    settings = PlannerSettings()
    plan = solve_plan(
        compile_scenario(Scenario(lines=tuple(lines)), settings), ScoreCache(ScriptedModels(), settings.models)
    )
    assert plan.declined or sum(plan.get_probabilities().values()) == pytest.approx(1)
    assert len(build_plan_view(plan, str)["steps"]) == len(plan.scenario.events) + 1


def test_constraint_accepts_labelled_stories():
    for story in load_labelled_stories()[::25]:
        nouns = [word for line in story.lines for word in split_words(line.text)]
        for line in story.lines:
            units = split_units(line.statements)
            assert all(unit in list_next_units(units[:index], line.role, nouns) for index, unit in enumerate(units))
