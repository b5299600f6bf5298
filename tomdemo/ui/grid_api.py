"""The grid editor's draft, and its routes. They use no model and store nothing, so they never wait for a job."""

from fastapi import APIRouter
from fastapi.responses import JSONResponse
from pydantic import Field

from tomdemo.errors import RefusalError
from tomdemo.library import Library
from tomdemo.parsing.grid import parse_grid_case
from tomdemo.records.base import Record
from tomdemo.records.case import Case
from tomdemo.records.grid import Grid
from tomdemo.records.parameters import GRID_MODELS, GridModelName, ModelParameters, get_grid_model_name
from tomdemo.records.plan import PlannerSettings
from tomdemo.views.grid_preview import build_grid_preview
from tomdemo.world.compiler import solve_without_models

DEFAULT_CASE_ID = "Grid"
MAX_NAME_LENGTH = 200


class GridDraft(Record):
    name: str = Field("", max_length=MAX_NAME_LENGTH)
    question: str = ""
    model: GridModelName = "default"
    grid: Grid

    @property
    def case(self) -> Case:
        return Case(id=self.name.strip() or DEFAULT_CASE_ID, question=self.question, grid=self.grid)

    @property
    def settings(self) -> PlannerSettings:
        return PlannerSettings(policy="rational", parameters=ModelParameters(grid=GRID_MODELS[self.model]))


def build_grid_router(library: Library) -> APIRouter:
    router = APIRouter()

    @router.post("/api/grids")
    def solve_draft(draft: GridDraft) -> JSONResponse:
        plan = solve_without_models(parse_grid_case(draft.grid, draft.case.question), draft.settings)
        return JSONResponse(build_grid_preview(plan))

    @router.get("/api/runs/{run_id}/grid")
    def get_run_draft(run_id: str) -> GridDraft:
        """Parameters that are not those of a named model become the default model."""
        run = library.runs.load(run_id)
        if not (run.case and run.case.grid):
            raise RefusalError("The run has no grid.")
        return GridDraft(
            name=run.case.id[:MAX_NAME_LENGTH],
            question=" ".join(run.case.question.split()),
            model=get_grid_model_name(run.plan.settings.parameters.grid) or "default",
            grid=run.case.grid,
        )

    return router
