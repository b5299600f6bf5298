"""Split a case's text into sentences, a question and options."""

import re
from collections.abc import Iterator

from tomdemo.errors import RefusalError
from tomdemo.parsing.clauses import split_clauses
from tomdemo.parsing.options import has_options, split_options
from tomdemo.records.base import Span
from tomdemo.records.statements import Line

MAX_SENTENCE_COUNT = 1000
_LIST_MARKER = r"(?:[-*•–>]+|\(?\d{1,4}[.):]|\d{1,4}(?= [^\W\d]))"
_SENTENCE_PREFIX = re.compile(rf"\s*(?:{_LIST_MARKER}[ \t]+)?(?:(?:story|question|q):\s*)?", re.I)
_SKIPPED = re.compile(r"#{1,6} [^?]*|(?:options|choices|answers?):?\W*|[\W\d]*", re.I)
_BOUNDARY = re.compile(r"""["“”]|[.!?]+['\u2019)]?(?=["”]?\s)|\n""")
_ABBREVIATION = re.compile(r"(?:\b(?:mrs?|ms|mx|dr|prof|st|sgt|capt|vs|approx)|\.[a-z])\Z", re.I)
_SPEECH_TAG = re.compile(
    r"[ \t]+(?:[\w.]+ ){0,3}(?:ask|say|said|call|shout|repl|whisper|cri|yell|inquir)\w*(?![\w,: ]{0,20}[\"“])", re.I
)
_CONTINUATION = re.compile(r"[ \t]*(?!(?:Wh(?:ere|at|ich|o)|Does|Will|Is|Q|Question)\b)[^\W\d]")
_TRAILING_QUESTION = re.compile(
    r"[,;] (?:so |and )?(?=(?:where|what|which)\b[^,;]{0,200}\b(?:will|would|does|did|is)\b[^,;]{0,200}\?)", re.I
)
_MIN_WRAPPED_LINE_LENGTH = 50
"""A line at least this long that ends mid-sentence is wrapped prose, not a separate sentence."""


def split_lines(text: str) -> tuple[Line, ...]:
    """Return the story's sentences, the question and the options, each with its span in `text`."""
    body, options = split_options(text) if has_options(text) else (text, ())
    spans = []
    for start, end in _iterate_sentence_spans(body):
        prefix = _SENTENCE_PREFIX.match(body, start, end)
        start = prefix.end() if prefix else start
        if not _SKIPPED.fullmatch(sentence := body[start:end].rstrip()):
            spans.append((start, start + len(sentence)))
    if len(spans) == 1 and (tail := _TRAILING_QUESTION.search(body, *spans[0])):
        spans = [(spans[0][0], tail.start()), (tail.end(), spans[0][1])]
    # An instruction may follow the question.
    question_index = next(
        (index for index in (len(spans) - 1, len(spans) - 2) if index >= 0 and body[spans[index][1] - 1] == "?"), -1
    )
    if question_index < 0 and not options:
        raise RefusalError('There is no question. End with one, such as "Where will she look for it?"')
    if not spans[:question_index]:
        raise RefusalError("There is a question but no story. Tell what someone does or sees, or add a video.")
    if len(spans[:question_index]) > MAX_SENTENCE_COUNT:
        raise RefusalError(
            f"The story has {len(spans[:question_index]):,} sentences; the limit is {MAX_SENTENCE_COUNT:,}."
        )
    story_spans = [clause for span in spans[:question_index] for clause in split_clauses(body, span)]
    question_span = (spans[question_index][0], spans[-1][1])
    return (
        *(Line(role="story", text=" ".join(body[slice(*span)].split()), span=span) for span in story_spans),
        Line(role="question", text=" ".join(body[slice(*question_span)].split()), span=question_span),
        *(Line(role="option", text=option.text, span=option.span) for option in options),
    )


def _iterate_sentence_spans(body: str) -> Iterator[Span]:
    """Yield the span of each sentence. A quotation and its speech tag are one sentence."""
    start = 0
    is_quoted = False
    has_terminator = False
    has_periods = "." in body
    for boundary in _BOUNDARY.finditer(body):
        preceding_text = body[max(boundary.start() - _MIN_WRAPPED_LINE_LENGTH, 0) : boundary.start()]
        end = boundary.end()
        if boundary[0] == "\n":
            is_wrapped = (
                len(preceding_text) == _MIN_WRAPPED_LINE_LENGTH
                and "\n" not in preceding_text
                and _CONTINUATION.match(body, end, end + 20)
            )
            should_split = not (
                is_wrapped
                and has_periods
                and re.search(r"[\w,][ \r]*\Z", preceding_text)
                and not _is_list_item(body, boundary.start())
            )
        elif boundary[0] in '"“”':
            is_quoted = boundary[0] == "“" or (boundary[0] == '"' and not is_quoted)
            should_split = (
                has_terminator
                and not is_quoted
                and (preceding_text[-1] == "." or not _SPEECH_TAG.match(body, end, end + 80))
            )
        else:
            is_list_number = re.search(r"(?:\A|\n)[ \t]*\d+\Z", preceding_text)
            has_terminator = not (is_list_number or (boundary[0] == "." and _ABBREVIATION.search(preceding_text)))
            if is_quoted or not has_terminator:
                has_terminator = has_terminator and body[end] in '"”'
                continue
            should_split = True
        has_terminator = False
        if should_split:
            yield start, end
            start = end
            is_quoted = False
    yield start, len(body)


def _is_list_item(body: str, end: int) -> bool:
    return bool(re.match(rf"[ \t]*(?:{_LIST_MARKER}|#+) ", body[body.rfind("\n", 0, end) + 1 : end]))
