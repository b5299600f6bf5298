"""Run the planner over a file of labelled cases."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from itertools import zip_longest
from pathlib import Path
from statistics import fmean
from string import ascii_lowercase

import numpy as np
from pydantic import ValidationError

from tomdemo.backends.endpoint import EndpointError
from tomdemo.errors import CancelledError, ModelUnavailableError, RefusalError
from tomdemo.evaluation.metrics import summarise_outcomes
from tomdemo.files import write_atomically
from tomdemo.inference.applicability import SettingName, check_settings, list_unused_settings
from tomdemo.inference.engine import solve_plan
from tomdemo.inference.policies import compute_action_log_probabilities
from tomdemo.inference.scoring import ScoreCache
from tomdemo.inference.transcripts import RoleScorer
from tomdemo.parsing.household.story import parse_story
from tomdemo.perception.household import fuse_story
from tomdemo.perception.proximity import Proximity, build_proximity_events
from tomdemo.progress import Progress, iterate_with_progress
from tomdemo.records.base import ModelInfo, Record
from tomdemo.records.case import Case, Entry
from tomdemo.records.household import convert_story
from tomdemo.records.plan import Plan, PlannerSettings, Policy
from tomdemo.records.report import Outcome, Part, Report, assign_part
from tomdemo.records.scenario import Scenario
from tomdemo.records.statements import Line, Statement
from tomdemo.variants.themes import get_theme, retell_scenario
from tomdemo.world.compiler import compile_scenario
from tomdemo.world.free_text import is_free_text

MIN_QUESTION_COUNT = 5
"""A step's mean redirection is reported while this many questions, or all of them, still have that step."""


class _JournalEntry(Record):
    """`is_parsed` is false if the question was refused. `unused_settings` is None if it has no answer."""

    outcome: Outcome
    is_parsed: bool = True
    models: tuple[ModelInfo, ...] = ()
    redirection: tuple[float, ...] = ()
    divergences: dict[Policy, list[float]] = {}
    unused_settings: list[SettingName] | None = None


