"""Tokenize a sentence into mentions of rooms, places and items, and the words between them.

Rooms and places come from the vocabulary. Any other noun phrase with a determiner is an item.
"""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from functools import lru_cache
from itertools import groupby
from typing import Literal

from tomdemo.lemmas import lemmatize_noun
from tomdemo.records.base import Span
from tomdemo.records.search import ORDINALS
from tomdemo.vocabulary import NUMBER_WORDS, SETTINGS, THEMES

_SETTINGS = [*SETTINGS.values(), *THEMES.values()]
CONTAINERS = frozenset(kind for setting in _SETTINGS for kind in setting.containers)
BUILDINGS = frozenset(("home", "flat", *(setting.building for setting in _SETTINGS)))
OPEN_SPACE = "open space"
_SURFACES = frozenset(kind for setting in _SETTINGS for kind in setting.surfaces) | {OPEN_SPACE}
_PLACE_KINDS = CONTAINERS | _SURFACES
_ROOMS = frozenset(room for setting in _SETTINGS for room in setting.rooms)
_SYNONYMS = {"refrigerator": "fridge", "microwave oven": "microwave", "dining table": "table", "lounge": "living room",
             "couch": "sofa", "shelves": "shelf", "bookshelves": "bookshelf", "countertop": "counter"}  # fmt: skip

_ANAPHORS = (
    "other",
    "others",
    "rest",
    "remaining",
    "same",
    "next",
    "last",
    "former",
    "latter",
    "right",
    "contents",
    "items",
    "look",
    "steps",
)
"""Words that refer back to an entity after a determiner, and so are not item names."""

CONTAINMENT_VERBS = (
    r"(?:contain|hold|hous|stor|featur|includ|harbou?r|boast|display|showcas|support|accommodat|conceal|hid|keep|"
    r"reveal|carry|host|offer)(?:e|es|s|ing)?|has|have|had|having|filled|stocked|adorned|topped|loaded|packed|home"
)
_STATE_VERBS = (
    r"is|are|was|were|can|lies?|lay|lying|sit(?:s|ting)?|sat|(?:rest|adorn|stand|wait|await|cook|resid|occup|grac|"
    r"decorat|remain)(?:e|es|s|y|ies|ing|ed)?|placed|stored|housed|found|kept|located|situated|arranged|displayed|"
    r"tucked|nestled|hidden|scattered|spread|stacked|set|left|present|neatly|also"
)
_FUNCTION_WORDS = (
    r"an?|the|of|and|or|but|while|whereas|with|without|in|into|inside|within|on|upon|atop|at|to|towards?|from|for|as|"
    r"along|alongside|which|that|it|its|them|there|each|both|respectively|then|before|after|too|not|isn't|aren't|"
    r"instead|again|now|here|yet|out|up|he|she|they|because|so|when|if|thinks?|believes?"
)
_NOT_NOUN = rf"(?!(?:{CONTAINMENT_VERBS}|{_STATE_VERBS}|{_FUNCTION_WORDS})(?![\w'-]))"
NOUN = rf"{_NOT_NOUN}[^\W\d][\w'-]*"
_PACKAGING = r"(?:bottle|bag|piece|pack|packet|pair|slice|box|carton|loaf|jar|can|bar|fillet)(?:e?s)?\s+of\s+"
_COUNT = rf"{'|'.join(NUMBER_WORDS)}|\d{{1,3}}"
_QUANTITY = r"few|(?:couple|variety|assortment|collection|selection|number|total|set|stack|array)\s+of"
_DETERMINER = (
    rf"(?:(?:an?|the|another|some|several|his|her|their|its)(?:\s+(?:{_QUANTITY}))?(?:\s+(?:{_COUNT}))?|{_COUNT})\s+"
    r"(?:(?:single|lone|solitary|empty|different|additional|more|comfortable|co[sz]y|nearby)\s+)?"
)
_ORDINAL = rf"(?:{'|'.join(ORDINALS)}|(?:1[0-2]|[1-9])(?:st|nd|rd|th))\b"
_ORDINAL_TERM = re.compile(rf"(\b(?:to|through)\s+)?({_ORDINAL})")


