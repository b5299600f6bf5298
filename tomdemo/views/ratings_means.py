"""Charts of people's and the models' means for each option, by condition or for one case."""

import math
from collections import defaultdict
from collections.abc import Sequence
from itertools import islice
from statistics import fmean, pstdev, stdev

from tomdemo.records.ratings import Agreement, MeasureAgreement, Point
from tomdemo.views.charts import Chart, Json, build_axis, build_chart, escape_label, get_colour
from tomdemo.views.ratings_charts import MAX_LABEL_LENGTH, build_error_style, build_row_axis, is_probability
from tomdemo.views.ratings_methods import format_model_label

MAX_CONDITION_COUNT = 24
"""For each measure."""


class MeansPlotter:
    """A model whose predictions are not probabilities is rescaled to people's mean and standard deviation."""

    def __init__(self, agreement: Agreement, measure: MeasureAgreement) -> None:
        self._measure = measure
        # An option has one colour in every measure.
        self._options = list(dict.fromkeys(point.option for own in agreement.measures.values() for point in own.points))
        self._labels = {model: format_model_label(agreement, model) for model in measure.correlations}
        self._transforms = {
            model: _match_moments(measure, model) for model in self._labels if not is_probability(measure, model)
        }

    def build_chart(self, title: str, points: Sequence[Point], source: str) -> Chart:
        """Return the means over the cases in `points`, each at its last rated step, with their standard errors."""
        last_steps = {point.case: point.step for point in sorted(points, key=lambda point: point.step)}
        final_points = [point for point in points if point.step == last_steps[point.case]]
        traces = [
            self._build_trace(index, option, option_points)
            for index, option in enumerate(self._options)
            if (option_points := [point for point in final_points if point.option == option])
        ]
        description = "People's value and each model's, at the last rated step."
        if len(last_steps) > 1:
            description = f"Means of {len(last_steps):,} cases at their last rated step, ± 1 standard error."
        if self._transforms:
            subject = "Models are" if len(self._transforms) == len(self._labels) else "A model with other units is"
            source += f" {subject} rescaled to people's mean and standard deviation over all the points."
        is_rating = self._measure.target == "desire"
        labels = ["People", *(escape_label(label, MAX_LABEL_LENGTH) for label in self._labels.values())]
        x_axis = build_axis("Rating") if is_rating else build_axis("Probability", tickformat=".0%")
        return build_chart(
            title, description, source, traces, x_axis, build_row_axis(labels), barmode="group", showlegend=True
        )

    def _build_trace(self, index: int, option: str, points: Sequence[Point]) -> Json:
        samples = {0: [point.people for point in points]}
        for row, model in enumerate(self._labels, start=1):
            slope, intercept = self._transforms.get(model, (1, 0))
            if values := [slope * point.models[model] + intercept for point in points if model in point.models]:
                samples[row] = values
        trace: Json = {
            "type": "bar",
            "orientation": "h",
            "name": escape_label(f"({option})" if self._measure.target == "option" else option, MAX_LABEL_LENGTH),
            "x": list(map(fmean, samples.values())),
            "y": list(samples),
            "marker": {"color": get_colour(index), "opacity": 0.8},
        }
        if len(points) > 1:
            errors = [stdev(values) / math.sqrt(len(values)) if len(values) > 1 else 0 for values in samples.values()]
            trace["error_x"] = build_error_style() | {"array": errors, "arrayminus": errors, "width": 0}
        return trace


def build_condition_charts(agreement: Agreement) -> list[Chart]:
    """Return a chart for each measure and condition, or none if no case has a condition."""
    if not any(case.condition for case in agreement.cases.values()):
        return []
    charts = []
    for name, measure in agreement.measures.items():
        points_by_condition = defaultdict(list)
        for point in measure.points:
            points_by_condition[agreement.cases[point.case].condition or "No condition"].append(point)
        plotter = MeansPlotter(agreement, measure)
        for condition in islice(sorted(points_by_condition), MAX_CONDITION_COUNT):
            points = points_by_condition[condition]
            title = f"{name.capitalize()}: {condition[:120]}" if name else condition[:120]
            charts.append(plotter.build_chart(title, points, f"People's value is their {measure.scale}."))
    return charts


def _match_moments(measure: MeasureAgreement, model: str) -> tuple[float, float]:
    """Return the slope and intercept that give the model's predictions the mean and deviation of people's values."""
    points = [point for point in measure.points if model in point.models]
    predictions = [point.models[model] for point in points]
    people = [point.people for point in points]
    slope = 0 if measure.correlations[model].r is None else pstdev(people) / pstdev(predictions)
    return slope, fmean(people) - slope * fmean(predictions)
