"""Storage, import and export of runs, sessions and notes. No model is loaded."""

from collections.abc import Callable, Collection, Iterable, Sequence
from contextlib import suppress
from datetime import UTC, datetime
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING

from tomdemo.errors import RefusalError
from tomdemo.exporting import ExportMedia
from tomdemo.files import replace_atomically, write_atomically
from tomdemo.parsing.formatting import format_scenario
from tomdemo.records.plan import Plan
from tomdemo.records.run import Run
from tomdemo.records.session import ImportStatus, ImportSummary, Manifest, ManifestEntry, Session
from tomdemo.slide_export import SLIDE_SUFFIXES
from tomdemo.storage.archives import extract_media, list_archived_media, read_archive, write_archive
from tomdemo.storage.job_registry import JobRegistry
from tomdemo.storage.media import list_run_media, list_stored_media
from tomdemo.storage.merging import ArchiveMerger
from tomdemo.storage.retention import FileRetention
from tomdemo.storage.runs import RunStore
from tomdemo.storage.sessions import SessionStore
from tomdemo.variants.grids import format_grid_question
from tomdemo.video.importing import list_unsaved_imports
from tomdemo.views.charts import Chart, Json
from tomdemo.views.figures import build_figure, format_csv, iterate_charts, tabulate_chart
from tomdemo.views.formatting import format_run_outcome, format_run_title
from tomdemo.views.viewer import build_view, encode_data_url, list_displayed_media, render_standalone_page

if TYPE_CHECKING:
    from pandas import DataFrame
    from plotly.graph_objects import Figure

FORMATS = (".html", ".zip", ".txt", ".json", ".csv", ".svg", ".png")
"""A session supports the first three."""
_MEDIA_KINDS = {".mp4": "video", ".jpg": "frames", ".json": "attention-head data"}


