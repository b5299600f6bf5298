"""The code paths of the video model."""

from collections.abc import Iterator
from dataclasses import replace

import torch
from torch import Tensor, nn

from tomdemo.backends.baseline import generate_baseline_reply
from tomdemo.backends.half_weights import has_half_kernel
from tomdemo.backends.int8_weights import MIN_INPUT_SIZE, Int8Linear
from tomdemo.backends.video_model import VideoModel
from tomdemo.diagnostics.check import Check
from tomdemo.records.diagnostics import ModelSize
from tomdemo.steering.activations import QuestionActivations
from tomdemo.steering.attribution import compute_head_effects
from tomdemo.steering.gradients import compute_letter_gradients

QUESTION = "What is the person trying to do?"
OPTIONS = ("make a cup of tea", "wash the dishes", "put the shopping away", "find something to eat")
FRAME_SHAPES: dict[ModelSize, tuple[int, int, int]] = {"small": (6, 48, 80), "full": (24, 480, 854)}
"""The count, height and width of the frames."""


def generate_video_checks(model: VideoModel, is_reference: bool, size: ModelSize) -> Iterator[Check]:
    """The reference's answer is from the processor and `generate`, with no reused cache."""
    frames = _create_random_frames(*FRAME_SHAPES[size])
    times = [float(index) for index in range(len(frames))]

    def encode_question(video: Tensor) -> QuestionActivations:
        return QuestionActivations(model, model.encode_video(video, times), model.empty_context, QUESTION, OPTIONS)

    def compute_attack_gradient() -> list[Tensor]:
        input_frames = frames.float().requires_grad_()
        return list(torch.autograd.grad(encode_question(input_frames).unsteered_scores[0], input_frames))

    yield Check("attack step", compute_attack_gradient, has_gradient=True)

    activations = encode_question(frames)

    def compute_answer_logits() -> list[Tensor]:
        if is_reference:
            return [generate_baseline_reply(model, frames, times, *activations.prompt_texts)[1]]
        model.input_encoder.clear_cache()
        return [model.compute_next_logits(encode_question(frames).prompt)[0]]

    def record_calibration_case() -> list[Tensor]:
        return [replace(activations).reply_activations, compute_letter_gradients(activations, activations.letters)]

    yield Check("video answer", compute_answer_logits)
    yield Check("head map", lambda: [compute_head_effects(model, activations.prompt, activations.letters, answer=0)])
    yield Check("calibration step", record_calibration_case, has_gradient=True)
    if model.network.config.model_type == "smolvlm" and has_half_kernel():
        yield _build_int8_check(is_reference)


def _build_int8_check(is_reference: bool) -> Check:
    """The small models' layers are too narrow for int8, so this has a layer of its own."""
    torch.manual_seed(0)
    layer = nn.Linear(MIN_INPUT_SIZE, MIN_INPUT_SIZE).requires_grad_(False)
    inputs = torch.randn(64, MIN_INPUT_SIZE)
    forward = layer if is_reference else Int8Linear(layer)
    return Check("int8 layer", lambda: [forward(inputs)], is_int8=True)


def _create_random_frames(frame_count: int, height: int, width: int) -> Tensor:
    """Return smooth random uint8 frames [frame, 3, height, width]."""
    low_resolution_frames = torch.rand(frame_count, 3, 9, 16, generator=torch.Generator().manual_seed(0))
    return (20 + 215 * torch.nn.functional.interpolate(low_resolution_frames, (height, width), mode="bilinear")).byte()
