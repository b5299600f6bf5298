"""Read a change of state by asking the checker: which sentence tells it, who knows, and which option suits each state.

The options are put to the model twice, without the change and with the person told of it. Neither needs a false
belief, which the model gets wrong. The tracker combines the replies.
"""

import re
from collections.abc import Sequence
from itertools import chain, permutations

from tomdemo.lemmas import is_known_word, is_noun, lemmatize_noun, split_words
from tomdemo.parsing.notation import normalise_name
from tomdemo.reading.calibration import Candidate
from tomdemo.reading.evaluation import ReadingEvaluator
from tomdemo.reading.questions import Checker, Prompt, build_prompt
from tomdemo.reading.state_questions import StateQuestion
from tomdemo.records.reading import LineChanges
from tomdemo.records.scenario import Scenario
from tomdemo.records.statements import Line, Statement

UNCHANGED = "unchanged"
CHANGED = "different"
OWN_ACT_PENALTY = 2.0
"""In log odds. A sentence about what the person does is seldom the change that they may have missed."""
_PRONOUNS = ("he", "she", "they")
_PERCEPTION = r"(?:see|saw|seen|notic|witness|hear|know|knew|learn|aware|observ|reali[sz]|discover|told|spot)"
_DENIAL = re.compile(
    rf"(?:\b(?:not|never|no|without|fails? to|nobody)|n['\u2019]t) (?:\w+ ){{0,2}}{_PERCEPTION}|"
    r"\b(?:unaware|unbeknown\w*|unknown to|unnoticed|unseen|oblivious|no idea|misses)\b",
    re.I,
)


def list_state_candidates(
    lines: Sequence[Line], question: StateQuestion, checker: Checker, evaluator: ReadingEvaluator
) -> list[Candidate]:
    """Return a reading for each pairing of options with the two states, with the person aware and unaware.

    The readings in which nothing changes follow. Their weights are relative to that of no reading being right.
    """
    scenario = Scenario(lines=tuple(lines), parser="states")
    sentences = [line.text for line in scenario.story]
    options = [line.text for line in scenario.option_lines]
    subject = question.subject or "everyone"
    change_index = _find_change(sentences, subject, checker)
    disclosure = f"{subject[0].upper()}{subject[1:]} {'see' if subject == 'they' else 'sees'} this."
    asked = scenario.question.text
    (before, after, awareness, noticing), info = checker([
        build_prompt(sentences[:change_index], asked, options),
        build_prompt([*sentences[: change_index + 1], disclosure], asked, options),
        build_prompt(sentences[change_index:], f"Does {subject} know what happened?"),
        build_prompt(
            sentences,
            f"Is {subject} aware of the change?",
            [f"{subject} has noticed or been told", f"{subject} is unaware"],
        ),
    ])  # fmt: skip
    scenario = scenario.model_copy(update={"reader": info})
    person = _resolve_subject(question.subject, sentences)
    thing = _find_thing(sentences, change_index, " ".join([asked, *options]), person)

    def build_candidate(states: dict[int, str], events: Sequence[Statement], features: dict[str, float]) -> Candidate:
        changes: LineChanges = {max(change_index - 1, 0): (Statement(verb="state", args=(thing, UNCHANGED)),)}
        changes[change_index] = (*changes.get(change_index, ()), *events)
        for index in range(len(options)):
            args = (
                *filter(None, [person]),
                thing,
                states.get(index, CHANGED if len(options) == 2 else "something else"),
            )
            changes[len(sentences) + 1 + index] = (Statement(verb=question.verb, args=args),)
        reading = scenario.apply_changes(changes)
        return Candidate(reading, evaluator.compute_posterior(reading), {"state": 1.0} | features)

    change = Statement(verb="become", args=(thing, CHANGED))
    evidence = {
        "state_aware": 1.0,
        "state_aware_check": awareness[0] - awareness[1],
        "state_noticing_check": noticing[0] - noticing[1],
        "state_aware_denial": float(_ends_with_denial(sentences[change_index:])),
    }
    outcomes: list[tuple[list[Statement], dict[str, float]]] = [([change], {})]
    if person:
        outcomes = [
            ([change, Statement(verb=verb, args=(person,))], {name: sign * value for name, value in evidence.items()})
            for verb, sign in (("saw", 0.5), ("missed", -0.5))
        ]
    candidates = [
        build_candidate({old: UNCHANGED, new: CHANGED}, events, features | {"state_options": before[old] + after[new]})
        for old, new in permutations(range(len(options)), 2)
        for events, features in outcomes
    ]
    return candidates + [
        build_candidate({index: UNCHANGED}, [], {"state_unchanged": 1.0, "state_options": before[index] + after[index]})
        for index in range(len(options))
    ]


def _ends_with_denial(sentences: Sequence[str]) -> bool:
    """Whether the last sentence that speaks of perceiving or knowing denies it."""
    remarks = [text for text in sentences if _DENIAL.search(text) or re.search(rf"\b{_PERCEPTION}", text)]
    return bool(remarks and _DENIAL.search(remarks[-1]))


def _find_change(sentences: Sequence[str], subject: str, checker: Checker) -> int:
    """Return the index of the sentence that tells the change. In a longer story, the first sets the scene."""
    start = int(len(sentences) > 2)
    prompts = [Prompt(f"{text}\nDid something happen to an object?", ("yes", "no")) for text in sentences[start:]]
    own_act = re.compile(rf"(?:then )?(?:s?he|{re.escape(subject)}) ", re.I)
    scores = [
        yes - no - (OWN_ACT_PENALTY if own_act.match(text) else 0)
        for text, (yes, no) in zip(sentences[start:], checker(prompts)[0], strict=True)
    ]
    return start + scores.index(max(scores))


def _resolve_subject(subject: str, sentences: Sequence[str]) -> str:
    """A pronoun stands for the story's first proper name, or else for its first noun."""
    if subject.lower() in _PRONOUNS:
        text = " ".join(sentences)
        names = (word for word in re.findall(r"\b[A-Z][a-z]+\b", text) if not is_known_word(word.lower()))
        subject = next(chain(names, filter(is_noun, split_words(sentences[0]))), "person")
    return normalise_name(subject)


def _find_thing(sentences: Sequence[str], change_index: int, query: str, person: str) -> str:
    """Return the noun that is shared most widely by the change, the sentences before it and the query."""
    passages = (sentences[change_index], " ".join(sentences[:change_index]), query)
    lemmas = [set(map(lemmatize_noun, split_words(text))) for text in passages]
    text = " ".join((query, *passages)).casefold()
    phrases = re.findall(r"\b(?:the|his|her|their|my) (\w+)(?= (\w+)|)", text)
    nouns = [first if is_noun(first) else second for first, second in phrases if is_noun(first) or is_noun(second)]
    counts = {noun: sum(lemmatize_noun(noun) in own for own in lemmas) for noun in nouns if noun not in person.split()}
    return max((noun for noun in counts if counts[noun] > 1), key=counts.__getitem__, default="situation")
