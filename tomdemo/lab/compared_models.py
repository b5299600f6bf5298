"""Each model's predictions at the rated points: the runs' own policies, named variants, and users' scorers."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cache

import numpy as np
import pandas as pd

from tomdemo.errors import LimitError, RefusalError
from tomdemo.evaluation.sweeps import Setting, apply_setting
from tomdemo.evaluation.user_scorers import UserScorer
from tomdemo.inference.engine import solve_plan
from tomdemo.inference.policies import POLICIES, list_usable_policies
from tomdemo.inference.scoring import ScoreCache
from tomdemo.inference.transcripts import Floats
from tomdemo.lab.variants import recompile_plan
from tomdemo.progress import Progress, iterate_with_progress
from tomdemo.records.parameters import GRID_MODELS, GridParameters, get_grid_model_name
from tomdemo.records.plan import Plan, PlannerSettings
from tomdemo.records.ratings import MODEL_NAMES, ModelSource, RatedCase
from tomdemo.records.run import Run
from tomdemo.views.plan_formatting import describe_method
from tomdemo.world.grid.observer import infer_grid

SolvePlan = Callable[[Plan, Plan, Progress], Plan]
"""Solves a plan with the scores that a parent plan holds, and the language models for any others."""
_STORY_LESIONS = {
    "no-cost": "A lesion with no discount on a place in another room",
    "true-belief": "A lesion in which claims about beliefs are judged against the truth",
}


@dataclass(frozen=True)
class _Estimates:
    """One case's `posterior` [step][option] and, on a grid, `means` [step][quantity]."""

    posterior: list[list[float]] | Floats
    means: list[list[float]] | Mapping[int, list[float]]


