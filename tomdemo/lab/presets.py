"""The `Lab` methods that offer the presets which this machine can run, and switch to one."""

import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from pydantic import ValidationError

from tomdemo import RELEASE
from tomdemo.backends.presets import read_preset
from tomdemo.datasets.cases import read_cases
from tomdemo.errors import ModelUnavailableError, RefusalError
from tomdemo.evaluation.metrics import estimate_accuracy
from tomdemo.evaluation.perception_score import BUNDLED_CASES_PATH
from tomdemo.files import write_atomically
from tomdemo.lab.experiments import ExperimentMethods
from tomdemo.lab.questions import DEFAULT_SETTINGS, DEFAULT_VIDEO_SETTINGS
from tomdemo.paths import ASSETS_DIRECTORY
from tomdemo.progress import Progress, ignore_progress, iterate_with_progress
from tomdemo.records.base import find_top_options
from tomdemo.records.case import Case
from tomdemo.records.presets import PresetOffer, PresetScore, PresetScores
from tomdemo.records.report import AccuracyEstimate, Report
from tomdemo.records.steering import PRESETS

STORIES_PATH = ASSETS_DIRECTORY / "typed-stories.jsonl"
CALIBRATION_CASES_PATH = ASSETS_DIRECTORY / "steering-cases.jsonl"


class PresetMethods(ExperimentMethods):
    def list_presets(self, progress: Progress = ignore_progress) -> list[PresetOffer]:
        """Describe each preset. The sizes of models that are not cached are read from Hugging Face."""
        return [self._describe_preset(name, progress) for name in self.models.list_preset_names()]

    def use_preset(self, name: str, progress: Progress = ignore_progress) -> None:
        """Download the preset's models, calibrate VisionToM if its video model has no calibration, and switch to it.

        The current preset is scored before the switch, and the new one after it. Each step is done only once.
        """
        if name not in (names := self.models.list_preset_names()):
            raise RefusalError(f'There is no preset "{name}". Choose one of {", ".join(names)}.')
        offer = self._describe_preset(name, progress)
        if offer.refusal or offer.requirements is None:
            raise RefusalError(f"The preset {name} cannot be used. {offer.refusal}")
        self.models.download_models(offer.requirements.model_names, progress)
        if video_model := self.models.find_uncalibrated_model(name):
            settings = PRESETS["cpu"].model_copy(update={"model": video_model})
            output_directory = self.models.get_preset_calibration_directory(name)
            # The footage of the cases with video is not bundled, so the narrated cases are used.
            self.calibrate([CALIBRATION_CASES_PATH], output_directory, settings, videos={}, progress=progress)
        self._score_current_preset(progress)
        with self.models.acquire_lock(progress):
            self.models.select_preset(name)
        self._score_current_preset(progress)

    def _describe_preset(self, name: str, progress: Progress) -> PresetOffer:
        requirements = None
        refusal = None
        try:
            with self.models.acquire_lock(progress):  # transformers is not thread-safe while it builds a network.
                progress(f"Checking the preset {Path(name).name}")
                requirements = self.models.estimate_requirements(name, progress)
        except ModelUnavailableError as error:
            refusal = str(error)
        if requirements and requirements.memory_bytes > requirements.budget_bytes:
            refusal = (
                f"It needs {requirements.memory_bytes / 1e9:.1f} GB of memory, "
                f"and the budget is {requirements.budget_bytes / 1e9:.1f} GB."
            )
        return PresetOffer(
            name=name,
            is_current=name == self.models.preset_name,
            requirements=requirements,
            refusal=refusal,
            scores=self._load_scores(name),
        )

    def _score_current_preset(self, progress: Progress) -> None:
        name = self.models.preset_name
        if self._load_scores(name):
            return
        scores = self._compute_scores(progress)
        if self.models.preset_name != name:
            raise RefusalError(f"Another job changed the preset while {name} was being scored.")
        record = PresetScores(release=RELEASE, preset=read_preset(name).model_dump(), scores=scores)
        path = self._get_scores_path(name)
        path.parent.mkdir(exist_ok=True)
        write_atomically(path, record.model_dump_json().encode())

    def _compute_scores(self, progress: Progress) -> tuple[PresetScore, ...]:
        def score_planner(path: Path) -> AccuracyEstimate:
            report = self.evaluate(path, progress=progress).result
            assert isinstance(report, Report)
            return report.summaries[DEFAULT_SETTINGS.policy].overall

        def score_visiontom() -> AccuracyEstimate:
            cases = [case for _, case in read_cases(BUNDLED_CASES_PATH) if isinstance(case, Case)]
            correct_count = 0
            for case, case_progress in iterate_with_progress(cases, "Video", progress):
                run = self.ask_video(case, progress=case_progress, settings=DEFAULT_VIDEO_SETTINGS)
                correct_count += find_top_options(run.probabilities) == [case.letter]
            return estimate_accuracy(correct_count, len(cases))

        return (
            _measure_score("Stories, by the planner", lambda: score_planner(STORIES_PATH)),
            _measure_score("Videos, by VisionToM", score_visiontom),
            _measure_score("Videos, by the planner", lambda: score_planner(BUNDLED_CASES_PATH)),
        )

    def _load_scores(self, name: str) -> tuple[PresetScore, ...]:
        """Return no scores if the stored ones are from another release or other models."""
        with suppress(FileNotFoundError, ValidationError):
            record = PresetScores.model_validate_json(self._get_scores_path(name).read_bytes())
            if (record.release, record.preset) == (RELEASE, read_preset(name).model_dump()):
                return record.scores
        return ()

    def _get_scores_path(self, name: str) -> Path:
        return self.home / "presets" / f"{Path(name).name}.scores.json"


def _measure_score(label: str, compute_accuracy: Callable[[], AccuracyEstimate]) -> PresetScore:
    start_time = time.perf_counter()
    accuracy = compute_accuracy()
    seconds = time.perf_counter() - start_time
    return PresetScore(label=label, accuracy=accuracy, seconds_per_question=seconds / accuracy.total)
