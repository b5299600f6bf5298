"""Resolve and validate the names of models, experts and calibrations."""

import re
import sys
from collections.abc import Sequence
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from tomdemo.backends.endpoint import split_endpoint_name
from tomdemo.backends.presets import list_shipped_presets, read_preset
from tomdemo.backends.revisions import read_shipped_revisions
from tomdemo.errors import ModelUnavailableError
from tomdemo.files import write_atomically
from tomdemo.paths import MODELS_DIRECTORY
from tomdemo.progress import Progress
from tomdemo.records.presets import PresetRequirements
from tomdemo.records.steering import CARD_FILENAME, CalibrationCard
from tomdemo.records.training import TrainingReport
from tomdemo.settings import DEFAULT_PRESET_NAME, StartupSettings


class ModelCatalog:
    """The three `*_directory` attributes hold the user's own models. `defaults` has the fields of `Preset`.

    A server sets `is_restricted`. Only Hugging Face names, names in those directories and the preset's values are then
    accepted, which excludes any path or URL that a browser or an imported run might supply.
    """

    def __init__(self, home: Path, preset_name: str | None = None) -> None:
        """Without `preset_name`, the preset is TOMDEMO_PRESET, else the last one selected, else the default."""
        self._home = home
        self._selection_path = home / "presets" / "selected.txt"
        self.experts_directory = home / "experts"
        self.calibrations_directory = home / "calibrations"
        self.local_models_directory = home / "models"
        self._initial_preset_name = preset_name or self._read_preset_name()
        self.preset_name = self._initial_preset_name
        self.defaults = self._read_defaults(self.preset_name)
        self.is_restricted = False
        self._fallback_reader_name = read_preset(DEFAULT_PRESET_NAME).reader

    def list_preset_names(self) -> list[str]:
        """List the default preset, the other shipped ones, and any file that TOMDEMO_PRESET names."""
        return list(dict.fromkeys([DEFAULT_PRESET_NAME, *list_shipped_presets(), self._initial_preset_name]))

    def select_preset(self, name: str) -> None:
        """Make `name` the preset. A shipped one is stored for later processes too."""
        self._selection_path.parent.mkdir(parents=True, exist_ok=True)
        if name in list_shipped_presets():
            write_atomically(self._selection_path, name.encode())
        self.defaults = self._read_defaults(name)
        self.preset_name = name
        for attribute in ("default_reader_name", "default_perceiver_name"):
            vars(self).pop(attribute, None)

    def get_preset_calibration_directory(self, preset_name: str) -> Path:
        """A calibration in this directory replaces the preset's `steering`."""
        return self.calibrations_directory / f"preset-{Path(preset_name).stem}"

    def find_uncalibrated_model(self, preset_name: str) -> str | None:
        """Return the preset's video model if the preset's calibration is for another."""
        catalog = ModelCatalog(self._home, preset_name)
        _, card = catalog.find_calibration(catalog.defaults["steering"])
        name = catalog.resolve_model_name(catalog.defaults["video"])
        return None if card.backbone.name == name else name

    def estimate_requirements(self, preset_name: str, progress: Progress) -> PresetRequirements:
        """Fetch only configurations and file sizes. A preset that exceeds the budget has no download size."""
        from tomdemo.backends.hub import measure_download_bytes
        from tomdemo.backends.memory import estimate_weight_bytes, get_budget_bytes

        catalog = ModelCatalog(self._home, preset_name)
        names = catalog.list_required_models()
        large_name = catalog.resolve_model_name(catalog.defaults["large"])
        sizes = {name: estimate_weight_bytes(name, scoring=name == large_name) for name in names}
        memory_bytes = sizes.pop(large_name, 0) + max(sizes.values(), default=0)
        budget_bytes = int(min(get_budget_bytes(), sys.maxsize))
        progress("Reading the download sizes")
        return PresetRequirements(
            model_names=tuple(names),
            memory_bytes=memory_bytes,
            budget_bytes=budget_bytes,
            download_bytes=sum(map(measure_download_bytes, names)) if memory_bytes <= budget_bytes else 0,
        )

    def download_models(self, names: Sequence[str], progress: Progress) -> None:
        from tomdemo.backends.hub import fetch_model

        for name in names:
            fetch_model(name, progress)

    @cached_property
    def default_reader_name(self) -> str:
        """The preset's reader, or the shipped one if that is a chat model that exceeds the memory budget.

        The preset's large model is counted too, since otherwise the two would evict each other on every story.
        """
        name: str = self.defaults["reader"]
        if not is_chat_model(reader_name := self.resolve_model_name(name)):
            return name
        return name if self._fits_with_large_model(reader_name) else self._fallback_reader_name

    @cached_property
    def default_perceiver_name(self) -> str | None:
        """The preset's perceiver. It is None, for the default models, if it exceeds the memory budget as above."""
        name: str | None = self.defaults["perceiver"]
        if name is None or split_endpoint_name(name):
            return name
        return name if self._fits_with_large_model(self.resolve_model_name(name)) else None

    def resolve_model_name(self, name: str) -> str:
        """Return the path of a base model in `local_models_directory`, or else the validated `name`."""
        for local_name in self.list_local_models():
            path = str(self.local_models_directory / local_name)
            if name in (local_name, path):
                return path
        return self.validate_model_name(name)

    def validate_model_name(self, name: str) -> str:
        """Return `name`, or raise `ModelUnavailableError` if `is_restricted` excludes it."""
        if self._is_trusted(name) or _is_hub_name(name):
            return name
        raise ModelUnavailableError(
            f'"{name}" is not a Hugging Face model name, nor a directory in the server\'s "models" directory.'
        )

    def is_in_preset(self, name: str) -> bool:
        return any(name in (value if isinstance(value, list) else [value]) for value in self.defaults.values())

    def list_hub_models(self) -> list[str]:
        """List the preset's default Hugging Face models, and the base models of the shipped adapters.

        The speech model and the perceiver are optional, and are left out.
        """
        names = [
            *(self.defaults[field] for field in ("large", "video", "reader", "checker", "actions", "matcher")),
            *read_shipped_revisions(),
        ]
        return list(filter(_is_hub_name, dict.fromkeys(names)))

    def list_local_models(self) -> list[str]:
        return sorted(path.parent.name for path in self.local_models_directory.glob("*/config.json"))

    def list_trained_experts(self) -> list[str]:
        return sorted(path.parent.name for path in self.experts_directory.glob("*/training.json"))

    def list_calibrations(self) -> list[str]:
        return sorted(path.parent.name for path in self.calibrations_directory.glob(f"*/{CARD_FILENAME}"))

    def find_calibration(self, name: str) -> tuple[Path, CalibrationCard]:
        """Return the calibration's absolute directory and its card."""
        for directory in self._list_candidate_directories(name, self.calibrations_directory):
            try:
                card = CalibrationCard.model_validate_json((directory / CARD_FILENAME).read_bytes())
            except OSError:
                continue
            except ValidationError:
                raise ModelUnavailableError(f"The calibration {name} is damaged, or is from a newer release.") from None
            return directory.resolve(), card
        raise ModelUnavailableError(f'"{name}" is neither a known calibration nor an output directory of `calibrate`.')

    def find_expert(self, name: str) -> tuple[Path, TrainingReport]:
        """Return the absolute directory and the training report of an expert or a reader."""
        for directory in self._list_candidate_directories(name, self.experts_directory):
            try:
                report = TrainingReport.model_validate_json((directory / "training.json").read_bytes())
            except OSError, ValidationError:
                continue
            return directory.resolve(), report
        raise ModelUnavailableError(f'"{name}" is neither a shipped expert nor an output directory of `tomdemo train`.')

    def list_required_models(self) -> list[str]:
        """List the local base models that the preset's defaults would load, except for speech."""
        names = [self.defaults[field] for field in ("large", "video", "checker", "actions", "matcher")]
        if self.default_perceiver_name:
            names.append(self.default_perceiver_name)
        adapters = [self.defaults[field] for field in ("expert", "choice_expert", "open_expert")]
        reader_name = self.resolve_model_name(self.default_reader_name)
        (names if is_chat_model(reader_name) or split_endpoint_name(reader_name) else adapters).append(reader_name)
        names += [self.find_expert(name)[1].settings.model for name in adapters]
        return [name for name in dict.fromkeys(map(self.resolve_model_name, names)) if not split_endpoint_name(name)]

    def _read_preset_name(self) -> str:
        settings = StartupSettings()
        if "preset_name" not in settings.model_fields_set:
            with suppress(OSError, UnicodeError):
                if (name := self._selection_path.read_text(encoding="utf-8")) in list_shipped_presets():
                    return name
        return settings.preset_name

    def _read_defaults(self, preset_name: str) -> dict[str, Any]:
        defaults = read_preset(preset_name).model_dump()
        directory = self.get_preset_calibration_directory(preset_name)
        return defaults | ({"steering": directory.name} if (directory / CARD_FILENAME).is_file() else {})

    def _fits_with_large_model(self, name: str) -> bool:
        from tomdemo.backends.memory import estimate_weight_bytes, get_budget_bytes

        required_bytes = estimate_weight_bytes(name)
        if not split_endpoint_name(large_name := self.resolve_model_name(self.defaults["large"])):
            required_bytes += estimate_weight_bytes(large_name, scoring=True)
        return required_bytes <= get_budget_bytes()

    def _list_candidate_directories(self, name: str, user_directory: Path) -> list[Path]:
        directories = [MODELS_DIRECTORY / name, user_directory / name] if re.fullmatch(r"\w[\w.-]*", name) else []
        return [Path(name), *directories] if self._is_trusted(name) else directories

    def _is_trusted(self, name: str) -> bool:
        return not self.is_restricted or self.is_in_preset(name) or name == self._fallback_reader_name


def is_chat_model(name: str) -> bool:
    """Whether the reader `name` is a Hugging Face name or a model directory, and not an output directory of `train`."""
    if split_endpoint_name(name):
        return False
    return _is_hub_name(name) or (Path(name, "config.json").is_file() and not Path(name, "training.json").exists())


def _is_hub_name(name: str) -> bool:
    return bool(re.fullmatch(r"\w[\w.-]*/\w[\w.-]*", name)) and not Path(name).exists()
