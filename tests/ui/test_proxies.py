"""Serving with an outbound proxy configured, and behind a reverse proxy."""

import os
from contextlib import contextmanager, suppress
from http.client import HTTPConnection
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread

import httpx
import pytest
from playwright.sync_api import expect

from tests.helpers import SALLY_STORY
from tests.ui.page_actions import (
    click_button,
    download_file,
    select_tab,
    upload_files,
)
from tests.ui.server_process import Server, find_free_port
from tomdemo.ui.proxies import bypass_proxies

SUB_PATH = "/tomdemo"  # Also the prefix of the app's own routes, which makes it the hardest case.


@contextmanager
def run_reverse_proxy(upstream_port):
    """Yield the URL of a proxy that removes `SUB_PATH`, keeps the Host header, and has nothing at other paths."""

    class Handler(BaseHTTPRequestHandler):
        def forward_request(self):
            if not self.path.startswith(f"{SUB_PATH}/"):
                self.send_error(204 if self.path == "/favicon.ico" else 404)  # The browser asks the host for its icon.
                return
            body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            upstream = HTTPConnection("127.0.0.1", upstream_port)
            upstream.request(self.command, self.path.removeprefix(SUB_PATH), body, dict(self.headers))
            response = upstream.getresponse()
            self.send_response_only(response.status)
            for name, value in response.getheaders():
                if name.lower() != "transfer-encoding":
                    self.send_header(name, value)
            self.end_headers()
            with suppress(ConnectionError):
                self.wfile.write(response.read())
            upstream.close()

        do_GET = do_POST = forward_request  # noqa: N815

        def log_message(self, *arguments):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as proxy:
        Thread(target=proxy.serve_forever, args=(0.01,)).start()
        try:
            yield f"http://127.0.0.1:{proxy.server_port}{SUB_PATH}/"
        finally:
            proxy.shutdown()


@pytest.fixture(scope="module")
def proxied_server(tmp_path_factory):
    """A server that is configured for `SUB_PATH`, and whose outbound proxy refuses connections."""
    proxy_url = f"http://127.0.0.1:{find_free_port()}"
    with Server(
        TOMDEMO_HOME=str(tmp_path_factory.mktemp("home")),
        GRADIO_ROOT_PATH=SUB_PATH,
        http_proxy=proxy_url,
        HTTP_PROXY=proxy_url,
        ALL_PROXY=proxy_url.replace("http", "socks"),
        no_proxy="",
        NO_PROXY="",
    ) as server:
        yield server


def test_page_works_under_a_sub_path(proxied_server, page, browser_errors, tmp_path):
    (tmp_path / "marble.txt").write_text(SALLY_STORY)
    with run_reverse_proxy(proxied_server.port) as url:
        page.goto(url)
        page.wait_for_function("document.querySelector('.td-exhibit img')?.naturalWidth > 0")
        expect(page.locator(".td-gallery")).to_have_css("display", "grid")
        page.get_by_role("button", name="The cupboard first").click()
        page.wait_for_function("document.querySelector('#viewer video')?.videoWidth > 0")
        page.reload()
        click_button(page, "Export")
        assert download_file(page, "Save .zip").read_bytes().startswith(b"PK")

        select_tab(page, "Story")
        upload_files(page, "story-file", tmp_path / "marble.txt")
        expect(page.get_by_label("Story, question and options")).to_have_value(SALLY_STORY)
        click_button(page, "Infer")
        expect(page.locator("#viewer .td-stage")).to_be_visible()
        assert page.url.startswith(f"{url}?run=")
        select_tab(page, "Sessions")
        assert page.get_by_role("link", name="marble").evaluate("link => link.href").startswith(f"{url}?run=")
        assert page.url == f"{url}?tab=sessions"
        page.reload()
        expect(page.get_by_role("link", name="marble")).to_be_visible()
        page.go_back()
        expect(page.locator("#viewer .td-run")).to_contain_text("Sally")
        page.go_back()
        expect(page.get_by_role("button", name="Infer")).to_be_visible()

        with httpx.Client(base_url=url, trust_env=False) as client:
            assert client.get("config", headers={"X-Forwarded-Proto": "https"}).json()["root"].startswith("https://")
            assert client.get("config", headers={"Origin": "http://example.org"}).status_code == 403
            assert client.get("gradio_api/mcp").status_code == 403
            assert client.get("tomdemo/gradio_api/startup-events").status_code == 404
        page.close()
    # Gradio's template links to /manifest.json at the host's root, whatever the sub-path. The page does not use it.
    browser_errors[:] = [error for error in browser_errors if "/manifest.json" not in error]


def test_server_starts_with_an_unreachable_http_proxy(proxied_server):
    assert httpx.get(proxied_server.url, trust_env=False).status_code == 200


@pytest.mark.parametrize("no_proxy", [None, "example.org"])
def test_proxy_settings_are_restored_after_launch(monkeypatch, no_proxy):
    monkeypatch.delenv("no_proxy", raising=False)
    if no_proxy:
        monkeypatch.setenv("no_proxy", no_proxy)
    with bypass_proxies():
        assert os.environ.get("no_proxy") == "*"
    assert os.environ.get("no_proxy") == no_proxy
