"""A calibration: its tensors in one safetensors file, and a card that identifies the backbone.

The field names of `Fit` and of the dataclasses in it are the keys of that file.
"""

import hashlib
from dataclasses import dataclass, fields
from pathlib import Path

import torch
from safetensors import SafetensorError
from safetensors.torch import load, save_file
from torch import Tensor

from tomdemo.backends.video_model import VideoModel
from tomdemo.errors import ModelUnavailableError
from tomdemo.records.steering import TASKS, CalibrationCard, Mode, Task
from tomdemo.steering.answer_encoders import AnswerEncoders
from tomdemo.steering.encoders import Encoders
from tomdemo.steering.probes import Probes

TENSOR_FILENAME = "calibration.safetensors"


@dataclass(frozen=True)
class TaskFit:
    """`routed` probes classify a reply's `evidence`, `paper` probes its `reply_activations`, and `one_pass` probes
    the `option_activations`. A version 1 calibration has no `one_pass`.
    """

    routed: Probes
    paper: Probes
    encoders: Encoders
    clusters: Tensor  # [selected head, point of `paper`]: cluster labels, -1 for correct answers
    one_pass: Probes | None = None

    def get_probes(self, mode: Mode) -> Probes:
        probes = {"routed": self.routed, "one-pass": self.one_pass, "paper": self.paper}[mode]
        assert probes is not None
        return probes


@dataclass(frozen=True)
class VisualFit:
    """The directions are δV [head, size]: the mean of clean minus attacked, or minus noisy, activations."""

    probes: Probes
    direction: Tensor
    noise_probes: Probes
    noise_direction: Tensor


@dataclass(frozen=True)
class Fit:
    """`letters` [letter, head, size] is the mean gradient of each letter's score at the prompt's last token.

    A version 1 calibration has no `likelihood_weight` or `answer_encoders`.
    """

    tasks: dict[Task, TaskFit]
    visual: VisualFit | None
    letters: Tensor
    spread: Tensor  # [head]: the RMS standard deviation of the head's output at that token
    likelihood_weight: Tensor | None = None  # []
    answer_encoders: AnswerEncoders | None = None

    def resolve_task(self, task: Task) -> Task:
        """Return `task`, or the first fitted task as a fallback if `task` had no cases."""
        return task if task in self.tasks else next(iter(self.tasks))


@dataclass(frozen=True)
class Calibration:
    name: str
    digest: str
    card: CalibrationCard
    fit: Fit


def save_fit(fit: Fit, directory: Path) -> None:
    """Write `fit` under dotted keys. Floating-point tensors with two or more dimensions are stored as bfloat16."""
    save_file(_flatten_tensors(fit, ""), directory / TENSOR_FILENAME)


def _flatten_tensors(value: object, prefix: str) -> dict[str, Tensor]:
    if value is None:
        return {}
    if isinstance(value, Tensor):
        stored = value.bfloat16() if value.is_floating_point() and value.dim() > 1 else value
        return {prefix.removesuffix("."): stored.contiguous().clone()}
    tensors: dict[str, Tensor] = {}
    for name, child in (value if isinstance(value, dict) else vars(value)).items():
        tensors |= _flatten_tensors(child, f"{prefix}{name}.")
    return tensors


def load_fit(data: bytes) -> Fit:
    """Deserialise the contents of a file that `save_fit` wrote. Raise KeyError if a tensor is missing."""
    tensors = {name: value.float() if value.dtype == torch.bfloat16 else value for name, value in load(data).items()}

    def load_fields[Component: (Probes, Encoders, AnswerEncoders)](
        component_type: type[Component], prefix: str
    ) -> Component:
        return component_type(*(tensors[f"{prefix}.{field.name}"] for field in fields(component_type)))

    def load_task_fit(prefix: str) -> TaskFit:
        return TaskFit(
            routed=load_fields(Probes, f"{prefix}.routed"),
            paper=load_fields(Probes, f"{prefix}.paper"),
            encoders=load_fields(Encoders, f"{prefix}.encoders"),
            clusters=tensors[f"{prefix}.clusters"],
            one_pass=load_fields(Probes, f"{prefix}.one_pass") if answer_encoders else None,
        )

    answer_encoders = load_fields(AnswerEncoders, "answer_encoders") if "answer_encoders.head" in tensors else None
    visual = None
    if "visual.direction" in tensors:
        visual = VisualFit(
            probes=load_fields(Probes, "visual.probes"),
            direction=tensors["visual.direction"],
            noise_probes=load_fields(Probes, "visual.noise_probes"),
            noise_direction=tensors["visual.noise_direction"],
        )
    tasks = {task: load_task_fit(f"tasks.{task}") for task in TASKS if f"tasks.{task}.clusters" in tensors}
    return Fit(tasks, visual, tensors["letters"], tensors["spread"], tensors.get("likelihood_weight"), answer_encoders)


def load_calibration(directory: Path, card: CalibrationCard, model: VideoModel) -> Calibration:
    """Raise ModelUnavailableError if `card` is for other weights than `model`'s, or the tensor file is unreadable."""
    if card.fingerprint != model.fingerprint:
        raise ModelUnavailableError(
            f"The calibration {directory.name} is for {card.backbone.name} at revision {card.backbone.revision[:8]}. "
            f"It cannot steer {model.info.name} at {model.info.revision[:8]}, whose weights differ. "
            "Run `tomdemo calibrate` for this model."
        )
    try:
        data = (directory / TENSOR_FILENAME).read_bytes()
        return Calibration(directory.name, hashlib.sha256(data).hexdigest()[:12], card, load_fit(data))
    except OSError, KeyError, SafetensorError:
        raise ModelUnavailableError(
            f"The calibration in {directory} is damaged: {TENSOR_FILENAME} cannot be read."
        ) from None
