import gc
import json
from itertools import filterfalse

import hypothesis
import pytest

from tests import scripted_vision
from tests.helpers import ScriptedModels, write_clip
from tomdemo.backends.pool import ModelPool
from tomdemo.lab import Lab
from tomdemo.records.steering import CalibrationSettings
from tomdemo.records.video import VideoSettings, Viewing

hypothesis.settings.register_profile("seeded", derandomize=True, max_examples=30, deadline=None, database=None)
hypothesis.settings.load_profile("seeded")
gc.set_threshold(50_000)  # Each full collection traverses the objects of torch, transformers and Gradio.


@pytest.hookimpl(tryfirst=True)  # xdist's hook reads the markers.
def pytest_collection_modifyitems(items):
    """Run the browser tests last, since `asyncio.run` fails once Playwright has started. Slow tests lead each part.

    Browser tests share session fixtures, so the workers take them singly and finish together. Others go by file.
    """

    def uses_browser(item):
        return "browser_context" in item.fixturenames

    slow_paths = {item.path for item in items if item.get_closest_marker("models")}
    items.sort(key=lambda item: (uses_browser(item), item.path not in slow_paths))
    for item in filterfalse(uses_browser, items):
        item.add_marker(pytest.mark.xdist_group(item.path.stem))


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    monkeypatch.setenv("TOMDEMO_HOME", str(tmp_path / "home"))
    return tmp_path / "home"


@pytest.fixture(autouse=True)
def scripted_auxiliary_models(request, monkeypatch):
    """Only the tests that are marked `models` load the real checker, action recogniser and image matcher."""
    if not request.node.get_closest_marker("models"):
        monkeypatch.setattr(ModelPool, "score_prompts", staticmethod(ScriptedModels().score_prompts))
        monkeypatch.setattr(ModelPool, "preload_models", ScriptedModels.preload_models)
        monkeypatch.setattr(ModelPool, "get_action_recogniser", scripted_vision.get_action_recogniser)
        monkeypatch.setattr(ModelPool, "get_image_matcher", scripted_vision.get_image_matcher)


@pytest.fixture
def lab(home):
    lab = Lab(home)
    lab.models = ScriptedModels()
    return lab


@pytest.fixture(scope="session")
def tiny_model(tmp_path_factory):
    """The folder of a small random Llama with a byte-level tokenizer, so that options part late."""
    import torch
    from tokenizers import Tokenizer, models, pre_tokenizers
    from transformers import LlamaConfig, LlamaForCausalLM, PreTrainedTokenizerFast

    folder = tmp_path_factory.mktemp("tiny")
    alphabet = sorted(pre_tokenizers.ByteLevel.alphabet())
    tokenizer = Tokenizer(models.BPE({symbol: index for index, symbol in enumerate(alphabet)}, []))
    tokenizer.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
    PreTrainedTokenizerFast(tokenizer_object=tokenizer).save_pretrained(folder)
    torch.manual_seed(0)
    sizes = {"hidden_size": 32, "intermediate_size": 64, "num_attention_heads": 4, "num_key_value_heads": 2}
    config = LlamaConfig(vocab_size=256, num_hidden_layers=2, initializer_range=0.2, **sizes)
    LlamaForCausalLM(config).save_pretrained(folder)
    return str(folder)


@pytest.fixture(scope="session")
def tiny_backbone(tmp_path_factory):
    from tests.backbones import save_backbone

    return save_backbone("smolvlm", tmp_path_factory.mktemp("backbone"))


@pytest.fixture(scope="session")
def colour_cases(tmp_path_factory):
    """A file of 8 filmed and 16 narrated cases, each a group of its own."""
    folder, rows = tmp_path_factory.mktemp("cases"), []
    for number in range(24):
        colour, asked = ("red", "blue", "green")[number % 3], ("What is C's goal?", "What does C believe?")[number % 2]
        row = {"id": number, "question": f"{asked} (a) red (b) blue (c) green", "answer": "abc"[number % 3]}
        if number < 8:
            shades = [
                tuple(20 + (150 + 9 * number + n) * (colour == c) for c in ("red", "green", "blue")) for n in (0, 9)
            ]
            row["video"] = write_clip(folder / f"{number}.mp4", shades).name
        else:
            row["question"] = f"0:01 C takes {number} cups\n0:02 C paints them {colour}\n{row['question']}"
        rows.append(json.dumps(row))
    (folder / "cases.jsonl").write_text("\n".join(rows))
    return folder / "cases.jsonl"


@pytest.fixture(scope="session")
def quick(tiny_backbone):
    return CalibrationSettings(model=tiny_backbone, frames=2, heads=8, encoder_steps=20)


@pytest.fixture(scope="session")
def steered(tiny_backbone, colour_cases, quick, tmp_path_factory):
    """Settings that steer the tiny backbone by a real calibration of it."""
    folder = tmp_path_factory.mktemp("calibration")
    Lab(tmp_path_factory.mktemp("home")).calibrate([colour_cases], folder, quick)
    return VideoSettings(model=tiny_backbone, steering=str(folder), alpha=1, viewing=Viewing(frames=2))
