"""The view of several runs in columns, with their steps aligned by event."""

from collections.abc import Sequence
from typing import Literal, TypedDict

from tomdemo.errors import RefusalError
from tomdemo.records.run import Run
from tomdemo.views.base import OptionView, ResultView, RunView, StepView
from tomdemo.views.charts import Chart
from tomdemo.views.formatting import format_run_title
from tomdemo.views.step_alignment import align_steps, list_step_keys
from tomdemo.views.variant_names import name_variants
from tomdemo.views.viewer import build_view

MAX_COMPARED_RUN_COUNT = 4
MIN_PROBABILITY_CHANGE = 0.005


class ColumnView(ResultView):
    """`name` says what distinguishes the run from the others. `steps` are its own, and empty for a video's answer."""

    id: str
    name: str
    options: list[OptionView]
    answer: str | None
    explanation: str
    warnings: list[str]
    steps: list[StepView]
    chart: Chart | None


class AlignedCell(TypedDict):
    """One run at one aligned step. In a gap, `label` is None and `step` is the run's last step before the gap.

    `changes` are by option: the difference from the first run in percentage points, or empty if there is none.
    """

    step: int
    label: str | None
    changes: list[str]


class AlignedStep(TypedDict):
    """`isShared` is true if every run with steps has this event. The scrubber shows `caption` and `effect`."""

    cells: list[AlignedCell]
    isShared: bool
    caption: str
    effect: str


class ComparisonView(TypedDict):
    """`question` is None unless all runs have the same one."""

    id: str
    kind: Literal["compare"]
    title: str
    question: str | None
    columns: list[ColumnView]
    steps: list[AlignedStep]


def build_comparison_view(runs: Sequence[Run], titles: Sequence[str] = ()) -> ComparisonView:
    """`titles` are the runs' saved titles, which name the runs that are not variants of one case."""
    if not 2 <= len(runs) <= MAX_COMPARED_RUN_COUNT or not all(run.case for run in runs):
        raise RefusalError(f"Choose from 2 to {MAX_COMPARED_RUN_COUNT} runs of stories or videos to compare.")
    names = name_variants(runs, titles or [format_run_title(run) for run in runs])
    columns = [_build_column(build_view(run, str), name) for run, name in zip(runs, names, strict=True)]
    questions = {column["question"] for column in columns}
    return ComparisonView(
        id=runs[0].id,
        kind="compare",
        title=" | ".join(names),
        question=questions.pop() if len(questions) == 1 else None,
        columns=columns,
        steps=_build_aligned_steps(runs, columns),
    )


def _build_column(view: RunView, name: str) -> ColumnView:
    return ColumnView(
        id=view["id"],
        name=name,
        question=view["question"],
        options=view["options"],
        answer=view["answer"],
        method=view["method"],
        explanation=view["explanation"],
        warnings=view["warnings"],
        steps=view.get("steps", []),
        chart=view.get("posterior") or view.get("probabilities"),
    )


def _build_aligned_steps(runs: Sequence[Run], columns: Sequence[ColumnView]) -> list[AlignedStep]:
    """Return the start, then a step for each row of the alignment."""
    rows: list[list[int | None]] = [[0 if column["steps"] else None for column in columns]]
    rows += (
        [None if index is None else index + 1 for index in row] for row in align_steps(list(map(list_step_keys, runs)))
    )
    current_steps = [0] * len(columns)
    aligned_steps: list[AlignedStep] = []
    for row in rows:
        current_steps = [step or previous for step, previous in zip(row, current_steps, strict=True)]
        step_views = [
            None if step is None else column["steps"][step] for column, step in zip(columns, row, strict=True)
        ]
        probabilities = list(map(_get_probabilities, columns, current_steps, strict=True))
        cells = [
            AlignedCell(
                step=step, label=view["label"] if view else None, changes=_format_changes(probabilities[0], own)
            )
            for step, view, own in zip(current_steps, step_views, probabilities, strict=True)
        ]
        labels = {cell["label"] for cell, column in zip(cells, columns, strict=True) if column["steps"]}
        is_shared = len(labels) <= 1 or not aligned_steps
        difference = "Not every run has this step." if None in labels else "This step differs between the runs."
        caption = next((view["caption"] for view in step_views if view), "")
        aligned_steps.append(
            AlignedStep(cells=cells, isShared=is_shared, caption=caption, effect="" if is_shared else difference)
        )
    return aligned_steps


def _get_probabilities(column: ColumnView, step: int) -> list[tuple[str, float]]:
    """Return each option's text and its probability after `step`. A run with no steps has only its final ones."""
    options = column["options"]
    values = (
        column["steps"][step]["probabilities"] if column["steps"] else [option["probability"] for option in options]
    )
    return [(option["text"], value) for option, value in zip(options, values, strict=True)]


def _format_changes(reference: Sequence[tuple[str, float]], probabilities: Sequence[tuple[str, float]]) -> list[str]:
    reference_by_text = dict(reference)
    changes = (value - reference_by_text.get(text, value) for text, value in probabilities)
    return [
        f"{100 * change:+.0f}".replace("-", "−") if abs(change) >= MIN_PROBABILITY_CHANGE else "" for change in changes
    ]