@dataclass(frozen=True)
class Benchmark:
    """Retellings in `themes`, and stories fused with `proximity`, are scored under the same policies as the rest."""

    load_scenario: Callable[[Case, Progress], Scenario]
    settings: PlannerSettings
    scorer: RoleScorer
    extra_policies: Sequence[Policy]
    themes: Sequence[str]
    proximity: Proximity | None
    part: Part
    get_batch_size: Callable[[], int]

    def run(self, entries: Sequence[Entry], source: str, journal_path: Path, progress: Progress) -> Report:
        """Each result is appended to `journal`, so that a run which was stopped resumes from there."""
        for name in self.themes:
            get_theme(name)
        invalid_outcomes, cases = _select_labelled_cases(entries, source, self.part)
        variations: list[Mapping[str, object]] = [{}, *({"theme": theme} for theme in self.themes)]
        variations += [{"fused": True}] if self.proximity else []
        jobs = [(case, _create_outcome(case).model_copy(update=update)) for update in variations for case in cases]
        results: list[_JournalEntry] = []
        with suppress(FileNotFoundError, ValidationError):  # The last line may have been truncated.
            for line in journal_path.read_bytes().splitlines():
                results.append(_JournalEntry.model_validate_json(line))
        journal_path.parent.mkdir(exist_ok=True)
        write_atomically(journal_path, "".join(f"{result.model_dump_json()}\n" for result in results).encode())
        with journal_path.open("a", encoding="utf-8", buffering=1) as file:
            for index, (_, job_progress) in enumerate(iterate_with_progress(jobs, "Question", progress)):
                if index == len(results):
                    for result in self._score_batch(jobs[index : index + self.get_batch_size()], job_progress):
                        results.append(result)
                        file.write(f"{result.model_dump_json()}\n")
        outcomes = [*invalid_outcomes, *(result.outcome for result in results)]
        try:
            if not any(result.is_parsed for result in results):
                raise RefusalError(f"No question in {source} could be read. The first: {outcomes[0].warnings[0]}")
            if unused := [result.unused_settings for result in results if result.unused_settings is not None]:
                check_settings(self.settings, [name for name in unused[0] if all(name in names for names in unused)])
        except RefusalError:
            journal_path.unlink(missing_ok=True)
            raise
        return self._build_report(source, outcomes, results)

    def _build_report(self, source: str, outcomes: list[Outcome], results: list[_JournalEntry]) -> Report:
        answered = [outcome.probabilities for outcome in outcomes if outcome.probabilities]
        policies = [
            policy
            for policy in dict.fromkeys([self.settings.policy, *self.extra_policies])
            if all(policy in row for row in answered)
        ]
        divergences = {
            policy: [divergence for result in results for divergence in result.divergences.get(policy, ())]
            for policy in policies
        }
        by_step = zip_longest(*(result.redirection for result in results))
        sizes = [[size for size in step if size is not None] for step in by_step]
        return Report(
            source=source,
            part=self.part,
            settings=self.settings,
            models=tuple(dict.fromkeys(model for result in results for model in result.models)),
            outcomes=tuple(outcomes),
            summaries={
                policy: summarise_outcomes(
                    outcomes, policy, fmean(divergences[policy]) if divergences[policy] else None
                )
                for policy in policies
            },
            redirection=tuple(fmean(step) for step in sizes if len(step) >= min(MIN_QUESTION_COUNT, len(sizes[0]))),
        )

    def _score_batch(self, jobs: Sequence[tuple[Case, Outcome]], progress: Progress) -> Iterator[_JournalEntry]:
        """The jobs' problems are scored together. If that is refused, each is scored alone."""
        compiled = [_capture_refusal(partial(self._compile, case, outcome, progress)) for case, outcome in jobs]
        cache = ScoreCache(self.scorer, self.settings.models)
        problems = [plan.model_problem for plan in compiled if isinstance(plan, Plan) and not plan.declined]
        if len(problems) > 1:
            _capture_refusal(partial(cache.fill, problems, [self.settings.policy, *self.extra_policies], progress))
        for plan, (_, outcome) in zip(compiled, jobs, strict=True):
            if isinstance(plan, Plan):
                plan = _capture_refusal(partial(solve_plan, plan, cache, self.extra_policies, progress))
            if isinstance(plan, Plan):
                yield self._build_entry(outcome, plan)
            else:
                yield _JournalEntry(outcome=outcome.model_copy(update={"warnings": (str(plan),)}), is_parsed=False)

    def _compile(self, case: Case, outcome: Outcome, progress: Progress) -> Plan:
        try:
            scenario = self.load_scenario(case, progress)
        except EndpointError:  # The journal lets the benchmark resume once the server answers again.
            raise
        except ModelUnavailableError as error:  # Only some cases need the reader or the video model.
            raise RefusalError(str(error)) from None
        if outcome.answer not in list(ascii_lowercase[: len(scenario.options)]):
            raise RefusalError(f'The answer "{case.answer}" is not one of the options\' letters.')
        if outcome.theme:
            scenario = retell_scenario(scenario, outcome.theme)
        elif outcome.fused:
            scenario = _fuse_proximity(scenario, case, outcome.group, self.proximity or {})
        is_narration = is_free_text(scenario) and not (scenario.footage and scenario.footage.perceiver)
        return compile_scenario(_merge_actions(scenario) if is_narration else scenario, self.settings)

    def _build_entry(self, outcome: Outcome, plan: Plan) -> _JournalEntry:
        """A tracked answer is the same under every policy."""
        requested = (self.settings.policy, *self.extra_policies)
        policies = [policy for policy in requested if plan.inferences.keys() & {policy, "tracking"}]
        scenario = plan.scenario
        checker = scenario.uncertainty.checker if scenario.uncertainty else None
        footage = scenario.timeline_footage
        is_plain_search = plan.problem.kinds == ["search"] and not (plan.declined or outcome.theme or outcome.fused)
        update = {
            "steps": len(footage.timeline.events if footage else plan.problem.steps),
            "method": None if plan.declined else plan.method,
            "probabilities": {policy: plan.get_probabilities(policy) for policy in policies},
            "warnings": plan.warnings if plan.declined or scenario.parser == "household" else (),
        }
        return _JournalEntry(
            outcome=outcome.model_copy(update=update),
            models=(*plan.scoring_models, *filter(None, [scenario.reader, checker])),
            redirection=tuple(plan.compute_redirection_sizes()) if is_plain_search and "w2s" in policies else (),
            divergences={
                policy: _compute_divergences(plan, policy)
                for policy in policies
                if is_plain_search and "tuned-large" in policies
            },
            unused_settings=None if plan.declined else list_unused_settings(plan.problem, requested),
        )


