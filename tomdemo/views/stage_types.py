"""The data that stage.js draws: a fixed set of rooms, places and people, and one frame for each step.

People, places and rooms are referred to by their indices in the `StageView`.
"""

from typing import TypedDict


class PlaceView(TypedDict):
    """`icon` is a key of `ICONS` in icons.js. `items` are the contents that never move and that no option names."""

    label: str
    icon: str
    items: list[str]


class RoomView(TypedDict):
    name: str
    places: list[int]


class TokenView(TypedDict):
    """A thing at a `place`, or held by a `person`. `shape` is the same for a thing wherever it is drawn."""

    label: str
    shape: int
    place: int | None
    person: int | None


class FigureView(TypedDict):
    """`room` is None for someone who is away. `place` is where a searcher stands. `status` is shown under the name."""

    person: int
    room: int | None
    place: int | None
    status: str
    perceives: bool


class BeliefView(TypedDict):
    """`icon` is that of the believed place, or None if there is none."""

    text: str
    icon: str | None
    shape: int
    isFalse: bool


class BubbleView(TypedDict):
    """What `person` thinks or, if `isSpeech`, says. `nested` has what they think that others think."""

    person: int
    heading: str
    beliefs: list[BeliefView]
    nested: list[BubbleView]
    isSpeech: bool


class ExpectationView(TypedDict):
    """A searcher's mental state under one hypothesis. `probabilities` [place] are of the goal being there."""

    bubble: BubbleView
    probabilities: list[float]


class FrameView(TypedDict):
    """`target` is the place of the step's event. `expectations` is by hypothesis, and empty outside a search.

    `signs` has the text on each labelled place.
    """

    figures: list[FigureView]
    tokens: list[TokenView]
    bubbles: list[BubbleView]
    expectations: list[ExpectationView]
    target: int | None
    opened: list[int]
    seen: list[int]
    signs: dict[int, str]


class StageView(TypedDict):
    """`frames` is by step. `description` explains the encoding, and `source` the method.

    `hasSearch` is true if any frame has `expectations`.
    """

    title: str
    description: str
    source: str
    people: list[str]
    places: list[PlaceView]
    rooms: list[RoomView]
    frames: list[FrameView]
    hasSearch: bool
