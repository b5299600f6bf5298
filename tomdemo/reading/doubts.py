"""The doubts about a reading: small changes to its events that would change the answer, posed as questions."""

import re
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import Literal, NamedTuple

from tomdemo.lemmas import get_name_lemmas
from tomdemo.reading.evaluation import ReadingEvaluator
from tomdemo.reading.questions import YES_NO, Prompt, build_prompt
from tomdemo.reading.wording import format_clause
from tomdemo.records.reading import Clarification, ClarificationAnswer, LineChanges
from tomdemo.records.scenario import Scenario
from tomdemo.records.statements import SOMEONE, STATE_EVENTS, STORY_VERBS, Statement, format_person
from tomdemo.world.background import NOTICE_VERBS, Occurrence, find_noticed
from tomdemo.world.names import resolve_names
from tomdemo.world.query import complete_options

MAX_EVENT_COUNT = 14
"""Only the last events that concern the question are doubted, which bounds the time for a long story."""
MAX_ANSWER_COUNT = 5
MAX_CONTEXT_LINE_COUNT = 4
WITNESSED_VERBS = ("put", "take", "in", "become", "tell")
_VISIT_VERBS = ("go", "look", "see")
_VISIBILITY = re.compile(
    r"\b(?:transparent|clear(?! that)|glass|see-through|perspex|acrylic|cellophane|mesh|uncovered|lidless|"
    r"no (?:lid|cover)|open-topped|wide open|(?:plain|full) (?:view|sight)|visible)\b",
    re.I,
)
"""Whether a place can be seen into is asked only if one of these words is in, or just after, a sentence about it."""
type DoubtKind = Literal["witness", "trait", "visibility", "event", "parse"]


class Doubt(NamedTuple):
    """`prompt` asks the checker, and has one label for each of the clarification's answers.

    `has_variants` if it offers the event with other names. Those count even where they leave the story with no answer.
    """

    kind: DoubtKind
    clarification: Clarification
    prompt: Prompt | None = None
    has_variants: bool = False


def list_doubts(scenario: Scenario, parses: Sequence[Scenario], evaluator: ReadingEvaluator) -> list[Doubt]:
    """Return the questions about `scenario` that have an answer which leads to another option than its own."""
    finder = _DoubtFinder(scenario, parses, evaluator)
    doubts = finder.list_event_doubts()
    return [
        doubt
        for doubt in doubts
        if doubt.has_variants or any(finder.is_decisive(own.lines) for own in doubt.clarification.answers)
    ]