class Library:
    def __init__(self, home: Path) -> None:
        self.home = home
        self.media = home / "media"
        self.media.mkdir(parents=True, exist_ok=True)
        self.runs = RunStore(home / "tomdemo.sqlite")
        self.sessions = SessionStore(self.runs.database)
        self.retention = FileRetention(home, self.runs)
        self.job_registry = JobRegistry(home / "underway", self._remove_deleted_files)

    def save_run(self, run: Run, title: str | None = None, sources: Iterable[Path] = ()) -> Run:
        """Save a run. `sources` are its input files; those that are uploads are removed when the run is deleted."""
        with self.runs.database.transaction():
            self.runs.save(run, title or format_run_title(run), format_run_outcome(run))
            self.retention.link_uploads(run.id, sources)
        self.retention.retain_media(run)
        return run

    def delete(self, run: Run | str) -> None:
        """Erase a run with its notes, its uploads and the media that no other run references.

        A running job may be reading those files, so they are removed once no job is running.
        """
        run_id = run if isinstance(run, str) else run.id
        saved_run = self._load_if_readable(run_id)
        self.retention.mark_deleted(*self.runs.delete(run_id))
        if (
            saved_run
            and saved_run.case
            and not self.job_registry.is_idle()
            and saved_run.case.id.casefold() not in self.runs.index_by_name(None)
        ):
            self.job_registry.dismiss_interrupted(saved_run.case.id)
        self._remove_deleted_files()
        self.runs.database.vacuum()

    def discard_upload(self, upload: Path) -> None:
        """Remove an upload, and the clips imported from it that no run has saved, once no job is running."""
        if self.retention.is_upload(upload):
            self.retention.mark_deleted(list_unsaved_imports(upload, self.media), [upload.parent.name])
            self._remove_deleted_files()

    def remove_abandoned_media(self, seconds: float) -> None:
        """Remove the videos that were imported over `seconds` ago and never saved, unless a job is unfinished."""
        self._remove_deleted_files()
        if self.job_registry.is_idle():
            self.retention.remove_abandoned(seconds)

    def build_run_view(self, run: Run, media_url: Callable[[str], str]) -> Json:
        """Return the run's view model, with its saved title and notes."""
        # An exported page has no copy of the case's text, which may narrate what follows the query moment.
        text = run.case.question if run.case else None
        if isinstance(run.result, Plan) and run.result.scenario.parser == "events":
            text = format_scenario(run.result.scenario)
        if isinstance(run.result, Plan) and run.result.grid:
            text = format_grid_question(run.result.scenario)
        return self._build_view(run, media_url, self._has_media) | {"text": text}

    def table(self, run: Run, chart: int = 1) -> DataFrame:
        """Return a chart's values, one per row. `chart` counts from 1, which is the posterior."""
        from pandas import DataFrame

        return DataFrame(tabulate_chart(_get_chart(run, chart)))

    def figure(self, run: Run, chart: int = 1) -> Figure:
        """Return a chart as a Plotly figure. `chart` counts from 1, which is the posterior."""
        probabilities = list(run.probabilities.values())
        return build_figure(_get_chart(run, chart), probabilities.index(max(probabilities)) if probabilities else 0)

    def export(self, what: Run | Session, out: Path, chart: int = 1) -> list[str]:
        """Write a page, an archive, the methods text, the record, or a chart's values or image, by `out`'s suffix.

        Each video ends at its run's query moment. Returns a warning for each run that was exported with media missing.
        """
        suffix = out.suffix.lower()
        session = what if isinstance(what, Session) else None
        if suffix in SLIDE_SUFFIXES:
            raise RefusalError(
                f"{out.name} is made of slides, which a browser draws. Start the app with `tomdemo serve`, "
                "open the run or the session, and choose Export."
            )
        if suffix not in (allowed_suffixes := FORMATS[:3] if session else FORMATS):
            raise RefusalError(
                f"{out.name} should end in {', '.join(allowed_suffixes[:-1])} or {allowed_suffixes[-1]}."
            )
        runs = list(map(self.runs.load, what.runs)) if isinstance(what, Session) else [what]
        if not runs:
            raise RefusalError("The session has no runs yet.")
        if suffix in (".zip", ".html"):
            return self._export_with_media(runs, session, out)
        with replace_atomically(out) as partial_path:
            if suffix in (".svg", ".png"):
                from tomdemo.views.figure_images import write_images

                write_images([self.figure(runs[0], chart)], [partial_path], [suffix[1:]])
            else:
                partial_path.write_text(_format_text(runs, suffix, chart), encoding="utf-8", newline="")
        return []

    def restore(self, path: Path, only: Collection[str] | None = None) -> list[Run]:
        """Call `import_archive`, and return the runs."""
        return list(self.import_archive(path, only).runs)

    def import_archive(self, path: Path, only: Collection[str] | None = None) -> ImportSummary:
        """Add an archive's runs, and merge its titles, notes and session with the local ones.

        With `only`, just those runs are added, and existing titles, notes and sessions are not changed.
        """
        manifest, archived_runs = read_archive(path, only)
        entries = {entry.id: entry for entry in manifest.runs}
        merger = ArchiveMerger(self.runs, self.sessions, manifest)
        statuses: dict[str, ImportStatus] = {}
        session_status = None
        with self.job_registry(f"The import of {path.name}"):
            archived_names = list_archived_media(path)
            runs = [self._select_record(run, archived_names) for run in archived_runs]
            stored_names = {name for run in runs for name in list_stored_media(run)}
            extracted_names = {name for name in stored_names & archived_names if not self._has_media(name)}
            extract_media(path, extracted_names, self.media)
            with self.runs.database.transaction():
                for run in runs:
                    statuses[run.id] = self._save_imported(run, extracted_names)
                    self.retention.link_uploads(run.id, [path])
                    if only is None or statuses[run.id] == "new":
                        is_changed = merger.merge_run(entries[run.id], format_run_title(run))
                        if is_changed and statuses[run.id] == "unchanged":
                            statuses[run.id] = "updated"
                if manifest.session and only is None:
                    members = tuple(run_id for run_id in manifest.session.runs if run_id in entries)
                    session_status = merger.merge_session(manifest.session.model_copy(update={"runs": members}))
            for run in runs:
                self.retention.retain_media(run)
        warnings = dict.fromkeys([*merger.warnings, *self._describe_missing_media(runs, self._has_media)])
        return ImportSummary(
            runs=tuple(runs), run_statuses=statuses, session_status=session_status, warnings=tuple(warnings)
        )

    def _select_record(self, archived: Run, archived_names: Collection[str]) -> Run:
        """Prefer the saved record, whose clip may be longer, unless it is damaged or only the archive has the video."""
        saved_run = self._load_if_readable(archived.id)
        if saved_run and saved_run.clip and not self._has_media(saved_run.clip.file):
            return archived if archived.clip and archived.clip.file in archived_names else saved_run
        return saved_run or archived

    def _save_imported(self, run: Run, extracted_names: set[str]) -> ImportStatus:
        if run.id not in self.runs:
            self.runs.save(run, format_run_title(run), format_run_outcome(run))
            return "new"
        if self._load_if_readable(run.id) != run:
            self.runs.replace_record(run)
            return "updated"
        return "unchanged" if extracted_names.isdisjoint(list_run_media(run)) else "updated"

    def _export_with_media(self, runs: list[Run], session: Session | None, output_path: Path) -> list[str]:
        is_archive = output_path.suffix.lower() == ".zip"
        if is_archive:
            linked_ids = dict.fromkeys(link for run in runs for link in run.links if link in self.runs)
            runs = runs + [self.runs.load(link) for link in linked_ids if all(run.id != link for run in runs)]
        with TemporaryDirectory(".partial", dir=self.media) as directory:
            media = ExportMedia(self.media, Path(directory))
            runs = [media.add_run(run) for run in runs]
            if is_archive:
                entries = (
                    ManifestEntry(id=run.id, title=self._get_title(run), notes=tuple(self.sessions.list_notes(run.id)))
                    for run in runs
                )
                manifest = Manifest(exported_at=datetime.now(UTC), session=session, runs=tuple(entries))
                write_archive(output_path, manifest, runs, media.paths)
            else:
                media_url = partial(encode_data_url, media.paths)
                views = [self._build_view(run, media_url, media.paths.__contains__) for run in runs]
                write_atomically(
                    output_path, render_standalone_page(session.name if session else views[0]["title"], views).encode()
                )
        return [*media.errors, *self._describe_missing_media(runs, media.paths.__contains__)]

    def _build_view(self, run: Run, media_url: Callable[[str], str], has_media: Callable[[str], bool]) -> Json:
        return build_view(run, media_url) | {
            "title": self._get_title(run),
            "notes": [note.model_dump() for note in self.sessions.list_notes(run.id)],
            "parent": run.parent if run.parent and run.parent in self.runs else None,
            "warnings": [*run.warnings, *self._describe_missing_media([run], has_media)],
        }

    def _describe_missing_media(self, runs: Iterable[Run], has_media: Callable[[str], bool]) -> list[str]:
        warnings = []
        for run in runs:
            if all(map(has_media, list_run_media(run))):
                continue
            # A record also names the thumbnails of frames that no model read, and those were never written.
            suffixes = {Path(name).suffix for name in list_displayed_media(run) if not has_media(name)}
            if kinds := [kind for suffix, kind in _MEDIA_KINDS.items() if suffix in suffixes]:
                warnings.append(
                    f'"{self._get_title(run)}" is missing its {" and ".join(kinds)}; its results are complete.'
                )
        return warnings

    def _has_media(self, name: str) -> bool:
        return (self.media / name).is_file()

    def _load_if_readable(self, run_id: str) -> Run | None:
        with suppress(RefusalError):
            return self.runs.load(run_id)
        return None

    def _remove_deleted_files(self) -> None:
        if not self.job_registry.has_running_jobs():
            self.retention.remove_deleted()

    def _get_title(self, run: Run) -> str:
        return self.runs.get_listing(run.id).title if run.id in self.runs else format_run_title(run)


def _format_text(runs: Sequence[Run], suffix: str, chart: int) -> str:
    match suffix:
        case ".txt":
            return "\n\n".join(build_view(run, str)["methods"] for run in runs) + "\n"
        case ".csv":
            return format_csv(tabulate_chart(_get_chart(runs[0], chart)))
    return runs[0].model_dump_json()


def _get_chart(run: Run, number: int) -> Chart:
    # Charts without data are populated in the browser.
    charts = [chart for chart in iterate_charts(build_view(run, str)) if chart["figure"]["data"]]
    if not 1 <= number <= len(charts):
        chart_list = "; ".join(
            f"{chart_number}, {chart['title']}" for chart_number, chart in enumerate(charts, start=1)
        )
        raise RefusalError(f"There is no chart {number}. This run has {chart_list or 'none'}.")
    return charts[number - 1]
