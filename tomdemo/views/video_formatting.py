"""Text descriptions of steering and the attack."""

from tomdemo.records.base import find_top_options
from tomdemo.records.steering import Mode, Parts, Steering
from tomdemo.records.video import Attack, Control, Probabilities, SteeredAnswer, VideoAnswer, Window
from tomdemo.views.formatting import format_count, format_model_name, format_percent

MODE_NAMES: dict[Mode, str] = {"routed": "Routed", "one-pass": "One-pass", "paper": "Paper's recipe"}
PART_NAMES: dict[Parts, str] = {"both": "Visual and ToM", "visual": "Visual only", "tom": "ToM only"}
WINDOW_NAMES: dict[Window, str] = {"all": "Everything", "30s": "Last 30 s", "5s": "Last 5 s", "frame": "Last frame"}
CONTROL_NAMES: dict[Control, str] = {
    "shuffled": "Shuffled frames",
    "reversed": "Reversed frames",
    "reordered": "Reordered options",
    "random": "Random direction",
}
FRAME_NAMES = {"clean": "Clean", "noisy": "Noisy", "attacked": "Attacked"}
MIN_TOTAL_VARIATION = 0.1
"""Two answers with the same top option count as different from this total variation distance."""


def describe_steering(steering: Steering) -> str:
    heads = "head {}.{} only".format(*steering.only) if steering.only else f"K = {steering.heads}"
    silenced = "; head {}.{} silenced".format(*steering.silenced) if steering.silenced else ""
    return f"α = {steering.alpha:g}, {heads}, {PART_NAMES[steering.parts].replace('Visual', 'visual')}{silenced}"


def get_evidence_name(result: VideoAnswer) -> str:
    return "video" if result.clip else "narration"


def describe_baseline(result: VideoAnswer) -> str:
    """Name what the model read for `result.without_video`. Removing a video leaves its narration in the prompt."""
    return "narration and wording" if result.clip and result.story else "wording"


def describe_video_method(result: VideoAnswer) -> str:
    count = len(result.frames) or len(result.story.splitlines())
    input_size = format_count(count, "frame" if result.clip else "line")
    if (steered := result.steered) is None:
        return f"{format_model_name(result.model)}, {input_size}; no steering"
    steering = steered.steering
    if steering.parts == "both" and not steered.visual_heads:  # Without a video, no visual direction is applied.
        steering = steering.model_copy(update={"parts": "tom"})
    return (
        f"{format_model_name(result.model)}, {input_size}; {MODE_NAMES[steered.steering.mode].lower()} steering for "
        f"{steered.task} from {steered.calibration}: {describe_steering(steering)}"
    )


def compute_total_variation(first: Probabilities, second: Probabilities) -> float:
    return sum(abs(first[letter] - second[letter]) for letter in first) / 2


def is_answer_changed(first: Probabilities, second: Probabilities) -> bool:
    distance = compute_total_variation(first, second)
    return distance >= MIN_TOTAL_VARIATION or find_top_options(first) != find_top_options(second)


def _describe_steering_effect(unsteered: Probabilities, steered: SteeredAnswer) -> str:
    """The effect of a silenced head is stated apart from that of steering, if the record separates them."""
    letter = find_top_options(steered.probabilities)[0]

    def describe_change(subject: str, before: Probabilities, after: Probabilities) -> str:
        previous_letter = find_top_options(before)[0]
        is_overtaken = previous_letter != letter and letter in find_top_options(after)
        suffix = f", ahead of ({previous_letter})" if is_overtaken else ""
        change = f"from {format_percent(before[letter])} to {format_percent(after[letter])}"
        return f"{subject} takes ({letter}) {change}{suffix}."

    if not steered.steering.silenced:
        return describe_change("Steering", unsteered, steered.probabilities)
    head_name = "head {}.{}".format(*steered.steering.silenced)
    if not steered.silenced_only:
        return describe_change(f"Silencing {head_name} together with steering", unsteered, steered.probabilities)
    silencing = describe_change(f"Silencing {head_name}", unsteered, steered.silenced_only)
    return f"{silencing} {describe_change('Steering then', steered.silenced_only, steered.probabilities)}"


def explain_video_answer(result: VideoAnswer) -> str:
    if not result.options:
        return f"The answer: {result.reply or '(It wrote nothing.)'}"
    probabilities = result.get_probabilities()
    evidence_name = get_evidence_name(result)
    top_letter = find_top_options(probabilities)[0]
    explanation = f"With no {evidence_name}, ({top_letter}) gets {format_percent(result.without_video[top_letter])}."
    if result.steered:
        effect = _describe_steering_effect(result.unsteered, result.steered)
        if result.steered.temperature != 1:
            calibrated = format_percent(result.get_calibrated_probabilities()[top_letter])
            effect += f" The model is overconfident on video, so that is calibrated to {calibrated}."
        explanation = f"{effect} {explanation}"
    if not is_answer_changed(result.unsteered, result.without_video):
        return f"{explanation} Unsteered, the answer hardly depends on the {evidence_name}."
    if find_top_options(result.without_video) == [top_letter]:
        return f"{explanation} It already leads from the {describe_baseline(result)} alone."
    return explanation


def get_control_name(result: VideoAnswer, control: Control) -> str:
    return CONTROL_NAMES[control] if result.clip else CONTROL_NAMES[control].replace("frames", "lines")


def describe_attack(attack: Attack) -> str:
    settings = attack.settings
    clean, noisy, attacked = (
        format_percent(attack.answers[kind].unsteered[attack.target]) for kind in ("clean", "noisy", "attacked")
    )
    return (
        f"Unsteered, ({attack.target}) gets {clean} on the clean frames, {noisy} with Gaussian noise "
        f"(σ = {settings.noise:g}/255), and {attacked} after {settings.steps} steps of PGD "
        f"within {settings.bound:g}/255."
    )
