"""The SQLite file: its tables, transactions and migrations."""

import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path

import sqlalchemy as sa
from alembic import command
from alembic.config import Config
from alembic.runtime.migration import MigrationContext
from alembic.script import ScriptDirectory

from tomdemo.errors import RefusalError
from tomdemo.paths import MIGRATIONS_DIRECTORY

METADATA = sa.MetaData()
RUNS = sa.Table(
    "runs",
    METADATA,
    sa.Column("id", sa.String, primary_key=True),
    sa.Column("created", sa.DateTime, nullable=False, index=True),
    sa.Column("kind", sa.String, nullable=False),
    sa.Column("title", sa.String, nullable=False),
    sa.Column("outcome", sa.String, nullable=False),
    sa.Column("record", sa.Text, nullable=False),
)
SESSIONS = sa.Table(
    "sessions",
    METADATA,
    sa.Column("id", sa.String, primary_key=True),
    sa.Column("created", sa.DateTime, nullable=False),
    sa.Column("name", sa.String, nullable=False),
)
MEMBERS = sa.Table(
    "members",
    METADATA,
    sa.Column("session", sa.String, primary_key=True),
    sa.Column("run", sa.String, primary_key=True, index=True),
    sa.Column("position", sa.Integer, nullable=False),
)
NOTES = sa.Table(
    "notes",
    METADATA,
    sa.Column("run", sa.String, primary_key=True),
    sa.Column("step", sa.Integer, primary_key=True),  # -1 for a note on the whole run.
    sa.Column("text", sa.Text, nullable=False),
)
RUN_MEDIA = sa.Table(
    "run_media",
    METADATA,
    sa.Column("run", sa.String, primary_key=True),
    sa.Column("name", sa.String, primary_key=True, index=True),  # A file in `media/`.
)
RUN_UPLOADS = sa.Table(
    "run_uploads",
    METADATA,
    sa.Column("run", sa.String, primary_key=True),
    sa.Column("name", sa.String, primary_key=True),  # A directory in `uploads/`.
)
IMPORTED_VALUES = sa.Table(
    "imported_values",
    METADATA,
    sa.Column("owner", sa.String, primary_key=True),  # A run's or a session's id.
    sa.Column("field", sa.String, primary_key=True),
    sa.Column("source", sa.String, primary_key=True),  # The id of the archive's session, or empty.
    sa.Column("value", sa.Text, nullable=False),
    sa.Column("exported_at", sa.Float, nullable=False),  # Unix time, or 0 if the archive does not record it.
)


class Database:
    def __init__(self, path: Path) -> None:
        self._path = path
        self._active_connection: ContextVar[sa.Connection | None] = ContextVar("active_connection", default=None)
        url = sa.URL.create("sqlite", database=str(path))
        self.engine = sa.create_engine(url, connect_args={"timeout": 30}, poolclass=sa.NullPool)
        sa.event.listen(self.engine, "connect", _configure_connection)
        self._migrate()

    @contextmanager
    def transaction(self) -> Iterator[sa.Connection]:
        """A nested call joins the enclosing transaction."""
        if active := self._active_connection.get():
            yield active
            return
        try:
            with self.engine.begin() as connection, self._active_connection.set(connection):
                yield connection
        except sa.exc.DatabaseError as error:
            raise RefusalError(f"The database {self._path} could not be used: {error.orig}.") from error

    def vacuum(self) -> None:
        """Rebuild the file from its live rows, so that no deleted content remains in free pages or page gaps."""
        with self.transaction() as connection:
            connection.exec_driver_sql("VACUUM")

    def _migrate(self) -> None:
        config = Config()
        config.set_main_option("script_location", str(MIGRATIONS_DIRECTORY).replace("%", "%%"))
        scripts = ScriptDirectory.from_config(config)
        with self.transaction() as connection:
            current_revision = MigrationContext.configure(connection).get_current_revision()
            if current_revision == scripts.get_current_head():
                return
            if current_revision and current_revision not in {script.revision for script in scripts.walk_revisions()}:
                raise RefusalError(f"The database {self._path} is from a newer release. Upgrade tomdemo to open it.")
            # sqlite3 starts no transaction for schema changes. This makes them atomic and exclusive.
            connection.exec_driver_sql("BEGIN IMMEDIATE")
            config.attributes["connection"] = connection
            command.upgrade(config, "head")
        if current_revision:  # Schemas 1 and 2 were written without `secure_delete`.
            self.vacuum()


def _configure_connection(connection: sqlite3.Connection, _: object) -> None:
    connection.create_function("casefold", 1, str.casefold)
    connection.execute("PRAGMA secure_delete = ON")
