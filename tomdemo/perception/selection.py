"""Select the parser for a case."""

from dataclasses import dataclass

from tomdemo.errors import RefusalError
from tomdemo.parsing.household.story import has_headings, match_story
from tomdemo.parsing.query import is_narration
from tomdemo.parsing.sentences import split_lines
from tomdemo.parsing.templates import match_templates
from tomdemo.records.case import Case
from tomdemo.records.household import Story
from tomdemo.records.scenario import Parser, Scenario


@dataclass(frozen=True)
class ParserSelection:
    """`story` is the household grammar's parse, which may be partial. `mismatch` says why there is none.

    `scenario` is the templates' parse, if they were selected.
    """

    parser: Parser
    reason: str
    story: Story | None = None
    mismatch: str = ""
    scenario: Scenario | None = None


def select_parser(case: Case) -> ParserSelection:
    if case.grid:
        return ParserSelection("grid", "the case has a grid")
    if case.events is not None:
        return ParserSelection("events", "the case lists its events")
    text = case.question
    is_headed = has_headings(text)
    match = match_story(text)
    story, mismatch = (match, "") if isinstance(match, Story) else (None, match.message)
    if is_narration(text) and not (is_headed and story):
        return ParserSelection("timeline", "the text is a narration", mismatch=mismatch)
    if story and not any(sentence.problem for sentence in story.sentences):
        return ParserSelection("household", "the household grammar matches every sentence", story)
    if story and (is_headed or case.video):
        return ParserSelection("household", "the text describes a household search", story)
    if case.video:
        return ParserSelection("timeline", "the case has a video", mismatch=mismatch)
    if is_headed:
        raise RefusalError(mismatch)
    if scenario := match_templates(split_lines(text)):
        return ParserSelection("template", "every sentence has a verb's template", scenario=scenario)
    return ParserSelection("reader", "no grammar matches every sentence", story)
