"""The verbs as the statement editor offers them, derived from `EDITABLE_VERBS`."""

from collections.abc import Mapping
from typing import TypedDict

from tomdemo.records.statements import (
    CLAIMS,
    CONDITIONS,
    EDITABLE_VERBS,
    SETTING,
    STORY_VERBS,
    VERBS,
    Verb,
    get_argument_range,
)

_GROUPS = {
    "Coming and going": ("enter", "leave", "go", "pass"),
    "Moving things": ("put", "take", "in", "hidden"),
    "Looking": ("look", "see", "reach", "close"),
    "Who notices": ("saw", "spied", "missed", "watch", "spy", "blind"),
    "Talking and trust": ("tell", "deny", "ask", "trust", "doubt"),
    "Stated goals and beliefs": ("want", "aim", "think", "unsure"),
    "Appearances and states": ("label", "clear", "state", "become"),
    "Abilities": ("illiterate", "deaf", "sightless"),
    "Setting": tuple(SETTING),
    "Beliefs": ("thinks", "seeks", "thought", "knows", "wonders", "regards", "acts"),
    "Beliefs about others": ("expects", "credits", "supposes", "stays"),
    "Facts": ("is", "was", "seems", "stands"),
    "Goals and attitudes": ("wants", "helps", "hinders", "ignores"),
    "Conditions": tuple(CONDITIONS),
}
"""The menu's order and headings. A verb that is not listed goes under "Other events" or "Other claims"."""


class VerbView(TypedDict):
    """`optional` is the template without the last slot, or empty. Slot Q occurs at most `maxRepeatCount` times."""

    slots: str
    template: str
    optional: str
    meaning: str
    isClaim: bool
    maxRepeatCount: int


class VerbCatalog(TypedDict):
    """`menus` maps a line role, or "condition" for a question without events, to the verb names under each heading."""

    verbs: dict[str, VerbView]
    menus: dict[str, dict[str, list[str]]]


def build_verb_catalog() -> VerbCatalog:
    menus: dict[str, dict[str, list[str]]] = {role: _group_verbs(verbs) for role, verbs in EDITABLE_VERBS.items()}
    conditions = {name: verb for name, verb in EDITABLE_VERBS["question"].items() if name not in STORY_VERBS}
    return VerbCatalog(
        verbs={
            name: VerbView(
                slots=verb.slots,
                template=verb.template,
                optional=verb.optional,
                meaning=verb.meaning,
                isClaim=name in CLAIMS,
                maxRepeatCount=get_argument_range(name)[1] - len(verb.slots) + 1,
            )
            for name, verb in VERBS.items()
        },
        menus=menus | {"condition": _group_verbs(conditions)},
    )


def _group_verbs(verbs: Mapping[str, Verb]) -> dict[str, list[str]]:
    groups = {heading: [name for name in names if name in verbs] for heading, names in _GROUPS.items()}
    listed_names = {name for names in groups.values() for name in names}
    for name in verbs:
        if name not in listed_names:
            groups.setdefault("Other claims" if name in CLAIMS else "Other events", []).append(name)
    return {heading: names for heading, names in groups.items() if names}
