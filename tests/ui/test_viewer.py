"""The viewer of a plan, and errors, cancellation and restarts."""

import json
import re

import pytest
from playwright.sync_api import expect

from tests.helpers import build_story_text, write_clip
from tests.ui.page_actions import (
    choose_option,
    locate_leading_option,
    open_form,
    open_run,
    select_tab,
    submit_story,
    upload_files,
)
from tomdemo.records.case import Case

DOWNLOAD_TIMEOUT = {"timeout": 600_000}  # The first run downloads the models.


@pytest.mark.models
def test_story_and_video_runs_persist_across_a_restart(server, page, leave_page, tmp_path):
    page.goto(server.url)
    select_tab(page, "Story")
    page.get_by_role("button", name="She saw it and left it", exact=True).click()
    expect(locate_leading_option(page)).to_contain_text("the candle", **DOWNLOAD_TIMEOUT)
    expect(page.locator(".td-method")).to_contain_text("SmolLM2-360M ×")
    expect(page.locator(".td-scrubber")).to_be_in_viewport(ratio=1)
    expect(page.locator(".td-replay .td-cursor")).to_have_attribute("data-step", "8")

    page.wait_for_timeout(1500)  # Selecting the Result tab sends requests too.
    requests = []
    page.on("request", lambda request: requests.append(request.url))
    page.get_by_role("slider", name="Step").fill("6")
    expect(page.locator('[data-lit="sentence"]')).to_contain_text("She goes to the fridge")
    expect(page.locator('.td-place[data-open="true"]')).to_contain_text("fridge")
    expect(page.locator(".td-replay .td-cursor")).to_have_attribute("data-step", "6")
    expect(page.locator(".td-replay .td-choice", has_text="▶")).to_have_text("▶ open the fridge")
    expect(page).to_have_url(re.compile(r"run=\w+&step=6"))
    assert requests == []
    run_url = page.url
    expected_answer_text = locate_leading_option(page).text_content()

    select_tab(page, "Video")
    page.set_input_files("#video-file input[type=file]", write_clip(tmp_path / "red.mp4", [(220, 20, 20)]))
    expect(page.locator("#video-file .download")).to_be_visible()
    page.get_by_label("Question", exact=True).fill("What colour fills the picture?")
    page.get_by_label("Options, one a line").fill("blue\nred")
    page.get_by_role("spinbutton", name="Frames").fill("2")
    page.get_by_role("button", name="Answer with VisionToM").click()
    expect(page.locator("#viewer .td-strip:visible img")).to_have_count(2, **DOWNLOAD_TIMEOUT)
    expect(locate_leading_option(page)).to_contain_text("red")

    leave_page()
    server.stop()
    server.start()
    page.goto(run_url)
    expect(locate_leading_option(page)).to_have_text(expected_answer_text)
    expect(page.locator(".td-caption")).to_contain_text("Step 6 of 8")
    page.get_by_role("tab", name="Sessions").click()
    page.get_by_role("link", name="red.mp4").click()
    expect(locate_leading_option(page)).to_contain_text("red")
    page.wait_for_function("document.querySelector('.td video').videoWidth === 160")
    page.locator("#viewer .td-card:visible", has_text="causal effect").locator(".nsewdrag").click(
        position={"x": 4, "y": 4}
    )
    expect(page.locator("#viewer .td-detail")).to_contain_text("Layer 0, head 14")


def test_page_reports_errors_revises_priors_and_cancels_a_benchmark(shared_server, page, tmp_path):
    open_form(page, shared_server, "Story")
    choose_option(page, "Policy", "Rational")
    submit_story(page, "Minutes of the <b>meeting</b>")
    expect(page.get_by_role("alert")).to_contain_text("There is no question")
    expect(page.get_by_label("Story, question and options")).to_have_value("Minutes of the <b>meeting</b>")

    submit_story(
        page,
        json.dumps({"question": build_story_text(actions="Actions taken by Mia: She opens the wardrobe. She sings.")}),
    )
    expect(page.locator('[data-unread="true"]')).to_have_text("She sings.")
    expect(page.locator(".td-explanation")).to_contain_text("equally likely")
    page.get_by_role("button", name="Priors, hypotheses and models").click()
    priors = page.get_by_role("textbox", name="Priors")
    expect(priors).to_have_value("1, 1")
    priors.fill("3, 1")
    expect(priors).to_have_value("3, 1")
    page.keyboard.press("Enter")
    expect(locate_leading_option(page)).to_contain_text("75%")
    page.get_by_role("button", name="Ask about all goals").click()
    expect(page.locator(".td-option")).to_have_count(3)

    (tmp_path / "set.jsonl").write_text((json.dumps({"question": build_story_text(), "answer": "b"}) + "\n") * 5000)
    select_tab(page, "Benchmark")
    upload_files(page, "benchmark-file", tmp_path / "set.jsonl")
    for policy in ("Weak-to-strong", "Large model alone"):
        page.get_by_role("checkbox", name=policy).uncheck()
    page.get_by_role("button", name="Run the benchmark").click()
    expect(page.locator(".td-status")).to_contain_text(re.compile(r"Question \d+ of 5000"))
    page.get_by_role("button", name="Cancel").click()
    expect(page.locator(".td-status")).to_contain_text("Cancelled.")


def test_markup_is_escaped_in_the_page_and_the_export(shared_server, page, leave_page, shared_lab, tmp_path):
    markup = "<img src=x onerror=alert`1`> ${x} {{x}} </script>"
    question = f"What is Mia looking for {markup}? (a) <b>apple</b> (b) the pie"
    claims = ("wonders mia, pie", "thinks mia, pie, stove")
    run = shared_lab.ask(Case(question=question, events=("go mia, stove",), claims=claims))
    shared_lab.export(run, tmp_path / "run.html")
    for url in (f"{shared_server.url}/?run={run.id}", (tmp_path / "run.html").as_uri()):
        page.goto(url)
        expect(page.locator(".td h2")).to_contain_text(markup)
        expect(page.locator(".td-option-text").first).to_have_text("<b>apple</b>")
        page.get_by_role("button", name="First step").click()
        expect(page.locator(".td-caption")).to_contain_text("Step 0")
        leave_page()


def test_strength_slider_applies_rapid_input_without_a_model_call(shared_server, shared_lab, page, pause_file):
    pause_file.rename(pause_file.with_name("fail"))  # Any model call on the server now raises an error.
    open_run(page, shared_server, shared_lab.ask(build_story_text()))
    expect(page.locator(".td-method")).to_contain_text("Weak-to-strong")
    slider = page.locator("#live input[type=range]")
    for fraction in (0.1, 0.9):
        slider.click(position={"x": slider.bounding_box()["width"] * fraction, "y": 4})
    expect(page.locator(".td-method")).to_contain_text(re.compile(r"to the power 2\.\d"))
    slider.press("End")
    expect(page.locator(".td-method")).to_contain_text("to the power 3")
