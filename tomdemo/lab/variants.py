"""Derive a new run from a saved one."""

import time
from collections.abc import Mapping, Sequence
from contextlib import AbstractContextManager

from tomdemo.backends.allowlist import list_network_paths
from tomdemo.backends.job_models import declare_job_models
from tomdemo.errors import RefusalError
from tomdemo.inference.applicability import check_settings, list_unused_settings
from tomdemo.lab.questions import DEFAULT_VIDEO_SETTINGS, QuestionMethods
from tomdemo.parsing.formatting import build_case_fields, format_scenario
from tomdemo.parsing.grid import DESIRE_QUESTION, parse_grid_case
from tomdemo.parsing.notation import replace_statements
from tomdemo.parsing.query import parse_query, split_premises
from tomdemo.parsing.sentences import split_lines
from tomdemo.perception.editing import Row, check_row_times, edit_timeline
from tomdemo.perception.scenarios import format_timeline_case, rebuild_timeline_scenario
from tomdemo.progress import Progress, create_subtask_progress, ignore_progress
from tomdemo.records.base import find_top_options
from tomdemo.records.case import Case
from tomdemo.records.change import Change
from tomdemo.records.plan import Plan, PlannerSettings, Policy, Retelling
from tomdemo.records.run import Result, Run
from tomdemo.records.scenario import Scenario
from tomdemo.records.statements import Line
from tomdemo.records.video import Control, OcclusionUnit, VideoAnswer, VideoSettings
from tomdemo.variants.counterfactuals import apply_change, drop_timeline_event
from tomdemo.variants.grids import ask_about_initial_belief, change_grid, format_grid_question
from tomdemo.variants.questions import ask_about_goals, ask_about_places
from tomdemo.variants.themes import retell_scenario
from tomdemo.video.frames import resample_clip
from tomdemo.vocabulary import THEMES
from tomdemo.world.compiler import compile_scenario
from tomdemo.world.free_text import is_free_text
from tomdemo.world.query import complete_options

COMPARED_POLICIES: tuple[Policy, ...] = ("w2s", "rational", "expert", "large", "small", "logit-add")


