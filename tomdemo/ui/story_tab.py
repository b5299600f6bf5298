"""The Story tab, where a story is entered."""

import os
from functools import partial
from pathlib import Path

import gradio as gr

from tomdemo.datasets.cases import parse_json_cases, read_cases
from tomdemo.errors import RefusalError
from tomdemo.lab import Lab
from tomdemo.paths import ASSETS_DIRECTORY
from tomdemo.progress import Progress
from tomdemo.records.case import Case, Entry
from tomdemo.records.plan import PlannerSettings
from tomdemo.records.run import Run
from tomdemo.ui.drafts import ScenarioDraft, build_draft_case, format_case_file
from tomdemo.ui.inputs import read_input
from tomdemo.ui.jobs import LISTENER_OPTIONS, Jobs, PageState, Task, Updates
from tomdemo.ui.panel import create_panel
from tomdemo.ui.planner_controls import POLICY_CHOICES
from tomdemo.ui.preloading import Preloader
from tomdemo.ui.result_tab import ResultTab

MAX_LISTED_CASE_COUNT = 2000
_DEFAULT_POLICY = "default"
"""Leaves `PlannerSettings.policy` unset, so that a grid gets the exact planner."""
_STORY_PLACEHOLDER = """Sally puts her marble in the basket and goes out to play.
While she is away, Anne moves the marble to the box. Sally comes back.
Where will Sally look for her marble? (a) the basket (b) the box"""


class StoryTab:
    def __init__(self) -> None:
        gr.Markdown(
            "## Tell a story in your own words\n"
            "Say who sees, moves, seeks or is told what, and end with a question. Or open a household search."
        )
        self._examples = {}
        with gr.Row(elem_id="examples"):
            for path in sorted((ASSETS_DIRECTORY / "examples").glob("*.md")):
                text = path.read_text(encoding="utf-8")
                title = text.splitlines()[0].lstrip("# ")
                self._examples[gr.Button(title)] = Case(id=title, question=text)
        with gr.Row():
            with gr.Column(scale=3):
                self._text = gr.Textbox(
                    label="Story, question and options", placeholder=_STORY_PLACEHOLDER, lines=13, max_lines=18
                )
            with gr.Column():
                self._file = gr.File(label="Or upload .txt, .md, .json or .jsonl", height=170, elem_id="story-file")
                self._case_dropdown = gr.Dropdown(label="Case in the file", visible=False)
                self._selected_case_json = gr.Textbox(visible=False)
                self._upload_path = gr.Textbox(visible=False)  # The last upload's path, relative to the data directory.
                self._policy = gr.Dropdown(
                    [("Default for the case", _DEFAULT_POLICY), *POLICY_CHOICES], label="Policy", filterable=False
                )
                self._submit_button = gr.Button("Infer", variant="primary")
                self._builder = create_panel("builder")

    def connect(self, lab: Lab, jobs: Jobs, result: ResultTab) -> None:
        def answer_case(case: Case, progress: Progress, policy: str) -> Run:
            settings = PlannerSettings.model_validate({} if policy == _DEFAULT_POLICY else {"policy": policy})
            return lab.ask(case, settings, progress=progress)

        def answer_form(progress: Progress, text: str, policy: str, selected_case_json: str, upload_path: str) -> Run:
            selected_case = Case.model_validate_json(selected_case_json) if selected_case_json else None
            if selected_case and _format_case(selected_case).split() == text.split():
                run = answer_case(selected_case, progress, policy)
                lab.retention.link_uploads(run.id, [lab.home / upload_path])
                return run
            if not text.lstrip().startswith("{"):
                return answer_case(Case(id="Story", question=text), progress, policy)
            entry, *other_entries = parse_json_cases(text, "Pasted case")
            if other_entries:
                raise RefusalError(
                    "The JSON has several cases. Paste one, or upload them as a .jsonl file and pick one."
                )
            return answer_case(_validate_story_entry(entry), progress, policy)

        def create_builder_task(page: PageState, data: gr.EventData, policy_value: str | None) -> Task:
            case = build_draft_case(ScenarioDraft.model_validate(data.draft))
            policy = read_input(self._policy, policy_value)
            return Task(partial(answer_case, case, policy=policy), lambda run, _: result.show_run(run))

        def select_form_text(case: Case, draft: str | None) -> str:
            """Return the example's text, unless `draft` is text that the user entered."""
            example_texts = [example_case.question for example_case in self._examples.values()]
            return draft if draft and draft not in example_texts else case.question

        def select_case(entries: list[Entry], index: int) -> Updates:
            try:
                case = _validate_story_entry(entries[index])
            except RefusalError as error:
                return jobs.report_error(error) | {self._case_dropdown: gr.update(value=None)}
            return {
                self._text: _format_case(case),
                self._selected_case_json: case.model_dump_json(),
                self._case_dropdown: gr.update(value=index),
            }

        def load_file(path: str) -> Updates:
            entries = read_cases(Path(path))[:MAX_LISTED_CASE_COUNT]
            choices = [(name, index) for index, (name, _) in enumerate(entries)]
            updates = select_case(entries, 0)
            updates[self._case_dropdown] |= {"choices": choices, "visible": len(entries) > 1}
            return updates | {self._upload_path: os.path.relpath(path, lab.home)}

        preloader = Preloader(lab, lambda: bool(jobs.registry.list_running_jobs()))
        self._text.focus(preloader.start, **LISTENER_OPTIONS)
        for button, case in self._examples.items():
            result.launch(button.click, partial(answer_case, case), [self._policy])
            button.click(partial(select_form_text, case), self._text, self._text, **LISTENER_OPTIONS)
        result.launch(
            self._submit_button.click,
            answer_form,
            [self._text, self._policy, self._selected_case_json, self._upload_path],
        )
        jobs.launch_task(self._builder.submit, create_builder_task, [self._policy])
        outputs = [self._text, self._case_dropdown, self._selected_case_json]
        jobs.listen(self._file.upload, load_file, [self._file], [*outputs, self._upload_path])
        jobs.listen(
            self._case_dropdown.select,
            lambda path, index: select_case(read_cases(Path(path)), index),
            [self._file, self._case_dropdown],
            outputs,
        )
        self._file.clear(lambda: gr.Dropdown(visible=False), outputs=self._case_dropdown, **LISTENER_OPTIONS)


def _format_case(case: Case) -> str:
    """Return the form's text for `case`. One with `events` or a `grid` is shown as JSON, so that an edit keeps them."""
    return case.question if case.events is None and case.grid is None else format_case_file(case)


def _validate_story_entry(entry: Entry) -> Case:
    """Return the entry's case, or raise a `RefusalError` if it is invalid or has a video."""
    name, case = entry
    if isinstance(case, RefusalError):
        raise RefusalError(f"{name}: {case}")
    if case.video:
        raise RefusalError(f"{name} names a video. Upload that in the Video tab.")
    return case
