"""A causal language model that scores transcripts."""

from collections.abc import Iterator, Sequence
from functools import lru_cache, partial
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
import torch
from peft import LoraConfig, get_peft_model
from torch import Tensor
from transformers import AutoModelForCausalLM

from tomdemo.backends.context_length import check_token_count, get_attention_window, get_context_length
from tomdemo.backends.devices import select_device, select_scoring_dtype
from tomdemo.backends.half_weights import DeferredPacking
from tomdemo.backends.linears import pack_weights
from tomdemo.backends.llama_scoring import LLAMA_MODEL_TYPES, LlamaScorer
from tomdemo.backends.parallel import run_in_parallel
from tomdemo.backends.token_tree import TokenTree, TreeBuilder
from tomdemo.backends.tree_scoring import compute_masked_logits, compute_plain_logits, supports_tree_mask
from tomdemo.backends.weights import load_network, save_network
from tomdemo.inference.transcripts import Floats, Transcript
from tomdemo.progress import Progress, ignore_progress
from tomdemo.records.base import ModelInfo

PASS_TOKEN_COUNT = 384
"""No transcript is added to a forward pass that has this many tokens, since the cost of attention is quadratic."""
CUDA_PASS_TOKEN_COUNT = 2048


class LanguageModel:
    def __init__(self, network: Any, tokenizer: Any, info: ModelInfo) -> None:
        self.network = network.eval()
        self.tokenizer = tokenizer
        self.info = info
        self.parameter_count: int = network.num_parameters()
        self._encode_continuation_cached = lru_cache(maxsize=4096)(self._encode_continuation)
        self._config = network.config.get_text_config()
        self._pass_token_count = CUDA_PASS_TOKEN_COUNT if info.device == "cuda" else PASS_TOKEN_COUNT
        self._is_llama = network.config.model_type in LLAMA_MODEL_TYPES
        self._scorer: LlamaScorer | None = None
        self._packing: DeferredPacking | None = None
        has_tree_mask = self._is_llama or supports_tree_mask(network)
        self.max_masked_token_count = get_attention_window(self._config) if has_tree_mask else 0
        """A tree with more nodes than this is scored one branch a row."""

    @classmethod
    def load(
        cls,
        name: str,
        progress: Progress = ignore_progress,
        dtype: torch.dtype | None = None,
        adapter: Path | None = None,
        revision: str | None = None,
    ) -> LanguageModel:
        return cls(*load_network(AutoModelForCausalLM, "language", name, progress, dtype, adapter, revision))

    @classmethod
    def load_frozen(
        cls, name: str, progress: Progress = ignore_progress, adapter: Path | None = None, revision: str | None = None
    ) -> LanguageModel:
        """Load the model with packed weights for scoring. It cannot then be trained or saved."""
        dtype = select_scoring_dtype()
        network, tokenizer, info = load_network(
            AutoModelForCausalLM, "language", name, progress, dtype, adapter, revision
        )
        parameter_count = network.num_parameters()
        pack_weights(network)  # Before the tree mask is tested, which is slow in emulated bf16.
        model = cls(network, tokenizer, info.model_copy(update={"dtype": str(network.dtype).removeprefix("torch.")}))
        model.parameter_count = parameter_count
        model.freeze_weights()
        return model

    def freeze_weights(self) -> None:
        """Enable the CPU's deferred packing and prefix cache, where they apply. The weights must not change again."""
        self._packing = DeferredPacking(self.network)
        if self._is_llama and self.info.device == "cpu":
            self._scorer = LlamaScorer(self.network)

    def finish_packing(self) -> None:
        """Do any deferred packing now, before a long series of passes or while nothing waits for the model."""
        if self._packing:
            self._packing.pack_weights()

    def clear_cache(self) -> None:
        if self._scorer:
            self._scorer.clear_cache()

    def score(self, transcripts: Sequence[Transcript], progress: Progress = ignore_progress) -> list[list[Floats]]:
        """Return log-probabilities [transcript][turn][option]."""
        turn_scores: list[Floats] = []
        turn_count = sum(len(transcript.turns) for transcript in transcripts)
        for tree in self.build_trees(transcripts, self._pass_token_count):
            progress(f"Scoring actions with {self.info.name}", len(turn_scores) / turn_count)
            with torch.inference_mode():
                scores = self.forward(tree).cpu().double().numpy()
            turn_scores += np.split(scores, np.cumsum(tree.option_counts)[:-1])
        score_iterator = iter(turn_scores)
        return [list(islice(score_iterator, len(transcript.turns))) for transcript in transcripts]

    def build_trees(self, transcripts: Sequence[Transcript], size: float = PASS_TOKEN_COUNT) -> Iterator[TokenTree]:
        """Yield trees of consecutive transcripts. A tree is complete once it has `size` nodes or more."""
        builder = TreeBuilder(self.tokenizer.encode, self._encode_continuation_cached)
        for transcript_count, transcript in enumerate(transcripts, start=1):
            builder.add_transcript(transcript)
            if len(builder) >= size or transcript_count == len(transcripts):
                yield builder.build()
                builder = TreeBuilder(self.tokenizer.encode, self._encode_continuation_cached)

    def forward(self, tree: TokenTree) -> Tensor:
        """Return log-probabilities [option], with gradients where they are enabled."""
        check_token_count(int(tree.positions.max()) + 1, get_context_length(self._config), self.info.name)
        if not len(tree.fork_nodes):
            return tree.score_offsets
        if self._packing:
            self._packing.count_pass()
        if len(tree.tokens) > self.max_masked_token_count:
            return tree.compute_option_scores(compute_plain_logits(self.network, tree, self._pass_token_count))
        logits = self._scorer.compute_logits(tree) if self._scorer else compute_masked_logits(self.network, tree)
        return tree.compute_option_scores(logits)

    def add_trainable_adapter(self, rank: int) -> None:
        config = LoraConfig(r=rank, lora_alpha=2 * rank, target_modules="all-linear", task_type="CAUSAL_LM")
        self.network = get_peft_model(self.network, config)

    def save(self, output_directory: Path) -> None:
        save_network(self.network, self.tokenizer, self.info.name, output_directory)

    def _encode_continuation(self, text: str) -> list[int]:
        # Some tokenizers treat the start of a text specially, so `text` is encoded after a dummy prefix.
        prefix_length = len(self.tokenizer.encode("a", add_special_tokens=False))
        return list(self.tokenizer.encode("a" + text, add_special_tokens=False)[prefix_length:])


def score_with_models(
    models: Sequence[LanguageModel], transcripts: Sequence[Transcript], progress: Progress
) -> list[list[list[Floats]]]:
    """Return log-probabilities [model][transcript][turn][option]. On a CPU, the models run in parallel."""
    jobs = [partial(model.score, transcripts, progress) for model in models]
    if select_device()[0].type != "cpu":
        return [job() for job in jobs]
    return run_in_parallel(jobs, [model.parameter_count for model in models])
