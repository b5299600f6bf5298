"""The household that a story describes, and the resolution of phrases to its places and items."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

from tomdemo.errors import LimitError
from tomdemo.parsing.household.mentions import CONTAINERS, Token, get_item_key
from tomdemo.records.base import Span
from tomdemo.records.search import Item, Place, Room

MAX_PLACE_COUNT = 200


class PhraseError(Exception):
    """A phrase does not match the grammar. The message is the reason."""


@contextmanager
def rollback_on_error(*targets: object) -> Iterator[None]:
    """Restore the attributes of `targets` if the block raises `PhraseError`. Collections are copied shallowly."""
    snapshots = [
        {name: value.copy() if isinstance(value, (list, dict, set)) else value for name, value in vars(target).items()}
        for target in targets
    ]
    try:
        yield
    except PhraseError:
        for target, snapshot in zip(targets, snapshots, strict=True):
            vars(target).update(snapshot)
        raise


@dataclass
class Household:
    rooms: dict[str, Room] = field(default_factory=dict)
    places: list[Place] = field(default_factory=list)
    _item_names: dict[str, str] = field(default_factory=dict)
    _room_qualified_indices: set[int] = field(default_factory=set)

    def add_room(self, name: str, span: Span) -> str:
        if name not in self.rooms:
            self.rooms[name] = Room(name=name, span=span)
        return name

    def add_place(self, room: str, kind: str, ordinal: int | None, span: Span) -> int:
        """Return the index of the place, appending it if it is new."""
        for index, place in enumerate(self.places):
            if (place.room, place.kind, place.number) == (room, kind, ordinal):
                return index
        if len(self.places) == MAX_PLACE_COUNT:
            raise LimitError(f"The story has more than {MAX_PLACE_COUNT} places, which is the limit.")
        self.places.append(Place(room=room, kind=kind, number=ordinal, container=kind in CONTAINERS, span=span))
        return len(self.places) - 1

    def add_item(self, index: int, token: Token) -> None:
        """Add the item in `token` to the place at `index`, unless it is already there."""
        place = self.places[index]
        name = self.intern_item_name(token.name)
        if not place.holds(name):
            item = Item(name=name, count=token.count, span=token.span)
            self.places[index] = place.model_copy(update={"items": (*place.items, item)})

    def intern_item_name(self, name: str) -> str:
        """Return the first spelling of this item in the story, registering `name` if the item is new."""
        return self._item_names.setdefault(get_item_key(name), name)

    def resolve_item_name(self, name: str) -> str:
        """Return the story's name for an item, from which `name` may omit modifiers, as "apple" does from "red apple".

        Raise `PhraseError` if several items match. Register `name` if none does.
        """
        if self.has_item(name):
            return self.intern_item_name(name)
        candidates = [item for item in self._list_placed_items() if _adds_modifiers(item, name)]
        if len(candidates) > 1:
            raise PhraseError(f'"{name}" matches several items: {", ".join(candidates)}')
        return candidates[0] if candidates else self.intern_item_name(name)

    def find_unmodified_item(self, name: str) -> str | None:
        """Return the item to which `name` adds modifiers, unless a place holds `name` itself."""
        items = self._list_placed_items()
        return None if name in items else next((item for item in items if _adds_modifiers(name, item)), None)

    def _list_placed_items(self) -> list[str]:
        return list(dict.fromkeys(item.name for place in self.places for item in place.items))

    def has_item(self, name: str) -> bool:
        return get_item_key(name) in self._item_names

    def record_room_qualifier(self, index: int, token: Token) -> None:
        """Record whether `token` names the place at `index` with its room, as in "the kitchen table"."""
        if token.room:
            self._room_qualified_indices.add(index)

    def find_places(self, token: Token, ordinal: int | None) -> list[int]:
        """Return the indices of the places that `token` can denote, exact kinds first.

        "The table" denotes a coffee table only if no plain table matches.
        """
        return sorted(
            (
                index
                for index, place in enumerate(self.places)
                if place.number == ordinal
                and token.room in (None, place.room)
                and (not token.name or f" {place.kind}".endswith(f" {token.name}"))
            ),
            key=lambda index: self.places[index].kind != token.name,
        )

    def resolve_place(
        self, token: Token, ordinal: int | None, room: str | None, prefer_exact_kind: bool = False
    ) -> int:
        """Return the index of the match in `room`, or else of the only match that the story names without a room."""
        candidates = self.find_places(token, ordinal)
        if prefer_exact_kind:
            candidates = [index for index in candidates if self.places[index].kind == token.name] or candidates
        if local_candidates := [index for index in candidates if self.places[index].room == room]:
            return local_candidates[0]
        if not candidates:
            raise PhraseError(f"the story describes no such {token.name or 'place'}, or several")
        candidates = [index for index in candidates if index not in self._room_qualified_indices] or candidates
        candidates = [index for index in candidates if self.places[index].items] or candidates
        if len({self.places[index].room for index in candidates}) > 1:
            raise PhraseError(f"several rooms have a {token.name or 'place'} that matches; name the room")
        return candidates[0]


def _adds_modifiers(name: str, base_name: str) -> bool:
    words = name.split()
    return any(get_item_key(" ".join(words[index:])) == get_item_key(base_name) for index in range(1, len(words)))