def _build_alternation(names: Iterable[str]) -> str:
    """Return a pattern for any of `names`, longest first.

    Alternatives are grouped by initial, since `re` otherwise tries each one in turn under `re.I`.
    """
    ordered_names = sorted(names, key=lambda name: (name[0], -len(name), name))
    return "|".join(
        f"{initial}(?:{'|'.join(name[1:] for name in group)})".replace(" ", r"\s*")
        for initial, group in groupby(ordered_names, key=lambda name: name[0])
    )


def _remove_whitespace(name: str) -> str:
    return "".join(name.lower().split())


_CANONICAL_NAMES = {
    _remove_whitespace(name): _SYNONYMS.get(name, name) for name in (*_PLACE_KINDS, *_ROOMS, *_SYNONYMS)
}
_ROOM = _build_alternation([*_ROOMS, *(name for name, canonical_name in _SYNONYMS.items() if canonical_name in _ROOMS)])
_KIND = _build_alternation(
    [*_PLACE_KINDS, *(name for name, canonical_name in _SYNONYMS.items() if canonical_name not in _ROOMS)]
)
_FURNITURE = rf"(?:(?P<owner>{_ROOM})(?:'s)?\s+)?(?P<kind>{_KIND})(?:e?s)?\b(?!\s+of\s)"
_COMMON_WORDS = (
    "and|is|are|with|of|to|towards|it|he|she|there|then|while|inside|holds?|contains?|has|opens?|closes|shuts|walks|"
    "proceeds|heads|approaches|finally|which|that|as|features|houses|equipped|furnished|placed|empty"
)
"""No mention or aside starts with one of these, so `_TOKEN` matches them first, for speed."""
_TOKEN = re.compile(
    rf"(?P<common_word>(?:{_COMMON_WORDS})(?![\w'-]))"
    r"|(?P<aside>,?\s?(?:on the other hand|among other \w+|for a (?:second|third) time|in (?:that|this) order"
    r"|for a (?:(?:brief|short) )?(?:moment|while)|one by one"
    r"|last but not least|almost(?= (?:immediately|instantly|at once)\b)"
    r"|without (?:any )?(?:hesitation|hesitating|delay|pausing)),?"
    r"|,?\s?\(?(?:(?:when\s+)?(?:counting|counted|starting|moving|going|viewed)\s+)?"
    r"from\s+(?:the\s+)?left(?:\s+to\s+(?:the\s+)?right)?\)?(?:,(?!\s+(?:and|while|but)\b))?)"
    r"|(?!\s)(?:"  # Only an aside starts with whitespace, so the other alternatives are skipped there.
    rf"(?:the\s+|(?={_ORDINAL}\s+(?:{_ROOM}|{_KIND})))"
    rf"(?P<ordinals>{_ORDINAL}(?:(?:,?\s+and\s+|,\s*|\s+(?:to|through)\s+){_ORDINAL}){{0,11}})"
    rf"(?:\s+(?:ones?\b|{_FURNITURE.replace('?P<', '?P<numbered_')}))?"
    rf"|(?P<place_determiner>{_DETERMINER})?{_FURNITURE}"
    rf"|(?:{_DETERMINER})?(?P<room>{_ROOM})\b"
    rf"|(?:(?P<item_determiner>{_DETERMINER})(?P<packaging>{_PACKAGING})?|{_PACKAGING})(?P<item>{NOUN}(?:\s+{NOUN}){{0,2}})"
    r"|(?P<word>\w[\w'-]*|[,;:]))",
    re.I,
)


@dataclass(frozen=True, slots=True)
class Token:
    """A mention or a word.

    `name` is a room, a place kind (empty in "the second one"), an item, or a lower-case word. `ordinals` are the
    1-based numbers in "the first and third cabinets", and `room` is the qualifier in "the kitchen table".
    `complement` has the words after an anaphor, such as "process" in "the same process".
    """

    type: Literal["room", "place", "item", "word"]
    name: str
    span: Span
    count: int = 1
    ordinals: tuple[int, ...] = ()
    room: str | None = None
    is_definite: bool = False
    complement: tuple[str, ...] = ()

    def matches(self, pattern: str) -> bool:
        """Return whether this is a word token that `pattern` matches in full."""
        return self.type == "word" and match_word(pattern, self.name)


