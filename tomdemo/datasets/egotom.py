"""Read EgoToM's CSV files: one task per file, with Ego4D's narrations and the times of each clip."""

from pathlib import Path

from pydantic import ValidationError

from tomdemo.datasets.tables import read_table
from tomdemo.errors import RefusalError, format_validation_error
from tomdemo.parsing.options import format_lettered_options
from tomdemo.records.case import Case, Entry
from tomdemo.records.steering import TASKS, Task

QUESTIONS: dict[Task, str] = {
    "goal": "What is C's future goal?",
    "belief": "What does C believe?",
    "actions": "What will C most likely do next?",
}


def parse_egotom_cases(text: str, file_name: str, uses_videos: bool) -> list[Entry]:
    """With `uses_videos`, each case has Ego4D's file named by its `vuid` instead of the narration."""
    table = read_table(text, file_name, lambda columns: len(columns) > 1 and _find_task(columns) is not None)
    task = _find_task(table.columns) if table else None
    if table is None or task is None:
        raise RefusalError(f"{file_name} is not an EgoToM file: it has no column gt_goal, gt_belief or gt_actions.")
    columns = table.columns
    rows = [cells for _, cells in table.rows]
    required_columns = ("clip_start_time", "clip_end_time") if uses_videos else ("narrations_in_context",)
    if missing_columns := [
        column for column in ("vuid", f"gt_{task}", f"{task}_choice_a", *required_columns) if column not in columns
    ]:
        raise RefusalError(f"{file_name} has no column {', '.join(missing_columns)}.")
    if not rows:
        raise RefusalError(f"{file_name} has no cases.")
    entries: list[Entry] = []
    for number, cells in enumerate(rows, start=1):
        row = dict(zip(columns, cells, strict=False))
        case_id = f"{task}-{row.get('cuid') or number}"
        try:
            entries.append((case_id, _build_case(case_id, row, task, uses_videos)))
        except (RefusalError, ValidationError) as error:
            entries.append(
                (case_id, RefusalError(format_validation_error(error)) if isinstance(error, ValidationError) else error)
            )
    return entries


def _find_task(columns: list[str]) -> Task | None:
    return next((task for task in TASKS if f"gt_{task}" in columns), None)


def _build_case(case_id: str, row: dict[str, str], task: Task, uses_videos: bool) -> Case:
    options = [
        " ".join(row[column].split()) for column in sorted(row) if column.startswith(f"{task}_choice_") and row[column]
    ]
    question = format_lettered_options(QUESTIONS[task], options)
    folded_options = [option.casefold() for option in options]
    correct_option = " ".join(row[f"gt_{task}"].split()).casefold()
    if folded_options.count(correct_option) != 1:
        raise RefusalError(f"Its gt_{task} is not exactly one of its choices.")
    fields = {
        "id": case_id,
        "answer": chr(ord("a") + folded_options.index(correct_option)),
        "task": task,
        "group": row["vuid"],
    }
    if not uses_videos:
        return Case.model_validate(fields | {"question": f"{row['narrations_in_context']}\n{question}"})
    times = {column: row[column].replace(",", ".") for column in ("clip_start_time", "clip_end_time")}
    return Case.model_validate(fields | times | {"question": question, "video": f"{Path(row['vuid']).name}.mp4"})
