"""The People tab, which compares models with an uploaded table of ratings. It runs no uploaded code."""

from pathlib import Path
from typing import Any

import gradio as gr

from tomdemo.datasets.assignments import parse_sweep, parse_targets
from tomdemo.datasets.rating_scales import parse_missing_codes, parse_scales
from tomdemo.errors import RefusalError
from tomdemo.lab import Lab
from tomdemo.progress import Progress
from tomdemo.records.ratings import DEFAULT_FOLD_COUNT, MODEL_NAMES
from tomdemo.records.run import Run
from tomdemo.ui.jobs import Jobs
from tomdemo.ui.ratings_columns import ColumnControls
from tomdemo.ui.result_tab import ResultTab

_FIRST_MODEL = "The first model"
_INSTRUCTIONS = """\
Ratings need a **case**, an **option** and a **rating**. A case is an id in the case file or, without one, a saved \
run's id or title. An option is its letter or its text. With no **step**, a rating is for the end. On a grid, the \
**measures** `desire` and `belief` rate each object and the initial belief. Predictions have the same keys, and either \
**model** and **prediction** or one column for each model.

This example rates gallery cases, which need no run. To try it, save it as a `.csv` file.
"""
_EXAMPLE_CSV = """\
case,option,participant,rating
Sally and Anne,a,p1,90
Sally and Anne,a,p2,80
Sally stays and watches,a,p1,5
Sally stays and watches,a,p2,20
Through the window,a,p1,75
Through the window,a,p2,60
"""


def build_ratings_tab(lab: Lab, jobs: Jobs, result: ResultTab) -> None:
    gr.Markdown("## People against models")
    with gr.Row():
        with gr.Column(scale=2):
            file_input = gr.File(label="Ratings (.csv)", height=150, elem_id="ratings-file")
            with gr.Row():
                scale_input = gr.Textbox(label="Rating scale", info="Optional, such as 1 to 7.", max_lines=1)
                missing_input = gr.Textbox(label="Missing-value codes", info="Optional, such as -99, 999.", max_lines=1)
        with gr.Column(scale=3):
            with gr.Row():
                cases_input = gr.File(label="Cases (.jsonl), if not run yet", height=150, elem_id="ratings-cases")
                predictions_input = gr.File(
                    label="Predictions (.csv), optional",
                    file_count="multiple",
                    height=150,
                    elem_id="ratings-predictions",
                )
            with gr.Row(equal_height=True):
                session_input = gr.Textbox(
                    label="Session",
                    info="Look for the cases in this session only.",
                    placeholder="All runs",
                    max_lines=1,
                )
                button = gr.Button("Compare with the models", variant="primary")
    columns = ColumnControls(jobs, file_input)
    with gr.Accordion("Models, measures and sweeps", open=False):
        models_input = gr.CheckboxGroup(
            list(MODEL_NAMES), label="Models", info="With none selected: the runs' own policies, and a grid's variants."
        )
        with gr.Row():
            targets_input = gr.Textbox(
                label="Measures", info="On a grid, if named otherwise: liking=desire; guess=belief", max_lines=1
            )
            sweep_input = gr.Textbox(
                label="Parameters to sweep and fit", info="Such as beta=2.5, 10; step_cost=0.3, 1", max_lines=1
            )
            sweep_model_input = gr.Dropdown([_FIRST_MODEL, *MODEL_NAMES], value=_FIRST_MODEL, label="Model to sweep")
            folds_input = gr.Number(DEFAULT_FOLD_COUNT, label="Cross-validation folds", minimum=2, precision=0)
    gr.Markdown(f"{_INSTRUCTIONS}```\n{_EXAMPLE_CSV}```", elem_id="ratings-help")

    def compare_ratings(
        progress: Progress,
        path: str | None,
        cases_path: str | None,
        prediction_paths: list[str] | None,
        scale_text: str,
        missing_text: str,
        session_name: str,
        models: list[str] | None,
        targets_text: str,
        sweep_text: str,
        sweep_model: str,
        fold_count: int,
        *column_values: Any,
    ) -> Run:
        if path is None:
            raise RefusalError("Upload a table of ratings first.")
        session_name = session_name.strip()
        return lab.against_people(
            Path(path),
            lab.sessions.get(session_name) if session_name else None,
            progress,
            scale=parse_scales(scale_text),
            missing=parse_missing_codes(missing_text),
            columns=columns.read_mapping(*column_values),
            measures=parse_targets(targets_text),
            cases=cases_path,
            videos={},  # A case file must not name files on the server.
            predictions=prediction_paths or (),
            models=models or (),
            sweep=parse_sweep(sweep_text),
            sweep_model=None if sweep_model == _FIRST_MODEL else sweep_model,
            folds=fold_count,
        )

    inputs = [file_input, cases_input, predictions_input, scale_input, missing_input, session_input]
    inputs += [models_input, targets_input, sweep_input, sweep_model_input, folds_input]
    result.launch(button.click, compare_ratings, [*inputs, *columns.inputs])
