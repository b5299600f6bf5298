"""Text formatting of runs, policies, models and probabilities."""

import re
from collections.abc import Iterable

from tomdemo.records.base import ModelInfo
from tomdemo.records.plan import Policy
from tomdemo.records.ratings import Agreement
from tomdemo.records.report import Report
from tomdemo.records.run import Run, Summarised
from tomdemo.records.video import VideoAnswer
from tomdemo.records.video_report import VideoReport

POLICY_NAMES: dict[Policy, str] = {
    "w2s": "Weak-to-strong",
    "rational": "Rational, no language model",
    "expert": "Small expert alone",
    "large": "Large model alone",
    "small": "Small model, untuned",
    "logit-add": "Large + expert logits",
    "tuned-large": "Large model, tuned directly",
}
_FORMULAS: dict[Policy, str] = {
    "w2s": "{large} × ({expert} ÷ {naive}){power}",
    "rational": "a noisy agent written as rules",
    "expert": "{solo}",
    "large": "{large}",
    "small": "{naive}",
    "logit-add": "{large} × {solo}",
    "tuned-large": "{tuned-large}",
}


def format_percent(probability: float) -> str:
    """Format `probability` so that it is never rounded to 0% or 100%, and has a decimal if it is near 50%."""
    if probability > 0.999:
        return ">99.9%"
    if probability < 0.001:
        return "<0.1%"
    return f"{probability:.0%}" if 0.1 <= probability <= 0.9 and abs(probability - 0.5) > 0.01 else f"{probability:.1%}"


def format_count(count: int, noun: str) -> str:
    """`noun` is singular, and has a regular plural."""
    return f"1 {noun}" if count == 1 else f"{count:,} {noun}s"


def format_model_name(model: ModelInfo) -> str:
    return model.name.rsplit("/", 1)[-1] + (f" with {model.adapter}" if model.adapter else "")


def format_policy_formula(policy: Policy, models: Iterable[ModelInfo], strength: float) -> str:
    names: dict[str, str] = {}
    for role, name in dict.fromkeys((model.role, format_model_name(model)) for model in models):
        names[role] = f"{names[role]} or {name}" if role in names else name
    if not names.keys() >= set(re.findall(r"\{([\w-]+)\}", _FORMULAS[policy])) - {"power"}:
        return "no language model scored an action"
    return _FORMULAS[policy].format_map(names | {"power": "" if strength == 1 else f" to the power {strength:g}"})


def get_option_texts(run: Run) -> dict[str, str]:
    if isinstance(run.result, Summarised) or run.declined:
        return {}
    return {option.letter: option.text for option in run.result.options}


def format_run_title(run: Run) -> str:
    result = run.result
    if isinstance(result, Report):
        return f"{result.source}, {result.part} questions"
    if isinstance(result, VideoReport | Agreement):
        return result.source[:200]
    case_id = run.case.id if run.case else ""
    return f"{case_id}: {' '.join(result.question.split())}"[:200]


def format_run_outcome(run: Run) -> str:
    result = run.result
    if isinstance(result, Report):
        return ", ".join(f"{policy} {summary.overall.accuracy:.1%}" for policy, summary in result.summaries.items())
    if isinstance(result, VideoReport):
        return ", ".join(f"{row.name.lower()} {row.overall.accuracy:.1%}" for row in result.rows[:2])
    if isinstance(result, Agreement):
        return ", ".join(
            f"{model} {name} r = {correlation.r:.2f}" if name else f"{model} r = {correlation.r:.2f}"
            for model in result.model_names[:4]
            for name, measure in result.measures.items()
            if (correlation := measure.correlations.get(model)) and correlation.r is not None
        )
    answer = "declined" if run.declined else "a tie"
    if run.answer:
        answer = (
            f"({run.answer}) {get_option_texts(run)[run.answer][:80]} {format_percent(run.probabilities[run.answer])}"
        )
    if isinstance(result, VideoAnswer):
        alpha = f"α = {result.steered.steering.alpha:g}" if result.steered else "unsteered"
        return f"{answer if result.options else (result.reply or '')[:100]} · {alpha}"
    if run.method in (None, "tracking", "frames"):
        return answer if run.declined else f"{answer} · {run.method}"
    strength = (
        f" × {result.settings.strength:g}" if result.settings.policy == "w2s" and result.settings.strength != 1 else ""
    )
    return f"{answer} · {result.settings.policy}{strength}"
