"""A video model's answer to a question about a clip or a narration."""

import math
from typing import Literal

from pydantic import Field

from tomdemo.records.base import MediaName, ModelInfo, Record, list_ambiguity_notes
from tomdemo.records.case import Option
from tomdemo.records.steering import AttackSettings, Head, Mode, OffsetTerm, Parts, Steering, Sweep, Task

Window = Literal["all", "30s", "5s", "frame"]
WINDOW_SECONDS: dict[Window, float] = {"all": float("inf"), "30s": 30, "5s": 5, "frame": 0}
Control = Literal["shuffled", "reversed", "reordered", "random"]
OcclusionUnit = Literal["frames", "regions"]
REGION_GRID_SIZE = 3
"""The number of rows, and of columns, into which a frame is divided for occlusion."""
Reference = Literal["visual", "paper"]
"""The steerings that an answer is compared with: δV alone and the `paper` mode, at that mode's calibrated K and α."""
Probabilities = dict[str, float]
"""Probabilities by letter."""
NO_STEERING = "none"
STEERING_FIELDS = {"alpha", "heads", "parts", "only", "silenced"}
DEFAULT_FRAME_COUNT = 8


class Clip(Record):
    """An imported video, or a window of one that begins at `start`. `file` is its name in the media directory."""

    file: MediaName
    seconds: float
    start: float = 0
    warnings: tuple[str, ...] = ()

    @property
    def timestamps_filename(self) -> str:
        """The name of the sidecar file that lists each frame's time in the source, one per line."""
        return f"{self.file.removesuffix('.mp4')}.times"


class Frame(Record):
    """`time` is in the source video, and `at` in the imported one. With no `at`, the two times are equal."""

    file: MediaName
    time: float
    at: float | None = None

    @property
    def clip_time(self) -> float:
        return self.time if self.at is None else self.at


class Scene(Record):
    """The model's context for a question: frames, lines of text, or both. `remarks` are warnings for the user."""

    clip: Clip | None = None
    frames: tuple[Frame, ...] = ()
    story: str = ""
    remarks: tuple[str, ...] = ()

    def subsample_frames(self, max_frame_count: int) -> Scene:
        """Return the scene with at most `max_frame_count` evenly strided frames, including the last."""
        return self.model_copy(update={"frames": self.frames[:: -math.ceil(len(self.frames) / max_frame_count)][::-1]})


class Viewing(Record):
    """Frame sampling: `frames` frames from the `context` that ends at `moment`, by default the end."""

    moment: float | None = Field(None, ge=0)
    context: Window = "all"
    frames: int = Field(DEFAULT_FRAME_COUNT, ge=1, le=64)


class VideoSettings(Record):
    """A None field is taken from the question (`task`), the defaults (`model`, `steering`) or the calibration.

    `steering` names a calibration, by directory or name, or is "none". `only` and `silenced` are as in `Steering`.
    With `perception` off, the planner takes a case's text alone, and its video is only played. `perceiver` names the
    model that yields the planner's events, as a video model or as MODEL@URL. By default the preset selects it.
    """

    model: str | None = None
    viewing: Viewing = Viewing()
    task: Task | None = None
    steering: str | None = None
    mode: Mode = "routed"
    alpha: float | None = Field(None, ge=-20, le=20)
    heads: int | None = Field(None, ge=1)
    parts: Parts | None = None
    only: Head | None = None
    silenced: Head | None = None
    perception: bool = True
    perceiver: str | None = None


