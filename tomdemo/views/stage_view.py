"""The stage of a plan: where everyone and everything is after each step, who perceives it, and what they believe."""

from tomdemo.records.plan import Plan
from tomdemo.records.scenes import FloorPlan, FloorState, Snapshot
from tomdemo.records.statements import Statement
from tomdemo.records.timeline import Timeline
from tomdemo.views.furniture import strip_preposition
from tomdemo.views.stage_bubbles import build_expectations, build_speech_bubbles, build_thought_bubbles
from tomdemo.views.stage_layout import MOVING_VERBS, StageLayout, build_layout
from tomdemo.views.stage_types import FigureView, FrameView, RoomView, StageView, TokenView
from tomdemo.views.story_facts import PERCEPTION_VERBS, capitalize_first, format_name
from tomdemo.world.names import STATE_PREFIX
from tomdemo.world.snapshots import ROOM_PREFIX

MAX_NARRATED_PLACE_COUNT = 12
MAX_THUMBNAIL_PLACE_COUNT = 3
_NOTICE_STATUSES = {"saw": "saw it", "spied": "saw it secretly", "missed": "missed it"}
_VISITING_VERBS = ("go", "reach", "look", "see", "take", "close")
_OPENING_VERBS = ("put", "take", "look", "see")


def build_stage_view(plan: Plan) -> StageView | None:
    """Return None if the events name nothing to draw."""
    if plan.floor_plan and not plan.snapshots:  # A household search that was stored as version 1.
        snapshot = Snapshot(people={plan.floor_plan.episode.agent.lower(): "here"}, witnesses=(), places=())
        plan = plan.model_copy(update={"snapshots": (snapshot,) * len(plan.floor_plan.states)})
    if not plan.snapshots:
        footage = plan.scenario.timeline_footage
        return _build_narration_stage(plan, footage.timeline) if footage and not footage.clip else None
    layout = build_layout(plan)
    if not layout.places and not layout.things:
        return None
    builder = _FrameBuilder(plan, layout)
    frames = [builder.build_frame(number) for number in range(len(plan.snapshots))]
    description = "The scene is the truth, and each bubble a belief. A beam marks who perceives the event."
    source = "Tracked by rule from the events up to this step, as read. The layout is schematic."
    if plan.floor_plan and not plan.declined:
        agent = format_name(plan, plan.floor_plan.episode.agent.lower())
        description = f"%: where {agent} expects the goal to be. ✓: already seen."
        source += _describe_caveat(plan.floor_plan)
    return _create_view(plan, layout, frames, "The scene and the beliefs", description, source)


def _create_view(
    plan: Plan, layout: StageLayout, frames: list[FrameView], title: str, description: str, source: str
) -> StageView:
    return StageView(
        title=title,
        description=description,
        source=source,
        people=[capitalize_first(format_name(plan, name)) for name in layout.people],
        places=layout.places,
        rooms=layout.rooms,
        frames=frames,
        hasSearch=any(frame["expectations"] for frame in frames),
    )


def _describe_caveat(floor_plan: FloorPlan) -> str:
    episode = floor_plan.episode
    goals = [goal for state in floor_plan.mental_states if episode.list_rooms_showing(goal := state.goal)]
    return " The policy also allows that a goal left out in another room is known of." if goals else ""


def _create_frame(figures: list[FigureView], tokens: list[TokenView], target: int | None) -> FrameView:
    return FrameView(
        figures=figures, tokens=tokens, bubbles=[], expectations=[], target=target, opened=[], seen=[], signs={}
    )


