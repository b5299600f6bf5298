"""The People tab's column menus, which an uploaded file's header fills, and the preview of how its rows are read."""

from dataclasses import asdict
from pathlib import Path
from typing import Any

import gradio as gr

from tomdemo.errors import RefusalError
from tomdemo.files import read_text
from tomdemo.records.ratings import COLUMN_ROLES, ColumnMapping
from tomdemo.ui.jobs import Jobs, Updates
from tomdemo.ui.panel import create_panel, serialise_panel_value
from tomdemo.ui.table_panel import TitledTable

_NO_COLUMN = "(none)"
_PREVIEW_ROW_COUNT = 4
_MAX_PREVIEW_CELL_LENGTH = 24


class ColumnControls:
    """Until a file fills the menus they have no value, which selects the columns that have the roles' names."""

    def __init__(self, jobs: Jobs, file_input: gr.File) -> None:
        with gr.Row(elem_id="ratings-columns"):
            self._menus = {
                role: gr.Dropdown([], value=None, label=f"{role.capitalize()} column", min_width=110)
                for role in COLUMN_ROLES
            }
        with gr.Row():
            self._wide = gr.Textbox(
                label="Wide form",
                info="The rating columns' names, such as {case}_{option}. Empty for long form.",
                max_lines=1,
            )
            self._ignored = gr.Dropdown(
                [],
                multiselect=True,
                label="Columns to ignore",
                info="Those that match the pattern but have no ratings.",
            )
        self._preview = create_panel("table", elem_id="ratings-preview")
        self.inputs: list[Any] = [self._wide, self._ignored, *self._menus.values()]
        jobs.listen(file_input.change, self._fill_menus, [file_input], [*self.inputs, self._preview])
        edits = [self._wide.input, self._ignored.input, *(menu.input for menu in self._menus.values())]
        jobs.listen(
            lambda *arguments, **options: gr.on(edits, *arguments, trigger_mode="always_last", **options),
            lambda path, *values: self._show_preview(path, self.read_mapping(*values)),
            [file_input, *self.inputs],
            [self._preview],
        )

    def read_mapping(self, wide: str, ignored: list[str] | None, *names: str | None) -> ColumnMapping:
        """Return the mapping in the values of `inputs`."""
        columns = {role: "" if name == _NO_COLUMN else name for role, name in zip(self._menus, names, strict=True)}
        return ColumnMapping(**columns, wide=wide.strip() or None, ignored=tuple(ignored or ()))

    def _fill_menus(self, path: str | None) -> Updates:
        from tomdemo.datasets.rating_columns import read_header, suggest_mapping

        header = read_header(read_text(Path(path)), Path(path).name) if path else []
        mapping = suggest_mapping(header)
        updates: Updates = {
            menu: gr.update(
                choices=[_NO_COLUMN, *header], value=(getattr(mapping, role) or _NO_COLUMN) if header else None
            )
            for role, menu in self._menus.items()
        }
        updates |= {self._wide: mapping.wide or "", self._ignored: gr.update(choices=header, value=[])}
        return updates | self._show_preview(path, mapping if header else ColumnMapping())

    def _show_preview(self, path: str | None, mapping: ColumnMapping) -> Updates:
        return {self._preview: serialise_panel_value(path and asdict(_build_preview(Path(path), mapping)))}


def _build_preview(path: Path, mapping: ColumnMapping) -> TitledTable:
    from tomdemo.datasets.rating_columns import read_cells

    try:
        cells = read_cells(read_text(path), path.name, mapping, _PREVIEW_ROW_COUNT)
    except RefusalError as error:
        return TitledTable("The file cannot be read this way", str(error), [[]])
    roles = [role for role in COLUMN_ROLES if (cells[role] != "").any()]
    rows = [
        [cell[:_MAX_PREVIEW_CELL_LENGTH] for cell in row] for row in cells[roles].head(_PREVIEW_ROW_COUNT).to_numpy()
    ]
    return TitledTable("The first ratings, as they will be read", "", [list(map(str.capitalize, roles)), *rows])
