"""Instruction-tuned models that answer yes or no: local, or behind an OpenAI-compatible endpoint."""

import re
from collections.abc import Callable, Sequence

import torch

from tomdemo.backends.endpoint import Endpoint
from tomdemo.backends.language import LanguageModel
from tomdemo.errors import CancelledError, ModelUnavailableError, RefusalError
from tomdemo.progress import Progress

Judge = Callable[[str], bool | None]
"""Returns None if its reply is neither yes nor no."""
_WORDS_AFTER_VERDICT = "i|it|they|he|she|we|you|there|the|this|that|because|since|as|in|although|though|but|not"
_VERDICT = re.compile(rf"\b(yes)\b|\b(no)\b(?!(?: +|-)(?!(?:{_WORDS_AFTER_VERDICT})\b)\w)", re.IGNORECASE)
"""A "no" before a noun or an adverb, as in "no contradiction", is not a verdict."""


def load_judge(name: str, peer_names: Sequence[str], progress: Progress) -> Judge:
    """`name` is a Hugging Face name, a directory or MODEL@URL. `peer_names` are all the judges' names."""
    endpoint = Endpoint.parse(name, peer_names)
    judge = (
        _create_remote_judge(endpoint, progress)
        if endpoint
        else _create_local_judge(LanguageModel.load_frozen(name, progress))
    )
    judge("Is water wet? Reply Yes or No.")  # Detects an invalid URL or key before any case is evaluated.
    return judge


def _create_local_judge(model: LanguageModel) -> Judge:
    tokenizer = model.tokenizer
    if not tokenizer.chat_template:
        raise ModelUnavailableError(f"{model.info.name} has no chat template. A judge must be instruction-tuned.")
    yes_token, no_token = (tokenizer.encode(word, add_special_tokens=False)[0] for word in ("Yes", "No"))

    @torch.inference_mode()
    def judge_question(question: str) -> bool:
        messages = [{"role": "user", "content": question}]
        inputs = tokenizer.apply_chat_template(messages, add_generation_prompt=True, return_tensors="pt")
        logits = model.network(**inputs.to(model.network.device), logits_to_keep=1).logits[0, -1]
        return bool(logits[yes_token] > logits[no_token])

    return judge_question


def _create_remote_judge(endpoint: Endpoint, progress: Progress) -> Judge:
    def judge_question(question: str) -> bool | None:
        try:
            return parse_verdict(endpoint.complete_chat([{"role": "user", "content": question}], progress=progress))
        except CancelledError, ModelUnavailableError:
            raise
        except RefusalError:  # The model refused this question, or its reply was truncated.
            return None

    return judge_question


def parse_verdict(reply: str) -> bool | None:
    """Return None if `reply` gives both verdicts or neither."""
    reply = re.sub(r"\byes(?: or |/)no\b", "", reply, flags=re.IGNORECASE)
    verdicts = {bool(yes) for yes, _ in _VERDICT.findall(reply)}
    return verdicts.pop() if len(verdicts) == 1 else None
