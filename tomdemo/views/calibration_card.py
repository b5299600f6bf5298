"""A calibration's summary, for the page, the terminal and the README in its directory."""

from tomdemo.records.steering import CalibrationCard
from tomdemo.views.tables import Table, format_markdown_table
from tomdemo.views.video_formatting import MODE_NAMES, describe_steering


def build_calibration_table(card: CalibrationCard) -> Table:
    rows = [["Steering", "Chosen settings", f"Accuracy on {card.validation_cases} validation cases"]]
    rows.append(["None", "", f"{card.unsteered:.1%}"])
    return rows + [
        [MODE_NAMES[mode], describe_steering(selection.steering), f"{selection.accuracy:.1%}"]
        for mode, selection in card.chosen.items()
    ]


def format_calibration_note(card: CalibrationCard) -> str:
    note = "The settings were chosen on these cases, so the steered figures are optimistic. "
    if card.attack is None:
        return note + "No frames were attacked, so there is a ToM direction and no visual one."
    return note + (
        f"Of {card.attack.cases} attacked videos, {card.attack.clean} were answered right when clean, "
        f"{card.attack.noisy} with Gaussian noise and {card.attack.attacked} after PGD."
    )


def format_calibration_readme(card: CalibrationCard) -> str:
    settings = card.settings
    counts = ", ".join(f"{count} {task}" for task, count in card.cases.items())
    return f"""# A tomdemo calibration for `{card.backbone.name}`

It steers that model at revision `{card.backbone.revision}`, and is refused for any other weights.
`calibration.json` has every setting and the α × K sweep. The terms of the cases' sources apply to it.

It was fitted on `{card.source}`: {counts} cases from {len(card.groups)} groups, {card.with_video} of them with video.
A quarter of the groups chose K and α, and nothing was fitted on those. It keeps {settings.heads} heads a task.
An attack is {settings.attack.steps} steps of PGD within {settings.attack.bound:g}/255,
on {settings.attacked_frames} frames.

{format_markdown_table(build_calibration_table(card))}

{format_calibration_note(card)}
"""
