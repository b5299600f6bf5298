"""`tomdemo ratings`."""

import json
import runpy
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from tomdemo.cli import options
from tomdemo.cli.terminal import print_error, print_table, report_progress
from tomdemo.datasets.assignments import parse_assignments, parse_sweep, parse_targets
from tomdemo.datasets.rating_scales import parse_missing_codes, parse_scales
from tomdemo.errors import RefusalError
from tomdemo.inference.transcripts import ActionScorer
from tomdemo.lab import Lab
from tomdemo.records.ratings import COLUMN_ROLES, DEFAULT_FOLD_COUNT, Agreement, ColumnMapping, MeasureAgreement
from tomdemo.views.ratings_export import DEFAULT_IMAGE_FORMATS
from tomdemo.views.ratings_methods import describe_model, describe_ratings, describe_runs, describe_sweep
from tomdemo.views.ratings_tables import build_measure_table

MAX_LISTED_RUN_COUNT = 8
Texts = list[str] | None


def compare_ratings(
    ratings: Annotated[Path, Argument(help="A CSV with case, option and rating, or one that --column or --wide maps.")],
    cases: Annotated[Path | None, Option(help="A case file to run. Default: the saved runs.")] = None,
    session: Annotated[str | None, Option(help="Look for the cases in this session only.")] = None,
    scale: Annotated[Texts, Option(help='The lowest and highest rating: 1-7, "-3 to 3" or belief=0-100.')] = None,
    missing: Annotated[Texts, Option(help="Missing-value codes, such as -99,999.")] = None,
    columns: Annotated[Texts, Option("--column", help="A role's column, such as participant=subject.")] = None,
    wide: Annotated[str | None, Option(help='The rating columns in wide form, such as "{case}_{option}".')] = None,
    ignored: Annotated[Texts, Option("--ignore", help="A column that matches --wide but has no ratings.")] = None,
    measures: Annotated[Texts, Option("--measure", help="What a grid's measure is, such as liking=desire.")] = None,
    predictions: Annotated[list[Path] | None, Option(help="A CSV of outside models' predictions.")] = None,
    models: Annotated[Texts, Option("--model", help="A policy or variant. Default: the runs', and a grid's.")] = None,
    scorers: Annotated[Texts, Option("--scorer", help="Your own policy as FILE.py:NAME. The file is run.")] = None,
    sweep: Annotated[Texts, Option(help="A parameter's values to sweep and fit, such as beta=1,2.5,5.")] = None,
    sweep_model: Annotated[str | None, Option(help="The model to sweep. Default: the first.")] = None,
    folds: Annotated[int, Option(min=2, help="The number of cross-validation folds.")] = DEFAULT_FOLD_COUNT,
    output_directory: Annotated[Path | None, Option("--out", help="A directory for the figures and CSVs.")] = None,
    formats: Annotated[Texts, Option("--format", help="svg, png or pdf, for --out. Default: svg and png.")] = None,
    as_json: options.AsJson = False,
) -> None:
    """Compare models with people's ratings. The options that take a list are repeatable."""
    lab = Lab()
    with report_progress() as progress:
        run = lab.against_people(
            ratings,
            lab.sessions.get(session) if session else None,
            progress,
            scale=parse_scales(";".join(scale or ())),
            missing=parse_missing_codes(",".join(missing or ())),
            columns=_parse_mapping(columns or [], wide, ignored or []),
            measures=parse_targets(";".join(measures or ())),
            cases=cases,
            predictions=predictions or (),
            models=[name.strip() for text in models or () for name in text.split(",")],
            scorers=_load_scorers(scorers or []),
            sweep=parse_sweep(";".join(sweep or ())),
            sweep_model=sweep_model,
            folds=folds,
        )
    agreement = run.result
    assert isinstance(agreement, Agreement)
    for warning in agreement.warnings:
        print_error(warning)
    if as_json:
        print(json.dumps({"run": run.id} | _serialise_agreement(agreement)))
    else:
        _print_agreement(agreement)
        print(f"Saved, with its charts, as run {run.id}")
    if output_directory:
        with report_progress() as progress:
            progress("Writing the figures")
            lab.export_comparison(run, output_directory, formats or DEFAULT_IMAGE_FORMATS)


def _parse_mapping(columns: list[str], wide: str | None, ignored: list[str]) -> ColumnMapping:
    names = parse_assignments(";".join(columns), "participant=subject")
    if unknown_roles := names.keys() - set(COLUMN_ROLES):
        raise RefusalError(f'--column has no role "{min(unknown_roles)}". The roles are {", ".join(COLUMN_ROLES)}.')
    return ColumnMapping(**names, wide=wide, ignored=tuple(ignored))


def _load_scorers(specifications: list[str]) -> dict[str, ActionScorer]:
    scorers = {}
    for specification in specifications:
        file_name, _, name = specification.rpartition(":")
        if not Path(file_name).is_file():
            raise RefusalError(f'--scorer takes an existing FILE.py:NAME, not "{specification}".')
        if name in scorers:
            raise RefusalError(f'Two scorers are called "{name}". Rename one.')
        scorer: Any = runpy.run_path(file_name).get(name)
        if not callable(scorer):
            raise RefusalError(f'{file_name} defines no callable "{name}".')
        scorers[name] = scorer
    return scorers


def _print_agreement(agreement: Agreement) -> None:
    print(describe_ratings(agreement))
    for measure in agreement.measures.values():
        print()
        print_table(build_measure_table(agreement, measure))
        if agreement.other_measures:
            print(f"People's value is their {measure.scale}.")
    print("\nDifferences are from the first model, and p is from a paired bootstrap, Holm-adjusted.")
    if agreement.sweep:
        print(describe_sweep(agreement.sweep))
    print(describe_runs(agreement, MAX_LISTED_RUN_COUNT))


def _serialise_agreement(agreement: Agreement) -> dict[str, Any]:
    """The first measure's keys are also at the top level."""
    return _serialise_measure(agreement) | {
        "runs": {
            name: dict.fromkeys(case.posteriors, case.run) | case.policy_runs for name, case in agreement.cases.items()
        },
        "warnings": agreement.warnings,
        "measures": {name: _serialise_measure(measure) for name, measure in agreement.measures.items()},
        "models": {model: describe_model(agreement, model) for model in agreement.model_names},
        "sweep": agreement.sweep and agreement.sweep.model_dump(),
    }


def _serialise_measure(measure: MeasureAgreement) -> dict[str, Any]:
    return measure.model_dump(include=set(MeasureAgreement.model_fields)) | {"ceiling": measure.noise_ceiling}
