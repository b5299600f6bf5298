"""What a preset needs of this machine, and how it scored here."""

from tomdemo.records.base import Record
from tomdemo.records.report import AccuracyEstimate


class PresetRequirements(Record):
    """`model_names` omit a reader or perceiver that exceeds the budget, since the default ones would replace it.

    `memory_bytes` is for the large model with the largest of the others.
    """

    model_names: tuple[str, ...]
    memory_bytes: int
    budget_bytes: int
    download_bytes: int


class PresetScore(Record):
    label: str
    accuracy: AccuracyEstimate
    seconds_per_question: float


class PresetScores(Record):
    """`release` and `preset` identify the code and the models that were scored."""

    release: str
    preset: dict[str, str | list[str] | None]
    scores: tuple[PresetScore, ...]


class PresetOffer(Record):
    """`refusal` is the reason why the preset cannot be used. `scores` is empty until it has been scored here."""

    name: str
    is_current: bool
    requirements: PresetRequirements | None
    refusal: str | None
    scores: tuple[PresetScore, ...]
