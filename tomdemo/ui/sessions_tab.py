"""The Sessions tab, and the upload of archives."""

import time
from pathlib import Path

import gradio as gr

from tomdemo.lab import Lab
from tomdemo.records.session import ImportSummary
from tomdemo.ui.jobs import LISTENER_OPTIONS, Jobs, Updates
from tomdemo.ui.panel import create_panel, serialise_panel_value


def build_sessions_tab(tab: gr.Tab, lab: Lab, jobs: Jobs) -> None:
    def create_refresh_value() -> str:
        return serialise_panel_value({"at": time.time()})

    def report_import(summary: ImportSummary) -> Updates:
        return jobs.show_status(" ".join([summary.description, *summary.warnings]), "note") | {
            sessions_panel: create_refresh_value()
        }

    sessions_panel = create_panel("sessions")
    import_button = gr.UploadButton("Import an archive (.zip)", size="sm", elem_id="archive")
    tab.select(create_refresh_value, outputs=sessions_panel, **LISTENER_OPTIONS)
    jobs.launch(
        import_button.upload,
        lambda progress, path: lab.import_archive(Path(path)),
        [import_button],
        report_import,
        [sessions_panel],
    )
