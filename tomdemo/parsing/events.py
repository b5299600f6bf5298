"""A case that lists its own `events`, which bypass the text parsers."""

from tomdemo.errors import RefusalError
from tomdemo.lemmas import split_words
from tomdemo.parsing.formatting import format_events
from tomdemo.parsing.notation import parse_statements
from tomdemo.parsing.sentences import split_lines
from tomdemo.parsing.templates import match_event
from tomdemo.records.case import Case
from tomdemo.records.scenario import Scenario
from tomdemo.records.statements import Line, LineRole, Statement


def parse_event_case(case: Case) -> Scenario:
    """Without `case.claims` or `case.conditions`, the question and options have no statements yet."""
    story = [_parse_event(text, number) for number, text in enumerate(case.events or (), start=1)]
    if not story:
        raise RefusalError('"events" is empty. List at least one, such as "put sally, marble, basket".')
    # The placeholder stands for the story, which `split_lines` needs before a question.
    query = [line for line in split_lines(f"Events.\n\n{case.question}") if line.role != "story"]
    question, *options = (line.model_copy(update={"span": None}) for line in query)
    if case.claims and len(case.claims) != len(options):
        raise RefusalError(f'The case has {len(options)} options but {len(case.claims)} "claims". Give one for each.')
    if options and case.conditions and not case.claims:
        raise RefusalError('A case with options and "conditions" needs "claims" too.')
    conditions = _parse_field("; ".join(case.conditions), "question", '"conditions"')
    options = [
        option.model_copy(update={"statements": _parse_field(claims, "option", f'"claims" item {number}')})
        for number, (option, claims) in enumerate(
            zip(options, case.claims or [""] * len(options), strict=True), start=1
        )
    ]
    lines = (*story, question.model_copy(update={"statements": conditions}), *options)
    return Scenario(lines=lines, parser="events")


def _parse_event(text: str, number: int) -> Line:
    if not split_words(text):
        raise RefusalError(f'"events" item {number} is empty.')
    statements = match_event(text.strip()) or _parse_field(text, "story", f'"events" item {number}')
    return Line(role="story", text=format_events(statements), statements=statements)


def _parse_field(text: str, role: LineRole, field: str) -> tuple[Statement, ...]:
    try:
        return parse_statements(text, role)
    except RefusalError as error:
        raise RefusalError(f"{field}: {error}") from None
