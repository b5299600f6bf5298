"""Parse the question and its options into hypotheses about the agent's goal and belief."""

import re
from dataclasses import dataclass

from tomdemo.errors import RefusalError
from tomdemo.parsing.errors import ParseError, attach_span
from tomdemo.parsing.household.contents import qualify_with_room
from tomdemo.parsing.household.coverage import UnknownWordPolicy, find_unknown_item_words
from tomdemo.parsing.household.entities import Household, PhraseError
from tomdemo.parsing.household.lexicon import CLAIM_WORDS, CONDITION_WORDS, QUESTION_WORDS
from tomdemo.parsing.household.mentions import extract_item_name, tokenize
from tomdemo.parsing.query import LEAST_LIKELY
from tomdemo.records.case import Option
from tomdemo.records.household import Hypothesis
from tomdemo.records.search import Belief, MentalState
from tomdemo.records.statements import ASKED, Statement

_GOAL_VERBS = (
    r"(?:trying|tried|wants?|wanted|hoping|hopes|goal is|aims?) to (?:get|find|fetch|grab|take)"
    r"|(?:look|search|hunt)(?:ing|s|ed) for|wants?|wanted|needs?|goal is|is after"
)
_ITEM = r"(?P<item>[^,.?!;]{1,60}?)"
_PLACE = r"(?:inside(?: of)?|in|on|at) (?P<place>[^,.?!;]{1,80})"
_BELIEF_VERBS = r"(?P<negated_verb>(?:n't|not) )?\b(?:think|believe|expect|suspect)s?(?: that)?"
GOAL_PATTERN = re.compile(rf"\b(?:{_GOAL_VERBS}) {_ITEM}(?=[,.?!;]|$| and | but )", re.I)
_BELIEF_PATTERNS = (
    re.compile(
        rf"{_BELIEF_VERBS} there(?: is| are|'s)(?P<negated_clause>n't| not| no)? (?:any )?{_ITEM} {_PLACE}", re.I
    ),
    re.compile(rf"{_BELIEF_VERBS} {_ITEM} (?:is|are)(?P<negated_clause>n't| not)? {_PLACE}", re.I),
)
_WHERE_QUESTION = re.compile(rf"\bwhere does \w+ (?:think|believe)(?: that)? {_ITEM} (?:is|are)\b", re.I)
_GOAL_QUESTION = re.compile(
    r"\b(?:what|which)\b[^?]{0,80}\b(?:looking for|searching for|trying to \w+|want|goal|(?:is|was) \w+ after)\b",
    re.I,
)
_WORD = re.compile(r"\w[\w'-]*")
_LOCATION_WORDS = frozenset(("in", "inside", "on", "at", "of", "not"))
_SUBJECT = re.compile(r"^(?:if )?(\w+)(?:'s goal| has| is| was| think| believe| want| need| does)", re.I)
_QUESTION_SUBJECT = re.compile(
    r"\b(?:is|was|does|did|[Ii]f) ([A-Z]\w+)(?:'s goal| (?:has|is|look|search|try|think|believ|want|need|after))"
)
_OPTION_HINT = 'Options should read like "Mia is looking for the apple" or "Mia thinks the apple is in the fridge".'


def check_subject(question: str, agent: str, story: str) -> None:
    """Raise `RefusalError` if `question` is about a person other than `agent`."""
    for name in _QUESTION_SUBJECT.findall(question):
        if name.lower() not in (*agent.lower().split(), "he", "she", "they") and f"{name} {agent}" not in story:
            raise RefusalError(f"The question is about {name}, but the story follows {agent}.")


def resolve_goal_item(household: Household, phrase: str, policy: UnknownWordPolicy) -> str:
    """Return the name of the one item that `phrase` denotes, or raise `PhraseError`."""
    name = extract_item_name(phrase)
    if not household.has_item(name):
        if unknown_words := find_unknown_item_words(name):
            raise PhraseError(f'"{unknown_words[0]}" is not part of the name of one item')
        if not _WORD.search(_remove_locations(name)):
            raise PhraseError(f'"{name}" is not an item')
    item = household.resolve_item_name(name)
    if base_item := household.find_unmodified_item(item):
        policy.check_words(item.split()[: -len(base_item.split())], phrase)
        return base_item
    return item


