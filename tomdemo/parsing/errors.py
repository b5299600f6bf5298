"""Parse errors that carry a location in the input text."""

from collections.abc import Iterator
from contextlib import contextmanager

from tomdemo.errors import LimitError, RefusalError
from tomdemo.records.base import Span


class ParseError(RefusalError):
    """`span` is the character range of the sentence or option that the message is about, if there is one."""

    def __init__(self, message: str, span: Span | None = None) -> None:
        super().__init__(message)
        self.span = span


@contextmanager
def attach_span(span: Span) -> Iterator[None]:
    """Re-raise a `RefusalError` as a `ParseError` with `span`. A `LimitError` propagates unchanged."""
    try:
        yield
    except LimitError:
        raise
    except RefusalError as error:
        raise ParseError(str(error), span) from None
