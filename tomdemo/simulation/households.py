"""Random households."""

from random import Random

from tomdemo.records.search import Episode, Item, Place, Room
from tomdemo.vocabulary import SETTINGS

_AGENT_NAMES = ("Mia", "Omar", "Lena", "Kofi", "Yuki", "Ravi", "Ines", "Tomas")


def generate_household(rng: Random) -> Episode:
    """Return an episode with no steps. One room has most of the containers, often several of the same kind."""
    setting = rng.choices(list(SETTINGS.values()), weights=(3, 1, 1))[0]
    room_names = rng.sample(setting.rooms, rng.randint(2, 5))
    main_room = setting.rooms[0] if setting.rooms[0] in room_names and rng.random() < 0.8 else rng.choice(room_names)
    items = rng.sample(setting.items, rng.randint(6, 12))

    def generate_place(room: str, kind: str, container: bool, number: int | None = None) -> Place:
        item_names = rng.sample(
            items, rng.choices(range(5), weights=(4, 3, 2, 1, 1) if container else (9, 2, 2, 1, 1))[0]
        )
        contents = tuple(Item(name=name, count=rng.choice((1, 1, 1, 2))) for name in item_names)
        return Place(room=room, kind=kind, number=number, container=container, items=contents)

    places = []
    repeated_kind = rng.choice([setting.containers[0], rng.choice(setting.containers)])
    other_kinds = [kind for kind in setting.containers if kind != repeated_kind]
    for room in room_names:
        if room == main_room:
            repeat_count = rng.choice((0, 2, 3, 4, 4, 6, 8, 8))
            places += [generate_place(room, repeated_kind, True, number) for number in range(1, repeat_count + 1)]
            kinds = rng.sample(other_kinds, rng.randint(2, 4))
        else:
            kinds = [repeated_kind] if rng.random() < 0.5 else []
            kinds += rng.sample(other_kinds, rng.choice((0, 0, 0, 1, 2)))
        places += [generate_place(room, kind, True) for kind in kinds]
        places += [generate_place(room, kind, False) for kind in rng.sample(setting.surfaces, rng.randint(0, 3))]
    rooms = tuple(Room(name=name) for name in room_names)
    return Episode(
        agent=rng.choice(_AGENT_NAMES), rooms=rooms, places=tuple(places), start=rng.choice(room_names), steps=()
    )
