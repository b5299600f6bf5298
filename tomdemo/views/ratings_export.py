"""Write a comparison with ratings as a directory of figures, their CSVs, tables and the methods paragraph."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from tomdemo.errors import RefusalError
from tomdemo.files import write_atomically
from tomdemo.records.ratings import Agreement
from tomdemo.views.charts import Chart
from tomdemo.views.figures import build_figure, format_csv, tabulate_chart
from tomdemo.views.ratings_charts import build_comparison_chart, build_scatter_charts, build_sweep_charts
from tomdemo.views.ratings_means import build_condition_charts
from tomdemo.views.ratings_methods import format_model_label

DEFAULT_IMAGE_FORMATS = ("svg", "png")
IMAGE_FORMATS = (*DEFAULT_IMAGE_FORMATS, "pdf")


def write_comparison_files(
    agreement: Agreement, methods: str, output_directory: Path, formats: Sequence[str]
) -> list[Path]:
    """Return the paths written. The text files are written first, since the images need Chrome."""
    if unknown_formats := set(formats) - set(IMAGE_FORMATS):
        raise RefusalError(f'"{min(unknown_formats)}" is not an image format. Use {", ".join(IMAGE_FORMATS)}.')
    charts = _name_charts(agreement)
    tables = _build_tables(agreement) | {name: tabulate_chart(chart) for name, chart in charts.items()}
    texts = {f"{name}.csv": format_csv(rows) for name, rows in tables.items() if rows} | {"methods.txt": f"{methods}\n"}
    output_directory.mkdir(parents=True, exist_ok=True)
    for file_name, text in texts.items():
        write_atomically(output_directory / file_name, text.encode())
    figures = {name: build_figure(chart) for name, chart in charts.items()} if formats else {}
    paths = [output_directory / f"{name}.{image_format}" for name in charts for image_format in formats]
    if paths:
        from tomdemo.views.figure_images import write_images

        write_images([figures[path.stem] for path in paths], paths, [path.suffix[1:] for path in paths])
    return [*(output_directory / file_name for file_name in texts), *paths]


def _name_charts(agreement: Agreement) -> dict[str, Chart]:
    """Return the charts by file stem. The index keeps the stems distinct."""
    groups = {
        "scatter": build_scatter_charts(agreement),
        "condition": build_condition_charts(agreement),
        "sweep": build_sweep_charts(agreement.sweep) if agreement.sweep else [],
    }
    named = {"comparison": build_comparison_chart(agreement)}
    for kind, charts in groups.items():
        for index, chart in enumerate(charts, start=1):
            words = re.findall(r"\w+", chart["title"].partition(": r = ")[0].casefold())
            named["-".join([kind, f"{index:02}", *words])[:80].rstrip("-")] = chart
    return named


def _build_tables(agreement: Agreement) -> dict[str, list[dict[str, Any]]]:
    tables: dict[str, list[dict[str, Any]]] = {"points": [], "correlations": [], "paired-tests": []}
    labels = {model: format_model_label(agreement, model) for model in agreement.model_names}
    for name, measure in agreement.measures.items():
        tables["points"] += (
            {"measure": name, "condition": agreement.cases[point.case].condition}
            | point.model_dump(exclude={"models"})
            | {"model": labels[model], "prediction": prediction}
            for point in measure.points
            for model, prediction in point.models.items()
        )
        tables["correlations"] += (
            {"measure": name, "model": labels[model], "points": correlation.points, "r": correlation.r}
            | _split_interval(correlation.interval)
            | {"reliability": measure.reliability, "ceiling": measure.noise_ceiling}
            for model, correlation in measure.correlations.items()
        )
        tables["paired-tests"] += (
            {"measure": name, "first": labels[test.first], "second": labels[test.second], "difference": test.difference}
            | _split_interval(test.interval)
            | {"p": test.p, "adjusted_p": test.adjusted_p}
            for test in measure.paired_tests
        )
    if sweep := agreement.sweep:
        tables["sweep"] = [
            setting | {"measure": name, "in_sample_r": r}
            for name, coefficients in sweep.correlations.items()
            for setting, r in zip(sweep.settings, coefficients, strict=True)
        ]
        tables["folds"] = [
            {"fold": number, "case": case, **sweep.settings[fold.setting_index]}
            for number, fold in enumerate(sweep.folds, start=1)
            for case in fold.cases
        ]
    return tables


def _split_interval(interval: tuple[float, float] | None) -> dict[str, float | None]:
    return dict(zip(("low", "high"), interval or (None, None), strict=True))
