"""Multiple-choice questions about a passage, which an instruction-tuned model answers independently of the reader."""

from collections.abc import Callable, Sequence
from string import ascii_uppercase
from typing import NamedTuple

from tomdemo.records.base import ModelInfo

YES_NO = ("Yes", "No")


class Prompt(NamedTuple):
    """`labels` are the possible replies. Their first tokens differ."""

    text: str
    labels: tuple[str, ...]


type Checker = Callable[[Sequence[Prompt]], tuple[list[list[float]], ModelInfo]]
"""Returns log-probabilities [prompt][label], normalised over each prompt's labels, and the model that gave them."""


def build_prompt(sentences: Sequence[str], question: str, answers: Sequence[str] = YES_NO) -> Prompt:
    passage = " ".join(sentence if sentence[-1] in '.!?"”' else f"{sentence}." for sentence in sentences)
    if tuple(answers) == YES_NO:
        return Prompt(f"{passage}\n{question} Answer yes or no.", ("yes", "no"))
    labels = tuple(ascii_uppercase[: len(answers)])
    choices = "".join(f"{label}. {answer}\n" for label, answer in zip(labels, answers, strict=True))
    return Prompt(f"{passage}\nQuestion: {question}\n{choices}Answer:", labels)
