import errno
import json
import os
import shutil
from pathlib import Path

import httpx2
import kernels
import pytest
import torch
import transformers
from huggingface_hub import errors as hub_errors
from safetensors.torch import load_file, save_file

from tomdemo.backends import hub, memory
from tomdemo.backends.context_length import get_context_length
from tomdemo.backends.language import LanguageModel
from tomdemo.backends.pool import ModelPool
from tomdemo.backends.video_model import VideoModel
from tomdemo.errors import ModelUnavailableError, RefusalError
from tomdemo.paths import MODELS_DIRECTORY
from tomdemo.progress import ignore_progress
from tomdemo.records.plan import ModelChoice


@pytest.fixture
def model_directory(tiny_model, tmp_path):
    return shutil.copytree(tiny_model, tmp_path / "model")


def update_json(path, **values):
    path.write_text(json.dumps(json.loads(path.read_text()) | values))


def remove_weights(path, pattern):
    save_file({key: value for key, value in load_file(path).items() if pattern not in key}, path)


def save_mixture_of_experts(directory):
    sizes = {"hidden_size": 32, "intermediate_size": 64, "num_attention_heads": 4, "num_key_value_heads": 2}
    transformers.MixtralForCausalLM(
        transformers.MixtralConfig(vocab_size=256, num_hidden_layers=2, **sizes)
    ).save_pretrained(directory)


def test_checkpoint_with_missing_weights_is_refused(model_directory, tiny_backbone, tmp_path):
    video_directory = shutil.copytree(tiny_backbone, tmp_path / "video")
    for model_class, directory in ((LanguageModel, model_directory), (VideoModel, video_directory)):
        remove_weights(directory / "model.safetensors", "layers.1.mlp.up_proj")
        with pytest.raises(ModelUnavailableError, match=r"incomplete: 1 of its weights.*layers\.1\.mlp\.up_proj"):
            model_class.load(str(directory))


def test_checkpoint_with_wrong_shapes_or_truncated_file_is_refused(model_directory):
    update_json(model_directory / "config.json", intermediate_size=48)
    with pytest.raises(ModelUnavailableError, match="6 of its weights are missing or have the wrong shape"):
        LanguageModel.load(str(model_directory))
    os.truncate(model_directory / "model.safetensors", 5000)
    with pytest.raises(ModelUnavailableError, match="could not be loaded"):
        LanguageModel.load(str(model_directory))


def test_adapter_with_missing_weights_is_refused(tiny_model, tmp_path):
    model = LanguageModel.load(tiny_model)
    model.add_trainable_adapter(rank=2)
    model.save(tmp_path / "adapter")
    remove_weights(tmp_path / "adapter" / "adapter_model.safetensors", "layers.1.mlp.up_proj")
    with pytest.raises(ModelUnavailableError, match="lacks 2 of its weights"):
        LanguageModel.load(tiny_model, adapter=tmp_path / "adapter")


def test_hub_kernels_are_never_loaded(model_directory):
    update_json(model_directory / "config.json", attn_implementation="some-publisher/some-kernel")
    network = LanguageModel.load(str(model_directory)).network
    assert (network.use_kernels, network.config._attn_implementation) == (False, "sdpa")
    for get_kernel in (transformers.integrations.hub_kernels.get_kernel, kernels.get_kernel):
        with pytest.raises(FileNotFoundError, match="downloaded code is not run"):
            get_kernel("some-publisher/some-kernel", version=1)


def test_mixture_of_experts_with_a_missing_weight_is_refused(model_directory):
    save_mixture_of_experts(model_directory)
    remove_weights(model_directory / "model.safetensors", "layers.1.block_sparse_moe.experts.0.w1")
    with pytest.raises(ModelUnavailableError, match="is incomplete"):
        LanguageModel.load(str(model_directory))


def test_model_with_no_tokenizer_or_an_invalid_configuration_is_refused(tmp_path):
    transformers.GPT2LMHeadModel(
        transformers.GPT2Config(vocab_size=256, n_embd=8, n_layer=1, n_head=2)
    ).save_pretrained(tmp_path / "model")
    update_json(tmp_path / "model" / "config.json", quantization_config=None)
    with pytest.raises(ModelUnavailableError, match="no tokenizer files"):
        LanguageModel.load(str(tmp_path / "model"))
    update_json(tmp_path / "model" / "config.json", n_layer="one")
    with pytest.raises(ModelUnavailableError, match=r"no config\.json that transformers can use"):
        LanguageModel.load(str(tmp_path / "model"))


