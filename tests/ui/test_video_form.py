"""The Video form, from a freshly loaded page."""

import re

import av
import numpy as np
import pytest
from playwright.sync_api import expect

from tests.helpers import write_clip
from tests.ui.page_actions import (
    MODEL_TIMEOUT,
    choose_file,
    click_button,
    expect_message,
    load_displayed_run,
    open_form,
    select_tab,
    upload_files,
)
from tests.video.clips import write_video_with_audio
from tomdemo.records.video import Viewing

QUESTION = "What is the person trying to do?"
CASE_TEXT = f"{QUESTION}\n(a) make tea\n(b) wash a cup"
TRANSCRIPT = "0:00.000 C opens the fridge"
ANSWER_BUTTON = "Answer with VisionToM"
PLAN_BUTTON = "Plan step by step too"
COUNT_RECORDED_BYTES_SCRIPT = """
window.recordedBytes = 0;
window.MediaRecorder = class extends MediaRecorder {
  constructor(...options) {
    super(...options);
    this.addEventListener("dataavailable", ({ data }) => (window.recordedBytes += data.size));
  }
};"""


@pytest.fixture
def clip(tmp_path):
    return write_clip(tmp_path / "kitchen.mp4", [(220, 20, 20), (20, 220, 20), (20, 20, 220)])


def type_question(page):
    page.get_by_label("Question", exact=True).fill(QUESTION)
    page.get_by_label("Options, one a line").fill("make tea\nwash a cup")


def list_files_with_sound(directory):
    paths = [path for path in directory.rglob("*") if path.suffix in (".mkv", ".mp4", ".webm")]
    return [path for path in paths if av.open(path).streams.audio]


def test_upload_is_answered_from_exactly_what_was_typed(shared_server, shared_lab, page, clip):
    open_form(page, shared_server, "Video")
    click_button(page, PLAN_BUTTON)
    expect_message(page, "Upload or record a video, or give a narration, first.")
    upload_files(page, "video-file", clip)
    click_button(page, ANSWER_BUTTON)
    expect_message(page, "Type a question first.")
    type_question(page)
    click_button(page, ANSWER_BUTTON)
    answered = load_displayed_run(page, shared_lab)
    assert (answered.case.question, answered.video.story) == (CASE_TEXT, "")
    assert answered.video.settings.viewing == Viewing()
    expect(page.locator("#viewer")).to_contain_text("The first row is from the wording alone.")

    select_tab(page, "Video")
    click_button(page, PLAN_BUTTON)
    planned = load_displayed_run(page, shared_lab, previous=answered)
    assert planned.case.question == CASE_TEXT
    assert not any("text" in event.sources for event in planned.plan.scenario.footage.timeline.events)

    click_button(page, "New question")
    dialog = page.get_by_role("dialog")
    dialog.get_by_label("Question").fill("What is next?")
    dialog.get_by_label("Options, one a line").fill("sit")
    click_button(dialog, ANSWER_BUTTON)
    expect(dialog).to_contain_text("from 2 to 26 options, not 1")
    dialog.get_by_label("Options, one a line").fill("sit\nstand")
    click_button(dialog, ANSWER_BUTTON)
    asked_again = load_displayed_run(page, shared_lab, previous=planned)
    assert (asked_again.case.question, asked_again.video.frames) == (
        "What is next?\n(a) sit\n(b) stand",
        planned.frames,
    )


