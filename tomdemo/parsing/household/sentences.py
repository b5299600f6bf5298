"""Parse each sentence of a story atomically: it matches in full, or it has a `problem` and no effect."""

import re
from itertools import pairwise

from tomdemo.parsing.household import lexicon
from tomdemo.parsing.household.actions import ActionParser
from tomdemo.parsing.household.contents import ContentsParser
from tomdemo.parsing.household.coverage import (
    UnknownWordPolicy,
    find_unknown_action_words,
    find_unknown_description_words,
    is_dictionary_word,
)
from tomdemo.parsing.household.entities import Household, PhraseError, rollback_on_error
from tomdemo.parsing.household.hypotheses import GOAL_PATTERN, resolve_goal_item
from tomdemo.parsing.household.mentions import Token
from tomdemo.parsing.household.rewriting import normalize_verbs, tag_bare_items
from tomdemo.records.base import Span
from tomdemo.records.household import Sentence

_ACTION_VERB = f"{lexicon.OPEN}|{lexicon.CLOSE}|{lexicon.TAKE}"
_PRONOUN = re.compile(rf"\b(?:{'|'.join(lexicon.PRONOUNS)})\b")
# An earlier negation may belong to another verb, as in "does not open it because she wants the pie".
_GOAL_NEGATION = re.compile(r"(?:n't|\bnot|\bnever|\bno longer) +(?:\w+ly +|been +)?$", re.I)


class SentenceParser:
    """Checks the sentences of `body` against the lexicon, and dispatches them to the contents and action parsers."""

    def __init__(self, body: str, agent: str, household: Household, policy: UnknownWordPolicy) -> None:
        self.action_parser = ActionParser(household)
        self._contents_parser = ContentsParser(household)
        self._body = body
        self._household = household
        self._policy = policy
        self._name_words = _find_name_words(body, agent)
        self._pronoun: str | None = None
        self._is_pronoun_ambiguous = False

    def get_agent_words(self) -> frozenset[str]:
        """Return the agent's name and the pronouns that agree with those used so far, in lower case."""
        return self._name_words.union(
            word for word, subject in lexicon.PRONOUNS.items() if self._pronoun in (None, subject)
        )

    def parse_descriptions(self, tokens_by_span: dict[Span, list[Token]]) -> list[Sentence]:
        """Add the rooms, places and items of each matching sentence to the household."""
        is_present_tense = any(
            token.name in lexicon.PRESENT_STATE_VERBS for tokens in tokens_by_span.values() for token in tokens
        )
        sentences = []
        for span, tokens in tokens_by_span.items():
            problem = None
            try:
                with rollback_on_error(self._household, self._contents_parser, self._policy):
                    tagged_tokens = tag_bare_items(tokens)
                    unknown_words = find_unknown_description_words(tagged_tokens, is_present_tense)
                    self._check_words(unknown_words, span, tokens, lexicon.DESCRIPTION_OPERATORS)
                    self._contents_parser.parse(tagged_tokens)
            except PhraseError as error:
                problem = str(error)
                self._contents_parser.skip_sentence(tokens)
            sentences.append(Sentence(span=span, role="household", problem=problem))
        return sentences

    def parse_action(self, span: Span, tokens: list[Token]) -> Sentence:
        """Append the sentence's steps to `action_parser.steps` if it matches."""
        try:
            with rollback_on_error(self._household, self.action_parser, self._policy):
                self._check_subject(span, tokens)
                return Sentence(span=span, role="action", goal=self._parse_goal_and_steps(span, tokens))
        except PhraseError as error:
            return Sentence(span=span, role="action", problem=str(error))

    def _parse_goal_and_steps(self, span: Span, tokens: list[Token]) -> str | None:
        goal = None
        if goal_match := GOAL_PATTERN.search(self._body, *span):
            if _GOAL_NEGATION.search(self._body, span[0], goal_match.start()):
                raise PhraseError("it negates a goal")
            goal = resolve_goal_item(self._household, goal_match["item"], self._policy)
            tokens = [token for token in tokens if not _overlaps(token.span, goal_match.span())]
        tokens = normalize_verbs(tokens)
        unknown_words = find_unknown_action_words(tokens, self.get_agent_words(), self._household)
        self._check_words(unknown_words, span, tokens, lexicon.OPERATORS)
        if not goal or any(token.type != "word" or token.matches(_ACTION_VERB) for token in tokens):
            self.action_parser.parse(tokens)
        return goal

    def _check_words(
        self, unknown_words: list[str], span: Span, tokens: list[Token], operator_words: frozenset[str]
    ) -> None:
        if unknown_words:
            self._policy.check_words(
                unknown_words,
                " ".join(self._body[slice(*span)].split()),
                is_negated=any(token.matches(lexicon.NEGATION) for token in tokens),
                operator_words=operator_words,
            )

    def _check_subject(self, span: Span, tokens: list[Token]) -> None:
        """Raise `PhraseError` if the sentence has another subject, or a pronoun that may denote another person."""
        if any(token.name in self._name_words for token in tokens):
            self._is_pronoun_ambiguous = False
        pronouns = _PRONOUN.findall(self._body[slice(*span)].lower())
        if pronouns and self._is_pronoun_ambiguous:
            raise PhraseError(f'"{pronouns[0]}" may denote another person, and the planner follows one person')
        if pronouns and self._pronoun is None:
            self._pronoun = lexicon.PRONOUNS[pronouns[0]]
        if other_subject := self._find_other_subject(tokens):
            self._is_pronoun_ambiguous = not self._policy.is_lenient
            raise PhraseError(f"it is about {other_subject}, and the planner follows one person")
        for pronoun in pronouns:
            if lexicon.PRONOUNS[pronoun] != self._pronoun and not (pronoun == "they" and self._policy.is_lenient):
                raise PhraseError(f'"{pronoun}" is not the agent, who is "{self._pronoun}"')

    def _find_other_subject(self, tokens: list[Token]) -> str | None:
        """Return a leading noun phrase such as "her uncle", or another person's name that precedes a verb."""
        if tokens and tokens[0].type == "item":
            words = tokens[0].name.split()
            if person := next((word for word in words if word in lexicon.PERSON_NOUNS), None):
                return f"the {person}"
        for token, next_token in pairwise(tokens):
            word = self._body[slice(*token.span)]
            if (
                token.type == "word"
                and word.istitle()
                and token.name not in self._name_words
                and not token.matches(r"s?he|they|it|next|this|having|once|\w+ly")
                and token.name not in lexicon.ACTION_ADVERBS
                and next_token.matches(r"then|went|(?!this|his|towards)\w+(?:s|ed)")
                and not (token.name.endswith("ing") and is_dictionary_word(token.name))
            ):
                return word
        return None


def _find_name_words(body: str, agent: str) -> frozenset[str]:
    """Return the words of `agent` in lower case, with a title or given name that precedes its first mention."""
    words = agent.lower().split()
    preceding_text = body.partition(f" {agent}")[0] if f" {agent}" in body else ""
    if match := re.search(r"\b[A-Z][a-z]+\Z", preceding_text[-40:]):
        prefix = match[0].lower()
        if prefix in lexicon.TITLES or not is_dictionary_word(prefix):
            words.append(prefix)
    return frozenset(words)


def _overlaps(first: Span, second: Span) -> bool:
    return first[0] < second[1] and second[0] < first[1]
