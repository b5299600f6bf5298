"""The Grid tab, whose editor is `static/grid-editor.js`."""

import gradio as gr

from tomdemo.lab import Lab
from tomdemo.paths import ASSETS_DIRECTORY
from tomdemo.records.case import Case
from tomdemo.records.grid import MAX_SIDE_LENGTH
from tomdemo.records.parameters import GridModelName
from tomdemo.ui.grid_api import GridDraft
from tomdemo.ui.jobs import Jobs, PageState, Task
from tomdemo.ui.panel import create_panel
from tomdemo.ui.result_tab import ResultTab

_MODEL_LABELS: dict[GridModelName, str] = {
    "default": "Default",
    "published": "Published (Baker et al., 2017)",
    "true-belief": "Lesion: true belief",
    "no-cost": "Lesion: no cost",
}


class GridTab:
    def __init__(self) -> None:
        paths = sorted((ASSETS_DIRECTORY / "grids").glob("*.json"))
        examples = [Case.model_validate_json(path.read_bytes()).model_dump(include={"id", "grid"}) for path in paths]
        settings = {"examples": examples, "models": _MODEL_LABELS, "maxSideLength": MAX_SIDE_LENGTH}
        self._editor = create_panel("gridEditor", settings, "grid-editor")

    def connect(self, lab: Lab, jobs: Jobs, result: ResultTab) -> None:
        def create_save_task(page: PageState, data: gr.EventData) -> Task:
            draft = GridDraft.model_validate(data.draft)
            return Task(
                lambda progress: lab.ask(draft.case, draft.settings, progress=progress),
                lambda run, _: result.show_run(run),
            )

        jobs.launch_task(self._editor.submit, create_save_task)