class _FrameBuilder:
    """Call `build_frame` for each step in order, since a snapshot omits what earlier events established."""

    def __init__(self, plan: Plan, layout: StageLayout) -> None:
        self._plan = plan
        self._layout = layout
        self._rooms: dict[str, int | None] = {}
        self._scene_room = 0
        self._untracked_places: dict[str, str] = {}
        self._signs: dict[int, str] = {}
        self._last_target: int | None = None
        self._place_after_search: int | None = None

    def build_frame(self, number: int) -> FrameView:
        plan, layout = self._plan, self._layout
        snapshot = plan.snapshots[number]
        event = plan.problem.steps[number - 1].event if number else Statement(verb="other")
        target = self._apply_event(event)
        figures = [self._build_figure(person, snapshot, event) for person in snapshot.people]
        frame = _create_frame(figures, self._build_tokens(snapshot), target)
        frame["bubbles"] = [*build_thought_bubbles(plan, layout, snapshot), *build_speech_bubbles(plan, layout, event)]
        frame["signs"] = self._signs
        if target is not None and event.verb in _OPENING_VERBS:
            frame["opened"] = [target]
        if plan.floor_plan and not plan.declined and (state := plan.floor_plan.states[number]):
            previous_state = plan.floor_plan.states[number - 1] if number else None
            self._apply_search(frame, plan.floor_plan, state, previous_state, event)
        return frame

    def _apply_event(self, event: Statement) -> int | None:
        """Return the place at which the event, or the event that it is a notice of, happens."""
        slots = event.slots
        thing = slots.get("T", "")
        place = self._layout.place_indices.get(thing if thing.startswith(STATE_PREFIX) else slots.get("L", ""))
        if "R" in slots:
            self._scene_room = self._layout.room_indices[slots["R"]]
        if event.verb in MOVING_VERBS:
            self._untracked_places[thing] = slots["P" if event.verb == "take" else "L"]
        if event.verb == "label" and place is not None:
            self._signs = self._signs | {place: f"“{thing}”"}
        if event.verb in _NOTICE_STATUSES:
            return self._last_target
        self._last_target = place if event.verb in (*_OPENING_VERBS, "in", "label", "go") else None
        return self._last_target

    def _build_figure(self, person: str, snapshot: Snapshot, event: Statement) -> FigureView:
        presence = snapshot.people[person]
        if presence.startswith(ROOM_PREFIX):
            self._rooms[person] = self._layout.room_indices.get(presence.removeprefix(ROOM_PREFIX), self._scene_room)
        elif presence in ("here", "away") or person not in self._rooms:
            self._rooms[person] = None if presence == "away" else self._scene_room
        is_actor = event.slots.get("P") == person
        perceives = person in snapshot.witnesses
        status = presence if presence in ("watching", "not watching", "spying") else ""
        if is_actor and event.verb in _NOTICE_STATUSES:
            status, perceives = _NOTICE_STATUSES[event.verb], event.verb != "missed"
        elif not is_actor and event.verb in PERCEPTION_VERBS:
            status = ("hears it" if event.verb in ("tell", "deny") else "sees it") if perceives else "misses it"
            status += " secretly" if perceives and presence == "spying" and event.verb in MOVING_VERBS else ""
        index = self._layout.people[person]
        return FigureView(person=index, room=self._rooms[person], place=None, status=status, perceives=perceives)

    def _build_tokens(self, snapshot: Snapshot) -> list[TokenView]:
        layout = self._layout
        truth = self._untracked_places | {own.thing: own.place for own in snapshot.places if not own.frame}
        tokens = []
        for thing, shape in layout.things.items():
            if (place := truth.get(thing)) is None:
                continue
            label, location = (place, thing) if thing.startswith(STATE_PREFIX) else (thing, place)
            index, person = layout.place_indices.get(location), layout.people.get(location)
            if index is not None or person is not None:
                tokens.append(TokenView(label=label, shape=shape, place=index, person=person))
        return tokens

    def _apply_search(
        self,
        frame: FrameView,
        floor_plan: FloorPlan,
        state: FloorState,
        previous_state: FloorState | None,
        event: Statement,
    ) -> None:
        """Replace the searcher's tracked position and belief, and the contents, with the search model's."""
        layout = self._layout
        episode = floor_plan.episode
        agent = layout.people[episode.agent.lower()]
        # Asked about an initial belief, the search model stops at the first finding, and the events go on.
        place = layout.place_indices.get(event.slots.get("L", ""))
        is_own_visit = event.verb in _VISITING_VERBS and layout.people.get(event.args[0]) == agent and place is not None
        is_unmodelled = state == previous_state and (place != state.at or (event.verb == "look" and not state.opened))
        if is_own_visit and (self._place_after_search is not None or (is_unmodelled and event.verb != "see")):
            self._place_after_search = place
        elif state != previous_state:
            self._place_after_search = None
        is_over = self._place_after_search is not None
        position = self._place_after_search if is_over else state.at
        room = layout.room_indices[state.room]
        searcher = FigureView(person=agent, room=room, place=position, status="", perceives=False)
        frame["figures"] = [searcher, *(figure for figure in frame["figures"] if figure["person"] != agent)]
        frame["bubbles"] = [bubble for bubble in frame["bubbles"] if bubble["person"] != agent or bubble["isSpeech"]]
        frame["expectations"] = build_expectations(self._plan, layout, floor_plan, state, is_past=is_over)
        if not is_over:
            frame["opened"] = [state.at] if state.opened and state.at is not None else []
        frame["seen"] = state.seen
        tokens = [
            TokenView(label=item.name, shape=layout.things[item.name], place=index, person=None)
            for index, place in enumerate(episode.places)
            for item in place.items
            if item.name in layout.things and (item.count > 1 or (index, item.name) not in state.taken)
        ]
        tokens += [
            TokenView(label=name, shape=layout.things[name], place=None, person=agent) for _, name in state.taken
        ]
        moved = {token["shape"] for token in frame["tokens"]} if is_over else set()
        tokens = [token for token in tokens if token["shape"] not in moved]
        shapes = {token["shape"] for token in tokens}
        frame["tokens"] = [*tokens, *(token for token in frame["tokens"] if token["shape"] not in shapes)]


