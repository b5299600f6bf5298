"""Apply a what-if to a scenario: move a thing, drop a step, or hide a step from someone."""

from collections.abc import Mapping, Sequence
from itertools import count, takewhile

from tomdemo.errors import RefusalError
from tomdemo.lemmas import get_name_lemmas
from tomdemo.parsing.formatting import format_events
from tomdemo.parsing.notation import normalise_name
from tomdemo.records.change import Change
from tomdemo.records.plan import Plan
from tomdemo.records.problem import Step
from tomdemo.records.scenario import Footage, Scenario
from tomdemo.records.statements import STORY_VERBS, Line, Statement
from tomdemo.records.timeline import Event, Timeline
from tomdemo.world.background import NOTICE_VERBS, Occurrence, find_noticed
from tomdemo.world.names import resolve_names

Replacements = Mapping[int, tuple[Statement, ...]]
"""The statements that replace each event, by its index in `Scenario.events`."""
_VISIT_VERBS = ("reach", "look", "see", "take", "pass", "close")


def apply_change(plan: Plan, change: Change) -> Scenario:
    """Return the plan's scenario with the change made. Each sentence whose events changed is written again."""
    if change.move:
        if not all(map(normalise_name, change.move)):
            raise RefusalError("The change move needs the names of a thing and a place.")
        return _replace_events(plan.scenario, _move_thing(plan.scenario, *map(normalise_name, change.move)))
    position = _get_step_index(plan, change)
    if change.hide:
        return _replace_events(plan.scenario, _hide_event(plan, position, normalise_name(change.hide[1])))
    steps = plan.problem.steps
    positions = _find_dependent_steps(steps, position) if plan.floor_plan else [position]
    if all(steps[n].index is None for n in positions):  # An inserted step goes with the event that implies it.
        positions.append(next(n for n in range(position, len(steps)) if steps[n].index is not None))
    positions += [notice for dropped in positions for notice in _find_notices(steps, dropped)]
    return _replace_events(plan.scenario, {index: () for n in positions if (index := steps[n].index) is not None})


def drop_timeline_event(plan: Plan, footage: Footage, change: Change) -> Footage:
    """Return the footage without the row of its timeline that a free-text step comes from."""
    step = plan.problem.steps[_get_step_index(plan, change)]
    if step.index is None:
        raise RefusalError(f"Step {change.drop} is a frame, and only an event can be dropped. Change the query moment.")
    row = step.line
    events = footage.timeline.events
    return footage.model_copy(update={"timeline": Timeline(events=events[:row] + events[row + 1 :])})


def _get_step_index(plan: Plan, change: Change) -> int:
    number = change.hide[0] if change.hide else change.drop or 0
    if not 1 <= number <= len(plan.problem.steps):
        raise RefusalError(f"Name a thing to move, or a step from 1 to {len(plan.problem.steps)} to drop or hide.")
    return number - 1


def _move_thing(scenario: Scenario, thing: str, place: str) -> Replacements:
    """Change where the thing was last put or, if it never was, where the setting has it."""
    events = [event for _, event in scenario.events]
    lemmas = get_name_lemmas(thing)
    mentions = [
        index
        for index, (_, event) in enumerate(resolve_names(scenario)[0])
        if "T" in event.slots and lemmas in map(get_name_lemmas, (event.slots["T"], events[index].slots["T"]))
    ]
    if placings := [index for index in mentions if events[index].verb in ("put", "in", "hidden")]:
        last = events[placings[-1]]
        return {placings[-1]: (Statement(verb=last.verb, args=(*last.args[:-1], place)),)}
    holdings = [index for index in mentions if events[index].verb == "holds"]
    if not holdings:
        raise RefusalError(f'The story does not put "{thing}" anywhere.')
    if taker := next((events[index].args[0] for index in mentions if events[index].verb == "take"), None):
        raise RefusalError(f"{taker.title()} takes the {thing} from where it is. Drop that step first.")
    for index, event in enumerate(events):
        if event.verb in ("container", "surface") and get_name_lemmas(event.args[0]) == get_name_lemmas(place):
            holding = events[holdings[0]]
            moved = Statement(verb="holds", args=(event.args[0], holding.args[1]), count=holding.count)
            return dict.fromkeys(holdings, ()) | {index: (event, moved)}
    raise RefusalError(f'The story has no place "{place}".')


