"""The places and things that the image matcher chooses among, and the descriptions that it is given."""

from functools import cache

from tomdemo.paths import PERCEPTION_DIRECTORY
from tomdemo.records.base import Record
from tomdemo.world.search.setting import names_surface

NOTHING_HELD = "door handle"
"""A hand that holds this has taken nothing."""


class Vocabulary(Record):
    containers: tuple[str, ...]
    surfaces: tuple[str, ...]
    things: tuple[str, ...]

    @property
    def places(self) -> tuple[str, ...]:
        return (*self.containers, *self.surfaces)

    def list_descriptions(self) -> list[str]:
        """Return every text whose embedding is shipped."""
        return [
            *map(describe_picture, (*self.places, *self.things)),
            *map(describe_holding, (*self.things, NOTHING_HELD)),
        ]


@cache
def load_vocabulary() -> Vocabulary:
    return Vocabulary.model_validate_json((PERCEPTION_DIRECTORY / "vocabulary.json").read_bytes())


def is_surface(name: str) -> bool:
    """Whether things are on the place, and not in it."""
    return name == "stove" or (bool(name) and names_surface(name))


def describe_picture(name: str) -> str:
    return f"a photo of a {name}."


def describe_holding(name: str) -> str:
    return f"a hand holding a {name}."
