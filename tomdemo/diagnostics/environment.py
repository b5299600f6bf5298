"""Describe the machine, the libraries and the cached models. No path or user name is included."""

import platform
from collections.abc import Iterable
from importlib.metadata import version

import torch

from tomdemo import RELEASE
from tomdemo.backends.devices import select_device
from tomdemo.backends.hub import is_model_cached
from tomdemo.backends.memory import get_available_bytes, get_budget_bytes
from tomdemo.records.diagnostics import Environment


def describe_environment(model_names: Iterable[str]) -> Environment:
    """`model_names` are Hugging Face names."""
    device, dtype = select_device()
    device_name = device.type
    if device.type == "cuda":
        device_name = ", ".join(torch.cuda.get_device_name(index) for index in range(torch.cuda.device_count()))
    return Environment(
        platform=platform.platform(),
        versions={
            "tomdemo": RELEASE,
            "python": platform.python_version(),
            "torch": torch.__version__,
            **{package: version(package) for package in ("transformers", "peft")},
        },
        device=device_name,
        dtype=str(dtype).removeprefix("torch."),
        thread_count=torch.get_num_threads(),
        available_gigabytes=get_available_bytes() / 1e9,
        budget_gigabytes=get_budget_bytes() / 1e9,
        cached_models={name: is_model_cached(name) for name in model_names},
    )
