"""Three-way merge of an archive's titles, notes and session into the local ones.

The merge base of a field is the value last imported for it from the same source, which is the archive's session. A
local value that equals its base is replaced. If both sides differ from the base, both values are preserved.
"""

from enum import Enum, auto

import sqlalchemy as sa

from tomdemo.errors import RefusalError
from tomdemo.records.session import MAX_NAME_LENGTH, MAX_NOTE_LENGTH, ImportStatus, Manifest, ManifestEntry, Session
from tomdemo.storage.database import IMPORTED_VALUES
from tomdemo.storage.runs import RunStore
from tomdemo.storage.sessions import SessionStore

_BACKUP_SUFFIX = " (before import)"


class _Resolution(Enum):
    LOCAL = auto()
    STALE = auto()
    """The local value is kept, because a newer archive was imported earlier."""
    INCOMING = auto()
    CONFLICT = auto()


_KEEPS_LOCAL = (_Resolution.LOCAL, _Resolution.STALE)


class ArchiveMerger:
    """Call its methods inside one transaction. `warnings` collects the messages for the user."""

    def __init__(self, runs: RunStore, sessions: SessionStore, manifest: Manifest) -> None:
        self._runs = runs
        self._sessions = sessions
        self._source = manifest.session.id if manifest.session else ""
        self._exported_at = manifest.exported_at.timestamp() if manifest.exported_at else 0.0
        self.warnings: list[str] = []

    def merge_run(self, entry: ManifestEntry, default_title: str) -> bool:
        """Merge a saved run's title and notes, and return whether either changed."""
        local_title = self._runs.get_listing(entry.id).title
        local_notes = {note.step: note.text for note in self._sessions.list_notes(entry.id)}
        incoming_notes = {note.step: note.text.strip() for note in entry.notes}
        notes = dict(local_notes)
        has_conflict = False
        for step in local_notes | incoming_notes:
            local = local_notes.get(step, "")
            incoming = incoming_notes.get(step, "")
            resolution, _ = self._resolve(entry.id, f"note {step}", local, incoming)
            if resolution is _Resolution.INCOMING:
                notes[step] = incoming
            elif resolution is _Resolution.CONFLICT:
                notes[step] = _append_new_lines(local, incoming)
                has_conflict |= notes[step] != local
        incoming_title = entry.title or default_title
        resolution, _ = self._resolve(entry.id, "title", local_title, incoming_title, default_title)
        title = local_title if resolution in _KEEPS_LOCAL else incoming_title
        if resolution is _Resolution.CONFLICT:
            notes[None] = _append_new_lines(notes.get(None, ""), f"Title before import: {local_title}")
            self.warnings.append(f'"{local_title}" is now titled "{title}"; its note has the former title.')
        if has_conflict:
            self.warnings.append(f'A note on "{title}" differed from the archive\'s, and now has both texts.')
        for step, text in notes.items():
            if len(text) > MAX_NOTE_LENGTH:
                raise RefusalError(
                    f'Nothing was imported: merged with the archive\'s, a note on "{local_title}" would have '
                    f"{len(text):,} characters, and the limit is {MAX_NOTE_LENGTH:,}. Shorten it and import again."
                )
            self._sessions.set_note(entry.id, text, step)
        self._runs.rename(entry.id, title)
        return (title, notes) != (local_title, local_notes)

    def merge_session(self, incoming: Session) -> ImportStatus:
        """Merge the session's name and order. A conflicting local version is preserved as a separate session."""
        local = next((session for session in self._sessions.list_sessions() if session.id == incoming.id), None)
        local_name = local.name if local else ""
        local_order = list(local.runs) if local else []
        name_resolution, _ = self._resolve(incoming.id, "name", local_name, incoming.name)
        name = local_name if name_resolution in _KEEPS_LOCAL else incoming.name
        order, has_order_conflict = self._merge_order(incoming, local_order)
        if name_resolution is _Resolution.CONFLICT or has_order_conflict:
            suffixed_name = name[: MAX_NAME_LENGTH - len(_BACKUP_SUFFIX)] + _BACKUP_SUFFIX
            backup = self._sessions.create(suffixed_name if name == local_name else local_name, local_order)
            self.warnings.append(f'The session\'s former name and order are kept as the session "{backup.name}".')
        merged = Session(id=incoming.id, name=name, runs=tuple(order))
        self._sessions.save(merged)
        if local is None:
            return "new"
        return "unchanged" if merged == local else "updated"

    def _merge_order(self, incoming: Session, local: list[str]) -> tuple[list[str], bool]:
        """Return the merged run ids, and whether they override an order that was chosen locally."""
        incoming_order = list(incoming.runs)
        resolution, base_value = self._resolve(incoming.id, "runs", " ".join(local), " ".join(incoming_order))
        if resolution is _Resolution.STALE:
            return local, False
        if resolution is _Resolution.LOCAL:
            return _insert_missing(local, incoming_order), False
        base = base_value.split()
        retained = [run_id for run_id in local if run_id in incoming_order or run_id not in base]
        if _have_same_order(retained, incoming_order):
            return _insert_missing(retained, incoming_order), False
        return list(dict.fromkeys(incoming_order + retained)), not (base and _have_same_order(local, base))

    def _resolve(self, owner: str, field: str, local: str, incoming: str, default: str = "") -> tuple[_Resolution, str]:
        """Decide which value a field takes, and update its merge base. Also returns the previous base.

        `default` is the value of a field that has not been edited.
        """
        key = {"owner": owner, "field": field, "source": self._source}
        with self._runs.database.transaction() as connection:
            row = connection.execute(sa.select(IMPORTED_VALUES).filter_by(**key)).first()
            base = row.value if row else default
            base_exported_at = row.exported_at if row else 0.0
            if self._exported_at < base_exported_at and local != incoming and (local != default or local == base):
                self.warnings.append("A newer archive was imported earlier, and its values are kept.")
                return _Resolution.STALE, base
            connection.execute(IMPORTED_VALUES.delete().filter_by(**key))
            # A locally written value never becomes a base, or a later import could replace it.
            if local != incoming or local == base:
                row_values = key | {"value": incoming, "exported_at": max(self._exported_at, base_exported_at)}
                connection.execute(IMPORTED_VALUES.insert().values(row_values))
        if local == incoming:
            return _Resolution.LOCAL, base
        if local in (base, default):
            return _Resolution.INCOMING, base
        return _Resolution.LOCAL if incoming in (base, default) else _Resolution.CONFLICT, base


def _append_new_lines(text: str, addition: str) -> str:
    """Append the lines of `addition` that `text` lacks, as a new paragraph."""
    existing_lines = set(text.splitlines())
    new_lines = "\n".join(line for line in addition.splitlines() if not line or line not in existing_lines)
    return f"{text}\n\n{new_lines.strip()}".strip()


def _insert_missing(order: list[str], reference: list[str]) -> list[str]:
    """Return `order` with each other item of `reference` inserted after its predecessor in `reference`."""
    merged = list(order)
    for index, item in enumerate(reference):
        if item not in merged:
            merged.insert(merged.index(reference[index - 1]) + 1 if index else 0, item)
    return merged


def _have_same_order(first: list[str], second: list[str]) -> bool:
    """Return whether the items that are in both lists have the same relative order."""
    return [item for item in first if item in second] == [item for item in second if item in first]