def _build_narration_stage(plan: Plan, timeline: Timeline) -> StageView | None:
    """Free-text actions are not tracked, so each frame has only its own event's actor, object and place."""
    layout = StageLayout()
    layout.add_room("")
    for event in timeline.events:
        layout.people.setdefault(event.actor.lower(), len(layout.people))
    for place in [event.place for event in timeline.events if event.place][::-1]:
        if len(layout.places) < MAX_NARRATED_PLACE_COUNT:
            layout.add_place(strip_preposition(place), "")
    if not layout.people:
        return None
    frames = []
    for current in (None, *(timeline.events[step.line] for step in plan.problem.steps)):
        actor = layout.people[current.actor.lower()] if current else None
        target = layout.place_indices.get(strip_preposition(current.place)) if current else None
        action = f"{current.action} {current.object}".strip() if current else ""
        figures = [
            FigureView(
                person=index, room=0, place=None, status=action if index == actor else "", perceives=index == actor
            )
            for index in layout.people.values()
        ]
        frames.append(_create_frame(figures, [], target))
    description = "Who acts at this step, on what, and where."
    return _create_view(
        plan, layout, frames, "The scene", description, "From the narration. No beliefs are tracked in it."
    )


def build_thumbnail_stage(plan: Plan) -> StageView | None:
    """Return the stage at the last step. Of a household, it keeps only the places that were visited last."""
    if (stage := build_stage_view(plan)) is None:
        return None
    frame = stage["frames"][-1]
    if frame["expectations"]:
        searchers = [own["figures"][0] for own in stage["frames"] if own["expectations"]]
        visited = list(dict.fromkeys(figure["place"] for figure in searchers if figure["place"] is not None))
        stage["rooms"] = [RoomView(name="", places=visited[-MAX_THUMBNAIL_PLACE_COUNT:])]
        frame["figures"] = [searchers[-1] | {"room": 0}]
        frame["expectations"] = [frame["expectations"][plan.contenders[0]]]
    return stage | {"frames": [frame]}
