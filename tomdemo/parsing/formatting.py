"""Write statements as sentences, and a scenario as a case."""

from collections.abc import Iterable, Sequence
from itertools import groupby

from tomdemo.parsing.options import format_lettered_options
from tomdemo.records.scenario import Scenario
from tomdemo.records.statements import STORY_VERBS, Statement

_SETTING_ORDER = {"room": 0, "container": 1, "surface": 1, "holds": 2}


def format_events(statements: Iterable[Statement]) -> str:
    """Return a sentence for each event that is not implied. Rooms, a room's places and their contents are listed."""

    def get_subject(statement: Statement) -> tuple[str, object]:
        if statement.verb == "room":
            return "has", "home"
        if statement.verb in ("container", "surface"):
            return "has", statement.args[1]
        return ("holds", statement.args[0]) if statement.verb == "holds" else ("", id(statement))

    ordered = sorted((s for s in statements if not s.implied), key=lambda s: _SETTING_ORDER.get(s.verb, 3))
    sentences = []
    for (verb, subject), group in groupby(ordered, get_subject):
        if verb:
            *others, last = (f"the {statement.args[0 if verb == 'has' else 1]}" for statement in group)
            sentences.append(f"The {subject} {verb} {', '.join(others)}{' and ' if others else ''}{last}.")
        else:
            sentences += [f"{statement.sentence.rstrip('.')}." for statement in group]
    return " ".join(sentences)


def format_claims(claims: Sequence[Statement]) -> str:
    def format_claim(claim: Statement) -> str:
        if claim.negated and claim.verb == "thinks":
            return claim.sentence.removeprefix("Not so: ").replace(" is in the ", " is not in the ")
        return claim.sentence

    if [claim.verb for claim in claims] == ["wants", "thinks"] and claims[0].args == claims[1].args[:2]:
        person, thing, place = claims[1].args
        if not claims[0].negated:
            verb = "is not" if claims[1].negated else "is"
            return f"{person.title()} wants the {thing} and thinks it {verb} in the {place}"
    return " and ".join(map(format_claim, claims))


def format_scenario(scenario: Scenario) -> str:
    story = " ".join(line.text for line in scenario.story)
    options = [line.text for line in scenario.option_lines]
    question = scenario.question.text
    return f"{story}\n{format_lettered_options(question, options) if options else question}".strip()


def build_case_fields(scenario: Scenario) -> dict[str, object]:
    """Return the fields of a `Case` that gives this scenario's result without being parsed."""
    return {
        "question": format_scenario(scenario),
        "events": tuple(
            "; ".join(map(str, events))
            for line in scenario.lines
            if (events := [statement for statement in line.statements if statement.verb in STORY_VERBS])
        ),
        "conditions": tuple(str(s) for s in scenario.question.statements if s.verb not in STORY_VERBS),
        "claims": tuple("; ".join(map(str, line.statements)) for line in scenario.option_lines),
    }
