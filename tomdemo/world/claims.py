"""How well a claim fits the tracked world, before any action is scored."""

from tomdemo.records.parameters import TrackingParameters
from tomdemo.records.statements import Statement
from tomdemo.world.background import Background
from tomdemo.world.frames import TRUTH, BeliefFrame, FrameKey, get_frame_key
from tomdemo.world.query import STANCES, Query
from tomdemo.world.tracker import WorldState


def compute_fit(
    claim: Statement, state: WorldState, background: Background, has_chosen: bool, parameters: TrackingParameters
) -> float:
    """Return the claim's probability, or 1 if tracking says nothing. `has_chosen` if its subject's choice is scored."""
    key = TRUTH if parameters.true_beliefs else get_frame_key(claim)
    value = _compute_probability(claim, key, state, background, parameters.hunch if has_chosen else parameters.guess)
    if value is None:
        return 1.0
    return max(1 - value if claim.negated else value, parameters.contradicted_fit)


def _compute_probability(
    claim: Statement, key: FrameKey, state: WorldState, background: Background, guess: float
) -> float | None:
    query = background.query
    thing = claim.slots.get("T", "")
    frame = state.get_frame(key)
    believed_place = frame.locate_thing(thing)
    match claim.verb:
        case "was":
            rivals = {other.args[0] for other in query.claims if other.args[1:] == claim.args[1:]}
            first = state.first_places
            inside = [name for name in first if name in rivals and claim.args[1] in state.list_enclosing(first[name])]
            return float(inside[:1] == [thing]) if inside or thing in first else None
        case "seems":
            labels = query.implicit_labels | {own.args[0]: own.args[1] for own in background.list_events("label")}
            return float(labels[claim.args[1]] == thing) if claim.args[1] in labels else None
        case "thought":
            place = claim.args[-1]
            rivals = {other.args[1] for other in query.claims if other.verb == "thought" and other.args[-1] == place}
            contents = [name for name, at in frame.first_places.items() if at == place and name in rivals]
            if key and place in query.implicit_labels:
                contents.insert(0, query.implicit_labels[place])
            return float(contents[:1] == [thing]) if contents or thing in frame.first_places else guess / 2
        case "thinks" | "seeks" | "expects" | "is":
            if any(condition.verb in STANCES for condition in query.conditions):
                return None  # The question asks what the person's words imply, given their intent.
            place = claim.args[-1]
            rivals = {c.slots["T"] for c in query.claims if c.verb == claim.verb and c.args[-1] == place}
            inside = [name for name in frame.list_contents(place) if name in rivals]
            if believed_place:
                return float(place in state.list_enclosing(believed_place) and inside[-1:] in ([], [thing]))
            if frame.excludes_place(thing, place) or any(frame.locate_thing(rival) == place for rival in rivals):
                return 0.0
            remaining = _list_remaining(thing, frame, query)
            if remaining == {place} and len(rivals) == 1 and _is_eliminating(thing, frame):
                return 1.0
            return guess / max(len(remaining), 2)
        case "wonders":
            # Asked about a container, someone who takes it to hold something else is not in doubt.
            asked = [other.slots for other in query.claims if "L" in other.slots and get_frame_key(other) == key]
            is_settled = any(frame.locate_thing(slots["T"]) == slots["L"] for slots in asked)
            is_narrowed = _is_eliminating(thing, frame) and len(_list_remaining(thing, frame, query)) == 1
            return 0.0 if believed_place or is_settled or is_narrowed else 1 - guess
        case "knows" | "credits":
            actual_place = state.get_frame(key[:-1]).locate_thing(thing)
            return float(believed_place is not None and actual_place in (believed_place, None))
        case "wants":
            stated = {
                event.args[-1] for event in background.list_events("want", "ask") if event.args[0] == claim.args[0]
            }
            offered = {other.args[1] for other in query.claims if other.verb == "wants"}
            return float(thing in stated) if stated & offered else None
    return None


def _is_eliminating(thing: str, frame: BeliefFrame) -> bool:
    """Whether they are ruling places out. Someone who finds a thing gone has no list of places to go through."""
    return bool(frame.searched or frame.ruled_out) and (thing not in frame.lost or len(frame.searched) > 1)


def _list_remaining(thing: str, frame: BeliefFrame, query: Query) -> set[str]:
    offered = {claim.slots["L"] for claim in query.claims if claim.slots.get("T") == thing and "L" in claim.slots}
    return {place for place in offered if not frame.excludes_place(thing, place)}
