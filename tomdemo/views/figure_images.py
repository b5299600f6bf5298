"""Render plotly figures as SVG, PNG or PDF files, in one headless browser."""

import asyncio
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

from kaleido import Kaleido
from plotly.graph_objects import Figure

from tomdemo.errors import RefusalError
from tomdemo.views.figures import IMAGE_HEIGHT, IMAGE_WIDTH

STALL_TIMEOUT_SECONDS = 90.0
"""The limit on starting the browser, and on each image. If the browser exits, kaleido can wait indefinitely."""


class _Renderer(Kaleido):  # type: ignore[misc]
    async def _return_kaleido_tab(self, tab: Any) -> None:
        """Reuse `tab`. The base method reloads plotly.js after each image, which takes longer than rendering one."""
        await self.tabs_ready.put(tab)


def write_images(figures: Sequence[Figure], output_paths: Sequence[Path], formats: Sequence[str]) -> None:
    """Write each figure to its path in its format."""
    # The calling thread may already run an event loop, as in a notebook.
    with ThreadPoolExecutor(1) as executor:
        try:
            executor.submit(asyncio.run, _render_images(figures, output_paths, formats)).result()
        except TimeoutError, asyncio.CancelledError:  # kaleido cancels the task if the browser exits during an image.
            raise RefusalError(f"Chrome exited, or rendered no chart for {STALL_TIMEOUT_SECONDS:g} s.") from None
        except RuntimeError as error:
            cause = str(error).strip().splitlines()[0]
            raise RefusalError(f"Rendering a chart as {formats[0].upper()} needs Chrome or Chromium. {cause}") from None


async def _render_images(figures: Sequence[Figure], output_paths: Sequence[Path], formats: Sequence[str]) -> None:
    # By default kaleido downloads MathJax, which would also typeset a user's text between two dollar signs.
    async with asyncio.timeout(STALL_TIMEOUT_SECONDS) as timeout, _Renderer(mathjax=False, timeout=None) as renderer:
        for figure, path, image_format in zip(figures, output_paths, formats, strict=True):
            scale = 2 if image_format == "png" else 1
            options = {"format": image_format, "width": IMAGE_WIDTH, "height": IMAGE_HEIGHT, "scale": scale}
            path.write_bytes(await renderer.calc_fig(figure, options))
            timeout.reschedule(asyncio.get_running_loop().time() + STALL_TIMEOUT_SECONDS)
