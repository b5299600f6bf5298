"""The answer that each candidate reading leads to under the `rational` policy, with no model."""

from collections.abc import Sequence

from tomdemo.errors import RefusalError
from tomdemo.records.base import find_top_options
from tomdemo.records.plan import PlannerSettings
from tomdemo.records.scenario import Scenario
from tomdemo.records.statements import Line, Statement
from tomdemo.world.compiler import solve_without_models

type Posterior = dict[str, float]
"""Probabilities by option text, since generated options differ between readings. Empty if declined or tied."""


class ReadingEvaluator:
    """Solves each distinct reading once."""

    def __init__(self) -> None:
        self._posteriors: dict[tuple[tuple[tuple[Statement, ...], bool], ...], Posterior] = {}

    def compute_posterior(self, scenario: Scenario) -> Posterior:
        key = tuple((line.statements, line.edited) for line in scenario.lines)
        if key not in self._posteriors:
            self._posteriors[key] = _solve_scenario(scenario)
        return self._posteriors[key]

    def compute_answer(self, scenario: Scenario) -> str | None:
        posterior = self.compute_posterior(scenario)
        return max(posterior, key=posterior.__getitem__, default=None)


def has_unknown_event(lines: Sequence[Line]) -> bool:
    """Whether the reader found something that matters and that no verb expresses."""
    return any(statement.verb == "other" for line in lines for statement in line.statements)


def _solve_scenario(scenario: Scenario) -> Posterior:
    try:
        plan = solve_without_models(scenario, PlannerSettings())
    except RefusalError:  # A limit is reported when the selected reading is compiled.
        return {}
    probabilities = plan.get_probabilities()
    if not probabilities or len(find_top_options(probabilities)) > 1:
        return {}
    return {option.text: probabilities[option.letter] for option in plan.options}
