"""The controls under a result match the displayed run."""

import re

from playwright.sync_api import expect

from tests.helpers import SALLY_STORY, build_story_text
from tests.ui.page_actions import (
    choose_option,
    click_button,
    expect_message,
    load_displayed_run,
    open_run,
    select_tab,
)
from tomdemo.lab import Lab
from tomdemo.records.case import Case
from tomdemo.records.plan import PlannerSettings


def test_refused_planner_settings_are_named_and_reset(shared_server, shared_lab, page):
    question = "Where does Mia think the pie is? (a) in the stove (b) in the fridge (c) in the wardrobe"
    run = shared_lab.ask(build_story_text(question=question), PlannerSettings(strength=1.5))
    open_run(page, shared_server, run)
    click_button(page, "Priors, hypotheses and models ▼")
    strength = page.get_by_label("number input for Redirection strength")
    priors = page.get_by_role("textbox", name="Priors")
    drift = page.get_by_role("spinbutton", name="Drift")
    large = page.get_by_role("combobox", name="Large model", exact=True)
    for control, typed_text, key, expected_message in (
        (strength, "7", "Enter", "Redirection strength must be a number from 0 to 3, not 7."),
        (strength, "-1", "Tab", "Redirection strength must be a number from 0 to 3, not -1."),
        (strength, "", "Tab", "Redirection strength must be a number from 0 to 3, not empty."),
        (priors, "0, 1, 1", "Enter", 'Priors must be 3 numbers from 1e-9 to 1e9, one for each option, not "0, 1, 1".'),
        (priors, "3, 1", "Tab", 'Priors must be 3 numbers from 1e-9 to 1e9, one for each option, not "3, 1".'),
        (drift, "2", "Enter", "Drift must be a number from 0 to 1, not 2."),
        (drift, "", "Tab", "Drift must be a number from 0 to 1, not empty."),
        (large, "no such model", "Enter", re.compile('^"no such model" is not a Hugging Face model name')),
    ):
        expected_value = control.input_value()
        control.fill(typed_text)
        control.press(key)
        expect_message(page, expected_message)
        expect(control).to_have_value(expected_value)
    assert load_displayed_run(page, shared_lab) == run

    priors.fill("2,1,1")
    priors.press("Enter")
    revised = load_displayed_run(page, shared_lab, previous=run)
    assert revised.plan.settings == PlannerSettings(strength=1.5, priors=(2, 1, 1))
    expect(priors).to_have_value("2, 1, 1")
    page.get_by_role("textbox", name="Add a hypothesis").press("Enter")
    expect_message(page, "The new hypothesis is empty.")


def test_setting_beyond_its_slider_does_not_block_other_changes(shared_server, shared_lab, page):
    run = shared_lab.ask(build_story_text(), PlannerSettings(strength=4))
    open_run(page, shared_server, run)
    choose_option(page, "Policy", "Rational")
    assert load_displayed_run(page, shared_lab, run).plan.settings == PlannerSettings(policy="rational", strength=4)
    expect(page.get_by_label("number input for Redirection strength")).to_be_disabled()


def test_refused_steering_settings_are_named_and_reset(shared_server, shared_lab, page, steered, colour_cases):
    case = Case(question="What is C's goal? (a) red (b) blue", video=colour_cases.with_name("0.mp4"))
    run = Lab(shared_server.home).ask_video(case, settings=steered)
    open_run(page, shared_server, run)
    for label, typed_text, expected_message in (
        ("Strength α", "9", "Strength α must be a number from -8 to 8, not 9."),
        ("Heads K", "0", "Heads K must be a whole number from 1 to 8, not 0."),
    ):
        control = page.get_by_label(f"number input for {label}")
        expected_value = control.input_value()
        control.fill(typed_text)
        control.press("Tab")
        expect_message(page, expected_message)
        expect(control).to_have_value(expected_value)
    choose_option(page, "Steering", "Paper's recipe")
    revised = load_displayed_run(page, shared_lab, previous=run).video
    assert (revised.settings.mode, revised.settings.alpha) == ("paper", None)
    expect(page.get_by_label("number input for Strength α")).to_have_value(f"{revised.steered.steering.alpha:g}")


def test_tracked_story_has_variants(shared_server, shared_lab, page):
    run = shared_lab.ask(SALLY_STORY)
    open_run(page, shared_server, run)
    click_button(page, "Priors, hypotheses and models ▼")
    expect(page.get_by_role("spinbutton", name="Drift")).to_be_disabled()
    expect(page.get_by_role("combobox", name="Large model", exact=True)).to_be_disabled()
    click_button(page, "Ask about all goals")
    expect_message(page, re.compile("^Asking about all goals needs"))
    hypothesis = page.get_by_role("textbox", name="Add a hypothesis")
    hypothesis.fill("the drawer")
    hypothesis.press("Enter")
    extended = load_displayed_run(page, shared_lab, previous=run)
    click_button(page, "Ask about all places where they may think it is")
    about_places = load_displayed_run(page, shared_lab, previous=extended)
    assert [option.text for option in about_places.plan.options] == ["in the basket", "in the box", "in the drawer"]
    click_button(page, "Retell in five themes")
    assert len(load_displayed_run(page, shared_lab, previous=about_places).plan.retellings) == 5


def test_pending_change_is_reset_by_cancel_and_superseded_by_another(shared_server, shared_lab, page, pause_file):
    run = shared_lab.ask(build_story_text(), PlannerSettings(policy="rational"))
    open_run(page, shared_server, run)
    choose_option(page, "Policy", "Weak-to-strong")
    click_button(page, "Cancel")
    expect_message(page, "Cancelled.")
    expect(page.get_by_role("combobox", name="Policy")).to_have_value(re.compile("Rational"))

    choose_option(page, "Policy", "Weak-to-strong")
    first_job_id = page.locator("#job .td-status").get_attribute("data-job")
    choose_option(page, "Policy", "Large model alone")
    expect(page.locator(f'#job .td-status:not([data-job="{first_job_id}"])')).to_be_visible()
    pause_file.unlink()
    assert load_displayed_run(page, shared_lab, previous=run).plan.settings == PlannerSettings(policy="large")


def test_controls_follow_a_change_that_finishes_after_another_run_opens(shared_server, shared_lab, page, pause_file):
    run = shared_lab.ask(build_story_text(), PlannerSettings(strength=2))
    open_run(page, shared_server, run)
    choose_option(page, "Policy", "Small expert alone")
    expect(page.get_by_role("button", name="Cancel")).to_be_visible()
    select_tab(page, "Gallery")
    page.get_by_role("button", name="Sally and Anne").click()
    gallery_run = load_displayed_run(page, shared_lab, previous=run)
    expect(page.get_by_role("button", name="Cancel")).to_be_visible()
    pause_file.unlink()
    assert load_displayed_run(page, shared_lab, previous=gallery_run).parent == run.id
    expect(page.get_by_role("combobox", name="Policy")).to_have_value("Small expert alone")
    expect(page.get_by_label("number input for Redirection strength")).to_have_value("2")
