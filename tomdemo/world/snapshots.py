"""The part of the tracked world that the viewer shows beside a step."""

from tomdemo.records.scenes import Snapshot, TrackedPlace
from tomdemo.world.frames import TRUTH, BeliefFrame, FrameKey, get_frame_key
from tomdemo.world.tracker import BeliefTracker

MAX_PERSON_COUNT = 6
MAX_THING_COUNT = 4
ROOM_PREFIX = "in the "
"""Precedes a room's name in `Snapshot.people`."""


def take_snapshot(tracker: BeliefTracker) -> Snapshot:
    background, state = tracker.background, tracker.state
    query = background.query
    things = query.things or [event.slots["T"] for event in background.list_events("tell", "put", "want")]
    things = [thing for thing in dict.fromkeys(things) if background.stock[thing] < 2][:MAX_THING_COUNT]
    people = background.people[:MAX_PERSON_COUNT]
    nested_keys = (get_frame_key(claim) for claim in query.claims if claim.verb in ("expects", "credits"))
    keys = dict.fromkeys([TRUTH, *((person,) for person in people), *nested_keys])
    rooms = {person: room for person, room in state.rooms.items() if room and state.presence.get(person) == "here"}
    return Snapshot(
        people={
            person: ROOM_PREFIX + rooms[person] if person in rooms else state.presence[person] for person in people
        },
        witnesses=tuple(state.witnesses),
        places=tuple(_describe_place(key, state.get_frame(key), thing) for key in keys for thing in things),
    )


def _describe_place(key: FrameKey, frame: BeliefFrame, thing: str) -> TrackedPlace:
    place = frame.locate_thing(thing)
    excluded = () if place else {*frame.searched, *(at for name, at in frame.ruled_out if name == thing)}
    return TrackedPlace(frame=key, thing=thing, place=place, ruled_out=tuple(sorted(excluded)))
