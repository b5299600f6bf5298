import json
import shutil
from pathlib import Path
from urllib.parse import urljoin

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.helpers import ScriptedModels
from tests.ui.server_process import SCRIPTED_PROGRAM, Server
from tomdemo.lab import Lab

LOCAL_URL_PREFIXES = ("http://127.0.0.1:", "data:", "blob:", "file:")
BROWSER_NAMES = ("chromium-headless-shell", "chromium", "google-chrome")
"""The headless shell has no browser interface, so it opens a tab in less CPU time."""
CHROMIUM_FLAGS = [
    "--use-fake-device-for-media-stream",
    "--use-fake-ui-for-media-stream",
    # Without these two, Chromium emulates a GPU on the CPU.
    "--disable-gpu",
    "--disable-software-rasterizer",
]

expect.set_options(timeout=15_000)


@pytest.fixture
def server(home):
    """`python app.py`, with the test's data directory. It takes seconds to start, so prefer `shared_server`."""
    with Server() as server:
        yield server


@pytest.fixture(scope="session")
def shared_server(steered, tmp_path_factory):
    """One server for many tests, with scripted language models and a tiny, calibrated video model."""
    home = tmp_path_factory.mktemp("shared home")
    preset = home / "preset.json"  # A server loads from a path only if its preset names it.
    preset.write_text(json.dumps({"video": steered.model, "steering": steered.steering}))
    with Server(SCRIPTED_PROGRAM, TOMDEMO_HOME=str(home), TOMDEMO_PRESET=str(preset)) as server:
        server.home = home
        yield server


@pytest.fixture
def shared_lab(shared_server):
    """A `Lab` on the shared server's data directory, which also has other tests' runs."""
    lab = Lab(shared_server.home)
    lab.models = ScriptedModels()
    return lab


@pytest.fixture
def empty_lab(shared_lab):
    """`shared_lab`, after deleting every session, run and media file."""
    for session in shared_lab.sessions.list_sessions():
        shared_lab.sessions.delete(session.id)
    for listing in shared_lab.runs.list_runs(10_000):
        shared_lab.delete(listing.id)
    for path in shared_lab.media.iterdir():
        path.unlink()
    return shared_lab


@pytest.fixture
def pause_file(shared_server):
    """The shared server's scripted jobs run until this file is removed."""
    path = shared_server.home / "pause"
    path.touch()
    yield path
    path.unlink(missing_ok=True)
    path.with_name("fail").unlink(missing_ok=True)


@pytest.fixture
def browser_errors():
    return []


@pytest.fixture
def leave_page(page, browser_errors):
    """Return a function that asserts that there were no browser errors, then navigates to a blank page."""

    def navigate_away():
        assert browser_errors == []
        page.goto("about:blank")

    return navigate_away


@pytest.fixture(scope="session")
def browser_context(tmp_path_factory):
    """One browser and profile for all tests. Its HTTP and compiled-code caches halve the CPU time of a page load."""
    profile_directory = tmp_path_factory.mktemp("chromium")
    with sync_playwright() as playwright:
        executable = next(filter(None, map(shutil.which, BROWSER_NAMES)), playwright.chromium.executable_path)
        if not Path(executable).exists():
            pytest.skip("Install Chromium, or run `.venv/bin/playwright install chromium`.")
        context = playwright.chromium.launch_persistent_context(
            profile_directory, executable_path=executable, args=CHROMIUM_FLAGS, viewport={"width": 1440, "height": 900}
        )
        yield context
        context.close()


@pytest.fixture
def page(browser_context, browser_errors):
    """A new browser tab with empty storage. The test fails on a script error or on a request to a non-local URL."""
    origins = set()

    def record_request(request):
        if not request.url.startswith(LOCAL_URL_PREFIXES):
            browser_errors.append(request.url)
        elif request.url.startswith("http") and request.is_navigation_request():
            origins.add(urljoin(request.url, "/"))

    def record_console_message(message):
        if message.type == "error":
            browser_errors.append(f"{message.text} ({message.location['url']})")

    listeners = {
        "weberror": lambda error: browser_errors.append(error.error.message),
        "console": record_console_message,
        "request": record_request,
    }
    for event, listener in listeners.items():
        browser_context.on(event, listener)
    yield browser_context.new_page()
    for event, listener in listeners.items():
        browser_context.remove_listener(event, listener)
    initial_page, *test_pages = browser_context.pages
    for test_page in test_pages:
        test_page.close()
    browser_context.set_offline(False)
    session = browser_context.new_cdp_session(initial_page)
    for origin in origins:
        session.send("Storage.clearDataForOrigin", {"origin": origin, "storageTypes": "local_storage"})
    session.detach()
    assert browser_errors == []
