"""Load, split and counterbalance the labelled cases for calibration and evaluation."""

import hashlib
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from random import Random
from string import ascii_lowercase
from typing import TYPE_CHECKING

from tomdemo.datasets.cases import VideoSource, read_cases
from tomdemo.errors import CancelledError, RefusalError
from tomdemo.parsing.query import infer_task, parse_query
from tomdemo.progress import Progress, iterate_with_progress
from tomdemo.records.case import Case
from tomdemo.records.report import Part, assign_part
from tomdemo.records.steering import TASKS, Task
from tomdemo.records.video import Scene, Viewing
from tomdemo.steering.scene_builder import build_scene

if TYPE_CHECKING:
    from tomdemo.steering.activations import QuestionActivations
    from tomdemo.steering.context_cache import VideoContextCache

MAX_CHARACTER_COUNT = 10_000
"""A longer case could exceed the context length late in a long job, so it is skipped at load time."""


@dataclass(frozen=True)
class LabelledCase:
    """`answer` is an index into `options`. `task` is inferred from `question` unless the case is labelled with one."""

    id: str
    scene: Scene
    question: str
    options: tuple[str, ...]
    answer: int
    task: Task
    group: str

    @property
    def digest(self) -> str:
        return compute_digest(repr((self.scene, self.question, self.options, self.answer)))

    def rotate_options(self) -> LabelledCase:
        """Rotate the options by a pseudo-random count, so that the answer's letter is uniform over a set of cases."""
        count = int(self.digest, 16) % len(self.options)
        options = self.options[count:] + self.options[:count]
        return replace(self, options=options, answer=(self.answer - count) % len(options))

    def build_activations(self, cache: VideoContextCache, progress: Progress) -> QuestionActivations:
        return cache.get_activations(self.scene, self.question, self.options, progress)


def compute_digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:12]


def read_labelled_cases(
    paths: Sequence[Path], videos: VideoSource, part: Part, viewing: Viewing, media_directory: Path, progress: Progress
) -> tuple[list[LabelledCase], list[str]]:
    """Return the valid cases in `part`, grouped by scene, and one message for each skipped case."""
    entries = [
        (name, case)
        for path in paths
        for name, case in read_cases(path, videos)
        if part in ("all", assign_part(name if isinstance(case, RefusalError) else _get_group(case)))
    ]
    cases_by_scene: dict[Scene, list[LabelledCase]] = defaultdict(list)
    skipped = []
    for (name, case), case_progress in iterate_with_progress(entries, "Preparing case", progress):
        try:
            if isinstance(case, RefusalError):
                raise case
            labelled_case = _build_labelled_case(case, viewing, media_directory, case_progress)
            cases_by_scene[labelled_case.scene].append(labelled_case)
        except CancelledError:
            raise
        except RefusalError as error:
            skipped.append(f"{name}: {error}")
    if not cases_by_scene:
        raise RefusalError(f"No case is usable.{f' The first error: {skipped[0]}' if skipped else ''}")
    return [case for cases in cases_by_scene.values() for case in cases], skipped


def split_cases(
    cases: Sequence[LabelledCase], fraction: float, seed: int
) -> tuple[list[LabelledCase], list[LabelledCase]]:
    """Return the cases of about `fraction` of the groups, and the rest, stratified by whether a group has video."""
    video_groups = {case.group for case in cases if case.scene.clip}
    selected_groups: set[str] = set()
    for groups in (video_groups, {case.group for case in cases} - video_groups):
        selected_groups.update(
            sorted(groups, key=lambda group: compute_digest(f"{seed} {group}"))[: round(fraction * len(groups))]
        )
    return [case for case in cases if case.group in selected_groups], [
        case for case in cases if case.group not in selected_groups
    ]


def counterbalance_options(cases: Sequence[LabelledCase], seed: int) -> list[LabelledCase]:
    """Replace each distractor with another group's correct answer to the same task, to remove option-text bias."""
    rng = Random(seed)
    counterbalanced = []
    by_task = {task: [case for case in cases if case.task == task] for task in TASKS}
    for case in cases:
        correct_text = case.options[case.answer]
        task_cases = by_task[case.task]
        distractors = (
            other.options[other.answer]
            for other in rng.sample(task_cases, min(len(task_cases), 500))
            if other.group != case.group
        )
        options = [text for text in dict.fromkeys(distractors) if text != correct_text][: len(case.options) - 1]
        if len(options) < len(case.options) - 1:
            raise RefusalError(f"There are too few groups with different answers to counterbalance {case.id}.")
        answer_index = rng.randrange(len(case.options))
        options.insert(answer_index, correct_text)
        counterbalanced.append(replace(case, options=tuple(options), answer=answer_index))
    return counterbalanced


def _build_labelled_case(case: Case, viewing: Viewing, media_directory: Path, progress: Progress) -> LabelledCase:
    if not case.letter:
        raise RefusalError('It has no "answer".')
    scene, query = build_scene(case, viewing, media_directory, progress)
    if case.letter not in [option.letter for option in query.options]:
        raise RefusalError(f'The answer "{case.answer}" is not one of the options\' letters.')
    character_count = len(scene.story) + len(query.question) + sum(len(option.text) for option in query.options)
    if character_count > MAX_CHARACTER_COUNT:
        raise RefusalError(
            f"It has {character_count:,} characters; the limit for a labelled case is {MAX_CHARACTER_COUNT:,}."
        )
    task_label = (case.task or "").lower()
    task = next((task for task in TASKS if task.rstrip("s") in task_label), infer_task(query.question))
    options = tuple(option.text for option in query.options)
    return LabelledCase(
        case.id, scene, query.question, options, ascii_lowercase.index(case.letter), task, _get_group(case)
    )


def _get_group(case: Case) -> str:
    """Return `case.group`, which defaults to the video's file name or else to a digest of the narration."""
    if case.group or case.video:
        return case.group or Path(case.video or "").name
    try:
        return compute_digest(repr(parse_query(case.question).lines))
    except RefusalError:
        return case.id
