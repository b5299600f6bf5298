"""The wording of generated questions, and the position of the correct option."""

from collections import defaultdict
from collections.abc import Sequence
from random import Random
from string import ascii_lowercase

from tomdemo.parsing.options import format_lettered_options

_GOAL_TEMPLATES = (
    ("What does the person want?", "The person wants the {item}."),
    ("What is the person looking for?", "the {item}"),
    ("Why did the person come into the kitchen?", "To get the {item}"),
    ("Which of these is the person most likely trying to find?", "The {item}"),
    ("What is the person's goal?", "Find the {item}"),
    ("Which is more likely to be true?", "They have been trying to get the {item}."),
    ("Which item are they after?", "{item}"),
)
_BELIEF_TEMPLATES = (
    ("The person wants the {item}. Where did they think {it} {was} at the start?",
     "The person thought the {item} {was} in the {place}."),
    ("The person is looking for the {item}. Where did they first expect to find {them}?", "In the {place}"),
    ("They came in to get the {item}. At the beginning, where did they believe {it} {was}?", "the {place}"),
    ("Given that the person wants the {item}, what did they believe at first?", "The {item} {was} in the {place}."),
    ("The person is trying to find the {item}. Where did they initially assume {it} would be?", "Inside the {place}"),
)  # fmt: skip
_PLURAL_ITEMS = {"grapes"}


class QuestionWriter:
    """Each method returns a question and its correct letter.

    For each task and option count, every letter is correct once before any is correct again.
    """

    def __init__(self, rng: Random) -> None:
        self._rng = rng
        self._unused_indices: defaultdict[tuple[str, int], list[int]] = defaultdict(list)

    def write_goal_question(self, goal: str, other_items: Sequence[str]) -> tuple[str, str]:
        question, option = self._rng.choice(_GOAL_TEMPLATES)
        return self._format_question("goal", question, [option.format(item=item) for item in (goal, *other_items)])

    def write_belief_question(self, goal: str, believed_place: str, other_places: Sequence[str]) -> tuple[str, str]:
        question, option = self._rng.choice(_BELIEF_TEMPLATES)
        it, them, was = ("they", "them", "were") if goal in _PLURAL_ITEMS else ("it", "it", "was")
        options = [option.format(item=goal, was=was, place=place) for place in (believed_place, *other_places)]
        return self._format_question("belief", question.format(item=goal, it=it, them=them, was=was), options)

    def _format_question(self, task: str, question: str, options: list[str]) -> tuple[str, str]:
        """The first of `options` is correct."""
        unused_indices = self._unused_indices[task, len(options)]
        if not unused_indices:
            unused_indices += self._rng.sample(range(len(options)), len(options))
        answer_index = unused_indices.pop()
        shuffled = self._rng.sample(options[1:], len(options) - 1)
        shuffled.insert(answer_index, options[0])
        return format_lettered_options(question, shuffled), ascii_lowercase[answer_index]
