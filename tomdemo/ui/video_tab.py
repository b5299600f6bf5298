"""The Video tab, where a video or narration and a question are entered."""

from functools import partial
from pathlib import Path
from secrets import token_hex
from typing import Any

import gradio as gr

from tomdemo.datasets.cases import read_cases
from tomdemo.datasets.subtitles import read_narration
from tomdemo.errors import EXPECTED_ERRORS, NoSpeechError, RefusalError
from tomdemo.lab import Lab
from tomdemo.parsing.household.story import is_household_story
from tomdemo.parsing.narration import has_narration_prefix
from tomdemo.parsing.options import format_case_text
from tomdemo.parsing.query import format_query
from tomdemo.paths import ASSETS_DIRECTORY
from tomdemo.progress import Progress
from tomdemo.records.case import Case
from tomdemo.records.run import Run
from tomdemo.ui.inputs import read_inputs
from tomdemo.ui.jobs import LISTENER_OPTIONS, Jobs, Updates
from tomdemo.ui.messages import describe_error
from tomdemo.ui.panel import create_panel, serialise_panel_value
from tomdemo.ui.preview_api import build_preview_view
from tomdemo.ui.previews import PreviewRegistry
from tomdemo.ui.result_tab import ResultTab
from tomdemo.ui.video_settings import VideoSettingsInputs

_LATEST_CHANGE_OPTIONS = LISTENER_OPTIONS | {"trigger_mode": "always_last", "preprocess": False}


