"""The table of a plan's tracked beliefs."""

from collections.abc import Sequence
from typing import TypedDict

from tomdemo.records.scenes import Snapshot
from tomdemo.views.story_facts import is_false_belief


class BeliefCell(TypedDict):
    thing: str
    place: str | None
    ruledOut: tuple[str, ...]
    isFalse: bool


class BeliefRow(TypedDict):
    heading: str
    presence: str
    isWitness: bool
    things: list[BeliefCell]


class BeliefsView(TypedDict):
    """`rows` is by step."""

    places: list[str]
    rows: list[list[BeliefRow]]


def build_beliefs_view(snapshots: Sequence[Snapshot]) -> BeliefsView:
    places = (
        place for snapshot in snapshots for tracked in snapshot.places for place in (tracked.place, *tracked.ruled_out)
    )
    return BeliefsView(places=list(dict.fromkeys(filter(None, places))), rows=list(map(_list_belief_rows, snapshots)))


def _list_belief_rows(snapshot: Snapshot) -> list[BeliefRow]:
    return [
        BeliefRow(
            heading=" ".join(f"{name.title()} thinks" for name in frame) or "Really",
            presence=snapshot.people.get(frame[0], "") if len(frame) == 1 else "",
            isWitness=len(frame) == 1 and frame[0] in snapshot.witnesses,
            things=[
                BeliefCell(
                    thing=belief.thing,
                    place=belief.place,
                    ruledOut=belief.ruled_out,
                    isFalse=is_false_belief(belief, snapshot),
                )
                for belief in snapshot.places
                if belief.frame == frame
            ],
        )
        for frame in dict.fromkeys(tracked.frame for tracked in snapshot.places)
    ]
