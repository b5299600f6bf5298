"""The memory that a model needs and the memory available, known before any weight is downloaded or loaded."""

import gc
from contextlib import suppress
from pathlib import Path

import psutil
import torch
from transformers import (
    AutoModel,
    AutoModelForCausalLM,
    AutoModelForImageTextToText,
    AutoModelForSeq2SeqLM,
    AutoModelForSpeechSeq2Seq,
    AutoModelForVideoClassification,
)

from tomdemo.backends.devices import select_device, select_scoring_dtype
from tomdemo.backends.half_weights import list_copyable_layers
from tomdemo.backends.hub import fetch_config
from tomdemo.backends.int8_weights import list_quantisable_layers
from tomdemo.backends.linears import find_packable_layers
from tomdemo.backends.loading import load_config
from tomdemo.backends.video_inputs import VIDEO_ARCHITECTURES
from tomdemo.errors import ModelUnavailableError
from tomdemo.progress import ignore_progress
from tomdemo.settings import read_memory_budget_gigabytes

WEIGHTS_FRACTION = 0.8
"""The fraction of the available memory that weights may take. The rest is for activations."""


def get_available_bytes() -> float:
    """Return the free CUDA memory plus this process's reserved memory, or else the machine's or container's RAM."""
    if select_device()[0].type == "cuda":
        indices = range(torch.cuda.device_count())
        return sum(torch.cuda.mem_get_info(index)[0] + torch.cuda.memory_reserved(index) for index in indices)
    total_bytes = float(psutil.virtual_memory().total)
    with suppress(OSError, ValueError):  # The file reads "max" in a container with no limit.
        total_bytes = min(total_bytes, float(Path("/sys/fs/cgroup/memory.max").read_text()))
    return total_bytes


def get_budget_bytes() -> float:
    """Return the limit on the total bytes of loaded weights."""
    if (gigabytes := read_memory_budget_gigabytes()) is not None:
        return gigabytes * 1e9
    return WEIGHTS_FRACTION * get_available_bytes()


def estimate_weight_bytes(name: str, scoring: bool = False, revision: str | None = None) -> int:
    """Return the bytes of a model's loaded weights, counted on a meta-device instance of its `config.json`.

    With `scoring`, linear layers take the scoring dtype. Embeddings and fused experts always take the compute dtype.
    """
    config = load_config(fetch_config(name, ignore_progress, revision), name)
    if config.model_type in VIDEO_ARCHITECTURES:
        auto_class: type = AutoModelForImageTextToText
    elif config.model_type == "whisper":
        auto_class = AutoModelForSpeechSeq2Seq
    elif config.model_type == "vjepa2":
        auto_class = AutoModelForVideoClassification
    elif config.model_type == "siglip":
        auto_class = AutoModel
    else:
        auto_class = AutoModelForSeq2SeqLM if config.is_encoder_decoder else AutoModelForCausalLM
    try:
        with torch.device("meta"):
            network = auto_class.from_config(config, trust_remote_code=False)  # type: ignore[attr-defined]
    except ValueError as error:
        raise ModelUnavailableError(f"{name} is a {config.model_type} model, which is not supported.") from error
    packed_count = sum(layer.weight.numel() for _, _, layer in find_packable_layers(network)) if scoring else 0
    other_count: int = network.num_parameters() - packed_count
    copied_layers = list_copyable_layers(network.get_decoder()) if config.model_type in VIDEO_ARCHITECTURES else []
    return (
        packed_count * select_scoring_dtype().itemsize
        + other_count * select_device()[1].itemsize
        + sum(layer.weight.numel() for layer in copied_layers) * torch.float16.itemsize
        + sum(layer.weight.numel() for layer in list_quantisable_layers(network)) * torch.int8.itemsize
    )


def release_memory() -> None:
    gc.collect()
    torch.cuda.empty_cache()
