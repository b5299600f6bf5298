"""The Benchmark tab, which scores and times the planner."""

from contextlib import suppress
from pathlib import Path
from typing import get_args

import gradio as gr

from tomdemo.datasets.cases import has_only_grids, read_cases
from tomdemo.errors import EXPECTED_ERRORS, RefusalError
from tomdemo.lab import Lab
from tomdemo.progress import Progress
from tomdemo.records.plan import PlannerSettings, Policy
from tomdemo.records.report import Part
from tomdemo.records.run import Run
from tomdemo.ui.inputs import create_number_input
from tomdemo.ui.jobs import LISTENER_OPTIONS, Jobs
from tomdemo.ui.model_pickers import ModelPickers
from tomdemo.ui.planner_controls import POLICY_CHOICES
from tomdemo.ui.result_tab import ResultTab
from tomdemo.ui.silent_uploads import remove_sound_on_upload
from tomdemo.ui.table_panel import TablePanel, TitledTable
from tomdemo.views import tables
from tomdemo.views.video_tables import build_timing_table
from tomdemo.vocabulary import THEMES

_DEFAULT_POLICIES = ["w2s", "rational", "large"]


def build_benchmark_tab(lab: Lab, jobs: Jobs, result: ResultTab, tabs: gr.Tabs) -> None:
    gr.Markdown(
        "## Score the planner on a set of stories\n"
        "Upload MMToM-QA, ToMi, MuMA-ToM, EgoToM or your own cases. You can read other runs meanwhile. "
        "After a cancel, the same file and settings go on where they stopped."
    )
    with gr.Row():
        file_input = gr.File(label="Questions (.json, .jsonl or .csv)", height=290, elem_id="benchmark-file")
        with gr.Column(scale=2):
            policies_input = gr.CheckboxGroup(POLICY_CHOICES, value=_DEFAULT_POLICIES, label="Policies")
            themes_input = gr.CheckboxGroup(list(THEMES), label="Also retell every question in")
            with gr.Row():
                part_input = gr.Radio(list(get_args(Part)), value="all", label="Episodes")
                strength_input = create_number_input(PlannerSettings, "strength", "Redirection strength", step=0.05)
            with gr.Row():
                benchmark_button = gr.Button("Run the benchmark", variant="primary")
                time_planner_button = gr.Button("Time the planner beside the paper's loop")
                time_video_button = gr.Button("Time video answers")
    with gr.Accordion("Models", open=False):
        pickers = ModelPickers(lab, follows_preset=True)
    remove_sound_on_upload(file_input)
    timing_panel = TablePanel("speeds", jobs, tabs, "benchmark")

    def run_benchmark(
        progress: Progress,
        path: str | None,
        policies: list[Policy],
        themes: list[str],
        part: Part,
        strength: float,
        *model_names: str,
    ) -> Run:
        if path is None or not policies:
            raise RefusalError("Upload a file of questions and select at least one policy.")
        settings = PlannerSettings(policy=policies[0], strength=strength, models=pickers.parse_selection(model_names))
        return lab.evaluate(Path(path), settings, policies, themes, part, progress, videos={})

    def select_grid_policy(path: str | None, policies: list[Policy]) -> object:
        """Select the exact planner alone for a file of grids, unless the user has changed the selection."""
        with suppress(*EXPECTED_ERRORS):  # Running the benchmark reports an invalid file.
            if path and policies == _DEFAULT_POLICIES and has_only_grids(read_cases(Path(path), {})):
                return ["rational"]
        return gr.skip()

    def time_planner(progress: Progress, path: str | None, *model_names: str) -> TitledTable:
        report = lab.bench(
            Path(path) if path else None, PlannerSettings(models=pickers.parse_selection(model_names)), progress
        )
        note = tables.format_speed_note(report.models, report.threads, report.peak_gigabytes)
        return TitledTable("Speed", note, tables.build_speed_table(report))

    def time_video_answers(progress: Progress) -> TitledTable:
        report = lab.bench_video(progress=progress)
        # Peak memory is omitted, because the server's includes other jobs.
        note = tables.format_speed_note([report.model], report.threads, None)
        return TitledTable("Speed", note, build_timing_table(report))

    file_input.upload(select_grid_policy, [file_input, policies_input], policies_input, **LISTENER_OPTIONS)
    result.launch(
        benchmark_button.click,
        run_benchmark,
        [file_input, policies_input, themes_input, part_input, strength_input, *pickers.dropdowns],
    )
    timing_panel.launch(time_planner_button.click, time_planner, [file_input, *pickers.dropdowns])
    timing_panel.launch(time_video_button.click, time_video_answers, [])
