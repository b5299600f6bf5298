"""The `Lab` methods for calibration, training, benchmarks and timing."""

import time
from collections.abc import Mapping, Sequence
from hashlib import sha256
from pathlib import Path

from tomdemo import RELEASE
from tomdemo.datasets.cases import VideoSource, has_only_grids, read_cases
from tomdemo.evaluation.benchmark import Benchmark
from tomdemo.evaluation.perception_score import BUNDLED_CASES_PATH, score_perception
from tomdemo.lab.questions import DEFAULT_SETTINGS, DEFAULT_VIDEO_SETTINGS, QuestionMethods
from tomdemo.paths import ASSETS_DIRECTORY
from tomdemo.perception.proximity import read_proximity
from tomdemo.progress import Progress, ignore_progress
from tomdemo.records.case import Case
from tomdemo.records.diagnostics import DiagnosticsReport, ModelSize
from tomdemo.records.plan import PlannerSettings, Policy
from tomdemo.records.report import AccuracyEstimate, Part, SpeedReport
from tomdemo.records.run import Run
from tomdemo.records.scenario import Scenario
from tomdemo.records.steering import PRESETS, CalibrationCard, CalibrationSettings
from tomdemo.records.timeline import Event
from tomdemo.records.training import TrainingReport, TrainingSettings
from tomdemo.records.video import VideoSettings, Viewing
from tomdemo.records.video_report import VideoBenchmark, VideoSpeedReport
from tomdemo.steering.labelled_cases import counterbalance_options, read_labelled_cases

DEFAULT_BENCHMARK = VideoBenchmark()


class ExperimentMethods(QuestionMethods):
    def calibrate(
        self,
        paths: Sequence[Path],
        out: Path,
        settings: CalibrationSettings = PRESETS["cpu"],
        part: Part = "all",
        counterbalance: bool = False,
        videos: VideoSource = None,
        progress: Progress = ignore_progress,
    ) -> CalibrationCard:
        """Fit a calibration into `out`. After an interruption, a call with the same arguments resumes it."""
        viewing = Viewing(frames=settings.frames)
        source = _describe_source(paths, part, counterbalance)
        with self.job_registry(f"The calibration {out.name}"):
            cases, skipped = read_labelled_cases(paths, videos, part, viewing, self.media, progress)
            cases = counterbalance_options(cases, settings.seed) if counterbalance else cases
            return self._video.fit_calibration(cases, source, skipped, settings, out, progress)

    def evaluate_video(
        self,
        paths: Sequence[Path],
        benchmark: VideoBenchmark = DEFAULT_BENCHMARK,
        videos: VideoSource = None,
        progress: Progress = ignore_progress,
    ) -> Run:
        """Score VisionToM on the cases of all `paths` as one benchmark."""
        start_time = time.perf_counter()
        source = _describe_source(paths, benchmark.part, benchmark.counterbalance)
        self._allowlist.add_settings(benchmark.settings)
        with self.job_registry(f"The benchmark {source}"):
            cases, skipped = read_labelled_cases(
                paths, videos, benchmark.part, benchmark.settings.viewing, self.media, progress
            )
            report = self._video.evaluate_cases(cases, benchmark, progress)
        sources = [*paths, *(videos.values() if isinstance(videos, Mapping) else ())]
        return self._save_result(
            None, report.model_copy(update={"source": source, "skipped": tuple(skipped)}), start_time, sources=sources
        )

    def score_perception(
        self,
        settings: VideoSettings = DEFAULT_VIDEO_SETTINGS,
        progress: Progress = ignore_progress,
        path: Path | None = None,
    ) -> dict[str, AccuracyEstimate]:
        """Return the precision and recall of perceived events, on the labelled videos in `path` or the bundled ones."""

        def perceive(video: Path) -> Sequence[Event]:
            scene = self.sample_scene(Case(question="", video=video), settings.viewing, progress)
            footage = self._video.perceive_video(scene, video, settings, (), progress)
            return footage.timeline.events

        with self._declare_models(DEFAULT_SETTINGS.models, settings):
            return score_perception(perceive, path or BUNDLED_CASES_PATH)

    def bench_video(
        self,
        video: Path | None = None,
        settings: VideoSettings = DEFAULT_VIDEO_SETTINGS,
        progress: Progress = ignore_progress,
    ) -> VideoSpeedReport:
        return self._video.measure_speed(
            video or ASSETS_DIRECTORY / "videos" / "false-belief.mp4", settings, self._answer_video, progress
        )

    def evaluate(
        self,
        path: Path,
        settings: PlannerSettings = DEFAULT_SETTINGS,
        also: Sequence[Policy] = (),
        themes: Sequence[str] = (),
        part: Part = "all",
        progress: Progress = ignore_progress,
        closeness: Path | None = None,
        videos: VideoSource = None,
        watching: VideoSettings = DEFAULT_VIDEO_SETTINGS,
    ) -> Run:
        """Score the planner. With MMToM-QA's `closeness` file, each story is also scored fused with it.

        After a cancellation or an interruption, a call with the same arguments resumes from the journal.
        """

        def load_scenario(case: Case, case_progress: Progress) -> Scenario:
            return self._loader.load(case, watching, settings.models, case_progress)

        start_time = time.perf_counter()
        entries = read_cases(path, videos)
        if has_only_grids(entries):
            settings = settings.select_grid_policy()
        proximity = read_proximity(closeness) if closeness else None
        benchmark = Benchmark(
            load_scenario, settings, self.models, also, themes, proximity, part, lambda: self.models.case_batch_size
        )
        inputs = (RELEASE, self.models.defaults, entries, settings, list(also), list(themes), proximity, part, watching)
        key = sha256(repr(inputs).encode())
        journal_path = self.home / "benchmarks" / f"{key.hexdigest()[:24]}.jsonl"
        with self.job_registry(f"The benchmark {path.name}"), self._declare_models(settings.models, watching):
            run = self._save_result(
                None, benchmark.run(entries, path.name, journal_path, progress), start_time, sources=[path]
            )
        journal_path.unlink(missing_ok=True)
        return run

    def train(self, settings: TrainingSettings, out: Path, progress: Progress = ignore_progress) -> TrainingReport:
        progress("Preparing to train")
        from tomdemo.training.trainer import train_expert

        model_names = [settings.model]
        if settings.objective == "redirected" and settings.form != "reader":
            model_names += [settings.large, settings.model]  # The frozen large and naive models.
        with self.job_registry(f"Training {out.name}"), self.models.acquire_lock(progress):
            self.models.reserve_memory(model_names)
            return train_expert(settings, out, progress)

    def bench(
        self,
        path: Path | None = None,
        settings: PlannerSettings = DEFAULT_SETTINGS,
        progress: Progress = ignore_progress,
    ) -> SpeedReport:
        progress("Preparing to time the planner")
        from tomdemo.evaluation.timing import measure_speed

        self._allowlist.add_settings(settings.models)
        return measure_speed(path, settings, self.models, progress)

    def check_device(self, size: ModelSize = "small", progress: Progress = ignore_progress) -> DiagnosticsReport:
        """Run each code path with random weights on the selected device, and compare it with plain fp32."""
        progress("Preparing the checks")
        from tomdemo.diagnostics.runner import run_diagnostics

        with self.models.acquire_lock(progress):
            return run_diagnostics(size, self.models.list_hub_models(), progress)


def _describe_source(paths: Sequence[Path], part: Part, counterbalance: bool) -> str:
    labels = [path.name for path in paths]
    if part != "all":
        labels.append(f"{part} part")
    if counterbalance:
        labels.append("counterbalanced")
    return ", ".join(labels)