class VariantMethods(QuestionMethods):
    def revise(
        self, run: Run, settings: PlannerSettings, also: Sequence[Policy] = (), progress: Progress = ignore_progress
    ) -> Run:
        """The same scenario under other settings. No model is called for scores that the run holds."""
        started = time.perf_counter()
        parent = run.plan
        settings = settings.select_grid_policy() if parent.grid else settings
        plan = recompile_plan(parent, settings)
        unused_names = list_unused_settings(plan.problem, [settings.policy, *also, *parent.inferences])
        check_settings(
            settings, [name for name in unused_names if getattr(settings, name) != getattr(parent.settings, name)]
        )
        self._allowlist.add_settings(settings.models, parent=run)
        with self._start_variant(run):
            return self._save_result(run.case, self._solve_plan(plan, also, parent, progress), started, run)

    def compare(self, run: Run, progress: Progress = ignore_progress) -> Run:
        """The run with the posterior under every policy that can score it."""
        return self.revise(run, run.plan.settings, COMPARED_POLICIES, progress)

    def correct(self, run: Run, rows: Sequence[Row], progress: Progress = ignore_progress) -> Run:
        """Plan again over the timeline that `rows` make of the run's."""
        started = time.perf_counter()
        parent = run.plan
        if (footage := parent.scenario.timeline_footage) is None:
            raise RefusalError("That applies to a plan over a timeline only. For a story, use reread.")
        check_row_times(footage, rows)
        footage = footage.model_copy(update={"timeline": edit_timeline(footage.timeline, rows)})
        with self._start_variant(run):
            plan = self._plan_variant(rebuild_timeline_scenario(parent.scenario, footage), parent, progress)
            return self._save_result(run.case, plan.model_copy(update={"rival": parent.rival}), started, run)

    def reread(self, run: Run, lines: Mapping[int, str], progress: Progress = ignore_progress) -> Run:
        """Plan again with these statements, such as {2: "put anne, marble, box"}, for the lines counted from 0."""
        started = time.perf_counter()
        if run.plan.grid:
            raise RefusalError("A grid has no statements to edit. Change its map or its path, or use what_if.")
        if is_free_text(run.plan.scenario):
            raise RefusalError("These actions are free text, and have no statements to edit. Use correct.")
        with self._start_variant(run):
            plan = self._plan_variant(replace_statements(run.plan.scenario, lines), run.plan, progress)
            return self._save_result(run.case, plan, started, run)

    def clarify(self, run: Run, answer_index: int, progress: Progress = ignore_progress) -> Run:
        """Plan again, given one of the answers to the run's `plan.clarification`, counted from 0."""
        started = time.perf_counter()
        parent = run.plan
        with self._start_variant(run):
            scenario = self._create_reader(parent.settings.models, progress).clarify(parent.scenario, answer_index)
            return self._save_result(run.case, self._plan_variant(scenario, parent, progress), started, run)

    def what_if(self, run: Run, change: Change, progress: Progress = ignore_progress) -> Run:
        """A new run, linked to this one, with one thing changed."""
        started = time.perf_counter()
        if run.case is None or len(change.model_dump(exclude_none=True)) != 1:
            raise RefusalError("Change one thing about a story or a video.")
        case = name_variant(get_stored_case(run), "what if")
        is_event_change = change.text is None and change.moment is None
        if not is_event_change:
            case = _replace_text(case, case.question if change.text is None else change.text)
        if change.moment is not None:  # It replaces `clip_end_time` as the end of the evidence.
            case = case.model_copy(update={"clip_end_time": None})
        with self._start_variant(run):
            result: Result
            if isinstance(run.result, VideoAnswer) or (run.kind == "timeline" and not is_event_change):
                result = self._ask_about_stored_clip(run, case, change, progress)
            else:
                scenario = self._change_scenario(run.plan, case, change, progress)
                case = case if change.text is not None else _describe_scenario(case, scenario)
                result = self._plan_variant(scenario, run.plan, progress)
            return self._save_result(case, result, started, run, change)

    def add_hypothesis(self, run: Run, option: str, progress: Progress = ignore_progress) -> Run:
        """The same question with one more option, worded like the others."""
        self._check_stored_models(run)
        scenario = complete_options(run.plan.scenario)
        if not option.strip():
            raise RefusalError("The new hypothesis is empty.")
        line = Line(role="option", text=" ".join(option.split()))
        extended = scenario.replace_lines([*scenario.lines, line])
        format_scenario(extended)  # This checks the number of options.
        if scenario.grid:
            return self._ask_other_options(
                run, parse_grid_case(scenario.grid, format_grid_question(extended)), progress
            )
        if footage := scenario.timeline_footage:
            footage = self._loader.timelines.locate_things(footage, scenario.question.text, extended.options, progress)
            rebuilt = rebuild_timeline_scenario(extended, footage)
            if is_free_text(rebuilt) and not is_free_text(scenario):
                raise RefusalError(f'The hypothesis "{line.text[:200]}" must name a thing or place, like the others.')
            lines = (old if old.edited else new for old, new in zip(extended.lines, rebuilt.lines, strict=True))
            return self._ask_other_options(run, rebuilt.replace_lines(lines), progress)
        if scenario.parser == "states":  # Its options are read by comparison with each other.
            if any(line.edited for line in scenario.lines):
                raise RefusalError("A new option needs this story to be read again, which would undo your corrections.")
            reader = self._create_reader(run.plan.settings.models, progress)
            return self._ask_other_options(run, reader.read(split_lines(format_scenario(extended))), progress)
        parsed = self._loader.parse_question(extended, run.plan.settings.models, progress)
        return self._ask_other_options(run, scenario.replace_lines([*scenario.lines, parsed.lines[-1]]), progress)

    def ask_all_goals(self, run: Run, progress: Progress = ignore_progress) -> Run:
        if grid := run.plan.scenario.grid:
            return self._ask_other_options(run, parse_grid_case(grid, DESIRE_QUESTION), progress)
        return self._ask_other_options(run, ask_about_goals(run.plan.scenario), progress)

    def ask_all_places(self, run: Run, progress: Progress = ignore_progress) -> Run:
        """Where the person thinks a thing is, taking the thing from the run's leading hypothesis."""
        if grid := run.plan.scenario.grid:
            return self._ask_other_options(run, ask_about_initial_belief(grid), progress)
        letters = list(run.probabilities)
        option_index = letters.index(find_top_options(run.probabilities)[0]) if letters else 0
        return self._ask_other_options(run, ask_about_places(run.plan.scenario, option_index), progress)

    def retell(self, run: Run, themes: Sequence[str] = tuple(THEMES), progress: Progress = ignore_progress) -> Run:
        """Run the case in each theme. Returns the run again, with those results beside its own."""
        started = time.perf_counter()
        parent = run.plan
        if parent.declined or run.case is None:
            raise RefusalError("Retelling needs a story that was answered.")
        self._check_stored_models(run)
        retellings = {}
        for index, theme in enumerate(themes):
            theme_started = time.perf_counter()
            scenario = retell_scenario(parent.scenario, theme)
            case = Case.model_validate({"id": f"{run.case.id} ({theme})"} | build_case_fields(scenario))
            theme_progress = create_subtask_progress(progress, f"Retelling: {theme}", index / len(themes))
            with self._start_job(case):
                plan = self._solve_plan(compile_scenario(scenario, parent.settings), (), parent, theme_progress)
                child = self._save_result(case, plan, theme_started, run)
            if child.declined:
                raise RefusalError(f"The {theme} retelling is declined: {child.declined[0]}")
            retellings[theme] = Retelling(run=child.id, probabilities=child.probabilities)
        return self._save_result(run.case, parent.model_copy(update={"retellings": retellings}), started, run)

    def resteer(self, run: Run, settings: VideoSettings, progress: Progress = ignore_progress) -> Run:
        """The same frames and question under other steering. The model's cached activations are reused."""
        started = time.perf_counter()
        parent = run.video
        settings = settings.model_copy(update={"viewing": parent.settings.viewing})
        self._allowlist.add_settings(settings, parent=run)
        with self._start_variant(run):
            result = self._video.answer_question(parent.scene, parent.question, parent.options, settings, progress)
            return self._save_result(run.case, result, started, run)

    def control(self, run: Run, control: Control, progress: Progress = ignore_progress) -> Run:
        """The run with a control's answer beside its own."""
        started = time.perf_counter()
        with self._start_variant(run):
            return self._save_result(run.case, self._video.run_control(run.video, control, progress), started, run)

    def occlude(self, run: Run, unit: OcclusionUnit, progress: Progress = ignore_progress) -> Run:
        """The run with its answer recomputed without each of its "frames", or with each of its "regions" masked."""
        started = time.perf_counter()
        with self._start_variant(run):
            return self._save_result(run.case, self._video.run_occlusion(run.video, unit, progress), started, run)

    def attack(self, run: Run, progress: Progress = ignore_progress) -> Run:
        """The run with its frames attacked, and what that does to the answer."""
        started = time.perf_counter()
        with self._start_variant(run):
            return self._save_result(run.case, self._video.run_attack(run.video, progress), started, run)

    def _start_variant(self, run: Run) -> AbstractContextManager[None]:
        """Register a job that reuses the run's media, so that deleting the run meanwhile keeps those files."""
        self._check_stored_models(run)
        return self.job_registry(run.case.id if run.case else run.id)

    def _check_stored_models(self, run: Run) -> None:
        """Allow the remote models of the user's own run, and refuse any other network path.

        Any other endpoint is refused only when it is needed, so a variant that calls no model still works.
        """
        self._allowlist.read_markers(run)
        for name in list_network_paths(run):
            if not self.models.is_in_preset(name):
                self._allowlist.check_name(name)

    def _change_scenario(self, parent: Plan, case: Case, change: Change, progress: Progress) -> Scenario:
        footage = parent.scenario.footage
        if change.moment is not None:
            raise RefusalError("The change moment does not apply: only a video or narration has a query moment.")
        if parent.scenario.grid:
            return change_grid(parent.scenario, parent.scenario.grid, change)
        if change.text is not None:
            reworded = Case(question=case.question)
            return self._loader.load(
                reworded, DEFAULT_VIDEO_SETTINGS, parent.settings.models, progress, earlier=footage
            )
        if footage and is_free_text(parent.scenario):
            if not change.drop:
                (name,) = change.model_dump(exclude_none=True)
                raise RefusalError(f"The change {name} does not apply, since these actions are free text.")
            return rebuild_timeline_scenario(parent.scenario, drop_timeline_event(parent, footage, change))
        return apply_change(parent, change)

    def _ask_about_stored_clip(self, run: Run, case: Case, change: Change, progress: Progress) -> Result:
        """A rewording reuses the parent's frames. A new moment, on the player's clock, resamples the parent's clip."""
        if change.text is None and change.moment is None:
            (name,) = change.model_dump(exclude_none=True)
            raise RefusalError(
                f"The change {name} does not apply to VisionToM's answer. Change its text or its moment."
            )
        parent = run.result if isinstance(run.result, VideoAnswer) else run.plan.scenario.footage
        assert parent is not None and run.case is not None
        settings, frames = parent.settings, parent.frames
        if (moment := change.moment) is not None:
            if parent.clip:
                start = case.clip_start_time or 0
                moment, frames = resample_clip(parent.clip, frames, self.media, settings.viewing, moment, start)
            settings = settings.model_copy(update={"viewing": settings.viewing.model_copy(update={"moment": moment})})
        sampled = (parent.clip, frames) if parent.clip else None
        if isinstance(parent, VideoAnswer):
            return self._answer_video(case, settings, progress, sampled)
        earlier = parent if moment is None and _get_evidence(case) == _get_evidence(run.case) else None
        with declare_job_models(run.plan.settings.models, settings, is_stored=True):
            scenario = self._loader.load(case, settings, run.plan.settings.models, progress, sampled, earlier)
        return self._plan_variant(scenario, run.plan, progress)

    def _ask_other_options(self, run: Run, scenario: Scenario, progress: Progress) -> Run:
        started = time.perf_counter()
        assert run.case is not None
        with self._start_variant(run):
            plan = self._plan_variant(scenario, run.plan, progress)
            return self._save_result(
                _describe_scenario(name_variant(run.case, "other options"), scenario), plan, started, run
            )


