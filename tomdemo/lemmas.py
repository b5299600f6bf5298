"""English lemmas, by which names and sentences are compared."""

import re
from functools import lru_cache

import lemminflect

_FUNCTION_WORDS = frozenset((
    "a", "an", "the", "some", "his", "her", "their", "its", "of", "to", "toward", "towards", "in", "into", "inside",
    "on", "onto", "from", "out", "off", "at", "under", "over", "with", "and", "is", "are",
))  # fmt: skip
_CONNECTIVES = frozenset((
    "he", "she", "they", "it", "we", "my", "our", "this", "that", "there", "while", "when", "after", "before", "during",
    "because", "since", "although", "but", "by", "for", "as", "if", "no", "someone", "nobody", "everyone", "without",
))  # fmt: skip
_UNIT_NOUNS = frozenset(
    ("bag", "bar", "bottle", "box", "can", "carton", "control", "door", "jar", "lid", "packet", "tin")
)
"""A compound that ends in one of these may stand for its first part."""
_SYNONYMS = {"refrigerator": "fridge", "cabinet": "cupboard", "cup": "mug", "couch": "sofa"}


def split_words(text: str) -> list[str]:
    """Return the words and numbers of `text`, case-folded."""
    return re.findall(r"[^\W_]+", text.casefold())


@lru_cache(maxsize=16_384)
def lemmatize_noun(word: str) -> str:
    if not (word.isascii() and word.endswith(("s", "en", "ce"))):  # No other word is a plural.
        return word
    lemmas: tuple[str, ...] = lemminflect.getLemma(word, "NOUN")
    return next((lemma for lemma in lemmas if word.endswith("ves") and lemma.endswith("f")), lemmas[0]) or word


def get_name_lemmas(name: str) -> frozenset[str]:
    """Return the lemmas of a noun phrase. Two spellings of one name have equal sets."""
    words = split_words(name)
    while len(words) > 1 and words[0] in _FUNCTION_WORDS:
        del words[0]
    return frozenset(map(lemmatize_noun, words))


def have_same_head(first: str, second: str) -> bool:
    """Whether two noun phrases are of one kind, as "keys" and "car keys" are, or "milk" and "milk carton"."""

    def list_heads(name: str) -> set[str]:
        lemmas = [_SYNONYMS.get(lemma, lemma) for lemma in map(lemmatize_noun, split_words(name))]
        return set(lemmas[-2:] if _UNIT_NOUNS.intersection(lemmas[-1:]) else lemmas[-1:])

    return not list_heads(first).isdisjoint(list_heads(second))


def get_content_lemmas(text: str) -> set[str]:
    """Return the lemmas of the nouns and verbs in `text`, with synonyms merged. "C" is the camera wearer."""
    words = (word for word in split_words(text) if word.isalpha() and word not in _FUNCTION_WORDS and word != "c")
    return {_SYNONYMS.get(lemma, lemma) for lemma in map(_lemmatize_word, words)}


@lru_cache(maxsize=16_384)
def _lemmatize_word(word: str) -> str:
    lemmas = lemminflect.getAllLemmas(word)
    noun = lemmatize_noun(word)
    return str(lemmas["VERB"][0]) if "VERB" in lemmas and (noun == word or "NOUN" not in lemmas) else noun


def is_noun(word: str) -> bool:
    """Whether a lower-case word can be a noun, and cannot be an adjective."""
    parts_of_speech = lemminflect.getAllLemmas(word)
    return "NOUN" in parts_of_speech and "ADJ" not in parts_of_speech


def is_verb(word: str) -> bool:
    return not {"VERB", "AUX"}.isdisjoint(lemminflect.getAllLemmas(word))


def is_known_word(word: str) -> bool:
    """Whether a lower-case word is in the dictionary, as most proper names are not."""
    return word in _FUNCTION_WORDS or word in _CONNECTIVES or bool(lemminflect.getAllLemmas(word))


def lemmatize_verb(word: str) -> str:
    """Return the base form of a lower-case word that can be a verb, and otherwise the word."""
    return str(lemminflect.getAllLemmas(word).get("VERB", (word,))[0])
