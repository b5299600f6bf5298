"""Time video answers against plain transformers on the same loaded model, and an import against ffmpeg."""

import shutil
import subprocess
from collections.abc import Callable
from functools import partial
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from time import perf_counter

import torch

from tomdemo.backends.baseline import generate_baseline_reply
from tomdemo.evaluation.timing import REPEAT_COUNT, get_peak_gigabytes, measure_seconds
from tomdemo.parsing.options import format_lettered_options
from tomdemo.progress import Progress, create_subtask_progress
from tomdemo.records.case import Case
from tomdemo.records.video import VideoAnswer, VideoSettings
from tomdemo.records.video_report import TimingComparison, VideoSpeedReport
from tomdemo.steering.attribution import compute_head_effects
from tomdemo.steering.context_cache import VideoContextCache
from tomdemo.steering.inference import REPLY_PREFIX
from tomdemo.video.importing import build_ffmpeg_command, import_video

AskFunction = Callable[[Case, VideoSettings, Progress], VideoAnswer]
_OPTIONS = ("to make a snack", "to clean the kitchen", "to put the shopping away", "to find something to drink")
_QUESTIONS = ("What is their goal?", "What are they trying to do?", "What do they want?", "Why are they doing this?")
_BASELINE_LABEL = "one plain answer"


def measure_video_speed(
    video: Path, settings: VideoSettings, ask: AskFunction, cache: VideoContextCache, progress: Progress
) -> VideoSpeedReport:
    """Each timed answer includes the steered, unsteered and no-video probabilities, and the attention maps."""
    model = cache.model
    task_progress = create_subtask_progress(progress, "Timing the video model", None)
    first_case, *later_cases = (
        Case(question=format_lettered_options(question, _OPTIONS), video=video) for question in _QUESTIONS
    )
    result = ask(first_case, settings, task_progress)

    def measure_latency(case: Case) -> tuple[float, float]:
        """Return the seconds until the answer is reported, and until the head effects are computed too."""
        if case is first_case:
            cache.clear_cache()
        messages: list[tuple[str, float]] = []
        start_time = perf_counter()

        def record_message(message: str, fraction: float | None = None) -> None:
            messages.append((message, perf_counter()))
            task_progress(message)

        ask(case, settings, record_message)
        return next(
            timestamp for message, timestamp in messages if message.startswith(REPLY_PREFIX)
        ) - start_time, perf_counter() - start_time

    timings = {}
    for label, cases in {"The first answer": [first_case] * REPEAT_COUNT, "A second question": later_cases}.items():
        timings[label], timings[f"{label}, with its map"] = map(median, zip(*map(measure_latency, cases), strict=True))
    if result.steered:
        alpha_settings = (settings.model_copy(update={"alpha": alpha}) for alpha in (0.3, 0.7, 1.3))
        timings["A new α"] = median(
            measure_seconds(partial(ask, later_cases[-1], new_settings, task_progress))
            for new_settings in alpha_settings
        )
    activations = cache.get_activations(result.scene, result.question, _OPTIONS, task_progress)
    compute_effects = partial(compute_head_effects, model, activations.prompt, activations.letters, 0)
    timings["The map of all heads"] = median(measure_seconds(compute_effects) for _ in range(REPEAT_COUNT))
    peak_gigabytes = get_peak_gigabytes()
    times = [frame.time for frame in result.frames]
    progress("Timing plain transformers")
    run_baseline = partial(
        generate_baseline_reply, model, cache.load_frames(result.scene), times, *activations.prompt_texts
    )
    baseline_seconds = median(measure_seconds(run_baseline) for _ in range(REPEAT_COUNT))
    comparisons = [
        TimingComparison(label=label, seconds=seconds, against=_BASELINE_LABEL, other_seconds=baseline_seconds)
        for label, seconds in timings.items()
    ]
    if shutil.which("ffmpeg"):
        progress("Timing the import")
        comparisons.append(_compare_import_time(video))
    return VideoSpeedReport(
        model=model.info, threads=torch.get_num_threads(), races=tuple(comparisons), peak_gigabytes=peak_gigabytes
    )


def _compare_import_time(video: Path) -> TimingComparison:
    import_seconds = []
    ffmpeg_seconds = []
    for _ in range(REPEAT_COUNT):
        with TemporaryDirectory() as directory:
            command = build_ffmpeg_command(video, Path(directory, "ffmpeg.mp4"))
            import_seconds.append(measure_seconds(partial(import_video, video, Path(directory))))
            ffmpeg_seconds.append(measure_seconds(partial(subprocess.run, command, check=True)))
    return TimingComparison(
        label="Importing the video",
        seconds=median(import_seconds),
        against="ffmpeg",
        other_seconds=median(ffmpeg_seconds),
    )
