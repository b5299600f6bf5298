"""Workflows that span several tabs of the page."""

import json
import re

import numpy as np
from PIL import Image, ImageColor
from PIL.PdfParser import PdfParser
from playwright.sync_api import expect

from tests.helpers import SALLY_STORY, build_story_text
from tests.ui.page_actions import (
    MODEL_TIMEOUT,
    add_statement,
    choose_file,
    choose_names,
    click_button,
    download_file,
    locate_leading_option,
    open_export,
    open_form,
    open_line_editor,
    select_tab,
    upload_files,
)
from tests.ui.test_gallery_walk import AUDIT_SCRIPT_PATH, WALK_VIEWER
from tomdemo import gallery
from tomdemo.records.case import Case


def test_gallery_run_can_be_edited_varied_and_compared(shared_server, page):
    page.goto(shared_server.url)
    expect(page.locator(".td-exhibit")).to_have_count(16)
    expect(page.get_by_role("tab")).to_have_text(["Gallery", "Story", "Video", "Grid", "Sessions", "How it works"])
    page.get_by_role("button", name="Sally and Anne").click()
    expect(locate_leading_option(page)).to_contain_text("basket")
    expect(page.locator('#viewer .td-thought[data-wrong="true"]')).to_have_count(1)
    expect(page.locator("#viewer [clip-path]").first).to_have_attribute("clip-path", re.compile(r"^url\(#"))
    assert b"<svg" in download_file(page, "SVG").read_bytes()
    assert download_file(page, "PNG").read_bytes().startswith(b"\x89PNG")
    assert download_file(page, "CSV").read_text().startswith("Series,Step,Posterior")
    click_button(page, "Export")
    with Image.open(download_file(page, "Save .gif", **MODEL_TIMEOUT)) as replay:
        assert replay.n_frames == 6 + 1
        pixels = np.asarray(replay.convert("RGB"), dtype=int)
    for colour in ("#0072B2", "#D55E00"):  # The posterior's lines, in the right third of the slide.
        assert (np.abs(pixels[120:400, 640:] - ImageColor.getrgb(colour)).max(axis=2) < 24).sum() > 200

    row = add_statement(open_line_editor(page, 3), "Add an event", "person openly noticed that")
    choose_names(row, person="Sally")
    click_button(page, "Plan again")
    expect(locate_leading_option(page)).to_contain_text("box")
    click_button(page, "What if…")
    page.get_by_label("Step to drop").select_option(label="5. Sally openly noticed that")
    click_button(page, "Drop it")
    expect(locate_leading_option(page)).to_have_text([re.compile("box"), re.compile("basket")])
    expect(page.locator(".td-variant-name")).to_have_text(["Original", re.compile("^What if “Sally openly noticed")])
    history_length = page.evaluate("history.length")
    for step, own_steps in (("2", ["2", "2"]), ("6", ["6", "5"]), ("5", ["5", "4"])):
        page.get_by_role("slider", name="Step").fill(step)
        for cursor, own_step in zip(page.locator("#viewer .td-cursor").all(), own_steps, strict=True):
            expect(cursor).to_have_attribute("data-step", own_step)
    expect(page).to_have_url(re.compile(r"with=\w+&step=5"))
    assert page.evaluate("history.length") == history_length
    page.set_viewport_size({"width": 1280, "height": 720})
    page.reload()
    selected_cells = page.locator('.td-steps [data-lit="sentence"] td')
    expect(selected_cells).to_have_text([re.compile("Sally openly noticed that"), ""])
    click_button(page, "First step")
    expect(page.locator("#viewer .td-probability")).to_have_text(["50.0%"] * 4)
    expect(page.locator("#viewer .nsewdrag")).to_have_count(2)
    page.add_script_tag(path=AUDIT_SCRIPT_PATH)
    assert page.evaluate(WALK_VIEWER) == []
    click_button(page, "First step")
    page.get_by_role("button", name="Open alone").first.click()
    expect(page.locator("#viewer .td-run")).to_have_attribute("data-kind", "plan")
    page.go_back()
    expect(page.locator("#viewer .td-caption")).to_contain_text("Step 0 of 6")
    expect(page.locator("#viewer .td-run")).to_have_attribute("data-kind", "compare")
    page.go_forward()
    expect(page.locator("#viewer .td-run")).to_have_attribute("data-kind", "plan")

    select_tab(page, "How it works")
    expect(page.locator("#example .td-option").first).to_contain_text("cupcake")
    page.wait_for_function("document.querySelector('#video-example video')?.seekable.length > 0")
    page.wait_for_function("document.querySelector('#video-example img').naturalWidth > 0")
    click_button(page, "Switch between light and dark")
    expect(page.locator("body")).to_have_class(re.compile("dark"))


