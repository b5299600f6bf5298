"""The web interface for `tomdemo doctor`."""

import gradio as gr

from tomdemo.lab import Lab
from tomdemo.ui.jobs import Jobs, Updates
from tomdemo.views.diagnostics_view import format_diagnostics


def add_diagnostics_section(lab: Lab, jobs: Jobs, tabs: gr.Tabs, page_id: str) -> None:
    """`page_id` is the id, in `tabs`, of the tab that contains the section."""
    with gr.Row(equal_height=True):
        gr.Markdown("Check each model code path on the server's device against plain fp32. It needs no network.")
        button = gr.Button("Check this machine")
    report = gr.Textbox(
        label="Report", interactive=False, buttons=["copy"], max_lines=40, visible=False, elem_id="diagnostics"
    )

    def show_report(text: str) -> Updates:
        return {report: gr.update(value=text, visible=True), tabs: gr.Tabs(selected=page_id)}

    jobs.launch(
        button.click,
        lambda progress: format_diagnostics(lab.check_device(progress=progress)),
        [],
        show_report,
        [report, tabs],
    )
