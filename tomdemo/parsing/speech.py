"""Rewrite transcribed first-person speech as narration: "I'm opening the fridge" becomes "C opens the fridge".

Only a clause that reports a present action becomes one. A belief, plan, memory, question or denial is quoted, as in
'C says "I think the milk is in the fridge"', and no fact is derived from a quotation.
"""

import re
from collections.abc import Iterator, Sequence
from functools import cache

import lemminflect

from tomdemo.parsing.captions import Cue

_TRANSITIVE_VERBS = (
    "add carry check chop clean close crack cut drop dry empty fill flip fold get grab hang hold lift load lock mix "
    "open peel pick place plug pour press pull push put read remove return rinse scoop see serve set shake shut slice "
    "spread squeeze stir switch take throw turn unload unlock unpack use wash wipe notice spot pass leave enter move"
)
_INTRANSITIVE_VERBS = "walk go head come look sit stand wait eat drink stir turn move leave"
_VERB_ALIASES = {"grab": "take", "shut": "close", "place": "put", "head": "walk"}
_MEMORY_FORMS = ("left", "saw", "seen")
"""As in "I left my keys in the drawer"."""

_DETERMINER = r"(?:an?|the|some|my|our|his|her|their|this|that|these|those|another|two|three)"
_ADVERBS = r"(?:(?:now|just|then|also|first|finally|slowly|quickly|carefully) )*"
_FILLER = r"(?:ok(?:ay)?|all ?right|right|well|so|and|but|now|then|next|first|finally|after that|oh|ah|yeah|here)"
_LEADING_FILLERS = re.compile(rf"(?:{_FILLER}\b[ ,]*)*", re.I)
_HESITATION = re.compile(r",? ?\b(?:u[mh]+|erm?|hm+)\b,?|\.{3}|…|[\"“”♪]|\[[^]]*]|\([^)]*\)", re.I)
_SENTENCE = re.compile(r"\w.*?(?:[.!?]+(?= |$)|$)")
_CLAUSE_BOUNDARY = re.compile(
    r"[,;] | (?=(?:and|then|but|so|because|while|now I)\b)| (?=to (?:get|see|find|check|take|put|make|look|grab)\b)"
)
_ACTION = re.compile(
    rf"(?P<subject>I(?:'m| am|'ve| have| can(?= see))? )?{_ADVERBS}(?P<verb>[a-z]+)(?: (?P<complement>.+))?", re.I
)
_NON_FACTUAL = re.compile(
    r"n't\b|'(?:ll|d)\b|\b(?:no|not|never|nothing|if|when(?:ever)?|unless|whether|or|maybe|perhaps|probably|will|would"
    r"|could|should|might|must|think|thought|guess|believe|hope|suppose|remember|imagine|pretend|sa(?:ys?|id)|usually"
    r"|always|often|sometimes|normally|every|yesterday|earlier|ago|last|already|before|later|tomorrow|tonight|soon"
    r"|this morning|in a (?:minute|moment|second))\b",
    re.I,
)
"""A word that suspends the rest of its sentence, up to a "so", "but" or "now"."""
_SCOPE_END = re.compile(r"(?:and )?(?:so|but|now)\b")
_EMBEDDED_CLAUSE = re.compile(
    r"'s (?:in|on|an?|the)\b|\b(?:is|are|was|were|has|makes|takes|i|you|what|why|how)\b", re.I
)
_IDIOM = re.compile(
    r"take (?:an? (?:\w+ )?(?:look|peek|break|seat|step|sip|bite|moment|minute|second|breath|guess)|the time|it)\b"
    r"(?! (?:out|from|off)\b|$(?<=it))|look (?:for|like|forward)|go (?:and|for)\b|hold on|close (?:my|the) eyes"
    rf"|(?:go|head|come) to (?!{_DETERMINER} )|get (?:it|the (?:feeling|idea))$"
)
_OBJECT = re.compile(rf"(?:(?:up|out|down|back|away|on|off|open|in|inside) )?(?:{_DETERMINER} \w|(?:it|them)\b)")
_MASS_OBJECT_VERBS = ("add", "pour", "cut", "chop", "slice", "peel", "wash", "rinse", "mix", "open", "close")
"""These are literal even with no determiner, as in "pouring milk"."""
_TRAILING_PARTICLE = re.compile(rf"^({_DETERMINER}(?: [\w'-]+){{1,3}}?) (up|down|back|away|out(?! of))\b")
_TRAILING_ADVERBS = re.compile(r"(?: ?\b(?:right now|now|again|here|too|as well|first|next))+$")


