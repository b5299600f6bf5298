"""Weigh the parses of a story, and the changes that cross-checks suggest, then choose the question for the user."""

import math
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from itertools import chain

from tomdemo.reading.calibration import Candidate, build_uniform_posterior, compute_probabilities, load_coefficients
from tomdemo.reading.disagreements import list_disagreements
from tomdemo.reading.doubts import Doubt, list_doubts
from tomdemo.reading.evaluation import Posterior, ReadingEvaluator, has_unknown_event
from tomdemo.reading.questions import Checker
from tomdemo.records.base import ModelInfo
from tomdemo.records.reading import Check, Clarification, Reading, Uncertainty
from tomdemo.records.scenario import Scenario

MAX_CHECKED_CHARACTER_COUNT = 900
"""The total length of a story's cross-check prompts, which takes under two seconds on a CPU."""
MAX_UNQUESTIONED_LOSS = 0.08
"""The user is asked if the chance of a misreading lowers the leading option's probability by more than this."""
PARSE_QUESTION_DISCOUNT = 0.7
"""A choice between whole parses is harder to answer than a question about one event."""
MIN_STORED_WEIGHT = 0.001
MAX_CHECK_LOG_ODDS = 5.0
MAX_REVISION_WEIGHT = 2.0
"""The parses weigh about 1 in all. So the checker can overturn them, but never with confidence."""
type WeightedParse = tuple[Scenario, float]


