"""Format a simulated episode and its hypotheses as text that round-trips through the household parser."""

from collections.abc import Sequence

from tomdemo.parsing.options import format_lettered_options
from tomdemo.records.base import join_words
from tomdemo.records.search import Episode, Item, MentalState, Place, SearchStep
from tomdemo.vocabulary import NUMBER_WORDS


def format_episode(episode: Episode) -> str:
    lines = [f"The home consists of {join_words([_add_article(room.name) for room in episode.rooms])}."]
    for room in episode.rooms:
        places = [place for place in episode.places if place.room == room.name]
        if places:
            contents = " ".join(_format_contents(place) for place in places if place.items)
            lines.append(f"The {room.name} has {_format_places(places)}. {contents}".strip())
    actions = " ".join(f"{episode.agent} {_format_action(episode, step)}." for step in episode.steps)
    lines.append(f"Actions taken by {episode.agent}: {episode.agent} is in the {episode.start}. {actions}")
    return "\n".join(lines)


def format_question(episode: Episode, mental_states: Sequence[MentalState]) -> str:
    """Return a question with one lettered option per mental state."""
    options = [_format_hypothesis(episode, mental_state) for mental_state in mental_states]
    return format_lettered_options("Question: Which is more likely?", options)


def _format_hypothesis(episode: Episode, mental_state: MentalState) -> str:
    goal_clause = f"{episode.agent} wants the {mental_state.goal}"
    belief = mental_state.belief
    if belief is None:
        return f"{goal_clause}."
    negation = "" if belief.inside else "not "
    preposition = "in" if episode.places[belief.place].container else "on"
    return f"{goal_clause} and thinks it is {negation}{preposition} the {episode.get_place_name(belief.place)}."


def _format_action(episode: Episode, step: SearchStep) -> str:
    action = step.action
    if action.place is None:
        return f"walks to the {action.room}"
    if action.verb == "take":
        return f"takes the {action.item}"
    phrases = {"approach": "walks to", "close": "closes", "open": "opens"}
    return f"{phrases[action.verb]} the {episode.places[action.place].label}"


def _format_places(places: Sequence[Place]) -> str:
    counts = {place.kind: place.number for place in sorted(places, key=lambda place: place.number or 0) if place.number}
    names = (
        _format_quantity(place.kind, counts[place.kind]) if place.number else _add_article(place.kind)
        for place in places
    )
    return join_words(list(dict.fromkeys(names)))


def _format_contents(place: Place) -> str:
    return f"The {place.label} holds {join_words([_format_item(item) for item in place.items])}."


def _format_item(item: Item) -> str:
    is_plural = item.name.endswith("s") and not item.name.endswith("ss")
    return f"some {item.name}" if is_plural else _format_quantity(item.name, item.count)


def _format_quantity(noun: str, count: int) -> str:
    if count == 1:
        return _add_article(noun)
    plural = noun + ("es" if noun.endswith(("s", "x", "ch", "sh")) else "s")
    return f"{NUMBER_WORDS[count - 1] if count <= len(NUMBER_WORDS) else count} {plural}"


def _add_article(noun: str) -> str:
    return f"{'an' if noun[0] in 'aeiou' else 'a'} {noun}"
