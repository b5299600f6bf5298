"""The charts of a plan."""

import math
from collections.abc import Sequence
from statistics import fmean

import numpy as np

from tomdemo.inference.policies import compute_action_log_probabilities
from tomdemo.records.base import find_top_options
from tomdemo.records.plan import Plan, Policy
from tomdemo.records.problem import Factor, Role
from tomdemo.views.charts import (
    DARK_GREY,
    LIGHT_GREY,
    MID_GREY,
    ActionFrame,
    Chart,
    Json,
    Label,
    build_axis,
    build_chart,
    build_labelled_axis,
    build_probability_axis,
    build_step_axis,
    escape_label,
    get_colour,
    get_line_style,
)
from tomdemo.views.formatting import POLICY_NAMES, format_model_name, format_percent, format_policy_formula
from tomdemo.views.grid_formatting import get_grid_policy_name
from tomdemo.views.plan_formatting import (
    compute_step_evidence,
    describe_method,
    list_hypothesis_labels,
    list_step_labels,
)

MAX_ACTION_COUNT = 3
MAX_LEGEND_COUNT = 4
_CONCEPT_LEVELS = {"Room": ("enter",), "Furniture": ("approach", "open", "close"), "Item": ("take",)}


class ThemeChart(Chart):
    """`links` has the run ID of each row, or None for the displayed run."""

    links: list[str | None]


def build_posterior_chart(plan: Plan, policy: Policy | None = None) -> Chart:
    """Return the plan's own chart, or a small one for a `policy` under comparison."""
    rows = [list(plan.get_probabilities(policy, step).values()) for step in range(len(plan.problem.steps) + 1)]
    names = list_hypothesis_labels(plan)
    legend_threshold = sorted(rows[-1], reverse=True)[:MAX_LEGEND_COUNT][-1]
    step_labels = _escape_step_labels(plan)
    traces = [
        {
            "type": "scatter",
            "mode": "lines+markers" if len(rows) <= 25 else "lines",
            "name": escape_label(label),
            "y": [round(row[index], 5) for row in rows],
            "line": get_line_style(index),
            "showlegend": rows[-1][index] >= legend_threshold,
            "text": step_labels,
            "hovertemplate": "%{text}: %{y:.1%}",
        }
        for index, label in enumerate(names)
    ]
    title = "What we infer, step by step"
    description = "Each option's probability, by colour."
    source = describe_method(plan)
    if policy:
        probabilities = plan.get_probabilities(policy)
        top_letters = find_top_options(probabilities)
        answer = f"({top_letters[0]})" if len(top_letters) == 1 else "a tie at"
        policy_name = get_grid_policy_name(policy) if plan.grid else POLICY_NAMES[policy]
        title = f"{policy_name}: {answer} {format_percent(probabilities[top_letters[0]])}"
        description = "The posterior after each step."
        source = format_policy_formula(policy, plan.scoring_models, plan.settings.strength)
        if plan.grid:
            source = describe_method(plan, policy)
    elif plan.rival:
        description += " Stars are VisionToM's answer."
        source += f". Stars: {plan.rival.method}"
        marker = {"symbol": "star", "size": 15, "color": [get_colour(index) for index in range(len(plan.options))]}
        coordinates = {"x": [len(rows) - 0.65] * len(plan.options), "y": list(plan.rival.probabilities.values())}
        traces.append(
            coordinates
            | {
                "mode": "markers",
                "marker": marker,
                "name": "VisionToM",
                "showlegend": False,
                "hovertemplate": "%{y:.1%}",
            }
        )
    x_axis = build_step_axis(len(rows) - 1)
    y_axis = build_probability_axis("Reciprocal posterior" if plan.is_least else "Posterior")
    # The option cards are the legend in the viewer. An exported figure has its own.
    chart = build_chart(title, description, source, traces, x_axis, y_axis, showlegend=False)
    return chart | {"cursor": True}


