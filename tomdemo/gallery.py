"""The gallery: example cases whose precomputed runs are bundled in an archive, so that they open without a model."""

from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Literal
from urllib.parse import quote

from pydantic import TypeAdapter

from tomdemo.errors import RefusalError
from tomdemo.files import write_atomically
from tomdemo.lab import Lab
from tomdemo.library import Library
from tomdemo.paths import ASSETS_DIRECTORY, GALLERY_ARCHIVE
from tomdemo.progress import Progress, ignore_progress, iterate_with_progress
from tomdemo.records.base import Record
from tomdemo.records.case import Case
from tomdemo.records.run import Run
from tomdemo.storage.archives import list_archived_media, read_archive, read_archived_media, read_manifest
from tomdemo.views.grid_thumbnail import render_grid_thumbnail
from tomdemo.views.stage_view import build_thumbnail_stage

GALLERY_DIRECTORY = ASSETS_DIRECTORY / "gallery"
EXAMPLE_TITLE = "She saw it and left it"
VIDEO_EXAMPLE_TITLE = "At the microwave"


class GalleryCase(Record):
    """`story` and `video` are paths under `assets/`. With a video, `story` is only the question.
    A `story` that ends in ".json" is a case file with a grid.

    `answer` is the correct letter, and `missed` is true if the stored run is expected to give another.
    Without a `picture`, the card shows the run's stage. `replies` are the right answers to any clarification
    questions, in order.
    """

    title: str
    kind: str
    teaches: str
    picture: str | None = None
    answer: str
    story: str
    video: str | None = None
    theme: str | None = None
    method: Literal["planner", "visiontom"] = "planner"
    missed: bool = False
    replies: tuple[str, ...] = ()


class GalleryCard(Record):
    run: str
    title: str
    kind: str
    teaches: str
    picture: str | None


def load_gallery_cases() -> list[GalleryCase]:
    return TypeAdapter(list[GalleryCase]).validate_json((GALLERY_DIRECTORY / "exhibits.json").read_bytes())


def build_cards() -> list[GalleryCard]:
    run_ids = {entry.title: entry.id for entry in read_manifest(GALLERY_ARCHIVE).runs}
    return [
        GalleryCard(run=run_ids[gallery_case.title], **gallery_case.model_dump(include=set(GalleryCard.model_fields)))
        for gallery_case in load_gallery_cases()
    ]


def import_gallery_run(library: Library, run_id: str) -> Run:
    """Add a gallery run to the user's library, so that it can have variants, notes and sessions."""
    if not (runs := library.restore(GALLERY_ARCHIVE, [run_id])):
        raise RefusalError("The gallery has no such case. Reload the page.")
    return runs[0]


def build_thumbnails(cards: Sequence[GalleryCard]) -> dict[str, dict[str, object]]:
    """Return, by run ID, the "stage" of each card that has no picture or, for a grid, a "picture" as a data URL."""
    runs = read_archive(GALLERY_ARCHIVE, [card.run for card in cards if not card.picture])[1]
    return {
        run.id: {"picture": f"data:image/svg+xml,{quote(render_grid_thumbnail(run.plan, grid))}"}
        if (grid := run.plan.scenario.grid)
        else {"stage": build_thumbnail_stage(run.plan)}
        for run in runs
    }


def load_example_run(title: str = EXAMPLE_TITLE) -> Run:
    return read_archive(GALLERY_ARCHIVE, [card.run for card in build_cards() if card.title == title])[1][0]


def extract_gallery_media(name: str, output_directory: Path) -> Path:
    """Return the path of the gallery's media file `name` in `output_directory`, extracting it if it is not there."""
    if name not in list_archived_media(GALLERY_ARCHIVE):
        raise RefusalError(f'The gallery has no media file "{name}".')
    output_path = output_directory / name
    if not output_path.is_file():
        output_directory.mkdir(exist_ok=True)
        write_atomically(output_path, read_archived_media(GALLERY_ARCHIVE, name))
    return output_path


def rebuild_archive(output_path: Path, progress: Progress) -> list[str]:
    """Recompute every case into an archive. Returns a message for each result that contradicts its `GalleryCase`."""
    with TemporaryDirectory() as home:
        lab = Lab(home)
        run_ids = []
        mismatches = []
        for gallery_case, case_progress in iterate_with_progress(load_gallery_cases(), "Case", progress):
            run = _run_case(lab, gallery_case, case_progress)
            if run.answer is None or (run.answer != gallery_case.answer) != gallery_case.missed:
                mismatches.append(
                    f'"{gallery_case.title}" was answered {run.answer or "with nothing"}. {" ".join(run.warnings)}'
                )
            detached_run = run.model_copy(update={"parent": None})
            lab.runs.delete(run.id)
            run_ids.append(lab.save_run(detached_run, gallery_case.title).id)
        lab.export(lab.sessions.create("Gallery", run_ids), output_path)
    return mismatches


def answer_clarifications(lab: Lab, run: Run, replies: Sequence[str], progress: Progress = ignore_progress) -> Run:
    """Give each of `replies`, which are answers' texts, for as long as the run has a clarification question."""
    for reply in replies:
        if clarification := run.plan.clarification:
            run = lab.clarify(run, [answer.text for answer in clarification.answers].index(reply), progress)
    return run


def _run_case(lab: Lab, gallery_case: GalleryCase, progress: Progress) -> Run:
    text = gallery_case.story
    if text.endswith(".md"):
        text = (ASSETS_DIRECTORY / text).read_text(encoding="utf-8")
    case = Case(
        id=gallery_case.title,
        question=text,
        video=ASSETS_DIRECTORY / gallery_case.video if gallery_case.video else None,
    )
    if text.endswith(".json"):
        case = Case.model_validate_json((ASSETS_DIRECTORY / text).read_bytes()).model_copy(update={"id": case.id})
    if gallery_case.method == "visiontom":
        return lab.ask_video(case, progress=progress)
    run = lab.ask(case, progress=progress)
    run = answer_clarifications(lab, run, gallery_case.replies, progress)
    if theme := gallery_case.theme:
        run = lab.runs.load(lab.retell(run, [theme], progress).plan.retellings[theme].run)
    return lab.compare(run, progress)
