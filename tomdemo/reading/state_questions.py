"""Recognise a question about the state of something, or about what someone will do given that state."""

import re
from collections.abc import Sequence
from typing import Literal, NamedTuple

from tomdemo.records.statements import Line

MAX_OPTION_COUNT = 6
MAX_CHARACTER_COUNT = 2000
MAX_NOUN_PHRASE_WORD_COUNT = 4
_QUESTION_OPENER = r"(?:Wh\w+|How|Does|Do|Will|Would|Is|In|As|The|If|Now|Did|Might|Can|Could)\b"
_NAME = rf"(?!{_QUESTION_OPENER})[^\W\d_a-z][\w-]*(?:\.? [A-Z][\w-]*){{0,2}}"
_AUXILIARY = r"(?i:does|do|did|will|would|is|might)"
_BELIEF_VERB = r"(?:believe|think|assume|suppose|expect|know|reckon|imagine|reali[sz]e|aware|consider)s?\b"
_ADVERBS = r"(?: (?:still|now|then|most|probably|likely|really|going|to))*"
_SUBJECT = rf"({_NAME}|(?i:s?he|they)|(?i:the|his|her|my|our)(?: [a-z-]+){{1,2}}?)"
_SUBJECT_FORMS = tuple(
    re.compile(form)
    for form in (
        rf"\b{_SUBJECT}{_ADVERBS} (?:{_BELIEF_VERB}|do\b)",
        rf"\b{_AUXILIARY} {_SUBJECT}\b",
        rf"\b({_NAME}|(?i:s?he|they))\b",
        rf"\b{_AUXILIARY} ([a-z]+)\b",
    )
)
_BELIEF = re.compile(rf"\b(?:{_BELIEF_VERB}|(?:belief|view|mind|opinion)\b)")
_ACTION = re.compile(r"\b(?:will|would|going to|gonna|next|plan\w*)\b|\bdo(?:es)?(?: with .*|\W*)$", re.I)
_REALITY = re.compile(r"^(?:is|are|what|how (?:is|are))\b.*\b(?:now|really|actually|reality|true|real|in fact)\b", re.I)
_OTHER_QUESTION = re.compile(
    r"\b(?:why|who|where\w*|location|feel\w*|emotion\w*|should|ought|least|rule[sd]? out|not|never|unlikely|"
    r"want\w*|trying|help\w*|hinder\w*|lying|honest|truth)\b|\bafter\?|n['\u2019]t\b",
    re.I,
)
_ASIDE = re.compile(r" do you think|\b(?:assuming|given|supposing|if)\b[^,]*,", re.I)
_STANCE = re.compile(r"\b(?:help\w*|hinder\w*|prevent\w*|indifferent|deceiv\w*|mislead\w*|lying|honest)\b", re.I)
_PLACE = r"(?:in|inside|on|under|behind|at) (?:the|his|her|their|it)\b"
_READER_QUESTION = re.compile(
    r"\b(?:look\w*|search\w*|find|correct|say|answer|which (?!way|of|is|best)\w+|inside|"
    rf"(?:{_PLACE}[\w ]*|is in(?: \w+){{0,2}})\W*$|(?:open|try|check)\w*(?= the))",
    re.I,
)
_CONTENTS_QUESTION = re.compile(r"\b(?:contain\w*|contents|hold\w*|held|filled|has|have|there is)\b", re.I)
_READER_OPTION = re.compile(
    rf"(?:^|\b(?:is|are|it's|they're|be|look\w*|search\w*|still) )(?:not )?{_PLACE}|"
    r"\b(?:look\w*|search\w*|check\w*|opens?|tr(?:y|ies)) (?:the|his|her)\b",
    re.I,
)
_NOUN_PHRASE = re.compile(r"(?:(?:an?|the|some) )?(?!yes|no\b)(\w+ )?\w+\.?", re.I)
_CONTAINER = re.compile(r"\b(?:box|carton|tin|jar|bottle|packet|bag|sack|tub|crate|envelope)\b", re.I)
_IGNORANCE = re.compile(r"no (?:idea|belief)|(?:not|n['\u2019]t) (?:know|tell|say)|guess", re.I)
_LABEL = re.compile(r"\b(?:(?:mis|re)?label\w*|marked|printed|pictur\w+|stamped|stencil\w*|written|sticker)\b", re.I)


class StateQuestion(NamedTuple):
    """`subject` is as the question spells it, and is empty for a question about reality."""

    verb: Literal["regards", "acts", "stands"]
    subject: str


def match_state_question(lines: Sequence[Line]) -> StateQuestion | None:
    """Match a multiple-choice question about one person's belief or next action, or about reality."""
    if sum(len(line.text) for line in lines) > MAX_CHARACTER_COUNT:
        return None
    question = next(line.text for line in lines if line.role == "question").split(" or ")[0]
    question = _ASIDE.sub("", question)
    options = [line.text for line in lines if line.role == "option"]
    if not 2 <= len(options) <= MAX_OPTION_COUNT or sum(bool(_STANCE.search(text)) for text in options) > 1:
        return None
    belief_count = len(_BELIEF.findall(question))
    if belief_count > 1 or _OTHER_QUESTION.search(question):
        return None
    if not (belief_count or _ACTION.search(question)):
        return StateQuestion("stands", "") if _REALITY.match(question) else None
    subject = next(filter(None, (form.search(question) for form in _SUBJECT_FORMS)), None)
    return StateQuestion("regards" if belief_count else "acts", subject[1]) if subject else None


def is_about_places(lines: Sequence[Line]) -> bool:
    """Whether the wording is that of a place, a container's contents, a goal or an intent, which the reader handles."""
    question = next(line.text for line in lines if line.role == "question")
    options = [line.text for line in lines if line.role == "option"]
    has_label = any(_LABEL.search(line.text) for line in lines)
    has_noun_options = all(len(text.split()) <= MAX_NOUN_PHRASE_WORD_COUNT for text in options)
    has_noun_phrases = all(_NOUN_PHRASE.fullmatch(text) for text in options)
    is_contents_question = bool(_CONTENTS_QUESTION.search(" ".join([question, *options])))
    return (
        bool(_READER_QUESTION.search(question))
        or (has_noun_phrases and any(_CONTAINER.search(line.text) for line in lines))
        or has_label + has_noun_options + is_contents_question > 1
        or sum(bool(_READER_OPTION.search(text)) for text in options) > 1
        or any(_IGNORANCE.search(text) for text in options)
    )
