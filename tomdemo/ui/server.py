"""Build the page, and serve it on a loopback address or behind a password."""

import os
from collections.abc import Callable
from pathlib import Path

import gradio as gr
from starlette.middleware import Middleware
from starlette.requests import Request
from starlette.responses import FileResponse
from starlette.routing import Mount, Route
from starlette.staticfiles import StaticFiles

from tomdemo.errors import RefusalError
from tomdemo.files import remove_stale_files
from tomdemo.gallery import GALLERY_DIRECTORY
from tomdemo.lab import Lab
from tomdemo.ui.access_control import LOOPBACK_HOSTS, AccessControlMiddleware, disable_url_downloads
from tomdemo.ui.api import MEDIA_URL, build_api
from tomdemo.ui.benchmark_tab import build_benchmark_tab
from tomdemo.ui.calibration_tab import build_calibration_tab
from tomdemo.ui.diagnostics import add_diagnostics_section
from tomdemo.ui.gallery_tab import GALLERY_IMAGES_URL, build_gallery_tab
from tomdemo.ui.grid_api import build_grid_router
from tomdemo.ui.grid_tab import GridTab
from tomdemo.ui.help_tab import build_example_router, build_help_tab
from tomdemo.ui.jobs import Jobs
from tomdemo.ui.models_tab import build_models_tab
from tomdemo.ui.navigation import create_navigation_bar
from tomdemo.ui.panel import SCRIPT_URLS, STATIC_DIRECTORY, create_panel
from tomdemo.ui.preview_api import build_preview_router
from tomdemo.ui.previews import UPLOAD_MAX_AGE_SECONDS, PreviewRegistry
from tomdemo.ui.proxies import IgnoreRootPathMiddleware, bypass_proxies
from tomdemo.ui.ratings_tab import build_ratings_tab
from tomdemo.ui.result_tab import ResultTab
from tomdemo.ui.sessions_tab import build_sessions_tab
from tomdemo.ui.story_tab import StoryTab
from tomdemo.ui.training_tab import build_training_tab
from tomdemo.ui.video_tab import VideoTab
from tomdemo.video.importing import MAX_BYTES
from tomdemo.views.viewer import STYLESHEET_PATHS

MIN_PASSWORD_LENGTH = 8


def build_page(lab: Lab) -> tuple[gr.Blocks, Jobs, PreviewRegistry]:
    with gr.Blocks(
        title="tomdemo", fill_width=True, analytics_enabled=False, delete_cache=(3600, UPLOAD_MAX_AGE_SECONDS)
    ) as page:
        jobs = Jobs(lab.home)
        previews = PreviewRegistry(lab, lambda: bool(jobs.registry.list_running_jobs()))
        create_navigation_bar(page)
        delivery_panel = create_panel("delivery")
        create_panel("theme")
        with gr.Tabs(elem_id="pages", overflow_behavior="wrap") as tabs:
            with gr.Tab("Gallery", id="gallery"):
                build_gallery_tab()
            with gr.Tab("Story", id="story", elem_classes="form-page"):
                story_tab = StoryTab()
            with gr.Tab("Video", id="video", elem_id="video-page", elem_classes="form-page"):
                video_tab = VideoTab(lab, previews)
            with gr.Tab("Grid", id="grid"):
                grid_tab = GridTab()
            with gr.Tab("Result", id="result", elem_id="result-page"):
                result = ResultTab(lab, jobs, delivery_panel)
            with gr.Tab("Sessions", id="sessions", elem_classes="form-page") as sessions_tab:
                build_sessions_tab(sessions_tab, lab, jobs)
            with gr.Tab("People", id="people", elem_classes="form-page"):
                build_ratings_tab(lab, jobs, result)
            with gr.Tab("Benchmark", id="benchmark", elem_classes="form-page"):
                build_benchmark_tab(lab, jobs, result, tabs)
                add_diagnostics_section(lab, jobs, tabs, "benchmark")
            with gr.Tab("Train", id="train", elem_classes="form-page"):
                build_training_tab(lab, jobs, tabs)
            with gr.Tab("Calibrate", id="calibrate", elem_classes="form-page"):
                build_calibration_tab(lab, jobs, result, tabs)
            with gr.Tab("Models", id="models", elem_classes="form-page") as models_tab:
                build_models_tab(models_tab, lab, jobs)
            with gr.Tab("How it works", id="how") as help_tab:
                build_help_tab(help_tab)
        story_tab.connect(lab, jobs, result)
        video_tab.connect(jobs, result)
        grid_tab.connect(lab, jobs, result)
        jobs.connect(page, result.reset_controls)
    return page.queue(default_concurrency_limit=None), jobs, previews


