"""A panel for the result of a job that produces a table and not a run."""

from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass
from typing import Any

import gradio as gr

from tomdemo.ui.jobs import Event, Jobs, Updates
from tomdemo.ui.panel import create_panel, serialise_panel_value
from tomdemo.views.tables import Table


@dataclass(frozen=True)
class TitledTable:
    title: str
    note: str
    rows: Table


class TablePanel:
    """`page_id` is the id, in `tabs`, of the tab that contains the panel."""

    def __init__(self, elem_id: str, jobs: Jobs, tabs: gr.Tabs, page_id: str) -> None:
        self._jobs = jobs
        self._tabs = tabs
        self._page_id = page_id
        self._panel = create_panel("table", elem_id=elem_id)

    def launch(self, event: Event, work: Callable[..., TitledTable], inputs: Sequence[Any]) -> None:
        """On `event`, run `work(progress, *inputs)` as a job, then select the panel's tab and show the table."""
        self._jobs.launch(event, work, inputs, self._show_table, [self._panel, self._tabs])

    def _show_table(self, table: TitledTable) -> Updates:
        return {self._panel: serialise_panel_value(asdict(table)), self._tabs: gr.Tabs(selected=self._page_id)}
