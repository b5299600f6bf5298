"""The navigation bar, which `static/navigation.js` renders from the page's tabs."""

import gradio as gr
from gradio.blocks import Block

from tomdemo.ui.panel import create_panel, serialise_panel_value

ADVANCED_PAGES = {
    "benchmark": "Score and time the planner on a set of stories",
    "people": "Compare the models with people's ratings",
    "train": "Train an expert for the planner",
    "calibrate": "Calibrate VisionToM, or test it",
    "models": "Use the strongest models that fit this machine",
}
"""The description of each tab that is folded under Advanced, by the tab's id. Every other tab is in the bar."""


def create_navigation_bar(page: gr.Blocks) -> None:
    """The panel gets its value once `page` has loaded, because its script reads and selects Gradio's tabs."""
    panel = create_panel("navigation")
    page.load(None, outputs=panel, js=f"() => JSON.stringify({serialise_panel_value(ADVANCED_PAGES)})")


def find_enclosing_tab(block: Block) -> gr.Tab:
    """Listen to this tab's `select`, and not to `gr.Tabs.change`, which costs a request at every change of tab."""
    assert block.parent is not None
    return block.parent if isinstance(block.parent, gr.Tab) else find_enclosing_tab(block.parent)
