"""Solve a problem: score its factors, combine the scores into each policy, and filter a posterior for each."""

from collections.abc import Sequence

import numpy as np

from tomdemo.errors import RefusalError
from tomdemo.inference.filter import Filter
from tomdemo.inference.landmarks import compute_means, compute_option_likelihoods, compute_sequence_log_weights
from tomdemo.inference.policies import compute_log_likelihood, get_exponents, list_usable_policies
from tomdemo.inference.scoring import ScoreCache
from tomdemo.inference.transcripts import Floats
from tomdemo.progress import Progress, ignore_progress
from tomdemo.records.grid_result import GridResult
from tomdemo.records.plan import Inference, Method, Plan, PlannerSettings, Policy
from tomdemo.records.problem import Problem, Segment

_FACTOR_NAMES = {"choice": "telling someone a place or moving a thing", "sequence": "free-text actions"}


def solve_plan(
    plan: Plan, cache: ScoreCache, also: Sequence[Policy] = (), progress: Progress = ignore_progress
) -> Plan:
    """Return `plan` with a posterior under its policy, each usable policy in `also`, and any that `cache` allows."""
    if plan.declined:
        return plan
    settings = plan.settings
    priors = get_priors(settings, len(plan.options))
    check_policy(settings.policy, plan.problem)
    cache.fill([plan.model_problem], [settings.policy, *also], progress)
    problem, models = cache.attach_scores(plan.model_problem)
    if plan.grid:
        grid, scored = _score_grid(plan, plan.grid, problem, also)
        plan, problem = plan.model_copy(update={"grid": grid}), plan.problem
    else:
        scored = {
            method: [_compute_likelihoods(segment, method, settings, len(priors)) for segment in problem.segments]
            for method in _list_scored_methods(problem)
        }
    filters = [_build_filter(problem, segment, priors, settings) for segment in problem.segments]
    inferences = {
        method: _mix_readings(_filter_segments(problem, filters, likelihoods), problem, plan.is_least)
        for method, likelihoods in scored.items()
    }
    plan = plan.model_copy(update={"problem": problem, "models": models, "inferences": inferences})
    totals = scored[plan.method][-1] + (problem.frame_log_likelihoods or 0)
    influence = filters[-1].compute_influence(np.asarray(totals), *plan.contenders)
    return plan.model_copy(update={"influence": influence.tolist()})


def get_priors(settings: PlannerSettings, hypothesis_count: int) -> Floats:
    priors = np.array(settings.priors or [1.0] * hypothesis_count)
    if len(priors) != hypothesis_count:
        raise RefusalError(f"There are {hypothesis_count} hypotheses but {len(priors)} priors.")
    return priors


def check_policy(policy: Policy, problem: Problem) -> None:
    for kind in problem.kinds:
        if policy not in list_usable_policies([kind]):
            usable = ", ".join(list_usable_policies(problem.kinds))
            raise RefusalError(f"The {policy} policy cannot score {_FACTOR_NAMES[kind]}. Use {usable}.")


def _score_grid(
    plan: Plan, grid: GridResult, landmark_problem: Problem, also: Sequence[Policy]
) -> tuple[GridResult, dict[Method, list[Floats]]]:
    """Return `grid` with each scored policy's means, and each policy's log-likelihoods [segment][step, option]."""
    settings = plan.settings
    landmarks = grid.landmarks.model_copy(update={"problem": landmark_problem})
    means = {"rational": grid.means["rational"]}
    scored: dict[Method, list[Floats]] = {
        "rational": [_compute_likelihoods(plan.problem.segments[0], "rational", settings, len(plan.options))]
    }
    for method in _list_scored_methods(landmark_problem) if landmark_problem.factors else (settings.policy, *also):
        if method not in ("rational", "tracking"):
            log_weights = compute_sequence_log_weights(landmarks, method, settings.strength)
            scored[method] = [compute_option_likelihoods(landmarks, log_weights)]
            means[method] = compute_means(landmarks, log_weights)
    return grid.model_copy(update={"landmarks": landmarks, "means": means}), scored


def _list_scored_methods(problem: Problem) -> list[Method]:
    factor = next((factor for segment in problem.segments for factor in segment.factors), None)
    if factor is None:
        return ["tracking"]
    return [p for p in list_usable_policies(problem.kinds) if get_exponents(p).keys() <= factor.scores.keys()]


def _build_filter(problem: Problem, segment: Segment, priors: Floats, settings: PlannerSettings) -> Filter:
    contradicted = np.zeros((segment.last_step + 1, len(priors)), bool)
    for step, hypotheses in segment.refutations.items():
        contradicted[step, list(hypotheses)] = True
    drifts = np.zeros(segment.last_step)
    drifts[[factor.step - 1 for factor in segment.factors if factor.kind == "search" and not factor.given]] = (
        settings.drift
    )
    return Filter(priors, problem.goals, contradicted, drifts, settings.parameters.search.persistence)


def _compute_likelihoods(segment: Segment, method: Method, settings: PlannerSettings, hypothesis_count: int) -> Floats:
    """Return log-likelihoods [step, hypothesis]. A step with no factor has zeros."""
    likelihoods = np.zeros((segment.last_step, hypothesis_count))
    if method != "tracking":
        for factor in segment.factors:
            likelihoods[factor.step - 1] += compute_log_likelihood(factor, method, settings.strength)
    return likelihoods


def _mix_readings(inference: Inference, problem: Problem, is_least: bool) -> Inference:
    """Mix in `problem.misreading`. It is over answers, which are the posterior's reciprocals if `is_least`."""
    if problem.misreading is None:
        return inference

    def convert(log_values: Floats) -> Floats:
        converted = -log_values if is_least else log_values
        normalised: Floats = converted - np.logaddexp.reduce(converted, axis=1, keepdims=True)
        return normalised

    misreading = np.array(problem.misreading)
    reading_probability = np.maximum(1 - misreading.sum(axis=1, keepdims=True), 1e-12)
    mixed = reading_probability * np.exp(convert(np.array(inference.log_posterior))) + misreading
    log_posterior = convert(np.log(np.maximum(mixed, 1e-300))).tolist()
    return inference.model_copy(
        update={"log_posterior": log_posterior, "unmixed_log_posterior": inference.log_posterior}
    )


def _filter_segments(problem: Problem, filters: Sequence[Filter], likelihoods: Sequence[Floats]) -> Inference:
    """Take each step's row from the first segment that reaches it, and multiply it by the tracker's fit.

    A problem with frame factors has one segment.
    """
    log_fits = np.log(problem.fits)
    log_posterior = np.empty_like(log_fits)
    log_likelihood = np.empty_like(log_fits[1:])
    for segment_filter, segment_likelihoods in reversed(list(zip(filters, likelihoods, strict=True))):
        totals = segment_likelihoods + (problem.frame_log_likelihoods or 0)
        log_posterior[: len(segment_likelihoods) + 1] = segment_filter.compute_posterior(np.asarray(totals))
        log_likelihood[: len(segment_likelihoods)] = segment_likelihoods
    log_posterior += log_fits
    log_posterior -= np.logaddexp.reduce(log_posterior, axis=1, keepdims=True)
    return Inference(log_likelihood=log_likelihood.tolist(), log_posterior=log_posterior.tolist())
