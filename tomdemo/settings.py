"""Typed TOMDEMO_* environment variables. Each function reads the environment when it is called.

The variables are in separate classes so that an invalid value fails only the operations that use it.
"""

from functools import cache
from pathlib import Path

from pydantic import Field, SecretStr, ValidationError
from pydantic_settings import BaseSettings, SettingsConfigDict

from tomdemo.errors import ModelUnavailableError

DEFAULT_PRESET_NAME = "laptop"


class _EnvironmentSettings(BaseSettings):
    model_config = SettingsConfigDict(case_sensitive=True, env_ignore_empty=True, frozen=True)


class StartupSettings(_EnvironmentSettings):
    """`preset_name` is the stem of a file in `models/`, or the path of a `.json` file."""

    home: Path | None = Field(None, validation_alias="TOMDEMO_HOME")
    preset_name: str = Field(DEFAULT_PRESET_NAME, validation_alias="TOMDEMO_PRESET")


class _MemorySettings(_EnvironmentSettings):
    budget_gigabytes: float | None = Field(None, validation_alias="TOMDEMO_MEMORY_GB")


class _ApiKeySettings(_EnvironmentSettings):
    model_config = SettingsConfigDict(env_ignore_empty=False)  # An empty per-server key overrides the shared key.

    api_key: SecretStr | None = None


def read_memory_budget_gigabytes() -> float | None:
    """Return TOMDEMO_MEMORY_GB, or None if it is unset or empty."""
    try:
        return _MemorySettings().budget_gigabytes
    except ValidationError as error:
        value = error.errors()[0]["input"]
        raise ModelUnavailableError(f'TOMDEMO_MEMORY_GB is "{value}". It must be a number, such as 12.') from None


def read_api_key(variable_name: str) -> SecretStr | None:
    """Return the value of the environment variable `variable_name`, which may be empty, or None if it is unset."""
    return _create_api_key_settings_class(variable_name)().api_key


@cache
def _create_api_key_settings_class(variable_name: str) -> type[_ApiKeySettings]:
    """The variable's name contains the server's host, so it is not known until a request is made."""

    class ServerApiKeySettings(_ApiKeySettings):
        api_key: SecretStr | None = Field(None, validation_alias=variable_name)

    return ServerApiKeySettings
