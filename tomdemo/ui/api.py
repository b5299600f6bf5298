"""HTTP routes for saved runs, sessions and job status. They use no model, so they never wait for the model lock."""

import json
import shutil
from pathlib import Path
from tempfile import mkdtemp
from typing import Annotated, Any

from fastapi import Body, FastAPI, Query, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import FileResponse, JSONResponse
from pathvalidate import sanitize_filename
from starlette.background import BackgroundTask

from tomdemo.errors import EXPECTED_ERRORS, format_validation_error
from tomdemo.gallery import import_gallery_run
from tomdemo.inference.policies import list_usable_policies
from tomdemo.library import Library
from tomdemo.records.case import Case
from tomdemo.records.plan import Plan
from tomdemo.records.run import Run
from tomdemo.records.session import Name, Note
from tomdemo.slide_export import write_slides
from tomdemo.ui.drafts import ScenarioDraft, build_draft_case, build_run_case, format_case_file
from tomdemo.ui.job_registry import Job, JobRegistry
from tomdemo.ui.messages import describe_error, redact_paths
from tomdemo.ui.slide_uploads import UploadedSlides
from tomdemo.views.charts import Json
from tomdemo.views.comparison import MAX_COMPARED_RUN_COUNT, build_comparison_view
from tomdemo.views.formatting import POLICY_NAMES
from tomdemo.views.verb_catalog import build_verb_catalog

MEDIA_URL = "tomdemo/media"
PAGE_SIZE = 50
MAX_EXPORT_STEM_BYTES = 150


def build_served_view(library: Library, run: Run) -> Json:
    """Return the view of `run` with this server's media URLs, and no absolute path in its warnings.

    `expected` is the letter of the case's labelled answer, and `report` the id of the benchmark that it is from.
    """
    view = library.build_run_view(run, lambda name: f"{MEDIA_URL}/{name}")
    view["warnings"] = [redact_paths(warning, library.home) for warning in view["warnings"]]
    if isinstance(run.result, Plan) and not run.declined and (kinds := run.result.problem.kinds):
        policy = run.result.settings.policy
        other_policies = [(other, POLICY_NAMES[other]) for other in list_usable_policies(kinds) if other != policy]
        view |= {"policy": policy, "other_policies": other_policies}
    if run.case and run.case.letter in run.probabilities:
        view["expected"] = run.case.letter
    if view["parent"] and library.runs.get_listing(view["parent"]).kind.endswith("report"):
        view |= {"report": view["parent"], "parent": None}
    return view


def format_export_name(title: str, suffix: str) -> str:
    """Return a file name for `title` that is valid on every platform. Letters of any script are kept."""
    words = sanitize_filename(" ".join(title.split()), " ", max_len=MAX_EXPORT_STEM_BYTES, fs_encoding="utf-8").split()
    return f"{' '.join(words).strip('. ') or 'tomdemo'}.{suffix}"


