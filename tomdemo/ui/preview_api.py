"""HTTP routes for the Video form's preview. A request needs the random ids of both the tab and the preview."""

from typing import Annotated, Any

from fastapi import APIRouter, Depends
from fastapi.responses import FileResponse, Response

from tomdemo.errors import RefusalError
from tomdemo.records.video import WINDOW_SECONDS
from tomdemo.ui.previews import SEGMENT_SECONDS, Preview, PreviewRegistry
from tomdemo.views.charts import Json
from tomdemo.views.marking_view import build_marking_view
from tomdemo.views.video_formatting import WINDOW_NAMES

_CACHE_HEADERS = {"Cache-Control": "no-store"}


def build_preview_view(tab_id: str, preview: Preview, is_recording: bool) -> Json:
    """Return the value of the panel `preview`."""
    return {
        "route": f"previews/{tab_id}/{preview.id}",
        "seconds": preview.description.seconds,
        "segmentSeconds": SEGMENT_SECONDS,
        "contextSeconds": {WINDOW_NAMES[name]: seconds for name, seconds in WINDOW_SECONDS.items() if name != "all"},
        "warnings": preview.description.warnings,
        "hasSound": preview.sound_path is not None,
        "isRecording": is_recording,
        "marking": build_marking_view(),
    }


def build_preview_router(previews: PreviewRegistry) -> APIRouter:
    router = APIRouter(prefix="/api/previews/{tab_id}/{preview_id}")

    def find_preview(tab_id: str, preview_id: str) -> Preview:
        preview = previews.get_preview(tab_id)
        if preview is None or preview.id != preview_id:
            raise RefusalError("The server no longer has this preview. Remove the video and upload it again.")
        return preview

    RequestedPreview = Annotated[Preview, Depends(find_preview)]  # noqa: N806

    @router.get("/status")
    def get_status(preview: RequestedPreview) -> Any:
        return {**preview.preparation.get_status(), "hasSound": preview.sound_path is not None}

    @router.get("/source")
    def get_source(preview: RequestedPreview) -> FileResponse:
        """A browser detects the container from the content. The fixed type keeps an upload from opening as a page."""
        return FileResponse(preview.upload, 200, _CACHE_HEADERS, "video/mp4", stat_result=preview.upload.stat())

    @router.get("/filmstrip")
    def get_filmstrip(preview: RequestedPreview) -> Response:
        """The file is read here, since closing the preview would remove it before a `FileResponse` is sent."""
        return Response(preview.get_filmstrip().read_bytes(), 200, _CACHE_HEADERS, "image/jpeg")

    @router.get("/segments/{index}")
    def get_segment(preview: RequestedPreview, index: int) -> Response:
        return Response(preview.get_segment(index).read_bytes(), 200, _CACHE_HEADERS, "video/mp4")

    @router.post("/close", dependencies=[Depends(find_preview)])
    def close_preview(tab_id: str) -> Any:
        previews.close_preview(tab_id)
        return {}

    return router
