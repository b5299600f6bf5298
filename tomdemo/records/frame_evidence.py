"""What the frames of a video say about each option, before any event is extracted from them.

Times are in seconds on the source's clock.
"""

from tomdemo.records.base import ModelInfo, Record
from tomdemo.records.timeline import EventVerb
from tomdemo.records.video import Frame

Motions = dict[EventVerb, float]
"""The probability of each verb. The rest of the probability is on motions that no verb covers."""


class WindowMotions(Record):
    """The action recogniser's output for the window that ends at `frame`. It is empty for a single frame."""

    frame: Frame
    probabilities: Motions


class Perception(Record):
    """`sought_things` are the names that `matcher` has looked for in the events' frames."""

    recogniser: ModelInfo
    matcher: ModelInfo
    windows: tuple[WindowMotions, ...]
    sought_things: tuple[str, ...] = ()


class PrefixScores(Record):
    """The scores [option] of the video up to `time`.

    `gains` is the log-probability of the reply given those frames, less that with no video. `matches` is the image
    matcher's mean logit over them.
    """

    time: float
    gains: tuple[float, ...]
    matches: tuple[float, ...]


class FrameEvidence(Record):
    """`options` are the texts that `model` scored as its replies."""

    model: ModelInfo
    options: tuple[str, ...]
    prefixes: tuple[PrefixScores, ...]
