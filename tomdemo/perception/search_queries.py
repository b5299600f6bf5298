"""Recognise a question about a search: its options name things to look for, or places to look in."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from tomdemo.lemmas import get_content_lemmas, is_known_word, is_noun, is_verb
from tomdemo.perception.facts import ARTICLE, PREPOSITIONS
from tomdemo.records.steering import Task
from tomdemo.records.timeline import Event

NAME_PATTERN = rf"(?P<name>(?:(?!(?:{PREPOSITIONS}|and|for|with)\b)[\w'-]+ ?){{1,3}})"
NEGATION = re.compile(r"\b(?:no|not|never|without)\b|n['\u2019]t", re.I)
UNNAMED_THING = "thing"

_WORD = r"(?P<word>(?:[\w-]+ )?[\w-]+(?<!\w{4}ing))"
_GETS = r"(?:find|get|fetch|grab|take|retrieve|collect|locate|look for|search for|pick up)"
_GOAL = re.compile(
    r"(?:(?:[\w']+ ){0,3}(?:wants?|wanted|needs?|needed|seeks?|came(?: in)?|"
    r"(?:is|are|was|were|been) (?:looking for|searching for|after|trying)) |(?:looking|searching) for )?"
    rf"(?:(?:to )?{_GETS} |(?:finding|getting|fetching) )?(?:{ARTICLE} {NAME_PATTERN}|{_WORD})"
)
_BELIEF = re.compile(
    rf"(?:(?P<lead>.*\b(?:is|are|was|were|be) )?(?:in|inside|on|under) )?{ARTICLE} {NAME_PATTERN}"
    rf"|(?:(?:in|inside) )?{_WORD}"
)
_SOUGHT = re.compile(
    rf"\b(?:think|thought|believe|expect|assume)(?:s|d|ed)? (?:that )?{ARTICLE} ([\w' -]{{1,40}}?) "
    r"(?:is|are|was|were|to be|would be)\b"
)
_STATED_GOAL = re.compile(
    rf"\b(?:want(?:s|ed)?|need(?:s|ed)?|(?:look|search)\w* for|to {_GETS}) {ARTICLE} {NAME_PATTERN}(?=[,.?]|$)"
)
_ASKS_GOAL = re.compile(
    r"\b(?:want|need|goal|after|look\w* for|search|seek|hunt|fetch|inten|aim|try|tried|likely|"
    r"why|getting|purpose|c[oa]me)",
    re.I,
)


@dataclass(frozen=True)
class SearchQuery:
    """For a goal, `things` are the options' and there are no `places`. For a belief, `places` are the options'."""

    things: tuple[str, ...]
    places: tuple[str, ...] = ()

    @property
    def named_things(self) -> list[str]:
        return [thing for thing in self.things if thing != UNNAMED_THING]


def parse_search_query(
    question: str, options: Sequence[str], task: Task, events: Sequence[Event] = ()
) -> SearchQuery | None:
    """Return None if some option is of another kind. A premise among `events` may name the thing that is sought."""
    texts = [option.casefold().rstrip(". ") for option in options]
    pattern = {"goal": _GOAL, "belief": _BELIEF}.get(task)
    matches = [match for text in texts if pattern and not NEGATION.search(text) and (match := pattern.fullmatch(text))]
    if any(" " in (word := match["word"] or "") and not _is_compound_noun(word) for match in matches):
        return None
    names = tuple((match["name"] or match["word"]).strip() for match in matches)
    if len({frozenset(get_content_lemmas(name)) for name in names} - {frozenset()}) < len(texts):
        return None
    if task == "goal":
        return SearchQuery(names) if _asks_for_thing(question, texts) else None
    if not (re.search(r"\bwhere\b", question, re.I) or all(re.search(r"\b(?:in|inside|on|under) ", t) for t in texts)):
        return None
    leads = {match["lead"] or "" for match in matches}
    if len(leads) > 1 or "nothing" in leads.pop():
        return None
    sought = _SOUGHT.search(f"{question} {texts[0]}".casefold())
    premises = [*(event.sentence for event in events if event.start is None), question]
    stated = next(filter(None, (_STATED_GOAL.search(text.casefold()) for text in premises)), None)
    return SearchQuery((sought[1] if sought else stated["name"].strip() if stated else UNNAMED_THING,), names)


def _is_compound_noun(words: str) -> bool:
    """Whether two words are like "orange juice", and not like "make tea" or "to eat"."""
    first, second = words.split()
    return not is_verb(first) and first != "to" and (is_noun(second) or not is_known_word(second))


def _asks_for_thing(question: str, options: Sequence[str]) -> bool:
    """The things in "What is she trying to clean?" are not sought, and nor are the places in "Where does she go?"."""
    if not _ASKS_GOAL.search(question) or re.search(r"\bwhere\b", question, re.I):
        return False
    infinitive = re.search(r"\b(?:tr(?:y|ies|ied|ying)|want\w*|need\w*|intend\w*|aim\w*) to (.*)", question, re.I)
    if infinitive is None or re.match(rf"{_GETS}\b", infinitive[1], re.I):
        return True
    is_open = re.match(r"(?:do|achieve|accomplish)\b", infinitive[1], re.I)
    return bool(is_open) and all(re.search(rf"\b{_GETS}\b|\bwants?\b", option) for option in options)
