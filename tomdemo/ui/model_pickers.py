"""The dropdowns that select models. They accept only the names that a restricted `ModelPool` resolves."""

import os
import re
from collections.abc import Callable, Collection, Sequence
from typing import Any

import gradio as gr

from tomdemo.errors import RefusalError
from tomdemo.lab import Lab
from tomdemo.paths import MODELS_DIRECTORY
from tomdemo.records.plan import ModelChoice, Plan
from tomdemo.records.problem import FactorKind
from tomdemo.records.video import NO_STEERING
from tomdemo.ui.jobs import LISTENER_OPTIONS
from tomdemo.ui.navigation import find_enclosing_tab

_FIELD_LABELS = {
    "large": ("Large model", "Or type a Hugging Face name."),
    "expert": ("Expert that redirects it", "Shipped, or from the Train tab."),
    "solo": ("Expert on its own", "For the expert and logit policies."),
    "tuned_large": ("Directly tuned large model", "For the tuned-large policy."),
}
_DEFAULT_PERCEIVER_LABEL = "The action recogniser and the image matcher"


class ModelPickers:
    """With `follows_preset`, a change of preset resets the dropdowns. Otherwise their owner sets them from a plan."""

    def __init__(self, lab: Lab, follows_preset: bool = False) -> None:
        self._lab = lab
        with gr.Row():
            self.dropdowns = [
                gr.Dropdown(self._list_choices(field), label=label, info=info, allow_custom_value=True)
                for field, (label, info) in _FIELD_LABELS.items()
            ]
        _refresh_on_tab_select(
            lab, self.dropdowns, lambda: list(map(self._list_choices, _FIELD_LABELS)), follows_preset
        )

    def get_values(self, plan: Plan | None) -> list[str]:
        """Return a name for each dropdown. A plan from another preset gives the large model that it used."""
        used_names = {}
        if plan and (large_model := next((model for model in plan.scoring_models if model.role == "large"), None)):
            used_names["large"] = large_model.name.removeprefix(f"{self._lab.models.local_models_directory}{os.sep}")
        selected_names = plan.settings.models.model_dump(exclude_none=True) if plan else {}
        return [(self._lab.models.defaults | used_names | selected_names)[field] for field in _FIELD_LABELS]

    def list_applicable(self, kinds: Collection[FactorKind]) -> list[bool]:
        """Return, for each dropdown, whether its model can score any of `kinds`. The experts are for searches."""
        return [bool(kinds) if field == "large" else "search" in kinds for field in _FIELD_LABELS]

    def parse_selection(self, names: Sequence[str], plan: Plan | None = None) -> ModelChoice:
        """Return the plan's `ModelChoice`, or the default, updated with those `names` that differ from it."""
        changes = {
            field: name
            for field, name, current_name in zip(_FIELD_LABELS, names, self.get_values(plan), strict=True)
            if name != current_name
        }
        for field, name in changes.items():
            if field == "large":
                self._lab.models.resolve_model_name(name)
            elif name not in self._list_choices(field):
                raise RefusalError(f'There is no expert called "{name}". Choose one from the list.')
        return (plan.settings.models if plan else ModelChoice()).model_copy(update=changes)

    def _list_choices(self, field: str) -> list[str]:
        pool = self._lab.models
        if field == "large":
            return [pool.defaults[field], *pool.defaults["other_large"], *pool.list_local_models()]
        return [pool.defaults[field], *pool.list_trained_experts()]


class VideoPickers:
    """`none_label` is the label of the choice that selects no calibration."""

    def __init__(self, lab: Lab, none_label: str, label: str = "Calibration") -> None:
        self._lab = lab
        self._none_choice = (none_label, NO_STEERING)
        with gr.Row():
            self.dropdowns = [
                gr.Dropdown(
                    self._list_models(),
                    label="Video model",
                    info="Or type a Hugging Face name.",
                    allow_custom_value=True,
                ),
                gr.Dropdown(self._list_choices(), label=label, info="Shipped, or made here.", allow_custom_value=True),
            ]
        _refresh_on_tab_select(lab, self.dropdowns, lambda: [self._list_models(), self._list_choices()])

    def parse_selection(self, model: str, calibration: str) -> tuple[str, str | None]:
        """Return (model, calibration). The default calibration, which only the default model accepts, is None."""
        if calibration not in dict(self._list_choices()).values():
            raise RefusalError(f'There is no calibration called "{calibration}". Choose one from the list.')
        self._lab.models.resolve_model_name(model)
        return model, None if calibration == self._lab.models.defaults["steering"] else calibration

    def _list_models(self) -> list[str]:
        pool = self._lab.models
        return [pool.defaults["video"], *pool.defaults["other_video"], *pool.list_local_models()]

    def _list_choices(self) -> list[tuple[str, str]]:
        pool = self._lab.models
        names = dict.fromkeys([pool.defaults["steering"], *pool.list_calibrations()])
        return [*((name, name) for name in names), self._none_choice]


class PerceiverPicker:
    def __init__(self, lab: Lab) -> None:
        self._lab = lab
        self.dropdown = gr.Dropdown(
            self._list_choices(),
            label="Perceiver",
            info="The model that names the planner's events. Or type a Hugging Face name.",
            allow_custom_value=True,
        )
        _refresh_on_tab_select(lab, [self.dropdown], lambda: [self._list_choices()])

    def parse_selection(self, name: str) -> str | None:
        """Return `VideoSettings.perceiver`, which is None for the default."""
        if name == self._list_choices()[0]:
            return None
        self._lab.models.resolve_model_name(name)
        return name

    def _list_choices(self) -> list[str]:
        defaults = self._lab.models.defaults
        names = [defaults["perceiver"] or _DEFAULT_PERCEIVER_LABEL, defaults["video"], *defaults["other_perceivers"]]
        return list(dict.fromkeys([*names, *self._lab.models.list_local_models()]))


def _refresh_on_tab_select(
    lab: Lab,
    dropdowns: Sequence[gr.Dropdown],
    list_choices: Callable[[], Sequence[Sequence[Any]]],
    follows_preset: bool = True,
) -> None:
    """Update each dropdown's choices. With `follows_preset`, select the first ones if the preset has changed."""

    def get_preset_index() -> str:
        return str(lab.models.list_preset_names().index(lab.models.preset_name))  # A name may be a private path.

    initial_index = get_preset_index()
    shown_index = gr.Textbox(initial_index, visible=False)

    def refresh_dropdowns(index: str | None) -> list[Any]:
        updates = [gr.update(choices=choices) for choices in list_choices()]
        if follows_preset and (index or initial_index) != get_preset_index():
            for update in updates:
                first_choice = update["choices"][0]
                update["value"] = first_choice if isinstance(first_choice, str) else first_choice[1]
        return [get_preset_index(), *updates]

    find_enclosing_tab(dropdowns[0]).select(
        refresh_dropdowns, shown_index, [shown_index, *dropdowns], **LISTENER_OPTIONS
    )


def validate_directory_name(name: str) -> str:
    """Return `name` if it is valid for a new expert or calibration, or raise a `RefusalError`."""
    if not re.fullmatch(r"[\w-]{1,60}", name) or name == NO_STEERING or (MODELS_DIRECTORY / name).exists():
        raise RefusalError(
            f'Name must be 1 to 60 letters, digits or hyphens that no shipped model uses, not "{name[:80]}".'
        )
    return name
