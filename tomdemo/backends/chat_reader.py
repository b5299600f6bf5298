"""An instruction-tuned causal model, run in this process, as the story reader. llguidance enforces the schema."""

from collections.abc import Callable, Sequence
from typing import Any

import torch
from jinja2 import TemplateError
from llguidance import LLMatcher
from llguidance.hf import from_tokenizer
from torch import Tensor
from transformers import AutoModelForCausalLM, GenerationConfig

from tomdemo.backends.chat_prompt import build_messages
from tomdemo.backends.chat_reply import build_schema, parse_reply
from tomdemo.backends.context_length import check_token_count, get_context_length
from tomdemo.backends.weights import load_network
from tomdemo.errors import ModelUnavailableError, RefusalError
from tomdemo.progress import Progress, ignore_progress
from tomdemo.records.base import ModelInfo
from tomdemo.records.scenario import Scenario
from tomdemo.records.statements import Line

MAX_REPLY_TOKENS_PER_LINE = 128
"""A mean over the lines. A typical line takes about 12 tokens."""
_REPLY_PREFIX = "{"


class ChatReader:
    def __init__(self, network: Any, tokenizer: Any, info: ModelInfo) -> None:
        if not tokenizer.chat_template:
            raise ModelUnavailableError(
                f"{info.name} has no chat template, so it cannot be the reader. Choose an instruction-tuned model."
            )
        self.network = network.eval()
        self.tokenizer = tokenizer
        self.info = info
        config = network.config.get_text_config()
        self._context_length = get_context_length(config)
        try:
            self._grammar_tokenizer = from_tokenizer(tokenizer, n_vocab=max(len(tokenizer), config.vocab_size))
        except ValueError as error:
            raise ModelUnavailableError(
                f"The tokenizer of {info.name} does not support constrained decoding: {error}"
            ) from error
        # A checkpoint's own settings may enable sampling, or penalise the repetition of names.
        network.generation_config = GenerationConfig(do_sample=False, pad_token_id=tokenizer.eos_token_id)

    @classmethod
    def load(cls, name: str, progress: Progress = ignore_progress) -> ChatReader:
        """`name` is a Hugging Face model name or a directory."""
        return cls(*load_network(AutoModelForCausalLM, "reader", name, progress, None, None, None))

    @torch.inference_mode()
    def parse_lines(self, lines: Sequence[Line], progress: Progress = ignore_progress) -> list[Scenario]:
        """Return one parse, decoded greedily. Raise `RefusalError` if the prompt or the reply exceeds its limit."""
        prompt_tokens = self.tokenizer.encode(self.format_prompt(lines), add_special_tokens=False)
        check_token_count(len(prompt_tokens), self._context_length - 1, self.info.name)
        max_token_count = int(min(self._context_length - len(prompt_tokens), MAX_REPLY_TOKENS_PER_LINE * len(lines)))
        grammar = LLMatcher.grammar_from_json_schema(build_schema(lines), overrides={"whitespace_flexible": False})
        matcher = LLMatcher(self._grammar_tokenizer, grammar, log_level=0)
        message = f"Reading the story with {self.info.name}"
        progress(message)
        constraint = _GrammarConstraint(matcher, lambda: progress(message))
        tokens = torch.tensor([prompt_tokens], device=self.network.device)
        output = self.network.generate(
            input_ids=tokens,
            attention_mask=torch.ones_like(tokens),
            max_new_tokens=max_token_count,
            logits_processor=[constraint.mask_logits],
            stopping_criteria=[constraint.consume_token],
        )
        if matcher.is_error():
            raise RefusalError(f"Constrained decoding with {self.info.name} failed: {matcher.get_error()[:200]}")
        if not matcher.is_accepting():
            raise RefusalError(
                f"The reply of {self.info.name} was truncated at {max_token_count:,} tokens, after a prompt of "
                f"{len(prompt_tokens):,} tokens. Shorten the story, or choose another reader."
            )
        reply = self._grammar_tokenizer.decode_str(output[0, len(prompt_tokens) :].tolist())
        return [parse_reply(reply, lines, self.info)]

    def format_prompt(self, lines: Sequence[Line]) -> str:
        """Return the chat for `lines`, up to the first character of the reply, with thinking disabled.

        The reply is rendered as an unfinished message, since some templates' generation prompt opens a reasoning block
        whatever `enable_thinking` is.
        """
        messages = [*build_messages(lines), {"role": "assistant", "content": _REPLY_PREFIX}]
        try:
            prompt: str = self.tokenizer.apply_chat_template(
                messages, tokenize=False, continue_final_message=True, enable_thinking=False, thinking=False
            )
        except (TemplateError, ValueError) as error:
            raise ModelUnavailableError(f"The chat template of {self.info.name} failed: {str(error)[:200]}") from error
        return prompt.removesuffix(_REPLY_PREFIX)


class _GrammarConstraint:
    """A logits processor and a stopping criterion for `generate`, with a batch size of 1."""

    def __init__(self, matcher: LLMatcher, report_progress: Callable[[], None]) -> None:
        self._matcher = matcher
        self._report_progress = report_progress

    def mask_logits(self, tokens: Tensor, logits: Tensor) -> Tensor:
        """Set `logits` [1, vocabulary] to -inf for each token that the grammar excludes."""
        is_allowed = torch.frombuffer(bytearray(self._matcher.compute_logit_bias()), dtype=torch.uint8).bool()
        return logits.masked_fill(~is_allowed[: logits.shape[-1]].to(logits.device), -torch.inf)

    def consume_token(self, tokens: Tensor, logits: Tensor, **options: object) -> Tensor:
        """Advance the grammar by the last of `tokens` [1, position], and return whether decoding has ended [1]."""
        self._report_progress()  # A cancelled job raises here.
        self._matcher.consume_token(int(tokens[0, -1]))
        return torch.tensor([self._matcher.is_stopped()], device=tokens.device)
