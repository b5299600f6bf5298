"""Time the planner against a paper-style loop on the same models."""

import sys
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path
from random import Random
from statistics import fmean, median

import torch

from tomdemo.backends.half_weights import has_half_kernel
from tomdemo.backends.language import LanguageModel
from tomdemo.backends.pool import ModelPool
from tomdemo.datasets.cases import read_cases
from tomdemo.errors import RefusalError
from tomdemo.inference.engine import solve_plan
from tomdemo.inference.policies import list_roles
from tomdemo.inference.scoring import ScoreCache
from tomdemo.parsing.household.story import parse_story
from tomdemo.progress import Progress, create_subtask_progress, iterate_with_progress
from tomdemo.records.change import Change
from tomdemo.records.household import convert_story
from tomdemo.records.plan import Plan, PlannerSettings
from tomdemo.records.problem import Role
from tomdemo.records.report import SpeedReport, Timing
from tomdemo.records.search import MentalState
from tomdemo.simulation.agents import list_items, simulate_search
from tomdemo.simulation.narration import format_episode, format_question
from tomdemo.variants.counterfactuals import apply_change
from tomdemo.world.compiler import compile_scenario

QUESTION_COUNT = 5
REPEAT_COUNT = 3
LONG_STORY_STEP_COUNTS = (30, 100, 300)


def measure_speed(path: Path | None, settings: PlannerSettings, pool: ModelPool, progress: Progress) -> SpeedReport:
    """Time goal questions of median length from `path`, or simulated ones if it is None, and long simulated ones."""

    def answer_question(text: str, task_progress: Progress) -> Plan:
        plan = compile_scenario(convert_story(parse_story(text), text), settings)
        return solve_plan(plan, ScoreCache(pool, settings.models), progress=task_progress)

    def measure_answer(text: str, task_progress: Progress) -> float:
        """The prefix cache holds only an unrelated question, as it would in use."""
        for model in language_models:
            model.clear_cache()
        answer_question(unrelated_question, task_progress)
        return measure_seconds(partial(answer_question, text, task_progress))

    def measure_what_if(text: str, task_progress: Progress) -> float:
        for model in language_models:
            model.clear_cache()
        parent = answer_question(text, task_progress)

        def drop_middle_step() -> None:
            scenario = apply_change(parent, Change(drop=(len(parent.problem.steps) + 1) // 2))
            cache = ScoreCache(pool, settings.models)
            cache.add_plan(parent)
            solve_plan(compile_scenario(scenario, settings), cache, progress=task_progress)

        return measure_seconds(drop_middle_step)

    def measure_questions(
        label: str, texts: Sequence[str], measure: Callable[[str, Progress], float] = measure_answer
    ) -> Timing:
        task_progress = create_subtask_progress(progress, f"Timing: {label}", None)
        seconds = [median(measure(text, task_progress) for _ in range(REPEAT_COUNT)) for text in texts]
        return Timing(label=label, steps=round(fmean(map(_count_steps, texts))), seconds=fmean(seconds))

    rng = Random(0)
    questions = (
        _select_median_goal_questions(path) if path else [_simulate_question(rng, 9) for _ in range(QUESTION_COUNT)]
    )
    unrelated_question = _simulate_question(Random(1), 2)
    roles = list_roles([settings.policy])
    with pool.acquire_lock(progress):
        language_models = [pool.get_language_model(role, settings.models, progress) for role in roles]
        for model in language_models:
            model.finish_packing()
        models = tuple(answer_question(questions[0], progress).scoring_models)
        median_timing = measure_questions(
            f"goal questions of median length, {path.name if path else 'simulated'}", questions
        )
        what_if_timing = measure_questions("a what-if on each, without its middle step", questions, measure_what_if)
        long_timings = [
            measure_questions("a long simulated search", [_simulate_question(rng, step_count)])
            for step_count in LONG_STORY_STEP_COUNTS
        ]
        peak_gigabytes = get_peak_gigabytes()
        paper_seconds = sum(
            _measure_paper_loop(questions, _get_baseline_model(role, settings, pool, progress), progress)
            for role in roles
        )
    median_timing = median_timing.model_copy(update={"paper_seconds": paper_seconds})
    timings = (median_timing, what_if_timing, *long_timings)
    return SpeedReport(models=models, threads=torch.get_num_threads(), timings=timings, peak_gigabytes=peak_gigabytes)


def _get_baseline_model(role: Role, settings: PlannerSettings, pool: ModelPool, progress: Progress) -> LanguageModel:
    """Return the model in the device's fastest dtype. Where that is fp32, it is a plain copy with no fp16 weights."""
    if not has_half_kernel():
        return pool.get_language_model(role, settings.models, progress)
    name, adapter, revision = pool.locate_language_model(role, settings.models)
    pool.reserve_memory([name], revision=revision)
    return LanguageModel.load(name, progress, adapter=adapter, revision=revision)


def _measure_paper_loop(texts: Sequence[str], model: LanguageModel, progress: Progress) -> float:
    """Return the model's mean seconds a question."""
    label = f"Timing the paper-style loop with {model.info.name}, question"
    return fmean(
        measure_seconds(partial(_run_paper_loop, text, model, text_progress))
        for text, text_progress in iterate_with_progress(texts, label, progress)
    )


def _run_paper_loop(text: str, model: LanguageModel, progress: Progress) -> None:
    """Run an uncached forward pass over the household text and prior actions, per step and hypothesis."""
    story = parse_story(text)
    household = " ".join(text[slice(*sentence.span)] for sentence in story.sentences if sentence.role == "household")
    actions = [story.episode.describe_action(step.action) for step in story.episode.steps]
    for hypothesis in story.hypotheses:
        for step in range(1, len(actions) + 1):
            progress("")
            prompt = f"{household}\ngoal: {hypothesis.mind.goal}\nactions: {', '.join(actions[:step])}"
            tokens = torch.tensor([model.tokenizer.encode(prompt)], device=model.network.device)
            with torch.inference_mode():
                logits = model.network(input_ids=tokens, use_cache=False).logits
            logits[0, -2].log_softmax(0)[tokens[0, -1]].item()


def _select_median_goal_questions(path: Path) -> list[str]:
    lengths = {}
    for _, case in read_cases(path):
        if not isinstance(case, RefusalError):
            with suppress(RefusalError):
                story = parse_story(case.question)
                if len({hypothesis.mind.goal for hypothesis in story.hypotheses}) > 1:
                    lengths[case.question] = len(story.episode.steps)
    if not lengths:
        raise RefusalError(f"{path.name} has no goal questions to time.")
    median_length = median(lengths.values())
    return sorted(lengths, key=lambda text: abs(lengths[text] - median_length))[:QUESTION_COUNT]


def _simulate_question(rng: Random, step_count: int) -> str:
    while len((episode := simulate_search(rng, step_count).episode).steps) < step_count or len(list_items(episode)) < 2:
        pass
    question = format_question(episode, [MentalState(goal=goal) for goal in list_items(episode)[:2]])
    return f"{format_episode(episode)}\n{question}"


def _count_steps(text: str) -> int:
    return len(parse_story(text).episode.steps)


def measure_seconds(function: Callable[[], object]) -> float:
    start = time.perf_counter()
    function()
    return time.perf_counter() - start


def get_peak_gigabytes() -> float | None:
    """Return the peak resident set size of this process in GB, or None on Windows."""
    if sys.platform == "win32":
        return None
    import resource

    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e9
