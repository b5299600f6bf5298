"""Validation of the values that forms submit.

Listeners turn off Gradio's preprocessing, which passes on None for an untouched textbox and reports a number that is
out of range without naming its control. Gradio still checks that each file is in its upload directory.
"""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import gradio as gr
from gradio.components import Component
from pydantic import BaseModel

from tomdemo.errors import RefusalError
from tomdemo.parsing.timestamps import parse_timestamp


def read_inputs(components: Sequence[Component], values: Sequence[Any]) -> list[Any]:
    return [read_input(component, value) for component, value in zip(components, values, strict=True)]


def read_input(component: Component, value: Any, maximum: float | None = None) -> Any:
    """Return the value of `component`, or raise a `RefusalError` that names it by its label.

    A textbox gives a string, and an upload its path, a list of paths or None. A number or a choice is required if it
    has an initial value, and otherwise may be None. `maximum` overrides the component's own.
    """
    match component:
        case gr.Textbox():
            return value or ""
        case _ if component.value is None and value is None:
            return None
        case gr.File() | gr.UploadButton() | gr.Video():
            return list(map(_get_upload_path, value)) if isinstance(value, list) else _get_upload_path(value)
        case gr.Number() | gr.Slider():
            return _check_number(component, value, maximum or component.maximum)
        case gr.Dropdown() | gr.Radio() if value in (None, ""):
            raise RefusalError(f"{component.label} is empty. Choose a value from its list.")
    return value


def read_timestamp(label: str, text: str) -> float:
    """Return the seconds in `text`, or raise a `RefusalError` that names its control by `label`."""
    try:
        return parse_timestamp(text)
    except RefusalError as error:
        raise RefusalError(f"{label}: {error}") from None


def build_choices(labels: Mapping[Any, str]) -> list[tuple[str, Any]]:
    """Convert a mapping from value to label into Gradio's (label, value) pairs."""
    return [(label, value) for value, label in labels.items()]


def create_number_input(record: type[BaseModel], field: str, label: str, **props: Any) -> gr.Number:
    """Create a number input with the default, type and range of `field` in `record`."""
    schema = record.model_json_schema()["properties"][field]
    return gr.Number(
        schema["default"],
        label=label,
        minimum=schema.get("minimum"),
        maximum=schema.get("maximum"),
        precision=0 if schema["type"] == "integer" else None,
        **props,
    )


def _check_number(component: gr.Number | gr.Slider, value: float | None, maximum: float | None) -> float:
    minimum = component.minimum
    is_integer = component.precision == 0
    if (
        value is not None
        and (minimum is None or value >= minimum)
        and (maximum is None or value <= maximum)
        and (value % 1 == 0 or not is_integer)
    ):
        return int(value) if is_integer else value
    bounds = "".join(
        f" {word} {bound:,.15g}" for word, bound in (("from", minimum), ("to", maximum)) if bound is not None
    )
    received = "empty" if value is None else f"{value:,.15g}"
    raise RefusalError(f"{component.label} must be a {'whole ' if is_integer else ''}number{bounds}, not {received}.")


def _get_upload_path(file_data: dict[str, Any]) -> str:
    path = Path(file_data["path"])
    if not path.is_file():  # A form keeps listing an upload after the server has deleted it.
        raise RefusalError(f"{path.name} is no longer on the server. Remove it and upload it again.")
    return str(path)
