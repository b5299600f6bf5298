"""Which of the planner's settings have an effect on a problem."""

from collections.abc import Collection
from typing import Literal

from tomdemo.errors import RefusalError
from tomdemo.records.plan import PlannerSettings
from tomdemo.records.problem import Problem

SettingName = Literal["policy", "strength", "drift"]
_DEFAULTS = PlannerSettings()
_REASONS: dict[SettingName, str] = {
    "policy": "the answer follows from tracking beliefs, and no action is scored",
    "strength": "it is the exponent of the w2s policy, which scores nothing here",
    "drift": "it moves probability between beliefs about one goal during a search, and there are none here",
}


def list_unused_settings(problem: Problem, policies: Collection[str]) -> list[SettingName]:
    """Return the settings that cannot change the result of `problem` under any of `policies`."""
    is_unused: dict[SettingName, bool] = {
        "policy": not problem.kinds,
        "strength": not problem.kinds or "w2s" not in policies,
        "drift": "search" not in problem.kinds or len(set(problem.goals)) == len(problem.goals),
    }
    return [name for name, value in is_unused.items() if value]


def check_settings(settings: PlannerSettings, unused_names: Collection[SettingName]) -> None:
    """Refuse a setting in `unused_names` that is not at its default.

    The `rational` policy asks that no language model scores an action, which holds for tracking too.
    """
    for name in unused_names:
        value = getattr(settings, name)
        if value not in (getattr(_DEFAULTS, name), "rational"):
            raise RefusalError(f"The setting {name} = {value} does not apply: {_REASONS[name]}.")


def reset_unused_settings(settings: PlannerSettings, problem: Problem) -> PlannerSettings:
    """Return the settings that a variant inherits. Those that have no effect on its `problem` take their defaults."""
    unused_names = list_unused_settings(problem, [settings.policy])
    defaults: dict[str, object] = {
        name: getattr(_DEFAULTS, name) for name in unused_names if getattr(settings, name) != "rational"
    }
    return settings.model_copy(update=defaults)
