"""Score the video model on labelled cases, with the paper's ablations (Tables 1 and 2) and option-only baselines."""

from collections.abc import Sequence
from dataclasses import replace
from string import ascii_lowercase

import numpy as np
from scipy.stats import bootstrap

from tomdemo.backends.endpoint import EndpointError
from tomdemo.backends.judges import Judge
from tomdemo.evaluation.judging import judge_replies
from tomdemo.evaluation.metrics import estimate_accuracy
from tomdemo.evaluation.option_baselines import predict_from_options, select_longest_option
from tomdemo.inference.transcripts import Floats
from tomdemo.parsing.query import infer_task
from tomdemo.progress import Progress, iterate_with_progress
from tomdemo.records.steering import TASKS, Steering
from tomdemo.records.video_report import QuestionChoices, Row, VideoBenchmark, VideoReport
from tomdemo.steering.calibration import Calibration
from tomdemo.steering.context_cache import VideoContextCache
from tomdemo.steering.inference import resolve_steering, stream_reply
from tomdemo.steering.intervention import (
    build_head_edit,
    compute_steered_scores,
    score_options_with_probes,
    select_heads,
)
from tomdemo.steering.labelled_cases import LabelledCase, compute_digest
from tomdemo.views.video_formatting import MODE_NAMES

UNSTEERED = "Unsteered"
RESAMPLE_COUNT = 2000


def evaluate_video(
    cases: Sequence[LabelledCase],
    calibration_cases: Sequence[LabelledCase],
    benchmark: VideoBenchmark,
    calibration: Calibration,
    cache: VideoContextCache,
    judges: Sequence[Judge],
    progress: Progress,
) -> VideoReport:
    """Score `cases`. `calibration_cases` is empty for a saved calibration. The caller sets the report's `source`."""
    fit = calibration.fit
    shape = (cache.model.layer_count, cache.model.head_count)
    steerings = {
        mode: resolve_steering(benchmark.settings.model_copy(update={"mode": mode}), calibration, shape, True)
        for mode in calibration.card.chosen
    }
    has_visual = fit.visual is not None and any(case.scene.clip for case in cases)
    variants = {
        f"{MODE_NAMES[mode]}{name}": row
        for mode, steering in steerings.items()
        for name, row in _build_ablations(steering, has_visual).items()
    }
    has_narrated_video = any(case.scene.clip and case.scene.story for case in cases)
    baseline_name = (
        "No video, with any narration that accompanies one" if has_narrated_video else "No video or narration"
    )
    choices = []
    for (case, case_progress), option_prediction in zip(
        iterate_with_progress(cases, "Question", progress), predict_from_options(calibration_cases, cases), strict=True
    ):
        activations = case.build_activations(cache, case_progress)
        task = fit.resolve_task(benchmark.settings.task or infer_task(case.question))  # The label must not leak.
        steered = compute_steered_scores(fit, task, activations, list(variants.values())).argmax(1)
        probe_heads, _ = select_heads(fit, task, activations, steerings["routed"].model_copy(update={"parts": "tom"}))
        predictions = {
            UNSTEERED: activations.unsteered_scores.argmax(),
            **dict(zip(variants, steered, strict=True)),
            "Routed probes alone": score_options_with_probes(fit, task, activations, probe_heads).argmax(),
            "Unsteered, mean of two orders": activations.order_averaged_scores.argmax(),
            baseline_name: activations.baseline_scores.argmax(),
            "Options only, by word counts": option_prediction,
            "Longest option": select_longest_option(case),
        }
        replies = {}
        if judges:
            open_activations = replace(activations, options=())
            edits = {
                UNSTEERED: None,
                MODE_NAMES["paper"]: build_head_edit(fit, task, open_activations, [steerings["paper"]]),
            }
            replies = {name: stream_reply(open_activations, edit, name, case_progress) for name, edit in edits.items()}
        chosen = {name: ascii_lowercase[int(index)] for name, index in predictions.items()}
        answer = ascii_lowercase[case.answer]
        choices.append(
            QuestionChoices(
                id=case.id,
                task=case.task,
                group=case.group,
                answer=answer,
                chosen=chosen,
                replies=replies,
                scene=case.scene,
                question=case.question,
                options=case.options,
            )
        )
    calibration_groups = set(calibration.card.groups)
    notes = []
    judgements = []
    if overlap_count := sum(compute_digest(case.group) in calibration_groups for case in cases):
        notes.append(f"{overlap_count} questions are from groups that the calibration saw, so this is no test of it.")
    try:
        for name in choices[0].replies:
            judgements.append(
                judge_replies(name, cases, [choice.replies[name] for choice in choices], judges, progress)
            )
    except EndpointError as error:
        notes.append(f"Judging did not finish; the open answers are saved with this report. {error}")
    return VideoReport(
        source="",
        benchmark=benchmark,
        model=cache.model.info,
        calibration=calibration.card,
        choices=tuple(choices),
        rows=tuple(_build_row(name, choices) for name in choices[0].chosen),
        judged=tuple(judgements),
        notes=tuple(notes),
    )


def _build_ablations(steering: Steering, has_visual: bool) -> dict[str, Steering]:
    """Return `steering` and its ablations, keyed by label suffix. Duplicates of it are omitted unless α = 0."""
    changes: dict[str, dict[str, object]] = {"": {}}
    if has_visual:
        changes |= {
            ", δV and δT": {"parts": "both"},
            ", without δV": {"parts": "tom"},
            ", without δT": {"parts": "visual"},
            ", δV from noise": {"parts": "both", "from_noise": True},
        }
    changes |= {", random direction": {"random": True}, ", −α": {"alpha": -steering.alpha}}
    variants = {name: steering.model_copy(update=change) for name, change in changes.items()}
    return {name: row for name, row in variants.items() if not name or row != steering or not steering.alpha}


def _build_row(name: str, choices: Sequence[QuestionChoices]) -> Row:
    is_correct = np.array([choice.chosen[name] == choice.answer for choice in choices])
    tasks = np.array([choice.task for choice in choices])
    by_task = {
        task: estimate_accuracy(int(is_correct[tasks == task].sum()), int((tasks == task).sum()))
        for task in TASKS
        if task in tasks
    }
    return Row(
        name=name,
        overall=estimate_accuracy(int(is_correct.sum()), len(choices)),
        by_task=by_task,
        gain=None if name == UNSTEERED else estimate_gain(name, choices),
    )


def estimate_gain(name: str, choices: Sequence[QuestionChoices]) -> tuple[float, float, float]:
    """Return row `name`'s accuracy minus the unsteered accuracy, then its 95% percentile bootstrap bounds by group."""

    def compute_gain(differences: Floats, sizes: Floats, axis: int = -1) -> Floats:
        return np.asarray(differences.sum(axis) / sizes.sum(axis))

    differences = [
        (choice.chosen[name] == choice.answer) - (choice.chosen[UNSTEERED] == choice.answer) for choice in choices
    ]
    _, group_indices = np.unique([choice.group for choice in choices], return_inverse=True)
    group_differences = np.bincount(group_indices, differences)
    group_sizes = np.bincount(group_indices).astype(float)
    gain = sum(differences) / len(differences)
    if len(group_sizes) == 1:  # `bootstrap` requires two observations.
        return gain, gain, gain
    result = bootstrap(
        (group_differences, group_sizes),
        compute_gain,
        n_resamples=RESAMPLE_COUNT,
        paired=True,
        method="percentile",
        rng=0,
    )
    low, high = result.confidence_interval
    return gain, float(low), float(high)
