"""Score the factors of any number of problems, each distinct transcript once."""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator, Sequence
from hashlib import blake2b

import numpy as np

from tomdemo.inference.policies import list_roles, list_usable_policies
from tomdemo.inference.sequences import split_directions, write_sequence_transcripts
from tomdemo.inference.transcripts import Floats, RoleScorer, Transcript, Turn
from tomdemo.progress import Progress
from tomdemo.records.base import ModelInfo
from tomdemo.records.plan import EXPERT_FIELDS, ROLE_FIELDS, ModelChoice, Plan, Policy
from tomdemo.records.problem import Factor, FactorKind, Problem, Role

Chain = dict[bytes, Factor]
"""The factors that share a transcript, in order, each under a digest of all the text up to it."""


class ScoreCache:
    """The scores that the models in `choice` give to factors. It calls `scorer` only for those that it lacks."""

    def __init__(self, scorer: RoleScorer, choice: ModelChoice) -> None:
        self._scorer = scorer
        self._choice = choice
        self._scores: dict[tuple[Role, bytes], list[list[float]]] = {}
        self._models: dict[tuple[FactorKind, Role], ModelInfo] = {}

    def add_plan(self, plan: Plan) -> None:
        """Take the scores in `plan` that came from the same models."""
        for kind, models in plan.models.items():
            for role, model in models.items():
                if _get_model_name(plan.settings.models, kind, role) == _get_model_name(self._choice, kind, role):
                    self._models[kind, role] = model
        for chain in _list_chains(plan.model_problem):
            for digest, factor in chain.items():
                for role, scores in factor.scores.items():
                    if (factor.kind, role) in self._models:
                        self._scores[role, digest] = scores

    def fill(self, problems: Iterable[Problem], policies: Sequence[Policy], progress: Progress) -> None:
        """Score what `policies` need. The transcripts of all `problems` are concatenated into one call a kind."""
        batches: dict[tuple[FactorKind, tuple[Role, ...]], list[Chain]] = defaultdict(list)
        for problem in problems:
            usable = list_usable_policies(problem.kinds)
            roles = [role for role in list_roles(p for p in policies if p in usable) if role != "rational"]
            for chain in _list_chains(problem):
                missing = tuple(role for role in roles if any((role, digest) not in self._scores for digest in chain))
                if missing:
                    batches[next(iter(chain.values())).kind, missing].append(chain)
        for (kind, roles_to_score), chains in batches.items():
            self._score_chains(kind, roles_to_score, chains, progress)

    def attach_scores(self, problem: Problem) -> tuple[Problem, dict[FactorKind, dict[Role, ModelInfo]]]:
        """Return `problem` with the scores of each role that has scored all its factors, and those roles' models."""
        digests = [[digest for chain in _split_chains(s.factors) for digest in chain] for s in problem.segments]
        roles = [role for role in ROLE_FIELDS if all((role, d) in self._scores for row in digests for d in row)]
        segments = []
        for segment, segment_digests in zip(problem.segments, digests, strict=True):
            factors = []
            for factor, digest in zip(segment.factors, segment_digests, strict=True):
                scores = {role: self._scores[role, digest] for role in roles}
                if "rational" in factor.scores:
                    scores["rational"] = factor.scores["rational"]
                factors.append(factor.model_copy(update={"scores": scores}))
            segments.append(segment.model_copy(update={"factors": tuple(factors)}))
        models = {kind: {role: self._models[kind, role] for role in roles} for kind in problem.kinds}
        return problem.model_copy(update={"segments": tuple(segments)}), models

    def _score_chains(self, kind: FactorKind, roles: Sequence[Role], chains: list[Chain], progress: Progress) -> None:
        transcripts = [_write_transcripts(list(chain.values())) for chain in chains]
        distinct = list(dict.fromkeys(transcript for group in transcripts for transcript in group))
        indices = {transcript: index for index, transcript in enumerate(distinct)}
        groups = [[indices[transcript] for transcript in group] for group in transcripts]
        for role, (scores, model) in self._scorer(roles, self._choice, distinct, progress).items():
            self._models[kind, role] = model
            for chain, group in zip(chains, groups, strict=True):
                by_factor = _group_by_factor(next(iter(chain.values())), [scores[index] for index in group])
                for digest, rows in zip(chain, by_factor, strict=True):
                    self._scores.setdefault((role, digest), rows.round(6).tolist())


def _get_model_name(choice: ModelChoice, kind: FactorKind, role: Role) -> Hashable:
    field = ROLE_FIELDS[role]
    name: str | None = getattr(choice, EXPERT_FIELDS[kind] if field == "expert" else field)
    return name


def _list_chains(problem: Problem) -> list[Chain]:
    return [chain for segment in problem.segments for chain in _split_chains(segment.factors)]


def _split_chains(factors: Sequence[Factor]) -> Iterator[Chain]:
    chain: Chain = {}
    context = blake2b()
    for factor in factors:
        if factor.prompts:
            if chain:
                yield chain
            chain = {}
            context = blake2b(repr((factor.kind, factor.prompts, factor.opening, factor.endings)).encode())
        context.update(repr(factor.phrases).encode())
        chain[context.digest()] = factor
        context.update(repr(factor.continuations).encode())
    if chain:
        yield chain


def _write_transcripts(factors: Sequence[Factor]) -> list[Transcript]:
    first = factors[0]
    if first.kind == "sequence":
        return write_sequence_transcripts(factors)
    return [
        Transcript(prompt, tuple(Turn(f.phrases, f.continuations[index]) for f in factors), EXPERT_FIELDS[first.kind])
        for index, prompt in enumerate(first.prompts)
    ]


def _group_by_factor(first: Factor, scores: list[list[Floats]]) -> list[Floats]:
    """Convert scores [transcript][turn][option] to [factor][hypothesis, candidate or direction]."""
    if first.kind == "sequence":
        return [np.array(step).T for step in split_directions(scores, np.concatenate, bool(first.endings))]
    return [np.array(turn) for turn in zip(*scores, strict=True)]
