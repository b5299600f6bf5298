"""A query as hypotheses that a search can tell apart: one person's goal, and their belief about where it is."""

from dataclasses import dataclass

from tomdemo.records.statements import Statement
from tomdemo.world.query import BELIEF_VERBS, STANCES, Query

OTHER_GOAL = "something else"


@dataclass(frozen=True)
class SearchHypotheses:
    """`goals` and `beliefs` are by option. A belief is a claim about that option's goal."""

    subject: str
    goals: tuple[str, ...]
    beliefs: tuple[Statement | None, ...]

    @property
    def is_goal_query(self) -> bool:
        return len(set(self.goals)) > 1


def read_search_hypotheses(query: Query) -> SearchHypotheses | None:
    """Return None if some option is about anything else."""
    subjects = {claim.args[0] for claim in query.claims if claim.verb != "is"}
    if len(subjects) != 1 or not all(query.options) or any(given.verb in STANCES for given in query.conditions):
        return None
    if any(claim.verb not in (*BELIEF_VERBS, "wants", "wonders", "knows", "is") for claim in query.claims):
        return None
    if len(query.things) > 1 and all(claim.verb != "wants" for claim in query.claims):
        return None  # It asks what a container holds.
    (subject,) = subjects
    conditions = [condition for condition in query.conditions if condition.args[:1] == (subject,)]
    goals, beliefs = [], []
    for option in query.options:
        stated = next((claim for claim in option if claim.verb == "wants"), None)
        goal = OTHER_GOAL if stated and stated.negated else (stated or option[0]).slots["T"]
        if any(claim.verb != "wants" and claim.slots["T"] != goal for claim in option):
            return None
        goals.append(goal)
        beliefs.append(next((c for c in (*option, *conditions) if c.verb in BELIEF_VERBS and c.args[1] == goal), None))
    return SearchHypotheses(subject, tuple(goals), tuple(beliefs))
