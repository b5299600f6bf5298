import re

from playwright.sync_api import expect

from tests.ui.page_actions import MODEL_TIMEOUT, click_button, load_displayed_run, open_export, open_run
from tomdemo.lab import Lab
from tomdemo.records.case import Case
from tomdemo.records.timeline import Timeline

QUESTION = "What is C's goal? (a) <b>red</b> (b) blue (c) green"


def select_viewer_tab(page, name):
    page.locator(".td-tabs").get_by_role("button", name=name, exact=True).first.click()


def test_steering_controls_update_the_answer_and_export_has_head_charts(
    shared_server, page, leave_page, steered, colour_cases, tmp_path
):
    lab = Lab(shared_server.home)
    run = lab.ask_video(Case(question=QUESTION, video=colour_cases.with_name("0.mp4")), settings=steered)
    open_run(page, shared_server, run)
    method = page.locator(".td-method")
    expect(method).to_contain_text("α = 1,")
    slider = page.locator("#steer input[type=range]").first
    expect(page.locator("#result-page")).to_have_attribute("data-controls", "set")  # `press` does not wait for this.
    slider.press("Home")
    expect(method).to_contain_text("α = -8,", **MODEL_TIMEOUT)

    select_viewer_tab(page, "Heads")
    page.locator(".td-card:visible", has_text="Probe accuracy").locator(".nsewdrag").click(position={"x": 4, "y": 4})
    expect(page.locator(".td-detail")).to_contain_text("Layer 0, head 3. Its probe is")
    expect(page.locator("figcaption").first).to_contain_text("%")
    page.get_by_role("button", name="Steer only this head").click()
    expect(method).to_contain_text("head 0.3 only")
    select_viewer_tab(page, "Controls")
    page.get_by_role("button", name="Reordered options").click()
    expect(page.locator(".td-finding").last).to_contain_text("Where an option stands")
    select_viewer_tab(page, "Evidence")
    page.get_by_role("button", name="Remove each frame").click()
    expect(page.locator(".td-occlusion .bartext")).to_have_count(2, **MODEL_TIMEOUT)
    page.get_by_role("button", name="Mask each region").click()
    expect(page.locator(".td-occlusion .annotation")).to_have_count(9, **MODEL_TIMEOUT)
    select_viewer_tab(page, "Attack")
    page.get_by_role("button", name="Attack the frames").click()
    expect(page.locator(".td-large img")).to_have_count(6, **MODEL_TIMEOUT)

    leave_page()
    lab.export(run, tmp_path / "run.html")
    open_export(page, tmp_path / "run.html")
    select_viewer_tab(page, "Heads")
    expect(page.locator(".td-card:visible", has_text="among the calibration").locator(".textpoint")).to_have_count(3)
    with page.expect_download() as download:
        page.locator(".td-card:visible", has_text="among the calibration").get_by_role("button", name="CSV").click()
    assert {row.split(",")[0] for row in download.value.path().read_text().splitlines()} >= {"right answers", "a", "c"}


def test_scrubber_and_video_stay_synchronised(shared_server, page, shared_lab, steered, colour_cases):
    narration = "0:00.2 C opens the <i>fridge</i>\n0:01.5 C takes the milk\n"
    video_settings = steered.model_copy(update={"perception": False})
    run = shared_lab.ask(
        Case(question=narration + QUESTION, video=colour_cases.with_name("0.mp4")), watching=video_settings
    )
    footage = run.plan.scenario.footage
    events = [event.model_copy(update={"sources": ("video",), "confidence": 0.6}) for event in footage.timeline.events]
    scenario = run.plan.scenario.model_copy(
        update={"footage": footage.model_copy(update={"timeline": Timeline(events=events)})}
    )
    plan = run.plan.model_copy(update={"scenario": scenario})
    run = shared_lab.save_run(run.model_copy(update={"id": "suggestions", "result": plan}))
    page.goto(f"{shared_server.url}/?run={run.id}")
    expect(page.get_by_label("Step 1 object")).to_have_value("the <i>fridge</i>")
    page.wait_for_function("Math.abs(document.querySelector('.td video').currentTime - 1.5) < 0.1")
    page.evaluate("document.querySelector('.td video').currentTime = 0.4")
    expect(page.locator(".td-timed .td-cursor")).to_have_attribute("data-step", "1")
    expected_facts = page.get_by_label("Step 1 facts").input_value()
    page.get_by_label("Step 1 facts").fill("nonsense")
    page.keyboard.press("Enter")
    expect(page.get_by_role("alert")).to_contain_text(re.compile("nonsense.* is not a fact"))
    expect(page.get_by_label("Step 1 facts")).to_have_value(expected_facts)

    expect(page.locator('[data-suggestion="true"]').first).to_contain_text("suggestion, 60%")
    click_button(page, "Confirm step 1")
    run = load_displayed_run(page, shared_lab, previous=run)
    page.evaluate("document.querySelector('#viewer video').currentTime = 1")
    page.keyboard.press("m")
    expect(page.locator("datalist option[value=milk]")).to_be_attached()
    page.get_by_role("dialog").get_by_label("Object").fill("mug")
    page.keyboard.press("Enter")
    run = load_displayed_run(page, shared_lab, previous=run)
    click_button(page, "Reject step 3")
    events = load_displayed_run(page, shared_lab, previous=run).plan.scenario.footage.timeline.events
    assert [(event.object, event.start, event.sources) for event in events] == [
        ("the <i>fridge</i>", 0.2, ("video", "edit")),
        ("the mug", 1, ("edit",)),
    ]
