"""Hooks on a decoder's attention heads. Each is removed when its `with` block exits, even on an exception."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from typing import Any

import torch
from torch import Tensor

HeadEdit = Callable[[int, Tensor], Tensor]
"""Maps a layer index and its head outputs [token, head, size], before the output projection, to new outputs."""


@contextmanager
def edit_heads(decoder: Any, edit: HeadEdit | None) -> Iterator[None]:
    """Apply `edit` at every layer.

    A head is a query head. Under grouped-query attention several share their keys, but each has its own slice.
    """

    def apply_edit(layer_index: int, _: Any, inputs: tuple[Tensor]) -> Tensor:
        assert edit is not None
        heads = inputs[0][0].unflatten(-1, (decoder.config.num_attention_heads, -1))
        return edit(layer_index, heads).to(heads.dtype).flatten(-2)[None]

    with ExitStack() as hooks:
        for index, layer in enumerate(decoder.layers if edit else ()):
            hooks.enter_context(layer.self_attn.o_proj.register_forward_pre_hook(partial(apply_edit, index)))
        yield


def create_recording_edit(recorded_heads: list[Tensor]) -> HeadEdit:
    """Return an identity edit that appends each layer's head outputs to `recorded_heads`."""

    def record_heads(_: int, heads: Tensor) -> Tensor:
        recorded_heads.append(heads)
        return heads

    return record_heads


@contextmanager
def replicate_token(decoder: Any, copy_count: int, mask: Tensor) -> Iterator[None]:
    """In a pass over one token, add `copy_count` more copies of it at each layer.

    A copy that is first edited at some layer equals the original until then, so this halves the work. The copies
    are in fp32. `mask` is the last layer's, and each earlier layer uses its top-left block.
    """
    cached_count = mask.shape[3] - mask.shape[2]

    def append_copies(_: Any, inputs: tuple[Tensor], kwargs: dict[str, Any]) -> tuple[tuple[Tensor], dict[str, Any]]:
        hidden = torch.cat([inputs[0], inputs[0][:, :1].expand(-1, copy_count, -1)], dim=1).float()
        token_count = hidden.shape[1]
        layer_mask = mask[:, :, :token_count, : cached_count + token_count].contiguous()
        return (hidden,), kwargs | {"attention_mask": layer_mask}

    with ExitStack() as hooks:
        for layer in decoder.layers:
            hooks.enter_context(layer.register_forward_pre_hook(append_copies, with_kwargs=True))
        yield


@contextmanager
def record_attention(decoder: Any, recorded_weights: list[Tensor]) -> Iterator[None]:
    """Append each layer's attention weights [head, key] for the first token. Only eager attention computes them."""

    def record_weights(module: Any, inputs: Any, outputs: tuple[Tensor, Tensor]) -> None:
        recorded_weights.append(outputs[1][0, :, 0])

    with ExitStack() as hooks:
        hooks.callback(decoder.set_attn_implementation, decoder.config._attn_implementation)
        decoder.set_attn_implementation("eager")
        for layer in decoder.layers:
            hooks.enter_context(layer.self_attn.register_forward_hook(record_weights))
        yield