def _capture_refusal[Value](compute: Callable[[], Value]) -> Value | RefusalError:
    """Return a refusal that concerns one case. One that concerns the whole benchmark is raised."""
    try:
        return compute()
    except CancelledError, ModelUnavailableError:
        raise
    except RefusalError as error:
        return error


def _fuse_proximity(scenario: Scenario, case: Case, episode_id: str, proximity: Proximity) -> Scenario:
    if scenario.parser != "household":
        raise RefusalError("closeness.json is for MMToM-QA's household stories.")
    if episode_id not in proximity:
        raise RefusalError(f"closeness.json has no episode {episode_id}.")
    story = parse_story(case.question)
    return convert_story(
        fuse_story(story, build_proximity_events(proximity[episode_id], case.last_step, story)), case.question
    )


def _merge_actions(scenario: Scenario) -> Scenario:
    """The likelihoods of free-text actions multiply, so where only the answer is needed they are scored as one."""
    if not (text := " ".join(event.sentence for _, event in scenario.events)):
        return scenario
    merged = Line(role="story", text=text, statements=(Statement(verb="act", args=(text,)),))
    return scenario.replace_lines([merged, scenario.question, *scenario.option_lines])


def _select_labelled_cases(entries: Sequence[Entry], source: str, part: Part) -> tuple[list[Outcome], list[Case]]:
    """Return the rows that could not be read, as failures, and the cases in `part`."""
    invalid_outcomes = []
    cases = []
    for name, case in entries:
        if isinstance(case, RefusalError):
            outcome = Outcome(id=name, task="unread", group=name, answer="")
        else:
            outcome = _create_outcome(case)
        if part not in ("all", assign_part(outcome.group)):
            continue
        if isinstance(case, RefusalError) or not outcome.answer:
            cause = str(case) if isinstance(case, RefusalError) else 'It has no "answer" to score against.'
            invalid_outcomes.append(outcome.model_copy(update={"warnings": (cause,)}))
        else:
            cases.append(case)
    if not cases:
        cause = f" The first row: {invalid_outcomes[0].warnings[0]}" if invalid_outcomes else ""
        raise RefusalError(f"{source} has no usable questions{'' if part == 'all' else f' in its {part} part'}.{cause}")
    return invalid_outcomes, cases


def _create_outcome(case: Case) -> Outcome:
    text = None if case.video or case.events else case.question
    return Outcome(
        id=case.id,
        task=case.task or "untyped",
        group=case.group or case.id,
        answer=case.letter,
        text=text,
        grid=case.grid,
    )


def _compute_divergences(plan: Plan, policy: Policy) -> list[float]:
    """Return the KL from the directly tuned large model to the policy (Theorem 1), for each decision and hypothesis."""
    divergences = []
    for factor in plan.problem.factors:
        tuned = compute_action_log_probabilities(factor, "tuned-large", plan.settings.strength)
        other = compute_action_log_probabilities(factor, policy, plan.settings.strength)
        divergences += (np.exp(tuned) * (tuned - other)).sum(axis=1).tolist()
    return divergences
