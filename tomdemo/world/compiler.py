"""Compile a scenario into an inference problem, one step at a time.

After each step the tracker gives every option's fit, and the agent models give the factors so far. If a step changes
an earlier factor, the steps before it are closed as a segment, so that their posterior stays as it was.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from tomdemo.errors import LimitError
from tomdemo.inference.engine import solve_plan
from tomdemo.inference.misreading import compute_misreading
from tomdemo.inference.scoring import ScoreCache
from tomdemo.records.parameters import ModelParameters, SearchParameters
from tomdemo.records.plan import Plan, PlannerSettings
from tomdemo.records.problem import Factor, Problem, Segment, Step
from tomdemo.records.scenario import Scenario
from tomdemo.records.statements import STATE_EVENTS, Statement
from tomdemo.world.checks import list_decline_reasons
from tomdemo.world.choices import ChoiceModel
from tomdemo.world.claims import compute_fit
from tomdemo.world.frame_factors import compute_misperception, get_event_time
from tomdemo.world.free_text import build_free_text_problem, is_free_text
from tomdemo.world.grid.compiler import compile_grid
from tomdemo.world.names import resolve_names
from tomdemo.world.query import BELIEF_VERBS, Query, complete_options
from tomdemo.world.search.factors import Search
from tomdemo.world.search.hypotheses import read_search_hypotheses
from tomdemo.world.search.model import SearchModel
from tomdemo.world.snapshots import take_snapshot
from tomdemo.world.tracker import BeliefTracker

MAX_EVENT_COUNT = 1000
MAX_PERSON_COUNT = 30
MAX_FACTOR_COUNT = 5_000
"""Over all segments, so a factor counts again each time that a later event revises it."""


def compile_scenario(scenario: Scenario, settings: PlannerSettings) -> Plan:
    """Return a plan with its problem, ready for `solve_plan`. No model is called."""
    if scenario.grid:
        return compile_grid(scenario, scenario.grid, settings)
    completed = complete_options(scenario)
    fields = {"scenario": scenario, "options": completed.options, "settings": settings}
    if is_free_text(scenario):
        problem = build_free_text_problem(scenario, settings.parameters)
        is_least = any(statement.verb == "least" for statement in scenario.question.statements)
        return Plan.model_validate(fields | {"problem": problem, "is_least": is_least})
    events, query, ambiguities = resolve_names(completed)
    setting = events[: scenario.setting_count]
    _check_size(len(events) - len(setting), {*query.people, *(name for _, event in events for name in event.people)})
    compiler = _Compiler(query, completed, setting, settings.parameters)
    for index, (line, event) in enumerate(events[len(setting) :], start=len(setting)):
        compiler.add_event(event, line, index)
    problem = compiler.build_problem()
    if scenario.uncertainty:
        alternatives = [
            (reading.weight, solve_without_models(scenario.apply_changes(reading.lines), settings))
            for reading in scenario.uncertainty.alternatives
        ]
        priors = settings.priors and [1 / prior if query.is_least else prior for prior in settings.priors]
        misreading = compute_misreading(scenario.uncertainty, alternatives, problem, completed.options, priors)
        problem = problem.model_copy(update={"misreading": misreading})
    if footage := scenario.timeline_footage:
        times = dict(enumerate(map(get_event_time, footage.timeline.events)))
        steps = tuple(step.model_copy(update={"time": times.get(step.line)}) for step in problem.steps)
        misperception = compute_misperception(scenario, steps, settings, is_least=query.is_least)
        problem = problem.model_copy(update={"steps": steps, "misreading": misperception})
    searches = compiler.searches
    return Plan.model_validate(
        fields
        | {
            "problem": problem,
            "is_least": query.is_least,
            "declined": list_decline_reasons(completed, query, problem, compiler.tracker.state.conflicts, ambiguities),
            "notes": completed.notes[len(scenario.notes) :],
            "snapshots": compiler.snapshots,
            "floor_plan": searches[-1].build_floor_plan(len(problem.steps), settings.parameters.search)
            if searches
            else None,
        }
    )


def solve_without_models(scenario: Scenario, settings: PlannerSettings) -> Plan:
    """Solve under the `rational` policy and uniform priors."""
    settings = settings.model_copy(update={"policy": "rational", "priors": None})
    return solve_plan(compile_scenario(scenario, settings), ScoreCache(lambda *_: {}, settings.models))


def _check_size(event_count: int, people: set[str]) -> None:
    if event_count > MAX_EVENT_COUNT:
        raise LimitError(f"The story has {event_count:,} events; the limit is {MAX_EVENT_COUNT:,}.")
    if len(people) > MAX_PERSON_COUNT:
        raise LimitError(f"The story has {len(people)} people; the limit is {MAX_PERSON_COUNT}.")


@dataclass(frozen=True)
class _Revision:
    """What the agent models held at `last_step`."""

    last_step: int
    searches: list[Search]
    choice_factors: tuple[Factor, ...]

    def build_segment(self, parameters: SearchParameters) -> Segment:
        factors = [factor for search in self.searches for factor in search.build_factors(parameters)]
        refutations = dict(pair for search in self.searches for pair in search.find_refutations(self.last_step).items())
        return Segment(last_step=self.last_step, factors=(*factors, *self.choice_factors), refutations=refutations)


def _extends_segment(segment: Segment, previous: Segment) -> bool:
    """Whether `segment` gives the same posterior as `previous` at each of the latter's steps."""
    factors = tuple(factor for factor in segment.factors if factor.step <= previous.last_step)
    refutations = {step: own for step, own in segment.refutations.items() if step <= previous.last_step}
    return (factors, refutations) == (previous.factors, previous.refutations)


