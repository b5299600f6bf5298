"""The Video form's inputs that select the frames and the models."""

from typing import Any

import gradio as gr

from tomdemo.lab import Lab
from tomdemo.records.video import DEFAULT_FRAME_COUNT, VideoSettings, Viewing, Window
from tomdemo.ui.inputs import build_choices, read_timestamp
from tomdemo.ui.model_pickers import PerceiverPicker, VideoPickers
from tomdemo.views.video_formatting import WINDOW_NAMES


class VideoSettingsInputs:
    def __init__(self) -> None:
        with gr.Row(elem_id="video-window"):
            self.inputs: list[Any] = [
                gr.Textbox(label="Window start", placeholder="0:00", elem_id="video-start", min_width=90),
                gr.Textbox(label="Query moment", placeholder="The end", elem_id="video-moment", min_width=90),
                gr.Dropdown(
                    build_choices(WINDOW_NAMES),
                    label="Context before it",
                    filterable=False,
                    elem_id="video-context",
                    min_width=140,
                ),
                gr.Slider(1, 32, DEFAULT_FRAME_COUNT, step=1, precision=0, label="Frames", buttons=[], min_width=180),
            ]

    def add_model_pickers(self, lab: Lab) -> None:
        """Create the remaining `inputs` in the current container."""
        self._pickers = VideoPickers(lab, none_label="No steering")
        self._perceiver_picker = PerceiverPicker(lab)
        self.inputs += [*self._pickers.dropdowns, self._perceiver_picker.dropdown]

    def parse_values(
        self, start: str, moment: str, context: Window, frame_count: int, model: str, calibration: str, perceiver: str
    ) -> tuple[float | None, VideoSettings]:
        """Return `Case.clip_start_time` and the settings, from the values of `inputs`."""
        model, steering = self._pickers.parse_selection(model, calibration)
        start_time = read_timestamp("Window start", start) if start.strip() else None
        moment_time = read_timestamp("Query moment", moment) if moment.strip() else None
        viewing = Viewing(moment=moment_time, context=context, frames=frame_count)
        perceiver_name = self._perceiver_picker.parse_selection(perceiver)
        return start_time, VideoSettings(model=model, viewing=viewing, steering=steering, perceiver=perceiver_name)
