"""The text that a language model scores, and the interfaces of the models that score it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from tomdemo.progress import Progress, ignore_progress
from tomdemo.records.base import ModelInfo
from tomdemo.records.plan import ModelChoice
from tomdemo.records.problem import Role

Floats = NDArray[np.float64]


@dataclass(frozen=True)
class Turn:
    """One decision: the phrase of each candidate action, and the `continuation` that tells what happened.

    If `is_free_text`, each option is scored by all its tokens, against the whole vocabulary.
    """

    options: tuple[str, ...]
    continuation: str
    is_free_text: bool = False


@dataclass(frozen=True)
class Transcript:
    """`expert` is the field of `ModelChoice` whose model was tuned on this form."""

    header: str
    turns: tuple[Turn, ...]
    expert: str = "expert"


ModelScores = tuple[list[list[Floats]], ModelInfo]
"""Log-probabilities [transcript][turn][option], and the model that gave them."""


class ActionScorer(Protocol):
    def __call__(self, transcripts: Sequence[Transcript], progress: Progress = ignore_progress) -> list[list[Floats]]:
        """Return log-probabilities [transcript][turn][option], normalised over each turn's options unless free text."""
        ...


class RoleScorer(Protocol):
    def __call__(
        self, roles: Sequence[Role], choice: ModelChoice, transcripts: Sequence[Transcript], progress: Progress
    ) -> dict[Role, ModelScores]:
        """Score `transcripts`, which share one `expert`, with the model that `choice` gives each role."""
        ...
