"""Turn a perceiver's observations into timeline events, with one name for each entity."""

from collections.abc import Iterable, Iterator, Sequence

from tomdemo.lemmas import get_content_lemmas, have_same_head
from tomdemo.perception.facts import assign_source
from tomdemo.perception.vocabulary import is_surface
from tomdemo.records.timeline import EVENT_ACTIONS, EVENT_PREPOSITIONS, Event, EventVerb, Fact, Observation
from tomdemo.records.video import Frame

TimedObservations = tuple[float, Frame, Sequence[Observation]]
"""A window's start in seconds, its last frame, and what was observed in it."""


def build_events(windows: Iterable[TimedObservations]) -> list[Event]:
    """An observation that repeats the one before it extends that event, which takes the higher confidence."""
    names: list[str] = []

    def resolve_name(name: str) -> str:
        """The names "cabinet" and "kitchen cupboard" are one entity, unlike "left cupboard" and "right cupboard"."""
        for known in names if name else ():
            own, other = get_content_lemmas(name), get_content_lemmas(known)
            if name == known or (have_same_head(name, known) and (own <= other or other <= own)):
                return known
        names.extend(filter(None, [name]))
        return name

    events: list[Event] = []
    for start, frame, observations in windows:
        for observation in observations:
            changes = {
                "object": resolve_name(observation.object),
                "location": resolve_name(observation.location),
                "visible": tuple(map(resolve_name, filter(None, observation.visible))),
            }
            event = build_event(observation.model_copy(update=changes))
            timing = {"start": start, "end": frame.time, "frame": frame}
            if events and events[-1].sentence == event.sentence:
                previous = events.pop()
                timing |= {
                    "start": previous.start,
                    "confidence": max(previous.reliability, event.reliability),
                    "facts": tuple(dict.fromkeys((*previous.facts, *event.facts))),
                }
            events.append(event.model_copy(update=timing))
    return events


def build_event(observation: Observation) -> Event:
    verb, thing, location = observation.verb, observation.object, observation.location
    if verb == "walk":
        thing = ""
    elif not thing and verb in ("open", "close", "look"):
        thing = location
    place = f"{select_preposition(verb, location)} the {location}" if location and location != thing else ""
    return Event(
        action=EVENT_ACTIONS[verb],
        object=f"the {thing}" if thing else "" if verb == "walk" else "something",
        place=place,
        facts=assign_source(dict.fromkeys(_generate_facts(observation, thing)), "video"),
        confidence=observation.confidence,
        sources=("video",),
    )


def select_preposition(verb: EventVerb, location: str) -> str:
    return EVENT_PREPOSITIONS[verb] or ("on" if is_surface(location) else "in")


def build_location_fact(thing: str, location: str) -> Fact:
    return Fact(relation="On" if is_surface(location) else "In", thing=thing, place=location, sources=("video",))


def _generate_facts(observation: Observation, thing: str) -> Iterator[Fact]:
    verb, location = observation.verb, observation.location
    if thing and verb in ("open", "close"):
        yield Fact(relation="Open" if verb == "open" else "Closed", thing=thing)
    elif thing and verb in ("take", "hold"):
        yield Fact(relation="Holding", thing=thing)
    is_left_there = verb in ("put", "look") and thing not in ("", location)
    for name in (*observation.visible, *([thing] if is_left_there else [])):
        if location and (is_left_there or name != thing):
            yield build_location_fact(name, location)
