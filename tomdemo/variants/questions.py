"""Another question about the same events."""

from collections.abc import Mapping, Sequence
from string import ascii_lowercase

from tomdemo.errors import RefusalError
from tomdemo.parsing.formatting import format_claims
from tomdemo.records.scenario import Scenario
from tomdemo.records.statements import STATE_CLAIMS, STORY_VERBS, Line, Statement
from tomdemo.world.free_text import is_free_text
from tomdemo.world.names import resolve_names
from tomdemo.world.query import complete_options
from tomdemo.world.search.hypotheses import read_search_hypotheses
from tomdemo.world.search.setting import SPOT, names_surface


def ask_about_goals(scenario: Scenario) -> Scenario:
    """A belief that was given with a goal stays with it. Beliefs that were themselves in question are dropped."""
    _check_symbolic(scenario, "Asking about all goals")
    events, query, _ = resolve_names(complete_options(scenario))
    if not query.people:
        raise RefusalError("Asking about all goals needs a question about a person.")
    person = query.people[0]
    hypotheses = read_search_hypotheses(query)
    pairs = list(zip(hypotheses.goals, hypotheses.beliefs, strict=True)) if hypotheses else []
    beliefs = {goal: belief for goal, belief in pairs if belief and hypotheses and hypotheses.goals.count(goal) == 1}
    places = {event.slots.get("L") for _, event in events}
    things = sorted({event.slots["T"] for _, event in events if "T" in event.slots} - places)
    options = [
        (Statement(verb="wants", args=(person, thing)), *filter(None, [beliefs.get(thing)]))
        for thing in dict.fromkeys([*query.things, *things])
    ]
    return _replace_query(
        scenario, f"What does {person.title()} want?", {format_claims(o): o for o in options}, "goals"
    )


def ask_about_places(scenario: Scenario, option_index: int) -> Scenario:
    """Ask about every place what option `option_index` says of one. For a goal, ask where it is thought to be."""
    _check_symbolic(scenario, "Asking about all places")
    events, query, _ = resolve_names(complete_options(scenario))
    claims = query.options[option_index]
    claim = next((c for c in claims if "L" in c.slots), None) or next((c for c in claims if "T" in c.slots), None)
    if claim is None:
        raise RefusalError("Asking about all places needs a question about a thing.")
    if "L" not in claim.slots:
        claim = Statement(verb="thinks", args=(claim.args[0], claim.slots["T"], "?"))
    excluded = {name for _, event in events for name in (event.slots.get("R"), *event.people)}
    surfaces = {event.args[0]: event.verb == "surface" for _, event in events if event.verb in ("surface", "container")}
    mentions = [*(event.slots for _, event in events), *(other.slots for other in query.claims)]
    places = dict.fromkeys([*surfaces, *(slots["L"] for slots in mentions if "L" in slots)])
    options = {
        f"{'on' if surfaces.get(place, names_surface(place)) else 'in'} the {place}": (
            Statement(verb=claim.verb, args=(*claim.args[:-1], place)),
        )
        for place in places
        if place not in excluded and place.split()[0] != SPOT
    }
    thing = claim.slots["T"]
    question = (
        f"Where {'was' if claim.verb == 'was' else 'is'} the {thing}{' at first' if claim.verb == 'was' else ''}?"
    )
    if believers := [person.title() for person in claim.people]:
        others = "".join(f" {person} thinks" for person in believers[1:])
        tense, ending = ("did", "was at first") if query.is_initial else ("does", "is")
        question = f"Where {tense} {believers[0]} think{others} the {thing} {ending}?"
    conditions = [condition for condition in query.conditions if condition.verb != "least"]
    if conditions:
        question = f"If {format_claims(conditions)}, w{question[1:]}"
    return _replace_query(scenario, question, options, "places", conditions)


def _check_symbolic(scenario: Scenario, action: str) -> None:
    if any(claim.verb in STATE_CLAIMS for line in scenario.lines for claim in line.statements):
        raise RefusalError(f"{action} needs a question about a goal or a place, and this one is about a state.")
    if is_free_text(scenario):
        raise RefusalError(f"{action} needs events that name things and places, and these actions are free text.")


def _replace_query(
    scenario: Scenario,
    question: str,
    options: Mapping[str, tuple[Statement, ...]],
    kind: str,
    conditions: Sequence[Statement] = (),
) -> Scenario:
    if not 2 <= len(options) <= len(ascii_lowercase):
        raise RefusalError(f"Asking about all {kind} needs from 2 to 26 of them, and the story has {len(options)}.")
    events = tuple(statement for statement in scenario.question.statements if statement.verb in STORY_VERBS)
    option_lines = (Line(role="option", text=text, statements=claims) for text, claims in options.items())
    return scenario.replace_lines(
        [*scenario.story, Line(role="question", text=question, statements=(*events, *conditions)), *option_lines]
    )
