"""Steering settings for a video model, and the settings and card of a calibration."""

from typing import Annotated, Literal, get_args

from pydantic import Field

from tomdemo.records.base import ModelInfo, Record

Task = Literal["goal", "belief", "actions"]
TASKS: tuple[Task, ...] = get_args(Task)
Mode = Literal["routed", "one-pass", "paper"]
"""`routed` scores each option outside the answering pass, and offsets its letter's logit. The others add the output of
cluster encoders, which `one-pass` trains on the answer loss and `paper` on the difference between two activations."""
MODES: tuple[Mode, ...] = get_args(Mode)
OffsetTerm = Literal["order", "probes", "likelihood"]
"""The terms whose sum is a routed logit offset."""
Parts = Literal["both", "visual", "tom"]
Head = tuple[Annotated[int, Field(ge=0)], Annotated[int, Field(ge=0)]]
"""A layer index, and a head index within that layer."""
Preset = Literal["cpu", "paper"]
CARD_FILENAME = "calibration.json"


class Steering(Record):
    """`heads` is K. `only` steers one head instead of the top K, and `silenced` ablates one.

    Two fields are for controls: `random` randomises each correction's direction and keeps its norm, and `from_noise`
    takes the visual direction from Gaussian noise instead of the attack.
    """

    mode: Mode
    alpha: float
    heads: int
    parts: Parts
    only: Head | None = None
    silenced: Head | None = None
    random: bool = False
    from_noise: bool = False


class AttackSettings(Record):
    """`bound`, `step` and `noise` (the Gaussian's σ) are in pixel values from 0 to 255."""

    steps: int = Field(3, ge=1, le=10_000)
    bound: float = Field(16, gt=0, le=255)
    step: float = Field(8, gt=0)
    noise: float = Field(16, gt=0)


class CalibrationSettings(Record):
    """`heads` is the largest K. `attacked_videos` is the number of videos for the visual fit; None means all."""

    model: str | None = None
    frames: int = Field(8, ge=1, le=64)
    heads: int = Field(32, ge=1, le=1024)
    attack: AttackSettings = AttackSettings()
    attacked_videos: int | None = Field(24, ge=0)
    attacked_frames: int = Field(2, ge=1, le=64)
    encoder_steps: int = Field(300, ge=1)
    paper_alpha: float | None = None
    """If set, the paper mode uses this α and the largest K, regardless of the validation loss."""
    seed: int = Field(0, ge=0, lt=2**32)


PRESETS: dict[Preset, CalibrationSettings] = {
    "cpu": CalibrationSettings(),
    "paper": CalibrationSettings(
        frames=24,
        heads=64,
        attack=AttackSettings(steps=300, step=1),
        attacked_videos=None,
        attacked_frames=24,
        encoder_steps=3000,
        paper_alpha=1,
    ),
}


class Sweep(Record):
    """Validation accuracy [K][α] for one mode and task."""

    mode: Mode
    task: Task
    cases: int
    heads: tuple[int, ...]
    alphas: tuple[float, ...]
    accuracy: list[list[float]]


class ValidatedSteering(Record):
    """The steering selected for a mode, and its accuracy on the validation cases."""

    steering: Steering
    accuracy: float


class AttackCounts(Record):
    """The number of attacked cases, and the number answered correctly with each kind of frames."""

    cases: int
    clean: int
    noisy: int
    attacked: int


class CalibrationCard(Record):
    """`groups` are digests of the names of the groups that the cases came from.

    Version 1 has no `one-pass` mode and no likelihood term. `video_temperature` divides the answer's logits where
    there is a video and no narration. `tomdemo calibrate` leaves it at 1.
    """

    version: Literal[1, 2] = 2
    source: str
    settings: CalibrationSettings
    backbone: ModelInfo
    fingerprint: str
    cases: dict[Task, int]
    with_video: int
    groups: tuple[str, ...]
    validation_cases: int
    unsteered: float
    chosen: dict[Mode, ValidatedSteering]
    sweeps: tuple[Sweep, ...]
    attack: AttackCounts | None
    video_temperature: float = Field(1.0, gt=0)
    skipped: tuple[str, ...] = ()
