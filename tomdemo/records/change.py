"""One "what if" about a run."""

from pydantic import Field

from tomdemo.records.base import Record


class Change(Record):
    """Give one of these.

    `text` is the case reworded. `move` is a thing and its new place: where it starts, in a household, and where it was
    last put, in any other story. `drop` is a step, and `hide` a step and the person who misses it. `moment` is a
    video's new query moment, in seconds.
    """

    text: str | None = None
    move: tuple[str, str] | None = None
    drop: int | None = Field(None, ge=1)
    hide: tuple[int, str] | None = None
    moment: float | None = Field(None, ge=0)
