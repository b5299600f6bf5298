"""Named collections of runs, notes, and archive manifests."""

from collections import Counter
from typing import Annotated, Literal

from pydantic import AwareDatetime, Field, StringConstraints

from tomdemo.records.base import Id, Record
from tomdemo.records.run import Run

MAX_NAME_LENGTH = 200
MAX_NOTE_LENGTH = 10_000
ImportStatus = Literal["new", "updated", "unchanged"]
Name = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=MAX_NAME_LENGTH)]


class Note(Record):
    """With no `step`, the note applies to the whole run."""

    text: str = Field(max_length=MAX_NOTE_LENGTH)
    step: int | None = Field(None, ge=0, le=100_000)


class Session(Record):
    id: Id
    name: Name
    runs: tuple[Id, ...] = ()


class ManifestEntry(Record):
    """A run's title and notes in an archive."""

    id: Id
    title: str = Field(max_length=200)
    notes: tuple[Note, ...] = ()


class Manifest(Record):
    version: Literal[1] = 1
    exported_at: AwareDatetime | None = None
    session: Session | None = None
    runs: tuple[ManifestEntry, ...]


class ImportSummary(Record):
    """What an import changed. `runs` are the saved versions of the archive's runs, and `run_statuses` is keyed by id.

    A run is "updated" if its title, notes, record or media changed. `warnings` reports conflicts and missing media.
    """

    runs: tuple[Run, ...]
    run_statuses: dict[str, ImportStatus]
    session_status: ImportStatus | None = None
    warnings: tuple[str, ...] = ()

    @property
    def description(self) -> str:
        counts = Counter(self.run_statuses.values())
        new_runs = f"{counts['new']} new {'run' if counts['new'] == 1 else 'runs'}"
        session = f"; the session is {self.session_status}" if self.session_status else ""
        return f"Imported {new_runs}, {counts['updated']} updated, {counts['unchanged']} unchanged{session}."
