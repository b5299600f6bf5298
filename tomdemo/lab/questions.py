"""Answer a case, with the planner or the video model."""

import time
from collections.abc import Sequence
from contextlib import AbstractContextManager
from contextvars import Token
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from tomdemo import RELEASE
from tomdemo.backends.job_models import JobModels, declare_job_models
from tomdemo.backends.pool import ModelPool
from tomdemo.backends.presets import list_shipped_large_models
from tomdemo.errors import RefusalError
from tomdemo.inference.applicability import check_settings, list_unused_settings, reset_unused_settings
from tomdemo.inference.engine import solve_plan
from tomdemo.inference.scoring import ScoreCache
from tomdemo.library import Library
from tomdemo.parsing.options import format_lettered_options
from tomdemo.paths import get_default_home
from tomdemo.perception.loading import ScenarioLoader
from tomdemo.perception.timeline_loader import TimelineLoader
from tomdemo.progress import Progress, ignore_progress
from tomdemo.reading.story_reader import StoryReader
from tomdemo.records.case import Case
from tomdemo.records.change import Change
from tomdemo.records.plan import ModelChoice, Plan, PlannerSettings, Policy, Rival
from tomdemo.records.run import Result, Run
from tomdemo.records.scenario import Scenario
from tomdemo.records.video import Scene, VideoAnswer, VideoSettings, Viewing
from tomdemo.steering.scene_builder import SampledClip, build_scene
from tomdemo.video.frames import sample_frames
from tomdemo.views.video_formatting import describe_video_method
from tomdemo.world.compiler import compile_scenario

if TYPE_CHECKING:
    from tomdemo.video_lab import VideoLab

DEFAULT_SETTINGS = PlannerSettings()
DEFAULT_VIDEO_SETTINGS = VideoSettings()


