"""Each form from a freshly loaded page: submitted empty, then with only the required fields."""

import json
import re

import numpy as np
from playwright.sync_api import expect

from tests.cli.cases import DECLINED_STORY, NARRATION
from tests.grids import CORNER
from tests.helpers import HINT_STORY, SALLY_STORY, build_story_text, write_clip
from tests.ui.page_actions import (
    FORM_BUTTONS,
    MODEL_TIMEOUT,
    choose_file,
    choose_option,
    click_button,
    download_file,
    expect_message,
    load_displayed_run,
    open_form,
    open_run,
    select_tab,
    submit_story,
    upload_files,
    wait_until,
)
from tests.video.clips import has_sound, write_video_with_audio
from tomdemo.inference.policies import POLICIES
from tomdemo.lab import Lab
from tomdemo.records.case import Case
from tomdemo.records.plan import PlannerSettings
from tomdemo.records.steering import PRESETS, CalibrationCard
from tomdemo.records.training import TrainingReport, TrainingSettings
from tomdemo.views.formatting import POLICY_NAMES

EVENT_CASE = {
    "id": "events",
    "question": "Where will Sally look for the marble? (a) the basket (b) the box",
    "events": ["put sally, marble, basket", "Sally left.", "put anne, marble, box"],
}


def expect_offered_policies(page, selected_policy, expected_policies):
    """Assert the choices of the Policy dropdown under the result, and of the one in the What if dialog."""
    dropdown = page.locator("#live").get_by_role("combobox", name="Policy")
    expect(dropdown).to_have_value(POLICY_NAMES[selected_policy])
    dropdown.click()
    expect(page.locator("#live").get_by_role("option")).to_contain_text(
        [POLICY_NAMES[policy] for policy in expected_policies]
    )
    expect(page.locator("#live").get_by_role("option")).to_have_count(len(expected_policies))
    dropdown.blur()
    click_button(page, "What if…")
    other_names = [POLICY_NAMES[policy] for policy in expected_policies if policy != selected_policy]
    expect(page.get_by_label("Other policy").locator("option")).to_have_text(other_names)
    click_button(page, "Close")


def write_cases(path, *rows):
    path.write_text("\n".join(map(json.dumps, rows)))
    return path


def test_typed_story_is_stored_with_the_controls_that_apply_to_it(shared_server, shared_lab, page):
    open_form(page, shared_server, "Story")
    click_button(page, "Infer")
    expect_message(page, re.compile("There is no (text|question)"))
    submit_story(page, build_story_text())
    run = load_displayed_run(page, shared_lab)
    assert run.case == Case(id="Story", question=build_story_text())
    assert run.plan.settings == PlannerSettings()
    expect_offered_policies(page, "w2s", POLICIES)
    submit_story(page, json.dumps({"grid": CORNER}))
    run = load_displayed_run(page, shared_lab, previous=run)
    assert run.method == "rational"

    select_tab(page, "Story")
    choose_option(page, "Policy", "Large model alone")
    submit_story(page, HINT_STORY.format("desk"))
    run = load_displayed_run(page, shared_lab, previous=run)
    expect_offered_policies(page, "large", ["w2s", "rational", "large", "small"])
    submit_story(page, NARRATION)
    run = load_displayed_run(page, shared_lab, previous=run)
    expect_offered_policies(page, "large", ["w2s", "large", "small"])
    expect(page.get_by_role("button", name="Retell in five themes")).to_be_hidden()
    submit_story(page, DECLINED_STORY)
    run = load_displayed_run(page, shared_lab, previous=run)
    assert run.declined
    expect(page.locator("#live")).to_be_hidden()

    submit_story(page, SALLY_STORY)
    expect_message(page, re.compile("^The setting policy = large does not apply"))
    choose_option(page, "Policy", "Rational")
    submit_story(page, NARRATION)
    expect_message(page, re.compile("^The rational policy cannot score free-text actions"))
    submit_story(page, json.dumps(EVENT_CASE))
    run = load_displayed_run(page, shared_lab, previous=run)
    assert (run.case, run.method, run.answer) == (Case(**EVENT_CASE), "tracking", "a")
    expect(page.get_by_role("combobox", name="Policy")).to_be_disabled()
    expect(page.get_by_role("button", name="Compare policies")).to_be_disabled()
    click_button(page, "What if…")
    expect(page.get_by_label("Step to drop")).to_be_visible()
    expect(page.get_by_label("Other policy")).to_have_count(0)


