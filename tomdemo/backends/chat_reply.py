"""The reply of every chat reader: its JSON Schema, and its parser, which validates it like a user's edit."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any

from pydantic import TypeAdapter, ValidationError

from tomdemo.errors import RefusalError
from tomdemo.lemmas import split_words
from tomdemo.parsing.notation import GENERIC_NAMES, MAX_STATEMENT_COUNT, parse_statements
from tomdemo.records.base import ModelInfo
from tomdemo.records.scenario import Scenario
from tomdemo.records.statements import (
    ASKED,
    CLAIMS,
    CONDITIONS,
    EVENTS,
    STATE_EVENTS,
    Line,
    LineRole,
    Statement,
    Verb,
    get_argument_range,
)

MAX_NAME_LENGTH = 40
# Letters are listed as ranges, since llama.cpp's regular expressions have no Unicode classes.
_LETTERS = "a-z0-9\u00df-\u1fff\u3041-\ud7a3"
_NAME_PATTERN = f"[{_LETTERS}][{_LETTERS} '-]{{0,{MAX_NAME_LENGTH - 1}}}"
_REPLY_ADAPTER = TypeAdapter(dict[str, list[str]])


def build_schema(lines: Sequence[Line]) -> dict[str, Any]:
    """Return the JSON Schema of an object that maps each line number, from 1, to statements in the notation.

    Each role's pattern admits only that role's verbs, each with its own argument count.
    """
    properties = {str(number): {"$ref": f"#/$defs/{line.role}"} for number, line in enumerate(lines, start=1)}
    return {
        "type": "object",
        "properties": properties,
        "required": list(properties),
        "additionalProperties": False,
        "$defs": {
            role: {"type": "array", "items": {"type": "string", "pattern": pattern}, "maxItems": MAX_STATEMENT_COUNT}
            for role, pattern in _build_role_patterns().items()
        },
    }


def parse_reply(reply: str, lines: Sequence[Line], reader: ModelInfo | None = None) -> Scenario:
    """Return `lines` with the statements in `reply`. Raise `RefusalError` unless it has a list of strings for each."""
    story_text = _join_words(" ".join(line.text for line in lines))
    try:
        statements_by_number = _REPLY_ADAPTER.validate_json(reply)
        parsed_lines = tuple(
            _parse_line(line, statements_by_number[str(number)], story_text)
            for number, line in enumerate(lines, start=1)
        )
    except ValidationError, KeyError:
        model_name = reader.name if reader else "the reader"
        raise RefusalError(f"The reply of {model_name} does not match the event schema: {reply[:200]}") from None
    return Scenario(lines=parsed_lines, reader=reader)


def _parse_line(line: Line, statement_texts: Sequence[str], story_text: str) -> Line:
    """Return `line` with its statements, or marked as not understood.

    It is not understood if a statement is malformed, or if a person's name is not in `story_text`. A weak model can
    satisfy the schema by writing a clause where a name belongs.
    """
    with suppress(RefusalError):
        statements = parse_statements("; ".join(statement_texts), line.role)
        people = {person for statement in statements for person in statement.people} - {*GENERIC_NAMES, ASKED}
        if all(_join_words(person) in story_text for person in people):
            return line.model_copy(update={"statements": statements})
    return line.model_copy(update={"statements": () if line.role == "option" else (Statement(verb="other"),)})


def _join_words(text: str) -> str:
    """Return the words of `text` with a space on each side of each, omitting the "s" of a possessive."""
    return f" {' '.join(word for word in split_words(text) if word != 's')} "


def _build_role_patterns() -> dict[LineRole, str]:
    events = EVENTS | STATE_EVENTS
    question_claims = _build_statement_pattern(CLAIMS, f"({_NAME_PATTERN}|[{ASKED}])")
    return {
        "story": f"^{_build_statement_pattern(events, _NAME_PATTERN)}$",
        "question": f"^({_build_statement_pattern(events | CONDITIONS, _NAME_PATTERN)}|(not )?{question_claims})$",
        "option": f"^(not )?{_build_statement_pattern(CLAIMS, _NAME_PATTERN)}$",
    }


def _build_statement_pattern(verbs: Mapping[str, Verb], name_pattern: str) -> str:
    """Return a regular expression with one alternative for each range of argument counts in `verbs`."""
    verbs_by_range = defaultdict(list)
    for name in verbs:
        verbs_by_range[get_argument_range(name)].append(name)
    alternatives = []
    for (min_count, max_count), names in verbs_by_range.items():
        pattern = f"({'|'.join(names)})"
        if max_count > 0:
            pattern += f" {name_pattern}"
        if max_count > 1:
            pattern += f"(, {name_pattern}){{{min_count - 1},{max_count - 1}}}"
        alternatives.append(pattern)
    return f"({'|'.join(alternatives)})"