def _get_evidence(case: Case) -> tuple[object, ...]:
    """Return the parts of a case's text that become steps of a timeline."""
    query = parse_query(case.question)
    return query.lines, split_premises(query.question)[0]


def name_variant(case: Case, suffix: str) -> Case:
    """A variant has an ID of its own, so that it is never taken for the case that people rated."""
    return case.model_copy(update={"id": f"{case.id.removesuffix(f' ({suffix})')} ({suffix})", "answer": None})


def get_stored_case(run: Run) -> Case:
    """Return the run's case, without its video's name if it has no clip. That name is never opened as a file."""
    assert run.case is not None
    return run.case if run.clip else run.case.model_copy(update={"video": None})


def _replace_text(case: Case, text: str) -> Case:
    return Case.model_validate(case.model_dump(exclude={"events", "claims", "conditions"}) | {"question": text})


def _describe_scenario(case: Case, scenario: Scenario) -> Case:
    """Return the case with the scenario's text and, unless it has a video or free text, the scenario's statements."""
    if scenario.grid:
        return case.model_copy(update={"grid": scenario.grid, "question": format_grid_question(scenario)})
    text = format_timeline_case(scenario) if scenario.timeline_footage else format_scenario(scenario)
    if case.video or is_free_text(scenario):
        return _replace_text(case, text)
    return Case.model_validate(dict(case) | build_case_fields(scenario) | {"question": text})


def recompile_plan(parent: Plan, settings: PlannerSettings) -> Plan:
    """Return the parent's scenario under `settings`, ready for `solve_plan`."""
    if settings.parameters == parent.settings.parameters and not parent.problem.misreading:
        return parent.model_copy(update={"settings": settings, "retellings": {}})
    scenario = parent.scenario
    if scenario.footage and is_free_text(scenario):  # A version 1 search has no statements.
        scenario = rebuild_timeline_scenario(scenario, scenario.footage)
    return compile_scenario(scenario, settings).model_copy(update={"rival": parent.rival})