class _Compiler:
    def __init__(
        self, query: Query, scenario: Scenario, setting: Sequence[tuple[int, Statement]], parameters: ModelParameters
    ) -> None:
        self.tracker = BeliefTracker(query, scenario.lines, scenario.is_exact)
        self.searches: list[Search] = []
        self._query = query
        self._told_events = [event for _, event in scenario.events]
        self._parameters = parameters
        hypotheses = read_search_hypotheses(query)
        self._search_model = SearchModel(self.tracker, hypotheses) if hypotheses else None
        self._choice_model = ChoiceModel(self.tracker, parameters.choice)
        self._choice_factors: tuple[Factor, ...] = ()
        self._steps: list[Step] = []
        self._revisions: list[_Revision] = []
        self._factor_count = 0
        for line, statement in setting:
            self.tracker.add(statement, line)
            if self._search_model:
                self._search_model.apply(statement, step=0)
        self._fits = [self._compute_fits()]
        self.snapshots = [take_snapshot(self.tracker)]

    def add_event(self, event: Statement, line: int, index: int) -> None:
        self.tracker.anticipate_event(event)
        for part in self._search_model.expand_event(event) if self._search_model else [event]:
            told_event = self._told_events[index]
            label = (told_event if part is event and told_event.verb in STATE_EVENTS else part).sentence
            self._add_step(Step(event=part, line=line, index=index if part is event else None, label=label))

    def build_problem(self) -> Problem:
        self._close_revision(len(self._steps))
        segments: list[Segment] = []
        for revision in self._revisions:
            segment = revision.build_segment(self._parameters.search)
            if segments and _extends_segment(segment, segments[-1]):
                segments.pop()
            segments.append(segment)
        goals = self._search_model.hypotheses.goals if self._search_model else map(str, range(len(self._query.options)))
        return Problem(steps=tuple(self._steps), goals=tuple(goals), fits=self._fits, segments=tuple(segments))

    def _add_step(self, step: Step) -> None:
        self._steps.append(step)
        number = len(self._steps)
        self.tracker.add(step.event, step.line)
        searches = []
        if self._search_model:
            self._search_model.apply(step.event, number)
            searches = self._search_model.list_searches()
        self._choice_model.update(number)
        earlier_keys = [search.key for search in searches if search.moves[0].step < number]
        earlier_choices = tuple(factor for factor in self._choice_model.factors if factor.step < number)
        is_started = bool(searches) and searches[-1].moves[0].step == number
        is_revised = earlier_keys != [search.key for search in self.searches] or earlier_choices != self._choice_factors
        if is_started or is_revised:
            self._close_revision(number - 1)
        self.searches = searches
        self._choice_factors = self._choice_model.factors
        self._fits.append(self._compute_fits())
        self.snapshots.append(take_snapshot(self.tracker))

    def _close_revision(self, last_step: int) -> None:
        self._revisions.append(_Revision(last_step, self.searches, self._choice_factors))
        self._factor_count += sum(len(search.moves) for search in self.searches) + len(self._choice_factors)
        if self._factor_count > MAX_FACTOR_COUNT:
            raise LimitError(
                f"The story needs more than {MAX_FACTOR_COUNT:,} scored actions, which is the limit. Each place or "
                "thing that is first named during a search has the earlier actions scored again. Name them first."
            )

    def _compute_fits(self) -> list[float]:
        state, background = self.tracker.state, self.tracker.background
        choosers = set(self._choice_model.actors)
        if self._search_model and self.searches and self._search_model.is_heading_somewhere:
            choosers.add(self._search_model.hypotheses.subject)
        choosers -= {event.args[0] for event in background.list_events("unsure")}
        latent_verbs = BELIEF_VERBS if self._is_belief_latent() else ()
        return [
            math.prod(
                compute_fit(claim, state, background, claim.args[0] in choosers, self._parameters.tracking)
                for claim in option
                if claim.verb not in latent_verbs
            )
            for option in self._query.options
        ]

    def _is_belief_latent(self) -> bool:
        """Whether the search alone bears on the hypothesised beliefs, so that tracking does not constrain them."""
        model = self._search_model
        if model is None or not (self.searches or model.setting.is_declared):
            return False
        hypotheses = model.hypotheses
        frame = self.tracker.state.get_frame((hypotheses.subject,))
        can_be_unsure = any(claim.verb == "wonders" for claim in self._query.claims)
        goal = hypotheses.goals[0]
        has_evidence = frame.has_evidence(goal) and not (
            self.searches and frame.locate_thing(goal) == hypotheses.subject
        )
        return hypotheses.is_goal_query or not (can_be_unsure or has_evidence)
