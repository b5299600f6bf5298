import json
import re
from itertools import combinations
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from tests.grid_study import GRID_CHANGES, list_estimates, write_study
from tests.grids import build_grid
from tomdemo.cli.main import main
from tomdemo.datasets.predictions import read_predictions
from tomdemo.datasets.rating_columns import suggest_mapping
from tomdemo.datasets.ratings import read_ratings
from tomdemo.errors import RefusalError
from tomdemo.lab import Lab
from tomdemo.records.case import Case
from tomdemo.records.parameters import GRID_MODELS, GridParameters, ModelParameters
from tomdemo.records.plan import PlannerSettings
from tomdemo.records.ratings import ColumnMapping

KEYS = ["case", "measure", "option"]
GUIDE = (Path(__file__).parents[2] / "docs" / "model-comparison.md").read_text(encoding="utf-8")
WALK_THROUGH, SCORER_SOURCE = re.findall(r"```python\n(.*?)```", GUIDE, re.S)


@pytest.fixture
def study(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return write_study(tmp_path)


@pytest.fixture
def compare(lab, study):
    def compare_study(**options):
        return lab.against_people("ratings.csv", **{"cases": "cases.jsonl", "models": ["default"]} | options)

    return compare_study


def compute_people_values(ratings):
    """Desire is the mean rating, and belief is (mean − 1) as a share of the case's three."""
    means = ratings.groupby(KEYS).rating.mean()
    shares = (means - 1) / (means - 1).groupby(["case", "measure"]).transform("sum")
    return means.where(means.index.get_level_values("measure") == "desire", shares)


def correlate_by_measure(people, predictions):
    return {name: values.corr(predictions) for name, values in people.groupby("measure")}


def get_r_by_measure(report, model):
    return {name: measure.correlations[model].r for name, measure in report.result.measures.items()}


def test_documented_walk_through_matches_pandas(study):
    ratings, predictions = study
    namespace = {}
    exec(WALK_THROUGH, namespace)
    report, lab = namespace["report"], namespace["lab"]
    people = compute_people_values(ratings)
    models = {name: list_estimates(parameters=parameters) for name, parameters in GRID_MODELS.items()}
    models["heuristic"] = predictions.set_index(KEYS).prediction
    assert report.result.model_names == list(models)
    for name in ("default", "published", "true-belief", "heuristic"):
        assert get_r_by_measure(report, name) == pytest.approx(correlate_by_measure(people, models[name]), abs=1e-5)

    halves = [ratings.participant.isin([0, other]) for other in (1, 2, 3)]
    split_r = np.mean(
        [
            correlate_by_measure(compute_people_values(ratings[half]), compute_people_values(ratings[~half]))["belief"]
            for half in halves
        ]
    )
    ceiling = report.result.measures["belief"].noise_ceiling
    assert ceiling == pytest.approx((2 * split_r / (1 + split_r)) ** 0.5, abs=0.005)
    assert [(test.first, test.second) for test in report.result.paired_tests] == list(combinations(models, 2))
    assert len(WALK_THROUGH.splitlines()) <= 10
    assert "heuristic (imported)" in Path("comparison.svg").read_text(encoding="utf-8")
    assert pd.read_csv("comparison.csv").iloc[1, 1] == pytest.approx(report.result.correlations["default"].r)
    assert lab.runs.load(report.id) == report


def test_condition_means_match_pandas(lab, study, compare):
    ratings = study[0].assign(condition=lambda table: np.where(table.case.str.startswith("far"), "far", "near"))
    ratings.to_csv("ratings.csv", index=False)
    lab.export_comparison(compare(), "figures", formats=())
    people = compute_people_values(ratings).xs("desire", level="measure")
    model = list_estimates().xs("desire", level="measure")
    rescaled = (model - model.mean()) / model.std() * people.std() + people.mean()
    table = pd.read_csv("figures/condition-02-desire-near.csv").set_index(["Category", "Series"])
    for label, values in (("People", people), ("default", rescaled)):
        by_option = values.drop(["far", "far-start"], level="case").groupby("option")
        assert table.Rating[label].to_dict() == pytest.approx(by_option.mean().to_dict(), abs=1e-5)
        assert (table.High - table.Rating)[label].to_dict() == pytest.approx(by_option.sem().to_dict(), abs=1e-5)
    assert "144 ratings of 6 cases" in Path("figures/methods.txt").read_text(encoding="utf-8")


def test_fit_predicts_each_case_with_the_setting_selected_without_it(study, compare):
    betas = [0.02, 0.3, 3, 30]
    report = compare(sweep={"beta": betas})
    people = compute_people_values(study[0])
    candidates = [list_estimates(parameters=GridParameters(beta=beta)) for beta in betas]
    held_out = pd.concat(
        max(
            candidates, key=lambda values: sum(correlate_by_measure(people.drop(case, level="case"), values).values())
        ).loc[[case]]
        for case in GRID_CHANGES
    )
    assert len({fold.setting_index for fold in report.result.sweep.folds}) > 1
    assert get_r_by_measure(report, "fitted") == pytest.approx(correlate_by_measure(people, held_out))
    expected = [correlate_by_measure(people, values)["belief"] for values in candidates]
    assert report.result.sweep.correlations["belief"] == pytest.approx(expected)


@pytest.mark.parametrize(
    ("index", "pattern"),
    [
        (["participant"], "{case}_{measure}_{option}"),
        (["participant", "case"], "{measure}_{option}"),
        (KEYS, "{participant}"),
    ],
)
def test_suggested_wide_mapping_reads_the_same_ratings(study, index, pattern):
    ratings = study[0].astype({"participant": str})
    fields = re.findall(r"\w+(?=\})", pattern)
    wide = ratings.assign(column=ratings[fields].agg("_".join, axis=1)).pivot(index=index, columns="column").rating
    wide = wide.reset_index().rename(columns={"participant": "Subject ID"})
    wide.to_csv("wide.csv", index=False)
    mapping = suggest_mapping(list(wide.columns))
    rows = read_ratings(Path("wide.csv"), columns=mapping).rows
    assert mapping.wide == pattern
    assert sorted(rows[ratings.columns].to_numpy().tolist()) == sorted(ratings.to_numpy().tolist())


def test_wide_form_skips_text_and_names_the_column_of_an_invalid_value(tmp_path):
    path = tmp_path / "wide.csv"
    path.write_text("start_date,total_time,c_1_a,c_1_b\ntoday,300,1,7\ntoday,250,2,\n")
    with pytest.raises(RefusalError, match=r'Line 2 .* "300" in the column "total_time", which is outside'):
        read_ratings(path, (1, 7), columns=ColumnMapping(wide="{case}_{option}"))
    table = read_ratings(path, (1, 7), columns=ColumnMapping(wide="{case}_{option}", ignored=("Total Time",)))
    rows = table.rows.dropna(subset="rating")[["participant", "case", "option", "rating"]].to_numpy().tolist()
    assert rows == [["line 2", "c_1", "a", 1], ["line 2", "c_1", "b", 7], ["line 3", "c_1", "a", 2]]
    assert table.text_columns == ["start_date"]


def test_predictions_in_a_column_for_each_model_are_read(tmp_path):
    path = tmp_path / "models.csv"
    path.write_text("trial;option;First;second\nc;a;0,25;50%\nc;b;-3;NA\n")
    rows = read_predictions(path, ColumnMapping(case="trial")).rows[["option", "model", "prediction"]]
    assert rows.to_numpy().tolist() == [["a", "First", 0.25], ["a", "second", 0.5], ["b", "First", -3]]


def test_imported_model_never_takes_a_built_in_name(study, compare):
    study[1].assign(model="default").iloc[3:].to_csv("predictions.csv", index=False)
    report = compare(predictions="predictions.csv", scale=(1, 7))
    assert report.result.model_names == ["default", "default in predictions.csv"]
    assert 'no prediction at 3 of 36 points, the first in "corner"' in report.warnings[0]


@pytest.mark.parametrize(
    ("row", "options", "message"),
    [
        ("ratings.csv:corner,belief,pho,9,4", {}, 'Line 146 .* no option "pho" for a belief. It has tacos, curry'),
        ("ratings.csv:corner,,pho,9,4", {}, "Line 146 .* but no measure"),
        ("predictions.csv:corner,desire,pho,heuristic,9", {"predictions": "predictions.csv"}, "Lines 2 and 38"),
        ("", {"scale": {"Belief": (1, 5)}}, "outside the scale 1 to 5"),
        ("", {"scale": {"liking": (1, 7)}}, 'no measure "liking". It has desire, belief'),
        ("", {"columns": ColumnMapping(case="trial")}, 'no column "trial". Its header row has "case"'),
        ("", {"columns": ColumnMapping(wide="{trial}")}, "must have one or more of"),
        ("", {"cases": None}, "No saved run"),
        ("", {"models": ["visiontom"]}, "applies to none"),
        ("", {"models": ["best"]}, 'no model "best"'),
        ("", {"sweep": {"temperature": [1, 2]}}, 'no parameter "temperature"'),
        ("", {"sweep": {"beta": [1, -2]}}, "In the sweep, .*beta"),
    ],
)
def test_invalid_study_is_refused_with_its_cause(compare, row, options, message):
    if row:
        file_name, text = row.split(":")
        Path(file_name).write_text(Path(file_name).read_text() + text)
    with pytest.raises(RefusalError, match=message):
        compare(**options)


def test_command_maps_columns_and_runs_the_documented_scorer(lab, study, capsys):
    ratings = study[0]
    ratings.rename(columns={"case": "trial"}).replace("desire", "liking").to_csv("ratings.csv", index=False)
    Path("policy.py").write_text(SCORER_SOURCE)
    arguments = "ratings ratings.csv --cases cases.jsonl --column case=trial --measure liking=desire --model published"
    with pytest.raises(SystemExit, match="0"):
        main(f"{arguments} --scale liking=1-7 --scale belief=1-7 --scorer policy.py:prefer_short --json".split())
    reply = json.loads(capsys.readouterr().out)
    people = compute_people_values(ratings)
    expected = correlate_by_measure(people, list_estimates(parameters=GRID_MODELS["published"]))
    assert reply["measures"]["liking"]["correlations"]["published"]["r"] == pytest.approx(expected["desire"])
    assert reply["measures"]["belief"]["correlations"]["prefer_short"]["points"] == 18
    assert "choices between landmarks" in reply["models"]["prefer_short"]
    assert len(lab.runs.list_runs(100)) == len(GRID_CHANGES) + 1


def test_grid_ratings_by_step_use_a_sessions_runs(lab, study):
    settings = PlannerSettings(parameters=ModelParameters(grid=GridParameters(beta=1)))
    own, default = (lab.ask(Case(id="c", grid=build_grid()), own) for own in (settings, PlannerSettings()))
    steps = (0, 3, 6)
    Path("steps.csv").write_text(
        "case,measure,option,step,rating\n" + "".join(f"c,desire,curry,{s},{s}\n" for s in steps)
    )
    points = lab.against_people("steps.csv", lab.sessions.create("Study", [own.id])).result.points
    for model, run in {"rational": own, "default": default}.items():
        expected = [run.plan.get_grid_estimate(step=step).desires["curry"] for step in steps]
        assert [point.models[model] for point in points] == pytest.approx(expected)


def test_video_answer_is_compared_steered_and_unsteered(home, study, steered, colour_cases):
    lab = Lab(home)
    case = Case(id="v", question="What is C's goal? (a) red (b) blue (c) green", video=colour_cases.with_name("0.mp4"))
    run = lab.ask_video(case, settings=steered)
    Path("video.csv").write_text("case,option,rating\nv,red,6\nv,blue,3\nv,green,1")
    report = lab.against_people("video.csv")
    for model, probabilities in {"visiontom": run.probabilities, "unsteered": run.video.unsteered}.items():
        assert [point.models[model] for point in report.result.points] == pytest.approx(list(probabilities.values()))
    assert f"at revision {run.video.model.revision}" in lab.build_run_view(report, str)["methods"]