def test_story_file_stores_the_selected_case(shared_server, shared_lab, page, tmp_path):
    open_form(page, shared_server, "Story")
    (tmp_path / "empty.txt").write_text(" ")
    upload_files(page, "story-file", tmp_path / "empty.txt")
    expect_message(page, "empty.txt is empty.")
    page.locator("#story-file").get_by_role("button", name="Clear").click()
    rows = [
        {"id": "first", "question": build_story_text()},
        {"id": "second", "question": SALLY_STORY, "answer": "a"},
        EVENT_CASE,
    ]
    upload_files(page, "story-file", write_cases(tmp_path / "cases.jsonl", *rows))
    expect(page.get_by_label("Story, question and options")).to_have_value(build_story_text())
    choose_option(page, "Case in the file", "second")
    expect(page.get_by_label("Story, question and options")).to_have_value(SALLY_STORY)
    click_button(page, "Infer")
    run = load_displayed_run(page, shared_lab)
    assert run.case == Case(**rows[1])

    select_tab(page, "Story")
    choose_option(page, "Case in the file", "events")
    text = page.get_by_label("Story, question and options")
    expect(text).to_have_value(re.compile("put anne, marble, box"))
    click_button(page, "Infer")
    run = load_displayed_run(page, shared_lab, previous=run)
    assert (run.case, run.answer) == (Case(**EVENT_CASE), "a")
    submit_story(page, text.input_value().replace("will Sally", "will Anne"))
    edited = load_displayed_run(page, shared_lab, previous=run)
    assert (edited.case.events, edited.answer) == (run.case.events, "b")


def test_what_if_keeps_refused_text_and_stores_the_rewording(shared_server, shared_lab, page):
    run = shared_lab.ask(SALLY_STORY)
    open_run(page, shared_server, run)
    click_button(page, "What if…")
    text = page.get_by_label("The case, reworded")
    text.fill("")
    click_button(page, "Run it")
    expect(text.and_(page.locator(":invalid"))).to_be_focused()
    text.fill("Sally left.")
    click_button(page, "Run it")
    expect(page.get_by_role("dialog")).to_contain_text("There is no question")
    expect(text).to_have_value("Sally left.")
    reworded = SALLY_STORY.replace(" Sally left.", "").replace(" Sally arrived.", "")
    text.fill(reworded)
    click_button(page, "Run it")
    page.wait_for_url(re.compile("with="))
    variant = shared_lab.runs.load(re.search(r"with=(\w+)", page.url)[1])
    assert (variant.parent, variant.case.question) == (run.id, reworded)


def test_notes_dialog_saves_both_fields(shared_server, shared_lab, page):
    def save_notes():
        click_button(page, "Save")
        expect(page.get_by_role("dialog")).to_have_count(0)
        return {note.step: note.text for note in shared_lab.sessions.list_notes(run.id)}

    run = shared_lab.ask(SALLY_STORY)
    open_run(page, shared_server, run)
    click_button(page, "Note")
    assert save_notes() == {}
    click_button(page, "Note")
    page.get_by_label("A note on this run").fill("About the run")
    page.get_by_label("A note on step 4").fill("About the step")
    assert save_notes() == {None: "About the run", 4: "About the step"}

    click_button(page, "Note")
    shared_lab.sessions.set_note(run.id, "Edited elsewhere", None)
    page.get_by_label("A note on step 4").fill("")
    assert save_notes() == {None: "Edited elsewhere"}