def _remove_locations(phrase: str) -> str:
    """Return `phrase` without its place and room mentions."""
    tokens = tokenize(phrase, (0, len(phrase)))
    return " ".join(phrase[slice(*token.span)] for token in tokens if token.type in ("word", "item"))


@dataclass(frozen=True)
class _Claim:
    item: str
    belief: Belief


class HypothesisParser:
    """`goal` is the goal that the story states. `room` is the agent's final room, which resolves "the cabinet"."""

    def __init__(
        self,
        household: Household,
        question: str,
        *,
        agent: str,
        agent_words: frozenset[str],
        goal: str | None,
        room: str | None,
        policy: UnknownWordPolicy,
    ) -> None:
        self._agent_words = agent_words
        self._policy = policy
        self.assumptions: list[str] = []
        self._household = household
        self._agent = agent
        self._question = question
        self._room = room
        condition = re.search(
            r"\b(?:if|given|assuming|suppose)\b.{0,300}?(?=\b(?:which|what|where)\b|$)", question, re.I
        )
        condition_text = condition[0] if condition else ""
        main_clause, least_count = LEAST_LIKELY.subn("likely", question.replace(condition_text, "", 1), count=1)
        self._is_least = bool(least_count)
        self._main_clause = main_clause
        self._condition_text = condition_text
        self._goal = self._parse_goal(condition_text) or goal
        self._given_claim = self._parse_belief(condition_text)
        if condition_text and not (self._given_claim or self._parse_goal(condition_text)):
            raise RefusalError(f'The condition "{condition_text.strip(", ")}" states neither a goal nor a belief.')

    def check_question(self) -> None:
        """Raise `RefusalError` if the question has a word that the grammar does not account for."""
        unknown_words = [
            *self._find_unknown_claim_words(self._condition_text, CONDITION_WORDS),
            *self._find_unknown_words(_WHERE_QUESTION.sub(" ", self._main_clause), QUESTION_WORDS),
        ]
        if where_match := _WHERE_QUESTION.search(self._main_clause):
            unknown_words += self._find_unknown_words(where_match[0].split()[2], frozenset())
        self._check_words(unknown_words, self._question, "Ask which option is more likely to be true.")

    def parse(self, options: tuple[Option, ...]) -> tuple[Hypothesis, ...]:
        """Return one hypothesis for each option. A `ParseError` has the span of the invalid option."""
        hypotheses = []
        for option in options:
            with attach_span(option.span):
                mental_state = self._parse_mental_state(option)
            hypotheses.append(Hypothesis(letter=option.letter, text=option.text, span=option.span, mind=mental_state))
        letters_by_state: dict[MentalState, str] = {}
        for hypothesis in hypotheses:
            first_letter = letters_by_state.setdefault(hypothesis.mind, hypothesis.letter)
            if first_letter != hypothesis.letter:
                raise ParseError(f"Options ({first_letter}) and ({hypothesis.letter}) are equivalent.", hypothesis.span)
        return tuple(hypotheses)

    def list_conditions(self, has_options: bool) -> tuple[Statement, ...]:
        """Return the question's statements. Without options, one of them has `ASKED` as the queried argument."""
        conditions = [Statement(verb="least")] if self._is_least else []
        agent = self._agent.casefold()
        if has_options:
            return tuple(conditions)
        if (where_match := _WHERE_QUESTION.search(self._question)) and not self._given_claim:
            item = self._goal if where_match["item"] == "it" and self._goal else self._parse_item(where_match["item"])
            if item != "it" and self._goal in (None, item):
                return (*conditions, Statement(verb="thinks", args=(agent, item, ASKED)))
        elif _GOAL_QUESTION.search(self._question) and not self._given_claim:
            return (*conditions, Statement(verb="wants", args=(agent, ASKED)))
        raise RefusalError("No options were found. End the question with at least two, such as (a) ... (b) ...")

    def _parse_mental_state(self, option: Option) -> MentalState:
        text = option.text.replace("\u2019", "'")
        subject = _SUBJECT.match(text)
        if subject and subject[1].lower() not in (self._agent.lower(), "he", "she", "they"):
            raise RefusalError(f"Option ({option.letter}) is about {subject[1]}, but the story follows {self._agent}.")
        goal = self._parse_goal(text)
        claim = self._parse_belief(text)
        if goal or claim:
            self._check_words(self._find_unknown_claim_words(text, CLAIM_WORDS), text, _OPTION_HINT)
        else:
            if where_match := _WHERE_QUESTION.search(self._question):
                claim = self._build_claim(where_match["item"], text, is_inside=not re.search(r"\bnot\b", text, re.I))
                unknown_words = self._find_unknown_words(_remove_locations(text), _LOCATION_WORDS)
                self._check_words(unknown_words, text, _OPTION_HINT)
            elif _GOAL_QUESTION.search(self._question):
                goal = self._parse_item(text.rstrip(".!?"))
            else:
                raise RefusalError(
                    f"Option ({option.letter}) is neither a goal nor a belief about a place. {_OPTION_HINT}"
                )
        if claim is None:
            assert goal is not None
            return MentalState(
                goal=goal,
                belief=self._given_claim.belief if self._given_claim and self._given_claim.item == goal else None,
            )
        goal = goal or self._goal
        if goal is None:
            self.assumptions.append(f"No goal is given, so {self._agent} is taken to want the {claim.item}.")
        elif claim.item not in (goal, "it"):
            raise RefusalError(
                f"Option ({option.letter}) is about the {claim.item}, but {self._agent}'s goal is the {goal}. "
                "A search shows only what someone believes about their goal."
            )
        return MentalState(goal=goal or claim.item, belief=claim.belief)

    def _find_unknown_claim_words(self, text: str, known_words: frozenset[str]) -> list[str]:
        """Return the words of `text` that are outside its first goal, its first belief and `known_words`."""
        text = GOAL_PATTERN.sub(" ", text, count=1)
        for pattern in _BELIEF_PATTERNS:
            if match := pattern.search(text):
                text = f"{text[: match.start()]} {_remove_locations(match['place'])} {text[match.end() :]}"
                known_words |= {"in", "of"}
                break
        return self._find_unknown_words(text, known_words)

    def _find_unknown_words(self, text: str, known_words: frozenset[str]) -> list[str]:
        words = (word.removesuffix("'s") for word in _WORD.findall(text.lower()))
        return [word for word in words if word not in known_words and word not in self._agent_words]

    def _check_words(self, unknown_words: list[str], text: str, hint: str) -> None:
        try:
            self._policy.check_words(unknown_words, text)
        except PhraseError as error:
            raise RefusalError(f'"{text}" was not understood: {error}. {hint}') from None

    def _parse_item(self, phrase: str) -> str:
        if phrase.lower() == "it":
            return "it"
        try:
            return resolve_goal_item(self._household, phrase, self._policy)
        except PhraseError as error:
            raise RefusalError(f'"{phrase.strip()}" was not understood: {error}. {_OPTION_HINT}') from None

    def _parse_goal(self, text: str) -> str | None:
        goal = GOAL_PATTERN.search(text)
        if goal and re.search(r"(?:n't|\bnot|\bnever|\bno longer)\b", text[: goal.start()], re.I):
            raise RefusalError(f'"{text.strip(", ")}" negates a goal. Name the goals to compare.')
        return self._parse_item(goal["item"]) if goal else None

    def _parse_belief(self, text: str) -> _Claim | None:
        for pattern in _BELIEF_PATTERNS:
            if match := pattern.search(text):
                return self._build_claim(
                    match["item"], match["place"], bool(match["negated_clause"]) == bool(match["negated_verb"])
                )
        return None

    def _build_claim(self, item: str, phrase: str, is_inside: bool) -> _Claim:
        tokens = tokenize(phrase, (0, len(phrase)))
        places = [qualify_with_room(tokens, index) for index, token in enumerate(tokens) if token.type == "place"]
        try:
            if len(places) != 1 or len(places[0].ordinals) > 1:
                raise PhraseError("it should name one place in the story")
            place = self._household.resolve_place(
                places[0], next(iter(places[0].ordinals), None), self._room, prefer_exact_kind=True
            )
        except PhraseError as error:
            raise RefusalError(f'"{phrase.strip()}" was not understood: {error}.') from None
        return _Claim(self._parse_item(item), Belief(place=place, inside=is_inside))
