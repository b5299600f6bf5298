"""Answering a question about a scene, unsteered and steered."""

from collections.abc import Sequence
from typing import Any

from tomdemo.backends.heads import HeadEdit
from tomdemo.errors import RefusalError
from tomdemo.parsing.query import infer_task
from tomdemo.progress import Progress
from tomdemo.records.base import find_top_options, format_letters
from tomdemo.records.case import Option
from tomdemo.records.steering import Head, Steering, Task
from tomdemo.records.video import (
    STEERING_FIELDS,
    Probabilities,
    Reference,
    Scene,
    SteeredAnswer,
    VideoAnswer,
    VideoSettings,
)
from tomdemo.steering.activations import QuestionActivations, compute_probabilities
from tomdemo.steering.attribution import compute_head_effects
from tomdemo.steering.calibration import Calibration, Fit
from tomdemo.steering.context_cache import VideoContextCache
from tomdemo.steering.inspection import round_values, save_head_projections, save_head_trace
from tomdemo.steering.intervention import build_head_edit, compute_offset_terms, compute_steered_scores, select_heads

MAX_REPLY_TOKEN_COUNT = 60
REPLY_PREFIX = "The answer is"
"""The prefix of the progress message that reports the answer before the head effects are computed."""


def answer_question(
    cache: VideoContextCache,
    scene: Scene,
    question: str,
    options: tuple[Option, ...],
    settings: VideoSettings,
    calibration: Calibration | None,
    progress: Progress,
) -> VideoAnswer:
    """Return the answer, steered if there is a `calibration`. With no `options`, the reply is generated text."""
    model = cache.model
    task = settings.task or infer_task(question)
    notes = []
    steering = calibration and resolve_steering(
        settings, calibration, (model.layer_count, model.head_count), bool(options)
    )
    activations = cache.get_activations(scene, question, [option.text for option in options], progress)
    fit = calibration.fit if calibration else None
    is_one_pass = settings.mode == "one-pass"
    fitted_task = fit.resolve_task(task) if fit else task
    if fitted_task != task:
        notes.append(f"The calibration has no {task} cases, so its {fitted_task} heads are used.")

    def compute_unsteered_answer() -> VideoAnswer:
        progress("Answering")
        height, width = cache.load_frames(scene).shape[2:] if scene.clip else (1, 1)
        text, answer_prefix = activations.prompt_texts
        return VideoAnswer(
            **dict(scene),
            question=question,
            options=options,
            model=model.info,
            prompt=f"{scene.story}\n{text}".strip().join(model.split_chat_template(activations.has_video))
            + f" {answer_prefix}".rstrip(),
            unsteered=compute_probabilities(activations.letters, activations.unsteered_scores) if options else {},
            without_video=compute_probabilities(activations.letters, activations.baseline_scores) if options else {},
            text=None if options else stream_reply(activations, None, "Unsteered", progress),
            head_effects=[],
            trace=save_head_trace(activations, fit, fitted_task, is_one_pass, (height, width), cache.media_directory),
        )

    def compute_effects() -> Any:
        return round_values(
            compute_head_effects(
                model, activations.prompt, activations.letters, int(activations.unsteered_scores.argmax())
            )
        )

    key = scene, question, options, fitted_task, is_one_pass, calibration and calibration.digest
    unsteered_answer = cache.get_or_compute(
        key, compute_unsteered_answer, lambda cached: cache.has_files(scene, cached.trace)
    )
    steered = (
        _compute_steered_answer(cache, activations, calibration, fitted_task, steering, progress)
        if calibration and steering
        else None
    )
    if calibration and steered and scene.clip and not scene.story:
        steered = steered.model_copy(update={"temperature": calibration.card.video_temperature})
    result = unsteered_answer.model_copy(
        update={"settings": settings, "task": task, "steered": steered, "notes": tuple(notes)}
    )
    if not options:
        return result
    progress(
        f"{REPLY_PREFIX} {format_letters(find_top_options(result.get_probabilities()))}. "
        "Silencing each attention head in turn"
    )
    if calibration and steered:
        references = cache.get_or_compute(
            ("references", scene, question, options, fitted_task, calibration.digest),
            lambda: _compute_references(activations, calibration, fitted_task),
        )
        steered = steered.model_copy(update={"references": references})
    head_effects = cache.get_or_compute(("effects", scene, question, options), compute_effects)
    return result.model_copy(update={"head_effects": head_effects, "steered": steered})


