import json
import math

import plotly.graph_objects as go
import pytest
from hypothesis import HealthCheck, given, settings

from tests.helpers import build_story_text, draw_simulated_search
from tomdemo.records.plan import PlannerSettings
from tomdemo.views.figures import iterate_charts
from tomdemo.views.plan_view import build_plan_view
from tomdemo.views.viewer import build_view


def collect_charts(value):
    """An exhaustive traversal, independent of `iterate_charts`."""
    if isinstance(value, dict) and "figure" in value:
        return [value]
    children = value.values() if isinstance(value, dict) else value if isinstance(value, list) else ()
    return [chart for child in children for chart in collect_charts(child)]


def test_charts_are_valid_figures_with_sources(lab, tmp_path):
    (tmp_path / "set.json").write_text(json.dumps({"question": build_story_text(), "answer": "b"}))
    runs = [lab.retell(lab.compare(lab.ask(build_story_text()))), lab.evaluate(tmp_path / "set.json", themes=["west"])]
    charts = collect_charts([build_view(run, str) for run in runs])
    assert len(charts) == 17
    for chart in charts:
        assert go.Figure(chart["figure"]).layout.xaxis.title.text
        assert "large" in chart["source"] or chart["source"] in ("solo", "naive") or "rules" in chart["source"]


# Each example adds an independent run, so the examples can share `lab`.
@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(draw_simulated_search())
def test_chart_values_match_plan(lab, case):
    _, _, text = case
    plan = lab.ask(text, PlannerSettings(strength=1.5)).plan
    view = build_plan_view(plan, str)
    inference = plan.inferences["w2s"]

    final_values = [trace["y"][-1] for trace in view["posterior"]["figure"]["data"]]
    assert final_values == pytest.approx(list(plan.get_probabilities().values()), abs=1e-5)

    largest, second_largest = sorted(inference.log_posterior[-1], reverse=True)[:2]
    ratios, remainders = (trace["y"] for trace in view["evidence"][0]["figure"]["data"])
    assert sum(ratios + remainders) == pytest.approx(largest - second_largest)
    first, second = plan.contenders
    assert ratios[1:] == pytest.approx([row[first] - row[second] for row in inference.log_likelihood])

    for frame, log_likelihoods in zip(view["actions"]["frames"][0], inference.log_likelihood, strict=True):
        assert frame["values"][-1][0] == pytest.approx(math.exp(log_likelihoods[0]), abs=1e-4)
        assert list(map(sum, frame["values"])) == pytest.approx([1, 1, 1], abs=1e-3)

    linked_steps = {step for line in view["lines"] for piece in line["pieces"] for step in piece["steps"]}
    assert linked_steps == set(range(1, len(plan.problem.steps) + 1))


def test_chart_csv_has_series_names_and_no_markup(lab):
    view = build_view(lab.ask(build_story_text()), str)
    csv_by_title = {chart["title"]: chart["csv"] for chart in iterate_charts(view)}
    assert "<b" not in "".join(csv_by_title.values())
    assert "open the fridge (taken)" in csv_by_title["What the agent might do"]
    assert "Prior and belief" in csv_by_title["Each step's evidence"]


def test_declined_view_has_no_charts_or_empty_belief_table(lab):
    view = build_view(lab.ask("Everybody sang.\nWho is happiest? (a) Tom (b) Ann"), str)
    assert collect_charts(view) == []
    assert view["beliefs"] is None
