"""Split a run-on sentence, in which commas or semicolons join whole clauses."""

import re

from tomdemo.lemmas import is_known_word, is_verb
from tomdemo.records.base import Span

MIN_CLAUSE_COUNT = 4
"""A sentence with fewer clauses is read whole."""
_SEPARATOR = re.compile(r"[,;]\s+(?:(?:and|but) )?(?:then )?")
_REPORT = re.compile(r'["“”]|\b(?:s(?:ee|aw|ay|aid)|th(?:ink|ought)|believe|kn[eo]w|hear|notice)[sd]? that\b')
_PRONOUNS = frozenset(("he", "she", "they", "it", "i", "we", "there"))
_DETERMINERS = frozenset(("the", "a", "an", "his", "her", "their", "my"))
_SUBORDINATORS = frozenset(("while", "when", "after", "before", "if", "as", "because", "although", "once", "since"))
_FINITE_VERBS = frozenset(("is", "are", "was", "were", "has", "have", "had", "can", "cannot", "does", "did", "will"))
_MAX_SUBJECT_WORD_COUNT = 7


def split_clauses(text: str, span: Span) -> list[Span]:
    """Return the spans of the independent clauses in `text[span]`, or `span` alone if it has few or a report."""
    start, end = span
    separators = list(_SEPARATOR.finditer(text, start, end))
    if len(separators) < MIN_CLAUSE_COUNT - 1 or _REPORT.search(text, start, end):
        return [span]
    bounds = [start, *(offset for separator in separators for offset in separator.span()), end]
    parts = list(zip(bounds[::2], bounds[1::2], strict=True))
    words = [re.findall(r"[^\W_]+", text[slice(*part)]) for part in parts]
    clauses = [parts[0]]
    is_complete = _is_clause(words[0])
    for part, own_words in zip(parts[1:], words[1:], strict=True):
        is_subordinate = bool(own_words) and own_words[0].lower() in _SUBORDINATORS
        if is_complete and (_is_clause(own_words) or (is_subordinate and part != parts[-1])):
            clauses.append(part)
            is_complete = False
        else:
            clauses[-1] = (clauses[-1][0], part[1])
        is_complete |= _is_clause(own_words)
    return clauses if len(clauses) >= MIN_CLAUSE_COUNT else [span]


def _is_clause(words: list[str]) -> bool:
    """Whether the words start with a subject, and go on to a verb."""
    if len(words) < 2 or (first := words[0].lower()) in _SUBORDINATORS:
        return False
    following = words[1 : _MAX_SUBJECT_WORD_COUNT + 1]
    if first in _DETERMINERS:
        # The word after a determiner is a noun, and the last word may be a plural.
        return any(
            word in _FINITE_VERBS or (word.endswith(("s", "ed")) and is_verb(word) and word != words[-1])
            for word in following[1:]
        )
    is_subject = first in _PRONOUNS or (words[0].istitle() and (not is_known_word(first) or words[1].islower()))
    return is_subject and any(word in _FINITE_VERBS or (word.islower() and is_verb(word)) for word in following)
