"""User actions and assertions on a Playwright page."""

import time

from playwright.sync_api import expect

MODEL_TIMEOUT = {"timeout": 60_000}
ADVANCED_TABS = ("Benchmark", "People", "Train", "Calibrate", "Models")
FORM_BUTTONS = {
    "Story": "Infer",
    "Video": "Plan step by step too",
    "People": "Compare with the models",
    "Benchmark": "Run the benchmark",
    "Train": "Train",
    "Calibrate": "Calibrate",
}


def wait_until(condition, timeout_seconds=60):
    deadline = time.monotonic() + timeout_seconds
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def click_button(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def select_tab(page, name):
    if name in ADVANCED_TABS:
        page.get_by_role("button", name="Advanced").click()
        page.locator(".td-menu").get_by_text(name, exact=True).click()
    else:
        page.get_by_role("tab", name=name, exact=True).click()
    if name in FORM_BUTTONS:
        # Gradio resets a tab's inputs one animation frame after it first mounts them.
        expect(page.get_by_role("button", name=FORM_BUTTONS[name], exact=True)).to_be_visible()
        page.evaluate("async () => { for (let i = 0; i < 3; i++) await new Promise(requestAnimationFrame); }")


def open_form(page, server, name):
    page.goto(server.url)
    select_tab(page, name)


def open_run(page, server, run):
    page.goto(f"{server.url}/?run={run.id}")
    expect(page.locator("#viewer .td-run")).to_have_attribute("data-run", run.id)


def upload_files(page, elem_id, *paths):
    page.set_input_files(f"#{elem_id} input[type=file]", paths)
    expect(page.locator(f"#{elem_id} .download")).to_have_count(len(paths))


def choose_file(page, button_name, path):
    with page.expect_file_chooser() as chooser:
        click_button(page, button_name)
    chooser.value.set_files(path)


def choose_option(page, label, option):
    page.get_by_role("combobox", name=label, exact=True).click()
    page.get_by_role("option", name=option).click()


def submit_story(page, text):
    select_tab(page, "Story")
    page.get_by_label("Story, question and options").fill(text)
    click_button(page, "Infer")


def add_statement(container, button_name, kind):
    """Click the list's button `button_name`, choose `kind` in the menu, and return the new statement's row."""
    click_button(container, button_name)
    click_button(container.page.get_by_role("dialog", name=button_name), kind)
    return container.get_by_role("listitem").last


def choose_names(row, **names):
    """Set each slot of a statement's `row`. A name that is not in the slot's menu is typed."""
    for slot, name in names.items():
        field = row.get_by_label(slot.replace("_", " "), exact=True)
        option_texts = field.locator("option").all_text_contents()
        if name in option_texts:
            field.select_option(label=name)
            continue
        if option_texts:
            field.select_option(label=option_texts[-1])
        field.fill(name)


def open_line_editor(page, line_number):
    click_button(page, f"Edit line {line_number}")
    return page.get_by_role("dialog").filter(has_text="Plan again")


def load_displayed_run(page, lab, previous=None):
    """Wait until the page displays a run other than `previous`, and return that run's stored record."""
    other = f':not([data-run="{previous.id}"])' if previous else ""
    return lab.runs.load(page.locator(f"#viewer .td-run{other}").get_attribute("data-run", **MODEL_TIMEOUT))


def expect_message(page, text):
    expect(page.locator("#status").get_by_role("alert").locator("span")).to_have_text(text)


def download_file(page, button_name, timeout=None):
    with page.expect_download(timeout=timeout) as download:
        click_button(page, button_name)
    return download.value.path()


def locate_leading_option(page):
    return page.locator('#viewer .td-option[data-leading="true"]')


def open_export(page, path):
    """Open an exported page with the network disabled, so that a request to the server would fail the test."""
    page.context.set_offline(True)
    page.goto(path.as_uri())
