"""Convert the JSON forms of a case's `events`, `claims` and `conditions` to the strings that `Case` stores."""

from typing import Any

from tomdemo.errors import RefusalError

STATEMENT_FIELDS = ("events", "claims", "conditions")
_OBJECT_KEYS = ("verb", "args", "negated")
_OBJECT_EXAMPLE = '{"verb": "put", "args": ["anne", "marble", "box"]}'


def normalise_statement_field(value: Any, field: str) -> list[str]:
    """Return one string for each item of `value`: a list, one object, or a string with an item on each line.

    An item is a string, an object with `_OBJECT_KEYS`, or a list of those, such as one option's several claims.
    """
    if isinstance(value, str):
        return [line.strip() for line in value.splitlines() if line.strip()]
    if not isinstance(value, list | dict):
        raise RefusalError(f'"{field}" must be a list, or a string with one item on each line.')
    texts = []
    for number, item in enumerate(value if isinstance(value, list) else [value], start=1):
        statements = item if isinstance(item, list) else [item]
        texts.append("; ".join(_format_statement(statement, f'"{field}" item {number}') for statement in statements))
    return texts


def _format_statement(statement: Any, location: str) -> str:
    """Check the JSON types only. `parsing.events` checks the verb and the number of arguments."""
    if isinstance(statement, str):
        return statement
    if not isinstance(statement, dict):
        raise RefusalError(f"{location} must be a string or an object such as {_OBJECT_EXAMPLE}.")
    if unknown_keys := [key for key in statement if key not in _OBJECT_KEYS]:
        raise RefusalError(f'{location} has the key "{unknown_keys[0][:40]}". The keys are {", ".join(_OBJECT_KEYS)}.')
    verb = statement.get("verb")
    if not isinstance(verb, str) or not verb.strip().isalpha():
        raise RefusalError(f'{location} needs a one-word "verb", as in {_OBJECT_EXAMPLE}.')
    args = statement.get("args", [])
    if not isinstance(args, list) or not all(isinstance(arg, str) for arg in args):
        raise RefusalError(f'{location}: "args" must be a list of strings.')
    for arg in args:
        if "," in arg or ";" in arg:
            raise RefusalError(f'{location}: the argument "{arg[:40]}" must not contain a comma or a semicolon.')
    is_negated = statement.get("negated", False)
    if not isinstance(is_negated, bool):
        raise RefusalError(f'{location}: "negated" must be true or false.')
    return f"{'not ' if is_negated else ''}{verb.strip()} {', '.join(args)}".strip()
