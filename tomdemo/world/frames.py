"""A belief frame: what is true, or what one person believes, or what one thinks another believes, to any depth."""

from dataclasses import dataclass, field

from tomdemo.records.statements import Statement

FrameKey = tuple[str, ...]
"""(a, b, c) is what a thinks b thinks c believes."""
TRUTH: FrameKey = ()


@dataclass
class BeliefFrame:
    """`places` is ordered by when each thing's place was learnt. `lost` things were not where they were expected.

    `first_places` has the first place that each thing was believed to be in, and `sources` who last told its place.
    """

    places: dict[str, str] = field(default_factory=dict)
    ruled_out: set[tuple[str, str]] = field(default_factory=set)
    searched: set[str] = field(default_factory=set)
    lost: set[str] = field(default_factory=set)
    labels: dict[str, str] = field(default_factory=dict)
    first_places: dict[str, str] = field(default_factory=dict)
    sources: dict[str, str] = field(default_factory=dict)

    def copy(self) -> BeliefFrame:
        return BeliefFrame(**{name: value.copy() for name, value in vars(self).items()})

    def record_first_places(self) -> None:
        for thing in (*self.places, *self.labels.values()):
            if thing not in self.first_places and (place := self.locate_thing(thing)):
                self.first_places[thing] = place

    def locate_thing(self, thing: str) -> str | None:
        labelled = (p for p, label in self.labels.items() if label == thing and p not in self.places.values())
        return self.places.get(thing) or next(
            (place for place in labelled if not self.excludes_place(thing, place)), None
        )

    def excludes_place(self, thing: str, place: str) -> bool:
        return place in self.searched or (thing, place) in self.ruled_out

    def has_evidence(self, thing: str) -> bool:
        """Whether anything is known about the thing, beyond having looked in places that lack it."""
        is_ruled_out = any(name == thing for name, _ in self.ruled_out)
        return thing in self.places or thing in self.lost or thing in self.labels.values() or is_ruled_out

    def set_place(self, thing: str, place: str) -> None:
        self.places.pop(thing, None)
        self.sources.pop(thing, None)
        self.places[thing] = place

    def rule_out(self, thing: str, place: str) -> None:
        self.ruled_out.add((thing, place))
        if self.places.get(thing) == place:
            del self.places[thing]

    def set_contents(self, place: str, contents: list[str]) -> None:
        self.lost |= {thing for thing in self.list_contents(place) if thing not in contents}
        self.places = {thing: at for thing, at in self.places.items() if at != place} | dict.fromkeys(contents, place)
        self.searched.add(place)

    def list_contents(self, place: str) -> list[str]:
        return [thing for thing, at in self.places.items() if at == place]


def get_frame_key(claim: Statement) -> FrameKey:
    """Return the frame that a claim is about. Someone's belief about their own belief is that belief."""
    people = claim.people
    return tuple(person for index, person in enumerate(people) if people[index - 1 : index] != [person])
