"""One person's search of a household, and the mental states that could explain it."""

from tomdemo.records.base import Record, Span
from tomdemo.records.problem import ActionVerb

ORDINALS = ("first", "second", "third", "fourth", "fifth", "sixth", "seventh", "eighth", "ninth", "tenth",
            "eleventh", "twelfth")  # fmt: skip

UNNAMED_PLACE = "elsewhere"
"""The kind of the place that stands for all those that a story does not name."""


class Room(Record):
    name: str
    span: Span | None = None


class Item(Record):
    name: str
    count: int = 1
    span: Span | None = None


class Place(Record):
    """A container hides its items until it is opened. A surface shows them to anyone in the room.

    An `unnoticed` surface shows them only to someone who looks at it.
    """

    room: str
    kind: str
    number: int | None = None
    container: bool
    unnoticed: bool = False
    items: tuple[Item, ...] = ()
    span: Span | None = None

    @property
    def label(self) -> str:
        """Its name within its room."""
        return f"{ORDINALS[self.number - 1]} {self.kind}" if self.number else self.kind

    @property
    def is_in_view(self) -> bool:
        return not (self.container or self.unnoticed)

    def holds(self, item: str) -> bool:
        return any(held.name == item for held in self.items)


class Action(Record):
    """`enter` names a room, `take` a place and an item, and the rest a place. Places are indices into the episode's."""

    verb: ActionVerb
    room: str | None = None
    place: int | None = None
    item: str | None = None


class SearchStep(Record):
    """`implied` steps are needed by the next one but not told. An unfinished one shows the agent nothing."""

    action: Action
    span: Span | None = None
    implied: bool = False
    finished: bool = True


class Episode(Record):
    agent: str
    rooms: tuple[Room, ...]
    places: tuple[Place, ...]
    start: str
    steps: tuple[SearchStep, ...]

    def get_place_name(self, index: int) -> str:
        """Return the shortest name that no other place in the household has."""
        place = self.places[index]
        if sum((other.kind, other.number) == (place.kind, place.number) for other in self.places) == 1:
            return place.label
        return place.label.removesuffix(place.kind) + f"{place.room} {place.kind}"

    def list_rooms_showing(self, item: str) -> list[str]:
        """Return the rooms, other than the first, where `item` lies in view. A resident may know of these."""
        rooms = (place.room for place in self.places if place.is_in_view and place.holds(item))
        return [room for room in dict.fromkeys(rooms) if room != self.start]

    def describe_action(self, action: Action) -> str:
        if action.place is None:
            return f"go to the {action.room}"
        if action.verb == "take":
            return f"take the {action.item}"
        if action.verb == "approach" and self.places[action.place].kind == UNNAMED_PLACE:
            return "go elsewhere"
        verb = "go to" if action.verb == "approach" else action.verb
        return f"{verb} the {self.get_place_name(action.place)}"


class Belief(Record):
    """The agent thinks that their goal is, or is not, at a place."""

    place: int
    inside: bool


class MentalState(Record):
    goal: str
    belief: Belief | None = None
