import shutil
import time
from concurrent.futures import ThreadPoolExecutor
from threading import Event

import pytest
import torch

from tests.helpers import build_story_text
from tomdemo.backends import memory
from tomdemo.backends.language import LanguageModel
from tomdemo.backends.memory import estimate_weight_bytes
from tomdemo.backends.pool import ModelPool
from tomdemo.errors import CancelledError, ModelUnavailableError, RefusalError
from tomdemo.lab import Lab
from tomdemo.paths import MODELS_DIRECTORY
from tomdemo.progress import ignore_progress
from tomdemo.records.plan import ModelChoice, PlannerSettings
from tomdemo.records.training import TrainingSettings


def create_large_settings(name):
    return PlannerSettings(policy="large", models=ModelChoice(large=name))


def test_memory_budget_evicts_or_refuses_before_loading(home, tiny_model, tmp_path, monkeypatch):
    second_model = str(shutil.copytree(tiny_model, tmp_path / "second"))
    pool = ModelPool(home)
    monkeypatch.setenv("TOMDEMO_MEMORY_GB", str(1.5 * estimate_weight_bytes(tiny_model, True) / 1e9))

    def load_models(*names):
        with pool.acquire_lock(ignore_progress):
            return [pool.get_language_model("large", ModelChoice(large=name), ignore_progress) for name in names]

    first_models = load_models(tiny_model)
    assert load_models(tiny_model) == first_models
    load_models(second_model)
    assert load_models(tiny_model) != first_models
    monkeypatch.setattr(LanguageModel, "load_frozen", None)
    with pytest.raises(RefusalError, match="that this job has loaded"):
        load_models(tiny_model, second_model)
    with pytest.raises(RefusalError, match="the budget is"):
        Lab(home).train(TrainingSettings(model=tiny_model, large=second_model), tmp_path / "out")


def test_least_recently_used_model_is_evicted_first(home, monkeypatch):
    events = []
    monkeypatch.setattr(memory, "estimate_weight_bytes", lambda name, scoring, revision: 10**9)
    monkeypatch.setattr(memory, "release_memory", lambda: None)
    monkeypatch.setattr(LanguageModel, "load_frozen", lambda name, *arguments: events.append(name))
    monkeypatch.setenv("TOMDEMO_MEMORY_GB", "2")
    pool = ModelPool(home)
    pool.eviction_callbacks.append(lambda: events.append("evict"))
    for name in "abacab":
        with pool.acquire_lock(ignore_progress):
            pool.get_language_model("large", ModelChoice(large=name), ignore_progress)
    assert events == ["a", "b", "evict", "c", "evict", "b"]


def test_pickled_weights_and_incompatible_adapters_are_refused(home, tiny_model, tmp_path):
    shutil.copytree(tiny_model, tmp_path / "pickled", ignore=shutil.ignore_patterns("*.safetensors"))
    torch.save({}, tmp_path / "pickled" / "pytorch_model.bin")
    with pytest.raises(RefusalError, match="no safetensors"):
        Lab(home).ask(build_story_text(), create_large_settings(str(tmp_path / "pickled")))
    with pytest.raises(RefusalError, match="is incompatible with"):
        LanguageModel.load(tiny_model, adapter=MODELS_DIRECTORY / "expert-135m")


def test_restricted_pool_rejects_urls_and_paths_outside_its_directories(home, tiny_model):
    lab = Lab(home)
    lab.models.is_restricted = True
    shutil.copytree(tiny_model, lab.models.local_models_directory / "custom")
    assert lab.ask(build_story_text(), create_large_settings("custom")).probabilities
    for name in (tiny_model, "../home/models/custom", "tests/backends", "m@http://127.0.0.1:9/v1"):
        with pytest.raises(RefusalError, match="not a Hugging Face model name"):
            lab.ask(build_story_text(), create_large_settings(name))
    with pytest.raises(RefusalError, match="neither a shipped expert"):
        lab.models.get_language_model(
            "expert", ModelChoice(expert=str(MODELS_DIRECTORY / "expert-135m")), ignore_progress
        )


def test_pool_is_usable_after_out_of_memory_error(home, tiny_model):
    lab = Lab(home)
    expected_run = lab.ask(build_story_text(), create_large_settings(tiny_model))
    with pytest.raises(ModelUnavailableError, match="Out of memory"), lab.models.acquire_lock(ignore_progress):
        torch.empty(2**60, dtype=torch.uint8)
    assert lab.ask(build_story_text(), create_large_settings(tiny_model)).probabilities == expected_run.probabilities


def test_lock_is_acquired_in_fifo_order_and_waiting_can_be_cancelled(home):
    pool = ModelPool(home)
    order = []
    queued_events = [Event() for _ in range(3)]

    def run_job(index):
        def report_progress(message, fraction=None):
            queued_events[index].set()
            if index == 1:
                raise CancelledError

        with pool.acquire_lock(report_progress):
            time.sleep(0.01)
            order.append(index)

    with ThreadPoolExecutor(3) as executor, pool.acquire_lock(ignore_progress):
        for index in range(3):
            executor.submit(run_job, index)
            assert queued_events[index].wait(10)
        assert order == []
    assert order == [0, 2]
