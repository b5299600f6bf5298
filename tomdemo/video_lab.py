"""The use cases that need the video model. `Lab` saves what they return. This module imports torch."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from tomdemo.backends.endpoint import split_endpoint_name
from tomdemo.backends.judges import load_judge
from tomdemo.backends.pool import ModelPool
from tomdemo.errors import RefusalError
from tomdemo.evaluation.video_benchmark import evaluate_video
from tomdemo.evaluation.video_timing import AskFunction, measure_video_speed
from tomdemo.perception.frame_scoring import build_reply_choice, score_prefixes
from tomdemo.perception.perceiver import VideoPerceiver
from tomdemo.perception.proposals import propose_options
from tomdemo.perception.sightings import HAND_CROP_INDEX
from tomdemo.progress import Progress, iterate_with_progress
from tomdemo.records.base import ModelInfo
from tomdemo.records.case import Option
from tomdemo.records.frame_evidence import FrameEvidence
from tomdemo.records.scenario import Footage
from tomdemo.records.steering import PRESETS, CalibrationCard, CalibrationSettings, Task
from tomdemo.records.video import (
    NO_STEERING,
    STEERING_FIELDS,
    Control,
    OcclusionUnit,
    Scene,
    VideoAnswer,
    VideoSettings,
)
from tomdemo.records.video_report import VideoBenchmark, VideoReport, VideoSpeedReport
from tomdemo.steering.calibration import Calibration, load_calibration
from tomdemo.steering.context_cache import VideoContextCache
from tomdemo.steering.controls import run_attack, run_control
from tomdemo.steering.inference import answer_question
from tomdemo.steering.labelled_cases import LabelledCase, counterbalance_options, split_cases
from tomdemo.steering.occlusion import run_occlusion
from tomdemo.training.calibrator import fit_calibration, validate_calibration_inputs, validate_group_count

CALIBRATION_FRACTION = 0.3
"""The fraction of the groups used for calibration if none is given, as in the paper."""


class VideoLab:
    def __init__(self, models: ModelPool, media_directory: Path) -> None:
        self._models = models
        self._media_directory = media_directory
        self.perceiver = VideoPerceiver(models, media_directory)
        self._cache: VideoContextCache | None = None
        self._calibration: Calibration | None = None
        self._calibration_key: object = None
        models.eviction_callbacks.append(lambda: setattr(self, "_cache", None))

    def answer_question(
        self, scene: Scene, question: str, options: tuple[Option, ...], settings: VideoSettings, progress: Progress
    ) -> VideoAnswer:
        with self._acquire_model(settings, progress) as (cache, calibration):
            if calibration is None and any(getattr(settings, name) is not None for name in STEERING_FIELDS):
                raise RefusalError("α, K, the directions and single heads are set only where a calibration steers.")
            result = answer_question(cache, scene, question, options, settings, calibration, progress)
        if calibration is None and settings.steering is None:
            note = "The shipped calibration is for another model, so this is unsteered. Calibrate this one to steer it."
            return result.model_copy(update={"notes": (note,)})
        return result

    def prepare_scene(self, scene: Scene, source: Path | None, settings: VideoSettings, progress: Progress) -> None:
        """Load the models, and encode and perceive `scene` into the caches. No frame is sent to an endpoint.

        The caller holds the model lock.
        """
        with self._acquire_model(settings, progress) as (cache, _):
            cache.get_video_context(scene, progress)
        if settings.perception:
            name = settings.perceiver or self._models.default_perceiver_name
            self.perceiver.recognise_actions(scene, source, progress)
            for frame, _ in iterate_with_progress(scene.frames, "Matching frame", progress):
                self.perceiver.embed_frame(frame, [HAND_CROP_INDEX], progress)
            if not (name and split_endpoint_name(name)):
                self.perceive_video(scene, source, settings, (), progress)

    def run_control(self, result: VideoAnswer, control: Control, progress: Progress) -> VideoAnswer:
        with self._acquire_result_model(result, progress) as (cache, calibration):
            variant = run_control(cache, result, calibration, control, progress)
        return result.model_copy(update={"controls": result.controls | {control: variant}})

    def run_occlusion(self, result: VideoAnswer, unit: OcclusionUnit, progress: Progress) -> VideoAnswer:
        with self._acquire_result_model(result, progress) as (cache, calibration):
            variants = run_occlusion(cache, result, calibration, unit, progress)
        return result.model_copy(update={"occlusions": result.occlusions | {unit: variants}})

    def run_attack(self, result: VideoAnswer, progress: Progress) -> VideoAnswer:
        with self._acquire_result_model(result, progress) as (cache, calibration):
            return result.model_copy(update={"attack": run_attack(cache, result, calibration, progress)})

    def perceive_video(
        self, scene: Scene, source: Path | None, settings: VideoSettings, places: Sequence[str], progress: Progress
    ) -> Footage:
        name = settings.perceiver or self._models.default_perceiver_name
        return self.perceiver.perceive_video(scene, source, name, places, progress)

    def locate_things(self, footage: Footage, names: Sequence[str], progress: Progress) -> Footage:
        return self.perceiver.locate_things(footage, names, progress)

    def score_frames(
        self, footage: Footage, question: str, options: Sequence[str], progress: Progress
    ) -> FrameEvidence:
        scene = Scene(clip=footage.clip, frames=footage.frames)
        choice = build_reply_choice(question, options, footage.task)
        match_hands = partial(self.perceiver.match_frame, progress=progress, crop_indices=[HAND_CROP_INDEX])
        settings = VideoSettings(model=footage.settings.model, steering=NO_STEERING)
        with self._acquire_model(settings, progress) as (cache, _):
            prefixes = score_prefixes(cache, scene, choice, match_hands, progress)
            return FrameEvidence(model=cache.model.info, options=tuple(options), prefixes=prefixes)

    def propose_options(
        self, scene: Scene, question: str, task: Task, settings: VideoSettings, progress: Progress
    ) -> tuple[tuple[Option, ...], ModelInfo]:
        with self._acquire_model(VideoSettings(model=settings.model, steering=NO_STEERING), progress) as (cache, _):
            return propose_options(cache, scene, question, task, progress), cache.model.info

    def fit_calibration(
        self,
        cases: Sequence[LabelledCase],
        source: str,
        skipped: Sequence[str],
        settings: CalibrationSettings,
        output_directory: Path,
        progress: Progress,
    ) -> CalibrationCard:
        validate_calibration_inputs(cases, output_directory)
        with self._acquire_model(VideoSettings(model=settings.model, steering=NO_STEERING), progress) as (cache, _):
            return fit_calibration(cases, source, skipped, settings, cache, output_directory, progress)

    def evaluate_cases(
        self, cases: Sequence[LabelledCase], benchmark: VideoBenchmark, progress: Progress
    ) -> VideoReport:
        """Score `cases`. If `benchmark` names no calibration, fit one on `CALIBRATION_FRACTION` of the groups."""
        settings = benchmark.settings
        calibration_cases: list[LabelledCase] = []
        if settings.steering == NO_STEERING:
            raise RefusalError("A benchmark needs a calibration; its report has an unsteered row as well.")
        if settings.steering is None:
            calibration_cases, cases = split_cases(cases, CALIBRATION_FRACTION, benchmark.seed)
            try:
                validate_group_count(calibration_cases)
            except RefusalError as error:
                raise RefusalError(f"30% of the groups would calibrate. {error} Or name a calibration.") from None
        if benchmark.counterbalance:  # After the split, so that no correct answer leaks across it.
            calibration_cases = counterbalance_options(calibration_cases, benchmark.seed)
            cases = counterbalance_options(cases, benchmark.seed)
        model_settings = settings.model_copy(update={"steering": settings.steering or NO_STEERING})
        with self._acquire_model(model_settings, progress) as (cache, calibration), TemporaryDirectory() as directory:
            if local_judges := [name for name in benchmark.judges or () if not split_endpoint_name(name)]:
                self._models.reserve_memory(local_judges, scoring=True)
            judges = [load_judge(name, benchmark.judges or (), progress) for name in benchmark.judges or ()]
            if calibration is None:
                changes = {"model": settings.model, "frames": settings.viewing.frames, "seed": benchmark.seed}
                preset = PRESETS[benchmark.preset].model_copy(update=changes)
                card = fit_calibration(
                    calibration_cases, "30% of the groups", (), preset, cache, Path(directory), progress
                )
                calibration = load_calibration(Path(directory), card, cache.model)
            return evaluate_video(cases, calibration_cases, benchmark, calibration, cache, judges, progress)

    def measure_speed(
        self, video: Path, settings: VideoSettings, ask: AskFunction, progress: Progress
    ) -> VideoSpeedReport:
        with self._acquire_model(settings, progress) as (cache, _):
            return measure_video_speed(video, settings, ask, cache, progress)

    @contextmanager
    def _acquire_model(
        self, settings: VideoSettings, progress: Progress
    ) -> Iterator[tuple[VideoContextCache, Calibration | None]]:
        """Hold the model lock, and yield the cache and the calibration.

        If the calibration is for other weights, the default one is ignored and an explicitly named one is refused.
        """
        name = settings.steering or self._models.defaults["steering"]
        directory, card = (None, None) if name == NO_STEERING else self._models.find_calibration(name)
        with self._models.acquire_lock(progress):
            model = self._models.get_video_model(settings.model, progress, card.backbone if card else None)
            if self._cache is None or self._cache.model is not model:
                self._cache = VideoContextCache(model, self._media_directory)
            calibration = None
            if directory and card and (settings.steering or card.fingerprint == model.fingerprint):
                key = (directory, card, model.fingerprint)
                if key != self._calibration_key:
                    self._calibration = load_calibration(directory, card, model)
                    self._calibration_key = key
                calibration = self._calibration
            yield self._cache, calibration

    @contextmanager
    def _acquire_result_model(
        self, result: VideoAnswer, progress: Progress
    ) -> Iterator[tuple[VideoContextCache, Calibration | None]]:
        """Acquire the model and calibration that produced `result`, so that a control is comparable with it."""
        changes = {"model": result.model.name} | ({} if result.steered else {"steering": NO_STEERING})
        with self._acquire_model(result.settings.model_copy(update=changes), progress) as (cache, calibration):
            if result.steered and result.steered.digest != (calibration and calibration.digest):
                raise RefusalError("The calibration has changed since this run. Ask the question again first.")
            yield cache, calibration
