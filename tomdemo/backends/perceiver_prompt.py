"""The request to a remote perceiver, the JSON Schema of its reply, and the reply's parser."""

import base64
import io
import re
from collections.abc import Iterable, Sequence
from typing import Annotated, Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image
from pydantic import AfterValidator, BaseModel, Field, ValidationError

from tomdemo.errors import RefusalError
from tomdemo.records.timeline import EVENT_ACTIONS, EventVerb, Observation

MAX_IMAGE_SIDE_PIXELS = 768
MAX_EVENT_COUNT = 3
MAX_VISIBLE_COUNT = 6

_INSTRUCTIONS = f"""\
These are consecutive frames of a first-person video, in order. List what the camera wearer does in them, in order, as \
JSON: {{"events": [{{"verb": ..., "object": ..., "location": ..., "visible": [...]}}]}}.
- verb: one of {", ".join(EVENT_ACTIONS)}. Compare the first and last frames to tell open from close, and take \
from put.
- object: the thing acted on or looked at. For open and close it is the container. For walk it is "".
- location: the furniture or appliance where it happens, or that is walked to, such as "fridge". It is "" if unclear.
- visible: up to {MAX_VISIBLE_COUNT} things that can be seen in or on that location.
Each name is one to three lower-case words with no article. Report only what the frames show, in at most \
{MAX_EVENT_COUNT} events. If no action is clear, give an empty list."""


def _build_object_schema(**properties: Any) -> dict[str, Any]:
    return {"type": "object", "properties": properties, "required": list(properties), "additionalProperties": False}


_NAME_SCHEMA = {"type": "string", "pattern": "^[a-z0-9 '-]{0,40}$"}
_EVENT_SCHEMA = _build_object_schema(
    verb={"type": "string", "enum": list(EVENT_ACTIONS)},
    object=_NAME_SCHEMA,
    location=_NAME_SCHEMA,
    visible={"type": "array", "items": _NAME_SCHEMA, "maxItems": MAX_VISIBLE_COUNT},
)
REPLY_SCHEMA = _build_object_schema(events={"type": "array", "items": _EVENT_SCHEMA, "maxItems": MAX_EVENT_COUNT})


def _normalise_name(name: str) -> str:
    return re.sub(r"^(?:an?|the|some) ", "", " ".join(name.lower().split()))


_Name = Annotated[str, Field(max_length=60), AfterValidator(_normalise_name)]


class _ReplyEvent(BaseModel):
    verb: EventVerb
    object: _Name
    location: _Name
    visible: list[_Name] = Field(max_length=MAX_VISIBLE_COUNT)


class _Reply(BaseModel):
    events: list[_ReplyEvent] = Field(max_length=MAX_EVENT_COUNT)


def build_messages(frames: Sequence[NDArray[np.uint8]], known_names: Iterable[str]) -> list[dict[str, Any]]:
    """Return one user message with the RGB `frames` [height, width, channel] as JPEG data URLs."""
    text = _INSTRUCTIONS
    if names := ", ".join(known_names):
        text += f"\nEarlier frames used these names. Use the same name if the same thing appears again: {names}."
    images = [{"type": "image_url", "image_url": {"url": _encode_frame(frame)}} for frame in frames]
    return [{"role": "user", "content": [*images, {"type": "text", "text": text}]}]


def parse_reply(reply: str, model_name: str) -> list[Observation]:
    """Return one observation for each event of `reply`, with a confidence of 0."""
    try:
        events = _Reply.model_validate_json(reply).events
    except ValidationError:
        raise RefusalError(f"The reply of {model_name} does not match the observation schema: {reply[:200]}") from None
    return [
        Observation(
            verb=event.verb,
            object="" if event.verb == "walk" else event.object,
            location=event.location,
            visible=tuple(dict.fromkeys(filter(None, event.visible))),
            confidence=0,
        )
        for event in events
    ]


def _encode_frame(frame: NDArray[np.uint8]) -> str:
    image = Image.fromarray(frame)
    image.thumbnail((MAX_IMAGE_SIDE_PIXELS, MAX_IMAGE_SIDE_PIXELS))
    buffer = io.BytesIO()
    image.save(buffer, "JPEG", quality=90)
    return f"data:image/jpeg;base64,{base64.b64encode(buffer.getvalue()).decode()}"
