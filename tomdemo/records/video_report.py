"""The results of running a benchmark through the video model."""

from typing import Literal

from tomdemo.records.base import ModelInfo, Record
from tomdemo.records.report import AccuracyEstimate, Part
from tomdemo.records.steering import CalibrationCard, Preset, Task
from tomdemo.records.video import Scene, VideoSettings


class VideoBenchmark(Record):
    """With no `settings.steering`, 30% of the groups calibrate under `preset` and the rest are scored.

    Two `judges` also score open-ended answers. Each is a model's name or directory, or "MODEL@URL" for an endpoint.
    """

    settings: VideoSettings = VideoSettings()
    preset: Preset = "cpu"
    part: Part = "all"
    counterbalance: bool = False
    judges: tuple[str, str] | None = None
    seed: int = 0


class QuestionChoices(Record):
    """One question, and the letter that each row of the report chose.

    `scene`, `question` and `options` are what the model read. An older report has none of them.
    """

    id: str
    task: Task
    group: str
    answer: str
    chosen: dict[str, str]
    replies: dict[str, str] = {}
    scene: Scene | None = None
    question: str = ""
    options: tuple[str, ...] = ()


class Row(Record):
    """`gain` is its accuracy minus the unsteered one, with a 95% bootstrap interval over groups."""

    name: str
    overall: AccuracyEstimate
    by_task: dict[Task, AccuracyEstimate]
    gain: tuple[float, float, float] | None = None


class JudgedScores(Record):
    """Each estimate counts only the answers on which the two judges agreed."""

    name: str
    answers: int
    true: AccuracyEstimate | None
    informative: AccuracyEstimate | None
    both: AccuracyEstimate | None


class VideoReport(Record):
    kind: Literal["video-report"] = "video-report"
    source: str
    benchmark: VideoBenchmark
    model: ModelInfo
    calibration: CalibrationCard
    choices: tuple[QuestionChoices, ...]
    rows: tuple[Row, ...]
    judged: tuple[JudgedScores, ...] = ()
    skipped: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()


class TimingComparison(Record):
    """The `seconds` that tomdemo takes for one operation, and the `other_seconds` of the baseline `against`."""

    label: str
    seconds: float
    against: str
    other_seconds: float


class VideoSpeedReport(Record):
    model: ModelInfo
    threads: int
    races: tuple[TimingComparison, ...]
    peak_gigabytes: float | None
