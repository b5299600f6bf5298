"""The world after each step, as the viewer draws it."""

from tomdemo.records.base import Record
from tomdemo.records.search import Episode, MentalState


class TrackedPlace(Record):
    """A thing's place in one belief frame. The frame () is the truth, and (a, b) is what a thinks b believes."""

    frame: tuple[str, ...]
    thing: str
    place: str | None
    ruled_out: tuple[str, ...] = ()


class Snapshot(Record):
    """`people` maps each name to a description of where that person is."""

    people: dict[str, str]
    witnesses: tuple[str, ...]
    places: tuple[TrackedPlace, ...]


class FloorState(Record):
    """A searcher's state, and their belief [hypothesis][place] about where the goal is."""

    room: str
    at: int | None
    opened: bool
    seen: list[int]
    taken: list[tuple[int, str]]
    beliefs: list[list[float]]


class FloorPlan(Record):
    """The last search in a scenario. `states` [step + 1] is None before that search's setting holds."""

    episode: Episode
    mental_states: tuple[MentalState, ...]
    states: tuple[FloorState | None, ...]