class QuestionMethods(Library):
    def __init__(self, home: Path | str | None = None) -> None:
        super().__init__(Path(home or get_default_home()).resolve())
        self.models = ModelPool(self.home)
        self._allowlist = self.models.allowlist
        self._loader = ScenarioLoader(TimelineLoader(self.media, lambda: self._video), self._create_reader)

    def allow_model(self, name: str) -> None:
        """Let variants of saved runs use `name`, a MODEL@URL or a network path, as if it had been passed to `ask`."""
        self._allowlist.add_name(name)

    def ask(
        self,
        case: Case | str,
        settings: PlannerSettings = DEFAULT_SETTINGS,
        also: Sequence[Policy] = (),
        progress: Progress = ignore_progress,
        parent: Run | None = None,
        watching: VideoSettings = DEFAULT_VIDEO_SETTINGS,
    ) -> Run:
        """Plan over a story, a narration, a video, or text and video fused. `also` names policies to compare."""
        started = time.perf_counter()
        case = Case(question=case) if isinstance(case, str) else case
        with self._start_job(case), self._declare_models(settings.models, watching):
            return self._save_result(case, self._plan_case(case, settings, also, watching, progress), started, parent)

    def ask_both(
        self,
        case: Case,
        settings: PlannerSettings = DEFAULT_SETTINGS,
        watching: VideoSettings = DEFAULT_VIDEO_SETTINGS,
        progress: Progress = ignore_progress,
        also: Sequence[Policy] = (),
    ) -> Run:
        """Plan over a video or narration, with VisionToM's answer to the same options beside the planner's."""
        started = time.perf_counter()
        with self._start_job(case), self._declare_models(settings.models, watching):
            plan = self._plan_case(case, settings, also, watching, progress)
            return self._save_result(case, self._add_rival(case, plan, watching, progress), started)

    def ask_video(
        self,
        case: Case,
        model: str | None = None,
        progress: Progress = ignore_progress,
        settings: VideoSettings = DEFAULT_VIDEO_SETTINGS,
    ) -> Run:
        """Answer with VisionToM, from the case's video or narration. With no options the question is open."""
        settings = settings.model_copy(update={"model": model or settings.model})
        self._allowlist.add_settings(settings)
        with self._start_job(case):
            return self._run_visiontom(case, settings, progress)

    def prepare_video(
        self, case: Case, settings: VideoSettings = DEFAULT_VIDEO_SETTINGS, progress: Progress = ignore_progress
    ) -> None:
        """Encode the case's frames, so that any later question about them is answered sooner.

        `case.question` is not read, and no run is saved.
        """
        scene = self.sample_scene(case, settings.viewing, progress)
        with self.models.acquire_lock(progress):  # `_video` imports transformers, which is not thread-safe.
            self._video.prepare_scene(scene, case.video, settings, progress)
        if settings.perception:
            self.models.preload_models(("open_expert", "expert"), progress)

    def prepare_story(self, progress: Progress = ignore_progress) -> None:
        """Load the default models that a story may need, of those that are downloaded and fit the memory budget."""
        self.models.preload_models(("choice_expert", "expert"), progress, reads_text=True)

    def sample_scene(self, case: Case, viewing: Viewing, progress: Progress = ignore_progress) -> Scene:
        """Import the case's video, and return its frames without a narration. No model is loaded."""
        if case.video is None:
            raise RefusalError("The case has no video to prepare.")
        clip, frames = sample_frames(
            case.video, self.media, viewing, progress, case.clip_start_time or 0, case.clip_end_time
        )
        return Scene(clip=clip, frames=frames)

    def _add_rival(
        self, case: Case, plan: Plan, watching: VideoSettings, progress: Progress, sampled: SampledClip | None = None
    ) -> Plan:
        """Save VisionToM's answer to the plan's options, and link it. A plan with no footage is returned unchanged."""
        if (footage := plan.scenario.footage) is None:
            return plan
        question = case.question
        if footage.proposer or len(plan.options) != len(plan.scenario.options):
            question = format_lettered_options(question, [option.text for option in plan.options])
        other = self._run_visiontom(case.model_copy(update={"question": question}), watching, progress, sampled)
        rival = Rival(run=other.id, method=describe_video_method(other.video), probabilities=other.probabilities)
        return plan.model_copy(update={"rival": rival})

    def _create_reader(self, models: ModelChoice, progress: Progress) -> StoryReader:
        return StoryReader(
            lambda lines: self.models.parse_lines(lines, models, progress),
            lambda prompts: self.models.score_prompts(prompts, progress),
            self.models.is_chat_reader(models),
        )

    def _declare_models(self, models: ModelChoice, settings: VideoSettings) -> Token[JobModels]:
        """Return a context manager for a job whose model names are the caller's arguments, and not a saved run's."""
        self._allowlist.add_settings(models, settings)
        return declare_job_models(models, settings)

    def _start_job(self, case: Case) -> AbstractContextManager[None]:
        """Register the case's job. A form may still name an upload that was removed with a deleted run."""
        if case.video and self.retention.is_upload(case.video) and not case.video.is_file():
            raise RefusalError(f"The upload {case.video.name} has been deleted. Upload it again.")
        return self.job_registry(case.id)

    def _run_visiontom(
        self, case: Case, settings: VideoSettings, progress: Progress, sampled: SampledClip | None = None
    ) -> Run:
        started = time.perf_counter()
        return self._save_result(case, self._answer_video(case, settings, progress, sampled), started)

    @cached_property
    def _video(self) -> VideoLab:
        from tomdemo.video_lab import VideoLab

        # `cached_property` has no lock, and an answer must find what `prepare_video` cached on another thread.
        video_lab: VideoLab = vars(self).setdefault("_video", VideoLab(self.models, self.media))
        return video_lab

    def _answer_video(
        self, case: Case, settings: VideoSettings, progress: Progress, sampled: SampledClip | None = None
    ) -> VideoAnswer:
        if case.events is not None or case.grid:
            kind = 'a "grid"' if case.grid else '"events"'
            raise RefusalError(f"VisionToM reads a video or a narration. A case with {kind} is for the planner.")
        scene, query = build_scene(case, settings.viewing, self.media, progress, sampled)
        return self._video.answer_question(scene, query.question, query.options, settings, progress)

    def _plan_case(
        self, case: Case, settings: PlannerSettings, also: Sequence[Policy], watching: VideoSettings, progress: Progress
    ) -> Plan:
        settings = settings.select_grid_policy() if case.grid else settings
        plan = compile_scenario(self._loader.load(case, watching, settings.models, progress), settings)
        if not plan.declined:
            check_settings(settings, list_unused_settings(plan.problem, [settings.policy, *also]))
        return self._solve_plan(plan, also, None, progress)

    def _plan_variant(self, scenario: Scenario, parent: Plan, progress: Progress) -> Plan:
        """Plan under those of the parent's settings that still apply. Its priors do if the options are the same."""
        scenario = self._loader.timelines.score_frames(scenario, progress)
        plan = compile_scenario(scenario, parent.settings)
        settings = reset_unused_settings(parent.settings, plan.problem)
        if [option.text for option in plan.options] != [option.text for option in parent.options]:
            settings = settings.model_copy(update={"priors": None})
            if parent.settings.priors and plan.problem.misreading:  # The other readings have been weighed by them.
                plan = compile_scenario(scenario, settings)
        return self._solve_plan(plan.model_copy(update={"settings": settings}), (), parent, progress)

    def _solve_plan(self, plan: Plan, also: Sequence[Policy], parent: Plan | None, progress: Progress) -> Plan:
        """No model is called for the scores that `parent` holds."""
        if parent and (name := self._find_other_preset_model(parent)):
            parent = _name_large_model(parent, name)
            plan = _name_large_model(plan, plan.settings.models.large or name)
        cache = ScoreCache(self.models, plan.settings.models)
        if parent:
            cache.add_plan(parent)
        return solve_plan(plan, cache, also, progress)

    def _find_other_preset_model(self, plan: Plan) -> str | None:
        """Return the plan's large model if it was another preset's default. A variant must not mix the two's scores."""
        used_name = next((model.name for model in plan.scoring_models if model.role == "large"), None)
        if plan.settings.models.large or used_name == self.models.defaults.get("large"):
            return None
        return used_name if used_name in list_shipped_large_models() else None

    def _save_result(
        self,
        case: Case | None,
        result: Result,
        started: float,
        parent: Run | None = None,
        change: Change | None = None,
        sources: Sequence[Path] = (),
        run_id: str | None = None,
    ) -> Run:
        """`sources` are the input files other than `case.video`."""
        if case and case.video:
            sources = [*sources, case.video]
        run = Run(
            release=RELEASE,
            case=case,
            result=result,
            seconds=time.perf_counter() - started,
            parent=parent.id if parent else None,
            change=change,
        )
        run = run.model_copy(update={"id": run_id or run.id})
        self._allowlist.write_markers(run)
        return self.save_run(run, sources=sources)


def _name_large_model(plan: Plan, name: str) -> Plan:
    models = plan.settings.models.model_copy(update={"large": name})
    return plan.model_copy(update={"settings": plan.settings.model_copy(update={"models": models})})
