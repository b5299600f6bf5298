"""Open one question of a benchmark's report as a run."""

import time
from hashlib import sha256
from pathlib import Path
from string import ascii_lowercase

from tomdemo.errors import RefusalError
from tomdemo.lab.questions import DEFAULT_VIDEO_SETTINGS
from tomdemo.lab.variants import VariantMethods
from tomdemo.parsing.query import format_query
from tomdemo.progress import Progress, ignore_progress
from tomdemo.records.case import Case, Option
from tomdemo.records.plan import Plan
from tomdemo.records.report import Outcome, Report
from tomdemo.records.run import Run
from tomdemo.records.video import NO_STEERING, VideoAnswer
from tomdemo.records.video_report import QuestionChoices, VideoReport
from tomdemo.world.compiler import compile_scenario

_NOT_KEPT_MESSAGE = "That question was not kept with its report. Ask it from its file."
_UNSTEERED_NOTE = "This answer is unsteered, because the benchmark fitted a calibration of its own and did not keep it."


class BenchmarkCaseMethods(VariantMethods):
    def open_case(self, report: Run, index: int, progress: Progress = ignore_progress) -> Run:
        """One of a benchmark's questions, as a run of its own. A later call returns the same saved run."""
        started = time.perf_counter()
        run_id = sha256(f"{report.id} {index}".encode()).hexdigest()[:12]
        if run_id in self.runs:
            return self.runs.load(run_id)
        result: Plan | VideoAnswer
        with self._start_variant(report):
            match report.result:
                case Report(outcomes=outcomes) if 0 <= index < len(outcomes):
                    case, result = self._plan_outcome(report.result, outcomes[index], progress)
                case VideoReport(choices=choices) if 0 <= index < len(choices):
                    case, result = self._answer_choices(report.result, choices[index], progress)
                case _:
                    raise RefusalError(_NOT_KEPT_MESSAGE)
            return self._save_result(case, result, started, report, run_id=run_id)

    def _plan_outcome(self, report: Report, outcome: Outcome, progress: Progress) -> tuple[Case, Plan]:
        if not outcome.has_case:
            raise RefusalError(_NOT_KEPT_MESSAGE)
        case = Case(id=outcome.id, question=outcome.text or "", grid=outcome.grid, answer=outcome.answer)
        scenario = self._loader.load(case, DEFAULT_VIDEO_SETTINGS, report.settings.models, progress)
        plan = compile_scenario(scenario, report.settings)
        return case, self._solve_plan(plan, list(report.summaries), None, progress)

    def _answer_choices(
        self, report: VideoReport, choices: QuestionChoices, progress: Progress
    ) -> tuple[Case, VideoAnswer]:
        scene = choices.scene
        if scene is None or (scene.clip and not self._has_media(scene.clip.file)):
            raise RefusalError(_NOT_KEPT_MESSAGE)
        case = Case(
            id=choices.id,
            question=format_query(scene.story, choices.question, "\n".join(choices.options)),
            video=Path(scene.clip.file) if scene.clip else None,
            answer=choices.answer,
        )
        options = tuple(
            Option(letter=letter, text=text, span=(0, 0))
            for letter, text in zip(ascii_lowercase, choices.options, strict=False)
        )
        settings = report.benchmark.settings
        if settings.steering:
            return case, self._video.answer_question(scene, choices.question, options, settings, progress)
        unsteered = DEFAULT_VIDEO_SETTINGS.model_copy(
            update={"model": settings.model, "viewing": settings.viewing, "steering": NO_STEERING}
        )
        answer = self._video.answer_question(scene, choices.question, options, unsteered, progress)
        return case, answer.model_copy(update={"notes": (*answer.notes, _UNSTEERED_NOTE)})
