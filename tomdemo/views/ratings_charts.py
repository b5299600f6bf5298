"""The charts of models' correlations with ratings: their comparison, each one's scatter plot, and a sweep."""

from collections.abc import Sequence

from tomdemo.records.ratings import Agreement, MeasureAgreement, Sweep
from tomdemo.views.charts import (
    DARK_GREY,
    LIGHT_GREY,
    PALETTE,
    Chart,
    Json,
    build_axis,
    build_chart,
    build_identity_line,
    build_labelled_axis,
    build_probability_axis,
    escape_label,
    get_colour,
    get_line_style,
)
from tomdemo.views.ratings_methods import (
    describe_model,
    describe_ratings,
    format_model_label,
    format_setting,
    format_value,
)
from tomdemo.views.ratings_tables import format_coefficient, format_interval

MAX_LABEL_LENGTH = 32


def build_comparison_chart(agreement: Agreement) -> Chart:
    """Return each model's r with its interval, with a bar for each measure, under the noise ceiling."""
    measures = agreement.measures.values()
    has_ceiling = any(measure.noise_ceiling for measure in measures)
    labels = ["Noise ceiling"] if has_ceiling else []
    model_rows = {model: row for row, model in enumerate(agreement.model_names, start=len(labels))}
    labels += (escape_label(format_model_label(agreement, model), MAX_LABEL_LENGTH) for model in model_rows)
    traces: list[Json] = []
    shapes: list[Json] = []
    minimum = 0.0
    for index, measure in enumerate(measures):
        bars = []
        if ceiling := measure.noise_ceiling:
            bars.append((0, ceiling, (ceiling, ceiling)))
            line = {"color": get_colour(index), "dash": "dot", "width": 1.5}
            shapes.append(
                {"type": "line", "x0": ceiling, "x1": ceiling, "y0": 0, "y1": 1, "yref": "paper", "line": line}
            )
        for model, correlation in measure.correlations.items():
            if (r := correlation.r) is not None:
                bars.append((model_rows[model], r, correlation.interval or (r, r)))
        minimum = min([minimum, *(min(r, low) for _, r, (low, _) in bars)])
        traces.append(
            {
                "type": "bar",
                "orientation": "h",
                "name": escape_label(measure.measure or "ratings", MAX_LABEL_LENGTH),
                "x": [r for _, r, _ in bars],
                "y": [row for row, _, _ in bars],
                "error_x": build_error_style()
                | {
                    "array": [high - r for _, r, (_, high) in bars],
                    "arrayminus": [r - low for _, r, (low, _) in bars],
                },
                "marker": {
                    "color": get_colour(index),
                    "opacity": [0.3 if has_ceiling and not row else 0.65 for row, _, _ in bars],
                },
                "hovertemplate": "r = %{x:.3f}<extra></extra>",
            }
        )
    description = f"A higher r is closer to people. Whiskers are 95% intervals, from resampling {agreement.resampled}."
    return build_chart(
        "Models against people",
        description + (" A dotted line is the noise ceiling." if has_ceiling else ""),
        describe_ratings(agreement),
        traces,
        build_axis("Correlation with people (Pearson's r)", range=[1.05 * minimum, 1.01], zeroline=True, dtick=0.2),
        build_row_axis(labels),
        shapes=shapes,
        barmode="group",
        showlegend=len(traces) > 1,
    )


def build_scatter_charts(agreement: Agreement) -> list[Chart]:
    return [
        _build_scatter_chart(agreement, measure, model)
        for measure in agreement.measures.values()
        for model in measure.correlations
    ]


def build_sweep_charts(sweep: Sweep) -> list[Chart]:
    """Return r against each parameter that varies, with the others at the best setting."""
    best = sweep.settings[sweep.best_index]
    charts = []
    for name in best:
        others = {other: value for other, value in best.items() if other != name}
        indices = [index for index, setting in enumerate(sweep.settings) if others.items() <= setting.items()]
        if len(indices) < 2:
            continue
        traces = [
            {
                "mode": "lines+markers",
                "name": escape_label(measure or "ratings", MAX_LABEL_LENGTH),
                "y": [coefficients[index] for index in indices],
                "line": get_line_style(measure_index),
            }
            for measure_index, (measure, coefficients) in enumerate(sweep.correlations.items())
        ]
        labels = [escape_label(format_value(sweep.settings[index][name])) for index in indices]
        charts.append(
            build_chart(
                f"Sweep of {name}",
                "Each r is on all the cases, so the highest is optimistic. The fitted model's r is held out.",
                f"{sweep.model}, with {format_setting(others)}" if others else sweep.model,
                traces,
                build_labelled_axis(escape_label(name), labels),
                build_axis("In-sample r"),
            )
        )
    return charts


def build_row_axis(labels: Sequence[str]) -> Json:
    """Return an axis that lists `labels` from the top down."""
    return build_labelled_axis("", labels, range=[len(labels) - 0.5, -0.5])


def build_error_style() -> Json:
    return {"thickness": 1.5, "width": 3, "color": DARK_GREY}


def build_people_axis(measure: MeasureAgreement, title: str) -> Json:
    return build_axis(f"{title} (mean rating)") if measure.target == "desire" else build_probability_axis(title)


def is_probability(measure: MeasureAgreement, model: str) -> bool:
    """Return whether the model's predictions are on the same scale as people's values."""
    values = (point.models[model] for point in measure.points if model in point.models)
    return measure.target != "desire" and all(0 <= value <= 1 for value in values)


def _build_scatter_chart(agreement: Agreement, measure: MeasureAgreement, model: str) -> Chart:
    points = [point for point in measure.points if model in point.models]
    correlation = measure.correlations[model]
    label = format_model_label(agreement, model)
    trace = {
        "mode": "markers",
        "name": escape_label(label),
        "x": [point.models[model] for point in points],
        "y": [point.people for point in points],
        "customdata": [escape_label(f"{point.case} ({point.option}), step {point.step}", 120) for point in points],
        "marker": {"color": PALETTE[0], "size": 10 if len(points) < 50 else 7, "opacity": 0.7},
        "hovertemplate": "%{customdata}<extra></extra>",
        "cliponaxis": False,
    }
    ceiling = (
        f"The ceiling is {measure.noise_ceiling:.2f}."
        if measure.noise_ceiling
        else "A ceiling needs agreeing participants."
    )
    has_same_scale = is_probability(measure, model)
    return build_chart(
        f"{label}{', ' if measure.measure else ''}{measure.measure}: r = {format_coefficient(correlation.r)}",
        f"95% interval {format_interval(correlation.interval)}. {ceiling} A dot is an option at a step.",
        describe_model(agreement, model),
        [trace],
        build_probability_axis("Model") if has_same_scale else build_axis("Model (its own units)"),
        build_people_axis(measure, "People"),
        shapes=[build_identity_line(LIGHT_GREY)] if has_same_scale else [],
    )
