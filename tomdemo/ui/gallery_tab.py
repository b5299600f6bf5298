"""The Gallery tab."""

import gradio as gr

from tomdemo import gallery
from tomdemo.ui.panel import create_panel

GALLERY_IMAGES_URL = "tomdemo/gallery"


def build_gallery_tab() -> None:
    gr.Markdown("## What do they want, and what do they think?", elem_id="welcome")
    cards = gallery.build_cards()
    thumbnails = gallery.build_thumbnails(cards)
    values = [
        card.model_dump()
        | ({"picture": f"{GALLERY_IMAGES_URL}/{card.picture}"} if card.picture else thumbnails[card.run])
        for card in cards
    ]
    create_panel("gallery", values)