class _DoubtFinder:
    def __init__(self, scenario: Scenario, parses: Sequence[Scenario], evaluator: ReadingEvaluator) -> None:
        self._scenario = scenario
        self._parses = parses
        self._evaluator = evaluator
        self._answer = evaluator.compute_answer(scenario)
        self._events = scenario.events
        self._resolved_events, self._query, _ = resolve_names(complete_options(scenario))
        self._texts = [line.text for line in scenario.story]
        if any(line == len(self._texts) for line, _ in self._events):
            self._texts.append(scenario.question.text)
        self._story_text = " ".join(self._texts)
        statements = (*self._query.claims, *(event for _, event in self._resolved_events))
        self._names = {
            slot: list(dict.fromkeys(s.slots[slot] for s in statements if s.slots.get(slot, SOMEONE) != SOMEONE))
            for slot in "PTL"
        }

    def is_decisive(self, changes: LineChanges) -> bool:
        return self._compute_answer(changes) not in (None, self._answer)

    def _compute_answer(self, changes: LineChanges) -> str | None:
        return self._evaluator.compute_answer(self._scenario.apply_changes(changes))

    def list_event_doubts(self) -> Iterator[Doubt]:
        indices = (index for index in reversed(range(len(self._events))) if self._is_relevant(index))
        for index in islice(indices, MAX_EVENT_COUNT):
            yield from self._list_witness_doubts(index)
            if self._scenario.parser == "reader":
                yield from self._list_content_doubts(index)
        yield from self._list_visibility_doubts()

    def _list_visibility_doubts(self) -> Iterator[Doubt]:
        """Ask about the last place of each thing in the question."""
        indices = {
            event.slots["T"]: index
            for index, (_, event) in enumerate(self._resolved_events)
            if event.verb in ("put", "hidden", "in") and event.slots["T"] in self._query.things
        }
        for index in indices.values():
            line, event = self._events[index]
            head = event.args[-1].split()[-1]
            passages = (" ".join(self._texts[n : n + 2]) for n, text in enumerate(self._texts) if head in text.lower())
            if not any(map(_VISIBILITY.search, passages)):
                continue
            transparency = Statement(verb="clear", args=self._resolved_events[index][1].args[-1:])
            yes = self._replace_events({index: (event, transparency)})
            no = self._replace_events(self._list_removals(transparency) | {index: (event,)})
            question = f"Is whatever is in or on the {event.args[-1]} visible from outside?"
            yield self._build_yes_no_doubt(question, line, yes, no, self._texts, "visibility")

    def _is_relevant(self, index: int) -> bool:
        event = self._resolved_events[index][1]
        if event.verb in NOTICE_VERBS or not event.args:
            return False
        return (
            "T" not in event.slots
            or not self._query.things
            or event.slots["T"] in self._query.things
            or any(name in self._names["L"] for name in event.args)
        )

    def _list_witness_doubts(self, index: int) -> Iterator[Doubt]:
        line, event = self._events[index]
        resolved = self._resolved_events[index][1]
        context = self._texts[max(line - 1, 0) :][: MAX_CONTEXT_LINE_COUNT + 1]
        clause = format_clause(event, self._story_text)
        is_nested = any(claim.verb in ("expects", "credits") for claim in self._query.claims)
        for person in self._query.people:
            if person == resolved.slots.get("P"):
                continue
            name = format_person(person, self._story_text)
            learning_question = f"Did {name} see or learn that {clause}?"
            if event.verb in ("tell", "deny") and resolved.args[1] == person:
                distrust = Statement(verb="doubt", args=(person, resolved.args[0]))
                yes = self._replace_events(self._list_removals(distrust) | {index: (event,)})
                no = self._replace_events({index: (event, distrust)})
                question = f"Does {name} believe what {format_person(resolved.args[0], self._story_text)} says?"
                yield self._build_yes_no_doubt(question, line, yes, no, self._texts, "trait")
            elif event.verb in WITNESSED_VERBS:
                yes, secretly, no = (self._set_notice(index, person, verb) for verb in NOTICE_VERBS)
                # That they learnt of it does not say that the others know, so a secret stays one.
                is_spy = any(own.verb in ("spy", "spied") and own.args == (person,) for _, own in self._resolved_events)
                yield self._build_yes_no_doubt(learning_question, line, secretly if is_spy else yes, no, context)
                if is_nested and event.verb == "put" and self.is_decisive(secretly) != self.is_decisive(yes):
                    question = f"Did {name} learn only in secret that {clause}?"
                    yield self._build_yes_no_doubt(question, line, secretly, yes, context)
            elif event.verb == "hidden":
                known = self._replace_events({index: (event, Statement(verb="think", args=(person, *event.args)))})
                yield self._build_yes_no_doubt(
                    learning_question, line, known, self._replace_events({index: (event,)}), self._texts
                )
            elif event.verb == "label":
                impairments = [Statement(verb=verb, args=(person,)) for verb in ("illiterate", "sightless")]
                yes = self._replace_events(self._list_removals(*impairments) | {index: (event,)})
                no = self._replace_events({index: (event, impairments[0])})
                yield self._build_yes_no_doubt(f"Is {name} able to read?", line, yes, no, self._texts, "trait")

    def _list_content_doubts(self, index: int) -> Iterator[Doubt]:
        """Offer the event with each other name that its sentence has. If none is decisive, ask whether it happened."""
        line, event = self._events[index]
        context = self._texts[max(line - 1, 0) : line + 1]
        current = self._replace_events({index: (event,)})
        deleted = self._replace_events({index: ()})
        variants = {
            format_clause(variant, self._story_text): changes
            for variant in self._list_variants(index)
            if self._compute_answer(changes := self._replace_events({index: (variant,)})) != self._answer
        }
        if not any(map(self.is_decisive, variants.values())):
            yield self._build_yes_no_doubt(
                f"Is it true that {format_clause(event, self._story_text)}?", line, current, deleted, context, "event"
            )
        if not variants:
            return
        answers = {format_clause(event, self._story_text): current} | dict(
            islice(variants.items(), MAX_ANSWER_COUNT - 2)
        )
        answers = {text[0].upper() + text[1:]: changes for text, changes in answers.items()}
        answers["None of these"] = deleted
        prompt = build_prompt(context, "Which is true, according to the last sentence?", list(answers))
        yield Doubt(
            "event", self._build_clarification("Which of these does the sentence say?", line, answers), prompt, True
        )

    def _list_variants(self, index: int) -> Iterator[Statement]:
        line, event = self._events[index]
        if event.verb in STATE_EVENTS:
            return
        resolved = self._resolved_events[index][1]
        lemmas = get_name_lemmas(self._scenario.lines[line].text)
        # Someone who visits two places in a sentence went to both, so neither is an alternative to the other.
        visits = [own for other, own in self._resolved_events if other == line and own.verb in _VISIT_VERBS]
        excluded = {*resolved.args, *(own.args[-1] for own in visits if resolved in visits)}
        for position, slot in enumerate(event.slot_names):
            names = self._names.get("P" if slot == "Q" else slot, [])
            is_named = not lemmas.isdisjoint(get_name_lemmas(event.args[position]))
            for name in names:
                if name not in excluded and not (is_named and lemmas.isdisjoint(get_name_lemmas(name))):
                    yield event.replace_args((*event.args[:position], name, *event.args[position + 1 :]))

    def _list_removals(self, *statements: Statement) -> dict[int, tuple[Statement, ...]]:
        return {index: () for index, (_, event) in enumerate(self._resolved_events) if event in statements}

    def _set_notice(self, index: int, person: str, verb: str) -> LineChanges:
        """Say `verb` of the person straight after the event, in place of whatever was said of them about it."""
        occurrences = [Occurrence(event, line) for line, event in self._resolved_events]
        notices: dict[int, tuple[Statement, ...]] = {
            other: ()
            for other, (_, event) in enumerate(self._resolved_events)
            if event.verb in NOTICE_VERBS
            and event.args == (person,)
            and index in find_noticed(occurrences, other, person)
        }
        line, event = self._events[index]
        rival_lines = {  # These override what the other parses say of the person.
            other: self._scenario.lines[other].statements
            for parse in self._parses
            for other, own in parse.events
            if other > line and own.verb in NOTICE_VERBS and person in own.args
        }
        if len(notices) == 1 and (notice := self._events[other := next(iter(notices))][1]).verb == verb:
            return rival_lines | self._replace_events({index: (event,), other: (notice,)})  # It keeps its sentence.
        return rival_lines | self._replace_events(notices | {index: (event, Statement(verb=verb, args=(person,)))})

    def _replace_events(self, replacements: dict[int, tuple[Statement, ...]]) -> LineChanges:
        """`replacements` has the statements that replace each event, by its index in `Scenario.events`."""
        changes: LineChanges = {self._events[index][0]: () for index in replacements}
        for index, (line, event) in enumerate(self._events):
            if line in changes:
                changes[line] += replacements.get(index, (event,))
        return {
            line: (*events, *(s for s in self._scenario.lines[line].statements if s.verb not in STORY_VERBS))
            for line, events in changes.items()
        }

    def _build_yes_no_doubt(
        self,
        question: str,
        line: int,
        yes: LineChanges,
        no: LineChanges,
        context: Sequence[str],
        kind: DoubtKind = "witness",
    ) -> Doubt:
        clarification = self._build_clarification(question, line, dict(zip(YES_NO, (yes, no), strict=True)))
        return Doubt(kind, clarification, build_prompt(context, question))

    def _build_clarification(self, question: str, line: int, answers: dict[str, LineChanges]) -> Clarification:
        """Every answer lists the same lines, so that it applies to any reading that another answer led to."""
        current = {index: self._scenario.lines[index].statements for changes in answers.values() for index in changes}
        return Clarification(
            question=question,
            line=line,
            answers=tuple(ClarificationAnswer(text=text, lines=current | changes) for text, changes in answers.items()),
        )