def _find_dependent_steps(steps: Sequence[Step], position: int) -> list[int]:
    """Return the step, and those that would imply it again: the rest of that visit to the place, or to the room.

    Walking away implies closing, so a closing that is followed by a walk goes with its opening.
    """
    event = steps[position].event
    if event.verb not in ("enter", "go", "reach", "look", "close"):
        return [position]
    own = [n for n, step in enumerate(steps) if step.event.slots.get("P") == event.args[0]]
    if event.verb == "close":
        openings = [n for n in own if n < position and steps[n].event.verb in ("look", "see")]
        if position == own[-1] or not openings:
            return [position]
        position = openings[-1]
    verbs = (*_VISIT_VERBS, "go") if event.verb == "enter" else _VISIT_VERBS
    later = takewhile(lambda n: steps[n].event.verb in verbs, (n for n in own if n > position))
    earlier = (n for n in reversed(own) if n < position)
    implied = takewhile(lambda n: steps[n].event.implied and steps[n].event.verb != "close", earlier)
    return [*implied, position, *later]


def _hide_event(plan: Plan, position: int, person: str) -> Replacements:
    """Add a `missed` after the event, and remove the statements that say the person noticed it."""
    steps = plan.problem.steps
    step = steps[position]
    events, query, _ = resolve_names(plan.scenario)
    if person not in (*query.people, *(name for _, event in events for name in event.people)):
        raise RefusalError(f'The story has no one called "{person}".')
    if step.index is None or not step.is_observable or step.event.args[0] == person:
        raise RefusalError(
            f'Step {position + 1}, "{step.label}", cannot be hidden from {person.title()}. Choose a step in which '
            "a thing is placed or taken, or someone else looks or speaks."
        )
    notices = [steps[n] for n in _find_notices(steps, position) if steps[n].event.args[0] == person]
    hidden = (plan.scenario.events[step.index][1], Statement(verb="missed", args=(person,)))
    return {notice.index: () for notice in notices if notice.index is not None} | {step.index: hidden}


def _find_notices(steps: Sequence[Step], position: int) -> list[int]:
    """Return the steps with a verb in `NOTICE_VERBS` whose "that" is the step at `position`."""
    occurrences = [Occurrence(step.event, step.line) for step in steps]
    return [
        other
        for other, step in enumerate(steps)
        if step.event.verb in NOTICE_VERBS and find_noticed(occurrences, other, step.event.args[0])[:1] == [position]
    ]


def _replace_events(scenario: Scenario, replacements: Replacements) -> Scenario:
    indices = count()
    lines: dict[int, Line] = {}
    for index, line in enumerate(scenario.lines):
        statements = tuple(
            new
            for old in line.statements
            for new in (replacements.get(next(indices), (old,)) if old.verb in STORY_VERBS else (old,))
        )
        update: dict[str, object] = {"span": None}
        if statements != line.statements:
            statements = tuple(s.model_copy(update={"span": None, "implied": False}) for s in statements)
            text = format_events(statements) if line.role == "story" else line.text
            if not text:
                continue
            update |= {"text": text, "statements": statements, "confidence": None, "edited": True, "problem": None}
        lines[index] = line.model_copy(update=update)
    changed = scenario.replace_lines(lines.values())
    if footage := scenario.timeline_footage:
        rows = tuple(
            row if lines[index].text == scenario.lines[index].text else _rewrite_row(row, lines[index].text)
            for index, row in enumerate(footage.timeline.events)
            if index in lines
        )
        return changed.model_copy(update={"footage": footage.model_copy(update={"timeline": Timeline(events=rows)})})
    return changed


def _rewrite_row(row: Event, text: str) -> Event:
    action = text.rstrip(".").removeprefix(f"{row.actor} ")
    update = {"action": action, "object": "", "place": "", "facts": (), "confidence": None, "sources": ("edit",)}
    return row.model_copy(update=update)
