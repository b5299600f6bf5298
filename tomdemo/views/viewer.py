"""The view of any run, which the viewer's scripts render, and the self-contained HTML page."""

import json
import mimetypes
from base64 import b64encode
from collections.abc import Mapping, Sequence
from html import escape
from pathlib import Path
from typing import cast

import plotly

from tomdemo.records.plan import Plan
from tomdemo.records.ratings import Agreement
from tomdemo.records.report import Report
from tomdemo.records.run import Run
from tomdemo.records.video_report import VideoReport
from tomdemo.views.base import MediaUrl, OptionView, ResultView, RunView
from tomdemo.views.charts import get_colour
from tomdemo.views.figures import build_caption_layout, format_csv, iterate_charts, tabulate_chart
from tomdemo.views.formatting import format_percent, get_option_texts
from tomdemo.views.methods import format_methods_paragraph
from tomdemo.views.plan_view import build_plan_view
from tomdemo.views.ratings_view import build_ratings_view
from tomdemo.views.report_view import build_report_view
from tomdemo.views.video_report_view import build_video_report_view
from tomdemo.views.video_view import build_video_view

STATIC_DIRECTORY = Path(__file__).with_name("static")
STYLESHEET_PATHS = (STATIC_DIRECTORY / "viewer.css", STATIC_DIRECTORY / "slides.css")
_SCRIPT_NAMES = (
    "elements", "export", "chart", "header", "scrubber", "icons", "stage-overlay", "stage", "beliefs", "story",
    "choices", "grid", "marking", "timeline", "prompts", "plan", "heads", "video", "report", "ratings", "compare",
    "slide-outline", "slides", "presenter", "presenter-speaker", "viewer",
)  # fmt: skip
SCRIPT_PATHS = (
    Path(plotly.__file__).parent / "package_data" / "plotly.min.js",
    *(STATIC_DIRECTORY / f"{name}.js" for name in _SCRIPT_NAMES),
)
"""In dependency order."""


def build_view(run: Run, media_url: MediaUrl) -> RunView:
    result_view = _build_result_view(run, media_url)
    for chart in iterate_charts(result_view):
        chart["csv"] = format_csv(tabulate_chart(chart))
        chart["captionLayout"] = build_caption_layout(chart)
    view = RunView(
        question=result_view["question"],
        method=result_view["method"],
        id=run.id,
        parent=run.parent,
        kind=run.kind,
        options=_build_option_views(run),
        answer=run.answer,
        warnings=run.warnings,
        methods=format_methods_paragraph(run, result_view["method"]),
    )
    return cast(RunView, {**view, **result_view})


def _build_option_views(run: Run) -> list[OptionView]:
    probabilities = run.probabilities
    return [
        OptionView(
            letter=letter,
            text=text,
            colour=get_colour(index),
            probability=probabilities[letter],
            percentage=format_percent(probabilities[letter]),
        )
        for index, (letter, text) in enumerate(get_option_texts(run).items())
    ]


def _build_result_view(run: Run, media_url: MediaUrl) -> ResultView:
    match result := run.result:
        case Report():
            return build_report_view(result)
        case VideoReport():
            return build_video_report_view(result)
        case Agreement():
            return build_ratings_view(result)
        case Plan():
            return build_plan_view(result, media_url)
    return build_video_view(result, media_url)


def list_displayed_media(run: Run) -> list[str]:
    """Return the names of the media files that the run's view loads."""
    names = []

    def record_name(name: str) -> str:
        names.append(name)
        return name

    _build_result_view(run, record_name)
    return list(dict.fromkeys(names))


def encode_data_url(paths: Mapping[str, Path], name: str) -> str:
    """Return the file `paths[name]` as a data URL. A missing file is empty, or JSON `null`."""
    placeholder = b"null" if name.endswith(".json") else b""
    content = paths[name].read_bytes() if name in paths else placeholder
    return f"data:{mimetypes.guess_type(name)[0]};base64,{b64encode(content).decode()}"


def render_standalone_page(title: str, views: Sequence[Mapping[str, object]]) -> str:
    scripts = "".join(f"<script>{script.read_text(encoding='utf-8')}</script>" for script in SCRIPT_PATHS)
    styles = "".join(path.read_text(encoding="utf-8") for path in STYLESHEET_PATHS)
    data = json.dumps(views).replace("<", "\\u003c")
    return (
        f'<!doctype html><html lang="en"><meta charset="utf-8"><title>{escape(title)}</title>'
        f"<style data-viewer-styles>{styles}</style>"
        '<body class="td-standalone"><main class="td"></main>'
        f'{scripts}<script>tomdemo.renderStandalonePage(document.querySelector("main"), {data})</script></html>'
    )
