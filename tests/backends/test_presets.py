import json

import pytest

from tomdemo.backends.catalog import is_chat_model
from tomdemo.backends.pool import ModelPool
from tomdemo.backends.presets import read_preset
from tomdemo.errors import RefusalError
from tomdemo.paths import MODELS_DIRECTORY


@pytest.mark.parametrize("path", sorted(MODELS_DIRECTORY.glob("*.json")), ids=lambda path: path.stem)
def test_shipped_preset_names_shipped_experts(path):
    preset = read_preset(path.stem)
    names = (preset.expert, preset.choice_expert, *([] if is_chat_model(preset.reader) else [preset.reader]))
    assert all((MODELS_DIRECTORY / name / "training.json").is_file() for name in names)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_preset_file_overrides_default_preset_and_preserves_key_order(home, tmp_path, monkeypatch, encoding):
    overrides = {"steering": "custom", "other_large": ["some/name"]}
    (tmp_path / "custom.json").write_text(json.dumps(overrides), encoding=encoding)
    monkeypatch.setenv("TOMDEMO_PRESET", str(tmp_path / "custom.json"))
    monkeypatch.setenv("large", "ignored")
    expected = json.loads((MODELS_DIRECTORY / "laptop.json").read_bytes()) | overrides
    assert repr(ModelPool(home).defaults) == repr(expected)


@pytest.mark.parametrize(
    ("content", "expected_message"),
    [
        ('{"lrage": "x"}', "lrage is not a known field"),
        ('{"large": 7}', "large must be text, not 7"),
        ('{"other_large": "x"}', "other_large.*list"),
        ("[]", "not a JSON object"),
        ("", "Expecting value"),
        (None, "is not a file"),
    ],
)
def test_invalid_preset_file_is_refused(tmp_path, content, expected_message):
    path = tmp_path / "custom.json"
    if content is not None:
        path.write_text(content)
    with pytest.raises(RefusalError, match=f"{expected_message}.*Choose gpu, laptop, papers"):
        read_preset(str(path))
