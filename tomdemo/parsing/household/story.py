"""Parse a case's text into a `Story`: classify the sentences, dispatch each to its parser, and record failures."""

import re
from dataclasses import dataclass

from tomdemo.errors import LimitError, RefusalError
from tomdemo.parsing.errors import ParseError, attach_span
from tomdemo.parsing.household.coverage import UnknownWordPolicy
from tomdemo.parsing.household.entities import Household
from tomdemo.parsing.household.hypotheses import HypothesisParser, check_subject
from tomdemo.parsing.household.mentions import Token, tokenize
from tomdemo.parsing.household.sentences import SentenceParser
from tomdemo.parsing.options import has_options, split_options
from tomdemo.records.base import Span
from tomdemo.records.household import Sentence, Story
from tomdemo.records.search import Episode

MAX_SENTENCE_LENGTH = 2000

_HEADING = re.compile(
    r"what's inside the [\w ]{1,30}:|actions taken by (?P<agent>[\w '-]{1,40}):|question:|^#{1,6} [^\n?]*$", re.I | re.M
)
# A newline ends a sentence only before a blank line or a bullet, so wrapped prose of any width is not split.
_SENTENCE = re.compile(r"[^\W_](?:[^.?!\n\0]|\n(?![ \t\r]*(?:\n|[-*•]|\d+[.)])))*[.?!]?")
_AGENT_INTRODUCTION = re.compile(
    r"\b(?!(?:it|there|which|what|that|one|and|inside|s?he|here|then|this)\b)([^\W\d]+) "
    r"(?:is (?:\w+ly )?(?:situated|located|standing|in|looking|searching|trying)|was in|starts|started|begins|stands|"
    r"walks|goes|enters|opens|wants|needs)\b",
    re.I,
)


@dataclass(frozen=True)
class Diagnostic:
    """The reason that the grammar does not match a text.

    `span` is the character range of the sentence or option at fault, or None if `message` is about the whole text.
    """

    message: str
    span: Span | None = None


def match_story(text: str) -> Story | Diagnostic:
    """Return the result of `parse_story`, or a `Diagnostic` if the grammar does not match.

    A `LimitError` propagates, since no other parser would accept the text.
    """
    try:
        return parse_story(text)
    except LimitError:
        raise
    except ParseError as error:
        return Diagnostic(str(error), error.span)
    except RefusalError as error:
        return Diagnostic(str(error))


def is_household_story(text: str) -> bool:
    return isinstance(match_story(text), Story)


def parse_story(text: str) -> Story:
    """Parse a case's text, or raise `RefusalError`. A sentence that does not match the grammar gets a `problem`."""
    body, options = split_options(text) if not text.rstrip().endswith("?") or has_options(text) else (text, ())
    # These replacements preserve length, so spans in `body` are valid in `text`.
    body = re.sub(r"[^\S\r\n ]", " ", body).replace("\u2019", "'").replace("\\n", " \n")
    headings = list(_HEADING.finditer(body))
    spans = _split_sentences(body, headings)
    if len(spans) < 2:
        raise RefusalError(
            "There is a question but no story. Describe the rooms and what someone does, or add a video."
        )
    *story_spans, question_span = spans
    tokens = {span: tokenize(body, span) for span in story_spans}
    action_heading = next((heading for heading in headings if heading["agent"]), None)
    agent = action_heading["agent"].strip() if action_heading else _find_agent(body, tokens)
    action_pattern = re.compile(
        rf"\b(?:{re.escape(agent)}|s?he|his|her|opens|opened|closes|shuts|walks|walked|goes|went|enters)\b", re.I
    )
    actions_start = action_heading.end() if action_heading else len(body)
    action_spans = [span for span in story_spans if span[0] >= actions_start or action_pattern.search(body, *span)]

    household = Household()
    policy = UnknownWordPolicy(is_lenient=action_heading is not None)
    sentence_parser = SentenceParser(body, agent, household, policy)
    description_spans = sorted(set(story_spans) - set(action_spans))
    sentences = sentence_parser.parse_descriptions({span: tokens[span] for span in description_spans})
    for span in action_spans:
        with attach_span(span):
            sentences.append(sentence_parser.parse_action(span, tokens[span]))
    action_parser = sentence_parser.action_parser
    if not household.places:
        raise RefusalError('The story names no room and place that the parser knows, as in "The kitchen has a fridge."')
    if action_parser.start_room is None or not action_parser.steps:
        message = f"The story has no action by {agent}, such as walking or opening."
        for sentence in sentences:
            if sentence.problem and sentence.role == "action":
                raise ParseError(f"{message} {_format_parse_warning(body, sentence)}", sentence.span)
        raise RefusalError(message)

    question = " ".join(body[slice(*question_span)].split())
    with attach_span(question_span):
        check_subject(question, agent, body)
        hypothesis_parser = HypothesisParser(
            household,
            question,
            agent=agent,
            agent_words=sentence_parser.get_agent_words(),
            goal=next((sentence.goal for sentence in reversed(sentences) if sentence.goal), None),
            room=action_parser.room,
            policy=policy,
        )
        conditions = hypothesis_parser.list_conditions(has_options=bool(options))
        hypothesis_parser.check_question()
    hypotheses = hypothesis_parser.parse(options)
    sentences.sort(key=lambda sentence: sentence.span)
    warnings = [
        *(_format_parse_warning(body, sentence) for sentence in sentences if sentence.problem),
        *policy.warnings,
        *action_parser.assumptions,
        *hypothesis_parser.assumptions,
        *(
            f'The story does not put "{hypothesis.mind.goal}" anywhere.'
            for hypothesis in hypotheses
            if not any(place.holds(hypothesis.mind.goal) for place in household.places)
        ),
    ]
    episode = Episode(
        agent=agent,
        rooms=tuple(household.rooms.values()),
        places=tuple(household.places),
        start=action_parser.start_room,
        steps=tuple(action_parser.steps),
    )
    return Story(
        episode=episode,
        question=question,
        hypotheses=hypotheses,
        sentences=(*sentences, Sentence(span=question_span, role="question")),
        conditions=conditions,
        warnings=tuple(dict.fromkeys(warnings)),
    )


def has_headings(text: str) -> bool:
    """Return whether `text` has MMToM-QA's action heading, which identifies a household search."""
    return any(match["agent"] for match in _HEADING.finditer(text))


def _split_sentences(body: str, headings: list[re.Match[str]]) -> list[Span]:
    characters = list(body)
    for heading in headings:
        characters[heading.start() : heading.end()] = "\0" * len(heading[0])
    masked_body = "".join(characters)
    spans = [
        (match.start(), match.start() + len(match[0].rstrip()))
        for match in _SENTENCE.finditer(masked_body)
        if not re.fullmatch(r"\d+\.|(?:options|choices):\s*", match[0], re.I)
    ]
    for start, end in spans:
        if end - start > MAX_SENTENCE_LENGTH:
            message = f"A sentence has {end - start:,} characters; the limit is {MAX_SENTENCE_LENGTH:,}."
            raise ParseError(message, (start, end))
    return spans


def _find_agent(body: str, tokens: dict[Span, list[Token]]) -> str:
    for span, words in tokens.items():
        for introduction in _AGENT_INTRODUCTION.finditer(body, *span):
            if any(token.type == "word" and token.span == introduction.span(1) for token in words):
                return introduction[1]
    raise RefusalError('The story has no agent. Introduce a person, as in "Mia is in the kitchen."')


def _format_parse_warning(body: str, sentence: Sentence) -> str:
    return f'Not understood: "{" ".join(body[slice(*sentence.span)].split())}" ({sentence.problem}).'
