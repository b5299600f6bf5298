"""Load a checkpoint onto the selected device. No pickle, model code or Hub kernel is run."""

import os
from pathlib import Path
from typing import Any, NoReturn

import kernels
import torch
import transformers
from huggingface_hub.errors import StrictDataclassError
from safetensors import SafetensorError
from transformers.integrations import hub_kernels

from tomdemo.backends.devices import select_device
from tomdemo.errors import ModelUnavailableError

transformers.logging.set_verbosity_error()
transformers.logging.disable_progress_bar()


def _refuse_hub_kernel(repository: str, **options: object) -> NoReturn:
    raise FileNotFoundError(f"it needs the Hub kernel {repository}, and downloaded code is not run")


# Quantizers and some architectures download kernels through these, even with `use_kernels=False`.
kernels.get_kernel = _refuse_hub_kernel
hub_kernels.get_kernel_hub = _refuse_hub_kernel  # type: ignore[attr-defined]


def load_config(directory: Path, name: str) -> Any:
    try:
        return transformers.AutoConfig.from_pretrained(directory, trust_remote_code=False, attn_implementation=None)
    except (OSError, ValueError, StrictDataclassError) as error:
        raise ModelUnavailableError(f"{name} has no config.json that transformers can use: {error}") from error


def load_checkpoint(
    auto_class: Any, directory: Path, name: str, dtype: torch.dtype | None, **config_changes: object
) -> Any:
    """Load the network in `directory`. With several GPUs its layers are spread over them."""
    device, default_dtype = select_device()
    if device.type == "cpu":  # Otherwise a masked pass copies the cache for each query head. CUDA's kernels need that.
        os.environ.setdefault("TRANSFORMERS_SDPA_FORCE_GQA", "1")
    config = load_config(directory, name)
    config.update(config_changes)
    if (getattr(config, "quantization_config", None) or {}).get("quant_method") == "mxfp4":
        config.quantization_config["dequantize"] = True  # Computing in MXFP4 needs a Hub kernel.
    try:
        network, loading_info = auto_class.from_pretrained(
            directory,
            config=config,
            dtype=dtype or default_dtype,
            device_map="auto" if device.type == "cuda" and torch.cuda.device_count() > 1 else device,
            use_safetensors=True,
            trust_remote_code=False,
            use_kernels=False,
            ignore_mismatched_sizes=True,
            output_loading_info=True,
        )
    except (SafetensorError, ImportError) as error:
        raise ModelUnavailableError(f"The weights of {name} could not be loaded: {error}") from error
    except RuntimeError as error:
        if "conversion of the weights" not in str(error):  # transformers has no exception class for this.
            raise
        raise ModelUnavailableError(
            f"The checkpoint of {name} is incomplete: its experts' weights have inconsistent shapes."
        ) from error
    # transformers initialises these at random.
    if invalid_keys := {*loading_info["missing_keys"], *(key for key, *_ in loading_info["mismatched_keys"])}:
        raise ModelUnavailableError(
            f"The checkpoint of {name} is incomplete: {len(invalid_keys)} of its weights are missing or have the "
            f"wrong shape, such as {min(invalid_keys)}."
        )
    return network