def test_add_to_session_stores_the_run(shared_server, shared_lab, page):
    run = shared_lab.ask(SALLY_STORY)
    open_run(page, shared_server, run)
    click_button(page, "Add to session")
    name = page.get_by_label("Session name")
    click_button(page, "Add")
    expect(name.and_(page.locator(":invalid"))).to_be_focused()
    name.fill(" ")
    click_button(page, "Add")
    expect(page.get_by_role("alert")).to_have_text("session must have 1 or more characters, not ' '.")
    page.keyboard.press("Escape")
    name.fill("Seminar")
    click_button(page, "Add")
    expect(page.get_by_role("dialog")).to_have_count(0)
    assert shared_lab.sessions.get("Seminar").runs == (run.id,)


def test_archive_import_stores_its_runs(shared_server, shared_lab, lab, page, tmp_path):
    run = lab.ask(Case(id="Imported case", question=SALLY_STORY))
    lab.export(run, tmp_path / "run.zip")
    (tmp_path / "empty.zip").touch()
    open_form(page, shared_server, "Sessions")
    choose_file(page, "Import an archive (.zip)", tmp_path / "empty.zip")
    expect_message(page, re.compile("^empty.zip is not a tomdemo archive"))
    choose_file(page, "Import an archive (.zip)", tmp_path / "run.zip")
    expect(page.get_by_role("link", name="Imported case")).to_be_visible()
    assert shared_lab.runs.load(run.id) == run
    choose_file(page, "Import an archive (.zip)", tmp_path / "run.zip")
    expect_message(page, shared_lab.import_archive(tmp_path / "run.zip").description)


def test_export_reports_a_missing_video(shared_server, shared_lab, page, steered, tmp_path):
    case = Case(id="Clip", question="Why? (a) tea (b) milk", video=write_clip(tmp_path / "clip.mp4", [(1, 2, 3)]))
    run = Lab(shared_server.home).ask_video(case, settings=steered)
    open_run(page, shared_server, run)
    page.wait_for_function("document.querySelector('#viewer video').readyState === 4")
    (shared_lab.media / run.video.clip.file).unlink()
    click_button(page, "Export")
    assert download_file(page, "Save .zip").read_bytes().startswith(b"PK")
    expect(page.get_by_role("alert")).to_contain_text("is missing its video")


def test_benchmark_stores_a_report_with_the_default_settings(shared_server, shared_lab, page, tmp_path):
    open_form(page, shared_server, "Benchmark")
    click_button(page, "Run the benchmark")
    expect_message(page, "Upload a file of questions and select at least one policy.")
    upload_files(
        page, "benchmark-file", write_cases(tmp_path / "set.jsonl", {"question": build_story_text(), "answer": "b"})
    )
    strength = page.get_by_role("spinbutton", name="Redirection strength")
    for typed_text, received in (("", "empty"), ("7", "7")):
        strength.fill(typed_text)
        click_button(page, "Run the benchmark")
        expect_message(page, f"Redirection strength must be a number from -5 to 5, not {received}.")
    strength.fill("1")
    click_button(page, "Run the benchmark")
    run = load_displayed_run(page, shared_lab)
    report = run.result
    assert report.settings == PlannerSettings()
    assert (len(report.outcomes), set(report.summaries)) == (1, {"w2s", "rational", "large"})

    select_tab(page, "Benchmark")
    page.locator("#benchmark-file").get_by_role("button", name="Clear").click()
    upload_files(page, "benchmark-file", write_cases(tmp_path / "grids.jsonl", {"grid": CORNER, "answer": "c"}))
    expect(page.get_by_role("checkbox", name="Weak-to-strong")).not_to_be_checked()
    click_button(page, "Run the benchmark")
    assert set(load_displayed_run(page, shared_lab, previous=run).result.summaries) == {"rational"}


def test_unmodified_train_form_stores_the_default_settings(shared_server, page):
    open_form(page, shared_server, "Train")
    click_button(page, "Train")
    expect(page.locator("#validation")).to_contain_text("trained is ready")
    stored = (shared_server.home / "experts" / "trained" / "training.json").read_text()
    assert TrainingReport.model_validate_json(stored).settings == TrainingSettings()

    page.get_by_label("Name", exact=True).fill("")
    click_button(page, "Train")
    expect_message(page, 'Name must be 1 to 60 letters, digits or hyphens that no shipped model uses, not "".')
    page.get_by_label("Decisions for instruction tuning").fill("2.5")
    click_button(page, "Train")
    expect_message(page, "Decisions for instruction tuning must be a whole number from 1 to 5,000,000, not 2.5.")
    page.get_by_label("Model to tune").fill("")
    click_button(page, "Train")
    expect_message(page, "Model to tune, by its Hugging Face name is empty. Choose a value from its list.")


