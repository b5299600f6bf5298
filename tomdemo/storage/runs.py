"""The `runs` table: each record as JSON, with the columns of its `Listing`."""

from collections import defaultdict
from collections.abc import Collection
from datetime import UTC
from pathlib import Path
from typing import Any

import sqlalchemy as sa
from pydantic import ValidationError
from sqlalchemy.dialects.sqlite import insert

from tomdemo.errors import RefusalError
from tomdemo.records.run import Listing, Run
from tomdemo.storage.database import IMPORTED_VALUES, MEMBERS, NOTES, RUN_MEDIA, RUN_UPLOADS, RUNS, Database
from tomdemo.storage.media import list_referenced_media

_LISTING_COLUMNS = [RUNS.c[name] for name in Listing.model_fields]
_RUN_ID_COLUMNS = (RUNS.c.id, MEMBERS.c.run, NOTES.c.run, RUN_MEDIA.c.run, RUN_UPLOADS.c.run, IMPORTED_VALUES.c.owner)


class RunStore:
    def __init__(self, path: Path) -> None:
        self.database = Database(path)

    def save(self, run: Run, title: str, outcome: str) -> None:
        """Insert the run. An existing row with its id is not modified."""
        row = {"id": run.id, "created": run.created.astimezone(UTC), "kind": run.kind}
        statement = insert(RUNS).values(**row, title=title, outcome=outcome, record=run.model_dump_json())
        with self.database.transaction() as connection:
            if connection.execute(statement.on_conflict_do_nothing()).rowcount:
                self._add_references(RUN_MEDIA, run.id, list_referenced_media(run))

    def replace_record(self, run: Run) -> None:
        """Overwrite the saved record. The run keeps its title, notes, sessions and existing references."""
        with self.database.transaction() as connection:
            connection.execute(RUNS.update().where(RUNS.c.id == run.id).values(record=run.model_dump_json()))
            self._add_references(RUN_MEDIA, run.id, list_referenced_media(run))

    def add_uploads(self, run_id: str, names: Collection[str]) -> None:
        self._add_references(RUN_UPLOADS, run_id, names)

    def load(self, run_id: str) -> Run:
        try:
            return Run.model_validate_json(self._fetch_row(run_id, RUNS.c.record)["record"])
        except ValidationError:
            raise RefusalError(f"Run {run_id} is damaged, or was saved by a newer release of tomdemo.") from None

    def get_listing(self, run_id: str) -> Listing:
        return _build_listing(self._fetch_row(run_id, *_LISTING_COLUMNS))

    def list_runs(self, limit: int, offset: int = 0, search: str = "", session: str | None = None) -> list[Listing]:
        """List newest first, or in `session` order. Each `search` word must be in the title, outcome, id or a note."""
        query = sa.select(*_LISTING_COLUMNS).limit(limit).offset(offset)
        if session:
            query = query.join(MEMBERS, MEMBERS.c.run == RUNS.c.id).where(MEMBERS.c.session == session)
        for word in search.casefold().split()[:20]:
            matching_note_runs = sa.select(NOTES.c.run).where(_build_contains_clause(NOTES.c.text, word))
            searchable_text = RUNS.c.title + " " + RUNS.c.outcome + " " + RUNS.c.id
            query = query.where(_build_contains_clause(searchable_text, word) | RUNS.c.id.in_(matching_note_runs))
        with self.database.transaction() as connection:
            rows = connection.execute(query.order_by(MEMBERS.c.position if session else RUNS.c.created.desc()))
            return list(map(_build_listing, rows.mappings()))

    def index_by_name(self, session: str | None) -> dict[str, list[str]]:
        """Map each case-folded id, title and case id to its run ids, newest first."""
        query = sa.select(RUNS.c.id, RUNS.c.title, sa.func.json_extract(RUNS.c.record, "$.case.id"))
        if session:
            query = query.join(MEMBERS, MEMBERS.c.run == RUNS.c.id).where(MEMBERS.c.session == session)
        run_ids = defaultdict(list)
        with self.database.transaction() as connection:
            for row in connection.execute(
                query.where(sa.func.json_valid(RUNS.c.record)).order_by(RUNS.c.created.desc())
            ):
                for name in filter(None, row):
                    run_ids[name.casefold()].append(row.id)
        return run_ids

    def __contains__(self, run_id: str) -> bool:
        with self.database.transaction() as connection:
            return connection.scalar(sa.select(RUNS.c.id).where(RUNS.c.id == run_id)) is not None

    def rename(self, run_id: str, title: str) -> None:
        with self.database.transaction() as connection:
            connection.execute(RUNS.update().where(RUNS.c.id == run_id).values(title=title))

    def delete(self, run_id: str) -> tuple[list[str], list[str]]:
        """Delete the run's rows. Returns the names of its media that no other run references, and of its uploads."""
        with self.database.transaction() as connection:
            media_names, upload_names = (
                list(connection.scalars(sa.select(table.c.name).where(table.c.run == run_id)))
                for table in (RUN_MEDIA, RUN_UPLOADS)
            )
            for column in _RUN_ID_COLUMNS:
                connection.execute(column.table.delete().where(column == run_id))
            return [name for name in media_names if not self.is_referenced(name)], upload_names

    def is_referenced(self, media_name: str) -> bool:
        with self.database.transaction() as connection:
            return bool(connection.scalar(sa.select(sa.exists().where(RUN_MEDIA.c.name == media_name))))

    def _add_references(self, table: sa.Table, run_id: str, names: Collection[str]) -> None:
        with self.database.transaction() as connection:
            for name in names:
                connection.execute(insert(table).values(run=run_id, name=name).on_conflict_do_nothing())

    def _fetch_row(self, run_id: str, *columns: sa.Column[Any]) -> sa.RowMapping:
        with self.database.transaction() as connection:
            row = connection.execute(sa.select(*columns).where(RUNS.c.id == run_id)).mappings().first()
        if row is None:
            raise RefusalError(f'There is no saved run "{run_id}".')
        return row


def _build_contains_clause(text: sa.ColumnElement[str], word: str) -> sa.ColumnElement[bool]:
    return sa.func.instr(sa.func.casefold(text), word) > 0


def _build_listing(row: sa.RowMapping) -> Listing:
    return Listing.model_validate({**row, "created": row["created"].replace(tzinfo=UTC)})
