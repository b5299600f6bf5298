import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.helpers import HINT_STORY, SALLY_STORY, ScriptedModels, build_story_text, draw_simulated_search
from tests.scenarios import RATIONAL, parse_household, solve_scenario
from tomdemo.errors import RefusalError
from tomdemo.inference.engine import solve_plan
from tomdemo.inference.policies import POLICIES, compute_action_log_probabilities
from tomdemo.inference.scoring import ScoreCache
from tomdemo.progress import ignore_progress
from tomdemo.records.change import Change
from tomdemo.records.plan import ModelChoice, PlannerSettings
from tomdemo.records.problem import Factor
from tomdemo.world.compiler import compile_scenario

NARRATION = "0:01 C fills a kettle\nWhat is C's goal? (a) To make tea. (b) To wash up."


def test_redirection_matches_manual_computation():
    # 0.6 × 0.2 / 0.5 against 0.4 × 0.8 / 0.5.
    scores = {role: [np.log([p, 1 - p]).tolist()] for role, p in {"large": 0.6, "expert": 0.2, "naive": 0.5}.items()}
    factor = Factor(kind="choice", step=1, phrases=(" yes", " no"), continuations=("",), scores=scores)
    assert np.exp(compute_action_log_probabilities(factor, "w2s", 1)[0]) == pytest.approx([3 / 11, 8 / 11])


@given(draw_simulated_search(), st.floats(-3, 3))
def test_redirection_is_the_identity_when_expert_equals_naive(case, strength):
    models = ScriptedModels(alike=("expert", "naive"))
    plan = solve_scenario(parse_household(case[2]), PlannerSettings(strength=strength), models)
    assert np.allclose(plan.inferences["w2s"].log_posterior, plan.inferences["large"].log_posterior)


def test_strength_zero_gives_the_large_model():
    plan = solve_scenario(parse_household(build_story_text()), PlannerSettings(strength=0))
    assert plan.get_probabilities() == pytest.approx(plan.get_probabilities("large"))


@given(draw_simulated_search(), st.sampled_from(POLICIES))
def test_every_distribution_sums_to_one(case, policy):
    plan = solve_scenario(parse_household(case[2]), PlannerSettings(policy=policy))
    actions = (row for factor in plan.problem.factors for row in compute_action_log_probabilities(factor, policy, 1))
    rows = [*plan.inference.log_posterior, *actions]
    assert [np.exp(row).sum() for row in rows] == pytest.approx([1] * len(rows), abs=1e-4)


def test_stored_scores_are_reused_unless_their_model_changes():
    scenario = parse_household(build_story_text())
    parent = solve_scenario(scenario, PlannerSettings())
    models = ScriptedModels()
    revised = PlannerSettings(strength=2, priors=(3, 1))
    assert solve_scenario(scenario, revised, models, parent) == solve_scenario(scenario, revised)
    assert models.calls == []
    solve_scenario(scenario, PlannerSettings(models=ModelChoice(large="another")), models, parent)
    assert models.calls == ["large"]


def test_dropping_the_last_step_calls_no_model(lab):
    run = lab.ask(build_story_text())
    lab.models.calls.clear()
    variant = lab.what_if(run, Change(drop=len(run.plan.problem.steps)))
    assert (variant.probabilities, lab.models.calls) == (pytest.approx(run.plan.get_probabilities(step=-2)), [])


def test_batch_is_scored_in_one_call_with_the_same_results():
    settings = PlannerSettings()
    scenarios = [
        parse_household(build_story_text()),
        parse_household(build_story_text(actions="She opens the wardrobe.")),
    ]
    plans = [compile_scenario(scenario, settings) for scenario in scenarios]
    models = ScriptedModels()
    cache = ScoreCache(models, settings.models)
    cache.fill([plan.problem for plan in plans], ["w2s"], ignore_progress)
    assert solve_plan(plans[0], cache) == solve_scenario(scenarios[0], settings)
    assert solve_plan(plans[1], cache).method == "w2s"
    assert models.calls == ["large", "expert", "naive"]


def test_choice_posterior_is_bayes_rule_on_the_policy(lab):
    assert lab.ask(HINT_STORY.format("desk"), RATIONAL).probabilities["a"] == pytest.approx(0.95 / (0.95 + 0.03))
    run = lab.ask(HINT_STORY.format("bin"))
    large = lab.revise(run, PlannerSettings(policy="large"))
    assert lab.revise(run, PlannerSettings(strength=0)).probabilities == pytest.approx(large.probabilities)
    assert lab.models.calls == ["large", "expert", "naive"]


@pytest.mark.parametrize(
    ("text", "settings", "expected"),
    [
        (SALLY_STORY, {"policy": "large"}, "policy = large does not apply"),
        (SALLY_STORY, {"strength": 2}, "strength = 2.0 does not apply"),
        (SALLY_STORY, {"drift": 0.5}, "drift = 0.5 does not apply"),
        (build_story_text(), {"policy": "rational", "strength": 2}, "strength = 2.0 does not apply"),
        (HINT_STORY.format("bin"), {"policy": "expert"}, "expert policy cannot score"),
        (NARRATION, {"policy": "rational"}, "rational policy cannot score free-text"),
        (NARRATION, {"drift": 0}, "drift = 0.0 does not apply"),
    ],
)
def test_setting_that_cannot_apply_is_refused_by_name(lab, text, settings, expected):
    with pytest.raises(RefusalError, match=expected):
        lab.ask(text, PlannerSettings(**settings))
    assert lab.models.calls == []


def test_tracked_answer_is_stored_as_tracking_and_takes_priors(lab):
    run = lab.compare(lab.ask(SALLY_STORY, PlannerSettings(priors=(1, 999))))
    assert (list(lab.runs.load(run.id).plan.inferences), run.method, run.plan.models) == (["tracking"], "tracking", {})
    assert run.probabilities["a"] == pytest.approx(0.5, abs=0.01)
