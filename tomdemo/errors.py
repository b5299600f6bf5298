"""Errors whose message is written for the user."""

import reprlib
from collections.abc import Mapping, Sequence
from typing import Any, Protocol

from pydantic import ValidationError

_REQUIREMENTS = {
    "greater_than": "be more than {gt:,.15g}",
    "greater_than_equal": "be at least {ge:,.15g}",
    "less_than": "be less than {lt:,.15g}",
    "less_than_equal": "be at most {le:,.15g}",
    "finite_number": "be a finite number",
    "float_parsing": "be a number",
    "float_type": "be a number",
    "int_from_float": "be a whole number",
    "int_parsing": "be a whole number",
    "int_type": "be a whole number",
    "literal_error": "be {expected}",
    "string_type": "be text",
    "string_too_long": "have at most {max_length:,} characters",
    "string_too_short": "have {min_length:,} or more characters",
}
"""The constraint text for each of pydantic's error types. The placeholders are keys of the error's `ctx`."""


class RefusalError(Exception):
    """A request is rejected. The message states the cause and any remedy."""


class LimitError(RefusalError):
    """The input exceeds a documented limit, so no fallback parser is tried."""


class ModelUnavailableError(RefusalError):
    """A model cannot be loaded or reached, so every case that needs it would fail."""


class NoSpeechError(RefusalError):
    """A video's sound has nothing to transcribe."""


class CancelledError(RefusalError):
    """The user cancelled the job."""

    def __init__(self) -> None:
        super().__init__("Cancelled.")


class ValidationFailure(Protocol):
    """Pydantic's `ValidationError` or FastAPI's `RequestValidationError`."""

    def errors(self) -> Sequence[Mapping[str, Any]]: ...


def format_validation_error(error: ValidationFailure) -> str:
    """Name each invalid field, its value and the requirement that the value fails."""
    return "; ".join(map(_format_issue, error.errors())) + "."


def _format_issue(issue: Mapping[str, Any]) -> str:
    parts = (f"item {part + 1}" if isinstance(part, int) else part for part in issue["loc"] if part != "body")
    field = " ".join(parts) or "the value"
    if issue["type"] == "missing":
        return f"{field} is missing"
    if issue["type"] == "extra_forbidden":
        return f"{field} is not a known field"
    if requirement := _REQUIREMENTS.get(issue["type"]):
        value = reprlib.repr(issue["input"]).removesuffix(".0")
        return f"{field} must {requirement.format_map(issue.get('ctx', {}))}, not {value}"
    return f"{field}: {issue['msg'].removeprefix('Value error, ').rstrip('.')}"


EXPECTED_ERRORS = (RefusalError, ValidationError, OSError)
"""The errors that invalid input or a misconfigured environment raises, as opposed to bugs."""


def format_error(error: Exception) -> str:
    return format_validation_error(error) if isinstance(error, ValidationError) else str(error)
