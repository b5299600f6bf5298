import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.sparse import csr_array
from scipy.stats import bootstrap, pearsonr

from tests.helpers import SALLY_STORY, build_story_text
from tomdemo.datasets.rating_scales import parse_missing_codes, parse_scale
from tomdemo.datasets.ratings import read_ratings
from tomdemo.errors import RefusalError
from tomdemo.evaluation.correlation import compare_models, compute_reliability
from tomdemo.records.case import Case
from tomdemo.records.parameters import ModelParameters, SearchParameters
from tomdemo.records.plan import PlannerSettings
from tomdemo.views.viewer import build_view

HEADER = "participant,case,option,step,rating"
RATINGS = np.array(
    [[[4, 4], [5, 3], [2, 6], [1, 7]], [[3, 4], [4, 4], [1, 5], [2, 7]], [[5, 4], [4, 2], [2, 5], [1, 6]]]
)
"""Shape [participant, step, option], on a scale from 1 to 7."""
ROWS = [
    f"p{participant},café,{'ab'[option]},{step + 2},{rating}"
    for (participant, step, option), rating in np.ndenumerate(RATINGS)
]
RATIONAL = PlannerSettings(policy="rational")
CASE = Case(id="café", question=build_story_text())


@pytest.fixture
def original_run(lab):
    return lab.ask(CASE, RATIONAL)


@pytest.fixture
def compare_ratings(lab, tmp_path):
    def compare_rows(rows=ROWS, header=HEADER, encoding="utf-8", **options):
        (tmp_path / "ratings.csv").write_text("\n".join([header, *rows]), encoding=encoding)
        return lab.against_people(tmp_path / "ratings.csv", **options)

    return compare_rows


def compute_expected_r(run, minimum=0):
    means = RATINGS.mean(axis=0) - minimum
    probabilities = np.exp(run.plan.inference.log_posterior)[2:6, 0]
    return pytest.approx(pearsonr(probabilities, means[:, 0] / means.sum(axis=1)).statistic)


def get_r(report):
    return report.result.correlations["rational"].r


def test_two_options_give_one_point_per_step(lab, original_run, compare_ratings):
    report = compare_ratings()
    assert get_r(report) == compute_expected_r(original_run)
    assert [(point.step, point.option) for point in report.result.points] == [(step, "a") for step in (2, 3, 4, 5)]
    assert lab.runs.load(report.id) == report


def test_three_options_give_three_points(lab, compare_ratings):
    lab.ask(Case(id="c", question=f"{build_story_text()} (c) the mug"), RATIONAL)
    report = compare_ratings(["p,c,a,,1", "p,c,(b) the pie,,6", "p,c,The mug,,3"])
    assert [point.people for point in report.result.points] == pytest.approx([0.1, 0.6, 0.3])
    assert report.result.correlations["rational"].interval is None


def test_stated_scale_sets_the_origin(original_run, compare_ratings):
    assert get_r(compare_ratings(scale=(1, 7))) == compute_expected_r(original_run, minimum=1)
    bipolar_rows = [f"{row[:-1]}{int(row[-1]) - 4}" for row in ROWS]
    assert get_r(compare_ratings(bipolar_rows, scale=(-3, 3))) == compute_expected_r(original_run, minimum=1)


def test_single_option_is_scaled_independently_of_the_extreme_ratings(original_run, compare_ratings):
    rows = ["p,café,a,0,50", "p,café,a,2,60", "p,café,a,4,20"]
    assert [point.people for point in compare_ratings(rows).result.points] == pytest.approx([0.5, 0.6, 0.2])


@pytest.mark.parametrize(
    "arguments",
    [
        {"rows": ["Response ID,Story,Option,Step,How likely?", ",".join(['"{""ImportId"":""QID1""}"'] * 5), *ROWS]},
        {"rows": ["p0,,,,", "p0,null,null,null,null", "p3,café,a,0,null", "p3,café,b,2,NA", *ROWS]},
        {"encoding": "cp1252"},
        {"rows": [row.replace(",", "\t") for row in ROWS], "header": HEADER.replace(",", "\t"), "encoding": "utf-16"},
        {
            "rows": [f"{row.upper()}.0".replace(",", ";").replace(".", ",") for row in ROWS],
            "header": "Study 1\n\n" + HEADER.title().replace(",", "; "),
        },
        {"rows": [*ROWS[:8], ",,,,", HEADER, *ROWS[8:]]},
        {"rows": [*ROWS, "p3,café,a,0,-99.0", "p3,café,b,0,Unsure"], "missing": [-99, "unsure"]},
    ],
    ids=["qualtrics", "jspsych", "cp1252", "utf-16", "semicolons", "concatenated", "codes"],
)
def test_exported_files_give_the_same_r(original_run, compare_ratings, arguments):
    assert get_r(compare_ratings(**arguments)) == compute_expected_r(original_run)


