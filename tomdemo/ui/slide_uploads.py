"""The request that uploads the images of slides for an export."""

from collections.abc import AsyncIterator
from typing import Annotated, BinaryIO, NamedTuple

from fastapi import Depends, Request
from pydantic import TypeAdapter
from starlette.datastructures import UploadFile

from tomdemo.errors import RefusalError

MAX_UPLOAD_BYTES = 500 * 10**6


class SlideUpload(NamedTuple):
    """`durations` are in seconds, and empty for a PDF."""

    files: list[BinaryIO]
    durations: list[float]


async def _receive_slides(request: Request) -> AsyncIterator[SlideUpload | None]:
    """Yield None unless `request` is a POST. The size is checked before the body is read."""
    if request.method != "POST":
        yield None
        return
    if int(request.headers.get("content-length", MAX_UPLOAD_BYTES + 1)) > MAX_UPLOAD_BYTES:
        raise RefusalError(f"The slides need a Content-Length of at most {MAX_UPLOAD_BYTES // 10**6} MB.")
    async with request.form() as form:
        files = [part.file for part in form.getlist("slides") if isinstance(part, UploadFile)]
        yield SlideUpload(files, TypeAdapter(list[float]).validate_python(form.getlist("seconds")))


UploadedSlides = Annotated[SlideUpload | None, Depends(_receive_slides)]
