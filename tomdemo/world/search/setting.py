"""The rooms, places and contents of a search, as far as the statements so far have named them."""

from tomdemo.errors import LimitError
from tomdemo.lemmas import lemmatize_noun
from tomdemo.records.search import ORDINALS, UNNAMED_PLACE, Item, Place, Room
from tomdemo.records.statements import Statement
from tomdemo.vocabulary import SETTINGS, THEMES

MAX_PLACE_COUNT = 200
UNNAMED_ROOM = "room"
SPOT = "spot"
"""The kind of an unnamed surface, such as "spot 2", where a thing is seen or taken with no place given."""
_SURFACE_NOUNS = {
    *(kind.split()[-1] for setting in (*SETTINGS.values(), *THEMES.values()) for kind in setting.surfaces),
    *("countertop", "worktop", "floor", "couch", "sill", "hook", "peg", "tabletop"),
}


def names_surface(name: str) -> bool:
    words = name.split()
    return lemmatize_noun(words[-1]) in _SURFACE_NOUNS or words[0] == SPOT


def split_place_name(name: str, room: str) -> tuple[int | None, str]:
    """Return the number and kind in a declared name: (2, "cabinet") for the kitchen's "second kitchen cabinet"."""
    ordinal, _, rest = name.partition(" ")
    number = ORDINALS.index(ordinal) + 1 if rest and ordinal in ORDINALS else None
    return number, (rest if number else name).removeprefix(f"{room} ")


class Setting:
    """Places are keyed by the name that events use. `version` changes whenever anything else does."""

    def __init__(self) -> None:
        self.rooms: list[str] = []
        self.places: dict[str, Place] = {}
        self.is_declared = False
        self.version = 0

    def get_index(self, name: str) -> int:
        return list(self.places).index(name)

    def find_item(self, item: str) -> list[str]:
        return [name for name, place in self.places.items() if place.holds(item)]

    def add_room(self, name: str) -> None:
        if name not in self.rooms:
            self.rooms.append(name)
            self.version += 1

    def declare_place(self, statement: Statement, is_visited: bool) -> None:
        """Apply `container` or `surface`. A place that `is_visited` keeps the room and type that it was used with."""
        name, room = statement.args
        self.is_declared = True
        self.add_place(name, room)
        self.add_room(room)
        number, kind = split_place_name(name, room)
        update: dict[str, object] = {"kind": kind, "number": number}
        is_container = statement.verb == "container"
        if not is_visited:
            update |= {"room": room, "container": is_container}
        if not is_visited or not (is_container or self.places[name].container):
            update["unnoticed"] = False
        self._replace_place(name, self.places[name].model_copy(update=update))

    def add_place(self, name: str, room: str, is_in_view: bool = False) -> None:
        """An undeclared place is a surface if its noun names one. Unless it `is_in_view`, it is unnoticed."""
        if name in self.places:
            return
        if len(self.places) == MAX_PLACE_COUNT:
            raise LimitError(f"The story has more than {MAX_PLACE_COUNT} places, which is the limit.")
        self.add_room(room)
        is_surface = names_surface(name)
        place = Place(room=room, kind=name, container=not is_surface, unnoticed=is_surface and not is_in_view)
        self._replace_place(name, place)

    def add_spot(self, room: str) -> str:
        name = f"{SPOT} {1 + sum(name.split()[0] == SPOT for name in self.places)}"
        self.add_place(name, room)
        return name

    def add_item(self, name: str, item: str, count: int = 1) -> None:
        place = self.places[name]
        if not place.holds(item):
            self._replace_place(name, place.model_copy(update={"items": (*place.items, Item(name=item, count=count))}))

    def remove_item(self, name: str, item: str) -> None:
        place = self.places[name]
        self._replace_place(name, place.model_copy(update={"items": tuple(i for i in place.items if i.name != item)}))

    def build_layout(self, start: str) -> tuple[tuple[Room, ...], tuple[Place, ...]]:
        """A setting that no statement declares gets one more place, which stands for those that are not named."""
        unnamed = () if self.is_declared else (Place(room=start, kind=UNNAMED_PLACE, container=True),)
        return tuple(Room(name=name) for name in dict.fromkeys([*self.rooms, start])), (*self.places.values(), *unnamed)

    def _replace_place(self, name: str, place: Place) -> None:
        self.places[name] = place
        self.version += 1
