"""Serving with an outbound proxy configured, or behind a reverse proxy."""

import os
from collections.abc import Iterator
from contextlib import contextmanager

from starlette.types import ASGIApp, Receive, Scope, Send


@contextmanager
def bypass_proxies() -> Iterator[None]:
    """Disable `http_proxy` and its variants within the block. Gradio requests its own URL at launch."""
    previous = os.environ.get("no_proxy")  # It takes precedence over NO_PROXY.
    os.environ.update(no_proxy="*")
    try:
        yield
    finally:
        if previous is None:
            os.environ.pop("no_proxy")
        else:
            os.environ.update(no_proxy=previous)


class IgnoreRootPathMiddleware:
    """Route by the request's path as it is, because the reverse proxy has already removed `GRADIO_ROOT_PATH`.

    Starlette would expect the prefix in the path of a mounted route, and would remove it after the access check.
    """

    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        await self._app({**scope, "root_path": ""}, receive, send)
