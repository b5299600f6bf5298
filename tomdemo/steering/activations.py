"""The unsteered forward passes for one question, cached so that each steering reuses them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from string import ascii_lowercase

import torch
from torch import Tensor

from tomdemo.backends.heads import HeadEdit, create_recording_edit
from tomdemo.backends.video_model import ANSWER_PREFIX, Context, Prompt, VideoModel
from tomdemo.backends.video_turns import (
    EncodedTurns,
    PromptToken,
    encode_turns,
    locate_tokens,
    score_letters_with_tokens,
)

INSTRUCTION = "Answer with the letter."


@dataclass(frozen=True)
class QuestionActivations:
    """`context` has the video or narration and `baseline_context` lacks it. Properties are computed lazily.

    Heads are in layer-major order. With `replies_only`, `order_averaged_scores` and `baseline_scores` are invalid.
    """

    model: VideoModel
    context: Context
    baseline_context: Context
    question: str
    options: Sequence[str]
    replies_only: bool = False

    @property
    def letters(self) -> list[str]:
        return list(ascii_lowercase[: len(self.options)])

    @property
    def has_video(self) -> bool:
        return self.context.patches is not None

    @property
    def prompt_texts(self) -> tuple[str, str]:
        """The user message and the prefix of the assistant message."""
        if not self.options:
            return f"{self.question} Answer in one sentence.", ""
        choices = "\n".join(
            f"{letter.upper()}. {text}" for letter, text in zip(self.letters, self.options, strict=True)
        )
        return f"Question: {self.question}\nChoices:\n{choices}\n{INSTRUCTION}", ANSWER_PREFIX

    @cached_property
    def prompt(self) -> Prompt:
        return self.model.encode_question(self.context, *self.prompt_texts)

    @cached_property
    def unsteered_scores(self) -> Tensor:
        """Log-probabilities [letter]."""
        return self.model.score_letters(self.prompt, self.letters)[0]

    @cached_property
    def order_averaged_scores(self) -> Tensor:
        """[option]: the mean of `unsteered_scores` and the scores with the options in reverse order."""
        reversed_scores = self._score_last_turn(self._context_turns).flip(0)
        return (self.unsteered_scores + reversed_scores) / 2

    @cached_property
    def baseline_scores(self) -> Tensor:
        """Log-probabilities [letter] without the video or narration."""
        return self._score_last_turn(self._baseline_turns)

    @property
    def last_token_activations(self) -> Tensor:
        """[head, size] at the prompt's last token."""
        head_outputs, _ = self._last_token_capture
        return head_outputs.flatten(0, 1)

    @property
    def attention(self) -> Tensor:
        """[head, key] from the prompt's last token."""
        _, attention = self._last_token_capture
        return attention.flatten(0, 1)

    @cached_property
    def option_activations(self) -> Tensor:
        """[option, head, size] at the line break that ends each option in the prompt."""
        head_outputs: list[Tensor] = []
        self.score_with_option_edit(1, create_recording_edit(head_outputs))
        return torch.cat([outputs[:-1].cpu() for outputs in head_outputs], 1).float()

    @property
    def reply_activations(self) -> Tensor:
        """[option, head, size] at the last token of each option, encoded as the assistant message."""
        return self._context_turns.head_outputs[: len(self.options)]

    @cached_property
    def evidence(self) -> Tensor:
        """[option, head, size]: `reply_activations` minus those in `baseline_context`, centred over the options.

        It is zero if the two contexts are equal, so the option text alone cannot affect a probe.
        """
        difference = self.reply_activations - self._baseline_turns.head_outputs[: len(self.options)]
        return difference - difference.mean(0)

    @property
    def likelihood_gains(self) -> Tensor:
        """[option]: its log-likelihood as the reply, minus that in `baseline_context`."""
        gains = self._context_turns.reply_log_likelihoods - self._baseline_turns.reply_log_likelihoods
        return gains[: len(self.options)]

    def score_with_option_edit(self, copy_count: int, edit: HeadEdit) -> Tensor:
        """Return log-probabilities [copy, letter]. A copy is each option's last token, then the prompt's."""
        return score_letters_with_tokens(self.model, self.prompt, self._option_tokens, self.letters, copy_count, edit)

    def replace_context(self, context: Context) -> QuestionActivations:
        """Return the same question in `context`. The pass in `baseline_context` is reused if it has been made."""
        replaced = replace(self, context=context)
        if "_baseline_turns" in vars(self):
            vars(replaced)["_baseline_turns"] = self._baseline_turns
        return replaced

    @cached_property
    def _option_tokens(self) -> list[PromptToken]:
        option_count = len(self.options)
        prefixes = (replace(self, options=self.options[:count]) for count in range(1, option_count + 1))
        character_counts = [len(prefix.prompt_texts[0]) - len(INSTRUCTION) for prefix in prefixes]
        return locate_tokens(self.model, self.context, self.prompt_texts, character_counts)

    @cached_property
    def _last_token_capture(self) -> tuple[Tensor, Tensor]:
        return self.model.capture_activations(self.prompt)

    @cached_property
    def _context_turns(self) -> EncodedTurns:
        return self._encode_turns(self.context, replace(self, options=self.options[::-1]).prompt_texts)

    @cached_property
    def _baseline_turns(self) -> EncodedTurns:
        return self._encode_turns(self.baseline_context, self.prompt_texts)

    def _encode_turns(self, context: Context, multiple_choice_turn: tuple[str, str]) -> EncodedTurns:
        """Encode each option as a reply, then `multiple_choice_turn`. Batching them saves a forward pass."""
        turns = [(f"Question: {self.question}", f"{text[0].upper()}{text[1:].rstrip('. ')}.") for text in self.options]
        if not self.replies_only:
            turns.append(multiple_choice_turn)
        return encode_turns(self.model, context, turns)

    def _score_last_turn(self, turns: EncodedTurns) -> Tensor:
        return self.model.compute_letter_log_probabilities(turns.hidden_states[-1:], self.letters)[0]


def compute_probabilities(letters: Sequence[str], scores: Tensor) -> dict[str, float]:
    """Return the softmax of `scores` [letter], keyed by letter."""
    return dict(zip(letters, scores.to(torch.float64).softmax(0).tolist(), strict=True))