def test_base_models_are_fetched_at_their_recorded_revisions(home, monkeypatch):
    requests = []

    def record_request(name, revision, **options):
        requests.append((name, revision))
        raise hub_errors.LocalEntryNotFoundError("offline")

    monkeypatch.setattr(hub, "snapshot_download", record_request)
    pool = ModelPool(home)
    shipped_report = json.loads((MODELS_DIRECTORY / "expert-135m" / "training.json").read_text())
    expert_directory = shutil.copytree(
        MODELS_DIRECTORY / "expert-135m", pool.experts_directory / "own", ignore=shutil.ignore_patterns("*.safetensors")
    )
    small_name = shipped_report["settings"]["model"]
    large_name = shipped_report["settings"]["large"]
    update_json(expert_directory / "training.json", revisions={small_name: "a" * 40})
    backbone = pool.find_calibration("steering-500m")[1].backbone
    for load_model, expected in [
        (
            lambda: pool.get_language_model("large", ModelChoice(), ignore_progress),
            (large_name, shipped_report["revisions"][large_name]),
        ),
        (
            lambda: pool.get_language_model("expert", ModelChoice(), ignore_progress),
            (small_name, shipped_report["revisions"][small_name]),
        ),
        (lambda: pool.get_language_model("naive", ModelChoice(expert="own"), ignore_progress), (small_name, "a" * 40)),
        (lambda: pool.get_video_model(None, ignore_progress), (backbone.name, backbone.revision)),
    ]:
        with pytest.raises(ModelUnavailableError, match="not on this computer"):
            load_model()
        assert requests[-1] == expected


def create_http_error(error_class, status):
    return error_class("", response=httpx2.Response(status, request=httpx2.Request("GET", "https://hub.invalid")))


@pytest.mark.parametrize(
    ("error", "expected"),
    [
        (create_http_error(hub_errors.RepositoryNotFoundError, 401), 'has no model "some/name". Check the spelling'),
        (create_http_error(hub_errors.GatedRepoError, 403), "is gated"),
        (create_http_error(hub_errors.HfHubHTTPError, 503), "Try again later"),
        (OSError(errno.ENOSPC, os.strerror(errno.ENOSPC)), "The disk filled up"),
        (RuntimeError(f"IO Error: {os.strerror(errno.ENOSPC)} (os error 28)"), "The disk filled up"),
        (httpx2.ConnectError("refused"), "Connect to the internet"),
    ],
)
def test_download_error_names_its_cause(home, monkeypatch, error, expected):
    def raise_error(name, **options):
        raise error

    monkeypatch.setattr(hub, "snapshot_download", raise_error)
    with pytest.raises(ModelUnavailableError, match=expected):
        ModelPool(home).get_language_model("large", ModelChoice(large="some/name"), ignore_progress)


def test_memory_estimate_equals_the_loaded_size_of_a_mixture_of_experts(model_directory):
    save_mixture_of_experts(model_directory)
    shutil.copy(model_directory / "model.safetensors", model_directory / "consolidated.safetensors")
    network = LanguageModel.load_frozen(str(model_directory)).network
    packed = [module.stored_weight for module in network.modules() if hasattr(module, "stored_weight")]
    expected = sum(weight.numel() * weight.element_size() for weight in (*network.parameters(), *packed))
    assert memory.estimate_weight_bytes(str(model_directory), scoring=True) == expected


def test_gpu_budget_excludes_memory_that_other_processes_hold(monkeypatch):
    monkeypatch.setattr(memory, "select_device", lambda: (torch.device("cuda"), torch.bfloat16))
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 1)
    monkeypatch.setattr(torch.cuda, "mem_get_info", lambda index: (10e9, 80e9))
    monkeypatch.setattr(torch.cuda, "memory_reserved", lambda index: 5e9)
    assert memory.get_budget_bytes() == pytest.approx(12e9)


@pytest.mark.parametrize(
    ("rope", "expected"),
    [
        ({"rope_type": "default"}, 4096),
        (
            {
                "rope_type": "longrope",
                "original_max_position_embeddings": 512,
                "short_factor": [1.0] * 64,
                "long_factor": [2.0] * 64,
            },
            512,
        ),
        ({"rope_type": "linear", "factor": 2.5}, 10240),
        ({"rope_type": "yarn", "factor": 4.0, "original_max_position_embeddings": 1024}, 4096),
    ],
)
def test_context_length_includes_rope_scaling(rope, expected):
    config = transformers.LlamaConfig(max_position_embeddings=4096, rope_parameters=rope | {"rope_theta": 1e4})
    assert get_context_length(config) == expected


def test_video_model_context_length_includes_rope_scaling(tiny_backbone, tmp_path):
    directory = shutil.copytree(tiny_backbone, tmp_path / "video")
    text_config = json.loads(Path(directory, "config.json").read_text())["text_config"]
    scaling = {"rope_type": "linear", "factor": 2.5, "rope_theta": 1e4}
    text_config |= {"max_position_embeddings": 40, "rope_parameters": scaling}
    update_json(directory / "config.json", text_config=text_config)
    model = VideoModel.load(str(directory))
    assert 40 < model.encode_question(model.empty_context, "x" * 70).context.position < 100
    with pytest.raises(RefusalError, match=r"the limit of .* is 100\."):
        model.encode_question(model.empty_context, "x" * 100)