def test_fields_are_not_split_again_and_transcript_joins_typed_lines(shared_server, shared_lab, page, tmp_path):
    clip = write_video_with_audio(tmp_path / "speech.mkv", [(0, np.zeros(48_000))])
    question = "She is cold. Is it the U.K. map?"
    options = ["Walk away", "Nod. Reply with thanks", "Sit"]
    open_form(page, shared_server, "Video")
    upload_files(page, "video-file", clip)
    narration = page.get_by_role("textbox", name="Narration")
    narration.fill("0:01 C sits")
    click_button(page, "Transcribe what was said")
    expect(narration).to_have_value(f"{TRANSCRIPT}\n0:01 C sits", **MODEL_TIMEOUT)
    expect(page.locator("#transcribe")).to_be_hidden()
    assert list_files_with_sound(shared_lab.home / "uploads") == []
    narration.clear()
    page.get_by_label("Question", exact=True).fill(question)
    page.get_by_label("Options, one a line").fill("\n".join(options))
    click_button(page, ANSWER_BUTTON)
    answer = load_displayed_run(page, shared_lab).video
    assert (answer.story, answer.question, [option.text for option in answer.options]) == ("", question, options)


def test_narration_is_answered_without_a_video(shared_server, shared_lab, page):
    open_form(page, shared_server, "Video")
    page.get_by_role("textbox", name="Narration").fill("C opens the fridge\nC takes the milk")
    type_question(page)
    click_button(page, ANSWER_BUTTON)
    answer = load_displayed_run(page, shared_lab).video
    assert (answer.clip, answer.story, answer.question) == (None, "C opens the fridge\nC takes the milk", QUESTION)
    expect(page.locator("#viewer")).to_contain_text("The first row is from the wording alone.")


def test_narration_with_a_video_is_visible_and_named_in_the_baseline(shared_server, shared_lab, page, clip, tmp_path):
    (tmp_path / "lines.srt").write_text("1\n00:00:01,000 --> 00:00:02,000\nC opens the fridge\n")
    open_form(page, shared_server, "Video")
    choose_file(page, "Load ELAN, BORIS or subtitles", tmp_path / "lines.srt")
    narration = page.get_by_role("textbox", name="Narration")
    expect(narration).to_have_value(re.compile("C opens the fridge"))
    upload_files(page, "video-file", clip)
    type_question(page)
    for source in (narration, page.locator("#video-file"), page.locator(".td-filmstrip")):
        expect(source).to_be_in_viewport(ratio=1)
    click_button(page, ANSWER_BUTTON)
    answer = load_displayed_run(page, shared_lab).video
    assert (answer.story, len(answer.frames)) == ("C opens the fridge", 8)
    expect(page.locator("#viewer")).to_contain_text("The first row is from the narration and wording alone.")
    expect(page.locator(".td-narration")).to_have_text("It also read: C opens the fridge")


def test_recording_is_answered_and_conflicts_with_an_upload(shared_server, shared_lab, page, clip):
    page.add_init_script(COUNT_RECORDED_BYTES_SCRIPT)
    open_form(page, shared_server, "Video")
    camera = page.locator("#camera")
    camera.get_by_role("button", name="Click to Access Webcam").click()
    camera.get_by_role("button", name="start recording").click()
    page.wait_for_function("recordedBytes > 30_000", **MODEL_TIMEOUT)
    camera.get_by_role("button", name="start recording").click()
    expect(camera.get_by_role("button", name="Clear")).to_be_visible()
    expect(page.get_by_role("textbox", name="Narration")).to_have_value(TRANSCRIPT, **MODEL_TIMEOUT)
    assert list_files_with_sound(shared_lab.home / "uploads") == []
    type_question(page)
    click_button(page, ANSWER_BUTTON)
    run = load_displayed_run(page, shared_lab)
    assert (run.case.question, run.video.story) == (f"{TRANSCRIPT}\n{CASE_TEXT}", "C opens the fridge")
    assert run.video.clip.seconds > 0

    select_tab(page, "Video")
    upload_files(page, "video-file", clip)
    click_button(page, ANSWER_BUTTON)
    expect_message(page, "There is both an upload and a recording. Remove one of them.")


