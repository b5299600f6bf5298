"""The controls that revise the steering of the displayed video answer."""

from typing import Any

import gradio as gr

from tomdemo.lab import Lab
from tomdemo.progress import Progress
from tomdemo.records.run import Run
from tomdemo.records.steering import TASKS
from tomdemo.records.video import VideoAnswer, VideoSettings
from tomdemo.ui.inputs import build_choices
from tomdemo.ui.jobs import Updates
from tomdemo.views.video_formatting import CONTROL_NAMES, MODE_NAMES, PART_NAMES


class SteeringControls:
    def __init__(self, lab: Lab) -> None:
        self._lab = lab
        with gr.Row(visible="hidden", equal_height=True, elem_id="steer") as self.container:
            self._mode = gr.Dropdown(build_choices(MODE_NAMES), label="Steering", filterable=False)
            self._alpha = gr.Slider(-8, 8, 1, step=0.1, label="Strength α", buttons=[], scale=2)
            self._heads = gr.Slider(1, 1024, 1, step=1, precision=0, label="Heads K", buttons=[], scale=2)
            self._parts = gr.Dropdown(build_choices(PART_NAMES), label="Directions", filterable=False)
            self._task = gr.Dropdown(list(TASKS), label="Heads for", filterable=False)
        self._fields: dict[Any, str] = {
            self._mode: "mode",
            self._alpha: "alpha",
            self._heads: "heads",
            self._parts: "parts",
            self._task: "task",
        }
        self.inputs = list(self._fields)
        self.change_events = [
            *(slider.release for slider in (self._alpha, self._heads)),
            *(dropdown.input for dropdown in (self._mode, self._parts, self._task)),
        ]

    def get_props(self, run: Run) -> Updates:
        """Return the props with which each of `inputs` displays `run`, or nothing if it was not steered."""
        if not isinstance(run.result, VideoAnswer) or (steered := run.result.steered) is None:
            return {}
        return {
            self._mode: {"value": steered.steering.mode, "interactive": bool(run.result.options)},
            self._alpha: {"value": steered.steering.alpha},
            self._heads: {"value": steered.steering.heads, "maximum": max(steered.most_heads, 2)},
            self._parts: {"value": steered.steering.parts},
            self._task: {"value": run.result.task},
        }

    def revise_run(self, run: Run, changes: Updates, progress: Progress) -> Run:
        """Steer again with `changes`, which maps some of `inputs` to their new values.

        A new mode starts from the settings that its calibration chose.
        """
        defaults = dict.fromkeys(("alpha", "heads", "parts")) if self._mode in changes else {}
        return self._resteer(
            run, progress, **defaults | {self._fields[control]: value for control, value in changes.items()}
        )

    def handle_viewer_request(self, progress: Progress, run: Run, request: dict[str, Any]) -> Run:
        """Run the control, occlusion, attack or single-head intervention that `request` names."""
        if request.get("control") in CONTROL_NAMES:
            return self._lab.control(run, request["control"], progress)
        if "occlude" in request:
            return self._lab.occlude(run, request["occlude"], progress)
        if "attack" in request:
            return self._lab.attack(run, progress)
        return self._resteer(run, progress, **{key: request[key] for key in ("only", "silenced") if key in request})

    def _resteer(self, run: Run, progress: Progress, **changes: object) -> Run:
        settings = VideoSettings.model_validate(dict(run.video.settings) | changes)
        return run if settings == run.video.settings else self._lab.resteer(run, settings, progress)
