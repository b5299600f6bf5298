"""The `Lab` methods that compare models with people's ratings."""

import time
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from tomdemo import RELEASE
from tomdemo.datasets.cases import VideoSource, read_cases
from tomdemo.errors import CancelledError, ModelUnavailableError, RefusalError
from tomdemo.inference.transcripts import ActionScorer, Floats
from tomdemo.lab.questions import DEFAULT_SETTINGS, QuestionMethods
from tomdemo.lab.rated_runs import select_runs
from tomdemo.progress import Progress, ignore_progress, iterate_with_progress
from tomdemo.records.case import Case
from tomdemo.records.ratings import (
    DEFAULT_FOLD_COUNT,
    FITTED_MODEL,
    MODEL_NAMES,
    Agreement,
    ColumnMapping,
    ModelSource,
    RatedCase,
    Scale,
    Sweep,
    SweepValue,
    Target,
)
from tomdemo.records.run import Run
from tomdemo.records.session import Session
from tomdemo.views.methods import format_methods_paragraph
from tomdemo.views.rated_cases import build_rated_case
from tomdemo.views.ratings_export import DEFAULT_IMAGE_FORMATS, write_comparison_files
from tomdemo.views.ratings_methods import describe_ratings

if TYPE_CHECKING:
    from tomdemo.evaluation.agreement import RatingStudy
    from tomdemo.lab.compared_models import ModelPredictor

FilePath = Path | str


