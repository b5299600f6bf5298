"""Whether a scenario can be answered."""

from collections.abc import Sequence

import numpy as np

from tomdemo.inference.policies import compute_log_likelihood
from tomdemo.records.problem import Problem
from tomdemo.records.scenario import Scenario
from tomdemo.world.query import Query
from tomdemo.world.tracker import Conflict

MIN_BEST_FIT = 0.0019
"""Just under the fit of a guess among 26 options."""
OUT_OF_SCOPE = (
    "The question is out of scope. Ask what someone wants, thinks, knows or will look in, what they think another "
    "thinks, where a thing is or was, whether one person is helping another, or what someone will do after something "
    "has changed."
)
_SOCIAL_VERBS = ("helps", "hinders", "ignores", "supposes", "stays")


def list_decline_reasons(
    scenario: Scenario, query: Query, problem: Problem, conflicts: Sequence[Conflict], ambiguities: Sequence[str]
) -> list[str]:
    if any(statement.verb == "other" for statement in scenario.question.statements) or not query.claims:
        return [OUT_OF_SCOPE]
    reasons = [
        f'"{line.text[:200]}" could matter, and was not understood.'
        for line in scenario.lines
        if any(statement.verb == "other" for statement in line.statements)
        or (line.role == "option" and not line.statements)
        or any(len(set(s.people)) < len(s.people) for s in line.statements if s.verb != "ask" and len(s.people) == 2)
    ]
    # Helping is judged from single actions, and such stories often have two of a thing.
    if not any(claim.verb in _SOCIAL_VERBS for claim in (*query.claims, *query.conditions)):
        reasons += ambiguities
        reasons += [
            f'"{scenario.lines[line].text[:200]}" does not fit: as read, the {thing} was last in the {place}.'
            for line, thing, place in conflicts
            if thing in query.things
        ]
    fits = problem.fits[-1]
    # A misread option is harmless if tracking confirms another, and that one alone.
    is_settled = not problem.factors and fits.count(1) == 1 and not query.is_least
    if not is_settled and len(set(map(frozenset, query.options))) < len(query.options):
        reasons.append("Two options were read as saying the same.")
    if reasons:
        return reasons
    has_setting = any(event.verb in ("container", "surface") for _, event in scenario.events)
    has_evidence = bool(problem.factors) if has_setting else _has_action_evidence(problem)
    if not problem.steps or (not has_evidence and max(fits) == min(fits)):
        return ["Nothing in the events, as read, tells the options apart."]
    return ["No option agrees with the events as read."] if max(fits) < MIN_BEST_FIT else []


def _has_action_evidence(problem: Problem) -> bool:
    """Whether the `rational` policy tells the hypotheses apart. If not, the experts that imitate it add only noise."""
    likelihoods = (compute_log_likelihood(factor, "rational", strength=1) for factor in problem.factors)
    return bool(problem.segments[-1].refutations) or any(np.ptp(values) > 1e-4 for values in likelihoods)
