"""Gradient checkpointing for a frozen video model whose decoder writes to a key-value cache."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from typing import Any

from torch.utils.checkpoint import checkpoint
from transformers import GradientCheckpointingLayer

from tomdemo.backends.linears import override_forwards


@contextmanager
def recompute_activations(network: Any) -> Iterator[None]:
    """Recompute the vision blocks, and the decoder's MLPs and norms, in the backward pass instead of storing them.

    transformers' own checkpointing disables the cache. Decoder attention is excluded, since it would update it twice.
    """
    decoder_layers = set(network.get_decoder().layers)
    modules = [
        *(
            module
            for module in network.modules()
            if isinstance(module, GradientCheckpointingLayer) and module not in decoder_layers
        ),
        *(child for layer in decoder_layers for child in layer.children() if child is not layer.self_attn),
    ]
    with ExitStack() as overrides:
        for module in modules:
            forward = partial(checkpoint, module.forward, use_reentrant=False, preserve_rng_state=False)
            overrides.enter_context(override_forwards({module: forward}))
        yield
