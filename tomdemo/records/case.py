"""What the user asks."""

import unicodedata
from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import AfterValidator, ConfigDict, Field, model_validator

from tomdemo.errors import RefusalError
from tomdemo.records.base import Record, Span
from tomdemo.records.grid import Grid


class Case(Record):
    """`question` holds the story, the question and the lettered options. Inference never reads `answer`.

    The clip times, in seconds, confine the case to a part of its video, and `last_step` to a part of its
    episode in MMToM-QA's `closeness.json`.

    `events` replace the story, and are not parsed as prose. With them, `claims` may give each option's statements,
    and `conditions` the question's. A `grid` replaces the story too, and its question may be empty.
    """

    model_config = ConfigDict(extra="ignore", coerce_numbers_to_str=True)

    id: str = "case"
    question: Annotated[str, AfterValidator(lambda text: unicodedata.normalize("NFC", text).replace("\xa0", " "))]
    video: Path | None = None
    answer: str | None = None
    task: str | None = None
    group: str | None = None
    clip_start_time: float | None = Field(None, ge=0)
    clip_end_time: float | None = Field(None, ge=0)
    last_step: float | None = None
    events: tuple[str, ...] | None = None
    claims: tuple[str, ...] = ()
    conditions: tuple[str, ...] = ()
    grid: Grid | None = None

    @model_validator(mode="before")
    @classmethod
    def _add_grid_question(cls, data: Any) -> Any:
        return {"question": ""} | data if isinstance(data, dict) and data.get("grid") is not None else data

    @model_validator(mode="after")
    def _check_claims(self) -> Self:
        if self.events is None and (self.claims or self.conditions):
            raise ValueError('"claims" and "conditions" need "events"')
        if self.grid and (self.events is not None or self.video):
            raise ValueError('a case with a "grid" takes no "events" and no "video"')
        return self

    @property
    def letter(self) -> str:
        """The answer as a bare lower-case letter, or empty if there is none."""
        return (self.answer or "").strip("(). \t").lower()


Entry = tuple[str, Case | RefusalError]
"""A case's id, and the case or the reason that it could not be read."""


class Option(Record):
    letter: str
    text: str
    span: Span
