"""Infer facts from short sentences, and parse the fact notation."""

import re
from collections.abc import Iterable

from tomdemo.errors import RefusalError
from tomdemo.records.timeline import Fact, Source

PREPOSITIONS = "in|into|inside|on|onto|from|out of|off|at|to|towards?|under|over"
ARTICLE = "(?:an?|the|some|his|her|their)"
_PHRASE_BOUNDARY = (
    rf"(?:{PREPOSITIONS}|{ARTICLE}|with|and(?= {ARTICLE}\b| \w+(?:ing|s)\b| then)|using|that|which|while|is|then)\b"
)
_NOUN_PHRASE = rf"(?:{ARTICLE} )?(?:(?!{_PHRASE_BOUNDARY})[\w'-]++ ?){{1,5}}"
_NOUN_PHRASE_LIST = rf"{ARTICLE} {_NOUN_PHRASE}(?:(?:,| ?and|, and) {ARTICLE} {_NOUN_PHRASE}){{0,5}}"
_ACTION = re.compile(
    rf"\b(open|clos|shut|tak|pick|grab|hold|lift|carr|remov)(?:e?s|t?ing|ies|ying|bing) (?:up |out )?({_NOUN_PHRASE})"
)
_CONTAINS = re.compile(
    rf"(?P<place>{ARTICLE} {_NOUN_PHRASE}) with (?P<things>{_NOUN_PHRASE_LIST}) "
    r"(?P<preposition>inside|in it|on it|on the shelf)"
)
_LOCATION = re.compile(
    rf"(?P<things>{_NOUN_PHRASE_LIST}|^{_NOUN_PHRASE}) "
    rf"(?P<preposition>in|into|inside|on|onto) (?P<place>{_NOUN_PHRASE})"
)
_IGNORED_PLACE = re.compile(r"\b(?:hands?|kitchen|room|bathroom|setting|background|front|it|shelf)$")
_FACT_NOTATION = re.compile(r"(in|on|open|closed|holding|near)\s*\(([^(),]+)(?:,([^(),]+))?\)", re.I)


def infer_facts(action: str, complement: str) -> list[Fact]:
    """Return the facts that hold after `action`. `complement` is the sentence after its verb."""
    complement = complement.lower()
    facts = []
    for verb, thing in _ACTION.findall(f"{action.lower()} {complement}"):
        relation = {"open": "Open", "clos": "Closed", "shut": "Closed"}.get(verb, "Holding")
        facts.append({"relation": relation, "thing": extract_noun_phrase(thing)})
    held_things = {fact["thing"] for fact in facts if fact["relation"] == "Holding"}
    for match in (*_CONTAINS.finditer(complement), *_LOCATION.finditer(complement)):
        relation = "On" if match["preposition"] in ("on", "onto", "on it") else "In"
        place = extract_noun_phrase(match["place"])
        things = [extract_noun_phrase(thing) for thing in re.split(rf"(?:,? and|,) (?={ARTICLE} )", match["things"])]
        facts += [
            {"relation": relation, "thing": thing, "place": place}
            for thing in things
            if thing not in held_things and not _IGNORED_PLACE.search(place)
        ]
    return list(dict.fromkeys(Fact.model_validate(fact) for fact in facts))


def parse_facts(text: str) -> list[Fact]:
    """Parse facts in the notation of the timeline table, such as "In(milk, fridge); Open(fridge)"."""
    if unparsed_text := _FACT_NOTATION.sub("", text).strip(" ;,"):
        raise RefusalError(
            f'"{unparsed_text}" is not a fact such as In(milk, fridge). Use In, On, Open, Closed, Holding or Near.'
        )
    facts = [
        Fact.model_validate({"relation": relation.title(), "thing": thing.strip(), "place": place.strip() or None})
        for relation, thing, place in _FACT_NOTATION.findall(text)
    ]
    if invalid_facts := [fact for fact in facts if (fact.relation in ("In", "On")) != bool(fact.place)]:
        raise RefusalError(
            f"{invalid_facts[0]} is not a fact: In and On take a thing and a place, and the rest a thing alone."
        )
    return facts


def assign_source(facts: Iterable[Fact], source: Source) -> tuple[Fact, ...]:
    return tuple(fact.model_copy(update={"sources": (source,)}) for fact in facts)


def extract_noun_phrase(phrase: str) -> str:
    """Return the first noun phrase in `phrase` without its article, truncated to 200 characters."""
    match = re.match(_NOUN_PHRASE, phrase.lower())
    return re.sub(rf"^{ARTICLE} ", "", match[0].strip())[:200] if match else ""
