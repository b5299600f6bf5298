"""The options that several commands share."""

from collections.abc import Collection
from pathlib import Path
from typing import Annotated, Any, Literal

import typer
from typer import Option

from tomdemo.errors import RefusalError
from tomdemo.parsing.timestamps import parse_timestamp
from tomdemo.records.parameters import GRID_MODELS, GridModelName, ModelParameters
from tomdemo.records.plan import PlannerSettings, Policy
from tomdemo.records.report import Part
from tomdemo.records.steering import Head, Mode, Parts, Preset, Task
from tomdemo.records.video import Window
from tomdemo.variants.themes import get_theme
from tomdemo.vocabulary import THEMES

PLANNER_PANEL: dict[str, Any] = {"rich_help_panel": "Planner"}
VIDEO_PANEL: dict[str, Any] = {"rich_help_panel": "VisionToM"}

AsJson = Annotated[bool, Option("--json", help="Print one JSON object a line.")]
MethodName = Literal["planner", "visiontom"]
Method = Annotated[
    MethodName | None, Option(help="Default: the one whose options are given, else visiontom with a video.")
]
PartName = Annotated[Part, Option(help="Which half of the groups.")]
Videos = Annotated[
    Path | None, Option(help="The folder of the cases' videos. With EgoToM, they replace the narrations.")
]

PolicyName = Annotated[
    Policy | None,
    Option(help="What predicts the agent's actions. Default: w2s, or rational on a grid.", **PLANNER_PANEL),
]
GridModel = Annotated[GridModelName, Option(help="The variant of the exact planner on a grid.", **PLANNER_PANEL)]
Strength = Annotated[float, Option(help="The exponent on expert ÷ naive.", **PLANNER_PANEL)]
Drift = Annotated[float, Option(help="The chance at each step that a belief is redrawn.", **PLANNER_PANEL)]
Large = Annotated[str | None, Option(help="The large model: a Hugging Face name or a folder.", **PLANNER_PANEL)]
Expert = Annotated[str | None, Option(help="The expert that redirects it: a folder made by train.", **PLANNER_PANEL)]
Solo = Annotated[str | None, Option(help="The expert of the expert and logit-add policies.", **PLANNER_PANEL)]
TunedLarge = Annotated[str | None, Option(help="The model of the tuned-large policy.", **PLANNER_PANEL)]
OpenExpert = Annotated[str | None, Option(help="The expert for videos and narrations.", **PLANNER_PANEL)]
ChoiceExpert = Annotated[
    str | None, Option(help="The expert for telling someone a place, or moving a thing.", **PLANNER_PANEL)
]
Reader = Annotated[
    str | None,
    Option(help="What reads free text: a folder made by train, a chat model, or MODEL@URL.", **PLANNER_PANEL),
]
Perceiver = Annotated[
    str | None,
    Option(
        help="What turns frames into events: a video model, or MODEL@URL, which is sent the frames.", **PLANNER_PANEL
    ),
]
Compare = Annotated[
    bool,
    Option("--compare", help="Also run the other policies, and VisionToM for a video or timeline.", **PLANNER_PANEL),
]
Themes = Annotated[
    list[str] | None,
    Option("--theme", help=f"Also retell in: {', '.join(THEMES)}, or all. Repeatable.", **PLANNER_PANEL),
]

VideoModel = Annotated[str | None, Option(help="The video model: a Hugging Face name or a folder.", **VIDEO_PANEL)]
Steering = Annotated[str | None, Option(help="A folder made by calibrate, or none.", **VIDEO_PANEL)]
ModeName = Annotated[Mode, Option(help="How the ToM correction is computed.", **VIDEO_PANEL)]
Alpha = Annotated[float | None, Option(help="α. Default: the calibration's.", **VIDEO_PANEL)]
Heads = Annotated[int | None, Option(help="K. Default: the calibration's.", **VIDEO_PANEL)]
PartsName = Annotated[Parts | None, Option(help="Which directions to add. Default: the calibration's.", **VIDEO_PANEL)]
TaskName = Annotated[Task | None, Option(help="Whose heads to steer. Default: read from the question.", **VIDEO_PANEL)]
Moment = Annotated[
    float | None,
    Option(
        help="The query moment, in seconds or as m:ss. Nothing later is used.",
        parser=parse_timestamp,
        metavar="TIME",
        **VIDEO_PANEL,
    ),
]
Context = Annotated[Window, Option(help="How much before the query moment is used.", **VIDEO_PANEL)]
Frames = Annotated[int, Option(help="How many frames the model sees.", **VIDEO_PANEL)]
PresetName = Annotated[Preset, Option(help="How hard calibration works.", **VIDEO_PANEL)]
Counterbalance = Annotated[
    bool, Option("--counterbalance", help="Replace wrong options with other groups' right answers.", **VIDEO_PANEL)
]


_METHOD_PARAMETERS: dict[MethodName, set[str]] = {
    "planner": {
        "policy", "compare", "strength", "drift", "steps", "prior", "add", "about", "theme", "large", "expert", "solo",
        "tuned_large", "open_expert", "choice_expert", "reader", "perception", "perceiver", "closeness", "grid_model",
    },
    "visiontom": {
        "steering", "mode", "alpha", "heads", "parts", "only", "silence", "controls", "attack", "preset",
        "counterbalance", "judge", "seed",
    },
}  # fmt: skip
"""The parameters that only one method reads, by their Python names in the command functions."""


def select_method(
    context: typer.Context, method: MethodName | None, shared_names: Collection[str] = ()
) -> MethodName | None:
    """Return `method`, or the method that a given option is specific to. Options of both methods are refused.

    `shared_names` are the parameters that select no method in this invocation.
    """
    flags = {method: f"--method {method}"} if method else {}
    for parameter in context.command.params:
        source = context.get_parameter_source(parameter.name or "")
        if source and source.name == "COMMANDLINE" and parameter.name not in shared_names:
            flags |= {name: parameter.opts[0] for name, names in _METHOD_PARAMETERS.items() if parameter.name in names}
    if len(flags) > 1:
        raise RefusalError(
            f"{flags['planner']} is for the planner and {flags['visiontom']} for VisionToM, and each method would "
            "ignore the other's option."
        )
    return next(iter(flags), None)


def build_planner_settings(policy: Policy | None, grid_model: GridModelName, **fields: object) -> PlannerSettings:
    """A `policy` of None is left unset, so that each kind of case gets its own default."""
    fields |= {"policy": policy} if policy else {}
    return PlannerSettings.model_validate(fields | {"parameters": ModelParameters(grid=GRID_MODELS[grid_model])})


def parse_themes(names: list[str] | None) -> list[str]:
    """Validate the `--theme` values, expand "all" and remove duplicates."""
    for name in set(names or ()) - {"all"}:
        get_theme(name)
    return list(THEMES if "all" in (names or ()) else dict.fromkeys(names or ()))


def parse_head(text: str | None) -> Head | None:
    """Parse "LAYER.HEAD" into (layer, head), or return None for no text."""
    if not text:
        return None
    layer, _, head = text.partition(".")
    if not (layer.isdecimal() and head.isdecimal()):
        raise RefusalError(f'"{text}" is not a head. Write its layer index and head index, such as 19.4.')
    return (int(layer), int(head))
