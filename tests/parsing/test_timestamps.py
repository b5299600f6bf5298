import pytest

from tomdemo.errors import RefusalError
from tomdemo.parsing.timestamps import parse_timestamp


@pytest.mark.parametrize(
    ("text", "expected"),
    [("4", 4), (" 4,5 s ", 4.5), (".5", 0.5), ("0:04", 4), ("1:04.25", 64.25), ("90:00", 5400), ("1:02:03", 3723)],
)
def test_timestamp_is_converted_to_seconds(text, expected):
    assert parse_timestamp(text) == expected


@pytest.mark.parametrize("text", ["", "-1", "1:4", "0:60", "1:61:00", "1:2:3:4", "nan", "soon"])
def test_invalid_timestamp_is_refused(text):
    with pytest.raises(RefusalError, match="is not a time"):
        parse_timestamp(text)
