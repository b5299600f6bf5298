"""Calibrating VisionToM for a frozen backbone.

1. Hold out a quarter of the groups for validation.
2. On the rest, record head outputs for correct and incorrect answers, and for clean, noisy and attacked frames.
3. Fit a probe for each head, and clusters and encoders for the most accurate heads.
4. Select K and α by steering the validation cases.
"""

import shutil
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from string import ascii_lowercase

import torch
from torch import Tensor

from tomdemo.errors import RefusalError
from tomdemo.files import write_atomically
from tomdemo.progress import Progress, iterate_with_progress
from tomdemo.records.steering import CARD_FILENAME, TASKS, AttackCounts, CalibrationCard, CalibrationSettings, Task
from tomdemo.steering.answer_encoders import AnswerEncoders, AnswerExample, fit_answer_encoders
from tomdemo.steering.calibration import Fit, TaskFit, VisualFit, save_fit
from tomdemo.steering.context_cache import VideoContextCache
from tomdemo.steering.encoders import fit_encoders
from tomdemo.steering.gradients import compute_letter_gradients, compute_option_gradient
from tomdemo.steering.labelled_cases import LabelledCase, compute_digest, split_cases
from tomdemo.steering.probes import fit_probes
from tomdemo.training.activation_recorder import ActivationRecorder, Tensors
from tomdemo.training.calibration_sweep import list_head_counts, search_steering_grid
from tomdemo.views.calibration_card import format_calibration_readme

VALIDATION_FRACTION = 0.25
MIN_GROUP_COUNT = 4
GRADIENT_CASE_COUNT = 12
LIKELIHOOD_WEIGHT = 0.15
"""Logits of routed offset per nat of an option's likelihood gain."""
UNFINISHED_DIRECTORY_NAME = "unfinished"
"""The subdirectory that holds recorded activations until the calibration is complete."""


def validate_calibration_inputs(cases: Sequence[LabelledCase], output_directory: Path) -> None:
    """Raise RefusalError for too few groups, or a non-empty `output_directory` with no calibration to resume."""
    if (
        output_directory.exists()
        and not (output_directory / UNFINISHED_DIRECTORY_NAME).is_dir()
        and (not output_directory.is_dir() or any(output_directory.iterdir()))
    ):
        raise RefusalError(
            f"{output_directory} is not an empty directory and has no calibration to resume. Choose another."
        )
    validate_group_count(cases)


def validate_group_count(cases: Sequence[LabelledCase]) -> None:
    group_count = len({case.group for case in cases})
    if group_count < MIN_GROUP_COUNT:
        raise RefusalError(
            f"Calibration needs cases from {MIN_GROUP_COUNT} groups or more, and these are from {group_count}."
        )


def fit_calibration(
    cases: Sequence[LabelledCase],
    source: str,
    skipped: Sequence[str],
    settings: CalibrationSettings,
    cache: VideoContextCache,
    output_directory: Path,
    progress: Progress,
) -> CalibrationCard:
    """Write a calibration to `output_directory`, reusing any activations that an interrupted call recorded there."""
    settings = settings.model_copy(
        update={"heads": min(settings.heads, cache.model.layer_count * cache.model.head_count)}
    )
    (output_directory / UNFINISHED_DIRECTORY_NAME).mkdir(parents=True, exist_ok=True)
    recorder = ActivationRecorder(cache, settings, output_directory / UNFINISHED_DIRECTORY_NAME)
    validation_cases, training_cases = split_cases(cases, VALIDATION_FRACTION, settings.seed)
    if not validation_cases:
        validation_cases, training_cases = split_cases(cases, 0.5, settings.seed)
    rotated_cases = [case.rotate_options() for case in training_cases]
    answer_records = [
        recorder.record_answer_pairs(case, case_progress)
        for case, case_progress in iterate_with_progress(rotated_cases, "Reading case", progress)
    ]
    video_cases = _select_one_case_per_video(training_cases)[: settings.attacked_videos]
    video_cases = video_cases if len({case.group for case in video_cases}) > 1 else []
    frame_records = [
        recorder.record_frame_pairs(case, case_progress)
        for case, case_progress in iterate_with_progress(video_cases, "Attacking video", progress)
    ]
    gradient_cases = sorted(training_cases, key=lambda case: case.digest)[:GRADIENT_CASE_COUNT]
    letter_gradients, spread, option_gradient = _measure_gradients(gradient_cases, cache, progress)
    fit = Fit(
        _fit_tasks(rotated_cases, answer_records, settings, progress),
        _fit_visual(video_cases, frame_records) if frame_records else None,
        letter_gradients,
        spread,
        torch.tensor(LIKELIHOOD_WEIGHT),
    )
    encoders = _fit_one_pass(fit, rotated_cases, answer_records, option_gradient, settings, progress)
    fit = replace(fit, answer_encoders=encoders)
    grid_search = search_steering_grid(fit, validation_cases, settings, cache, progress)
    attack_counts = None
    if frame_records:
        clean, noisy, attacked = torch.stack([record["right"] for record in frame_records]).sum(0).tolist()
        attack_counts = AttackCounts(cases=len(frame_records), clean=clean, noisy=noisy, attacked=attacked)
    card = CalibrationCard(
        source=source,
        settings=settings,
        backbone=cache.model.info,
        fingerprint=cache.model.fingerprint,
        cases=Counter(case.task for case in cases),
        with_video=sum(case.scene.clip is not None for case in cases),
        groups=tuple(sorted({compute_digest(case.group) for case in cases})),
        validation_cases=len(validation_cases),
        unsteered=grid_search.unsteered_accuracy,
        chosen=grid_search.selected,
        sweeps=grid_search.sweeps,
        attack=attack_counts,
        skipped=tuple(skipped),
    )
    save_fit(fit, output_directory)
    write_atomically(output_directory / "README.md", format_calibration_readme(card).encode())
    write_atomically(output_directory / CARD_FILENAME, card.model_dump_json().encode() + b"\n")
    shutil.rmtree(output_directory / UNFINISHED_DIRECTORY_NAME)
    return card


