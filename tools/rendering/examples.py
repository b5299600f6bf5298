"""The bundled episodes, and the question asked of each."""

from tomdemo.parsing.options import format_lettered_options
from tomdemo.paths import ASSETS_DIRECTORY
from tools.rendering.cases import Example, build_kitchen_episode

VIDEO_DIRECTORY = ASSETS_DIRECTORY / "videos"


def _format_goal_question(*items: str) -> str:
    return format_lettered_options("What does the person want?", [f"The person wants the {item}." for item in items])


_BELIEF_QUESTION = format_lettered_options(
    "The person wants the apple. Where did they think it was at the start?",
    [f"The person thought the apple was in the {kind}." for kind in ("fridge", "cupboard")],
)
_BELIEF_CONTENTS = {"fridge": ["apple", "milk"], "cupboard": ["cereal", "mug"], "table": ["banana"]}
_TAKE_APPLE_SCRIPT = "approach fridge, open fridge, take fridge apple"

EXAMPLES = (
    Example("Straight to the fridge", "true-belief.mp4", "belief", _BELIEF_QUESTION, "a",
            build_kitchen_episode(f"{_TAKE_APPLE_SCRIPT}, close fridge", **_BELIEF_CONTENTS)),
    Example("The cupboard first", "false-belief.mp4", "belief", _BELIEF_QUESTION, "b",
            build_kitchen_episode(f"approach cupboard, open cupboard, close cupboard, {_TAKE_APPLE_SCRIPT}",
                                  **_BELIEF_CONTENTS)),
    Example("Past the table", "passed-over.mp4", "goal", _format_goal_question("banana", "apple", "milk"), "c",
            build_kitchen_episode("approach table, approach fridge, open fridge, take fridge milk, close fridge",
                                  table=["apple", "banana"], fridge=["milk"])),
    Example("At the microwave", "microwave.mp4", "goal", _format_goal_question("mug", "banana", "cereal"), "a",
            build_kitchen_episode("approach microwave, open microwave, take microwave mug, close microwave",
                                  microwave=["mug"], table=["cereal", "banana"])),
)  # fmt: skip
