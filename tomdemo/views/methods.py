"""The description of a run's models and settings, for a paper's methods section."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from tomdemo.inference.applicability import list_unused_settings
from tomdemo.records.base import ModelInfo, walk_values
from tomdemo.records.parameters import SearchParameters
from tomdemo.records.plan import Plan
from tomdemo.records.ratings import Agreement
from tomdemo.records.run import Run
from tomdemo.views.ratings_methods import describe_comparison

_SETTINGS_ATTRIBUTES = ("settings", "benchmark")


def format_methods_paragraph(run: Run, method: str) -> str:
    release = f"tomdemo {run.release}" if run.release else "tomdemo"
    parts = [f"Run {run.id} was made with {release} on {run.created:%Y-%m-%d}.", f"Method: {method.rstrip('.')}."]
    if isinstance(run.result, Agreement):
        parts.append(describe_comparison(run.result))
    if models := list(dict.fromkeys(value for value in walk_values(run.result) if isinstance(value, ModelInfo))):
        parts.append(f"Models: {'; '.join(map(_describe_model, models))}.")
    scenario = run.result.scenario if isinstance(run.result, Plan) else None
    if scenario and scenario.reason:
        parts.append(f"The {scenario.parser} parser was selected because {scenario.reason}.")
    video_settings = scenario.timeline_footage.settings if scenario and scenario.timeline_footage else None
    for settings in filter(None, (*(getattr(run.result, name, None) for name in _SETTINGS_ATTRIBUTES), video_settings)):
        values = settings.model_dump(mode="json", exclude_none=True, exclude=_build_exclusions(run))
        if description := ", ".join(_flatten_settings(values)):
            parts.append(f"Settings: {description}.")
    if steered := getattr(run.result, "steered", None):
        description = ", ".join(_flatten_settings(steered.steering.model_dump(mode="json", exclude_none=True)))
        parts.append(f"Steering: calibration {steered.calibration} (digest {steered.digest}), {description}.")
    if scenario and scenario.agreement is not None:
        parts.append("The text's events were settled by a vote among several readings, sampled with fixed seeds.")
    if scenario and scenario.uncertainty:
        parts.append(
            f"The posterior is a mixture: this reading has weight {scenario.uncertainty.probability:.3f}, and the rest "
            "goes to other readings, scored by the rational policy, and to the prior."
        )
    parts.append("Answers are scored or decoded greedily. Noise and resampling use seed 0 unless one is named.")
    return " ".join(parts)


def _build_exclusions(run: Run) -> dict[str, Any]:
    """Return the fields of `PlannerSettings` that had no effect on a single case's result, as pydantic's `exclude`."""
    plan = run.result
    if not isinstance(plan, Plan):
        return {}
    kinds = plan.problem.kinds
    is_rational = plan.method == "rational"
    is_used = {"search": is_rational and "search" in kinds, "choice": is_rational and "choice" in kinds}
    is_used |= {"sequence": "sequence" in kinds, "tracking": any(min(fit) < 1 for fit in plan.problem.fits)}
    is_used["frames"] = bool(plan.scenario.footage and plan.scenario.footage.evidence)
    is_used |= {"grid": plan.grid is not None, "tracking": is_used["tracking"] and plan.grid is None}
    parameters: dict[str, Any] = {name: True for name, value in is_used.items() if not value}
    if "search" in parameters and any(segment.refutations for segment in plan.problem.segments):
        parameters["search"] = SearchParameters.model_fields.keys() - {"persistence"}
    return dict.fromkeys(list_unused_settings(plan.problem, [plan.method]), True) | {"parameters": parameters}


def _describe_model(model: ModelInfo) -> str:
    adapter = f", with the adapter {model.adapter} (digest {model.adapter_digest})" if model.adapter else ""
    name = _strip_directory(model.name)
    return f"{model.role}, {name} at revision {model.revision}{adapter}, in {model.dtype} on {model.device}"


def _flatten_settings(settings: dict[str, object]) -> Iterator[str]:
    for name, value in settings.items():
        if isinstance(value, dict):
            prefix = f"{name} " if name in ("matching", "other") else ""
            yield from (prefix + text for text in _flatten_settings(value))
        else:
            yield f"{name.replace('_', ' ')} {_strip_directory(value) if isinstance(value, str) else json.dumps(value)}"


def _strip_directory(name: str) -> str:
    """Reduce an absolute path to its base name, because the paragraph is exported."""
    return Path(name).name if Path(name).is_absolute() else name
