"""The sequence lengths that a decoder's configuration allows."""

import math
from typing import Any

from tomdemo.errors import RefusalError


def get_context_length(config: Any) -> float:
    """Return the position count. Linear, dynamic and YaRN RoPE scaling extend `max_position_embeddings`."""
    length: float = getattr(config, "max_position_embeddings", None) or math.inf
    rope = getattr(config, "rope_parameters", None) or {}
    if rope.get("rope_type") == "longrope":  # Past this length every position's frequencies change, in all branches.
        return float(rope.get("original_max_position_embeddings", length))
    if rope.get("rope_type") in ("linear", "dynamic", "yarn"):
        return max(length, float(rope.get("original_max_position_embeddings", length) * (rope.get("factor") or 1)))
    return length


def get_attention_window(config: Any) -> float:
    """Return the length of the longest sequence in which every layer attends to every earlier token."""
    if set(getattr(config, "layer_types", None) or ()) == {"full_attention"}:
        return math.inf
    sizes = (getattr(config, key, None) for key in ("sliding_window", "attention_chunk_size", "window_size"))
    return min((size for size in sizes if isinstance(size, int) and size > 0), default=math.inf)


def check_token_count(token_count: int, limit: float, model_name: str) -> None:
    if token_count > limit:
        raise RefusalError(
            f"The prompt is too long: it has {token_count:,} tokens, and the limit of {model_name} is {limit:,.0f}."
        )