def build_action_chart(plan: Plan, step_factors: Sequence[Sequence[Factor]]) -> Chart:
    """The viewer fills the bars from `frames` [hypothesis][step]."""
    policy = plan.settings.policy
    names = ["Large", "Expert ÷ naive", "Redirected"] if policy == "w2s" else [POLICY_NAMES[policy]]
    traces = [
        {"type": "bar", "orientation": "h", "name": name, "marker": {"color": colour}, "hovertemplate": "%{x:.1%}"}
        for name, colour in zip(names, (LIGHT_GREY, DARK_GREY, MID_GREY), strict=False)
    ]
    description = "▶ marks the action taken."
    if policy == "w2s":
        description = "Redirected ∝ large × ratio. ▶ was taken."
    empty_frames = [ActionFrame(labels=[], texts=[], values=[[] for _ in names])] * len(plan.options)
    by_step = [_build_action_frames(plan, factors[0]) if factors else empty_frames for factors in step_factors[1:]]
    bar_count = max((len(frame["labels"]) for frames in by_step for frame in frames), default=0)
    x_axis = build_probability_axis("Probability", range=[0, 1.02])
    y_axis = build_labelled_axis("", [], range=[max(bar_count, 2) - 0.5, -0.5])
    chart = build_chart(
        "What the agent might do", description, describe_method(plan), traces, x_axis, y_axis, showlegend=False
    )
    chart["frames"] = [list(frames) for frames in zip(*by_step, strict=True)]
    return chart


def _build_action_frames(plan: Plan, factor: Factor) -> list[ActionFrame]:
    """Return a frame for each hypothesis. Where only "not this" was observed, the actions left share the first bar."""
    settings = plan.settings
    series = [np.exp(compute_action_log_probabilities(factor, settings.policy, settings.strength))]
    if settings.policy == "w2s":
        large, expert, naive = (np.array(factor.scores[role]) for role in ("large", "expert", "naive"))
        ratio = np.exp(settings.strength * (expert - naive))
        series = [np.exp(large), ratio / ratio.sum(axis=1, keepdims=True), *series]
    taken = escape_label(factor.candidates[factor.chosen[0]] if len(factor.chosen) == 1 else "anything else", 28)
    taken_label = Label(f"<b>▶ {taken}</b>")
    taken_label.full_text = f"{taken.full_text} (taken)"
    frames = []
    for values in np.stack(series, axis=1):
        others = [index for index in np.argsort(-values.max(axis=0), kind="stable") if index not in factor.chosen]
        count = len(others) if len(others) <= MAX_ACTION_COUNT else MAX_ACTION_COUNT - 1
        groups = [list(factor.chosen), *([index] for index in others[:count]), *filter(None, [others[count:]])]
        labels = [escape_label(factor.candidates[index], 28) for index in others[:count]]
        remainder = f"{len(others) - count} others together"
        frames.append(
            ActionFrame(
                labels=[taken_label, *labels, remainder][: len(groups)],
                texts=[f"▶ {taken.full_text}", *(label.full_text for label in labels), remainder][: len(groups)],
                values=[[round(sum(row[index] for index in group), 4) for group in groups] for row in values.tolist()],
            )
        )
    return frames


def build_evidence_chart(plan: Plan) -> Chart:
    first, second = plan.contenders
    ratios, remainders = zip(*compute_step_evidence(plan), strict=True)
    leader, runner_up = (f"({plan.options[index].letter})" for index in (first, second))
    colours = [get_colour(first if ratio > 0 else second) for ratio in ratios]
    bars = [
        _build_step_bars(plan, list(ratios), colours, "+.2f") | {"name": "Action"},
        _build_step_bars(plan, list(remainders), LIGHT_GREY, "+.2f") | {"name": "Prior and belief"},
    ]
    description = (
        f"Up favours {leader} and down {runner_up}. Colour is the action's evidence; grey is the prior, belief that is "
        "tracked, drifts or is refuted, and what a step reveals about earlier ones. They add up to the final log odds."
    )
    if plan.problem.frame_log_likelihoods:
        description = (
            f"Up favours {leader} and down {runner_up}. Each step is one more frame, or an event weighted by its "
            "reliability; grey is the prior. They add up to the final log odds."
        )
    elif plan.problem.misreading:
        description = f"{description.removesuffix('.')}, if the events are right."
    x_axis = build_step_axis(len(ratios) - 1)
    y_axis = build_axis(f"Change in log odds<br>{leader} over {runner_up}", zeroline=True)
    chart = build_chart(
        "Each step's evidence",
        description,
        describe_method(plan),
        bars,
        x_axis,
        y_axis,
        barmode="relative",
        showlegend=False,
    )
    return chart | {"cursor": True}


