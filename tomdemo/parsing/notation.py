"""The statement notation, "put anne, marble, box; leave anne", and its valid continuations during decoding."""

import re
from collections.abc import Collection, Mapping, Sequence

from pydantic import ValidationError

from tomdemo.errors import RefusalError
from tomdemo.lemmas import split_words
from tomdemo.records.scenario import Scenario
from tomdemo.records.statements import (
    ASKED,
    CLAIMS,
    EDITABLE_VERBS,
    EVERYONE,
    READER_VERBS,
    SOMEONE,
    VERBS,
    LineRole,
    Statement,
    get_argument_range,
)

END_OF_LINE = "|"
PUNCTUATION_UNITS = (",", ";", END_OF_LINE, ASKED)
GENERIC_NAMES = (SOMEONE, EVERYONE, "i")
"""Names that a story need not contain."""
MAX_NAME_WORD_COUNT = 4
MAX_STATEMENT_COUNT = 8


def normalise_name(text: str) -> str:
    return ASKED if text.strip() == ASKED else " ".join(split_words(text)).removeprefix("the ")


def parse_statements(text: str, role: LineRole) -> tuple[Statement, ...]:
    """Parse semicolon-separated statements. Raise `RefusalError` for a verb that is not valid in `role`."""
    statements = []
    for part in filter(None, (" ".join(part.casefold().split()) for part in text.split(";"))):
        verb, _, args_text = part.removeprefix("not ").partition(" ")
        args = tuple(map(normalise_name, args_text.split(","))) if args_text else ()
        try:
            statements.append(Statement(verb=verb, args=args, negated=part.startswith("not ")))
        except ValidationError as error:
            raise RefusalError(f'In "{part[:80]}", {error.errors()[0]["ctx"]["error"]}.') from None
        if verb not in EDITABLE_VERBS[role]:
            raise RefusalError(f'"{verb}" is not valid in {"an option" if role == "option" else "the story"}.')
    return tuple(statements)


def replace_statements(scenario: Scenario, changes: Mapping[int, str]) -> Scenario:
    """Return `scenario` with edited lines. `changes` maps a line index to its new statements, in the notation.

    The user has then settled the reading, so no probability of a misreading remains.
    """
    lines = list(scenario.lines)
    for index, text in changes.items():
        if not 0 <= index < len(lines):
            raise RefusalError(f"There is no line {index}; indices range from 0 to {len(lines) - 1}.")
        statements = parse_statements(text, lines[index].role)
        lines[index] = lines[index].model_copy(
            update={"statements": statements, "confidence": None, "edited": True, "problem": None}
        )
    return scenario.replace_lines(lines).model_copy(update={"uncertainty": None})


def format_statements(statements: Sequence[Statement]) -> str:
    return "; ".join(map(str, statements))


def split_units(statements: Sequence[Statement]) -> list[str]:
    """Return the words and punctuation marks that the reader model generates for `statements`."""
    return [*re.findall(r"[^\W_]+|[,;?]", format_statements(statements)), END_OF_LINE]


def list_next_units(prefix: Sequence[str], role: LineRole, nouns: Collection[str]) -> list[str]:
    """Return the units that can follow `prefix` in a well-formed line. Names consist of `nouns`, the story's words."""
    *previous_statements, current_statement = " ".join(prefix).split(";")
    words = current_statement.split()
    is_negated = words[:1] == ["not"]
    if is_negated:
        del words[0]
    if not words:
        units = [verb for verb in READER_VERBS[role] if not is_negated or verb in CLAIMS]
        if role != "story" and not is_negated:
            units.append("not")
        if not prefix:
            units.append(END_OF_LINE)
        return units
    verb = VERBS[words[0]]
    terminators = [END_OF_LINE, ";"] if len(previous_statements) + 1 < MAX_STATEMENT_COUNT else [END_OF_LINE]
    if not verb.slots:
        return terminators
    args = [arg.split() for arg in " ".join(words[1:]).split(",")]
    if not args[-1]:
        units = [*nouns, *GENERIC_NAMES]
        if role == "question" and words[0] in CLAIMS:
            units.append(ASKED)
        return units
    units = []
    if len(args[-1]) < MAX_NAME_WORD_COUNT and args[-1] != [ASKED]:
        units += [noun for noun in nouns if noun not in args[-1]]
    if len(args) < len(verb.slots):
        units.append(",")
    min_arg_count, _ = get_argument_range(words[0])
    if len(args) >= min_arg_count:
        units += terminators
    return units
