"""Compute a token tree's logits with a frozen Llama-style decoder on a CPU, feeding only the nodes that are new.

A node's keys and values depend only on the tokens from the root to it, so they are cached under that path. A later
tree, such as an edit's, then feeds only the nodes from where it differs. The last layer runs in full on forks only.
"""

from collections.abc import Sequence
from hashlib import blake2b
from typing import Any

import torch
from cachetools import LRUCache
from torch import Tensor
from torch.nn import functional

from tomdemo.backends.devices import build_additive_mask
from tomdemo.backends.parallel import claim_idle_threads
from tomdemo.backends.token_tree import TokenTree

LLAMA_MODEL_TYPES = ("llama", "mistral", "qwen2")
"""The architectures whose layers `LlamaScorer` implements."""
MAX_CACHE_BYTES = 64 * 2**20
"""For each model. This is about 800 tokens of SmolLM2-360M in fp32."""


class LlamaScorer:
    def __init__(self, network: Any) -> None:
        self._decoder = network.model
        self._head = network.lm_head
        self._head_size: int = self._decoder.layers[0].self_attn.head_dim
        self._cache: LRUCache[tuple[str, bytes], Tensor] = LRUCache(MAX_CACHE_BYTES, lambda tensor: tensor.nbytes)
        """Under a path's digest: "states" [layer, key or value, head, size], and a fork's final "output" [size]."""

    @torch.inference_mode()
    def compute_logits(self, tree: TokenTree) -> Tensor:
        """Return logits [fork, column]."""
        paths = [blake2b(tree.tokens.numpy()[row]).digest() for row in tree.ancestor_mask.numpy()]
        fork_nodes = tree.fork_nodes.tolist()
        outputs = self._get_cached("output", paths, fork_nodes)
        if new_forks := sorted(set(fork_nodes) - outputs.keys()):
            required_nodes = tree.ancestor_mask[new_forks].any(0).nonzero()[:, 0].tolist()
            inner_nodes = sorted(set(required_nodes) - set(new_forks))
            states = self._get_cached("states", paths, inner_nodes)
            new_nodes = [node for node in inner_nodes if node not in states] + new_forks
            new_states, new_outputs = self._run_layers(tree, states, new_nodes, len(new_forks))
            outputs |= zip(new_forks, new_outputs, strict=True)
            # The deepest nodes are inserted first, so that they are evicted first.
            for index in sorted(range(len(new_nodes)), key=new_nodes.__getitem__, reverse=True):
                self._cache["states", paths[new_nodes[index]]] = new_states[:, :, index].clone()
            self._cache.update({("output", paths[node]): outputs[node].clone() for node in new_forks})
        weight = self._head.weight if tree.vocabulary is None else self._head.weight[tree.vocabulary]
        return functional.linear(torch.stack([outputs[node] for node in fork_nodes]), weight)

    def clear_cache(self) -> None:
        self._cache.clear()

    def _get_cached(self, kind: str, paths: Sequence[bytes], nodes: Sequence[int]) -> dict[int, Tensor]:
        return {node: self._cache[kind, paths[node]] for node in nodes if (kind, paths[node]) in self._cache}

    def _run_layers(
        self, tree: TokenTree, cached_states: dict[int, Tensor], nodes: list[int], fork_count: int
    ) -> tuple[Tensor, Tensor]:
        """Return the states [layer, key or value, node, head, size] of `nodes`, and the outputs of the last ones."""
        decoder = self._decoder
        hidden = decoder.embed_tokens(tree.tokens[nodes])
        cos, sin = (values[0, :, None] for values in decoder.rotary_emb(hidden, tree.positions[None, nodes]))
        half_size = self._head_size // 2
        sin = torch.cat([-sin[..., :half_size], sin[..., half_size:]], -1)
        mask = build_additive_mask(tree.ancestor_mask[nodes][:, [*cached_states, *nodes]], hidden.dtype)
        cached_count = len(cached_states)
        states = hidden.new_empty(
            len(decoder.layers), 2, mask.shape[3], decoder.config.num_key_value_heads, self._head_size
        )
        if cached_states:
            states[:, :, :cached_count] = torch.stack(list(cached_states.values()), 2)

        def project(linear: Any, inputs: Tensor) -> Tensor:
            heads: Tensor = linear.forward(inputs).view(len(inputs), -1, self._head_size)
            return heads

        def rotate(heads: Tensor) -> Tensor:
            return torch.addcmul(heads * cos, heads.roll(half_size, -1), sin)

        for layer, (keys, values) in zip(decoder.layers, states, strict=True):
            claim_idle_threads()
            attention = layer.self_attn
            inputs = _normalise(layer.input_layernorm, hidden)
            keys[cached_count:] = rotate(project(attention.k_proj, inputs))
            values[cached_count:] = project(attention.v_proj, inputs)
            if layer is decoder.layers[-1]:
                hidden, inputs, cos, sin = (rows[-fork_count:] for rows in (hidden, inputs, cos, sin))
                mask = mask[:, :, -fork_count:]
            queries = rotate(project(attention.q_proj, inputs))
            queries, keys, values = (rows.transpose(0, 1)[None] for rows in (queries, keys, values))
            heads = functional.scaled_dot_product_attention(queries, keys, values, mask, enable_gqa=True)
            hidden += attention.o_proj.forward(heads[0].transpose(0, 1).flatten(1))
            inputs = _normalise(layer.post_attention_layernorm, hidden)
            mlp = layer.mlp
            hidden += mlp.down_proj.forward(mlp.act_fn(mlp.gate_proj.forward(inputs)).mul_(mlp.up_proj.forward(inputs)))
        return states[:, :, cached_count:], _normalise(decoder.norm, hidden)


def _normalise(norm: Any, hidden: Tensor) -> Tensor:
    return functional.rms_norm(hidden, hidden.shape[-1:], norm.weight, norm.variance_epsilon)
