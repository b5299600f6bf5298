"""The transcripts of free-text actions, which are scored in two directions.

    Goal: To make a cup of tea.                        Actions: C looks around. C fills the kettle.
    Actions: C fills the kettle. C takes a mug.        C's goal: To make a cup of tea.

Forward, on the left, gives P(action | h, earlier). Backward gives P(h | earlier, action) ÷ P(h | earlier), which by
Bayes' rule is the same up to a factor that all hypotheses share. A small model's errors differ between the two.
"""

from collections.abc import Callable, Sequence
from typing import Any

from tomdemo.inference.transcripts import Transcript, Turn
from tomdemo.records.problem import Factor


def write_sequence_transcripts(factors: Sequence[Factor]) -> list[Transcript]:
    """Return a forward transcript for each hypothesis, then any backward ones: for the start and for each step."""
    first = factors[0]
    phrases = [factor.phrases[0] for factor in factors]
    turns = tuple(Turn((phrase,), phrase, is_free_text=True) for phrase in phrases)
    endings = (Turn(first.endings, "", is_free_text=True),)
    backward_counts = range(len(factors) + 1) if first.endings else ()
    return [
        *(Transcript(prompt, turns, "open_expert") for prompt in first.prompts),
        *(Transcript("".join([first.opening, *phrases[:count]]), endings, "open_expert") for count in backward_counts),
    ]


def split_directions(
    scores: Sequence[Sequence[Any]], concatenate: Callable[[list[Any]], Any], has_backward: bool = True
) -> list[tuple[Any, ...]]:
    """Return, by step, the forward and any backward log scores [hypothesis], from arrays or tensors."""
    step_count = len(scores[0])
    if not has_backward:
        return [(concatenate([turns[step] for turns in scores]),) for step in range(step_count)]
    forward = scores[: -step_count - 1]
    backward = [turns[0] for turns in scores[-step_count - 1 :]]
    return [
        (concatenate([turns[step] for turns in forward]), backward[step + 1] - backward[step])
        for step in range(step_count)
    ]