class ModelPredictor:
    """`points` is as in `RatingStudy`. A model's name is a key of `scorers`, or one of `MODEL_NAMES`."""

    def __init__(
        self,
        cases: Mapping[str, RatedCase],
        points: pd.DataFrame,
        scorers: Mapping[str, UserScorer],
        load_run: Callable[[str], Run],
        solve: SolvePlan,
    ) -> None:
        self._cases = cases
        self._point_count = len(points)
        self._points_by_case = {
            name: list(group[["target", "step", "quantity_index"]].itertuples())
            for name, group in points.groupby("case")
        }
        self._scorers = scorers
        self._load_run = cache(load_run)
        self._solve = solve
        self._scored_plans: dict[tuple[str, str], Plan] = {}
        self._descriptions: dict[str, dict[str, None]] = {}
        self.notes: dict[str, str] = {}

    def list_default_models(self) -> list[str]:
        """Return the policies that the runs hold. On a grid, the named variants stand for the exact planner."""
        names: list[str] = []
        for case in map(self._cases.__getitem__, self._points_by_case):
            policies = list(case.posteriors)
            if case.grid:
                names += GRID_MODELS
                if get_grid_model_name(self._load_run(case.run).plan.settings.parameters.grid):
                    policies.remove("rational")
            names += policies
        return list(dict.fromkeys(names))

    def predict(self, model: str, progress: Progress, setting: Setting | None = None) -> Floats:
        """Return the model's value at each point, or NaN for a case that it does not apply to.

        `setting` has the values of a sweep's parameters, which replace the model's own.
        """
        if model not in (*self._scorers, *MODEL_NAMES):
            raise RefusalError(f'There is no model "{model[:80]}". Choose among {", ".join(MODEL_NAMES)}.')
        values = np.full(self._point_count, np.nan)
        for name, case_progress in iterate_with_progress(list(self._points_by_case), f"{model}: case", progress):
            try:
                estimates = self._estimate_case(model, name, setting, case_progress)
            except LimitError as error:
                if setting:
                    raise
                self.notes.setdefault(model, f'{model} cannot be solved on "{name}". {error}')
                continue
            if estimates is None:
                continue
            for index, target, step, quantity_index in self._points_by_case[name]:
                values[index] = (estimates.posterior if target == "option" else estimates.means)[step][quantity_index]
        return values

    def describe_sources(self) -> dict[str, ModelSource]:
        """Return the source of each model that `predict` has had to compute."""
        return {
            model: ModelSource(kind="user" if model in self._scorers else "computed", description=". ".join(texts))
            for model, texts in self._descriptions.items()
        }

    def _estimate_case(self, model: str, name: str, setting: Setting | None, progress: Progress) -> _Estimates | None:
        case = self._cases[name]
        if model in case.posteriors and not setting:
            return _Estimates(case.posteriors[model], case.grid_means.get(model, []))
        parent = self._scored_plans.get((model, name)) or self._load_run(case.policy_runs.get(model, case.run)).result
        if not isinstance(parent, Plan) or (settings := self._select_settings(model, parent)) is None:
            return None
        if setting:
            settings = apply_setting(settings, setting, case.grid is not None)
        is_final_estimate = all(
            target != "option" and step == case.last_step for _, target, step, _ in self._points_by_case[name]
        )
        if case.grid and settings.policy == "rational" and is_final_estimate:
            estimate = infer_grid(case.grid, settings.parameters.grid)
            beliefs = (value for belief in estimate.initial_beliefs.values() for value in belief.values())
            estimates = _Estimates([], {case.last_step: [*estimate.desires.values(), *beliefs]})
            plan = parent.model_copy(update={"settings": settings})
        else:
            plan = recompile_plan(parent, settings)
            if plan.declined:
                return None
            if scorer := self._scorers.get(model):
                plan = solve_plan(plan, ScoreCache(scorer, settings.models), (), progress)
            else:
                plan = self._solve(plan, parent, progress)
            if model in POLICIES and not setting:
                self._scored_plans[model, name] = plan
            means = plan.grid.means[plan.method] if plan.grid else []
            estimates = _Estimates(np.exp(plan.inference.log_posterior), means)
        if not setting:
            self._descriptions.setdefault(model, {})[self._describe_model(model, plan)] = None
        return estimates

    def _select_settings(self, model: str, plan: Plan) -> PlannerSettings | None:
        """Return the settings under which `plan` is the model's, or None if the model does not apply to it."""
        settings = plan.settings
        policies = list_usable_policies(plan.problem.kinds)
        if model in self._scorers:
            return settings.model_copy(update={"policy": "large"})  # The policy that has one model and no exponent.
        if model in policies:
            return settings.model_copy(update={"policy": model})
        changes: dict[str, object]
        if plan.grid:
            changes = {"grid": GRID_MODELS[model]} if model in GRID_MODELS else {}
        else:
            changes = _select_story_lesion(model, plan) if "rational" in policies else {}
        parameters = settings.parameters.model_copy(update=changes)
        return settings.model_copy(update={"policy": "rational", "parameters": parameters}) if changes else None

    def _describe_model(self, model: str, plan: Plan) -> str:
        if scorer := self._scorers.get(model):
            if not plan.model_problem.factors:
                return "Where no action is scored, the user's policy is not called, and the prediction is tomdemo's"
            steps = "choices between landmarks" if plan.grid else "actions"
            return f"The user's own policy, the Python callable {scorer.qualified_name}, scoring the {steps}"
        description = describe_method(plan)
        if plan.grid and plan.method == "rational":
            origin = "; the parameters were chosen on 31 trials of Baker et al. (2017)" if model == "default" else ""
            return f"{description}; {_format_parameters(plan.settings.parameters.grid)}{origin}"
        return f"{_STORY_LESIONS[model]}. {description}" if model in _STORY_LESIONS else description


def _select_story_lesion(model: str, plan: Plan) -> dict[str, object]:
    """Return the fields of `ModelParameters` that the lesion `model` replaces, or none if it is not a lesion."""
    if model == "no-cost":
        return {"search": plan.settings.parameters.search.model_copy(update={"other_room_weight": 1.0})}
    if model == "true-belief" and "search" not in plan.problem.kinds:  # A searcher's beliefs are not tracked.
        return {"tracking": plan.settings.parameters.tracking.model_copy(update={"true_beliefs": True})}
    return {}


def _format_parameters(parameters: GridParameters) -> str:
    return ", ".join(f"{name.replace('_', ' ')} {value}" for name, value in parameters)
