"""Parse and format the lettered options in a case's text."""

import re
from collections.abc import Iterable, Sequence
from string import ascii_lowercase

from tomdemo.errors import RefusalError
from tomdemo.parsing.errors import ParseError
from tomdemo.records.case import Option

MAX_TEXT_LENGTH = 200_000

_MARKER = re.compile(r"\(([a-z])\)|(?<!\S)([a-z])\)|(?:^[ \t]{0,8}|(?<=[?\s]\s))([a-z])[.:](?=\s)", re.I | re.M)
_LOOSE_MARKER = re.compile(r"(?<!\S)(?:\[([a-z])\]|([a-z]) ?[-–](?=\s)|([a-z])[.:](?![a-z]\.))", re.I)
"""Applied only after the question mark, where an initial or abbreviation is unlikely."""
_ANSWER_LINE = re.compile(r"\s(?:correct )?answer:[ \t]{0,9}(?:\(?[a-z]\)?\.?)?\Z", re.I)
_INSTRUCTION_VERB = r"(?:respond|answer|reply) (?:only )?with\b"
_INSTRUCTION = re.compile(
    rf"(?:\bplease |(?<=\w\w[.!?])\s{{1,9}}|\n[ \t]{{0,9}}){_INSTRUCTION_VERB}"
    rf"|\b{_INSTRUCTION_VERB}(?=.{{0,60}}?\b(?:letters?|options?|choice|only|[a-z]\W{{0,3}} or)\b)",
    re.I,
)
"""An option may contain "reply with a note", so an instruction must start a sentence or mention the options."""


def split_options(text: str) -> tuple[str, tuple[Option, ...]]:
    """Return the text before the options, and the options: the last run of two or more markers a, b, ..."""
    check_text_length(text)
    text = _ANSWER_LINE.sub("", text.rstrip())  # The answer key must not reach a model.
    question_mark_index = max(text.rfind("?"), 0)
    instruction = _INSTRUCTION.search(text, question_mark_index)
    end = instruction.start() if instruction else len(text)
    markers = _find_option_markers(text, end)
    if instruction and not markers:
        end = len(text)
        markers = _find_option_markers(text, end)
    if not markers:
        raise RefusalError("No options were found. End the question with at least two, such as (a) ... (b) ...")
    options = []
    option_ends = [marker.start() for marker in markers[1:]] + [end]
    for letter, marker, option_end in zip(ascii_lowercase, markers, option_ends, strict=False):
        raw_text = text[marker.end() : option_end]
        option_text = raw_text.strip().removesuffix(" or").removesuffix("\n-").rstrip(",; \r\n")
        if not option_text:
            raise ParseError(f"Option ({letter}) is empty.", marker.span())
        start = marker.end() + len(raw_text) - len(raw_text.lstrip())
        if letter == "z" and re.search(r"(?<!\S)\(?(?:a[a1]|27)\)", option_text, re.I):
            raise RefusalError("There are more than 26 options, which is the limit.")
        if stray_marker := re.search(r"(?<!\S)\([a-z]\)", option_text, re.I):
            message = f"Option {stray_marker[0]} is out of order. Letter the options a, b, c ... up to z."
            raise ParseError(message, (start + stray_marker.start(), start + len(option_text)))
        options.append(
            Option(letter=letter, text=" ".join(option_text.split()), span=(start, start + len(option_text)))
        )
    return text[: markers[0].start()], tuple(options)


def has_options(text: str) -> bool:
    """Return whether `text` has an option marker, even a single or out-of-order one."""
    check_text_length(text)
    return bool(_find_option_markers(text, len(text)) or re.search(r"(?<!\S)\([ab]\)", text, re.I))


def format_lettered_options(question: str, options: Sequence[str]) -> str:
    if not 2 <= len(options) <= len(ascii_lowercase):
        raise RefusalError(f"A question takes from 2 to {len(ascii_lowercase)} options, not {len(options)}.")
    return "\n".join(
        [question, *(f"({letter}) {text}" for letter, text in zip(ascii_lowercase, options, strict=False))]
    )


def format_case_text(question: str, options: str) -> str:
    """Join `question` and `options`, which are lettered or one per line, into a case's text."""
    if not options.strip() or _find_option_markers(options, len(options)):
        return f"{question}\n{options}"
    return format_lettered_options(question, parse_option_texts(options))


def parse_option_texts(text: str) -> list[str]:
    """Return the options in `text`, which are lettered or one per line."""
    if _find_option_markers(text, len(text)):
        return [option.text for option in split_options(text)[1]]
    return [" ".join(line.split()).removeprefix("- ") for line in text.splitlines() if line.strip()]


def check_text_length(text: str) -> None:
    if not text.strip():
        raise RefusalError("There is no text. Give a question followed by options such as (a) ... (b) ...")
    if len(text) > MAX_TEXT_LENGTH:
        raise RefusalError(f"The text has {len(text):,} characters; the limit is {MAX_TEXT_LENGTH:,}.")


def _find_option_markers(text: str, end: int) -> list[re.Match[str]]:
    question_mark_index = text.rfind("?", 0, end)
    strict_markers = _find_last_marker_run(_MARKER.finditer(text, 0, end))
    return strict_markers or (
        _find_last_marker_run(_LOOSE_MARKER.finditer(text, question_mark_index, end))
        if question_mark_index >= 0
        else []
    )


def _find_last_marker_run(markers: Iterable[re.Match[str]]) -> list[re.Match[str]]:
    last_run: list[re.Match[str]] = []
    run: list[re.Match[str]] = []
    for marker in markers:
        letter_index = ascii_lowercase.find((marker[1] or marker[2] or marker[3]).lower())
        if letter_index == 0:
            run = [marker]
        elif letter_index == len(run):
            run.append(marker)
            last_run = run
    return last_run
