"""An untuned Flan-T5 that answers short multiple-choice questions, from the logits of its first token."""

from collections.abc import Sequence
from typing import Any

import torch
from cachetools import LRUCache
from transformers import AutoModelForSeq2SeqLM

from tomdemo.backends.devices import build_additive_mask
from tomdemo.backends.half_weights import DeferredPacking, has_half_kernel
from tomdemo.backends.linears import pack_weights, restrict_vocabulary
from tomdemo.backends.weights import load_network
from tomdemo.progress import Progress
from tomdemo.reading.questions import Prompt
from tomdemo.records.base import ModelInfo

MAX_CACHED_PROMPT_COUNT = 4096


class CheckerModel:
    def __init__(self, network: Any, tokenizer: Any, info: ModelInfo) -> None:
        self._network = network.eval()
        self._tokenizer = tokenizer
        self.info = info
        self._scores: LRUCache[Prompt, list[float]] = LRUCache(MAX_CACHED_PROMPT_COUNT)
        self.packing = DeferredPacking(network)
        if not has_half_kernel():
            pack_weights(network)

    @classmethod
    def load(cls, name: str, progress: Progress) -> CheckerModel:
        return cls(*load_network(AutoModelForSeq2SeqLM, "checker", name, progress, None, None, None))

    def score_prompts(self, prompts: Sequence[Prompt]) -> list[list[float]]:
        """Return log-probabilities [prompt][label], normalised over each prompt's labels. Repeats are cached."""
        scores = {prompt: self._scores[prompt] for prompt in prompts if prompt in self._scores}
        if new_prompts := [prompt for prompt in dict.fromkeys(prompts) if prompt not in scores]:
            scores |= zip(new_prompts, self._compute_scores(new_prompts), strict=True)
        self._scores.update(scores)
        return [list(scores[prompt]) for prompt in prompts]

    @torch.inference_mode()
    def _compute_scores(self, prompts: Sequence[Prompt]) -> list[list[float]]:
        """The prompts are concatenated under a block-diagonal mask, so none is padded and the weights are read once."""
        self.packing.count_pass()
        network = self._network
        device = network.device
        token_ids = self._tokenizer([prompt.text for prompt in prompts]).input_ids
        prompt_indices = torch.arange(len(prompts), device=device)
        owners = prompt_indices.repeat_interleave(torch.tensor(list(map(len, token_ids)), device=device))
        labels = list(dict.fromkeys(label for prompt in prompts for label in prompt.labels))
        label_ids = [ids[0] for ids in self._tokenizer(labels, add_special_tokens=False).input_ids]
        encoder_output = network.get_encoder()(
            input_ids=torch.tensor([[token for ids in token_ids for token in ids]], device=device),
            attention_mask=build_additive_mask(owners[:, None] == owners, network.dtype),
        )
        with restrict_vocabulary(network, torch.tensor(label_ids)):
            logits = network(
                encoder_outputs=encoder_output,
                attention_mask=build_additive_mask(prompt_indices[:, None] == owners, network.dtype),
                decoder_input_ids=torch.full((1, len(prompts)), network.config.decoder_start_token_id, device=device),
                decoder_attention_mask=build_additive_mask(prompt_indices[:, None] == prompt_indices, network.dtype),
                use_cache=False,
            ).logits[0]
        return [
            row[[labels.index(label) for label in prompt.labels]].float().log_softmax(0).tolist()
            for row, prompt in zip(logits, prompts, strict=True)
        ]