def resolve_steering(settings: VideoSettings, calibration: Calibration, shape: Head, has_options: bool) -> Steering:
    """Fill unset `settings` from `calibration`, and validate them against `shape`: (layer count, heads per layer).

    An open question has no options to judge, so it uses the `paper` mode.
    """
    mode = settings.mode if has_options else "paper"
    if mode not in calibration.card.chosen:
        raise RefusalError(
            f"The calibration {calibration.name} is version {calibration.card.version}, which has no {mode} mode. "
            "Run `tomdemo calibrate` again to add it."
        )
    defaults = calibration.card.chosen[mode].steering
    overrides = settings.model_dump(include=STEERING_FIELDS, exclude_none=True)
    steering = defaults.model_copy(update=overrides)
    if steering.heads > (max_head_count := calibration.card.settings.heads):
        raise RefusalError(
            f"K is {steering.heads}, but the calibration {calibration.name} keeps {max_head_count} heads."
        )
    layer_count, head_count = shape
    for layer, head in filter(None, (steering.only, steering.silenced)):
        if layer >= layer_count or head >= head_count:
            raise RefusalError(
                f"There is no head {layer}.{head}: the model has {layer_count} layers of {head_count} heads."
            )
    return steering


def stream_reply(activations: QuestionActivations, edit: HeadEdit | None, label: str, progress: Progress) -> str:
    """Generate and return the reply. Each partial reply is sent to `progress`, prefixed with `label`."""
    text = ""
    for text in activations.model.generate_reply(activations.prompt, MAX_REPLY_TOKEN_COUNT, edit):
        progress(f"{label}: {text}")
    return text


def _compute_references(
    activations: QuestionActivations, calibration: Calibration, task: Task
) -> dict[Reference, Probabilities]:
    paper_steering = calibration.card.chosen["paper"].steering
    steerings: dict[Reference, Steering] = {}
    if calibration.fit.visual and activations.has_video:
        steerings["visual"] = paper_steering.model_copy(update={"parts": "visual"})
    steerings["paper"] = paper_steering
    return _compute_named_probabilities(calibration.fit, task, activations, steerings)


def _compute_named_probabilities[Name](
    fit: Fit, task: Task, activations: QuestionActivations, steerings: dict[Name, Steering]
) -> dict[Name, Probabilities]:
    scores = compute_steered_scores(fit, task, activations, list(steerings.values()))
    return {name: compute_probabilities(activations.letters, row) for name, row in zip(steerings, scores, strict=True)}


def _compute_steered_answer(
    cache: VideoContextCache,
    activations: QuestionActivations,
    calibration: Calibration,
    task: Task,
    steering: Steering,
    progress: Progress,
) -> SteeredAnswer:
    model = cache.model
    fit = calibration.fit

    def unravel_indices(indices: Sequence[int]) -> tuple[Head, ...]:
        return tuple(divmod(index, model.head_count) for index in indices)

    probes_by_name = {"visual": fit.visual.probes} if fit.visual else {}
    probes_by_name |= {name: task_fit.get_probes(steering.mode) for name, task_fit in fit.tasks.items()}
    tom_heads, visual_heads = select_heads(fit, task, activations, steering)
    probabilities = {}
    offsets = {}
    text = None
    if activations.options:
        steerings = {"all": steering}
        if steering.silenced:
            steerings["silenced"] = steering.model_copy(update={"alpha": 0})
        if steering.alpha and len(tom_heads) and len(visual_heads):
            steerings["tom"] = steering.model_copy(update={"parts": "tom"})
        probabilities = _compute_named_probabilities(fit, task, activations, steerings)
        if steering.mode == "routed" and len(tom_heads):
            offsets = {
                term: dict(zip(activations.letters, round_values(values), strict=True))
                for term, values in compute_offset_terms(fit, task, activations, tom_heads).items()
            }
    else:
        text = stream_reply(activations, build_head_edit(fit, task, activations, [steering]), "Steered", progress)
    return SteeredAnswer(
        calibration=calibration.name,
        digest=calibration.digest,
        task=task,
        steering=steering,
        most_heads=calibration.card.settings.heads,
        tom_heads=unravel_indices(tom_heads.tolist()),
        visual_heads=unravel_indices(visual_heads.tolist()),
        probabilities=probabilities.get("all", {}),
        silenced_only=probabilities.get("silenced", {}),
        without_visual=probabilities.get("tom", {}),
        offsets=offsets,
        text=text,
        probe_accuracy={
            name: round_values(probes.accuracy.reshape(model.layer_count, -1), 3)
            for name, probes in probes_by_name.items()
        },
        sweeps=tuple(sweep for sweep in calibration.card.sweeps if sweep.mode == steering.mode),
        atlas=save_head_projections(calibration, task, cache.media_directory),
    )