def serve(lab: Lab, port: int, host: str = LOOPBACK_HOSTS[0]) -> None:
    """Serve until interrupted, then cancel the running jobs. A non-loopback `host` requires TOMDEMO_PASSWORD."""
    password = os.environ.get("TOMDEMO_PASSWORD")
    if host not in LOOPBACK_HOSTS and len(password or "") < MIN_PASSWORD_LENGTH:
        raise RefusalError(f"To listen on {host}, set TOMDEMO_PASSWORD to {MIN_PASSWORD_LENGTH} characters or more.")
    lab.models.is_restricted = True
    os.environ["GRADIO_TEMP_DIR"] = str(lab.home / "uploads")
    disable_url_downloads()
    # Gradio deletes only the uploads that this process received, so a killed server leaves stale files.
    remove_stale_files([*lab.home.glob("uploads/*"), *lab.media.glob("*.partial")], UPLOAD_MAX_AGE_SECONDS)
    lab.remove_abandoned_media(UPLOAD_MAX_AGE_SECONDS)
    page, jobs, previews = build_page(lab)
    api = build_api(lab, jobs.registry)
    api.include_router(build_preview_router(previews))
    api.include_router(build_example_router(lab.home / "examples"))
    api.include_router(build_grid_router(lab))
    routes = [
        Mount(f"/{MEDIA_URL}", StaticFiles(directory=lab.media)),
        *(Route(f"/tomdemo/{path.name}", _create_file_endpoint(path)) for path in STYLESHEET_PATHS),
        *(Route(f"/{url}", _create_file_endpoint(path)) for url, path in SCRIPT_URLS.items()),
        Mount(f"/{GALLERY_IMAGES_URL}", StaticFiles(directory=GALLERY_DIRECTORY)),
        Mount("/tomdemo", api),
    ]
    fonts = ["Inter", "system-ui", "sans-serif"]
    try:
        with bypass_proxies():
            page.launch(
                server_name=host,
                server_port=port,
                share=False,
                quiet=True,
                prevent_thread_lock=True,
                ssr_mode=False,
                run_history=False,
                enable_monitoring=False,
                footer_links=[],
                max_file_size=MAX_BYTES,
                theme=gr.themes.Base(
                    primary_hue="blue", neutral_hue="slate", font=fonts, font_mono=["ui-monospace", "monospace"]
                ),
                css_paths=STATIC_DIRECTORY / "page.css",
                head="".join(
                    f'<link rel="stylesheet" href="tomdemo/{path.name}" data-viewer-styles>'
                    for path in STYLESHEET_PATHS
                ),
                app_kwargs={
                    "routes": routes,
                    "middleware": [
                        Middleware(IgnoreRootPathMiddleware),
                        Middleware(AccessControlMiddleware, password=password),
                    ],
                },
            )
    except OSError:
        raise RefusalError(
            f"Port {port} is in use or not allowed on {host}. Choose another --port or --host."
        ) from None
    print(f"tomdemo is at http://{host}:{port}  (Ctrl+C stops it)", flush=True)
    try:
        page.block_thread()
    finally:
        for job in jobs.registry.list_running_jobs():
            job.cancel()
        previews.close_all()


def _create_file_endpoint(path: Path) -> Callable[[Request], FileResponse]:
    return lambda request: FileResponse(
        path, headers={"Cache-Control": "max-age=3600" if "plotly" in path.name else "no-cache"}
    )
