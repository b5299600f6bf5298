"""Time the page in Chromium, against a separate server process with a temporary data directory."""

import os
import shutil
import socket
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

import httpx

from tomdemo import gallery
from tomdemo.errors import RefusalError
from tomdemo.lab import Lab
from tomdemo.progress import Progress
from tomdemo.storage.database import RUNS

LISTED_RUN_COUNT = 10_000
_TIME_SCRUBBER_SCRIPT = """async () => {
    const slider = document.querySelector("#viewer .td-scrubber input"), times = [];
    for (let index = 0; index < 30; index++) {
        // Input arrives at the start of a frame. Timing from the end of one would add the wait for the display.
        await new Promise(requestAnimationFrame);
        const startTime = performance.now();
        slider.value = index % (Number(slider.max) + 1);
        slider.dispatchEvent(new Event("input"));
        await new Promise((resolve) => setTimeout(resolve));
        times.push((performance.now() - startTime) / 1000);
    }
    return times;
}"""
_TIME_CLICK_SCRIPT = """async ([button, selector]) => {
    const startTime = performance.now();
    button.click();
    while (!document.querySelector(selector)?.checkVisibility()) await new Promise(requestAnimationFrame);
    return (performance.now() - startTime) / 1000;
}"""


def measure_page_timings(progress: Progress) -> dict[str, float]:
    """Return durations in seconds, by description. A repeated measurement gives its median."""
    try:
        from playwright.sync_api import Locator, sync_playwright
    except ImportError:
        raise RefusalError("Timing the page requires Playwright: pip install playwright.") from None
    if not (chromium := shutil.which("chromium") or shutil.which("google-chrome")):
        raise RefusalError("Timing the page requires Chromium or Chrome on the PATH.")
    with TemporaryDirectory() as home, socket.socket() as port_socket, sync_playwright() as playwright:
        progress(f"Saving {LISTED_RUN_COUNT:,} runs")
        _insert_run_copies(Lab(Path(home)))
        port_socket.bind(("127.0.0.1", 0))
        port = port_socket.getsockname()[1]
        port_socket.close()
        progress("Timing the page")
        command = [sys.executable, "-c", "from tomdemo.cli.main import main; main()", "serve", "--port", str(port)]
        environment = os.environ | {"TOMDEMO_HOME": home, "TOMDEMO_PASSWORD": ""}
        url = f"http://127.0.0.1:{port}"
        with subprocess.Popen(command, env=environment, stdout=subprocess.DEVNULL) as server:
            try:
                startup_seconds = _wait_until_served(url, lambda: server.poll() is None)
                page = playwright.chromium.launch(executable_path=chromium).new_page(
                    viewport={"width": 1440, "height": 900}
                )
                page.goto(url)
                page.wait_for_selector(".td-exhibit")

                def time_click(button: Locator, selector: str) -> float:
                    return float(page.evaluate(_TIME_CLICK_SCRIPT, [button.element_handle(), selector]))

                list_durations = []
                open_durations = []
                for row_index in range(5):
                    page.evaluate("document.querySelector('.td-library')?.remove()")
                    list_durations.append(time_click(page.get_by_role("tab", name="Sessions"), ".td-session"))
                    open_durations.append(
                        time_click(
                            page.locator(".td-session a").nth(row_index),
                            f'[data-run="copy-{LISTED_RUN_COUNT - 1 - row_index}"] .nsewdrag',
                        )
                    )
                return {
                    "The page is served, from launch": startup_seconds,
                    "A saved run opens": median(open_durations),
                    "A scrubber step draws": median(page.evaluate(_TIME_SCRUBBER_SCRIPT)),
                    f"The list of {LISTED_RUN_COUNT:,} runs loads": median(list_durations),
                }
            finally:
                server.kill()


def _insert_run_copies(lab: Lab) -> None:
    """Insert `LISTED_RUN_COUNT` copies of a run in one transaction. Separate transactions would take a minute."""
    run = gallery.load_example_run()
    record = run.model_dump_json()
    rows = [
        {
            "id": f"copy-{index}",
            "created": run.created.replace(microsecond=index),
            "record": record.replace(run.id, f"copy-{index}"),
        }
        for index in range(LISTED_RUN_COUNT)
    ]
    with lab.runs.database.transaction() as connection:
        connection.execute(RUNS.insert().values(kind="plan", title=gallery.EXAMPLE_TITLE, outcome=""), rows)


def _wait_until_served(url: str, is_running: Callable[[], bool]) -> float:
    """Return the seconds until `url` responds successfully."""
    start_time = time.perf_counter()
    with httpx.Client(trust_env=False) as client:
        while is_running():
            try:
                client.get(url).raise_for_status()
                return time.perf_counter() - start_time
            except httpx.HTTPError:
                time.sleep(0.05)
    raise RefusalError(f"The server exited before it responded at {url}.")
