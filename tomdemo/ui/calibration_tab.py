"""The Calibrate tab, which fits a calibration for the video model or scores one."""

from pathlib import Path

import gradio as gr

from tomdemo.datasets.cases import CASE_FILE_SUFFIXES
from tomdemo.errors import RefusalError
from tomdemo.lab import Lab
from tomdemo.progress import Progress
from tomdemo.records.run import Run
from tomdemo.records.steering import PRESETS, Preset
from tomdemo.records.video import NO_STEERING, VideoSettings
from tomdemo.records.video_report import VideoBenchmark
from tomdemo.ui.jobs import Jobs
from tomdemo.ui.messages import redact_paths
from tomdemo.ui.model_pickers import VideoPickers, validate_directory_name
from tomdemo.ui.result_tab import ResultTab
from tomdemo.ui.silent_uploads import remove_sound, remove_sound_on_upload
from tomdemo.ui.table_panel import TablePanel, TitledTable
from tomdemo.views.calibration_card import build_calibration_table, format_calibration_note


def build_calibration_tab(lab: Lab, jobs: Jobs, result: ResultTab, tabs: gr.Tabs) -> None:
    gr.Markdown(
        "## Calibrate VisionToM, or test it\nUpload cases with answers, or EgoToM's CSV files, and any videos that "
        "they name. The job goes on if you reload or close the page. "
        "After an interruption, calibrate under the same name to resume."
    )
    with gr.Row():
        file_input = gr.File(label="Cases and videos", file_count="multiple", height=330, elem_id="calibration-files")
        with gr.Column(scale=2):
            with gr.Row():
                name_input = gr.Textbox("mine", label="Name for a new calibration")
                preset_input = gr.Radio([("For a CPU", "cpu"), ("The paper's", "paper")], value="cpu", label="Settings")
            counterbalance_input = gr.Checkbox(
                label="Counterbalance: replace wrong options with other groups' right answers"
            )
            pickers = VideoPickers(lab, none_label="Calibrate on 30% of the groups", label="Calibration to test")
            with gr.Row():
                calibrate_button = gr.Button("Calibrate", variant="primary")
                test_button = gr.Button("Test on these cases")
    remove_sound_on_upload(file_input)
    card_panel = TablePanel("calibration", jobs, tabs, "calibrate")

    def run_calibration(
        progress: Progress,
        paths: list[str] | None,
        calibration_name: str,
        preset: Preset,
        counterbalance: bool,
        *model_names: str,
    ) -> TitledTable:
        case_paths, video_paths = _prepare_uploads(paths, progress)
        settings = PRESETS[preset].model_copy(update={"model": pickers.parse_selection(*model_names)[0]})
        output_directory = lab.models.calibrations_directory / validate_directory_name(calibration_name)
        report = lab.calibrate(case_paths, output_directory, settings, "all", counterbalance, video_paths, progress)
        note = f"{format_calibration_note(report)} Choose it in the Video tab."
        if report.skipped:
            note += f" {len(report.skipped)} cases were left out; the first, {report.skipped[0]}"
        return TitledTable(
            f"{calibration_name} is ready", redact_paths(note, lab.home), build_calibration_table(report)
        )

    def evaluate_calibration(
        progress: Progress, paths: list[str] | None, preset: Preset, counterbalance: bool, *model_names: str
    ) -> Run:
        case_paths, video_paths = _prepare_uploads(paths, progress)
        model, steering = pickers.parse_selection(*model_names)
        settings = VideoSettings(model=model, steering=None if steering == NO_STEERING else steering or model_names[1])
        benchmark = VideoBenchmark(settings=settings, preset=preset, counterbalance=counterbalance)
        return lab.evaluate_video(case_paths, benchmark, video_paths, progress)

    card_panel.launch(
        calibrate_button.click,
        run_calibration,
        [file_input, name_input, preset_input, counterbalance_input, *pickers.dropdowns],
    )
    result.launch(
        test_button.click, evaluate_calibration, [file_input, preset_input, counterbalance_input, *pickers.dropdowns]
    )


def _prepare_uploads(uploads: list[str] | None, progress: Progress) -> tuple[list[Path], dict[str, Path]]:
    """Return the case files, and the videos, without sound, by file name. A case can refer to no other video."""
    paths = [Path(upload) for upload in uploads or ()]
    case_paths = [path for path in paths if path.suffix.lower() in CASE_FILE_SUFFIXES]
    if not case_paths:
        raise RefusalError("Upload a file of cases (.json, .jsonl or EgoToM's .csv) first.")
    remove_sound(paths, progress)
    return case_paths, {path.name: path for path in paths if path not in case_paths}
