"""A timeline as a `Scenario`: a search if it is one, and otherwise actions in free text."""

import re
from bisect import bisect_right
from collections.abc import Sequence
from itertools import accumulate

from tomdemo.errors import RefusalError
from tomdemo.parsing.household.story import match_story
from tomdemo.parsing.options import format_lettered_options
from tomdemo.parsing.query import LEAST_LIKELY, format_query
from tomdemo.parsing.timestamps import format_timestamp
from tomdemo.perception.editing import format_event
from tomdemo.perception.searches import Statements, parse_search
from tomdemo.records.case import Option
from tomdemo.records.household import Story, convert_story
from tomdemo.records.scenario import Footage, Scenario
from tomdemo.records.statements import Line, Statement
from tomdemo.records.timeline import Event


def build_timeline_scenario(
    footage: Footage, question: str, options: Sequence[Option], notes: Sequence[str], reason: str
) -> Scenario:
    if re.search(r"\b(?:not|never)\b|n't\b", question, re.I):
        raise RefusalError("Over a timeline, ask for the most or the least likely option, without a negative.")
    events = footage.timeline.events
    texts = [option.text for option in options]
    parse = _match_household(events, question, texts) or parse_search(events, question, texts, footage.task)
    statements, claims = parse or (
        [(Statement(verb="act", args=(format_event(event),)),) for event in events],
        [()] * len(options),
    )
    conditions = (Statement(verb="least"),) if LEAST_LIKELY.search(question) else ()
    lines = (
        *(
            Line(role="story", text=event.sentence, statements=own)
            for event, own in zip(events, statements, strict=True)
        ),
        Line(role="question", text=question, statements=conditions),
        *(
            Line(role="option", text=o.text, span=o.span, statements=own)
            for o, own in zip(options, claims, strict=True)
        ),
    )
    return Scenario(lines=lines, parser="timeline", reason=reason, notes=tuple(notes), footage=footage)


def rebuild_timeline_scenario(scenario: Scenario, footage: Footage) -> Scenario:
    """Ask the scenario's question about other footage."""
    return build_timeline_scenario(footage, scenario.question.text, scenario.options, scenario.notes, scenario.reason)


def format_timeline_case(scenario: Scenario) -> str:
    """Return a case's text with the timeline's events that did not come from the frames alone."""
    assert scenario.footage is not None
    narration = "\n".join(
        f"{event.sentence}." if event.start is None else f"{format_timestamp(event.start)} {event.sentence}"
        for event in scenario.footage.timeline.events
        if event.sources != ("video",)
    )
    return format_query(narration, scenario.question.text, "\n".join(option.text for option in scenario.options))


def _match_household(
    events: Sequence[Event], question: str, options: Sequence[str]
) -> tuple[list[Statements], list[Statements]] | None:
    """Parse a narration that describes its household, if the household grammar matches every line."""
    if not events or any("video" in event.sources for event in events):
        return None
    sentences = [f"{event.sentence.rstrip('.')}.\n" for event in events]
    text = "".join(sentences) + format_lettered_options(question, options)
    story = match_story(text)
    if not isinstance(story, Story) or any(sentence.problem for sentence in story.sentences):
        return None
    scenario = convert_story(story, text)
    ends = list(accumulate(map(len, sentences)))
    statements: list[Statements] = [() for _ in events]
    for line in scenario.story:
        index = min(bisect_right(ends, line.span[0] if line.span else 0), len(events) - 1)
        statements[index] += tuple(statement.model_copy(update={"span": None}) for statement in line.statements)
    return statements, [line.statements for line in scenario.option_lines]
