"""MMToM-QA's `closeness.json`: the objects that its video perception detected near the agent, by episode and step."""

from collections.abc import Iterable
from itertools import groupby
from pathlib import Path

from pydantic import TypeAdapter, ValidationError

from tomdemo.errors import RefusalError
from tomdemo.files import read_text
from tomdemo.records.household import Story
from tomdemo.records.timeline import Event, Fact

Proximity = dict[str, dict[int, list[str]]]


def read_proximity(path: Path) -> Proximity:
    try:
        return TypeAdapter(Proximity).validate_json(read_text(path))
    except ValidationError:
        raise RefusalError(
            f"{path.name} should map each episode to its steps, and each step to a list of names."
        ) from None


def build_proximity_events(steps: dict[int, list[str]], last_step: float | None, story: Story) -> list[Event]:
    """Return one event for each run of steps with the same nearby objects, up to `last_step`.

    The file omits spaces ("kitchencabinet"), so names take the story's spelling. Names not in `story` are ignored.
    """
    episode = story.episode
    furniture = _index_by_unspaced_name(
        name for place in episode.places for name in (place.kind, f"{place.room} {place.kind}")
    )
    kinds = {f"{place.room} {place.kind}": place.kind for place in episode.places}
    items = _index_by_unspaced_name(
        [
            *(item.name for place in episode.places for item in place.items),
            *(hypothesis.mind.goal for hypothesis in story.hypotheses),
        ]
    )
    names_by_step = (
        sorted({name.lower() for name in steps[step]})
        for step in sorted(steps)
        if last_step is None or step <= last_step
    )
    return [
        Event(
            actor=episode.agent,
            action="is near",
            object=", ".join(kinds.get(furniture[name], furniture[name]) for name in names if name in furniture),
            facts=tuple(
                Fact(relation="Near", thing=items[name], sources=("video",)) for name in names if name in items
            ),
            sources=("video",),
        )
        for names, _ in groupby(names_by_step)
        if names
    ]


def _index_by_unspaced_name(names: Iterable[str]) -> dict[str, str]:
    return {name.replace(" ", ""): name for name in names}
