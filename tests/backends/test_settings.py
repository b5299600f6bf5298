from pathlib import Path

import pytest

from tomdemo.errors import ModelUnavailableError
from tomdemo.paths import get_default_home
from tomdemo.settings import StartupSettings, read_memory_budget_gigabytes


def test_empty_variables_take_their_defaults(monkeypatch):
    for name in ("TOMDEMO_HOME", "TOMDEMO_PRESET", "TOMDEMO_MEMORY_GB"):
        monkeypatch.setenv(name, "")
    settings = StartupSettings()
    assert (settings.home, settings.preset_name, read_memory_budget_gigabytes()) == (None, "laptop", None)


def test_home_expands_user_directory(monkeypatch):
    monkeypatch.setenv("TOMDEMO_HOME", "~/data")
    assert get_default_home() == Path.home() / "data"


def test_invalid_memory_budget_fails_only_when_read(home, monkeypatch):
    monkeypatch.setenv("TOMDEMO_MEMORY_GB", "12GB")
    assert get_default_home() == home
    with pytest.raises(ModelUnavailableError, match='TOMDEMO_MEMORY_GB is "12GB"'):
        read_memory_budget_gigabytes()
