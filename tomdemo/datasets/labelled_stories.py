"""The model-written, model-labelled stories in `assets/stories/`, used to train the reader.

A line is "text | statements". One that starts with "A> " or "B> " is only in that version of a minimal pair.
The last line gives each version's answer, or "-" where the story is out of scope.
"""

import re
from functools import cache
from pathlib import Path
from typing import NamedTuple

from tomdemo.parsing.notation import parse_statements
from tomdemo.paths import ASSETS_DIRECTORY
from tomdemo.records.statements import Line, LineRole

_OPTION_PREFIX = re.compile(r"\([a-z]\) ")


class LabelledStory(NamedTuple):
    group: str
    lines: tuple[Line, ...]
    answer: str


@cache
def load_labelled_stories() -> list[LabelledStory]:
    """Return every training story, in file order."""
    return [story for path in sorted((ASSETS_DIRECTORY / "stories").glob("*.txt")) for story in read_story_file(path)]


def read_story_file(path: Path) -> list[LabelledStory]:
    """Both versions of a minimal pair have the same `group`."""
    stories = []
    for number, block in enumerate(re.split(r"\n\s*\n", path.read_text(encoding="utf-8").strip()), start=1):
        *rows, answer_row = block.splitlines()
        for version, answer in zip("AB", answer_row.split()[1:], strict=False):
            version_rows = [row.removeprefix(f"{version}> ") for row in rows]
            lines = parse_labelled_rows([row for row in version_rows if row[1:3] != "> "])
            stories.append(LabelledStory(f"{path.stem}-{number}", lines, answer))
    return stories


def parse_labelled_rows(rows: list[str]) -> tuple[Line, ...]:
    question_index = next(index for index, row in enumerate(rows) if _OPTION_PREFIX.match(row)) - 1
    lines = []
    for index, row in enumerate(rows):
        role: LineRole = "story" if index < question_index else "question" if index == question_index else "option"
        text, _, notation = row.partition("|")
        text = text[4:] if role == "option" else text
        lines.append(Line(role=role, text=text.strip(), statements=parse_statements(notation, role)))
    return tuple(lines)
