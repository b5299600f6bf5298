"""A question about an episode, and its row in cases.jsonl."""

import json
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from tomdemo.records.search import Action, Episode, Item, Place, Room, SearchStep
from tools.rendering.furniture import FIXTURES
from tools.rendering.staging import BUNDLED_STAGING, Staging
from tools.rendering.timeline import build_ground_truth


@dataclass(frozen=True)
class Example:
    id: str
    video: str
    task: str
    question: str
    answer: str
    episode: Episode
    staging: Staging = BUNDLED_STAGING

    def build_case_row(self) -> dict[str, object]:
        """Return the example's row in cases.jsonl."""
        fields = {name: getattr(self, name) for name in ("id", "video", "question", "answer", "task")}
        return fields | {"steps": build_ground_truth(self.episode, self.staging)}


def build_kitchen_episode(script: str, staging: Staging = BUNDLED_STAGING, /, **contents: Sequence[str]) -> Episode:
    """Parse a script such as "approach table, take table apple" and contents such as table=["apple"]."""
    places = []
    for kind in staging.placements:
        items = tuple(Item(name=name) for name in contents.get(kind, ()))
        places.append(Place(room="kitchen", kind=kind, container=bool(FIXTURES[kind].hinge), items=items))
    steps = []
    for verb, kind, *item in (step.split(maxsplit=2) for step in script.split(",")):
        action = {"verb": verb, "place": list(staging.placements).index(kind), "item": item[0] if item else None}
        steps.append(SearchStep(action=Action.model_validate(action)))
    rooms = (Room(name="kitchen"),)
    return Episode(agent="The person", rooms=rooms, places=tuple(places), start="kitchen", steps=tuple(steps))


def write_cases(examples: Iterable[Example], output_directory: Path) -> None:
    rows = "".join(json.dumps(example.build_case_row()) + "\n" for example in examples)
    (output_directory / "cases.jsonl").write_text(rows)