@dataclass
class ReadingMixture:
    """`parses` have the reader's shares, or the state reader's weights. `checks` are not asked again."""

    parses: Sequence[WeightedParse]
    checker: Checker
    answered: tuple[tuple[int, str], ...] = ()
    checks: list[Check] = field(default_factory=list)
    checker_info: ModelInfo | None = None
    evaluator: ReadingEvaluator = field(default_factory=ReadingEvaluator)

    def select_parse(self) -> Scenario:
        """Return the heaviest parse with the most common answer, or the heaviest that is out of scope if more are."""
        shares = self._compute_answer_shares()
        unknown = [pair for pair in self.parses if has_unknown_event(pair[0].lines)]
        best_answer = max(shares, key=shares.__getitem__, default=None)
        agreeing = [pair for pair in self.parses if self.evaluator.compute_answer(pair[0]) == best_answer]
        is_out_of_scope = sum(share for _, share in unknown) > max(shares.values(), default=0.5)
        return max(unknown if is_out_of_scope else agreeing, key=lambda pair: pair[1])[0]

    def list_candidates(self) -> tuple[list[Candidate], list[Doubt]]:
        """Return the readings that give an answer, then the one for none being right. Both lists may be empty."""
        selected = self.select_parse()
        if has_unknown_event(selected.lines):
            return [], []
        shares = self._compute_answer_shares()
        is_reader = selected.parser == "reader"
        candidates = [
            Candidate(
                parse,
                self.evaluator.compute_posterior(parse),
                {"answer_share": math.log(shares[answer])} if is_reader else {},
                math.log(share),
            )
            for parse, share in self.parses
            if (answer := self.evaluator.compute_answer(parse))
        ]
        parses = [parse for parse, _ in sorted(self.parses, key=lambda pair: -pair[1])]
        if not shares and len({line.text for line in selected.option_lines}) < len(selected.option_lines):
            return [], []  # No change to the events separates two equal options.
        doubts = [
            doubt
            for find_doubts in (list_doubts, list_disagreements)
            for doubt in find_doubts(selected, parses, self.evaluator)
            if (doubt.clarification.line, doubt.clarification.question) not in self.answered
        ]
        features = {}
        if is_reader:
            self._run_checks(selected, doubts)
            candidates += (candidate for doubt in doubts for candidate in self._list_revisions(selected, doubt))
            confidences = (1.0 if line.confidence is None else line.confidence for line in selected.lines)
            features = {
                "unexplained": 1.0,
                "unexplained_confidence": math.log(max(min(confidences), 0.05)),
                "unexplained_unanswered": 1 - sum(shares.values()),
            }
        if not candidates:
            return [], []
        return [*candidates, Candidate(None, build_uniform_posterior(candidates[0].posterior), features)], doubts

    def build_scenario(self) -> Scenario:
        """Return the most probable reading among those that give the mixture's answer, with its uncertainty."""
        candidates, doubts = self.list_candidates()
        if not candidates:
            return self.select_parse()
        weighted = list(zip(candidates, compute_probabilities(candidates, load_coefficients()), strict=True))
        mixed = _mix_posteriors(weighted)
        readings = [(candidate.scenario, weight) for candidate, weight in weighted if candidate.scenario]
        answers = [self.evaluator.compute_answer(scenario) for scenario, _ in readings]
        answer = max(filter(None, answers), key=mixed.__getitem__)
        agreeing = [pair for pair, own_answer in zip(readings, answers, strict=True) if own_answer == answer]
        selected = max(agreeing, key=lambda pair: pair[1])[0]
        is_doubtful = self.evaluator.compute_posterior(selected)[answer] - mixed[answer] > MAX_UNQUESTIONED_LOSS
        best_doubt = max(doubts, key=lambda doubt: self._compute_information(doubt, selected, weighted), default=None)
        uncertainty = Uncertainty(
            # A reading with the same answer differs in nothing that decides it, so it counts as the selected one.
            probability=min(sum(weight for _, weight in agreeing), 1.0),
            alternatives=tuple(
                Reading(weight=weight, lines=selected.list_changes(scenario))
                for (scenario, weight), own_answer in zip(readings, answers, strict=True)
                if own_answer != answer and weight >= MIN_STORED_WEIGHT
            ),
            parses=tuple(Reading(weight=share, lines=selected.list_changes(parse)) for parse, share in self.parses),
            checker=self.checker_info,
            checks=tuple(self.checks),
            answered=self.answered,
            clarification=best_doubt.clarification if best_doubt and is_doubtful else None,
        )
        return selected.model_copy(update={"uncertainty": uncertainty})

    def _compute_information(
        self, doubt: Doubt, selected: Scenario, weighted: Sequence[tuple[Candidate, float]]
    ) -> float:
        """Return the mutual information between the user's answer and the right option, among the known readings.

        Each reading stands for the answer that differs from it in the fewest statements, or else has its outcome.
        """
        answers = doubt.clarification.answers
        outcomes = [self.evaluator.compute_answer(selected.apply_changes(answer.lines)) for answer in answers]
        groups = defaultdict(list)
        for candidate, weight in weighted:
            if scenario := candidate.scenario:
                distances = [
                    (
                        sum(len(set(own) ^ set(scenario.lines[n].statements)) for n, own in answer.lines.items()),
                        outcome != self.evaluator.compute_answer(scenario),
                    )
                    for answer, outcome in zip(answers, outcomes, strict=True)
                ]
                groups[distances.index(min(distances))].append((candidate, weight))
        information = _compute_entropy(chain(*groups.values())) - sum(map(_compute_entropy, groups.values()))
        return information * (PARSE_QUESTION_DISCOUNT if doubt.kind == "parse" else 1)

    def _compute_answer_shares(self) -> dict[str, float]:
        shares: dict[str, float] = defaultdict(float)
        for parse, share in self.parses:
            if answer := self.evaluator.compute_answer(parse):
                shares[answer] += share
        return shares

    def _run_checks(self, selected: Scenario, doubts: Sequence[Doubt]) -> None:
        """Ask first about visibility, and then about the sentences of which the reader was least sure."""
        pending = []
        character_count = 0
        for doubt in sorted(
            doubts, key=lambda own: (own.kind != "visibility", selected.lines[own.clarification.line].confidence or 1)
        ):
            if doubt.prompt and not self._find_check(doubt.clarification):
                length = len(doubt.prompt.text)
                if character_count + length <= MAX_CHECKED_CHARACTER_COUNT:
                    character_count += length
                    pending.append((doubt.clarification, doubt.prompt))
        if not pending:
            return
        scores, self.checker_info = self.checker([prompt for _, prompt in pending])
        for (clarification, _), row in zip(pending, scores, strict=True):
            probabilities = {own.text: math.exp(score) for own, score in zip(clarification.answers, row, strict=True)}
            self.checks.append(
                Check(question=clarification.question, line=clarification.line, probabilities=probabilities)
            )

    def _find_check(self, clarification: Clarification) -> Check | None:
        key = (clarification.line, clarification.question, [answer.text for answer in clarification.answers])
        return next((own for own in self.checks if (own.line, own.question, list(own.probabilities)) == key), None)

    def _list_revisions(self, selected: Scenario, doubt: Doubt) -> Iterable[Candidate]:
        """Yield a reading for each answer to the doubt that changes the story's answer."""
        check = self._find_check(doubt.clarification)
        selected_answer = self.evaluator.compute_answer(selected)
        confidence = selected.lines[doubt.clarification.line].confidence
        for answer in doubt.clarification.answers if doubt.prompt else ():
            revised = selected.apply_changes(answer.lines)
            revised_answer = self.evaluator.compute_answer(revised)
            if revised_answer == selected_answer or not (revised_answer or doubt.has_variants):
                continue
            features = {doubt.kind: 1.0, "line_confidence": math.log(max(confidence or 1.0, 0.05))}
            features["repair"] = float(selected_answer is None)
            features["witness_yes"] = float(doubt.kind == "witness" and answer == doubt.clarification.answers[0])
            if check:
                probability = check.probabilities[answer.text]
                log_odds = math.log((probability + 1e-9) / (1 - probability + 1e-9))
                features[f"{doubt.kind}_check"] = max(-MAX_CHECK_LOG_ODDS, min(log_odds, MAX_CHECK_LOG_ODDS))
            else:
                features["unchecked"] = 1.0
            if revised_answer:
                yield Candidate(revised, self.evaluator.compute_posterior(revised), features, limit=MAX_REVISION_WEIGHT)
            else:
                uniform = build_uniform_posterior(self.evaluator.compute_posterior(selected))
                yield Candidate(None, uniform, features, limit=MAX_REVISION_WEIGHT)


def merge_parses(parses: Iterable[WeightedParse]) -> list[WeightedParse]:
    """Add up the weights of parses with equal statements."""
    merged: dict[object, WeightedParse] = {}
    for parse, weight in parses:
        key = tuple(line.statements for line in parse.lines)
        first_parse, total = merged.get(key, (parse, 0.0))
        merged[key] = first_parse, total + weight
    return list(merged.values())


def _mix_posteriors(weighted: Iterable[tuple[Candidate, float]]) -> Posterior:
    mixed: Posterior = defaultdict(float)
    for candidate, weight in weighted:
        for text, probability in candidate.posterior.items():
            mixed[text] += weight * probability
    return mixed


def _compute_entropy(weighted: Iterable[tuple[Candidate, float]]) -> float:
    """Return the entropy of the mixture over the options, times its total weight."""
    joint = _mix_posteriors(weighted).values()
    return -sum(value * math.log(value / sum(joint)) for value in joint if value)
