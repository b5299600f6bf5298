"""The base class, field types and helpers that all records share."""

from collections.abc import Iterator, Sequence
from typing import Annotated

from pydantic import BaseModel, ConfigDict, Field

Span = tuple[int, int]
"""Start and end offsets, in characters, into a case's text."""
Id = Annotated[str, Field(pattern=r"^[A-Za-z0-9_-]{1,64}$")]
MediaName = Annotated[str, Field(pattern=r"^[\w-]{1,120}\.(mp4|jpg|json)$")]
"""A file name in the media directory. The pattern prevents path traversal by an imported record."""


class Record(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)


class ModelInfo(Record):
    """Identifies the weights that produced a set of scores."""

    role: str
    name: str
    revision: str
    adapter: str | None = None
    adapter_digest: str | None = None
    device: str
    dtype: str


TIE_TOLERANCE = 0.002
"""Options whose log odds are closer than this print as equal, and are reported as tied."""


def find_top_options(probabilities: dict[str, float]) -> list[str]:
    """Return the letters whose probability is within a relative `TIE_TOLERANCE` of the maximum."""
    max_probability = max(probabilities.values())
    return [
        letter for letter, probability in probabilities.items() if probability >= max_probability * (1 - TIE_TOLERANCE)
    ]


def list_ambiguity_notes(probabilities: dict[str, float]) -> list[str]:
    """Return a note for an answer from a video, if its leader has less than twice the probability of another option."""
    letters = [letter for letter, value in probabilities.items() if 2 * value > max(probabilities.values())]
    return [f"The video does not tell {format_letters(letters)} apart."] if len(letters) > 1 else []


def join_words(words: Sequence[str]) -> str:
    """Join `words` as in "a, b and c"."""
    return f"{', '.join(words[:-1])} and {words[-1]}" if len(words) > 1 else "".join(words)


def format_letters(letters: list[str]) -> str:
    """Format `letters` as in "(a), (b) and (c)"."""
    return join_words([f"({letter})" for letter in letters])


def walk_values(value: object) -> Iterator[object]:
    """Yield `value`, then recursively each value in its model fields, dicts and tuples."""
    yield value
    if isinstance(value, BaseModel):
        value = vars(value)
    if isinstance(value, dict):
        value = tuple(value.values())
    if isinstance(value, tuple):
        for child in value:
            yield from walk_values(child)
