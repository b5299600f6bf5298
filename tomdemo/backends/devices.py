"""Select the device that models run on, and their precision."""

from functools import cache
from typing import Any

import torch

from tomdemo.records.base import ModelInfo


@cache
def select_device() -> tuple[torch.device, torch.dtype]:
    """Return the device, with bf16 if supported and else fp32. fp16 can overflow with bf16-trained weights."""
    if torch.cuda.is_available():
        device_type = "cuda"
        has_bf16 = torch.cuda.is_bf16_supported(including_emulation=False)
    elif torch.backends.mps.is_available():
        device_type = "mps"
        has_bf16 = torch.backends.mps.is_macos_or_newer(14, 0)
    else:
        capabilities = torch.cpu.get_capabilities()
        device_type = "cpu"
        has_bf16 = bool(capabilities.get("avx512_bf16") or capabilities.get("amx_bf16"))
    return torch.device(device_type), torch.bfloat16 if has_bf16 else torch.float32


def select_scoring_dtype() -> torch.dtype:
    """Return the storage dtype of the planner's linear layers. On a CPU it is bf16, whatever the compute dtype."""
    device, dtype = select_device()
    return torch.bfloat16 if device.type == "cpu" else dtype


def describe_model(role: str, name: str, revision: str, network: Any) -> ModelInfo:
    dtype = str(network.dtype).removeprefix("torch.")
    return ModelInfo(role=role, name=name, revision=revision, device=network.device.type, dtype=dtype)


def build_additive_mask(is_visible: torch.Tensor, dtype: torch.dtype) -> torch.Tensor:
    """Convert booleans [query, key] to the four-dimensional mask that transformers passes through unchanged."""
    return torch.zeros_like(is_visible, dtype=dtype).masked_fill_(~is_visible, torch.finfo(dtype).min)[None, None]
