"""Access control. One middleware covers every route, including media."""

from base64 import b64decode
from secrets import compare_digest
from typing import NoReturn
from urllib.parse import urlsplit

import gradio as gr
from gradio import processing_utils
from starlette.datastructures import Headers
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Receive, Scope, Send

LOOPBACK_HOSTS = ("127.0.0.1", "localhost", "::1")
_BLOCKED_PATH_PREFIXES = ("/gradio_api/proxy", "/gradio_api/mcp", "/gradio_api/file=http", "/gradio_api/file/", "/vibe")
"""Gradio's routes that fetch from, or redirect to, another URL."""


class AccessControlMiddleware:
    """Without `password`, the Host header must be a loopback name, which prevents DNS rebinding."""

    def __init__(self, app: ASGIApp, password: str | None) -> None:
        self._app = app
        self._password = password

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        error_response = (
            None if scope["type"] == "lifespan" else self._check_request(Headers(scope=scope), scope["path"])
        )
        await (error_response or self._app)(scope, receive, send)

    def _check_request(self, headers: Headers, path: str) -> PlainTextResponse | None:
        """Return the error response, or None if the request is allowed."""
        host = headers.get("host", "")
        origin = headers.get("origin")
        try:
            is_cross_origin = origin is not None and urlsplit(origin).netloc != host
            is_loopback = urlsplit(f"//{host}").hostname in LOOPBACK_HOSTS
        except ValueError:
            is_cross_origin = True
            is_loopback = False
        if is_cross_origin or not (is_loopback or self._password) or path.startswith(_BLOCKED_PATH_PREFIXES):
            return PlainTextResponse("Forbidden: this Host, Origin or path is not allowed.", 403)
        # Gradio requests startup-events itself at launch, and that response contains no data.
        if self._password and path != "/gradio_api/startup-events" and not self._has_password(headers, self._password):
            return PlainTextResponse(
                "Unauthorized: the password is missing or incorrect.",
                401,
                {"WWW-Authenticate": 'Basic realm="tomdemo", charset="UTF-8"'},
            )
        return None

    @staticmethod
    def _has_password(headers: Headers, password: str) -> bool:
        try:
            submitted_password = b64decode(headers.get("authorization", "").partition(" ")[2]).partition(b":")[2]
        except ValueError:
            return False
        return compare_digest(submitted_password, password.encode())


def disable_url_downloads() -> None:
    """Stop Gradio from fetching a URL that an event's input gives as a file. It has no setting for this."""

    async def reject_download(*args: object, **kwargs: object) -> NoReturn:
        raise gr.Error("Upload the file. This server does not fetch URLs.", print_exception=False)

    processing_utils.async_ssrf_protected_get = reject_download
