"""A user who answers a clarification question from a story's true events, without using its right option."""

from collections.abc import Sequence

from tomdemo.lemmas import get_name_lemmas
from tomdemo.reading.states import CHANGED
from tomdemo.records.reading import ClarificationAnswer
from tomdemo.records.scenario import Scenario
from tomdemo.records.statements import SOMEONE, STATE_CLAIMS, Line, Statement
from tomdemo.world.background import NOTICE_VERBS
from tomdemo.world.names import resolve_names
from tomdemo.world.tracker import BeliefTracker

_EQUIVALENT_VERBS = {"hidden": "in", "seeks": "thinks", "acts": "regards", "sightless": "illiterate"}


class SimulatedUser:
    def __init__(self, true_lines: Sequence[Line]) -> None:
        self._lines = true_lines
        events, query, _ = resolve_names(Scenario(lines=tuple(true_lines)))
        self._tracker = BeliefTracker(query, true_lines, is_exact=False)
        for line, event in events:
            self._tracker.add(event, line)
        self._statements = [statement for line in true_lines for statement in line.statements]

    def select_answer(self, scenario: Scenario) -> int:
        """Return the index of the answer to the scenario's clarification that is closest to the true events."""
        assert scenario.uncertainty and scenario.uncertainty.clarification
        answers = scenario.uncertainty.clarification.answers
        scores = [self._score_answer(scenario, answer) for answer in answers]
        return scores.index(max(scores))

    def _score_answer(self, scenario: Scenario, answer: ClarificationAnswer) -> int:
        """Count the answer's true statements, less its false ones."""
        score = 0
        for index, statements in answer.lines.items():
            text = scenario.lines[index].text
            true_indices = [n for n, line in enumerate(self._lines) if line.text == text] or [
                n
                for n, line in enumerate(self._lines)
                if line.role == "story" and (text in line.text or line.text in text)
            ]
            previous = None
            for statement in statements:
                score += 1 if self._is_true(statement, previous, true_indices) else -1
                if statement.verb in ("put", "take", "in", "hidden", "become", "tell"):
                    previous = statement
        return score

    def _is_true(self, statement: Statement, previous: Statement | None, true_indices: Sequence[int]) -> bool:
        verb = statement.verb
        if previous and (verb in NOTICE_VERBS or (verb, previous.verb) == ("think", "hidden")):
            person = statement.args[0]
            is_spy = any(_is_same_name(person, spy) for spy in self._tracker.background.spies)
            has_learnt = self._has_learnt(person, previous, true_indices)
            return {"missed": not has_learnt, "spied": has_learnt and is_spy}.get(verb, has_learnt)
        if verb in ("state", "become"):
            return any(own.verb in ("become", "put", "hidden") for own in self._statements)
        if verb in STATE_CLAIMS:
            # The option fits a state if what it says is believed is so in that state.
            state = self._tracker.state
            places = state.truth if statement.args[-1] == CHANGED else state.first_places
            first_option_index = sum(line.role != "option" for line in self._lines)
            claims = self._tracker.background.query.options[true_indices[0] - first_option_index]
            return all((places.get(own.slots.get("T", "")) == own.args[-1]) != own.negated for own in claims)
        true_statements = [own for index in true_indices for own in self._lines[index].statements]
        if verb in (
            "illiterate",
            "doubt",
            "clear",
            "in",
            "hidden",
            "want",
        ):  # These hold whichever sentence tells them.
            true_statements = self._statements
        return any(_is_same_statement(statement, other) for own in true_statements for other in _list_implications(own))

    def _has_learnt(self, person: str, event: Statement, true_indices: Sequence[int]) -> bool:
        background = self._tracker.background
        name = next((own for own in background.people if _is_same_name(own, person)), None)
        name = name or next(iter(background.query.people), person)
        if event.verb == "become":
            state = self._tracker.state
            return all(
                state.get_frame((name,)).locate_thing(own) == state.truth.get(own) for own in background.query.things
            )
        for index, occurrence in enumerate(background.occurrences):
            state = self._tracker.get_state(index + 1)
            if event.verb in ("tell", "take"):
                if occurrence.line in true_indices and occurrence.event.verb == event.verb and name in state.witnesses:
                    return True
            elif occurrence.line >= min(true_indices, default=0):
                beliefs = state.get_frame((name,)).places.items()
                if any(
                    _is_same_name(thing, event.args[-2]) and _is_same_name(place, event.args[-1])
                    for thing, place in beliefs
                ):
                    return True
        return False


def _list_implications(statement: Statement) -> list[Statement]:
    """Taking a thing from a place implies seeing it there, which implies looking in the place and going to it."""
    args = statement.args
    if statement.verb in ("take", "see") and len(args) == 3:
        look = Statement(verb="look", args=(args[0], args[2]))
        return [
            statement,
            Statement(verb="see", args=args),
            Statement(verb="in", args=args[1:]),
            *_list_implications(look),
        ]
    return [statement, Statement(verb="go", args=args)] if statement.verb == "look" else [statement]


def _is_same_name(first: str, second: str) -> bool:
    lemmas = sorted(map(get_name_lemmas, (first, second)), key=len)
    return SOMEONE in (first, second) or lemmas[0] <= lemmas[1]


def _is_same_statement(first: Statement, second: Statement) -> bool:
    verbs = {_EQUIVALENT_VERBS.get(statement.verb, statement.verb) for statement in (first, second)}
    pairs = zip(first.args, second.args, strict=False)
    return len(verbs) == 1 and first.negated == second.negated and all(_is_same_name(*pair) for pair in pairs)
