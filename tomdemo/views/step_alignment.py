"""Alignment of the steps of several runs by their events."""

from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from typing import NamedTuple

from tomdemo.records.plan import Plan
from tomdemo.records.run import Run

IndexPair = tuple[int | None, int | None]


class StepKey(NamedTuple):
    label: str
    verb: str


def list_step_keys(run: Run) -> list[StepKey]:
    """Return a key for each step after the start. A video's frame has the verb "frame"."""
    steps = run.result.problem.steps if isinstance(run.result, Plan) else ()
    return [
        StepKey(step.label, "frame" if step.event.verb == "act" and step.index is None else step.event.verb)
        for step in steps
    ]


def align_steps(sequences: Sequence[Sequence[StepKey]]) -> list[list[int | None]]:
    """Return [row][sequence] the index of the step in that row, or None for a gap.

    Steps with equal labels share a row. Between those, steps with equal verbs do, such as an event and its retelling.
    """
    rows: list[list[int | None]] = []
    for sequence_count, sequence in enumerate(sequences):
        own_keys = set(sequence)
        row_keys = []
        for row in rows:
            keys = [earlier[index] for earlier, index in zip(sequences, row, strict=False) if index is not None]
            row_keys.append(next((key for key in keys if key in own_keys), keys[0]))
        gaps: list[int | None] = [None] * sequence_count
        rows = [
            [*(gaps if row_index is None else rows[row_index]), step_index]
            for row_index, step_index in _pair_indices(row_keys, sequence, range(len(rows)), range(len(sequence)))
        ]
    return rows


def _pair_indices(
    first: Sequence[StepKey], second: Sequence[StepKey], first_range: range, second_range: range, field_index: int = 0
) -> Iterator[IndexPair]:
    """Pair the indices in the ranges by the keys' field at `field_index`, and the remainder by the following fields."""
    if field_index == len(StepKey._fields):
        yield from ((index, None) for index in first_range)
        yield from ((None, index) for index in second_range)
        return
    matcher = SequenceMatcher(
        a=[first[index][field_index] for index in first_range],
        b=[second[index][field_index] for index in second_range],
        autojunk=False,
    )
    for tag, first_start, first_end, second_start, second_end in matcher.get_opcodes():
        ranges = first_range[first_start:first_end], second_range[second_start:second_end]
        yield from (
            zip(*ranges, strict=True) if tag == "equal" else _pair_indices(first, second, *ranges, field_index + 1)
        )
