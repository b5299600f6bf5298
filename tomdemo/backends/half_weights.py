"""Linear layers for an x86 CPU with no bf16. FBGEMM reads packed fp16 weights and computes in fp32.

That halves the time of a one-token pass, and saves about a quarter of a 60-token one. fp16 holds a bf16 weight to
within 3e-8. Packing takes about 15 s of CPU time for each billion weights, and has no gradient.
"""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager
from functools import partial
from typing import Any

import torch
from torch import Tensor, nn

from tomdemo.backends.devices import select_device
from tomdemo.backends.linears import UpcastLinear, copy_parameters, find_packable_layers, override_forwards

BREAK_EVEN_PASS_COUNT = 16
"""The time that packing saves in this many typical passes is about the time that it takes."""
MAX_COPIED_WEIGHT_COUNT = 10**9
"""`HalfWeightCopy` does not copy a decoder with more weights than this."""


class _HalfLinear(nn.Module):
    weight = None  # T5 reads this attribute for its dtype.

    def __init__(self, layer: Any) -> None:
        super().__init__()
        weight = layer.stored_weight if isinstance(layer, UpcastLinear) else layer.weight.detach()
        bias = None if layer.bias is None else layer.bias.detach().clone()
        self._weight = torch.ops.quantized.linear_prepack_fp16(weight.float(), bias)

    def forward(self, hidden: Tensor) -> Tensor:
        result: Tensor = torch.ops.quantized.linear_dynamic_fp16(hidden, self._weight)
        return result


def has_half_kernel() -> bool:
    return select_device() == (torch.device("cpu"), torch.float32) and torch.backends.quantized.engine == "x86"


def pack_half_weights(network: Any) -> None:
    """Replace the fp32 linear layers of `network`, and those that `pack_weights` has left in bf16."""
    plain_slots = [(parent, name) for parent, name, _ in find_packable_layers(network)]
    slots = plain_slots + [
        (parent, name)
        for parent in network.modules()
        for name, layer in parent.named_children()
        if isinstance(layer, UpcastLinear)
    ]
    for (parent, name), packed_layer in zip(slots, _pack_layers([getattr(*slot) for slot in slots]), strict=True):
        setattr(parent, name, packed_layer)
    if plain_slots:
        copy_parameters(network, torch.float32)


class DeferredPacking:
    """Calls `pack_half_weights` on request or at the break-even pass, so that a one-off answer does not wait for it."""

    def __init__(self, network: Any) -> None:
        self._network = network
        self._is_pending = has_half_kernel()
        self._pass_count = 0

    def count_pass(self) -> None:
        self._pass_count += 1
        if self._pass_count > BREAK_EVEN_PASS_COUNT:
            self.pack_weights()

    def pack_weights(self) -> None:
        if self._is_pending:
            pack_half_weights(self._network)
            self._is_pending = False


class HalfWeightCopy:
    """A packed copy of an fp32 decoder's linear layers. The decoder keeps its own weights, for gradients.

    Only weights that were trained in bf16 are copied, so the results do not change.
    """

    def __init__(self, decoder: Any) -> None:
        layers = [
            layer
            for layer in (list_copyable_layers(decoder) if decoder.dtype == torch.float32 else ())
            if torch.equal(layer.weight[:4], layer.weight[:4].bfloat16().float())
        ]
        self._forwards = {
            layer: partial(self._select_forward, layer, packed_layer)
            for layer, packed_layer in zip(layers, _pack_layers(layers), strict=True)
        }

    def enable(self) -> AbstractContextManager[None]:
        """Use the copy for each input that needs no gradient."""
        return override_forwards(self._forwards)

    @staticmethod
    def _select_forward(layer: nn.Linear, packed_layer: _HalfLinear, hidden: Tensor) -> Tensor:
        return nn.Linear.forward(layer, hidden) if hidden.requires_grad else packed_layer.forward(hidden)


def list_copyable_layers(decoder: nn.Module) -> list[nn.Linear]:
    """Return the layers that `HalfWeightCopy` may copy on this device, at two bytes a weight."""
    layers = [layer for layer in decoder.modules() if type(layer) is nn.Linear]
    is_small = sum(layer.weight.numel() for layer in layers) <= MAX_COPIED_WEIGHT_COUNT
    return layers if is_small and has_half_kernel() else []


def _pack_layers(layers: Sequence[nn.Module]) -> list[_HalfLinear]:
    """FBGEMM packs a matrix on one thread."""
    with ThreadPoolExecutor(torch.get_num_threads()) as executor:
        return list(executor.map(_HalfLinear, layers))
