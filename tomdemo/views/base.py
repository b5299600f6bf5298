"""The types that the views of all results share."""

from collections.abc import Callable
from typing import NotRequired, TypedDict

from tomdemo.views.charts import Chart

MediaUrl = Callable[[str], str]
"""Maps the name of a media file to its URL."""


class OptionView(TypedDict):
    """`percentage` is `probability` as text."""

    letter: str
    text: str
    colour: str
    probability: float
    percentage: str


class StepView(TypedDict):
    """`line` is the index of the source line. `caption` says what happens, and `effect` what is inferred from it.

    `probabilities` are by option, after the step, and `percentages` are their text.
    `playerTime` is set for a step that is a frame, in seconds on the imported video's clock.
    """

    label: str
    line: int | None
    caption: str
    effect: str
    probabilities: list[float]
    percentages: list[str]
    playerTime: float | None


class ResultView(TypedDict):
    """The base of each result's view. `--chart` numbers a view's charts in the insertion order of its fields."""

    question: str
    method: str


class RunView(ResultView):
    """A run's own fields, merged with all fields of its result's view. `methods` is the methods paragraph.

    The optional fields are those of `PlanView` and `VideoAnswerView` that a comparison reads.
    """

    id: str
    parent: str | None
    kind: str
    options: list[OptionView]
    answer: str | None
    warnings: list[str]
    methods: str
    explanation: NotRequired[str]
    steps: NotRequired[list[StepView]]
    posterior: NotRequired[Chart | None]
    probabilities: NotRequired[Chart | None]
