"""Parse text without a model, by each verb's template and ToMi's additional forms. A name is one word."""

import re
from collections.abc import Sequence

from tomdemo.parsing.notation import normalise_name
from tomdemo.parsing.tomi import apply_tomi_rules
from tomdemo.records.scenario import Scenario
from tomdemo.records.statements import (
    ASKED,
    CLAIMS,
    EVENTS,
    MAX_BELIEF_ORDER,
    SEARCH_EVENTS,
    STATE_CLAIMS,
    VERBS,
    Line,
    Statement,
)

_PRONOUNS = r"s?he|they|it|him|her|them|we|you|there|this|that|who|both|no(?:body|ne)|everybody|other|same|rest"


def _compile_template(template: str) -> re.Pattern[str]:
    return re.compile(re.sub(r"\{(\w)\}", rf"(?P<\1>(?!(?:{_PRONOUNS})\\b)[\\w-]+)", template) + r"[.?]?", re.I)


def _compile_forms(verbs: Sequence[str], extra_forms: dict[str, str]) -> list[tuple[re.Pattern[str], str]]:
    verb_forms = {form: verb for verb in verbs for form in (VERBS[verb].template, VERBS[verb].optional) if form}
    return [(_compile_template(form), verb) for form, verb in (verb_forms | extra_forms).items()]


_EVENT_FORMS = _compile_forms(
    [*EVENTS, *SEARCH_EVENTS],
    {
        "{P} exited the {R}": "leave",
        "{P} is in the {R}": "enter",
        "{P} (?:likes|dislikes|loves|hates) the {T}": "",
        "{P} (?:saw an?|lost his|lost her) {T}": "",
        r"{P} (?:made no movements and )?(?:stayed|remained) in the {R}(?: for \w+ (?:second|minute|hour)s?)?": "",
    },
)
_QUESTION_FORMS = _compile_forms(
    [],
    {
        "Where will {P} look for the {T}": "seeks",
        "Where does {P} think the {T} is": "thinks",
        "Where does {P} think that {Q} searches for the {T}": "expects",
        "Where does {P} really think the {T} is": "thinks",
        "Where is the {T} really": "is",
        "Where was the {T} at the beginning": "was",
        "What is {P} after": "wants",
        "Which is most likely": "",
    },
)
_CLAIM_FORMS = _compile_forms([verb for verb in CLAIMS if verb not in STATE_CLAIMS], {})
_NAME = _compile_template("(?:in )?(?:the )?{L}")
_GROUP = re.compile(r"((?:[\w-]+, )*[\w-]+),? and ([\w-]+)( (?:entered|exited|left|arrived)\b.*)")
_BELIEVERS = rf"(?P<people>(?:(?!(?:{_PRONOUNS})\b)[\w-]+ thinks? (?:that )?){{2,{MAX_BELIEF_ORDER}}})"
_NESTED_QUESTION = _compile_template(f"Where does {_BELIEVERS}the {{T}} is")
_NESTED_CLAIM = _compile_template(f"{_BELIEVERS}the {{T}} is in the {{L}}")


def match_templates(lines: Sequence[Line]) -> Scenario | None:
    """Return the scenario, or None unless every line matches a template."""
    parsed_lines = []
    question_statements = tuple[Statement, ...]()
    statements: tuple[Statement, ...] | None
    for line in lines:
        if line.role == "story":
            statements = match_event(line.text)
        elif line.role == "option" and question_statements:
            name_match = _NAME.fullmatch(line.text)
            statements = (question_statements[0].fill_asked(normalise_name(name_match["L"])),) if name_match else None
        else:
            forms = _QUESTION_FORMS if line.role == "question" else _CLAIM_FORMS
            statements = _match_nested_belief(line) or _match_forms(forms, line.text)
        if statements is None:
            return None
        if line.role == "question":
            question_statements = statements
            if line is not lines[-1]:
                statements = ()
        parsed_lines.append(line.model_copy(update={"statements": statements}))
    return apply_tomi_rules(parsed_lines) or Scenario(lines=tuple(parsed_lines), parser="template")


def match_event(text: str) -> tuple[Statement, ...] | None:
    """Return the statements of one story sentence, or None if it matches no template."""
    if group := _GROUP.fullmatch(text):
        matches = [_match_forms(_EVENT_FORMS, name + group[3]) for name in (*group[1].split(", "), group[2])]
        return tuple(event for match in matches for event in match or ()) if all(matches) else None
    return _match_forms(_EVENT_FORMS, text)


def match_query(scenario: Scenario) -> Scenario | None:
    """Match the question and options alone. The names in the scenario's events may have several words."""
    names = {name for _, event in scenario.events for name in event.args if " " in name}
    pattern = "|".join(map(re.escape, sorted(names, key=len, reverse=True))) or "(?!)"

    def join_names(line: Line) -> Line:
        text = re.sub(rf"\b(?:{pattern})\b", lambda match: match[0].replace(" ", "_"), line.text, flags=re.I)
        return line.model_copy(update={"text": text})

    return match_templates([join_names(line) for line in scenario.lines if line.role != "story"])


def _match_nested_belief(line: Line) -> tuple[Statement, ...] | None:
    """Match "Where does A think B thinks C thinks the T is?", or "A thinks B thinks C thinks the T is in the L"."""
    match = (_NESTED_QUESTION if line.role == "question" else _NESTED_CLAIM).fullmatch(line.text)
    if match is None:
        return None
    slots = match.groupdict()
    people = re.findall(r"([\w-]+) thinks?\b", slots["people"], re.I)
    args = tuple(map(normalise_name, (*people, slots["T"], slots.get("L", ASKED))))
    return (Statement(verb="expects", args=args),) if all(args) else None


def _match_forms(forms: list[tuple[re.Pattern[str], str]], text: str) -> tuple[Statement, ...] | None:
    for pattern, verb in forms:
        if match := pattern.fullmatch(text):
            if not verb:
                return ()
            slot_values = {slot: normalise_name(name) for slot, name in match.groupdict().items()}
            args = [slot_values.get(slot, ASKED) for slot in VERBS[verb].slots if slot in slot_values or verb in CLAIMS]
            return (Statement(verb=verb, args=tuple(args)),) if all(args) else None
    return None
