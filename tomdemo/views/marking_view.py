"""The vocabulary of the dialog that marks an event at the playhead."""

from typing import TypedDict

from tomdemo.records.timeline import EVENT_ACTIONS, EVENT_PREPOSITIONS
from tomdemo.vocabulary import SETTINGS


class VerbView(TypedDict):
    """`preposition` precedes the location. If it is None, it is "on" for a surface and otherwise "in"."""

    action: str
    preposition: str | None
    hasObject: bool


class MarkingView(TypedDict):
    verbs: dict[str, VerbView]
    surfaces: list[str]


def build_marking_view() -> MarkingView:
    return MarkingView(
        verbs={
            verb: VerbView(action=action, preposition=EVENT_PREPOSITIONS[verb], hasObject=verb != "walk")
            for verb, action in EVENT_ACTIONS.items()
        },
        surfaces=sorted({surface for setting in SETTINGS.values() for surface in setting.surfaces}),
    )
