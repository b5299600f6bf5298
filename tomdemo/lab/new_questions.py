"""Ask a new question about the video or narration of a saved run."""

import time
from collections.abc import Sequence

from tomdemo.backends.job_models import declare_job_models
from tomdemo.errors import RefusalError
from tomdemo.lab.questions import DEFAULT_SETTINGS
from tomdemo.lab.variants import VariantMethods, get_stored_case, name_variant
from tomdemo.parsing.narration import Line
from tomdemo.parsing.query import format_query, split_narration
from tomdemo.perception.events import parse_event, parse_narration_events
from tomdemo.progress import Progress, ignore_progress
from tomdemo.records.run import Run
from tomdemo.records.scenario import Footage
from tomdemo.records.timeline import Timeline
from tomdemo.records.video import VideoAnswer
from tomdemo.world.compiler import compile_scenario


class NewQuestionMethods(VariantMethods):
    def ask_new_question(
        self,
        run: Run,
        question: str,
        options: Sequence[str] = (),
        use_planner: bool = False,
        progress: Progress = ignore_progress,
    ) -> Run:
        """Answer with VisionToM from the run's stored frames and narration. The original video is not needed.

        With `use_planner`, plan as `ask_both` does. A plan's timeline is kept, with its corrections.
        """
        started = time.perf_counter()
        parent = run.plan.scenario.timeline_footage if run.kind == "timeline" else run.result
        if run.case is None or not isinstance(parent, Footage | VideoAnswer):
            raise RefusalError("A new question applies to a run on a video or a narration only.")
        if not question.strip():
            raise RefusalError("Type a question first.")
        narration, old_premises = split_narration(run.case.question)
        text = format_query(narration, question, "\n".join(options))
        case = name_variant(get_stored_case(run), "new question").model_copy(update={"question": text, "task": None})
        settings = parent.settings.model_copy(update=dict.fromkeys(("task", "only", "silenced")))
        sampled = (parent.clip, parent.frames) if parent.clip else None
        with self._start_variant(run):
            if not use_planner:
                return self._save_result(case, self._answer_video(case, settings, progress, sampled), started, run)
            models = (run.plan.settings if isinstance(parent, Footage) else DEFAULT_SETTINGS).models
            earlier = None
            if isinstance(parent, Footage):
                timeline = _replace_premises(parent.timeline, old_premises, split_narration(text)[1])
                earlier = parent.model_copy(update={"timeline": timeline})
            with declare_job_models(models, settings, is_stored=True):
                scenario = self._loader.load(case, settings, models, progress, sampled, earlier)
            if earlier:
                plan = self._plan_variant(scenario, run.plan, progress)
            else:
                plan = self._solve_plan(compile_scenario(scenario, DEFAULT_SETTINGS), (), None, progress)
            return self._save_result(case, self._add_rival(case, plan, settings, progress, sampled), started, run)


def _replace_premises(timeline: Timeline, old_premises: Sequence[str], new_premises: Sequence[str]) -> Timeline:
    old_sentences = {parse_event(premise, "text").sentence for premise in old_premises}
    events = (event for event in timeline.events if "text" not in event.sources or event.sentence not in old_sentences)
    return timeline.model_copy(update={"events": (*parse_narration_events(list(map(Line, new_premises))), *events)})