def test_session_can_be_annotated_presented_and_exported(shared_server, empty_lab, page, leave_page, tmp_path):
    lab = empty_lab
    video_run = gallery.import_gallery_run(
        lab, next(card.run for card in gallery.build_cards() if card.title == "The cupboard first")
    )
    lab.sessions.create("Talk <b> é心", [video_run.id])
    page.goto(f"{shared_server.url}/?run={lab.ask(Case(id='Marble', question=SALLY_STORY)).id}")
    click_button(page, "Note")
    page.get_by_label("A note on step 4").fill("<i>Ask the room</i>")
    click_button(page, "Save")
    expect(page.locator(".td-notes")).to_have_text("<i>Ask the room</i>")
    click_button(page, "Add to session")
    click_button(page, "Add to Talk <b> é心")

    page.get_by_role("tab", name="Sessions").click()
    page.get_by_label("Search").fill("room")
    expect(page.locator(".td-session")).to_have_count(1)
    click_button(page, "Rename")
    page.get_by_label("New name").fill("Opening")
    page.keyboard.press("Enter")
    expect(page.locator(".td-session b")).to_have_text("Opening")
    page.get_by_label("Search").fill("")
    page.locator(".td-side").get_by_text("Talk <b>").click()
    page.get_by_role("button", name="Move up").last.click()
    expect(page.locator(".td-session b")).to_have_text(["Opening", "The cupboard first"])

    click_button(page, "Present")
    presenter = page.locator(".td-presenter")
    expect(presenter.locator(".td-slide-caption")).to_contain_text("Step 0 of 4")
    with page.expect_popup() as popup:
        click_button(page, "Speaker")
    speaker_window = popup.value
    for _ in range(4):
        speaker_window.keyboard.press("PageDown")
    expect(presenter.locator(".td-slide-caption")).to_contain_text("Step 4 of 4")
    expect(speaker_window.get_by_label("Notes")).to_contain_text("<i>Ask the room</i>")
    expect(speaker_window.get_by_label("Next")).to_contain_text("Reveal the answer")
    expect(speaker_window.get_by_role("timer")).to_have_css("font-weight", "700")
    expect(speaker_window.get_by_role("timer")).not_to_have_text("0:00")
    expect(presenter).not_to_contain_text("Ask the room")
    page.keyboard.press("ArrowRight")
    expect(presenter.locator(".td-probability").first).to_be_visible()
    for _ in range(2):
        page.keyboard.press("ArrowRight")
    expect(presenter.locator("video")).to_be_visible()
    with speaker_window.expect_event("close"):
        click_button(page, "Exit")

    click_button(page, "Export")
    with page.expect_download(**MODEL_TIMEOUT) as download:
        click_button(page, "Save .pdf")
    assert download.value.suggested_filename == "Talk b é心.pdf"
    with PdfParser(download.value.path()) as document:
        # Each case has its steps, one page for each further chart, and its closing slide.
        assert len(document.pages) == (5 + 1 + 1) + (9 + 5 + 1)
    click_button(page, "Export")
    (tmp_path / "talk.html").write_bytes(download_file(page, "Save .html").read_bytes())
    click_button(page, "Export")
    with page.expect_download() as download:
        click_button(page, "Save .zip")
    assert download.value.suggested_filename == "Talk b é心.zip"
    download.value.save_as(tmp_path / "talk.zip")
    page.locator(".td-side").get_by_text("All runs").click()
    page.locator(".td-session", has_text="The cupboard first").get_by_role("button", name="Delete").click()
    page.get_by_role("dialog").get_by_role("button", name="Delete").click()
    expect(page.locator(".td-session")).to_have_count(1)
    assert list(lab.media.iterdir()) == []
    choose_file(page, "Import an archive (.zip)", tmp_path / "talk.zip")
    expect(page.locator(".td-session")).to_have_count(2)

    leave_page()
    open_export(page, tmp_path / "talk.html")
    page.get_by_label("Run", exact=True).select_option(label="The cupboard first")
    page.wait_for_function("document.querySelector('video').videoWidth > 0")
    click_button(page, "First step")
    expect(page.locator(".td-caption")).to_contain_text("Step 0")


def test_benchmark_error_opens_as_a_run_that_ratings_can_name(shared_server, shared_lab, page, tmp_path):
    rows = [
        {"id": f"q{index}", "question": SALLY_STORY, "answer": answer} for index, answer in enumerate("aa" + "b" * 40)
    ]
    (tmp_path / "set.json").write_text(json.dumps(rows))
    open_form(page, shared_server, "Benchmark")
    upload_files(page, "benchmark-file", tmp_path / "set.json")
    click_button(page, "Run the benchmark")
    expect(page.get_by_role("heading", name="Calibration")).to_be_attached()
    click_button(page, "Cases")
    click_button(page, "Errors (40)")
    run_count = len(shared_lab.runs.list_runs(10_000))
    for return_to_report in (page.go_back, lambda: click_button(page, "Back to the benchmark")):
        click_button(page, "q41")
        expect(locate_leading_option(page)).to_contain_text("basket")
        expect(page.locator(".td-expected")).to_contain_text("The expected answer is (b) the box")
        return_to_report()
        expect(page.get_by_role("button", name="Errors (40)")).to_have_attribute("aria-pressed", "true")
        expect(page.get_by_role("button", name="q41")).to_be_in_viewport()
    assert len(shared_lab.runs.list_runs(10_000)) == run_count + 1

    ratings = [
        f"q41,{letter},{step},{participant},{rating + participant * min(step, 1)}"
        for participant in (1, 2)
        for step in (0, 3, 4)
        for letter, rating in (("a", 10 + 36 * min(step, 1)), ("b", 10))
    ]
    (tmp_path / "people.csv").write_text("\n".join(["case,option,step,participant,rating", *ratings]))
    select_tab(page, "People")
    upload_files(page, "ratings-file", tmp_path / "people.csv")
    click_button(page, "Compare with the models")
    expect(page.locator(".td-agreement h3").first).to_contain_text("w2s: r = 1.00")


def test_layout_fits_720p_and_1080p(shared_server, page, shared_lab):
    run = shared_lab.ask(build_story_text())
    page.goto(f"{shared_server.url}/?run={run.id}")
    for size in ({"width": 1280, "height": 720}, {"width": 1920, "height": 1080}):
        page.set_viewport_size(size)
        expect(page.locator(".td-scrubber")).to_be_in_viewport(ratio=1)
        assert page.evaluate("document.documentElement.scrollWidth") <= size["width"]
