"""The only custom component: a constant template that a script fills from a JSON value."""

import json
from pathlib import Path
from typing import Any

import gradio as gr

from tomdemo.views.viewer import SCRIPT_PATHS

STATIC_DIRECTORY = Path(__file__).with_name("static")
_UI_SCRIPT_NAMES = (
    "client", "tools", "panels", "navigation", "result", "jobs", "sessions", "statements", "builder", "video-form",
    "preview-player", "preview",
    "grid-draft", "grid-fields", "grid-editor", "slide-export",
)  # fmt: skip
_UI_SCRIPT_PATHS = (STATIC_DIRECTORY / f"{name}.js" for name in _UI_SCRIPT_NAMES)
SCRIPT_URLS = {f"tomdemo/{script.name}": script for script in (*SCRIPT_PATHS, *_UI_SCRIPT_PATHS)}
"""Relative, like every URL that the page requests, so that a reverse proxy can serve it under a sub-path."""

# Gradio does not wait for scripts in the page's head, so the first panel loads them, in order, for all.
_ON_LOAD_SCRIPT = """
    window.tomdemoReady ??= Promise.all(SOURCES.map((src) => new Promise((onload, onerror) =>
        document.head.append(Object.assign(document.createElement("script"), {src, async: false, onload, onerror})))));
    const root = Object.assign(document.createElement("div"), {className: "td"});
    const draw = () => window.tomdemoReady.then(() => {
        if (!root.isConnected) element.querySelector(".td-mount").replaceChildren(root);
        tomdemo.panels.NAME(root, JSON.parse(props.value || "null"), trigger);
    });
    watch("value", draw);
    draw();
""".replace("SOURCES", json.dumps(list(SCRIPT_URLS)))


def create_panel(name: str, value: Any = None, elem_id: str | None = None) -> gr.HTML:
    """Create a panel that `tomdemo.panels[name]` renders. `value` is never parsed as HTML or as a template."""
    return gr.HTML(
        serialise_panel_value(value),
        html_template='<div class="td-mount"></div>',
        js_on_load=_ON_LOAD_SCRIPT.replace("NAME", name),
        apply_default_css=False,
        elem_id=elem_id or name,
    )


def serialise_panel_value(value: Any) -> str:
    return json.dumps(value, separators=(",", ":"))
