"""The statistics of a comparison with ratings, as rows of text."""

from collections import Counter

from tomdemo.records.ratings import Agreement, MeasureAgreement, Sweep
from tomdemo.views.ratings_methods import format_model_label, format_value
from tomdemo.views.tables import Table


def build_measure_table(agreement: Agreement, measure: MeasureAgreement) -> Table:
    """Return each model's r, and its difference from the first model's."""
    reference = next(iter(measure.correlations), None)
    tests = {test.second: test for test in measure.paired_tests if test.first == reference}
    rows = [[measure.measure.capitalize() or "Model", "Points", "r", "Interval", "Difference", "p"]]
    for model, correlation in measure.correlations.items():
        test = tests.get(model)
        rows.append(
            [
                format_model_label(agreement, model),
                str(correlation.points),
                format_coefficient(correlation.r, 3),
                format_interval(correlation.interval),
                f"{-test.difference:+z.3f}" if test else "",
                _format_p(test.adjusted_p) if test else "",
            ]
        )
    limits = {"Split-half reliability": measure.reliability, "Noise ceiling": measure.noise_ceiling}
    return rows + [[name, "", format_coefficient(value, 3), "", "", ""] for name, value in limits.items()]


def build_pair_table(agreement: Agreement, measure: MeasureAgreement) -> Table:
    rows = [
        [
            f"{format_model_label(agreement, test.first)} − {format_model_label(agreement, test.second)}",
            f"{test.difference:+z.3f}",
            format_interval(test.interval, 3),
            _format_p(test.p),
            _format_p(test.adjusted_p),
        ]
        for test in measure.paired_tests
    ]
    return [[measure.measure.capitalize() or "Models", "Difference in r", "Interval", "p", "Holm-adjusted p"], *rows]


def build_sweep_table(sweep: Sweep) -> Table:
    """Return a row for each setting, from the highest sum of r down."""
    fold_counts = Counter(fold.setting_index for fold in sweep.folds)
    coefficients = list(zip(*sweep.correlations.values(), strict=True))
    order = sorted(range(len(sweep.settings)), key=lambda index: -sum(r or 0 for r in coefficients[index]))
    rows = [
        [
            *map(format_value, sweep.settings[index].values()),
            *(format_coefficient(r, 3) for r in coefficients[index]),
            str(fold_counts[index]),
        ]
        for index in order
    ]
    return [
        [
            *sweep.settings[0],
            *(f"In-sample {name} r" if name else "In-sample r" for name in sweep.correlations),
            "Folds",
        ],
        *rows,
    ]


def format_coefficient(value: float | None, decimal_count: int = 2) -> str:
    return "–" if value is None else f"{value:z.{decimal_count}f}"


def format_interval(interval: tuple[float, float] | None, decimal_count: int = 2) -> str:
    return " to ".join(format_coefficient(bound, decimal_count) for bound in interval) if interval else "–"


def _format_p(p: float) -> str:
    return "<0.001" if p < 0.001 else f"{p:.3f}"
