"""The controls that revise the displayed plan."""

from typing import Any

import gradio as gr

from tomdemo.errors import RefusalError
from tomdemo.inference.applicability import list_unused_settings
from tomdemo.inference.policies import list_usable_policies
from tomdemo.lab import Lab
from tomdemo.progress import Progress
from tomdemo.records.plan import Plan, PlannerSettings
from tomdemo.records.run import Run
from tomdemo.ui.inputs import build_choices, create_number_input
from tomdemo.ui.jobs import Updates
from tomdemo.ui.model_pickers import ModelPickers
from tomdemo.views.formatting import POLICY_NAMES

POLICY_CHOICES = build_choices(POLICY_NAMES)


class PlannerControls:
    def __init__(self, lab: Lab) -> None:
        self._lab = lab
        with gr.Column(visible="hidden", elem_id="explore") as self.container:
            with gr.Row(equal_height=True, elem_id="live"):
                self._policy = gr.Dropdown(POLICY_CHOICES, label="Policy", filterable=False)
                self._strength = gr.Slider(0, 3, 1, step=0.05, label="Redirection strength", buttons=[], scale=2)
                self.compare_button = gr.Button("Compare policies")
                self.retell_button = gr.Button("Retell in five themes", elem_classes="symbolic")
            with gr.Accordion("Priors, hypotheses and models", open=False):
                with gr.Row():
                    self._priors = gr.Textbox(
                        label="Priors", info="A weight for each option, such as 3, 1. Press Enter."
                    )
                    self._drift = create_number_input(
                        PlannerSettings,
                        "drift",
                        "Drift",
                        info="Chance at each step that a belief is redrawn.",
                        step=0.05,
                    )
                    self.hypothesis_input = gr.Textbox(
                        label="Add a hypothesis",
                        info="Word it like the other options. Press Enter.",
                    )
                with gr.Row(elem_classes="symbolic"):
                    self.goals_button = gr.Button("Ask about all goals")
                    self.places_button = gr.Button("Ask about all places where they may think it is")
                self._model_pickers = ModelPickers(lab)
        self.inputs: list[Any] = [
            self._policy,
            self._strength,
            self._priors,
            self._drift,
            *self._model_pickers.dropdowns,
        ]
        self.change_events = [
            self._strength.release,
            *(event for control in (self._priors, self._drift) for event in (control.submit, control.blur)),
            *(dropdown.input for dropdown in (self._policy, *self._model_pickers.dropdowns)),
        ]

    def get_props(self, run: Run) -> Updates:
        """Return the props with which each of `inputs` displays `run`, or nothing if it is not an answered plan.

        An input that cannot affect the plan is disabled, and only the policies that can score it are offered.
        """
        if not isinstance(run.result, Plan) or run.declined:
            return {}
        plan = run.result
        settings = plan.settings
        kinds = plan.problem.kinds
        priors = ", ".join(f"{weight:g}" for weight in settings.priors or [1] * len(run.probabilities))
        values = [settings.policy, settings.strength, priors, settings.drift, *self._model_pickers.get_values(plan)]
        props: Updates = {control: {"value": value} for control, value in zip(self.inputs, values, strict=True)}
        props[self._policy]["choices"] = [(POLICY_NAMES[policy], policy) for policy in list_usable_policies(kinds)]
        unused_names = list_unused_settings(plan.problem, [settings.policy])
        for name, control in (("policy", self._policy), ("strength", self._strength), ("drift", self._drift)):
            props[control]["interactive"] = name not in unused_names
        pickers = self._model_pickers
        for dropdown, is_applicable in zip(
            pickers.dropdowns, pickers.list_applicable(plan.model_problem.kinds), strict=True
        ):
            props[dropdown]["interactive"] = is_applicable
        return props

    def get_button_updates(self, run: Run) -> Updates:
        """Disable the comparison of policies if `run` has no action for them to score."""
        has_factors = isinstance(run.result, Plan) and bool(run.result.problem.kinds)
        return {self.compare_button: gr.update(interactive=has_factors)}

    def revise_run(self, run: Run, changes: Updates, progress: Progress) -> Run:
        """Plan again with `changes`, which maps some of `inputs` to their new values."""
        plan = run.plan
        fields = {self._policy: "policy", self._strength: "strength", self._drift: "drift"}
        values = dict(plan.settings) | {
            field: changes[control] for control, field in fields.items() if control in changes
        }
        model_names = [
            changes.get(control, name)
            for control, name in zip(self._model_pickers.dropdowns, self._model_pickers.get_values(plan), strict=True)
        ]
        values["models"] = self._model_pickers.parse_selection(model_names, plan)
        if self._priors in changes:
            values["priors"] = _parse_priors(changes[self._priors], len(run.probabilities))
        settings = PlannerSettings.model_validate(values)
        return run if settings == plan.settings else self._lab.revise(run, settings, progress=progress)


def _parse_priors(text: str, option_count: int) -> tuple[float, ...] | None:
    """Return the weights in `text`, or None for the default of equal weights."""
    error = RefusalError(
        f'Priors must be {option_count} numbers from 1e-9 to 1e9, one for each option, not "{text[:80]}".'
    )
    try:
        weights = tuple(map(float, text.replace(",", " ").replace(":", " ").split()))
        PlannerSettings(priors=weights)
    except ValueError:
        raise error from None
    if weights in ((), (1.0,) * option_count):
        return None
    if len(weights) != option_count:
        raise error
    return weights
