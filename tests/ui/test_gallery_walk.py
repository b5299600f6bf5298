"""Every gallery case is legible and consistent at every step, on a projector and on a large screen."""

from pathlib import Path

import pytest

from tests.ui.page_actions import click_button, open_export
from tomdemo import gallery
from tomdemo.paths import GALLERY_ARCHIVE
from tomdemo.views.viewer import render_standalone_page

AUDIT_SCRIPT_PATH = Path(__file__).with_name("layout_audit.js")
SLIDE_WALK_SCRIPT_PATH = Path(__file__).with_name("slide_walk.js")
SIZES = ({"width": 1280, "height": 720}, {"width": 1920, "height": 1080})
WAIT_FOR_DRAWING = """async () => {
    for (let index = 0; index < 2; index++)
        await new Promise((resolve) => requestAnimationFrame(() => setTimeout(resolve)));
}"""
WALK_VIEWER = """async () => {
    const root = document.querySelector("#viewer .td-run"), slider = root.querySelector(".td-scrubber input");
    const faults = [];
    for (let step = 0; step <= (slider?.max ?? 0); step++) {
        if (slider) {
            slider.value = step;
            slider.dispatchEvent(new Event("input"));
        }
        faults.push(...auditLayout(root).map((fault) => `step ${step}: ${fault}`));
    }
    return faults;
}"""


def iterate_displays(page):
    """Yield the name of each size and theme, once the page has been drawn in it."""
    for size in SIZES:
        page.set_viewport_size(size)
        for is_dark in (True, False):
            page.evaluate("isDark => document.body.classList.toggle('dark', isDark)", is_dark)
            page.evaluate(WAIT_FOR_DRAWING)
            yield f"{size['height']}p {'dark' if is_dark else 'light'}"


@pytest.fixture
def gallery_page(shared_server, page):
    page.emulate_media(reduced_motion="reduce")
    page.goto(shared_server.url)
    page.add_script_tag(path=AUDIT_SCRIPT_PATH)
    return page


def test_every_gallery_step_is_legible_in_the_viewer(gallery_page):
    page = gallery_page
    faults = []
    for index, card in enumerate(gallery.build_cards()):
        page.locator(".td-exhibit").nth(index).dispatch_event("click")
        page.locator(f'#viewer .td-run[data-run="{card.run}"] .nsewdrag').first.wait_for()
        for display in iterate_displays(page):
            faults += [f"{card.title}, {display}, {fault}" for fault in page.evaluate(WALK_VIEWER)]
    assert faults == []


def test_every_gallery_slide_is_legible(page, lab, tmp_path):
    views = [lab.build_run_view(run, lambda name: (lab.media / name).as_uri()) for run in lab.restore(GALLERY_ARCHIVE)]
    (tmp_path / "gallery.html").write_text(render_standalone_page("Gallery", views), encoding="utf-8")
    page.emulate_media(reduced_motion="reduce")
    open_export(page, tmp_path / "gallery.html")
    for path in (AUDIT_SCRIPT_PATH, SLIDE_WALK_SCRIPT_PATH):
        page.add_script_tag(path=path)
    page.evaluate("Element.prototype.requestFullscreen = null")  # A full-screen window cannot be resized.
    page.locator(".td-grid").first.evaluate("node => node.remove()")  # Its charts would follow each change of theme.
    for size, is_dark in zip(SIZES, (False, True), strict=True):
        page.set_viewport_size(size)
        click_button(page, "Present")
        result = page.evaluate("isDark => walkSlides(isDark)", is_dark)
        assert result["faults"] == []
        assert len(result["chartCounts"]) == len(views)
        assert min(result["chartCounts"]) >= 2
        click_button(page, "Exit")


def test_audit_reports_each_kind_of_fault(page):
    page.set_content("""<main>
        <p style="width: 2em; overflow: hidden; white-space: nowrap">cut short</p>
        <p>under<span style="margin-left: -2em; font-size: 9px">over</span></p>
        <div class="td-choices" style="height: 64px"></div>
    </main>""")
    page.add_script_tag(path=AUDIT_SCRIPT_PATH)
    assert page.evaluate("auditLayout(document.querySelector('main'), {minFontSize: 12})") == [
        '"cut short" is clipped',
        '"over" is 9.0 px',
        '"over" overlaps "under"',
        "a plot is 64 px high",
    ]
