"""The text that the models read at each step, and their scores."""

from typing import TypedDict

import numpy as np

from tomdemo.inference.policies import compute_action_log_probabilities
from tomdemo.records.plan import Plan
from tomdemo.records.problem import Factor


class TranscriptView(TypedDict):
    """`pieces` [hypothesis] are its header and then each factor's continuation. The rest are as in `Factor`."""

    pieces: list[list[str]]
    opening: str
    endings: tuple[str, ...]


class DecisionView(TypedDict):
    """The factor at `position` in a transcript. `scores` are log-probabilities [hypothesis][row], by column name."""

    transcript: int
    position: int
    rows: list[str]
    scores: dict[str, list[list[float]]]


class PromptsView(TypedDict):
    """`decisions` is by step."""

    transcripts: list[TranscriptView]
    decisions: list[list[DecisionView]]
    isReadByModels: bool


def build_prompts_view(plan: Plan) -> PromptsView:
    transcripts: list[TranscriptView] = []
    decisions: list[list[DecisionView]] = [[] for _ in range(len(plan.problem.steps) + 1)]
    first_step = 0
    for segment in plan.problem.segments:
        for factor in segment.factors:
            if factor.prompts:
                pieces = [[prompt] for prompt in factor.prompts]
                transcripts.append(TranscriptView(pieces=pieces, opening=factor.opening, endings=factor.endings))
            for hypothesis_pieces, continuation in zip(transcripts[-1]["pieces"], factor.continuations, strict=True):
                hypothesis_pieces.append(continuation)
            if factor.step >= first_step:
                position = len(transcripts[-1]["pieces"][0]) - 1
                decisions[factor.step].append(_build_decision(plan, factor, len(transcripts) - 1, position))
        first_step = segment.last_step + 1
    return PromptsView(transcripts=transcripts, decisions=decisions, isReadByModels=bool(plan.scoring_models))


def _build_decision(plan: Plan, factor: Factor, transcript: int, position: int) -> DecisionView:
    scores: dict[str, list[list[float]]] = {role: rows for role, rows in factor.scores.items()}  # noqa: C416
    if factor.kind == "sequence":
        rows = ["forward", "backward"][: len(next(iter(scores.values()))[0])]
    else:
        policy = plan.settings.policy
        log_probabilities = compute_action_log_probabilities(factor, policy, plan.settings.strength)
        scores[f"{policy} policy"] = np.round(log_probabilities, 6).tolist()
        rows = [f'{"▶ " if index in factor.chosen else ""}"{phrase}"' for index, phrase in enumerate(factor.phrases)]
    return DecisionView(transcript=transcript, position=position, rows=rows, scores=scores)
