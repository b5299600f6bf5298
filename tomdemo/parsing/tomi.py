"""The ToMi data set's conventions for rooms and container visibility."""

from collections.abc import Sequence

from tomdemo.records.scenario import Scenario
from tomdemo.records.statements import Line, Statement

_NOTE = "This has ToMi's form, so by its rule anyone in a room sees into the containers there (the clear events)."


def apply_tomi_rules(lines: Sequence[Line]) -> Scenario | None:
    """Return the scenario with a `clear` event for each container, or None if `lines` are not in ToMi's form.

    In that form, the line after each placement states the container's room. Anyone in that room sees its contents.
    """
    events = [(index, event) for index, line in enumerate(lines) if line.role == "story" for event in line.statements]
    if any(event.verb not in ("enter", "leave", "in", "put") for _, event in events):
        return None
    placements = [(index, event) for index, event in events if event.verb in ("in", "put")]
    if not placements or len(placements) % 2:
        return None
    containers_by_line = {}
    for (index, placement), (next_index, location) in zip(placements[::2], placements[1::2], strict=True):
        if next_index != index + 1 or location.verb != "in" or location.args[0] != placement.args[-1]:
            return None
        containers_by_line[next_index] = location.args[0]
    updated_lines = list(lines)
    for index, event in events:
        has_room = index in containers_by_line or "R" in event.slots
        if has_room and event.args[-1] in containers_by_line.values():  # "pantry" can be a room and a container.
            event = event.replace_args((event.args[0], f"{event.args[-1]} room"))
        statements = [event]
        if index in containers_by_line:
            statements.append(Statement(verb="clear", args=(containers_by_line[index],)))
        updated_lines[index] = lines[index].model_copy(update={"statements": tuple(statements)})
    return Scenario(lines=tuple(updated_lines), parser="template", notes=(_NOTE,))
