"""What each control shows. A change is judged relative to the size of the effect that the control tests."""

from tomdemo.records.base import find_top_options
from tomdemo.records.video import Control, Probabilities, VideoAnswer
from tomdemo.views.video_formatting import (
    compute_total_variation,
    get_control_name,
    get_evidence_name,
    is_answer_changed,
)

MIN_EFFECT_FRACTION = 0.25
"""A control matters if it moves this fraction of the probability that the tested effect moves."""
MIN_TESTABLE_EFFECT = 0.01
"""In total variation distance."""
_ORDER_CONCLUSIONS = ("The order of events hardly matters.", "The order of events matters.")
_CONCLUSIONS: dict[Control, tuple[str, str]] = {
    "shuffled": _ORDER_CONCLUSIONS,
    "reversed": ("The direction of time hardly matters.", "The direction of time matters."),
    "reordered": ("Where an option stands hardly matters.", "Where an option stands sways the answer."),
    "random": ("The direction of the steering hardly matters.", "The direction matters, not just the size."),
}
_ROUTED_RANDOM_CONCLUSION = (
    "Routed steering passes this control by construction, because its direction is solved to write offsets that were "
    "found outside the answering pass. The other modes can fail it."
)


def describe_controls(result: VideoAnswer) -> list[str]:
    evidence_name = get_evidence_name(result)
    conclusion = f"The answer hardly depends on the {evidence_name}."
    if is_answer_changed(result.unsteered, result.without_video):
        conclusion = f"The {evidence_name} matters."
    baseline = (
        f"No {evidence_name}, unsteered: {_describe_change(result.unsteered, result.without_video)}. {conclusion}"
    )
    return [baseline, *(_describe_control(result, control) for control in result.controls)]


def _describe_control(result: VideoAnswer, control: Control) -> str:
    before = result.get_probabilities()
    after = result.controls[control].get_probabilities()
    effect_name, without_effect = _get_tested_effect(result, control)
    effect_size = compute_total_variation(before, without_effect)
    if_unchanged, if_changed = _CONCLUSIONS[control]
    is_routed = result.steered is not None and result.steered.steering.mode == "routed" and result.steered.tom_heads
    if control == "random" and is_routed:
        conclusion = _ROUTED_RANDOM_CONCLUSION
    elif effect_size < MIN_TESTABLE_EFFECT:
        conclusion = "That effect is too small to test."
    elif compute_total_variation(before, after) >= MIN_EFFECT_FRACTION * effect_size or find_top_options(
        before
    ) != find_top_options(after):
        conclusion = if_changed
    else:
        conclusion = if_unchanged
    name = get_control_name(result, control)
    return f"{name}: {_describe_change(before, after)}, against {effect_size:.0%} for {effect_name}. {conclusion}"


def _get_tested_effect(result: VideoAnswer, control: Control) -> tuple[str, Probabilities]:
    """Return the name of the effect that `control` tests, and the answer without that effect."""
    if control == "reordered":
        return "a guess", dict.fromkeys(result.unsteered, 1 / len(result.unsteered))
    if control == "random" and result.steered:
        return "no steering", result.steered.silenced_only or result.unsteered
    return f"no {get_evidence_name(result)}", result.without_video


def _describe_change(before: Probabilities, after: Probabilities) -> str:
    distance = compute_total_variation(before, after)
    return f"({find_top_options(after)[0]}) leads, and {distance:.0%} of the probability moves"
