"""Offering, switching to and preloading a preset, with tiny models in local directories."""

import json
import shutil
from types import SimpleNamespace

import pytest
from huggingface_hub.errors import LocalEntryNotFoundError

from tests.helpers import build_story_text
from tomdemo.backends import hub, presets
from tomdemo.backends.memory import estimate_weight_bytes
from tomdemo.backends.pool import ModelPool
from tomdemo.errors import RefusalError
from tomdemo.lab import Lab, questions
from tomdemo.lab import presets as lab_presets
from tomdemo.paths import MODELS_DIRECTORY
from tomdemo.progress import ModelLoadMessage
from tomdemo.records.change import Change
from tomdemo.records.steering import CalibrationSettings
from tomdemo.views.preset_tables import build_score_table, format_offer_action

PRELOAD_MODELS = ModelPool.preload_models
"""The real method, which `conftest.py` replaces during each test."""


@pytest.fixture
def preset_directory(tiny_model, tiny_backbone, steered, tmp_path, monkeypatch):
    """Replaces the shipped presets with `laptop` and `strong`. The video model of `strong` has no calibration."""
    directory = tmp_path / "shipped"
    expert = directory / "expert"
    shutil.copytree(tiny_model, expert)
    report = json.loads((MODELS_DIRECTORY / "expert-135m" / "training.json").read_bytes())
    report["settings"] |= {"model": tiny_model, "full": True}
    (expert / "training.json").write_text(json.dumps(report))
    defaults = json.loads((MODELS_DIRECTORY / "laptop.json").read_bytes())
    defaults |= dict.fromkeys(("large", "checker", "actions", "matcher"), tiny_model)
    defaults |= dict.fromkeys(("expert", "open_expert", "choice_expert", "reader"), str(expert))
    (directory / "laptop.json").write_text(
        json.dumps(defaults | {"video": tiny_backbone, "steering": steered.steering})
    )
    strong = {"large": tiny_model, "video": tiny_backbone}
    strong = {field: str(shutil.copytree(source, directory / field)) for field, source in strong.items()}
    (directory / "strong.json").write_text(json.dumps(strong))
    monkeypatch.setattr(presets, "MODELS_DIRECTORY", directory)
    monkeypatch.setattr(questions, "list_shipped_large_models", presets.list_shipped_large_models.__wrapped__)
    return directory


def test_switching_calibrates_scores_both_presets_and_persists(preset_directory, colour_cases, tmp_path, monkeypatch):
    stories, videos = tmp_path / "stories.jsonl", tmp_path / "videos.jsonl"
    stories.write_text(json.dumps({"question": build_story_text(), "answer": "b"}))
    video_case = json.loads(colour_cases.read_text().splitlines()[0])
    videos.write_text(json.dumps(video_case | {"video": str(colour_cases.with_name(video_case["video"]))}))
    calibration_cases = tmp_path / "calibration.jsonl"
    calibration_cases.write_text("\n".join(colour_cases.read_text().splitlines()[7:16]))
    paths = {"STORIES_PATH": stories, "BUNDLED_CASES_PATH": videos, "CALIBRATION_CASES_PATH": calibration_cases}
    for name, path in paths.items():
        monkeypatch.setattr(lab_presets, name, path)
    monkeypatch.setattr(lab_presets, "PRESETS", {"cpu": CalibrationSettings(heads=2, encoder_steps=1)})
    lab = Lab()
    assert list(map(format_offer_action, lab.list_presets())) == ["Score laptop", "Use strong"]
    earlier_run = lab.ask(build_story_text())

    lab.use_preset("strong")

    lab = Lab()
    offers = lab.list_presets()
    assert list(map(format_offer_action, offers)) == ["Use laptop", None]
    header, *rows = build_score_table(offers)
    assert header == ["Bundled cases", "laptop", "strong"]
    assert [[" of 1 " in cell for cell in row[1:]] for row in rows] == [[True, True]] * 3
    answers = [run.result for listing in lab.runs.list_runs(20) if (run := lab.runs.load(listing.id)).kind == "video"]
    (answer,) = (answer for answer in answers if answer.model.name == str(preset_directory / "video"))
    assert answer.steered.calibration == "preset-strong"

    def get_large_name(run):
        return next(model.name for model in run.plan.scoring_models if model.role == "large")

    assert get_large_name(lab.ask(build_story_text())) == str(preset_directory / "large")
    assert get_large_name(lab.what_if(earlier_run, Change(drop=2))) == get_large_name(earlier_run)
    monkeypatch.setenv("TOMDEMO_PRESET", "laptop")
    assert Lab().models.preset_name == "laptop"


def test_unknown_or_oversized_preset_is_refused(preset_directory, monkeypatch):
    monkeypatch.setenv("TOMDEMO_MEMORY_GB", "0.00001")
    lab = Lab()
    assert list(map(format_offer_action, lab.list_presets())) == [None, None]
    for name, expected_message in (("strong", "cannot be used. It needs"), ("../strong", "Choose one of laptop")):
        with pytest.raises(RefusalError, match=expected_message):
            lab.use_preset(name)
    assert Lab().models.preset_name == "laptop"


def test_download_size_counts_only_missing_files(monkeypatch):
    def request_snapshot(name, dry_run=False, **options):
        if not dry_run:
            raise LocalEntryNotFoundError(name)
        return [SimpleNamespace(file_size=size, will_download=size > 1) for size in (1, 20, 300)]

    monkeypatch.setattr(hub, "snapshot_download", request_snapshot)
    assert hub.measure_download_bytes("some/name") == 320


def test_preloading_downloads_and_evicts_nothing(preset_directory, tiny_model, monkeypatch):
    lab = Lab()
    messages = []

    def list_loads(action):
        messages.clear()
        action(lambda message, fraction=None: messages.append(message))
        return {message for message in messages if isinstance(message, ModelLoadMessage)}

    def preload_models(progress):
        PRELOAD_MODELS(lab.models, ["expert"], progress)

    def ask_story(progress):
        lab.ask(build_story_text(), progress=progress)

    assert list_loads(preload_models)
    assert not list_loads(ask_story)
    lab.models.defaults["large"] = "some/uncached-model"
    assert not list_loads(preload_models)
    lab.models.defaults["large"] = str(preset_directory / "large")
    monkeypatch.setenv("TOMDEMO_MEMORY_GB", str(2.5 * estimate_weight_bytes(tiny_model, scoring=True) / 1e9))
    list_loads(preload_models)
    lab.models.defaults["large"] = tiny_model
    assert not list_loads(ask_story)