@lru_cache(maxsize=65_536)
def match_word(pattern: str, word: str) -> bool:
    """Return whether `pattern` matches all of `word`. The grammar tests the same few pairs repeatedly."""
    return re.fullmatch(pattern, word) is not None


def tokenize(text: str, span: Span) -> list[Token]:
    """Return the tokens of `text` within `span`. Their spans are offsets into `text`."""
    tokens = []
    for match in _TOKEN.finditer(text, *span):
        if word := match["common_word"] or match["word"]:
            tokens.append(Token("word", word.lower(), match.span()))
            continue
        is_definite = match[0].lower().startswith("the ")
        if match["ordinals"] or match["kind"]:
            kind = match["kind"] or match["numbered_kind"]
            owner = match["owner"] or match["numbered_owner"]
            ordinals = _parse_ordinals((match["ordinals"] or "").lower())
            name = _get_canonical_name(kind)
            room = _get_canonical_name(owner) or None
            tokens.append(
                Token("place", name, match.span(), _parse_count(match["place_determiner"]), ordinals, room, is_definite)
            )
        elif match["room"]:
            tokens.append(Token("room", _get_canonical_name(match["room"]), match.span()))
        elif match["item"] and match["item"].split()[0].lower() in _ANAPHORS:
            anaphor, *noun = match["item"].lower().split()
            refers_to_place = (
                not noun or noun[0] in ("one", "ones") or ends_with_place_kind(_singularize(match["item"]))
            )
            tokens.append(Token("word", anaphor, match.span(), is_definite=refers_to_place, complement=tuple(noun)))
        elif match["item"]:
            count = _parse_count(match["item_determiner"])
            name = " ".join(match["item"].lower().split())
            name = _singularize(name) if count > 1 and not match["packaging"] else name
            tokens.append(Token("item", name, match.span(), count, is_definite=is_definite))
    return tokens


def ends_with_place_kind(item: str) -> bool:
    """Return whether an item phrase, such as "sturdy desk", ends in a place kind."""
    return " " in item and _get_canonical_name(item.split()[-1]) in _PLACE_KINDS


def extract_item_name(phrase: str) -> str:
    """Return `phrase` in lower case, without its determiner and packaging."""
    return re.sub(rf"^(?:{_DETERMINER})?(?:{_PACKAGING})?", "", " ".join(phrase.lower().split()))


@lru_cache(maxsize=4096)
def get_item_key(name: str) -> str:
    """Return a key that is equal for spellings of one item: "dishbowl" and "dish bowls", "wine" and "wine bottle"."""
    name = re.sub(r" (?:bottle|bag|control)s?$", "", name)
    return _remove_whitespace(_singularize(name))


def _singularize(name: str) -> str:
    modifiers, space, head = name.rpartition(" ")
    return modifiers + space + lemmatize_noun(head)


@lru_cache(maxsize=1024)
def _get_canonical_name(name: str | None) -> str:
    return _CANONICAL_NAMES.get(_remove_whitespace(name or ""), "")


def _parse_ordinals(phrase: str) -> tuple[int, ...]:
    """Return the numbers in a list such as "first, third and 5th", or in a range such as "first through fourth"."""
    numbers: list[int] = []
    for range_word, word in _ORDINAL_TERM.findall(phrase):
        number = ORDINALS.index(word) + 1 if word in ORDINALS else int(word[:-2])
        numbers += range(numbers[-1] + 1, number + 1) if range_word and numbers[-1] < number else [number]
    return tuple(numbers)


@lru_cache(maxsize=1024)
def _parse_count(determiner: str | None) -> int:
    for word in (determiner or "").lower().split():
        if word in NUMBER_WORDS or word.isdecimal():
            return max(int(word), 1) if word.isdecimal() else NUMBER_WORDS.index(word) + 1
    return 1
