"""The fixed part of a stage: its people, things and places, and the room of each place."""

from dataclasses import dataclass, field

from tomdemo.records.plan import Plan
from tomdemo.records.search import Episode
from tomdemo.views.furniture import select_icon
from tomdemo.views.stage_types import PlaceView, RoomView
from tomdemo.world.names import STATE_PREFIX
from tomdemo.world.snapshots import ROOM_PREFIX

MAX_THING_COUNT = 6
"""Things that no option names are drawn until the stage has this many."""
MAX_OPTION_PLACE_COUNT = 3
MOVING_VERBS = ("put", "take", "in", "hidden", "see")


@dataclass
class StageLayout:
    """The dicts map names to indices. A thing's state is drawn at a place that is named as its variable."""

    people: dict[str, int] = field(default_factory=dict)
    things: dict[str, int] = field(default_factory=dict)
    room_indices: dict[str, int] = field(default_factory=dict)
    place_indices: dict[str, int] = field(default_factory=dict)
    rooms: list[RoomView] = field(default_factory=list)
    places: list[PlaceView] = field(default_factory=list)

    def add_room(self, name: str) -> int:
        if name not in self.room_indices:
            self.room_indices[name] = len(self.rooms)
            self.rooms.append(RoomView(name=name, places=[]))
        return self.room_indices[name]

    def add_place(self, name: str, room: str, place: PlaceView | None = None) -> None:
        if name in self.place_indices or name in self.people:
            return
        self.place_indices[name] = len(self.places)
        self.rooms[self.add_room(room)]["places"].append(len(self.places))
        icon = "mat" if name.startswith(STATE_PREFIX) or name in self.room_indices else select_icon(name)
        self.places.append(place or PlaceView(label=name.removeprefix(STATE_PREFIX), icon=icon, items=[]))

    def add_thing(self, name: str) -> None:
        self.things.setdefault(name, len(self.things))

    def get_icon(self, place: str) -> str:
        if place in self.people:
            return "person"
        return self.places[self.place_indices[place]]["icon"] if place in self.place_indices else select_icon(place)


def build_layout(plan: Plan) -> StageLayout:
    layout = StageLayout()
    names = dict.fromkeys(person for snapshot in plan.snapshots for person in snapshot.people)
    layout.people = {name: index for index, name in enumerate(names)}
    for snapshot in plan.snapshots:
        for tracked in snapshot.places:
            layout.add_thing(tracked.thing)
    if floor_plan := plan.floor_plan:
        layout.people.setdefault(floor_plan.episode.agent.lower(), len(layout.people))
        taken = [thing for state in floor_plan.states if state for _, thing in state.taken]
        for thing in (*(state.goal for state in floor_plan.mental_states), *taken):
            layout.add_thing(thing)
        _add_household(layout, floor_plan.episode)
    else:
        places = {step.event.slots.get("L") for step in plan.problem.steps}
        for event in (step.event for step in plan.problem.steps if step.event.verb in MOVING_VERBS):
            if len(layout.things) < MAX_THING_COUNT and event.slots["T"] not in places:
                layout.add_thing(event.slots["T"])
    _add_event_places(layout, plan)
    if not floor_plan:
        _add_option_places(layout, plan)
    if [room["name"] for room in layout.rooms] == ["room"]:  # The search model's name for a story's only room.
        layout.rooms[0]["name"] = ""
    return layout


def _add_household(layout: StageLayout, episode: Episode) -> None:
    for room in episode.rooms:
        layout.add_room(room.name)
    for index, place in enumerate(episode.places):
        items = [item for item in place.items if item.name not in layout.things]
        view = PlaceView(
            label=place.label,
            icon=select_icon(place.kind, place.container),
            items=[item.name if item.count == 1 else f"{item.name} ×{item.count}" for item in items],
        )
        layout.add_place(episode.get_place_name(index), place.room, view)


def _add_event_places(layout: StageLayout, plan: Plan) -> None:
    """A place whose room is not stated is in its first actor's room, or else in the room that was last entered."""
    setting = [statement for _, statement in plan.scenario.events[: plan.scenario.setting_count]]
    events = [*setting, *(step.event for step in plan.problem.steps)]
    snapshots = [*plan.snapshots[:1] * len(setting), *plan.snapshots[1:]]
    named_rooms = [event.slots["R"] for event in events if "R" in event.slots]
    for name in named_rooms:
        layout.add_room(name)
    room = next(iter(layout.room_indices), "")
    for event, snapshot in zip(events, snapshots, strict=True):
        slots = event.slots
        presence = snapshot.people.get(slots.get("P", ""), "")
        room = slots.get("R") or (presence.removeprefix(ROOM_PREFIX) if presence.startswith(ROOM_PREFIX) else room)
        if slots.get("T", "").startswith(STATE_PREFIX):
            layout.add_place(slots["T"], room)
        elif event.verb == "in" and slots["L"] in layout.room_indices and slots["T"] not in layout.things:
            layout.add_place(slots["T"], slots["L"])
        elif (place := slots.get("L")) and not (plan.floor_plan and event.verb in ("go", "holds")):
            layout.add_place(place, place if place in layout.room_indices else room)
    for snapshot in plan.snapshots:
        for tracked in snapshot.places:
            if tracked.place and not tracked.frame and not tracked.thing.startswith(STATE_PREFIX):
                layout.add_place(tracked.place, room)
    layout.add_room(room)


def _add_option_places(layout: StageLayout, plan: Plan) -> None:
    """Add the places that only the options name, if there is one room and they are few."""
    claims = (claim for line in plan.scenario.option_lines for claim in line.statements)
    # An option may name a place more briefly than the events do.
    places = dict.fromkeys(
        place
        for claim in claims
        if (place := claim.slots.get("L")) and not any(place in name or name in place for name in layout.place_indices)
    )
    if len(layout.rooms) == 1 and len(places) <= MAX_OPTION_PLACE_COUNT:
        for place in places:
            layout.add_place(place, layout.rooms[0]["name"])