def build_api(library: Library, registry: JobRegistry[Any]) -> FastAPI:
    """An expected error is returned with status 200 as {"refusal": message}."""
    api = FastAPI(openapi_url=None)
    runs = library.runs
    sessions = library.sessions

    def handle_expected_error(request: Request, error: Exception) -> JSONResponse:
        text = (
            format_validation_error(error)
            if isinstance(error, RequestValidationError)
            else describe_error(error, library.home)
        )
        return JSONResponse({"refusal": text})

    for error_type in (*EXPECTED_ERRORS, RequestValidationError):
        api.add_exception_handler(error_type, handle_expected_error)

    def describe_job(job: Job[Any]) -> Json:
        text, fraction = job.progress
        text = "Stopping" if job.is_cancelled else redact_paths(text, library.home)
        return {"id": job.id, "text": text, "fraction": fraction, "finished": job.future.done()}

    @api.get("/api/tabs/{tab_id}/job")
    def get_tab_job(tab_id: str) -> Any:
        job = registry.get_job(tab_id)
        return {"job": job and describe_job(job)}

    @api.get("/api/jobs")
    def list_jobs() -> Any:
        return {"jobs": [describe_job(job) for job in registry.list_running_jobs()]}

    @api.post("/api/jobs/{job_id}/cancel")
    def cancel_job(job_id: str) -> Any:
        for job in registry.list_running_jobs():
            if job.id == job_id:
                job.cancel()
        return {}

    @api.get("/api/library")
    def list_library(session: str = "", search: str = "", offset: Annotated[int, Query(ge=0, le=10**9)] = 0) -> Any:
        rows = runs.list_runs(PAGE_SIZE + 1, offset, search, session or None)
        return {
            "runs": rows[:PAGE_SIZE],
            "sessions": sessions.list_sessions(),
            "interrupted": [] if session or search or offset else library.job_registry.list_interrupted(),
            "newer": max(offset - PAGE_SIZE, 0) if offset else None,
            "older": offset + PAGE_SIZE if len(rows) > PAGE_SIZE else None,
        }

    @api.get("/api/runs/{run_id}")
    def get_run_view(run_id: str) -> JSONResponse:
        return JSONResponse(build_served_view(library, runs.load(run_id)))

    @api.post("/api/gallery/{run_id}")
    def add_gallery_run(run_id: str) -> Any:
        import_gallery_run(library, run_id)
        return {}

    @api.get("/api/verbs")
    def get_verb_catalog() -> Any:
        return build_verb_catalog()

    def describe_case_file(case: Case) -> Json:
        return {"name": case.id, "text": format_case_file(case)}

    @api.post("/api/cases")
    def convert_draft(draft: ScenarioDraft) -> Any:
        """Validate the builder's draft and return its case file. Nothing is stored."""
        return describe_case_file(build_draft_case(draft))

    @api.get("/api/runs/{run_id}/case")
    def get_run_case(run_id: str) -> Any:
        return describe_case_file(build_run_case(runs.load(run_id)))

    @api.get("/api/compare")
    def compare_runs(run_ids: Annotated[str, Query(alias="runs")]) -> JSONResponse:
        compared = [runs.load(run_id) for run_id in run_ids.split(",")[: MAX_COMPARED_RUN_COUNT + 1]]
        return JSONResponse(build_comparison_view(compared, [runs.get_listing(run.id).title for run in compared]))

    @api.post("/api/runs/{run_id}/note")
    def set_note(run_id: str, note: Note) -> Any:
        sessions.set_note(runs.get_listing(run_id).id, note.text, note.step)
        return {"notes": sessions.list_notes(run_id)}

    @api.post("/api/{kind}/{key}/rename")
    def rename_record(kind: str, key: str, name: Annotated[Name, Body(embed=True)]) -> Any:
        (runs if kind == "runs" else sessions).rename(key, name)
        return {}

    @api.post("/api/{kind}/{key}/delete")
    def delete_record(kind: str, key: str) -> Any:
        (library if kind == "runs" else sessions).delete(key)
        return {}

    @api.post("/api/sessions")
    def add_to_session(session: Annotated[Name, Body()], run_ids: Annotated[list[str], Body(alias="runs")]) -> Any:
        return sessions.add(session, run_ids) if sessions.find(session) else sessions.create(session, run_ids)

    @api.post("/api/sessions/{key}/arrange")
    def reorder_session(
        key: str, run_id: Annotated[str, Body(alias="run")], offset: Annotated[int | None, Body(alias="by")] = None
    ) -> Any:
        """Move the run by `offset` positions, or remove it from the session if `offset` is None."""
        if offset is None:
            sessions.remove(key, run_id)
        else:
            sessions.move(key, run_id, offset)
        return {}

    @api.post("/api/interrupted/dismiss")
    def dismiss_interrupted_jobs() -> Any:
        library.job_registry.dismiss_interrupted()
        return {}

    @api.api_route("/export/{kind}/{key}.{suffix}", methods=["GET", "POST"])
    def export_record(kind: str, key: str, suffix: str, slides: UploadedSlides) -> FileResponse:
        record = runs.load(key) if kind == "runs" else sessions.get(key)
        title = runs.get_listing(key).title if isinstance(record, Run) else record.name
        output_directory = Path(mkdtemp())
        output_path = output_directory / f"tomdemo-{record.id}.{suffix}"
        try:
            if slides:
                write_slides(slides.files, slides.durations, output_path)
            warnings = [] if slides else library.export(record, output_path)
        except BaseException:
            shutil.rmtree(output_directory)
            raise
        # Only the first warning is sent, because proxies limit the size of headers.
        summary = {"count": len(warnings), "first": redact_paths("".join(warnings[:1]), library.home)}
        headers = {"X-Export-Warnings": json.dumps(summary)}
        return FileResponse(
            output_path,
            filename=format_export_name(title, suffix),
            headers=headers,
            background=BackgroundTask(shutil.rmtree, output_directory),
        )

    return api
