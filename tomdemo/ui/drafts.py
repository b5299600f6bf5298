"""Validate what the statement editor and the scenario builder submit, and convert it to notation or to a `Case`."""

from collections.abc import Sequence
from string import ascii_lowercase
from typing import Any

from pydantic import TypeAdapter

from tomdemo.errors import RefusalError
from tomdemo.parsing.events import parse_event_case
from tomdemo.parsing.formatting import build_case_fields, format_claims, format_events
from tomdemo.parsing.notation import format_statements, normalise_name, parse_statements
from tomdemo.records.base import Record
from tomdemo.records.case import Case
from tomdemo.records.run import Run
from tomdemo.records.scenario import Scenario
from tomdemo.records.statements import ASKED, CLAIMS, VERBS, Line, LineRole, Statement
from tomdemo.world.free_text import is_free_text

DEFAULT_CASE_ID = "Built scenario"


class StatementDraft(Record):
    """`args` are names as typed, which may contain the notation's separators."""

    verb: str
    args: tuple[str, ...] = ()
    negated: bool = False


class OptionDraft(Record):
    """An empty `text` is generated from `claims`."""

    text: str = ""
    claims: tuple[StatementDraft, ...] = ()


class ScenarioDraft(Record):
    """`name` is the case's id. It and `question` have defaults if they are empty."""

    name: str = ""
    events: tuple[StatementDraft, ...] = ()
    question: str = ""
    conditions: tuple[StatementDraft, ...] = ()
    options: tuple[OptionDraft, ...] = ()


def format_edited_lines(lines: Any) -> dict[int, str]:
    """Convert the editor's JSON, a list of statements for each line index, to the argument of `Lab.reread`."""
    drafts = TypeAdapter(dict[int, list[StatementDraft]]).validate_python(lines)
    # The question's role admits every editable verb. `Lab.reread` checks each line's own role.
    return {
        index: format_statements(_convert_drafts(statements, "question", "Statement"))
        for index, statements in drafts.items()
    }


def build_draft_case(draft: ScenarioDraft) -> Case:
    """Return a case that needs no parser, or raise a `RefusalError` that names the invalid part of `draft`."""
    events = _convert_drafts(draft.events, "story", "Event")
    if not events:
        raise RefusalError("There are no events. Add at least one.")
    conditions = _convert_drafts(draft.conditions, "question", "Condition")
    is_open = any(ASKED in condition.args for condition in conditions)
    if not (2 <= len(draft.options) <= len(ascii_lowercase) or (is_open and not draft.options)):
        raise RefusalError(f"A question takes from 2 to {len(ascii_lowercase)} options, not {len(draft.options)}.")
    is_least = any(condition.verb == "least" for condition in conditions)
    question = " ".join(draft.question.split()) or f"Which is {'least' if is_least else 'most'} likely?"
    lines = [Line(role="story", text=format_events([event]), statements=(event,)) for event in events]
    lines.append(Line(role="question", text=question, statements=conditions))
    for letter, option in zip(ascii_lowercase, draft.options, strict=False):
        claims = _convert_drafts(option.claims, "option", f"Option ({letter}), claim")
        if not claims:
            raise RefusalError(f"Option ({letter}) has no claim. Add one, or remove the option.")
        text = " ".join(option.text.split()) or format_claims(claims)
        lines.append(Line(role="option", text=text, statements=claims))
    scenario = Scenario(lines=tuple(lines), parser="events")
    case = Case.model_validate({"id": draft.name.strip() or DEFAULT_CASE_ID} | build_case_fields(scenario))
    _check_query_text(scenario, parse_event_case(case))
    return case


def build_run_case(run: Run) -> Case:
    """Return a case with the run's statements, including its edits. An edited story line is reworded to match."""
    scenario = run.plan.scenario
    if run.case and scenario.grid:
        return run.case
    if run.case is None or is_free_text(scenario):
        raise RefusalError("These actions are free text, and have no statements to save as a case.")
    lines = (
        line.model_copy(update={"text": format_events(line.statements)})
        if line.edited and line.role == "story"
        else line
        for line in scenario.lines
    )
    case = Case.model_validate({"id": run.case.id} | build_case_fields(scenario.replace_lines(lines)))
    parse_event_case(case)  # This raises the error that loading the file would.
    return case


def format_case_file(case: Case) -> str:
    """Return the JSON text that `tomdemo ask` and the Story tab read."""
    return case.model_dump_json(indent=2, exclude_defaults=True)


def _convert_drafts(drafts: Sequence[StatementDraft], role: LineRole, label: str) -> tuple[Statement, ...]:
    """An error message starts with `label` and the statement's number."""
    statements: list[Statement] = []
    for number, draft in enumerate(drafts, start=1):
        names = [normalise_name(name) for name in draft.args]
        if draft.verb not in VERBS:
            raise RefusalError(f'{label} {number}: "{draft.verb[:40]}" is not a known verb.')
        if not all(names):
            raise RefusalError(f"{label} {number}: name {names.index('') + 1} has no letter or digit.")
        if ASKED in names and (role != "question" or draft.verb not in CLAIMS):
            raise RefusalError(f'{label} {number}: "{ASKED}" is valid only in a claim of the question. Give a name.')
        try:
            statements += parse_statements(f"{'not ' if draft.negated else ''}{draft.verb} {', '.join(names)}", role)
        except RefusalError as error:
            raise RefusalError(f"{label} {number}: {error}") from None
    return tuple(statements)


def _check_query_text(expected: Scenario, parsed: Scenario) -> None:
    """A case stores its question and options as one text. Refuse wording that is not read back unchanged."""
    if parsed.question.text != expected.question.text:
        raise RefusalError(
            f'The question would be read as "{parsed.question.text[:200]}". '
            "Write one sentence that ends with a question mark and has no option letters."
        )
    for expected_option, parsed_option in zip(expected.options, parsed.options, strict=True):
        if parsed_option.text != expected_option.text:
            raise RefusalError(
                f'Option ({parsed_option.letter}) would be read as "{parsed_option.text[:200]}". Reword it.'
            )
