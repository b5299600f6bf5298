"""Named sessions of runs, and notes."""

from collections.abc import Sequence
from datetime import UTC, datetime
from secrets import token_hex

import sqlalchemy as sa
from sqlalchemy.dialects.sqlite import insert

from tomdemo.errors import RefusalError
from tomdemo.records.session import Note, Session
from tomdemo.storage.database import IMPORTED_VALUES, MEMBERS, NOTES, RUNS, SESSIONS, Database


class SessionStore:
    def __init__(self, database: Database) -> None:
        self._transaction = database.transaction

    def list_sessions(self) -> list[Session]:
        """Return all sessions, newest first."""
        with self._transaction() as connection:
            members: dict[str, list[str]] = {}
            for row in connection.execute(sa.select(MEMBERS).order_by(MEMBERS.c.position)):
                members.setdefault(row.session, []).append(row.run)
            rows = connection.execute(sa.select(SESSIONS).order_by(SESSIONS.c.created.desc()))
            return [Session(id=row.id, name=row.name, runs=tuple(members.get(row.id, ()))) for row in rows]

    def find(self, key: str) -> Session | None:
        """Return the newest session whose id or name is `key`, or None."""
        return next((session for session in self.list_sessions() if key in (session.id, session.name)), None)

    def get(self, key: str) -> Session:
        if session := self.find(key):
            return session
        raise RefusalError(f'There is no session "{key}".')

    def create(self, name: str, runs: Sequence[str] = ()) -> Session:
        session = Session(id=token_hex(6), name=name)
        with self._transaction():
            self.save(session)
            return self.add(session.id, runs)

    def save(self, session: Session) -> None:
        """Insert the session, or overwrite its name and members."""
        row = insert(SESSIONS).values(id=session.id, name=session.name, created=datetime.now(UTC))
        with self._transaction() as connection:
            connection.execute(row.on_conflict_do_update(index_elements=[SESSIONS.c.id], set_={"name": session.name}))
            connection.execute(MEMBERS.delete().where(MEMBERS.c.session == session.id))
            self.add(session.id, session.runs)

    def add(self, key: str, runs: Sequence[str]) -> Session:
        session = self.get(key)
        next_position = sa.select(sa.func.coalesce(sa.func.max(MEMBERS.c.position), 0) + 1).scalar_subquery()
        with self._transaction() as connection:
            for run_id in runs:
                if not connection.scalar(sa.select(RUNS.c.id).where(RUNS.c.id == run_id)):
                    raise RefusalError(f'There is no saved run "{run_id}".')
                row = insert(MEMBERS).values(session=session.id, run=run_id, position=next_position)
                connection.execute(row.on_conflict_do_nothing())
        return self.get(session.id)

    def remove(self, key: str, run_id: str) -> None:
        """Remove the run from the session without deleting the run."""
        member = (MEMBERS.c.session == self.get(key).id) & (MEMBERS.c.run == run_id)
        with self._transaction() as connection:
            connection.execute(MEMBERS.delete().where(member))

    def move(self, key: str, run_id: str, offset: int) -> None:
        """Move the run by `offset` positions, clamped to the session's bounds."""
        session = self.get(key)
        if run_id not in session.runs:
            raise RefusalError(f'That run is not in "{session.name}".')
        order = [other_id for other_id in session.runs if other_id != run_id]
        order.insert(max(session.runs.index(run_id) + offset, 0), run_id)
        with self._transaction() as connection:
            for position, member in enumerate(order):
                is_member = (MEMBERS.c.session == session.id) & (MEMBERS.c.run == member)
                connection.execute(MEMBERS.update().where(is_member).values(position=position))

    def rename(self, key: str, name: str) -> None:
        session = Session(id=self.get(key).id, name=name)
        with self._transaction() as connection:
            connection.execute(SESSIONS.update().where(SESSIONS.c.id == session.id).values(name=session.name))

    def delete(self, key: str) -> None:
        """Delete the session but not its runs."""
        session = self.get(key)
        with self._transaction() as connection:
            for column in (SESSIONS.c.id, MEMBERS.c.session, IMPORTED_VALUES.c.owner):
                connection.execute(column.table.delete().where(column == session.id))

    def set_note(self, run_id: str, text: str, step: int | None = None) -> None:
        """Empty text removes the note."""
        note = Note(text=text.strip(), step=step)
        stored_step = -1 if step is None else step
        with self._transaction() as connection:
            connection.execute(NOTES.delete().where((NOTES.c.run == run_id) & (NOTES.c.step == stored_step)))
            if note.text:
                connection.execute(NOTES.insert().values(run=run_id, step=stored_step, text=note.text))

    def list_notes(self, run_id: str) -> list[Note]:
        with self._transaction() as connection:
            rows = connection.execute(sa.select(NOTES).where(NOTES.c.run == run_id).order_by(NOTES.c.step))
            return [Note(text=row.text, step=None if row.step < 0 else row.step) for row in rows]
