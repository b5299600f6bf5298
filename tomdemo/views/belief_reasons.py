"""Say in plain words why someone holds a tracked belief: what they last learnt, and what they missed since."""

from tomdemo.records.base import join_words
from tomdemo.records.plan import Plan
from tomdemo.records.statements import Statement
from tomdemo.views.story_facts import (
    capitalize_first,
    conjugate_be,
    describe_absence,
    describe_event,
    find_tracked,
    format_fact,
    format_location,
    format_name,
    get_place,
)
from tomdemo.world.background import Occurrence, apply_notice
from tomdemo.world.frames import FrameKey, get_frame_key
from tomdemo.world.names import STATE_PREFIX

Notices = list[dict[str, str]]
"""The `Occurrence.notices` that the story states, by step number."""
_PLACE_CLAIMS = ("thinks", "seeks", "expects", "knows", "credits", "wonders", "is")
_STATE_CLAIMS = ("regards", "acts", "stands")
_INFORMING_VERBS = ("put", "take", "in", "hidden", "see", "look", "tell", "think", "label")


def describe_belief(plan: Plan, frame: FrameKey, thing: str, place: str) -> str:
    """Return a clause such as "Anne thinks Sally thinks the marble is in the basket"."""
    return "".join(f"{format_name(plan, person)} thinks " for person in frame) + format_fact(plan, thing, place)


def explain_claim(plan: Plan, claim: Statement) -> str | None:
    """Explain the final state of the belief or fact that `claim` is about. None if it is not tracked."""
    if claim.verb not in (*_PLACE_CLAIMS, *_STATE_CLAIMS):
        return None
    frame = get_frame_key(claim)
    thing = (STATE_PREFIX if claim.verb in _STATE_CLAIMS else "") + claim.slots["T"]
    final = plan.snapshots[-1]
    belief = find_tracked(final, frame, thing)
    if belief is None:
        return None
    if belief.place is None:  # Asked what a container holds, the belief is about the thing that is thought to be there.
        occupants = (own for own in final.places if own.frame == frame and own.place == claim.slots.get("L", ""))
        belief = next(occupants, belief)
    if belief.place is None:
        return _explain_ignorance(plan, frame, belief.thing, belief.ruled_out) if len(frame) == 1 else None
    notices = _list_notices(plan)
    source = _find_source(plan, notices, frame, belief.thing, belief.place)
    if source is None:
        return None
    sentences = [
        _describe_source(plan, frame, source),
        _describe_missed_move(plan, notices, frame, belief.thing, source),
        _describe_rejected_message(plan, notices, frame, belief.thing, source),
    ]
    conclusion = f"So {describe_belief(plan, frame, belief.thing, belief.place)}."
    return " ".join([*map(capitalize_first, filter(None, sentences)), conclusion])


def _find_source(plan: Plan, notices: Notices, frame: FrameKey, thing: str, place: str) -> int | None:
    """Return the last step that told of `thing` at `place` and that the frame took in."""
    numbers = []
    for number, step in enumerate(plan.problem.steps, start=1):
        slots = step.event.slots
        destination = slots.get("P" if step.event.verb == "take" else "L")
        if step.event.verb == "tell" and frame == step.event.args[:1]:  # People do not learn from their own words.
            continue
        if step.event.verb in _INFORMING_VERBS and (slots.get("T", thing), destination) == (thing, place):
            numbers.append(number)
    perceived = [number for number in numbers if all(_has_perceived(plan, notices, person, number) for person in frame)]
    return perceived[-1] if perceived else None


def _list_notices(plan: Plan) -> Notices:
    occurrences = [Occurrence(step.event, step.line) for step in plan.problem.steps]
    for index in range(len(occurrences)):
        apply_notice(occurrences, index, plan.scenario.lines, plan.scenario.is_exact)
    return [{}, *(occurrence.notices for occurrence in occurrences)]


def _has_perceived(plan: Plan, notices: Notices, person: str, number: int) -> bool:
    event = plan.problem.steps[number - 1].event
    if event.slots.get("P") == person:
        return True
    if notice := notices[number].get(person):
        return notice != "missed"
    snapshot = plan.snapshots[number]
    return person in snapshot.witnesses or (person not in snapshot.people and event.verb not in ("think", "hidden"))


def _describe_source(plan: Plan, frame: FrameKey, number: int) -> str:
    event = plan.problem.steps[number - 1].event
    onlookers = [format_name(plan, person) for person in dict.fromkeys(frame) if person not in event.people]
    verb = {"tell": "heard", "label": "could read", "in": "knew"}.get(event.verb, "saw")
    prefix = f"{join_words(onlookers)} {verb} that " if onlookers else ""
    return f"{prefix}{describe_event(plan, number)} (step {number})."


def _find_last_step(plan: Plan, verbs: tuple[str, ...], after: int = 0, **slots: str) -> int | None:
    """Return the last step after step `after` whose event has one of `verbs`, and the given names in its `slots`."""
    numbers = (
        number
        for number, step in enumerate(plan.problem.steps, start=1)
        if number > after and step.event.verb in verbs and slots.items() <= step.event.slots.items()
    )
    return max(numbers, default=None)


def _describe_missed_move(plan: Plan, notices: Notices, frame: FrameKey, thing: str, source: int) -> str | None:
    number = _find_last_step(plan, ("put", "take"), source, T=thing)
    final = plan.snapshots[-1]
    if number is None or get_place(final, frame, thing) == get_place(final, (), thing):
        return None
    move = f"{describe_event(plan, number)} (step {number})"
    for depth, person in enumerate(frame):
        name = format_name(plan, person)
        is_secret = notices[number].get(person) == "spied" or plan.snapshots[number].people.get(person) == "spying"
        if depth and is_secret:
            return f"{name} saw that {move}, but {format_name(plan, frame[depth - 1])} does not know that {name} did."
        if not _has_perceived(plan, notices, person, number):
            absence = describe_absence(plan.snapshots[number], person)
            return f"{name} {absence} when {move}." if absence else f"{name} did not notice that {move}."
        if request := _find_last_step(plan, ("ask",), number, P=person, T=thing):
            return f"{name} had to ask (step {request}), and so is taken to have missed that {move}."
    return None


def _describe_rejected_message(plan: Plan, notices: Notices, frame: FrameKey, thing: str, source: int) -> str | None:
    """Describe the last message to the person, if they heard it and still believe what step `source` showed."""
    number = _find_last_step(plan, ("tell",), source, Q=frame[0], T=thing) if len(frame) == 1 else None
    if number is None or not _has_perceived(plan, notices, frame[0], number):
        return None
    speaker, _, _, place = plan.problem.steps[number - 1].event.args
    if get_place(plan.snapshots[number], frame, thing) == place:
        return None
    return f"{format_name(plan, frame[0])} did not believe {format_name(plan, speaker)} (step {number})."


def _explain_ignorance(plan: Plan, frame: FrameKey, thing: str, ruled_out: tuple[str, ...]) -> str:
    name = format_name(plan, frame[0])
    if ruled_out:
        places = " or ".join(format_location(plan, place) for place in ruled_out)
        return capitalize_first(f"{name} has ruled out that the {thing} {conjugate_be(thing)} {places}.")
    if number := _find_last_step(plan, ("unsure",), P=frame[0], T=thing):
        return capitalize_first(f"{describe_event(plan, number)} (step {number}).")
    question = f"the {thing}" if thing.startswith(STATE_PREFIX) else f"where the {thing} {conjugate_be(thing)}"
    return f"Nothing has shown {name} {question}."
