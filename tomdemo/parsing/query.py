"""Parse a case's text for the video methods: narration lines, then the question and any options."""

import re
from contextlib import suppress
from dataclasses import dataclass
from string import ascii_lowercase

from tomdemo.errors import RefusalError
from tomdemo.parsing.narration import Line, has_narration_prefix, parse_narration_lines
from tomdemo.parsing.options import (
    check_text_length,
    format_lettered_options,
    has_options,
    parse_option_texts,
    split_options,
)
from tomdemo.records.case import Option
from tomdemo.records.steering import Task

_SENTENCE_SEPARATOR = r"(?<=[.!])(?<!\b[MD][rs]\.)(?<!Mrs\.)\s(?=\S)"
# A newline ends a sentence unless the next line starts with a lower-case word that is not an interrogative.
_SENTENCE_START = re.compile(rf"\n(?![ \t]*[a-z])|\n(?=[ \t]*(?:wh|how\b))|{_SENTENCE_SEPARATOR}")
# Within a question, the letter case on both sides must also match, so that "the U.K. map" is not split.
_PREMISE_SEPARATOR = re.compile(rf"(?<=[a-z]{{2}}[.!]){_SENTENCE_SEPARATOR}(?=[A-Z])")
_QUESTION_MARKER = "[Question]"
_MARKED_QUERY = re.compile(
    rf"^{re.escape(_QUESTION_MARKER)}\n(?P<question>.+)(?P<options>(?:\n\([a-z]\) .+)*)\s*\Z", re.M
)
_TASK_PATTERNS: dict[Task, str] = {
    "belief": r"belie|(?<!you )think|thought|expect|assum|suspect|know|suppos",
    "goal": r"goal|trying|want|inten[dt]|\baim|purpose|\bwhy\b|achiev",
    "actions": r"\bnext\b|about to|(?:going|likely) to do|\baction|\bwill\b(?!.*(?:goal|want|think|belie))",
}


_CLOCK_PHRASE = re.compile(r"\bAt \d{1,2}:\d\d\b")
LEAST_LIKELY = re.compile(r"\b(?:(?:least|less) (?:likely|probable)|unlikely|lowest probability|rule out)\b", re.I)


@dataclass(frozen=True)
class Query:
    """`options` is empty for an open-ended question."""

    lines: tuple[Line, ...]
    question: str
    options: tuple[Option, ...]


def format_query(narration: str, question: str, options_text: str) -> str:
    """Join a form's fields into a case's text from which `parse_query` recovers each of them.

    Options may be typed one a line, lettered, or at the end of `question`.
    """
    if not options_text.strip() and has_options(question):
        question, inline_options = split_options(question)
        options = [option.text for option in inline_options]
    else:
        options = parse_option_texts(options_text)
    question = " ".join(question.split())
    if not question:
        raise RefusalError("There are options but no question before them.")
    query_text = format_lettered_options(question, options) if options else question
    plain_text = f"{narration}\n{query_text}".strip()
    with suppress(RefusalError):
        query = parse_query(plain_text)
        if (query.question, [option.text for option in query.options]) == (question, options):
            return plain_text
    return f"{narration}\n{_QUESTION_MARKER}\n{query_text}".strip()


def split_premises(question: str) -> tuple[list[str], str]:
    """Return the statements that precede the question itself, and the question."""
    *premises, last_sentence = _PREMISE_SEPARATOR.split(question)
    return (premises, last_sentence) if last_sentence.endswith("?") else ([], question)


def parse_query(text: str) -> Query:
    """Split `text` into narration, question and options.

    After a line "[Question]", the next line is the whole question, and each later line is a whole option.
    """
    narration, question, options = _split_query(text)
    return Query(parse_narration_lines(narration), question, options)


def split_narration(text: str) -> tuple[str, list[str]]:
    """Return the narration in `text` as it was written, and the premises, which belong to the question.

    A premise is a sentence of prose on the question's own line, as in "She wants tea. Where will she look?".
    """
    narration, question, _ = _split_query(text)
    earlier_lines, _, last_line = narration.rpartition("\n")
    premises = split_premises(question)[0]
    if any(line.logged for line in parse_narration_lines(last_line)):
        return narration.strip(), premises
    return earlier_lines.strip(), [*filter(None, re.split(r"(?<=[.!?]) ", last_line.strip())), *premises]


def _split_query(text: str) -> tuple[str, str, tuple[Option, ...]]:
    check_text_length(text)
    if marked_query := _MARKED_QUERY.search(text):
        matches = re.compile(r"\n\(([a-z])\) (.+)").finditer(text, *marked_query.span("options"))
        options = tuple(Option(letter=match[1], text=match[2].strip(), span=match.span(2)) for match in matches)
        if len(options) == 1 or not ascii_lowercase.startswith("".join(option.letter for option in options)):
            raise RefusalError("Give two options or more, lettered (a), (b), (c) in order.")
        return text[: marked_query.start()], marked_query["question"].strip(), options
    body, options = split_options(text) if has_options(text) else (text, ())
    body = re.sub(r"(?im)^(?:(?:options|choices):?\s*-?|-)\Z", "", body.strip()).strip().replace("\r\n", "\n")
    if not body:
        raise RefusalError("There are options but no question before them.")
    # The question is not in a narration line, unless that is the last line.
    narration_end = max(
        (match.end() for match in re.finditer(r".*\n", body) if has_narration_prefix(match[0])), default=0
    )
    question_mark_index = body.rfind("?", narration_end)
    if not options and question_mark_index > 0 and len(re.findall(r"\n\s*\S| \d[.)] ", body[question_mark_index:])) > 1:
        raise RefusalError("What follows the question looks like options. Letter them, as in (a) ... (b) ...")
    if question_mark_index < 0:
        start = body.rfind("\n") + 1
    else:
        starts = (match.end() for match in _SENTENCE_START.finditer(body, narration_end, question_mark_index))
        start = max((start for start in starts if body[start - 2 : start - 1] != "?"), default=narration_end)
    if question_mark_index < 0 and has_narration_prefix(body[start:]):
        raise RefusalError("There is a narration but no question after it.")
    question = re.sub(r"(?i)^question:\s*", "", " ".join(body[start:].split()))
    return body[:start], question, options


def is_narration(text: str) -> bool:
    """Return whether a line before the question has a timestamp, an Ego4D tag, or "C" as its subject.

    Sentences such as "At 9:00 Sally leaves" about several named people, none of them "C", are a story.
    """
    with suppress(RefusalError):
        lines = [line for line in parse_query(text).lines if line.logged]
        subjects = {word for line in lines if (word := line.text.partition(" ")[0]).istitle()}
        names = subjects - {"He", "She", "They", "I", "The", "A", "An", "There", "Then"}
        is_story = len(names) > 1 and "C" not in names and len(_CLOCK_PHRASE.findall(text)) >= len(names)
        return bool(lines) and not is_story
    return False


def infer_task(question: str) -> Task:
    """Return the task whose keyword occurs first in `question`, after any "If ...,". The default is "goal"."""
    main_clause = re.sub(r"(?i)^(?:if|given|assuming|since|when)\b[^,]*,", "", question)
    offsets = {
        task: match.start()
        for task, pattern in _TASK_PATTERNS.items()
        if (match := re.search(pattern, main_clause, re.I))
    }
    return min(offsets, key=offsets.__getitem__, default="goal")