class VideoTab:
    def __init__(self, lab: Lab, previews: PreviewRegistry) -> None:
        self._lab = lab
        self._previews = previews
        with gr.Row(elem_id="video-examples"):
            gr.Markdown("### Ask about a first-person video\nGive your own, or open a rendered example:")
            entries = read_cases(ASSETS_DIRECTORY / "videos" / "cases.jsonl")
            self._examples = {gr.Button(name): case for name, case in entries if isinstance(case, Case)}
        # The sources have no tabs, so that every model input is visible at submission.
        with gr.Row():
            with gr.Column(scale=6):
                with gr.Row(elem_id="video-sources"):
                    self._file = gr.File(label="Upload a video", height=300, elem_id="video-file")
                    # Mirroring, or dropping the sound here, would call the ffmpeg program.
                    self._camera = gr.Video(
                        label="Or record one, and say what you do",
                        sources="webcam",
                        webcam_options=gr.WebcamOptions(mirror=False),
                        include_audio=True,
                        height=300,
                        elem_id="camera",
                    )
                self._preview_panel = create_panel("preview")
                self._settings = VideoSettingsInputs()
            with gr.Column(scale=5):
                question = gr.Textbox(
                    label="Question", placeholder="What is the person trying to do?", elem_id="video-question"
                )
                options = gr.Textbox(
                    label="Options, one a line",
                    info="With none, VisionToM writes an answer and the planner proposes some.",
                    placeholder="make tea\nwash a cup",
                    lines=4,
                    max_lines=4,
                    elem_id="video-options",
                )
                self._narration = gr.Textbox(
                    label="Narration",
                    info="Optional with a video. The model reads it before the question.",
                    placeholder="0:02 C opens the fridge\n0:05 C takes the milk",
                    lines=4,
                    max_lines=4,
                    elem_id="video-narration",
                )
                with gr.Row(elem_id="narration-sources"):
                    self._subtitles_button = gr.UploadButton(
                        "Load ELAN, BORIS or subtitles", size="md", elem_id="subtitles"
                    )
                    self._transcribe_button = gr.Button("Transcribe what was said", size="md", elem_id="transcribe")
                with gr.Row():
                    self._answer_button = gr.Button("Answer with VisionToM")
                    self._plan_button = gr.Button("Plan step by step too", variant="primary")
                self._transcript_panel = create_panel("transcript")
        with gr.Accordion("Model and calibration", open=False):
            self._settings.add_model_pickers(lab)
        self._case_inputs: list[Any] = [self._file, self._camera, self._narration, question, options]

    def connect(self, jobs: Jobs, result: ResultTab) -> None:
        settings_inputs = self._settings.inputs
        for button, case in self._examples.items():
            result.launch(button.click, partial(self._answer_example, case), [jobs.tab_id, *settings_inputs])
        for button, use_planner in ((self._answer_button, False), (self._plan_button, True)):
            inputs = [jobs.tab_id, *self._case_inputs, *settings_inputs]
            result.launch(button.click, partial(self._answer_form, use_planner), inputs)
        jobs.listen(self._subtitles_button.upload, self._load_narration, [self._subtitles_button], [self._narration])
        for event, is_automatic in ((self._transcribe_button.click, False), (self._preview_panel.submit, True)):
            work = partial(self._transcribe_speech, is_automatic)
            jobs.launch(event, work, [jobs.tab_id], self._show_transcript, [self._transcript_panel])
        gr.on(
            [self._file.change, self._camera.change],
            self._update_preview,
            [jobs.tab_id, self._file, self._camera],
            self._preview_panel,
            **_LATEST_CHANGE_OPTIONS,
        )
        gr.on(
            [self._preview_panel.select, *(component.change for component in settings_inputs)],
            self._prepare_video,
            [jobs.tab_id, *settings_inputs],
            **_LATEST_CHANGE_OPTIONS,
        )

    def _update_preview(self, tab_id: str, *source_values: Any) -> str:
        """Return the preview panel's value."""
        try:
            upload, recording = read_inputs([self._file, self._camera], source_values)
            if not (upload or recording):
                self._previews.close_preview(tab_id)
                return serialise_panel_value(None)
            preview = self._previews.open_preview(tab_id, Path(recording or upload))
            return serialise_panel_value(build_preview_view(tab_id, preview, bool(recording)))
        except Exception as error:
            return serialise_panel_value({"error": describe_error(error, self._lab.home)})

    def _prepare_video(self, tab_id: str, *values: Any) -> None:
        """An invalid field may be partly typed, so its error is reported only when the form is submitted."""
        if preview := self._previews.get_preview(tab_id):
            try:
                start_time, settings = self._settings.parse_values(*read_inputs(self._settings.inputs, values))
                preview.preparation.start(Case(question="", video=preview.upload, clip_start_time=start_time), settings)
            except EXPECTED_ERRORS:
                preview.preparation.cancel()

    def _transcribe_speech(self, is_automatic: bool, progress: Progress, tab_id: str) -> str:
        """The sound is kept after a failure or a cancellation, for another attempt."""
        preview = self._previews.get_preview(tab_id)
        if preview is None or preview.sound_path is None:
            raise RefusalError("The sound has been deleted. Upload the video again to transcribe it.")
        try:
            text = self._lab.transcribe_speech(preview.sound_path, progress)
        except NoSpeechError:
            preview.remove_sound()
            if is_automatic:
                return ""
            raise
        preview.remove_sound()
        return text

    def _show_transcript(self, text: str) -> Updates:
        """The page merges `text` into the narration, which may have been edited during the job."""
        return {self._transcript_panel: serialise_panel_value({"text": text, "nonce": token_hex(4)} if text else None)}

    def _load_narration(self, upload: str) -> Updates:
        """Copy the upload's text into the form, and delete the file immediately."""
        try:
            return {self._narration: read_narration(Path(upload))}
        finally:
            if self._lab.retention.is_upload(Path(upload)):
                Path(upload).unlink(missing_ok=True)

    def _answer_form(
        self,
        use_planner: bool,
        progress: Progress,
        tab_id: str,
        upload: str | None,
        recording: str | None,
        narration: str,
        question: str,
        options: str,
        *settings: Any,
    ) -> Run:
        if upload and recording:
            raise RefusalError("There is both an upload and a recording. Remove one of them.")
        video = Path(path) if (path := upload or recording) else None
        if video is None and not narration.strip():
            raise RefusalError("Upload or record a video, or give a narration, first.")
        if not question.strip():
            raise RefusalError("Type a question first.")
        # In this form, lines without a timestamp or prefix are a narration too.
        if video is None and not any(map(has_narration_prefix, narration.splitlines())):
            narration = "\n".join(f"#C {line}" for line in narration.splitlines())
        text = f"{narration}\n{format_case_text(question, options)}".strip()
        if not is_household_story(text):  # A household story keeps its own grammar.
            text = format_query(narration, question, options)
        case = Case(id=video.name if video else "Narration", question=text, video=video)
        preview = video and self._previews.open_preview(tab_id, video)  # This waits for the silent copy.
        run = self._answer_case(use_planner, case, progress, *settings)
        if preview:
            preview.remove_sound()
        return run

    def _answer_example(
        self, case: Case, progress: Progress, tab_id: str, start: str, moment: str, *values: Any
    ) -> Run:
        """While the form has a video, its window refers to that video, and so does not apply to the example."""
        window = ("", "") if self._previews.get_preview(tab_id) else (start, moment)
        return self._answer_case(True, case, progress, *window, *values)

    def _answer_case(self, use_planner: bool, case: Case, progress: Progress, *values: Any) -> Run:
        start_time, settings = self._settings.parse_values(*values)
        case = case.model_copy(update={"clip_start_time": start_time})
        if start_time and case.video is None:
            raise RefusalError("Window start applies to a video. For a narration, clear it and choose a context.")
        if use_planner:
            return self._lab.ask_both(case, watching=settings, progress=progress)
        return self._lab.ask_video(case, None, progress, settings)