def build_redirection_chart(plan: Plan) -> Chart:
    sizes = plan.compute_redirection_sizes()
    description = (
        "How far the expert moved the large model's probability for the action taken, averaged over the hypotheses."
    )
    bars = _build_step_bars(plan, [0, *sizes], MID_GREY, ".1%")
    y_axis = build_probability_axis("Absolute change in probability", range=[0, 1.02])
    source = describe_method(plan, "w2s")
    chart = build_chart("The size of the redirection", description, source, [bars], build_step_axis(len(sizes)), y_axis)
    return chart | {"cursor": True}


def build_concept_chart(plan: Plan, factors: Sequence[Factor]) -> Chart:
    """`factors` are a search's. The viewer fills the bars from `byHypothesis`."""
    roles: dict[Role, str] = {"naive": LIGHT_GREY, "expert": DARK_GREY, "large": MID_GREY}
    traces = [
        {"type": "bar", "name": role.capitalize(), "marker": {"color": colour}, "hovertemplate": "%{y:.1%}"}
        for role, colour in roles.items()
    ]
    chart = build_chart(
        "Likelihood by concept level",
        "Probability given to actions on a room, on furniture or on an item, averaged over the steps that offer one.",
        "; ".join(f"{role}: {format_model_name(plan.models['search'][role])}" for role in roles),
        traces,
        build_labelled_axis("What the action is about", list(_CONCEPT_LEVELS)),
        build_probability_axis("Mean probability", range=[0, 1.02]),
    )
    by_hypothesis = [
        [
            [_compute_mean_probability(factors, role, index, verbs) for verbs in _CONCEPT_LEVELS.values()]
            for role in roles
        ]
        for index in range(len(plan.options))
    ]
    return chart | {"byHypothesis": by_hypothesis}


def _compute_mean_probability(
    factors: Sequence[Factor], role: Role, hypothesis: int, verbs: tuple[str, ...]
) -> float | None:
    probabilities = [
        [
            math.exp(score)
            for score, verb in zip(factor.scores[role][hypothesis], factor.verbs, strict=True)
            if verb in verbs
        ]
        for factor in factors
    ]
    return fmean(map(sum, filter(None, probabilities))) if any(probabilities) else None


def build_theme_chart(plan: Plan) -> ThemeChart:
    """A retelling takes the events as they were read, so the first row does too."""
    label = "as read" if plan.problem.misreading else "as written"
    rows = {label: plan.get_probabilities(is_given_reading=True)} | {
        name: retelling.probabilities for name, retelling in plan.retellings.items()
    }
    traces = [
        {
            "type": "bar",
            "orientation": "h",
            "name": escape_label(label),
            "x": [row[option.letter] for row in rows.values()],
            "marker": {"color": get_colour(index)},
            "texttemplate": "%{x:.1%}",
            "textposition": "inside",
            "hovertemplate": "%{x:.1%}",
        }
        for index, (option, label) in enumerate(zip(plan.options, list_hypothesis_labels(plan), strict=True))
    ]
    chart = build_chart(
        "The same case in other worlds",
        "Only the nouns differ between rows, so all should split alike. Click a row to open it.",
        describe_method(plan),
        traces,
        build_probability_axis("Final posterior", range=[0, 1]),
        build_labelled_axis("Theme", list(rows), autorange="reversed"),
        barmode="stack",
        uniformtext={"minsize": 12, "mode": "hide"},
    )
    return ThemeChart(**chart, links=[None, *(retelling.run for retelling in plan.retellings.values())])


def _escape_step_labels(plan: Plan) -> list[str]:
    return list(map(escape_label, list_step_labels(plan)))


def _build_step_bars(plan: Plan, heights: list[float], colours: str | list[str], number_format: str) -> Json:
    return {
        "type": "bar",
        "y": heights,
        "marker": {"color": colours},
        "customdata": _escape_step_labels(plan),
        "hovertemplate": f"%{{customdata}}: %{{y:{number_format}}}<extra></extra>",
    }
