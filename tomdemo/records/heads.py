"""Per-head inspection data. It is large and shared between runs, so it is stored in the media directory.

Heads are in layer-major order. A `Space` names the set of probes whose activations are projected.
"""

from typing import Literal

from tomdemo.records.base import Record

Space = Literal["routed", "one-pass", "paper", "visual"]
Point = tuple[float, float]


class ActivationSample(Record):
    """A sample of a calibration's activations, on each head's first two principal components."""

    points: list[list[Point]]  # [head][point]
    positive: list[bool]  # [point]
    clusters: dict[int, list[int]] = {}  # for the heads that have encoders: [point]


class HeadProjections(Record):
    clouds: dict[Space, ActivationSample]


class CaseProjection(Record):
    """One case's PCA coordinates in an `ActivationSample`, and its projected correction at α = 1."""

    points: list[list[Point]]  # [head][point]
    arrows: list[Point | None]  # [head]


class HeadTrace(Record):
    """Each head's attention and projected activations at a prompt's last token.

    `patches` is base64 of bytes [head, frame, row, column]: attention, where 255 is the head's maximum in that frame.
    `field` is the region of a frame that they cover, as left, top, width and height.
    """

    frame_attention: list[list[float]]  # [head][frame]: the fraction of the head's total attention
    patches: str
    grid: tuple[int, int]
    field: tuple[float, float, float, float]
    placements: dict[Space, CaseProjection]
