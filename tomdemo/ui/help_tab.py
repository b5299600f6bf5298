"""The How it works tab, whose live examples are gallery runs that are not added to the user's library."""

import re
from functools import partial
from pathlib import Path

import gradio as gr
from fastapi import APIRouter
from fastapi.responses import FileResponse

from tomdemo import gallery
from tomdemo.paths import ASSETS_DIRECTORY
from tomdemo.ui.jobs import LISTENER_OPTIONS
from tomdemo.ui.panel import create_panel, serialise_panel_value
from tomdemo.views.viewer import build_view

_EXAMPLE_TITLES = {"example": gallery.EXAMPLE_TITLE, "video-example": gallery.VIDEO_EXAMPLE_TITLE}
"""By the name in an example's placeholder comment, which is also its panel's element id."""
_MEDIA_ROUTE = "/example-media"


def build_help_tab(tab: gr.Tab) -> None:
    first_text, *parts = re.split(r"<!-- (\S+) -->", (ASSETS_DIRECTORY / "how-it-works.md").read_text(encoding="utf-8"))
    gr.Markdown(first_text, elem_classes="prose-page")
    for name, text in zip(parts[::2], parts[1::2], strict=True):
        panel = create_panel("example", elem_id=name)
        gr.Markdown(text, elem_classes="prose-page")
        tab.select(partial(_serialise_example, _EXAMPLE_TITLES[name]), outputs=panel, **LISTENER_OPTIONS)


def build_example_router(cache_directory: Path) -> APIRouter:
    """Serve the gallery's media. Each file is extracted into `cache_directory`, since seeking needs range requests."""
    router = APIRouter()

    @router.get(f"{_MEDIA_ROUTE}/{{name}}")
    def get_example_media(name: str) -> FileResponse:
        return FileResponse(gallery.extract_gallery_media(name, cache_directory))

    return router


def _serialise_example(title: str) -> str:
    return serialise_panel_value(
        build_view(gallery.load_example_run(title), lambda name: f"tomdemo{_MEDIA_ROUTE}/{name}")
    )
