"""int8 linear layers, for encoding frames on an x86 CPU with no bf16. They take about 60% of fp32's time.

A few input channels are far larger than the rest, which makes plain int8 lossy. So inputs and weights are both
multiplied by a block-diagonal Hadamard matrix, which is orthogonal and spreads each such channel over its block
(QuaRot; Ashkboos et al., 2024). Each token and each output channel has its own scale, so a token's result does not
depend on the rest of its batch. No calibration data is needed.
"""

from collections.abc import Callable
from contextlib import AbstractContextManager
from functools import partial
from typing import Any

import torch
from scipy.linalg import hadamard
from torch import Tensor, nn

from tomdemo.backends.half_weights import MAX_COPIED_WEIGHT_COUNT, has_half_kernel
from tomdemo.backends.linears import override_forwards

BLOCK_SIZE = 32
MIN_INPUT_SIZE = 512
"""A layer with fewer inputs gains less time than its quantisation takes."""
MAX_INPUT_LEVEL = 127
MAX_WEIGHT_LEVEL = 63
"""Without VNNI, oneDNN adds pairs of products in 16 bits, which saturate if weights have more than 7 bits."""
SINK_TOKEN_COUNT = 4
"""Every later token attends strongly to the decoder's first tokens, so those are not quantised."""
_ZERO_POINT = 128
_ROTATION = torch.from_numpy(hadamard(BLOCK_SIZE) / BLOCK_SIZE**0.5).float()


class Int8Linear:
    """The operators are the ones that torch's own compiler emits for quantised layers on a CPU. It has no gradient."""

    def __init__(self, layer: nn.Linear) -> None:
        weight, scales = _rotate_and_scale(layer.weight.detach(), MAX_WEIGHT_LEVEL)
        self._weight = torch.ops.onednn.qlinear_prepack(weight.div_(scales).round_().char(), None)
        self._scales = scales[:, 0]
        self._zero_points = torch.zeros(layer.out_features, dtype=torch.long)
        self._bias = torch.zeros(layer.out_features) if layer.bias is None else layer.bias.detach()

    def __call__(self, hidden: Tensor) -> Tensor:
        rows, scales = _rotate_and_scale(hidden, MAX_INPUT_LEVEL)
        levels = rows.div_(scales).add_(_ZERO_POINT + 0.5).short().byte()  # A direct cast to uint8 is not vectorised.
        output = torch.ops.onednn.qlinear_pointwise(
            levels, 1.0, _ZERO_POINT, self._weight, self._scales, self._zero_points, None,
            1.0, 0, torch.float32, "none", [], "",
        )  # fmt: skip
        return torch.addcmul(self._bias, output, scales, out=output).view(*hidden.shape[:-1], -1)


class Int8WeightCopy:
    """An int8 copy of a video model's `list_quantisable_layers`. The model keeps its own weights."""

    def __init__(self, network: Any) -> None:
        self._layers = {layer: Int8Linear(layer) for layer in list_quantisable_layers(network)}
        self._decoder_modules = set(network.get_decoder().modules())
        self._activations = [layer.mlp.activation_fn for layer in network.model.vision_model.encoder.layers]

    def enable(self) -> AbstractContextManager[None]:
        """Use the copy for a pass from the start of a chat. Sink tokens use each layer's current `forward`."""
        forwards: dict[nn.Module, Callable[[Tensor], Tensor]] = {
            layer: partial(_run_decoder_layer, layer.forward, copy) if layer in self._decoder_modules else copy
            for layer, copy in self._layers.items()
        }
        # torch's exact GELU is three times as fast as the tanh form that the tower has, and is within 5e-4 of it.
        return override_forwards(forwards | dict.fromkeys(self._activations, nn.functional.gelu))


def list_quantisable_layers(network: Any) -> list[nn.Linear]:
    """Return the layers of a video model that encode frames in int8 on this device. Each copy takes a byte a weight.

    Only SmolVLM2's error has been measured, so other architectures have none.
    """
    is_supported = network.config.model_type == "smolvlm" and network.num_parameters() <= MAX_COPIED_WEIGHT_COUNT
    return [
        layer
        for layer in (network.model.modules() if is_supported and has_half_kernel() else ())
        if type(layer) is nn.Linear and layer.in_features >= MIN_INPUT_SIZE and layer.in_features % BLOCK_SIZE == 0
    ]


def _run_decoder_layer(float_forward: Callable[[Tensor], Tensor], copy: Int8Linear, hidden: Tensor) -> Tensor:
    output = copy(hidden)
    output[:, :SINK_TOKEN_COUNT] = float_forward(hidden[:, :SINK_TOKEN_COUNT])
    return output


def _rotate_and_scale(values: Tensor, max_level: int) -> tuple[Tensor, Tensor]:
    """Return the rotated rows [row, size] of `values`, and the scales [row, 1] that map each onto ±`max_level`."""
    rows = (values.reshape(-1, BLOCK_SIZE) @ _ROTATION).view(-1, values.shape[-1])
    magnitudes = torch.maximum(rows.amax(1, keepdim=True), -rows.amin(1, keepdim=True))
    return rows, magnitudes.clamp_(min=1e-12) / max_level