@pytest.mark.parametrize("scale", [None, (1, 7)])
@pytest.mark.parametrize("value", ["-99", "-1", "9", "55", "99", "999", "high"])
def test_value_off_the_scale_is_refused_with_its_line(compare_ratings, value, scale):
    with pytest.raises(RefusalError, match=f'Line 4 of ratings.csv has the rating "{value}"'):
        compare_ratings([*ROWS[:2], f"p3,café,a,0,{value}", *ROWS[2:]], scale=scale)


@pytest.mark.parametrize("suffix", ["", "%"])
def test_mixed_fractions_and_percentages_are_refused(compare_ratings, suffix):
    rows = [f"p0,café,a,0,60{suffix}", f"p0,café,b,0,40{suffix}", "p1,café,a,0,0.75", "p1,café,b,0,0.25"]
    with pytest.raises(RefusalError, match=r'Line 4 .* "0\.75"'):
        compare_ratings(rows)


@given(st.sampled_from([(0, 1), (1, 5), (1, 7), (1, 9), (0, 10), (0, 100)]), st.integers(0, 10**6))
def test_conventional_scales_are_read_unchanged(tmp_path_factory, scale, seed):
    ratings = np.random.default_rng(seed).integers(*scale, size=100, endpoint=True).tolist()
    path = tmp_path_factory.getbasetemp() / "scale.csv"
    path.write_text("\n".join([HEADER, *(f"p{index % 5},c,a,,{rating}" for index, rating in enumerate(ratings))]))
    assert read_ratings(path).rows.rating.tolist() == ratings


def test_scale_and_codes_are_parsed_as_typed():
    assert [parse_scale(text) for text in ("1-7", "-3 to 3", "−3–3", "0,100", " ")] == [
        (1, 7),
        (-3, 3),
        (-3, 3),
        (0, 100),
        None,
    ]
    assert parse_missing_codes("-99 999, no idea") == ["-99", "999", "no idea"]
    with pytest.raises(RefusalError, match="not a rating scale"):
        parse_scale("17")


def test_header_counts_only_the_ratings_used(original_run, compare_ratings):
    report = compare_ratings([*ROWS, "p0,unknown,a,0,3", "p0,café,a,1,3", "p0,café,b,1,null"])
    assert get_r(report) == compute_expected_r(original_run)
    assert build_view(report, str)["method"].startswith("24 ratings of 1 case.")
    assert len(report.warnings) == 3


def test_original_run_is_used_and_named(lab, original_run, compare_ratings):
    lab.revise(original_run, PlannerSettings(policy="rational", priors=(9, 1)))
    lab.revise(original_run, PlannerSettings(policy="large", priors=(1, 2)))
    report = compare_ratings()
    assert (get_r(report), list(report.result.correlations)) == (compute_expected_r(original_run), ["rational"])
    assert f"café, run {original_run.id}" in build_view(report, str)["how"]
    assert f"café, run {original_run.id}" in build_view(report, str)["methods"]


def test_policies_scored_later_on_the_same_inputs_are_included(lab, original_run, compare_ratings):
    repeated = lab.ask(CASE, PlannerSettings(policy="large"))
    compared = lab.compare(original_run)
    case = compare_ratings().result.cases["café"]
    assert (case.run, case.policy_runs["large"], case.policy_runs["w2s"]) == (original_run.id, repeated.id, compared.id)


@pytest.mark.parametrize(
    ("case", "settings"),
    [
        (CASE, PlannerSettings(policy="rational", priors=(9, 1))),
        (Case(id="café", question=SALLY_STORY), PlannerSettings()),
    ],
)
def test_conflicting_originals_are_refused_unless_a_session_selects_one(
    lab, original_run, compare_ratings, case, settings
):
    other = lab.ask(case, settings)
    with pytest.raises(
        RefusalError, match=f'"café" names runs with different results: {original_run.id} and {other.id}'
    ):
        compare_ratings()
    assert get_r(compare_ratings(session=lab.sessions.create("Study", [original_run.id]))) == compute_expected_r(
        original_run
    )


def test_variant_is_used_by_id_and_reported_when_it_is_the_only_run(lab, original_run, compare_ratings):
    variant = lab.revise(original_run, PlannerSettings(policy="rational", priors=(9, 1)))
    by_id = compare_ratings([row.replace("café", variant.id) for row in ROWS])
    assert (get_r(by_id), by_id.warnings) == (compute_expected_r(variant), [])
    lab.delete(original_run)
    assert f"run {variant.id}, which is a variant" in compare_ratings().warnings[0]


def test_id_and_title_of_one_run_are_one_case(original_run, compare_ratings):
    report = compare_ratings([*ROWS[:8], *(row.replace("café", original_run.id) for row in ROWS[8:])])
    assert (get_r(report), list(report.result.cases)) == (compute_expected_r(original_run), ["café"])


def test_reliability_matches_spearman_brown_or_is_absent():
    def compute(ratings):
        return compute_reliability(csr_array(ratings.T), csr_array(np.ones_like(ratings.T)), lambda means: means)

    r = pearsonr(*RATINGS[:2, :, 0]).statistic
    assert compute(RATINGS[:2, :, 0].astype(float)) == pytest.approx(2 * r / (1 + r))
    assert compute(np.array([[1.0, 2, 4, 7], [7, 5, 2, 2]])) is None


