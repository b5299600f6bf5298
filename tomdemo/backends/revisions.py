"""The commits of base models that adapters and calibrations were fitted on."""

import json
from functools import cache

from tomdemo.paths import MODELS_DIRECTORY, PERCEPTION_DIRECTORY
from tomdemo.reading.calibration import load_reading_calibration
from tomdemo.records.steering import CARD_FILENAME, CalibrationCard
from tomdemo.records.training import TrainingReport

LOCAL_REVISION = "local"
"""The revision recorded for a model that was loaded from a directory."""


@cache
def read_shipped_revisions() -> dict[str, str]:
    """Return the commit of each base model of the adapters and calibrations in `models/`, by model name."""
    revisions = dict(load_reading_calibration().revisions)
    revisions |= json.loads((PERCEPTION_DIRECTORY / "revisions.json").read_bytes())
    for path in MODELS_DIRECTORY.glob("*/training.json"):
        revisions |= TrainingReport.model_validate_json(path.read_bytes()).revisions
    for path in MODELS_DIRECTORY.glob(f"*/{CARD_FILENAME}"):
        backbone = CalibrationCard.model_validate_json(path.read_bytes()).backbone
        revisions[backbone.name] = backbone.revision
    return revisions
