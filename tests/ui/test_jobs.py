"""Jobs outlive connections and page loads, and belong to one browser tab each."""

import re

import httpx
from playwright.sync_api import expect

from tests.helpers import build_story_text
from tests.ui.page_actions import (
    click_button,
    expect_message,
    load_displayed_run,
    open_form,
    select_tab,
    submit_story,
    wait_until,
)
from tests.ui.server_process import SCRIPTED_PROGRAM, Server

TAB_COUNT = 7


def expect_job(page):
    expect(page.locator("#job").get_by_role("status")).to_contain_text("Loading scripted")


def start_job(page, server, text=None):
    page.goto(server.url)
    submit_story(page, text or build_story_text())
    expect_job(page)


def wait_until_no_job_runs(server):
    wait_until(lambda: not httpx.get(f"{server.url}/tomdemo/api/jobs", trust_env=False).json()["jobs"])


def discard_network_errors(browser_errors):
    browser_errors[:] = [error for error in browser_errors if "net::ERR_" not in error]


def test_job_survives_a_dropped_connection_and_a_reload(shared_server, shared_lab, page, pause_file, browser_errors):
    start_job(page, shared_server)
    page.context.set_offline(True)
    expect(page.locator("#job")).to_contain_text("Reconnecting")
    page.context.set_offline(False)
    expect_job(page)
    discard_network_errors(browser_errors)
    page.reload()
    expect_job(page)
    expect(page.locator("#job progress")).to_have_attribute("value", "0.5")
    submit_story(page, build_story_text(actions="She walks to the kitchen."))
    expect_message(page, re.compile("^Another job is running in this browser tab"))
    pause_file.unlink()
    assert load_displayed_run(page, shared_lab).case.question == build_story_text()
    expect(page.locator(".td-status")).to_have_count(0)


def test_reloaded_page_cancels_its_job_and_reports_that_once(shared_server, shared_lab, page, pause_file):
    runs_before = shared_lab.runs.list_runs(1)
    start_job(page, shared_server)
    page.reload()
    click_button(page, "Cancel")
    expect_message(page, "Cancelled.")
    assert shared_lab.runs.list_runs(1) == runs_before
    with page.expect_response("**/api/tabs/*/job"):
        page.reload()
    select_tab(page, "Sessions")
    expect(page.locator(".td-library")).to_be_visible()
    expect(page.locator(".td-status")).to_have_count(0)


def test_table_finished_while_unloaded_is_displayed_on_load(shared_server, page, leave_page, pause_file):
    open_form(page, shared_server, "Train")
    page.get_by_label("Name", exact=True).fill("overnight")
    click_button(page, "Train")
    expect_job(page)
    leave_page()
    pause_file.unlink()
    wait_until_no_job_runs(shared_server)
    page.goto(shared_server.url)
    expect(page.get_by_role("heading", name="overnight is ready")).to_be_visible()


def test_error_raised_while_unloaded_is_displayed_without_its_path(shared_server, page, leave_page, pause_file):
    start_job(page, shared_server)
    leave_page()
    pause_file.rename(pause_file.with_name("fail"))
    wait_until_no_job_runs(shared_server)
    page.goto(shared_server.url)
    expect_message(page, "scripted could not be loaded.")


def test_duplicated_tab_does_not_own_the_job_but_can_cancel_it(shared_server, page, pause_file):
    start_job(page, shared_server)
    with page.expect_popup() as popup:  # Like a duplicated tab, this one gets a copy of sessionStorage.
        page.evaluate("void window.open('about:blank')")
    duplicate = popup.value
    with duplicate.expect_response("**/api/tabs/*/job") as response:
        duplicate.goto(shared_server.url)
    assert response.value.json() == {"job": None}
    page.close()
    select_tab(duplicate, "Sessions")
    row = duplicate.locator(".td-running")
    expect(row).to_contain_text("Loading scripted")
    row.get_by_role("button", name="Cancel").click()
    expect(row).to_have_count(0)


def test_seven_tabs_run_concurrent_jobs_with_separate_results(shared_server, shared_lab, page, pause_file):
    pages = [page, *(page.context.new_page() for _ in range(TAB_COUNT - 1))]
    texts = [build_story_text().replace("Mia", f"Mi{letter}") for letter in "abcdefg"]
    for tab in pages[:-1]:  # These load before any tab polls. The last one loads during six jobs.
        open_form(tab, shared_server, "Story")
    for tab, text in zip(pages[:-1], texts, strict=False):
        submit_story(tab, text)
        expect_job(tab)
    start_job(pages[-1], shared_server, texts[-1])
    click_button(page, "Cancel")
    expect_message(page, "Cancelled.")
    pause_file.unlink()
    assert [load_displayed_run(tab, shared_lab).case.question for tab in pages[1:]] == texts[1:]


def test_job_lost_in_a_restart_is_reported(home, page, browser_errors):
    home.mkdir()
    (home / "pause").touch()
    with Server(SCRIPTED_PROGRAM) as server:
        start_job(page, server)
        server.stop()
        server.start()
        expect_message(page, re.compile("^The server restarted"))
        expect(page.locator("#job .td-status")).to_have_count(0)
        discard_network_errors(browser_errors)
        page.close()