def test_intervals_and_paired_tests_match_scipy_bootstrap_of_cases():
    rng = np.random.default_rng(1)
    people = rng.normal(size=(20, 1)) + rng.normal(0, 0.3, (20, 3))
    noise_levels = {"first": 0.5, "second": 0.7, "third": 1.5}
    models = {name: people + rng.normal(0, level, (20, 1)) for name, level in noise_levels.items()}
    flat_models = {name: values.ravel() for name, values in models.items()}
    correlations, tests = compare_models(flat_models, people.ravel(), np.arange(20).repeat(3))

    def compute_statistics(indices, axis=-1):
        shape = (*indices.shape[:-1], -1)
        first, second = (
            pearsonr(models[name][indices].reshape(shape), people[indices].reshape(shape), axis=-1).statistic
            for name in ("first", "second")
        )
        return np.array([first, first - second])

    expected = bootstrap((np.arange(20),), compute_statistics, method="percentile", rng=rng)
    intervals = np.transpose(expected.confidence_interval)
    differences = expected.bootstrap_distribution[1]
    assert [correlations["first"].r, tests[0].difference] == pytest.approx(compute_statistics(np.arange(20)))
    assert np.array([correlations["first"].interval, tests[0].interval]) == pytest.approx(intervals, abs=0.015)
    assert tests[0].p == pytest.approx(2 * min((differences < 0).mean(), (differences > 0).mean()), abs=0.03)
    low, middle, high = sorted(tests, key=lambda test: test.p)
    holm = np.maximum.accumulate([3 * low.p, 2 * middle.p, high.p]).clip(max=1)
    assert [low.adjusted_p, middle.adjusted_p, high.adjusted_p] == pytest.approx(holm)


def test_paired_test_uses_the_shared_points_and_finds_no_difference_between_proportional_models():
    rng = np.random.default_rng(0)
    people, model = rng.random((2, 12))
    partial_model = np.where(np.arange(12) < 4, np.nan, 7 * model + 1)
    correlations, (test,) = compare_models({"whole": model, "partial": partial_model}, people, np.arange(12))
    assert correlations["partial"].r == pytest.approx(pearsonr(model[4:], people[4:]).statistic)
    assert (correlations["partial"].points, test.difference, test.p) == (8, pytest.approx(0), 1)


def test_repeated_ratings_count_once_for_each_participant(original_run, compare_ratings):
    report = compare_ratings([*ROWS, ROWS[2], ROWS[2]])
    assert get_r(report) == compute_expected_r(original_run)
    assert 'Participant "p0" rates the same case, option and step on lines 4 and 26' in report.warnings[0]


def test_own_scorer_gives_the_posterior_of_the_model_that_it_imitates(lab, original_run, compare_ratings):
    def imitate_large(transcripts, progress):
        return lab.models(["large"], RATIONAL.models, transcripts, progress)["large"][0]

    report = compare_ratings(models=["large"], scorers={"mine": imitate_large})
    expected = np.exp(lab.ask(CASE, PlannerSettings(policy="large")).plan.inference.log_posterior)[2:6, 0]
    for model in ("large", "mine"):
        assert [point.models[model] for point in report.result.points] == pytest.approx(expected)
    view = build_view(report, str)
    assert view["table"][2][0] == "mine (user's own)"
    assert "imitate_large, scoring the actions" in view["methods"]


@pytest.mark.parametrize(
    ("scorers", "message"),
    [
        ({"mine": lambda transcripts, _: []}, "with the shape"),
        ({"mine": lambda transcripts, _: [[[np.nan]] * len(own.turns) for own in transcripts]}, "one log-probability"),
        ({"w2s": print}, "name of a built-in model"),
    ],
)
def test_invalid_scorer_is_refused(original_run, compare_ratings, scorers, message):
    with pytest.raises(RefusalError, match=message):
        compare_ratings(scorers=scorers)


def test_true_belief_lesion_predicts_the_real_location(lab, compare_ratings):
    lab.ask(Case(id="sally", question=SALLY_STORY))
    (point,) = compare_ratings(["p,sally,a,,90"], models=["w2s", "true-belief"]).result.points
    assert point.models == pytest.approx({"w2s": 1, "true-belief": 0}, abs=0.01)


def test_story_sweep_matches_revised_runs(lab, compare_ratings):
    names = ("first", "second", "third")
    runs = [lab.ask(CASE.model_copy(update={"id": name}), RATIONAL) for name in names]
    rows = [row.replace("café", name) for name in names for row in ROWS]
    sweep = compare_ratings(rows, sweep={"lapse": [0.01, 0.6]}).result.sweep
    parameters = ModelParameters(search=SearchParameters(lapse=0.6))
    revised = lab.revise(runs[0], PlannerSettings(policy="rational", parameters=parameters))
    assert sweep.correlations[""] == [compute_expected_r(runs[0]), compute_expected_r(revised)]
    with pytest.raises(RefusalError, match='"beta" has no effect'):
        compare_ratings(rows, sweep={"beta": [1, 2]})
