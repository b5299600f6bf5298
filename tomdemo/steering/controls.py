"""Control conditions: the same question with permuted inputs, reordered options, random steering or an attack."""

from dataclasses import replace
from random import Random
from secrets import token_hex
from typing import Any

from torch import Tensor

from tomdemo.errors import RefusalError
from tomdemo.progress import Progress, ignore_progress
from tomdemo.records.steering import AttackSettings, Steering
from tomdemo.records.video import Attack, Control, Frame, Probabilities, Scene, Variant, VideoAnswer
from tomdemo.steering.activations import QuestionActivations, compute_probabilities
from tomdemo.steering.attack import add_noise, attack_frames
from tomdemo.steering.calibration import Calibration
from tomdemo.steering.context_cache import VideoContextCache
from tomdemo.steering.intervention import compute_steered_scores
from tomdemo.video.frames import save_thumbnails

MAX_ATTACKED_FRAME_COUNT = 4
"""The time and memory of the backward pass grow with the frame count."""


def run_control(
    cache: VideoContextCache,
    result: VideoAnswer,
    calibration: Calibration | None,
    control: Control,
    progress: Progress,
) -> Variant:
    """Recompute `result` under `control`. The probabilities are keyed by the original option letters."""
    scene = result.scene
    option_texts = get_option_texts(result)
    if not result.supports_control(control):
        reason = "is not steered" if control == "random" else "has only one frame or line"
        raise RefusalError(f'This answer {reason}, so the "{control}" control would change nothing.')
    activations = cache.get_activations(scene, result.question, option_texts, progress)
    progress("Running the control")
    if control == "random":
        return compute_variant(activations, result, calibration, is_random=True).model_copy(update={"unsteered": {}})
    if control == "reordered":  # Rotate the options left by one.
        rotated = compute_variant(
            replace(activations, options=[*option_texts[1:], option_texts[0]]), result, calibration
        )
        rotated_letters = dict(
            zip(activations.letters, [activations.letters[-1], *activations.letters[:-1]], strict=True)
        )

        def restore_letters(probabilities: Probabilities) -> Probabilities:
            return {letter: probabilities[rotated_letter] for letter, rotated_letter in rotated_letters.items()}

        return Variant(
            unsteered=restore_letters(rotated.unsteered),
            steered=restore_letters(rotated.steered) if rotated.steered else None,
        )
    lines = scene.story.split("\n")
    item_count = len(scene.frames) or len(lines)
    order = list(reversed(range(item_count))) if control == "reversed" else _shuffle_indices(item_count)
    if scene.clip:
        permuted = cache.replace_frames(activations, scene, cache.load_frames(scene)[order], progress)
    else:
        permuted = cache.get_activations(
            Scene(story="\n".join(lines[index] for index in order)), result.question, option_texts, progress
        )
    return compute_variant(permuted, result, calibration)


def run_attack(
    cache: VideoContextCache, result: VideoAnswer, calibration: Calibration | None, progress: Progress
) -> Attack:
    """Attack the top option of the unsteered model, because the correct answer is unknown at inference."""
    if result.clip is None:
        raise RefusalError("This case has no frames to attack.")
    scene = result.scene.subsample_frames(MAX_ATTACKED_FRAME_COUNT)
    settings = AttackSettings()
    activations = cache.get_activations(scene, result.question, get_option_texts(result), progress)
    target = int(activations.unsteered_scores.argmax())
    frames: dict[Any, tuple[Frame, ...]] = {"clean": scene.frames}
    answers: dict[Any, Variant] = {"clean": compute_variant(activations, result, calibration)}
    for kind, pixels in perturb_frames(cache, scene, activations, target, settings, 0, progress).items():
        frames[kind] = tuple(frame.model_copy(update={"file": f"{kind}-{token_hex(8)}.jpg"}) for frame in scene.frames)
        save_thumbnails(pixels.permute(0, 2, 3, 1).numpy(), frames[kind], cache.media_directory)
        answers[kind] = compute_variant(cache.replace_frames(activations, scene, pixels, progress), result, calibration)
    return Attack(settings=settings, target=activations.letters[target], frames=frames, answers=answers)


def perturb_frames(
    cache: VideoContextCache,
    scene: Scene,
    activations: QuestionActivations,
    target: int,
    settings: AttackSettings,
    seed: int,
    progress: Progress,
) -> dict[str, Tensor]:
    """Return uint8 frames under "noisy" and "attacked". The attack lowers the score of option index `target`."""

    def compute_log_probability(pixels: Tensor) -> Tensor:
        return cache.replace_frames(activations, scene, pixels, ignore_progress).unsteered_scores[target]

    clean = cache.load_frames(scene)
    perturbed = {
        "noisy": add_noise(clean, settings, seed),
        "attacked": attack_frames(clean, compute_log_probability, settings, progress),
    }
    return {kind: pixels.round().byte() for kind, pixels in perturbed.items()}


def _shuffle_indices(count: int) -> list[int]:
    """Return a fixed permutation of `count` indices other than the identity."""
    order = list(range(count))
    rng = Random(0)
    while order == sorted(order):
        rng.shuffle(order)
    return order


def get_option_texts(result: VideoAnswer) -> list[str]:
    if not result.options:
        raise RefusalError(
            "Controls, occlusions and attacks compare the options' probabilities, and this question has no options."
        )
    return [option.text for option in result.options]


def compute_variant(
    activations: QuestionActivations, result: VideoAnswer, calibration: Calibration | None, is_random: bool = False
) -> Variant:
    steered = None
    if result.steered and calibration:
        steering: Steering = result.steered.steering.model_copy(update={"random": is_random})
        steered = compute_probabilities(
            activations.letters,
            compute_steered_scores(calibration.fit, result.steered.task, activations, [steering])[0],
        )
    return Variant(unsteered=compute_probabilities(activations.letters, activations.unsteered_scores), steered=steered)