def test_window_and_events_are_picked_on_the_preview_or_typed(shared_server, shared_lab, page, tmp_path, steered):
    clip = write_clip(tmp_path / "unplayable.avi", [(40 * n, 20, 20) for n in range(7)], "mpeg4")
    open_form(page, shared_server, "Video")
    upload_files(page, "video-file", clip)
    expect(page.locator(".td-preview-status [data-state=ready]")).to_be_visible(**MODEL_TIMEOUT)
    type_question(page)
    page.get_by_label("Query moment").fill("6")
    page.wait_for_function("Math.abs(document.querySelector('.td-preview video').currentTime - 1) < 0.01")
    filmstrip = page.get_by_role("slider", name="Playhead")
    filmstrip.press("PageDown")
    filmstrip.press("s")
    expect(page.get_by_label("Window start")).to_have_value("0:01.00")
    filmstrip.press("m")
    page.get_by_label("Verb").select_option("put")
    page.get_by_label("Object").fill("cup")
    page.get_by_label("Location").fill("table")
    click_button(page, "Add the event")
    page.get_by_role("button", name="Model and calibration").click()
    page.get_by_role("combobox", name="Perceiver").fill(steered.model)
    page.keyboard.press("Enter")
    frame_count = page.get_by_label("number input for Frames")
    frame_count.fill("99")
    click_button(page, ANSWER_BUTTON)
    expect_message(page, "Frames must be a whole number from 1 to 32, not 99.")
    frame_count.fill("2")
    page.get_by_label("Query moment").fill("soon")
    click_button(page, ANSWER_BUTTON)
    expect_message(page, re.compile('^Query moment: "soon" is not a time'))
    page.get_by_label("Query moment").fill("0:02")
    click_button(page, ANSWER_BUTTON)
    run = load_displayed_run(page, shared_lab)
    assert run.video.settings.viewing == Viewing(moment=2, frames=2)
    assert ([frame.time for frame in run.frames], run.video.settings.perceiver) == ([1, 2], steered.model)
    assert run.case.question == f"0:01.00 C puts the cup on the table\n{CASE_TEXT}"

    click_button(page, "What if…")
    page.get_by_label("New query moment").fill("-1")
    click_button(page, "Ask then")
    expect(page.get_by_role("dialog")).to_contain_text('New query moment: "-1" is not a time')
    page.get_by_label("New query moment").fill("0:01")
    click_button(page, "Ask then")
    page.wait_for_url(re.compile("with="), **MODEL_TIMEOUT)
    assert shared_lab.runs.load(re.search(r"with=(\w+)", page.url)[1]).change.moment == 1


def test_deleted_upload_is_named_and_can_be_uploaded_again(shared_server, shared_lab, page, tmp_path):
    clip = write_clip(tmp_path / "private.mp4", [(90, 90, 90)])
    open_form(page, shared_server, "Video")
    upload_files(page, "video-file", clip)
    type_question(page)
    click_button(page, ANSWER_BUTTON)
    deleted = load_displayed_run(page, shared_lab)
    shared_lab.delete(deleted)
    select_tab(page, "Video")
    click_button(page, ANSWER_BUTTON)
    expect_message(page, "private.mp4 is no longer on the server. Remove it and upload it again.")
    page.locator("#video-file").get_by_role("button", name="Clear").click()
    upload_files(page, "video-file", clip)
    click_button(page, ANSWER_BUTTON)
    assert load_displayed_run(page, shared_lab, previous=deleted).case.id == "private.mp4"


def test_buttons_are_disabled_until_an_upload_completes(shared_server, page, clip):
    pending_routes = []
    page.route("**/gradio_api/upload?*", lambda route: pending_routes.append(route))
    open_form(page, shared_server, "Video")
    with page.expect_request("**/gradio_api/upload?*"):
        page.set_input_files("#video-file input[type=file]", clip)
    button = page.get_by_role("button", name=ANSWER_BUTTON)
    expect(button).to_have_css("pointer-events", "none")
    pending_routes[0].continue_()
    expect(button).to_have_css("pointer-events", "auto")
