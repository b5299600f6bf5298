"""Load and save a text model, with or without a LoRA adapter."""

import hashlib
from pathlib import Path
from typing import Any

import torch
from peft import PeftConfig, PeftModel
from safetensors import SafetensorError, safe_open
from transformers import AutoTokenizer

from tomdemo.backends.devices import describe_model
from tomdemo.backends.hub import fetch_model
from tomdemo.backends.loading import load_checkpoint
from tomdemo.errors import ModelUnavailableError
from tomdemo.progress import ModelLoadMessage, Progress
from tomdemo.records.base import ModelInfo


def load_network(
    auto_class: Any,
    role: str,
    name: str,
    progress: Progress,
    dtype: torch.dtype | None,
    adapter: Path | None,
    revision: str | None,
) -> tuple[Any, Any, ModelInfo]:
    """Return the network, its tokenizer and its description.

    `adapter` is merged into the weights, which scores a third faster than an unmerged adapter.
    """
    directory, revision = fetch_model(name, progress, revision)
    progress(ModelLoadMessage(f"Loading {name}"))
    try:
        if adapter:
            _check_adapter(adapter, directory, name)
        network = load_checkpoint(auto_class, directory, name, dtype)
        info = describe_model(role, name, revision, network)
        if adapter:
            digest = hashlib.sha256((adapter / "adapter_model.safetensors").read_bytes()).hexdigest()[:12]
            info = info.model_copy(update={"adapter": adapter.name, "adapter_digest": digest})
            # Flan-T5's configuration says that its embeddings are tied when they are not, and peft would warn of it.
            network.config.tie_word_embeddings = (
                network.get_input_embeddings().weight is network.get_output_embeddings().weight
            )
            network = _merge_adapter(network, adapter)
        tokenizer = AutoTokenizer.from_pretrained(directory, trust_remote_code=False)
        if len(tokenizer) <= len(tokenizer.added_tokens_decoder) + 1:  # transformers builds one with no vocabulary.
            raise ModelUnavailableError(f"{name} has no tokenizer files.")
        return network, tokenizer, info
    except (OSError, ValueError) as error:
        raise ModelUnavailableError(f"{name} could not be loaded as a {role} model: {error}") from error


def _merge_adapter(network: Any, adapter: Path) -> Any:
    peft_model = PeftModel(network, PeftConfig.from_pretrained(str(adapter)))
    # peft leaves a missing weight at its initial value.
    if missing_keys := peft_model.load_adapter(str(adapter), "default").missing_keys:
        raise ModelUnavailableError(
            f"The adapter {adapter.name} lacks {len(missing_keys)} of its weights, such as {min(missing_keys)}."
        )
    return peft_model.merge_and_unload()


def _check_adapter(adapter: Path, directory: Path, name: str) -> None:
    base_shapes = {key: shape for path in directory.glob("*.safetensors") for key, shape in _read_shapes(path).items()}
    for key, shape in _read_shapes(adapter / "adapter_model.safetensors").items():
        layer, _, lora_suffix = key.removeprefix("base_model.model.").rpartition(".lora_")
        # Some checkpoints omit the outermost module name, or store a layer's weights transposed.
        weight_shape = base_shapes.get(f"{layer}.weight") or base_shapes.get(f"{layer.partition('.')[2]}.weight") or []
        feature_axis = 1 if lora_suffix.startswith("A") else 0  # A is [rank, input], and B is [output, rank].
        if lora_suffix and shape[feature_axis] not in weight_shape:
            raise ModelUnavailableError(
                f"The adapter {adapter.name} is incompatible with {name}: the shape of {layer} differs."
            )


def _read_shapes(path: Path) -> dict[str, list[int]]:
    try:
        with safe_open(path, "pt") as file:
            return {key: file.get_slice(key).get_shape() for key in file.keys()}  # noqa: SIM118
    except (SafetensorError, OSError) as error:
        raise ModelUnavailableError(f"{path.name} in {path.parent.name} is missing or damaged ({error}).") from None


def save_network(network: Any, tokenizer: Any, base_name: str, directory: Path) -> None:
    """Save only the adapter, in bf16, if `network` has one. Otherwise save the network and the tokenizer."""
    if isinstance(network, PeftModel):
        network.peft_config["default"].base_model_name_or_path = base_name
        bf16_weights = {name: weight.bfloat16() for name, weight in network.state_dict().items()}
        network.save_pretrained(str(directory), save_embedding_layers=False, state_dict=bf16_weights)
    else:
        network.save_pretrained(directory)
        tokenizer.save_pretrained(directory)
