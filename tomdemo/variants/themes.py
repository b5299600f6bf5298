"""Retell a scenario in a theme: the same events and hypotheses, with every room, place and thing renamed."""

from collections.abc import Iterable, Sequence
from itertools import groupby

from tomdemo.errors import RefusalError
from tomdemo.parsing.formatting import format_claims, format_events
from tomdemo.records.scenario import Scenario
from tomdemo.records.statements import Line, Statement
from tomdemo.vocabulary import THEMES, Setting
from tomdemo.world.free_text import is_free_text
from tomdemo.world.names import resolve_names
from tomdemo.world.query import complete_options
from tomdemo.world.search.setting import SPOT, names_surface, split_place_name


def get_theme(name: str) -> Setting:
    if name not in THEMES:
        raise RefusalError(f'There is no theme "{name}". Choose from {", ".join(THEMES)}.')
    return THEMES[name]


def retell_scenario(scenario: Scenario, theme_name: str) -> Scenario:
    theme = get_theme(theme_name)
    if scenario.grid:
        raise RefusalError("Retelling changes a story's nouns, and does not apply to a grid.")
    if is_free_text(scenario):
        raise RefusalError("Retelling needs events that name things and places, and these actions are free text.")
    events, query, _ = resolve_names(complete_options(scenario))
    if labels := [Statement(verb="label", args=pair) for pair in query.implicit_labels.items()]:
        first = scenario.setting_count
        events[first:first] = [(-1, label) for label in labels]
    names = _build_names([event for _, event in events], [*query.claims, *query.conditions], theme)

    def rename_statements(statements: Iterable[Statement]) -> tuple[Statement, ...]:
        return tuple(
            statement.model_copy(update={"args": tuple(names.get(arg, arg) for arg in statement.args), "span": None})
            for statement in statements
        )

    lines = []
    for index, group in groupby(events, lambda pair: pair[0]):
        statements = rename_statements(event for _, event in group)
        is_edited = index >= 0 and scenario.lines[index].edited
        lines.append(Line(role="story", text=format_events(statements), statements=statements, edited=is_edited))
    conditions = rename_statements(query.conditions)
    given = format_claims([condition for condition in conditions if condition.verb != "least"])
    asked = f"{'was' if query.is_initial else 'is'} {'least' if query.is_least else 'most'} likely"
    question = f"{f'If {given}, which' if given else 'Which'} {asked}{' at first' if query.is_initial else ''}?"
    lines.append(Line(role="question", text=question, statements=conditions))
    lines += [
        Line(role="option", text=format_claims(claims), statements=claims)
        for claims in map(rename_statements, query.options)
    ]
    return Scenario(lines=tuple(lines), parser="events", reason=f"it is a retelling in the {theme_name} theme")


def build_renaming(names: Iterable[str], vocabulary: Sequence[str], description: str) -> dict[str, str]:
    distinct = list(dict.fromkeys(names))
    if len(distinct) > len(vocabulary):
        raise RefusalError(
            f"The story has {len(distinct)} {description}, and the theme has names for {len(vocabulary)}."
        )
    return dict(zip(distinct, vocabulary, strict=False))


def _build_names(events: Sequence[Statement], claims: Sequence[Statement], theme: Setting) -> dict[str, str]:
    """Places of one kind keep their numbers, and share a new kind."""

    def list_names(slot: str, statements: Iterable[Statement] = (*events, *claims)) -> list[str]:
        return [statement.slots[slot] for statement in statements if slot in statement.slots]

    rooms = build_renaming(list_names("R"), theme.rooms, "rooms")
    people = {person for statement in (*events, *claims) for person in statement.people}
    declared = {event.args[0]: event for event in events if event.verb in ("container", "surface")}
    places = [
        name for name in (*declared, *list_names("L")) if name not in (*rooms, *people) and name.split()[0] != SPOT
    ]
    kinds = {name: split_place_name(name, declared[name].args[1])[1] if name in declared else name for name in places}
    surfaces = [n for n in places if (declared[n].verb == "surface" if n in declared else names_surface(n))]
    new_kinds = build_renaming((kinds[n] for n in places if n not in surfaces), theme.containers, "kinds of container")
    new_kinds |= build_renaming((kinds[name] for name in surfaces), theme.surfaces, "kinds of surface")
    names = dict(rooms)
    for name, kind in kinds.items():
        prefix = name.removesuffix(kind)
        if name in declared:
            room = declared[name].args[1]
            prefix = prefix.replace(f"{room} ", f"{rooms[room]} ")
        names[name] = prefix + new_kinds[kind]
    things = [
        name for name in (*sorted(list_names("T", events)), *list_names("T", claims)) if name not in (*names, *people)
    ]
    return names | build_renaming(things, theme.items, "things")
