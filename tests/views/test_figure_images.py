"""Charts rendered as image files."""

import asyncio

import pytest
from plotly.graph_objects import Figure

from tomdemo.errors import RefusalError
from tomdemo.views import figure_images
from tomdemo.views.figure_images import write_images


def test_each_image_has_its_own_figure_and_format(tmp_path):
    titles = ["first", "second", "$1 or $2"]
    figures = [Figure([{"y": [1, 2]}], {"title": {"text": title}}) for title in titles]
    formats = ["png", "pdf", "svg"]
    paths = [tmp_path / f"chart.{image_format}" for image_format in formats]
    write_images(figures, paths, formats)
    assert paths[0].read_bytes().startswith(b"\x89PNG")
    assert paths[1].read_bytes().startswith(b"%PDF")
    svg = paths[2].read_text(encoding="utf-8")
    assert [title for title in titles if f">{title}<" in svg] == ["$1 or $2"]


def test_stalled_browser_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(figure_images, "STALL_TIMEOUT_SECONDS", 0.01)
    monkeypatch.setattr(figure_images._Renderer, "open", lambda _: asyncio.sleep(60))
    with pytest.raises(RefusalError, match=r"rendered no chart for 0\.01 s"):
        write_images([Figure()], [tmp_path / "chart.svg"], ["svg"])
