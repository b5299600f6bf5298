"""Paths of the shipped files and of the user's data directory."""

from pathlib import Path

from platformdirs import user_data_path

from tomdemo.settings import StartupSettings

_PACKAGE_DIRECTORY = Path(__file__).resolve().parent
# A wheel contains the repository's top-level data directories inside the package.
_BUNDLED_DIRECTORY = _PACKAGE_DIRECTORY / "bundled"
_ROOT_DIRECTORY = _BUNDLED_DIRECTORY if _BUNDLED_DIRECTORY.is_dir() else _PACKAGE_DIRECTORY.parent

ASSETS_DIRECTORY = _ROOT_DIRECTORY / "assets"
GALLERY_ARCHIVE = ASSETS_DIRECTORY / "gallery" / "runs.zip"
MIGRATIONS_DIRECTORY = _ROOT_DIRECTORY / "db"
MODELS_DIRECTORY = _ROOT_DIRECTORY / "models"
PERCEPTION_DIRECTORY = MODELS_DIRECTORY / "perception"
READING_CALIBRATION_PATH = MODELS_DIRECTORY / "reader-250m" / "readings.json"


def get_default_home() -> Path:
    """Return TOMDEMO_HOME, or else the platform's user data directory."""
    return (StartupSettings().home or user_data_path("tomdemo")).expanduser()
