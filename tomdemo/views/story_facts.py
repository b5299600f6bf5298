"""Facts about a plan's events and tracked beliefs that its stage, captions and explanation all put into words."""

from collections.abc import Callable
from functools import cache, partial
from threading import Lock

from cachetools import LRUCache, cached

from tomdemo.records.plan import Plan
from tomdemo.records.scenario import Scenario
from tomdemo.records.scenes import Snapshot, TrackedPlace
from tomdemo.records.search import UNNAMED_PLACE
from tomdemo.records.statements import format_person
from tomdemo.views.furniture import get_preposition
from tomdemo.world.background import ELSEWHERE
from tomdemo.world.names import STATE_PREFIX
from tomdemo.world.snapshots import ROOM_PREFIX

PERCEPTION_VERBS = ("put", "take", "tell", "deny", "in", "label")
"""The events whose witnesses are worth naming."""
WEARER = "c"
MAX_EVENT_LENGTH = 120
"""An explanation shortens a longer event to this many characters."""


def format_name(plan: Plan, name: str) -> str:
    if name == WEARER and plan.scenario.footage:
        return "the wearer"
    _, format_story_person = _create_name_formatter(plan.scenario)
    return format_story_person(name) if name else ""


@cached(LRUCache(8), key=id, lock=Lock())
def _create_name_formatter(scenario: Scenario) -> tuple[Scenario, Callable[[str], str]]:
    """The story is searched once for each name. The result holds `scenario`, so that its id is not reused."""
    return scenario, cache(partial(format_person, story_text=" ".join(line.text for line in scenario.story)))


def capitalize_first(text: str) -> str:
    """Unlike `str.capitalize`, this leaves the other letters as they are."""
    return text[:1].upper() + text[1:]


def format_location(plan: Plan, place: str) -> str:
    """Return a phrase such as "in the box", "on the table" or "with Anne"."""
    if plan.snapshots and place in plan.snapshots[-1].people:
        return f"with {format_name(plan, place)}"
    if place in (UNNAMED_PLACE, ELSEWHERE):
        return place
    return f"{get_preposition(place)} the {place}"


def format_fact(plan: Plan, thing: str, place: str) -> str:
    """Return a clause such as "the marble is in the box" or "the milk is sour"."""
    if thing.startswith(STATE_PREFIX):
        return f"the {thing.removeprefix(STATE_PREFIX)} {conjugate_be(thing)} {place}"
    return f"the {thing} {conjugate_be(thing)} {format_location(plan, place)}"


def conjugate_be(thing: str) -> str:
    is_plural = thing.endswith("s") and not thing.endswith(("ss", "us", "is"))
    return "are" if is_plural else "is"


def find_tracked(snapshot: Snapshot, frame: tuple[str, ...], thing: str) -> TrackedPlace | None:
    return next((tracked for tracked in snapshot.places if (tracked.frame, tracked.thing) == (frame, thing)), None)


def get_place(snapshot: Snapshot, frame: tuple[str, ...], thing: str) -> str | None:
    tracked = find_tracked(snapshot, frame, thing)
    return tracked.place if tracked else None


def is_false_belief(belief: TrackedPlace, snapshot: Snapshot) -> bool:
    """Compare a first-order belief with the true state, and a nested belief with the belief that it is about."""
    fact = find_tracked(snapshot, belief.frame[1:], belief.thing) or belief
    is_occupied = len(belief.frame) == 1 and any(
        not other.frame and other.place == belief.place for other in snapshot.places
    )
    return bool(belief.place) and belief.place != fact.place and (fact.place is not None or is_occupied)


def describe_event(plan: Plan, number: int) -> str:
    """Return step `number`, counted from 1, as a clause in the past tense."""
    step = plan.problem.steps[number - 1]
    event = step.event
    person, other = (format_name(plan, event.slots.get(slot, "")) for slot in "PQ")
    thing, place = (event.slots.get(slot, "") for slot in "TL")
    if thing.startswith(STATE_PREFIX):
        return step.label[:1].lower() + step.label[1:]
    match event.verb:
        case "put" if place in plan.snapshots[-1].people:
            return f"{person} gave the {thing} to {format_name(plan, place)}"
        case "put" if get_place(plan.snapshots[number - 1], (), thing) in (None, event.args[0]):
            return f"{person} put the {thing} {format_location(plan, place)}"
        case "see":
            return f"{person} saw the {thing} {format_location(plan, place)}"
        case "in" | "hidden":
            return format_fact(plan, thing, place)
        case "tell":
            return f"{person} told {other} that {format_fact(plan, thing, place)}"
        case "saw":
            return f"{person} saw that happen"
        case "spied":
            return f"{person} saw that happen, unknown to the others"
        case "missed":
            return f"{person} did not notice that"
        case "watch":
            return f"{person} was watching"
    if person and step.label.startswith(title := event.slots["P"].title()):
        return person + step.label.removeprefix(title)
    if event.verb == "act" and plan.scenario.footage and step.label.startswith("C "):
        return format_name(plan, WEARER) + step.label.removeprefix("C")
    return f"the {step.label.removeprefix('The ')}" if step.label.startswith("The ") else step.label


def describe_absence(snapshot: Snapshot, person: str) -> str | None:
    """Return a predicate for where `person` was, if that kept them from perceiving the snapshot's event."""
    presence = snapshot.people.get(person, "here")
    if person in snapshot.witnesses or presence in ("here", "watching", "spying"):
        return None
    is_shared_room = any(snapshot.people.get(witness) in (presence, "here") for witness in snapshot.witnesses)
    return None if presence.startswith(ROOM_PREFIX) and is_shared_room else f"was {presence}"