class ComparisonMethods(QuestionMethods):
    def against_people(
        self,
        path: FilePath,
        session: Session | None = None,
        progress: Progress = ignore_progress,
        *,
        scale: Scale | Mapping[str, Scale] | None = None,
        missing: Collection[float | str] = (),
        columns: ColumnMapping | None = None,
        measures: Mapping[str, Target] | None = None,
        cases: FilePath | None = None,
        videos: VideoSource = None,
        predictions: FilePath | Sequence[FilePath] = (),
        models: Sequence[str] = (),
        scorers: Mapping[str, ActionScorer] | None = None,
        sweep: Mapping[str, Sequence[SweepValue]] | None = None,
        sweep_model: str | None = None,
        folds: int = DEFAULT_FOLD_COUNT,
    ) -> Run:
        """Compare a CSV of ratings with models, on the saved runs that it names or on the case file `cases`.

        Args:
            scale: The minimum and maximum rating, for all measures or by measure.
            missing: The missing-value codes, such as [-99].
            measures: What a measure is compared with, where its name does not say.
            predictions: CSV files of outside models' predictions.
            models: The policies and variants to compare, in order. By default, the runs' own and a grid's variants.
            scorers: The user's own policies, by name.
            sweep: The values of each parameter of `sweep_model`, by default the first model. The result adds the
                model "fitted", whose predictions are held out in `folds`-fold cross-validation by case.
        """
        start_time = time.perf_counter()
        progress("Reading the ratings")
        from tomdemo.datasets.predictions import read_predictions
        from tomdemo.datasets.ratings import read_ratings
        from tomdemo.evaluation.agreement import RatingStudy, describe_unmatched_cases
        from tomdemo.evaluation.user_scorers import UserScorer
        from tomdemo.lab.compared_models import ModelPredictor

        user_scorers = {name: UserScorer(name, scorer) for name, scorer in (scorers or {}).items()}
        if reserved_names := user_scorers.keys() & {*MODEL_NAMES, FITTED_MODEL}:
            raise RefusalError(f'The scorer "{min(reserved_names)}" has the name of a built-in model. Rename it.')
        if cases and session:
            raise RefusalError("Give a case file or a session, not both.")
        table = read_ratings(Path(path), scale, missing, columns)
        prediction_paths = list(map(Path, [predictions] if isinstance(predictions, Path | str) else predictions))
        prediction_tables = [read_predictions(own, columns) for own in prediction_paths]
        names = table.rows.case.unique().tolist()
        if cases:
            rated_cases, notes = self._run_case_file(Path(cases), videos, names, progress)
            cause = f"No case with an answer in {Path(cases).name} is named"
        else:
            rated_cases, notes = select_runs(self, names, session, progress)
            cause = f"No saved run with an answer {f'in the session {session.name} ' if session else ''}is named"
        notes += describe_unmatched_cases(table, rated_cases, cause)
        progress("Averaging the ratings")
        study = RatingStudy(table, rated_cases, measures or {})
        imported = [(own.name, study.align_predictions(own)) for own in prediction_tables]
        predictor = ModelPredictor(
            rated_cases,
            study.points,
            user_scorers,
            self.runs.load,
            lambda plan, parent, solve_progress: self._solve_plan(plan, (), parent, solve_progress),
        )
        model_names = list(dict.fromkeys([*(models or predictor.list_default_models()), *user_scorers]))
        sweep_model = sweep_model or model_names[0]
        if sweep and sweep_model not in model_names:
            model_names.append(sweep_model)
        values = {name: predictor.predict(name, progress) for name in model_names}
        for name in (*models, *user_scorers, *([sweep_model] if sweep else [])):
            if np.isnan(values[name]).all():
                raise RefusalError(predictor.notes.get(name, f'The model "{name}" applies to none of the rated cases.'))
        sources = predictor.describe_sources()
        sweep_record = None
        if sweep:
            sweep_record, values[FITTED_MODEL] = _fit_model(
                study, predictor, sweep_model, values[sweep_model], sweep, folds, progress
            )
            description = f"{sweep_model}, with {', '.join(sweep)} fitted to the other folds' cases"
            sources[FITTED_MODEL] = ModelSource(kind="fitted", description=description)
        for file_name, file_values in imported:
            for name, model_values in file_values.items():
                key = f"{name} in {file_name}" if name in (*values, *MODEL_NAMES, FITTED_MODEL) else name
                if key in values:
                    raise RefusalError(f'Two files called {file_name} have the model "{name}". Rename one.')
                values[key] = model_values
                description = f"Imported from {file_name}, and not computed by tomdemo"
                sources[key] = ModelSource(kind="imported", description=description)
        progress("Comparing the models with the ratings")
        agreement = study.compute_agreement(values, sources, sweep_record, [*notes, *predictor.notes.values()])
        input_paths = [Path(path), *prediction_paths, *([Path(cases)] if cases else [])]
        return self._save_result(None, agreement, start_time, sources=input_paths)

    def export_comparison(
        self, report: Run, output_directory: FilePath, formats: Sequence[str] = DEFAULT_IMAGE_FORMATS
    ) -> list[Path]:
        """Write a report's figures in `formats`, their CSVs, its tables and its methods text. Returns the paths."""
        if not isinstance(report.result, Agreement):
            raise RefusalError("That applies to a comparison with ratings only.")
        methods = format_methods_paragraph(report, describe_ratings(report.result))
        return write_comparison_files(report.result, methods, Path(output_directory), formats)

    def _run_case_file(
        self, path: Path, videos: VideoSource, names: Sequence[str], progress: Progress
    ) -> tuple[dict[str, RatedCase], list[str]]:
        """Return a run for each of `names` that is a case's id in `path`, and a note for each that has no answer."""
        spellings = {name.casefold(): name for name in names}
        entries: dict[str, Case | RefusalError] = {}
        for case_id, entry in read_cases(path, videos):
            if (name := spellings.get(case_id.strip().casefold())) and entries.setdefault(name, entry) != entry:
                raise RefusalError(f'{path.name} has two different cases with the id "{case_id}".')
        run_ids = self.runs.index_by_name(None)
        cases = {}
        notes = []
        for (name, entry), case_progress in iterate_with_progress(list(entries.items()), "Running case", progress):
            try:
                if isinstance(entry, RefusalError):
                    raise entry
                cases[name] = build_rated_case(self._run_case(entry, run_ids.get(name.casefold(), []), case_progress))
            except CancelledError, ModelUnavailableError:
                raise
            except RefusalError as error:
                notes.append(f'The case "{name}" in {path.name} has no answer: {error}')
        if notes and not cases:
            raise RefusalError(notes[0])
        return cases, notes

    def _run_case(self, case: Case, saved_ids: Sequence[str], progress: Progress) -> Run:
        """Run `case` with the default settings. A grid involves no model, so an equal run in `saved_ids` is reused."""
        if case.grid:
            settings = DEFAULT_SETTINGS.select_grid_policy()
            for run in filter(None, map(self._load_if_readable, saved_ids)):
                if (run.case, run.release, run.parent) == (case, RELEASE, None) and run.plan.settings == settings:
                    return run
        run = self.ask_video(case, progress=progress) if case.video else self.ask(case, progress=progress)
        if not run.probabilities:
            raise RefusalError(" ".join(run.declined) or "It has no options.")
        return run


def _fit_model(
    study: RatingStudy,
    predictor: ModelPredictor,
    model: str,
    model_values: Floats,
    sweep: Mapping[str, Sequence[SweepValue]],
    fold_count: int,
    progress: Progress,
) -> tuple[Sweep, Floats]:
    """Return the sweep of `model`, and its held-out predictions. The folds have the cases that it predicts."""
    from tomdemo.evaluation.sweeps import apply_setting, assign_folds, fit_setting, list_settings

    settings = list_settings(sweep)
    is_grid = bool((study.points.target != "option").any())
    for setting in settings if is_grid else ():
        apply_setting(DEFAULT_SETTINGS, setting, is_grid)  # An invalid value is refused before any is solved.
    folds = assign_folds(study.points.case[~np.isnan(model_values)].unique().tolist(), fold_count)
    predictions = [
        predictor.predict(model, setting_progress, setting)
        for setting, setting_progress in iterate_with_progress(settings, "Setting", progress)
    ]
    return fit_setting(model, settings, np.array(predictions), study.points, folds)