def _select_one_case_per_video(cases: Sequence[LabelledCase]) -> list[LabelledCase]:
    shuffled = sorted(cases, key=lambda case: case.digest)
    return list({case.scene.clip: case for case in shuffled if case.scene.clip}.values())


def _fit_tasks(
    cases: Sequence[LabelledCase], answer_records: Sequence[Tensors], settings: CalibrationSettings, progress: Progress
) -> dict[Task, TaskFit]:
    """Paper probes are fitted per task. The others are fitted on all tasks at once, and ranked by task."""
    rows = [(case, option) for case in cases for option in range(len(case.options))]
    is_positive = torch.tensor([option == case.answer for case, option in rows])
    groups = [case.group for case, _ in rows]
    correct_rows = torch.tensor([row - option + case.answer for row, (case, option) in enumerate(rows)])
    # Held-out accuracy needs two groups. A task with fewer falls back to another task's heads.
    tasks = [task for task in TASKS if len({case.group for case in cases if case.task == task}) > 1]
    if not tasks:
        raise RefusalError("Calibration needs more cases: no task has two groups outside the validation split.")
    masks = [torch.tensor([case.task == task for case, _ in rows]) for task in tasks]
    progress("Fitting a probe for each head")
    routed, one_pass = (
        fit_probes(torch.cat([record[name] for record in answer_records]), is_positive, groups, masks)
        for name in ("evidence", "options")
    )
    replies = torch.cat([record["replies"] for record in answer_records])
    fits = {}
    for task, mask, routed_probes, one_pass_probes in zip(tasks, masks, routed, one_pass, strict=True):
        progress(f"Fitting the {task} probes")
        task_labels = is_positive[mask]
        is_distractor = mask & ~is_positive
        task_groups = [case.group for case, _ in rows if case.task == task]
        (paper_probes,) = fit_probes(replies[mask], task_labels, task_groups, [torch.ones_like(task_labels)])
        encoders, labels = fit_encoders(
            replies[is_distractor].float(),
            replies[correct_rows[is_distractor]].float(),
            paper_probes.select_top_heads(settings.heads),
            settings.encoder_steps,
            settings.seed,
            progress,
        )
        clusters = torch.full((len(labels), len(task_labels)), -1)
        clusters[:, ~task_labels] = labels
        fits[task] = TaskFit(routed_probes, paper_probes, encoders, clusters[:, paper_probes.sampled], one_pass_probes)
    return fits


def _fit_one_pass(
    fit: Fit,
    cases: Sequence[LabelledCase],
    answer_records: Sequence[Tensors],
    option_gradient: Tensor,
    settings: CalibrationSettings,
    progress: Progress,
) -> AnswerEncoders:
    probes = [fit.tasks[fit.resolve_task(case.task)].get_probes("one-pass") for case in cases]
    examples = [
        AnswerExample(record["options"], record["scores"], case.answer, case_probes.select_top_heads(settings.heads))
        for case, record, case_probes in zip(cases, answer_records, probes, strict=True)
    ]
    head_counts = list_head_counts(settings)
    # The tasks' probes share their weights.
    return fit_answer_encoders(
        examples, probes[0], option_gradient, head_counts, settings.encoder_steps, settings.seed, progress
    )


def _fit_visual(cases: Sequence[LabelledCase], frame_records: Sequence[Tensors]) -> VisualFit:
    clean, noisy, attacked = torch.stack([record["heads"] for record in frame_records], 1)
    is_positive = torch.arange(2 * len(cases)) < len(cases)
    groups = [case.group for case in cases] * 2
    attack_probes, noise_probes = (
        fit_probes(torch.cat([clean, perturbed]), is_positive, groups, [torch.ones_like(is_positive)])[0]
        for perturbed in (attacked, noisy)
    )
    return VisualFit(attack_probes, (clean - attacked).mean(0), noise_probes, (clean - noisy).mean(0))


def _measure_gradients(
    cases: Sequence[LabelledCase], cache: VideoContextCache, progress: Progress
) -> tuple[Tensor, Tensor, Tensor]:
    """Return `Fit.letters`, `Fit.spread` and the mean of `compute_option_gradient`."""
    gradients = []
    option_gradients = []
    outputs = []
    for case, case_progress in iterate_with_progress(cases, "Finding the letters' directions, case", progress):
        activations = case.build_activations(cache, case_progress)
        gradients.append(compute_letter_gradients(activations, ascii_lowercase))
        option_gradients.append(compute_option_gradient(activations))
        outputs.append(activations.last_token_activations)
    spread = torch.stack(outputs).var(0).mean(-1).sqrt().clamp(min=1e-4)
    return torch.stack(gradients).mean(0), spread, torch.stack(option_gradients).mean(0)