def narrate_speech(utterances: Sequence[Cue]) -> list[Cue]:
    """Return a point cue for each action and each remark. Its time is interpolated from its offset in the utterance."""
    cues = []
    for utterance in utterances:
        text = " ".join(_HESITATION.sub(" ", utterance.text).replace("\u2019", "'").split())
        for sentence in _SENTENCE.finditer(text):
            for offset, line in _narrate_sentence(sentence[0]):
                fraction = (sentence.start() + offset) / len(text)
                time = round(utterance.start + fraction * (utterance.end - utterance.start), 1)
                cues.append(Cue(time, time, line))
    return cues


def _narrate_sentence(sentence: str) -> Iterator[tuple[int, str]]:
    """Yield each line with its character offset. Adjacent clauses that are not actions form one quotation."""
    remark_offset = None
    is_suspended = False
    follows_action = False
    for offset, clause in _split_clauses(sentence.rstrip(".!?")):
        is_suspended = (is_suspended and not _SCOPE_END.match(clause)) or bool(_NON_FACTUAL.search(clause))
        if not (content := _strip_fillers(clause)):
            continue
        action = None if is_suspended or sentence.endswith("?") else _rewrite_action(content, follows_action)
        follows_action = action is not None
        if action:
            if remark_offset is not None:
                yield remark_offset, _quote_remark(sentence[remark_offset:offset])
            remark_offset = None
            yield offset, action
        elif remark_offset is None:
            remark_offset = offset
    if remark_offset is not None:
        yield remark_offset, _quote_remark(sentence[remark_offset:])


def _split_clauses(sentence: str) -> Iterator[tuple[int, str]]:
    """Yield each clause with its offset. The "and" of "the milk and the eggs" is not a boundary."""
    start = 0
    for boundary in _CLAUSE_BOUNDARY.finditer(sentence):
        following_text = sentence[boundary.end() :]
        is_list = re.match(
            rf"(?:and )?{_DETERMINER}(?: \w+){{1,2}}(?:$|,| and\b| (?:in|on|from|out)\b)", following_text
        )
        if not is_list or _EMBEDDED_CLAUSE.search(is_list[0]):
            yield start, sentence[start : boundary.start()]
            start = boundary.end()
    yield start, sentence[start:]


def _strip_fillers(clause: str) -> str:
    return _LEADING_FILLERS.sub("", clause, count=1)


def _quote_remark(remark: str) -> str:
    return f'C says "{remark.rstrip(" ,;.")}"'


def _rewrite_action(clause: str, follows_action: bool) -> str | None:
    """Return the clause with C as its subject, or None. With no subject, it is a participle or `follows_action`."""
    match = _ACTION.fullmatch(clause)
    if match is None or (verb := _build_lemmas_by_form().get(form := match["verb"].lower())) is None:
        return None
    needs_participle = match["subject"].lower() in ("i'm ", "i am ") if match["subject"] else not follows_action
    if needs_participle and not form.endswith("ing"):
        return None
    verb = _VERB_ALIASES.get(verb, verb)
    complement = _TRAILING_ADVERBS.sub("", match["complement"] or "")
    if _EMBEDDED_CLAUSE.search(complement) or _IDIOM.match(f"{verb} {complement}"):
        return None
    has_object = _OBJECT.match(complement) or (complement and verb in _MASS_OBJECT_VERBS)
    if not (has_object or verb in _INTRANSITIVE_VERBS.split()):
        return None
    complement = _TRAILING_PARTICLE.sub(r"\2 \1", complement)
    complement = re.sub(r"\b(?:my|our|this|that|these|those)\b(?= \w)", "the", complement)
    if verb == "get" and re.search(r"\b(?:out|from)\b", complement):
        verb = "take"
    return f"C {lemminflect.getInflection(verb, 'VBZ')[0]} {complement}".strip()


@cache
def _build_lemmas_by_form() -> dict[str, str]:
    return {
        form: verb
        for verb in f"{_TRANSITIVE_VERBS} {_INTRANSITIVE_VERBS}".split()
        for tag in ("VB", "VBG", "VBD", "VBN")
        for form in lemminflect.getInflection(verb, tag)
        if form not in _MEMORY_FORMS
    }
