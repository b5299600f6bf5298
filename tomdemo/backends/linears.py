"""Change how a network's linear layers store their weights or compute."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from functools import partial
from typing import Any

import torch
from torch import Tensor, nn

from tomdemo.backends.devices import select_device

TYPICAL_TOKEN_COUNT = 64


@contextmanager
def override_forwards(forwards: Mapping[Any, Callable[..., Tensor]]) -> Iterator[None]:
    """Replace the `forward` of each module that is a key of `forwards`."""
    original_forwards = {module: module.forward for module in forwards}
    for module, forward in forwards.items():
        module.forward = forward
    try:
        yield
    finally:
        for module, forward in original_forwards.items():
            module.forward = forward


@contextmanager
def restrict_vocabulary(network: Any, token_ids: Tensor) -> Iterator[None]:
    """Compute logits for `token_ids` only. Any scaling that the model then applies still happens."""
    head = network.get_output_embeddings()
    rows = token_ids.to(head.weight.device)
    bias = None if head.bias is None else head.bias[rows]
    with override_forwards(
        {head: lambda hidden: nn.functional.linear(hidden.to(rows.device), head.weight[rows], bias)}
    ):
        yield


@contextmanager
def compute_in_float32(module: nn.Module) -> Iterator[None]:
    """Run the linear layers of `module` in fp32, converting each weight only while it is used."""

    def forward(layer: nn.Linear, hidden: Tensor) -> Tensor:
        bias = None if layer.bias is None else layer.bias.float()
        return nn.functional.linear(hidden.to(layer.weight.device), layer.weight.float(), bias)

    layers = (layer for layer in module.modules() if isinstance(layer, nn.Linear))
    with override_forwards({layer: partial(forward, layer) for layer in layers}):
        yield


class _PackedLinear(nn.Module):
    """The operators are the ones that torch's own compiler emits for frozen weights on a CPU."""

    weight = None  # T5 reads this attribute for its dtype.

    def __init__(self, layer: nn.Linear) -> None:
        super().__init__()
        self.stored_weight = torch.ops.mkldnn._reorder_linear_weight(layer.weight.detach(), TYPICAL_TOKEN_COUNT)
        self._bias = None if layer.bias is None else layer.bias.detach().clone()

    def forward(self, hidden: Tensor) -> Tensor:
        result: Tensor = torch.ops.mkldnn._linear_pointwise(hidden, self.stored_weight, self._bias, "none", [], "")
        return result


class UpcastLinear(nn.Module):
    """The weight is stored in bf16, and is fp32 only while it is used."""

    weight = None

    def __init__(self, layer: nn.Linear) -> None:
        super().__init__()
        self.stored_weight = layer.weight.detach()
        self.bias = layer.bias

    def forward(self, hidden: Tensor) -> Tensor:
        return nn.functional.linear(hidden, self.stored_weight.float(), self.bias)


def find_packable_layers(network: Any) -> Iterator[tuple[nn.Module, str, nn.Linear]]:
    """Yield (parent, attribute name, layer). Layers whose `weight` is read directly are excluded.

    Those are the output head, by `restrict_vocabulary`, the `dt_proj` of Mamba layers, and all of RWKV's.
    """
    if network.config.model_type == "rwkv":
        return
    head = network.get_output_embeddings()
    for parent in [module for module in network.modules() if type(module) is not nn.Linear]:
        for name, layer in parent.named_children():
            if type(layer) is nn.Linear and layer is not head and name != "dt_proj":
                yield parent, name, layer


def pack_weights(network: Any) -> None:
    """Convert weights once to oneDNN's layout. A CPU with no bf16 stores bf16 weights and computes in fp32."""
    if network.device.type != "cpu":
        return
    is_native = network.dtype == select_device()[1] and torch.backends.mkldnn.is_available()
    dtype = network.dtype if is_native else torch.float32
    linear_class: Callable[[nn.Linear], nn.Module] = _PackedLinear if is_native else UpcastLinear
    for parent, name, layer in find_packable_layers(network):
        setattr(parent, name, linear_class(layer))
    copy_parameters(network, dtype)


def copy_parameters(network: Any, dtype: torch.dtype) -> None:
    """Copy the parameters that were not packed, since any view of the weights file keeps all of it mapped."""
    for weight in network.parameters():
        weight.data = weight.data.to(dtype, copy=True)
