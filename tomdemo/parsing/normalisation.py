"""Correct what a reader's statements get wrong by the form of their sentences."""

import re

from tomdemo.lemmas import get_name_lemmas, split_words
from tomdemo.records.scenario import Scenario
from tomdemo.records.statements import MAX_BELIEF_ORDER, Line, Statement

_PRONOUNS = frozenset(["i", "you", "he", "she", "we", "they", "me", "him", "them", "us"])
_DESCRIPTION = re.compile(
    r"\bthere(?:['\u2019]s| is| are| was| were)\b|\b(?:is|are|was|were) (?:in|inside|on)\b|\b(?:hold|contain)s?\b", re.I
)
_BELIEF_VERB = r"(?:really |still |now |will |would )?(?:think|believe|expect|suppose|assume|look|search)s?\b"
_LITERACY = re.compile(
    r"read|litera|letter|word|writ|print|script|alphabet|language|speak|spell|young|label|sign", re.I
)


def normalise_parse(scenario: Scenario) -> Scenario:
    believers = _find_believers(scenario)
    previous = None
    lines = []
    for line in scenario.lines:
        statements = []
        for statement in line.statements:
            if not _is_unsupported(statement, line, previous):
                statements.append(_normalise_statement(statement, line, believers))
            previous = statement
        lines.append(line.model_copy(update={"statements": tuple(statements)}))
    return scenario.model_copy(update={"lines": tuple(lines)})


def _find_believers(scenario: Scenario) -> list[str]:
    """Return the people in the question's last clause who each precede a verb of belief, unless an option has one."""
    people = {person for line in scenario.lines for statement in line.statements for person in statement.people}
    names = "|".join(map(re.escape, sorted(people, key=len, reverse=True)))
    clause = scenario.question.text.rpartition(", ")[2].casefold()
    believers = re.findall(rf"\b({names}) {_BELIEF_VERB}", clause)
    is_complete = len(believers) == len(re.findall(rf"\b{_BELIEF_VERB}", clause))
    has_own_believers = any(re.search(rf"\b{_BELIEF_VERB}", line.text) for line in scenario.option_lines)
    is_usable = (
        is_complete
        and not has_own_believers
        and not re.search(r"\b(?:according|view|opinion|mind)\b", scenario.question.text, re.I)
    )
    return believers if people and is_usable and len(believers) <= MAX_BELIEF_ORDER else []


def _is_unsupported(statement: Statement, line: Line, previous: Statement | None) -> bool:
    """Not seeing something is not illiteracy. Putting a container back does not move what was just seen in it."""
    if statement.verb == "illiterate":
        return "see" in split_words(line.text) and not _LITERACY.search(line.text)
    if statement.verb == "put" and previous and (previous.verb, previous.args) == ("see", statement.args):
        return get_name_lemmas(statement.args[1]).isdisjoint(get_name_lemmas(line.text))
    return False


def _normalise_statement(statement: Statement, line: Line, believers: list[str]) -> Statement:
    """A description that mentions no one is no one's act, and seeing into several places at once is no search.

    A belief has the holders that the question gives it.
    """
    if statement.verb in ("see", "put") and line.role == "story" and _DESCRIPTION.search(line.text):
        words = set(split_words(line.text))
        is_about_actor = words & (_PRONOUNS | set(statement.args[0].split()) - {"the"})
        if not is_about_actor and (statement.verb == "see" or re.match(r"there\b", line.text, re.I)):
            return Statement(verb="in", args=statement.args[1:])
    if statement.verb == "see" and all(other.verb == "see" for other in line.statements):
        is_from_a_distance = len({other.args[2] for other in line.statements}) > 1
        return Statement(verb="think", args=statement.args) if is_from_a_distance else statement
    if believers and statement.verb in ("thinks", "seeks", "expects") and line.role != "story":
        if len(believers) > 1:
            return Statement(verb="expects", args=(*believers, *statement.args[-2:]), negated=statement.negated)
        return statement.replace_args((*believers, *statement.args[1:])) if statement.verb != "expects" else statement
    return statement
