"""The Models tab, which offers the presets that fit this machine."""

from dataclasses import asdict
from functools import partial

import gradio as gr

from tomdemo.lab import Lab
from tomdemo.progress import Progress
from tomdemo.records.presets import PresetOffer
from tomdemo.ui.jobs import Jobs, Updates
from tomdemo.ui.messages import redact_paths
from tomdemo.ui.panel import create_panel, serialise_panel_value
from tomdemo.ui.table_panel import TitledTable
from tomdemo.views.preset_tables import build_offer_table, build_score_table, format_offer_action

_SCORES_NOTE = (
    "Right answers, with 95% intervals. The times include loading. The stories are model-labelled, and the four "
    "videos were made to illustrate, so they show a fault but cannot rank presets."
)


def build_models_tab(tab: gr.Tab, lab: Lab, jobs: Jobs) -> None:
    gr.Markdown(
        "## Use the strongest models that fit\n"
        "One click downloads a preset, calibrates VisionToM for it if it needs that, scores it beside the current one "
        "and makes it the default for everyone on this server. On a CPU that can take an hour. "
        "After a cancel, another click goes on where it stopped."
    )
    offer_panel = create_panel("table", elem_id="presets")
    with gr.Row():
        buttons = {name: gr.Button(visible=False, variant="primary") for name in lab.models.list_preset_names()}
    score_panel = create_panel("table", elem_id="preset-scores")

    def show_offers(offers: list[PresetOffer]) -> Updates:
        offer_rows = [[redact_paths(cell, lab.home) for cell in row] for row in build_offer_table(offers)]
        score_rows = build_score_table(offers)
        labels = {offer.name: format_offer_action(offer) for offer in offers}
        return {
            offer_panel: serialise_panel_value(asdict(TitledTable("Presets", "", offer_rows))),
            score_panel: serialise_panel_value(
                asdict(TitledTable("Scores on this machine", _SCORES_NOTE, score_rows)) if score_rows else None
            ),
            **{buttons[name]: gr.update(value=label or "", visible=bool(label)) for name, label in labels.items()},
        }

    def use_preset(name: str, progress: Progress) -> list[PresetOffer]:
        lab.use_preset(name, progress)
        return lab.list_presets(progress)

    outputs = [offer_panel, score_panel, *buttons.values()]
    jobs.launch(tab.select, lab.list_presets, [], show_offers, outputs)
    for name, button in buttons.items():
        jobs.launch(button.click, partial(use_preset, name), [], show_offers, outputs)
