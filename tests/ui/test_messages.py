from pathlib import Path

import pytest
from pydantic import ValidationError

from tomdemo.errors import format_validation_error
from tomdemo.records.case import Case
from tomdemo.records.plan import PlannerSettings
from tomdemo.records.video import Viewing
from tomdemo.ui.messages import describe_error, redact_paths

HOME = Path("/Users/ann/Library/Application Support/tomdemo")


@pytest.mark.parametrize(
    ("record", "fields", "expected"),
    [
        (PlannerSettings, {"strength": 7.0}, "strength must be at most 5, not 7."),
        (PlannerSettings, {"priors": (0, 1)}, "priors item 1 must be at least 1e-09, not 0."),
        (PlannerSettings, {"drift": float("nan")}, "drift must be a finite number, not nan."),
        (PlannerSettings, {"speed": 1}, "speed is not a known field."),
        (
            Viewing,
            {"moment": "soon", "frames": 0},
            "moment must be a number, not 'soon'; frames must be at least 1, not 0.",
        ),
        (Viewing, {"context": "1s"}, "context must be 'all', '30s', '5s' or 'frame', not '1s'."),
        (Case, {"id": "first"}, "question is missing."),
    ],
)
def test_validation_error_names_the_field_value_and_limit(record, fields, expected):
    with pytest.raises(ValidationError) as raised:
        record(**fields)
    assert format_validation_error(raised.value) == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (f"The video {HOME}/uploads/3f/my clip.mp4 does not exist.", "The video my clip.mp4 does not exist."),
        (f"The directory {HOME} does not exist.", "The directory TOMDEMO_HOME does not exist."),
        ("Loading /srv/models/llama", "Loading llama"),
        (r"Loading C:\models\llama", "Loading llama"),
    ],
)
def test_paths_are_reduced_to_their_last_component(text, expected):
    assert redact_paths(text, HOME) == expected


@pytest.mark.parametrize("text", ["org/model at http://127.0.0.1:8000/v1/x", "<b>a</b></i> and/or 16/255", "a / b / c"])
def test_other_slashes_are_kept(text):
    assert redact_paths(text, HOME) == text


def test_errors_reveal_no_path():
    assert describe_error(OSError(13, "Permission denied", f"{HOME}/media/a.mp4"), HOME).endswith("denied: 'a.mp4'")
    assert str(HOME) not in describe_error(KeyError(str(HOME)), HOME)