class SteeredAnswer(Record):
    """The answer under `steering`. `tom_heads` and `visual_heads` are the ones that were changed.

    `task` is the calibration's task that was used, and `atlas` names a `HeadProjections` in the media directory.
    `offsets` are the terms of routed steering, in logits by letter at α = 1. `silenced_only` is the answer with the
    silenced head and no steering, and `without_visual` the answer with δT and no δV. Each is empty if inapplicable.
    All of these are the model's own; `temperature` applies only in `VideoAnswer.get_calibrated_probabilities`.
    """

    calibration: str
    digest: str
    task: Task
    steering: Steering
    most_heads: int
    tom_heads: tuple[Head, ...]
    visual_heads: tuple[Head, ...]
    probabilities: Probabilities = {}
    text: str | None = None
    probe_accuracy: dict[str, list[list[float]]]  # by "visual" or task: [layer][head]
    sweeps: tuple[Sweep, ...]
    atlas: MediaName
    offsets: dict[OffsetTerm, dict[str, float]] = {}
    silenced_only: Probabilities = {}
    without_visual: Probabilities = {}
    references: dict[Reference, Probabilities] = {}
    temperature: float = 1.0


class Variant(Record):
    """The probabilities under a control condition, keyed by the original options' letters."""

    unsteered: Probabilities
    steered: Probabilities | None

    def get_probabilities(self) -> Probabilities:
        return self.steered or self.unsteered


class Attack(Record):
    """The same frames clean, with Gaussian noise, and attacked to lower the score of the option `target`."""

    settings: AttackSettings
    target: str
    frames: dict[Literal["clean", "noisy", "attacked"], tuple[Frame, ...]]
    answers: dict[Literal["clean", "noisy", "attacked"], Variant]


class VideoAnswer(Record):
    """With no `options` the question is open, and `text` is the unsteered reply.

    `head_effects` [layer][head] is the decrease in the unsteered top option's log odds when that head is ablated.
    `without_video` omits the narration instead if there is no video. `story` is the text that
    the model read before the question, and `trace` names a `HeadTrace` in the media directory.
    `occlusions` has the answer without each frame, and with each region masked in row-major order.
    """

    kind: Literal["video"] = "video"
    question: str
    options: tuple[Option, ...]
    clip: Clip | None
    frames: tuple[Frame, ...]
    model: ModelInfo
    prompt: str
    unsteered: Probabilities
    without_video: Probabilities
    head_effects: list[list[float]]
    settings: VideoSettings = VideoSettings()
    story: str = ""
    remarks: tuple[str, ...] = ()
    task: Task | None = None
    text: str | None = None
    steered: SteeredAnswer | None = None
    trace: MediaName | None = None
    controls: dict[Control, Variant] = {}
    occlusions: dict[OcclusionUnit, tuple[Variant, ...]] = {}
    attack: Attack | None = None
    notes: tuple[str, ...] = ()

    def get_probabilities(self) -> Probabilities:
        return self.steered.probabilities if self.steered else self.unsteered

    def get_calibrated_probabilities(self) -> Probabilities:
        """Return the answer that is reported: the model's probabilities, with the logits divided by the temperature."""
        if self.steered is None or self.steered.temperature == 1:
            return self.get_probabilities()
        weights = {
            letter: value ** (1 / self.steered.temperature) for letter, value in self.steered.probabilities.items()
        }
        return {letter: weight / sum(weights.values()) for letter, weight in weights.items()}

    def supports_control(self, control: Control) -> bool:
        if control in ("shuffled", "reversed"):
            return bool(self.options) and (len(self.frames) or len(self.story.splitlines())) > 1
        return bool(self.options) and (control != "random" or self.steered is not None)

    def supports_occlusion(self, unit: OcclusionUnit) -> bool:
        return bool(self.options) and len(self.frames) >= (2 if unit == "frames" else 1)

    @property
    def scene(self) -> Scene:
        return Scene(clip=self.clip, frames=self.frames, story=self.story, remarks=self.remarks)

    @property
    def reply(self) -> str | None:
        return self.steered.text if self.steered else self.text

    @property
    def warnings(self) -> tuple[str, ...]:
        doubts = list_ambiguity_notes(self.get_calibrated_probabilities()) if self.clip and self.options else []
        return (*doubts, *(self.clip.warnings if self.clip else ()), *self.remarks, *self.notes)
