"""Presets: JSON files that name the default models."""

import json
from functools import cache
from importlib.resources.abc import Traversable
from pathlib import Path
from typing import Any, override

from pydantic_settings import BaseSettings, JsonConfigSettingsSource, PydanticBaseSettingsSource, SettingsConfigDict

from tomdemo.errors import RefusalError, format_error
from tomdemo.paths import MODELS_DIRECTORY
from tomdemo.settings import DEFAULT_PRESET_NAME


class _JsonObjectSource(JsonConfigSettingsSource):
    """Unlike its base class, this accepts a byte-order mark and UTF-16, and rejects an empty file."""

    @override
    def _read_file(self, file_path: Path | Traversable) -> dict[str, Any]:
        values = json.loads(file_path.read_bytes())
        if not isinstance(values, dict):
            raise ValueError("it is not a JSON object")
        return values


class Preset(BaseSettings):
    """The default model names. The field order is part of the hash that identifies a resumable benchmark."""

    model_config = SettingsConfigDict(case_sensitive=True, extra="forbid", frozen=True)

    large: str
    other_large: list[str]
    expert: str
    solo: str
    tuned_large: str
    open_expert: str
    choice_expert: str
    reader: str
    checker: str
    video: str
    other_video: list[str]
    steering: str
    perceiver: str | None
    other_perceivers: list[str]
    speech: str
    actions: str
    matcher: str

    @classmethod
    @override
    def settings_customise_sources(
        cls, settings_cls: type[BaseSettings], *args: Any, **kwargs: Any
    ) -> tuple[PydanticBaseSettingsSource, ...]:
        """Read only the files in `json_file`, and no environment variable."""
        return (_JsonObjectSource(settings_cls),)


def read_preset(name: str) -> Preset:
    """Read `models/<name>.json`, or the file `name` if it ends in `.json`. Omitted keys take the default preset's."""
    path = Path(name) if name.endswith(".json") else MODELS_DIRECTORY / f"{name}.json"

    class FilePreset(Preset):
        model_config = SettingsConfigDict(json_file=(MODELS_DIRECTORY / f"{DEFAULT_PRESET_NAME}.json", path))

    try:
        if not path.is_file():  # pydantic-settings skips a missing file.
            raise FileNotFoundError(f"{path} is not a file")
        return FilePreset()
    except (OSError, ValueError) as error:
        reason = format_error(error).removesuffix(".")
        shipped_names = ", ".join(list_shipped_presets())
        raise RefusalError(
            f'The preset "{name}" could not be read: {reason}. Choose {shipped_names} or a .json file.'
        ) from None


def list_shipped_presets() -> list[str]:
    return sorted(path.stem for path in MODELS_DIRECTORY.glob("*.json"))


@cache
def list_shipped_large_models() -> tuple[str, ...]:
    return tuple(read_preset(name).large for name in list_shipped_presets())
