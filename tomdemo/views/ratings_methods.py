"""Text about a comparison with ratings: the models' names and sources, and its part of the methods paragraph."""

from collections import Counter
from itertools import islice

from tomdemo.records.ratings import (
    FITTED_MODEL,
    SPLIT_COUNT,
    Agreement,
    MeasureAgreement,
    RatedCase,
    Sweep,
    SweepValue,
    Target,
)
from tomdemo.views.formatting import format_count

TARGET_NAMES: dict[Target, str] = {
    "option": "the posterior probability of each option",
    "desire": "the posterior mean of each object's utility",
    "belief": "the posterior mean of the agent's initial belief",
}
_KIND_SUFFIXES = {"user": " (user's own)", "imported": " (imported)", "fitted": " (held out)"}


def format_model_label(agreement: Agreement, model: str) -> str:
    source = agreement.model_sources.get(model)
    return model + (_KIND_SUFFIXES.get(source.kind, "") if source else "")


def describe_model(agreement: Agreement, model: str) -> str:
    """Name the methods behind the model's predictions, over all the cases."""
    methods = [case.methods[model] for case in agreement.cases.values() if model in case.methods]
    if source := agreement.model_sources.get(model):
        methods.append(source.description)
    return "; ".join(dict.fromkeys(clause for method in methods for clause in method.split("; ")))


def describe_ratings(agreement: Agreement) -> str:
    """Return the number of ratings that the points use and, for one measure, how they were scaled."""
    rating_count = sum(map(_count_ratings, agreement.measures.values()))
    counts = f"{format_count(rating_count, 'rating')} of {format_count(len(agreement.cases), 'case')}"
    if agreement.other_measures:
        return f"{counts}. The measures are {', '.join(agreement.measures)}."
    return f"{counts}. People's value is their {agreement.scale}."


def describe_runs(agreement: Agreement, limit: int | None = None) -> str:
    """Return a sentence that names the run of each of the first `limit` cases."""
    entries = [f"{name}, {_describe_run(case)}" for name, case in islice(agreement.cases.items(), limit)]
    if omitted_count := len(agreement.cases) - len(entries):
        entries.append(f"and {omitted_count:,} more in the methods paragraph")
    return f"Runs compared: {'; '.join(entries)}."


def describe_sweep(sweep: Sweep) -> str:
    values = {name: dict.fromkeys(setting[name] for setting in sweep.settings) for name in sweep.settings[0]}
    ranges = "; ".join(f"{name} {', '.join(map(format_value, own))}" for name, own in values.items())
    index, count = Counter(fold.setting_index for fold in sweep.folds).most_common(1)[0]
    return (
        f"The model {sweep.model} was run at {len(sweep.settings):,} settings ({ranges}). In {len(sweep.folds)}-fold "
        "cross-validation by case, each fold was predicted by the setting with the highest r on the other folds, "
        f"summed over the measures. {count} of the folds selected {format_setting(sweep.settings[index])}. The r of "
        f'"{FITTED_MODEL}" is over those held-out predictions, and its interval does not repeat the selection.'
    )


def describe_comparison(agreement: Agreement) -> str:
    """Return the sentences on the data, the models and the statistics."""
    measures = agreement.measures.values()
    sentences = list(map(_describe_measure, measures))
    sentences += (
        f'The model "{model}": {describe_model(agreement, model).rstrip(".")}.' for model in agreement.model_names
    )
    if agreement.sweep:
        sentences.append(describe_sweep(agreement.sweep))
    sentences.append(
        "Agreement is Pearson's r over the points, with a 95% percentile interval from "
        f"{agreement.resample_count:,} bootstrap resamples."
    )
    if any(measure.paired_tests for measure in measures):
        sentences.append(
            "Two models were compared by the difference in r on the same resamples of the points that both predict. "
            "The two-sided p is twice the smaller tail of that distribution about 0, and was adjusted by Holm's method "
            "over each measure's pairs."
        )
    if any(measure.reliability for measure in measures):
        sentences.append(
            f"Reliability is the mean r between {SPLIT_COUNT} random halves of the participants, with the "
            "Spearman–Brown correction, and the noise ceiling is its square root."
        )
    return " ".join([*sentences, *agreement.warnings, describe_runs(agreement)])


def format_setting(setting: dict[str, SweepValue]) -> str:
    return ", ".join(f"{name} {format_value(value)}" for name, value in setting.items())


def format_value(value: SweepValue) -> str:
    return value if isinstance(value, str) else f"{value:g}"


def _describe_measure(measure: MeasureAgreement) -> str:
    subject = f'The measure "{measure.measure}"' if measure.measure else "The file"
    raters = f" by {format_count(measure.participant_count, 'participant')}" if measure.participant_count else ""
    reliability = ""
    if measure.reliability:
        reliability = f" Reliability is {measure.reliability:.2f}, and the noise ceiling {measure.noise_ceiling:.2f}."
    return (
        f"{subject} has {format_count(_count_ratings(measure), 'rating')}{raters} at "
        f"{format_count(len(measure.points), 'point')}, each an option of a case at a step. People's value is their "
        f"{measure.scale}, and tomdemo's models predict it by {TARGET_NAMES[measure.target]}. The bootstrap resamples "
        f"{measure.resampled}.{reliability}"
    )


def _count_ratings(measure: MeasureAgreement) -> int:
    return measure.used_rating_count or sum(point.raters for point in measure.points)


def _describe_run(case: RatedCase) -> str:
    other_ids = ", ".join(dict.fromkeys(case.policy_runs.values()))
    return f"run {case.run} (further policies from {other_ids})" if other_ids else f"run {case.run}"
