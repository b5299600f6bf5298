import pytest

from tomdemo.ui.api import format_export_name


@pytest.mark.parametrize(
    ("title", "expected_name"),
    [
        ("Story: Where is it?", "Story Where is it.zip"),
        ("Théorie de l'esprit 心の理論", "Théorie de l'esprit 心の理論.zip"),
        ('../week 1/"goals"\n', "week 1 goals.zip"),
        ("???", "tomdemo.zip"),
        ("NUL", "NUL_.zip"),
        ("心" * 200, "心" * 50 + ".zip"),
    ],
)
def test_export_name_is_a_portable_file_name(title, expected_name):
    assert format_export_name(title, "zip") == expected_name
