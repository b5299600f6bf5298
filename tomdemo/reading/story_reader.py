"""Read a freely typed story by the route that suits its question, and update the reading with the user's answers."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from tomdemo.errors import RefusalError
from tomdemo.parsing.normalisation import normalise_parse
from tomdemo.reading.calibration import compute_log_weight, load_coefficients
from tomdemo.reading.evaluation import ReadingEvaluator
from tomdemo.reading.mixture import ReadingMixture, WeightedParse, merge_parses
from tomdemo.reading.questions import Checker
from tomdemo.reading.state_questions import StateQuestion, is_about_places, match_state_question
from tomdemo.reading.states import list_state_candidates
from tomdemo.records.scenario import Scenario
from tomdemo.records.statements import Line

GREEDY_VOTE_COUNT = 3
"""The greedy parse counts as this many samples."""


@dataclass(frozen=True)
class StoryReader:
    """`parse` returns a reader's parses, the greedy one first. `parses_states` if that reader has verbs for states."""

    parse: Callable[[Sequence[Line]], list[Scenario]]
    checker: Checker
    parses_states: bool = False

    def read(self, lines: Sequence[Line]) -> Scenario:
        """A question that could be about a state goes to the state reader, at once or if the parses give no answer."""
        question = None if self.parses_states else match_state_question(lines)
        if question is None or is_about_places(lines):
            scenario = self.build_mixture(lines).build_scenario()
            if question is None or scenario.uncertainty:
                return scenario
        return self._read_states(lines, question)

    def build_mixture(self, lines: Sequence[Line]) -> ReadingMixture:
        greedy, *samples = map(normalise_parse, self.parse(lines))
        votes = [greedy] * GREEDY_VOTE_COUNT + samples
        return ReadingMixture(merge_parses((parse, 1 / len(votes)) for parse in votes), self.checker)

    def clarify(self, scenario: Scenario, answer_index: int) -> Scenario:
        """Apply the user's answer to the parses, and weigh them again."""
        uncertainty = scenario.uncertainty
        if uncertainty is None or (clarification := uncertainty.clarification) is None:
            raise RefusalError("The run has no clarification question.")
        if not 0 <= answer_index < len(clarification.answers):
            raise RefusalError(f"answer_index is {answer_index}; it ranges from 0 to {len(clarification.answers) - 1}.")
        changes = clarification.answers[answer_index].lines
        # An answer settles one doubt about a sentence, so half of the reader's log confidence in it remains.
        lines = tuple(
            line.model_copy(update={"edited": True, "confidence": line.confidence and math.sqrt(line.confidence)})
            if index in changes
            else line
            for index, line in enumerate(scenario.lines)
        )
        confirmed = scenario.model_copy(update={"lines": lines})
        kept = [
            own
            for own in uncertainty.parses
            if not clarification.selects_parses
            or all(own.lines.get(index, lines[index].statements) == new for index, new in changes.items())
        ]
        scale = sum(own.weight for own in uncertainty.parses) / sum(own.weight for own in kept)
        parses = merge_parses((confirmed.apply_changes(own.lines | changes), own.weight * scale) for own in kept)
        answered = (*uncertainty.answered, (clarification.line, clarification.question))
        mixture = ReadingMixture(parses, self.checker, answered, list(uncertainty.checks), uncertainty.checker)
        return mixture.build_scenario()

    def _read_states(self, lines: Sequence[Line], question: StateQuestion) -> Scenario:
        evaluator = ReadingEvaluator()
        parses: list[WeightedParse] = [
            (candidate.scenario, math.exp(compute_log_weight(candidate, load_coefficients())))
            for candidate in list_state_candidates(lines, question, self.checker, evaluator)
            if candidate.scenario
        ]
        reason = "no grammar matches every sentence, and the question is about a state or an action"
        scenario = ReadingMixture(parses, self.checker, evaluator=evaluator).build_scenario()
        return scenario.model_copy(update={"reason": reason})
