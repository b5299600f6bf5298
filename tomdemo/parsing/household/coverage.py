"""Check that the lexicon accounts for every word of a sentence."""

import re
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field
from functools import lru_cache

import lemminflect

from tomdemo.parsing.household import lexicon
from tomdemo.parsing.household.entities import Household, PhraseError
from tomdemo.parsing.household.mentions import BUILDINGS, NOUN, Token, ends_with_place_kind, match_word
from tomdemo.vocabulary import SETTINGS, THEMES

_CONTEXT_LENGTH = 8
"""The number of symbols on each side of a word that a rule can test."""
_VOCABULARY_WORDS = frozenset(
    word for setting in (*SETTINGS.values(), *THEMES.values()) for item in setting.items for word in item.split()
)
_ROLES = {"#open": lexicon.OPEN, "#close": lexicon.CLOSE, "#take": lexicon.TAKE, "#not": lexicon.NEGATION}


@dataclass
class UnknownWordPolicy:
    """Rejects a sentence with an unknown word or, if `is_lenient`, appends to `warnings`."""

    is_lenient: bool
    warnings: list[str] = field(default_factory=list)

    def check_words(
        self,
        unknown_words: Sequence[str],
        text: str,
        *,
        is_negated: bool = False,
        operator_words: frozenset[str] = lexicon.OPERATORS,
    ) -> None:
        """Raise `PhraseError` for the `unknown_words` of `text`, or warn if it has no negation or `operator_words`."""
        if not unknown_words:
            return
        operators = [word for word in unknown_words if _is_operator(word, operator_words)]
        names = ", ".join(f'"{word}"' for word in dict.fromkeys(operators or unknown_words))
        if operators or is_negated or not self.is_lenient:
            raise PhraseError(f"the grammar has no rule for {names} in this position")
        self.warnings.append(f'The grammar has no rule for {names}, and ignored it in "{text}"')


class _RuleIndex:
    def __init__(self, rules: Iterable[lexicon.Rule], adverbs: frozenset[str]) -> None:
        self._adverbs = adverbs
        self._unconditional_words = set(adverbs)
        self._contexts: dict[str, list[tuple[re.Pattern[str], re.Pattern[str]]]] = {}
        for rule in rules:
            if not (rule.left or rule.right):
                self._unconditional_words.update(rule.words.split())
                continue
            left = re.compile(rf" (?:{rule.left})\Z" if rule.left else "")
            right = re.compile(rf"(?:{rule.right})(?:(?<!\S)|(?!\S))")
            for word in rule.words.split():
                self._contexts.setdefault(word, []).append((left, right))
        self._words = self._unconditional_words | self._contexts.keys()

    def get_symbol(self, word: str) -> str:
        """Return `word` if the rules list it, or else its verb lemma that they list, or else `word`."""
        if word in self._words:
            return word
        return next((lemma for lemma in _get_lemmas(word).get("VERB", ()) if lemma in self._words), word)

    def find_unmatched_indices(self, symbols: Sequence[str]) -> list[int]:
        return [
            index
            for index, symbol in enumerate(symbols)
            if symbol not in self._unconditional_words and not self._matches_context(symbols, index)
        ]

    def _matches_context(self, symbols: Sequence[str], index: int) -> bool:
        contexts = self._contexts.get(symbols[index], ())
        preceding = [symbol for symbol in symbols[:index] if symbol not in self._adverbs][-_CONTEXT_LENGTH:]
        following = [symbol for symbol in symbols[index + 1 :] if symbol not in self._adverbs][:_CONTEXT_LENGTH]
        left_text = " ".join([" #start", *preceding])
        right_text = " ".join([*following, "#end "])
        return any(right.match(right_text) and left.search(left_text) for left, right in contexts)


_ACTION_INDEX = _RuleIndex(lexicon.ACTION_RULES, lexicon.ACTION_ADVERBS)
_DESCRIPTION_INDEX = _RuleIndex(lexicon.DESCRIPTION_RULES, lexicon.DESCRIPTION_ADVERBS)