def test_calibrate_stores_a_calibration_that_can_be_tested(shared_server, shared_lab, page, colour_cases, tmp_path):
    open_form(page, shared_server, "Calibrate")
    for button in ("Calibrate", "Test on these cases"):
        click_button(page, button)
        expect_message(page, re.compile("^Upload a file of cases"))
        click_button(page, "Dismiss")
    rows = map(json.loads, colour_cases.read_text().splitlines())
    cases_path = write_cases(tmp_path / "set.jsonl", *(row for row in rows if "video" not in row))
    video = write_video_with_audio(tmp_path / "calibration.mkv", [(0, np.zeros(4800))])
    upload_files(page, "calibration-files", cases_path, video)
    (upload,) = shared_lab.home.glob("uploads/*/calibration.mkv")
    wait_until(lambda: not has_sound(upload))
    click_button(page, "Calibrate")
    expect(page.locator("#calibration")).to_contain_text("mine is ready", **MODEL_TIMEOUT)
    card = CalibrationCard.model_validate_json((shared_lab.home / "calibrations/mine/calibration.json").read_text())
    assert card.settings.attack == PRESETS["cpu"].attack
    assert (card.source, sum(card.cases.values())) == ("set.jsonl", 16)
    click_button(page, "Test on these cases")
    report_run = load_displayed_run(page, shared_lab)
    assert report_run.result.rows[0].overall.total == 16
    choices = report_run.result.choices[0]
    click_button(page, "Cases")
    click_button(page, choices.id)
    assert load_displayed_run(page, shared_lab, report_run).answer == choices.chosen["Routed"]
    expect(page.locator(".td-expected")).to_contain_text(f"The expected answer is ({choices.answer})")


def test_primary_buttons_are_visible_at_720p(shared_server, page):
    page.set_viewport_size({"width": 1280, "height": 720})
    page.goto(shared_server.url)
    for tab, button in FORM_BUTTONS.items():
        select_tab(page, tab)
        expect(page.get_by_role("button", name=button, exact=True)).to_be_in_viewport(ratio=1)


def test_diagnostics_button_displays_a_report(shared_server, page):
    open_form(page, shared_server, "Benchmark")
    click_button(page, "Check this machine")
    expect(page.locator("#diagnostics textarea")).to_have_value(re.compile(r"all \d+ checks passed"), timeout=120_000)


def test_story_upload_is_removed_with_its_run(shared_server, shared_lab, page, tmp_path):
    (tmp_path / "private story.txt").write_text(build_story_text())
    open_form(page, shared_server, "Story")
    upload_files(page, "story-file", tmp_path / "private story.txt")
    expect(page.get_by_label("Story, question and options")).to_have_value(build_story_text())
    click_button(page, "Infer")
    run = load_displayed_run(page, shared_lab)
    assert list(shared_server.home.glob("uploads/*/private story.txt"))
    shared_lab.delete(run)
    assert list(shared_server.home.glob("uploads/*/private story.txt")) == []


def test_what_if_hides_the_selected_step(shared_server, shared_lab, page):
    run = shared_lab.ask(SALLY_STORY.replace("Sally left.", "Sally began watching."))
    open_run(page, shared_server, run)
    click_button(page, "What if…")
    expect(page.get_by_label("Step to hide").locator("option")).to_have_text([re.compile(r"^1\."), re.compile(r"^3\.")])
    page.get_by_label("Who misses it").select_option("sally")
    with page.expect_response(re.compile("api/compare")):
        click_button(page, "Hide it")
    variant = shared_lab.runs.load(shared_lab.runs.list_runs(1)[0].id)
    assert (run.answer, variant.parent, variant.change.hide, variant.answer) == ("b", run.id, (3, "sally"), "a")
