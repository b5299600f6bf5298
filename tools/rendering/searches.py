"""Seeded searches whose answers follow for a rational searcher.

The person first opens the container where they believe the goal is, and takes the goal as soon as they see it.
Items are assigned to places uniformly, so an item's usual location does not predict an answer.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import cycle, islice
from random import Random

from tomdemo.records.search import Episode
from tools.rendering.cases import Example, build_kitchen_episode
from tools.rendering.furniture import FIXTURES
from tools.rendering.parts import CONTAINERS, PART_ASSETS, SURFACES, Part, sample_staging
from tools.rendering.questions import QuestionWriter
from tools.rendering.staging import Staging
from tools.rendering.timeline import compute_duration

MIN_DURATION_SECONDS = 6
MAX_DURATION_SECONDS = 18


@dataclass(frozen=True)
class _Design:
    """`route` has a letter for each place visited: C for a container, S for a surface. The goal is at the last.

    Unless `takes_goal`, the video ends on arrival at the last container, which stays closed.
    """

    route: str
    takes_goal: bool = True
    tasks: tuple[str, ...] = ("goal", "belief")


_DESIGNS = (
    _Design("CC"),
    _Design("C"),
    _Design("CC", takes_goal=False),
    _Design("SC", tasks=("goal",)),
    _Design("C", tasks=("belief",)),
    _Design("CSC", takes_goal=False),
    _Design("CSC"),
    _Design("C"),
    _Design("CCC", takes_goal=False),
    _Design("S", tasks=("goal",)),
    _Design("C", tasks=("belief",)),
    _Design("CC"),
    _Design("CC", takes_goal=False),
)
"""One cycle has 11 questions of each task. In 4 of the goal questions, the goal is never seen."""


@dataclass(frozen=True)
class _Search:
    """`route` has the kinds of the places visited. `rejected_items` were seen at those places and not taken."""

    episode: Episode
    staging: Staging
    route: list[str]
    rejected_items: list[str]


def generate_searches(part: Part, count: int, seed: int) -> Iterator[list[Example]]:
    """Yield the questions about each of `count` videos. A larger `count` extends the same sequence."""
    rng = Random(f"{part} {seed}")
    writer = QuestionWriter(rng)
    items = PART_ASSETS[part].items
    goals = cycle(rng.sample(items, len(items)))
    for number, (design, goal) in enumerate(islice(zip(cycle(_DESIGNS), goals), count), start=1):
        search = None
        while search is None:
            search = _sample_search(rng, part, design, goal)
        name = f"{part}-{seed}-{number:03}"
        examples = []
        for task in design.tasks:
            if task == "goal":
                question, answer = writer.write_goal_question(goal, search.rejected_items[: rng.choice((2, 2, 3))])
            else:
                other_places = _list_other_containers(rng, search)[: rng.choice((1, 2))]
                question, answer = writer.write_belief_question(goal, search.route[0], other_places)
            examples.append(
                Example(f"{name}-{task}", f"{name}.mp4", task, question, answer, search.episode, search.staging)
            )
        yield examples


def _sample_search(rng: Random, part: Part, design: _Design, goal: str) -> _Search | None:
    """Return None if the sample lacks a place or a wrong option that `design` needs, or is too short or too long."""
    staging = sample_staging(rng, part)
    route: list[str] = []
    for letter in design.route:
        kinds = CONTAINERS if letter == "C" else SURFACES
        candidates = [kind for kind in kinds if kind in staging.placements and kind not in route]
        if not candidates:
            return None
        route.append(rng.choice(candidates))

    other_items = [item for item in PART_ASSETS[part].items if item != goal]
    rng.shuffle(other_items)
    contents = {}
    for kind in staging.placements:
        slot_count = len(FIXTURES[kind].slots)
        item_count = rng.randint(min(2, slot_count), slot_count) if kind in route else rng.randint(0, 1)
        items = [goal] if kind == route[-1] else []
        items += [other_items.pop() for _ in range(item_count - len(items))]
        contents[kind] = rng.sample(items, len(items))
    seen_places = route if design.takes_goal else route[:-1]
    rejected_items = [item for kind in seen_places for item in contents[kind] if item != goal]
    rng.shuffle(rejected_items)
    if "goal" in design.tasks and not rejected_items:
        return None

    episode = build_kitchen_episode(
        _sample_script(rng, route, goal if design.takes_goal else None), staging, **contents
    )
    if not MIN_DURATION_SECONDS <= compute_duration(episode, staging) <= MAX_DURATION_SECONDS:
        return None
    return _Search(episode, staging, route, rejected_items)


def _sample_script(rng: Random, route: list[str], taken_item: str | None) -> str:
    """Return the script of a search along `route`. The last door is closed again in half of the completed ones."""
    *searched, last = route
    steps = []
    for kind in searched:
        steps += [f"{verb} {kind}" for verb in (("approach", "open", "close") if kind in CONTAINERS else ("approach",))]
    steps.append(f"approach {last}")
    if taken_item and last in SURFACES:
        steps.append(f"take {last} {taken_item}")
    elif taken_item:
        steps += [f"open {last}", f"take {last} {taken_item}", f"close {last}"][: rng.choice((2, 3))]
    return ",".join(steps)


def _list_other_containers(rng: Random, search: _Search) -> list[str]:
    """Return the wrong options of a belief question, with the goal's true location first if it is one of them."""
    kinds = [kind for kind in search.staging.placements if kind in CONTAINERS and kind != search.route[0]]
    return sorted(rng.sample(kinds, len(kinds)), key=lambda kind: kind != search.route[-1])