def find_unknown_action_words(tokens: Sequence[Token], agent_words: Collection[str], household: Household) -> list[str]:
    """Return the words of an action sentence that no rule accepts. `agent_words` denote the agent."""
    words = []
    symbols = []
    unknown_words: list[str] = []
    for token in tokens:
        if token.type == "word" or (token.type == "item" and _is_abstract(token.name, household)):
            for word in (*token.name.split(), *token.complement):
                words.append(word)
                symbols.append("#agent" if word.removesuffix("'s") in agent_words else _get_action_symbol(word))
        else:
            words.append(token.name)
            symbols.append(f"#{token.type}")
            if token.type == "item":
                unknown_words += find_unknown_item_words(token.name)
    for index in _ACTION_INDEX.find_unmatched_indices(symbols):
        unknown_words += words[index].split()
    return unknown_words


def find_unknown_description_words(tokens: Sequence[Token], is_present_tense: bool) -> list[str]:
    """Return the words of a description that no rule accepts, including past states if `is_present_tense`."""
    words = []
    unknown_words = []
    for token in tokens:
        if token.type == "word":
            words.append(token.name)
            unknown_words += [
                word
                for word in token.complement
                if not ends_with_place_kind(f"{token.name} {word.removesuffix('s')}")
                and _DESCRIPTION_INDEX.find_unmatched_indices([word])
            ]
        elif token.type != "item":
            words.append(f"#{token.type}")
        elif token.name.split()[0] in BUILDINGS:
            words += ["#building", *token.name.split()[1:]]
        else:
            words.append("#item")
            if token.name != "one":
                unknown_words += find_unknown_item_words(token.name)
    symbols = [_DESCRIPTION_INDEX.get_symbol(word) for word in words]
    unknown_words += [words[index] for index in _DESCRIPTION_INDEX.find_unmatched_indices(symbols)]
    return unknown_words + [word for word in words if is_present_tense and word in lexicon.PAST_STATE_VERBS]


@lru_cache(maxsize=4096)
def find_unknown_item_words(name: str) -> tuple[str, ...]:
    """Return the words of `name` that cannot be its head noun or a modifier of that noun."""
    words = name.split()
    return tuple(
        word
        for index, word in enumerate(words)
        if word not in _VOCABULARY_WORDS and not _is_item_word(word, is_compound_head=0 < index == len(words) - 1)
    )


def _is_operator(word: str, operator_words: frozenset[str]) -> bool:
    return word.endswith("n't") or not operator_words.isdisjoint((word, *_get_lemmas(word).get("VERB", ())))


def is_dictionary_word(word: str) -> bool:
    return bool(_get_lemmas(word))


def _is_abstract(name: str, household: Household) -> bool:
    """Return whether an item token, such as "way back" or "final stop", does not name an item."""
    return not (lexicon.ABSTRACT_NOUNS.isdisjoint(name.split()) or household.has_item(name))


def _is_item_word(word: str, is_compound_head: bool) -> bool:
    lemmas = _get_lemmas(word)
    if word in lexicon.PRO_FORMS or not (match_word(NOUN, word) or word.isdecimal() or word == "can"):
        return False
    if _is_operator(word, lexicon.OPERATORS) and word not in lexicon.OPERATOR_HOMOGRAPHS:
        return False
    if not is_compound_head:
        return set(lemmas) != {"ADV"}
    is_noun = "NOUN" in lemmas or word in lemmas.get("VERB", ())  # The dictionary lists "pan" only as a verb.
    is_past_form = any(word in lemminflect.getInflection(lemma, "VBD") for lemma in lemmas.get("VERB", ()))
    return not is_past_form and (is_noun or lemmas.keys().isdisjoint(("VERB", "ADV")))


@lru_cache(maxsize=4096)
def _get_action_symbol(word: str) -> str:
    role = next((role for role, pattern in _ROLES.items() if match_word(pattern, word)), None)
    return role or _ACTION_INDEX.get_symbol(word)


@lru_cache(maxsize=16_384)
def _get_lemmas(word: str) -> dict[str, tuple[str, ...]]:
    """Return the lemmas of `word` by part of speech. The result is empty if `word` is not in the dictionary."""
    return dict(lemminflect.getAllLemmas(word))
