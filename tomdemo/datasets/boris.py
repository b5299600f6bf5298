"""Parse a BORIS project file, which is JSON, into cues."""

from dataclasses import replace
from typing import Annotated

from pydantic import BaseModel, BeforeValidator, Field, ValidationError

from tomdemo.datasets.annotations import format_behavior, remove_time_offset
from tomdemo.errors import RefusalError, format_validation_error
from tomdemo.parsing.captions import Cue

_Event = Annotated[
    tuple[Annotated[float, Field(allow_inf_nan=False)], str, str, str],
    BeforeValidator(lambda fields: fields[:4] if isinstance(fields, list) else fields),
]
"""Seconds, subject, behavior code and modifiers. A comment and a frame index follow them in the file."""


class _Behavior(BaseModel):
    code: str
    type: str


class _Observation(BaseModel):
    type: str = "MEDIA"
    events: list[_Event] = []
    offset_seconds: float = Field(0, alias="time offset", allow_inf_nan=False)


class _Project(BaseModel):
    behaviors_conf: dict[str, _Behavior]
    observations: dict[str, _Observation]


def parse_boris_project(text: str, file_name: str) -> list[Cue]:
    """Return the events of the project's one observation that has any, on the media file's clock.

    The occurrences of a state behavior alternate between its start and its stop.
    """
    try:
        project = _Project.model_validate_json(text)
    except ValidationError as error:
        raise RefusalError(f"{file_name} is not a valid BORIS project: {format_validation_error(error)}") from None
    observations = {name: observation for name, observation in project.observations.items() if observation.events}
    if not observations:
        return []
    if len(observations) > 1:
        first_name, second_name, *_ = observations
        raise RefusalError(
            f'{file_name} has {len(observations)} observations, such as "{first_name[:40]}" and "{second_name[:40]}". '
            "Export this video's from BORIS, as tabular or aggregated events."
        )
    (observation,) = observations.values()
    if observation.type == "IMAGES":
        raise RefusalError(f"The observation in {file_name} is of pictures, and has no times in a video.")
    behavior_types = {behavior.code: behavior.type.lower() for behavior in project.behaviors_conf.values()}
    cues: list[Cue] = []
    open_states: dict[tuple[str, str, str], int] = {}
    for time, subject, code, modifiers in sorted(observation.events, key=lambda event: event[0]):
        seconds = remove_time_offset(time, observation.offset_seconds, file_name)
        if (index := open_states.pop((subject, code, modifiers), None)) is not None:
            cues[index] = replace(cues[index], end=seconds)
            continue
        if code not in behavior_types:
            raise RefusalError(f'{file_name} has "{code[:40]}" at {time:g} s, which is not in its ethogram.')
        if "state" in behavior_types[code]:
            open_states[subject, code, modifiers] = len(cues)
        cues.append(Cue(seconds, seconds, format_behavior(subject, [code, *modifiers.split("|")])))
    return cues
