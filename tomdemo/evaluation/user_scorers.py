"""Run a user's `ActionScorer` as the only model of a policy."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from tomdemo.errors import RefusalError
from tomdemo.inference.transcripts import ActionScorer, Floats, ModelScores, Transcript, Turn
from tomdemo.progress import Progress
from tomdemo.records.base import ModelInfo
from tomdemo.records.plan import ModelChoice
from tomdemo.records.problem import Role

MIN_LOG_PROBABILITY = -200.0
"""Replaces -inf, so that an action that is impossible under every hypothesis leaves the posterior defined."""


@dataclass(frozen=True)
class UserScorer:
    """A `RoleScorer` that gives every role to `scorer`, and validates its scores."""

    name: str
    scorer: ActionScorer

    @property
    def qualified_name(self) -> str:
        return str(getattr(self.scorer, "__qualname__", type(self.scorer).__qualname__))

    def __call__(
        self, roles: Sequence[Role], choice: ModelChoice, transcripts: Sequence[Transcript], progress: Progress
    ) -> dict[Role, ModelScores]:
        scores = self.scorer(transcripts, progress)
        try:
            validated = [
                [self._validate_scores(row, turn) for row, turn in zip(rows, transcript.turns, strict=True)]
                for rows, transcript in zip(scores, transcripts, strict=True)
            ]
        except TypeError, ValueError:
            raise RefusalError(
                f'The scorer "{self.name}" must return numbers with the shape [transcript][turn][option].'
            ) from None
        model = ModelInfo(role="user", name=self.name, revision="none", device="cpu", dtype="float64")
        return dict.fromkeys(roles, (validated, model))

    def _validate_scores(self, scores: Floats, turn: Turn) -> Floats:
        values = np.asarray(scores, float)
        if values.shape != (len(turn.options),) or not (values < np.inf).all():
            raise RefusalError(
                f'The scorer "{self.name}" returned {values.tolist()} for a turn with {len(turn.options)} options. '
                "It must return one log-probability for each."
            )
        return np.where(np.isneginf(values), MIN_LOG_PROBABILITY, values)
