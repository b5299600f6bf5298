"""The motions that a goal in free text names, and the likelihood of a video's recognised motions under it."""

import re
from collections.abc import Sequence

from tomdemo.lemmas import is_noun, is_verb, lemmatize_verb, split_words
from tomdemo.records.frame_evidence import Motions
from tomdemo.records.timeline import EventVerb

_OPTION_PATTERNS: tuple[tuple[str, tuple[EventVerb, ...]], ...] = (
    (r"get (?:rid|ready|dressed|to|up|going)|take (?:a|an) (?:photo\w*|picture|break|nap|shower|look|seat)", ()),
    (r"(?:return|get back) to|leave(?:$| for| the (?:\w+ ?room|room|kitchen|house)$)|set the table|pull over", ()),
    (r"(?:pull|push|slide|tear|get)\b.* open", ("open",)),
    (r"(?:pull|push|slide)\b.* (?:shut|closed)", ("close",)),
    (r"(?:turn|switch) (?:.* )?(?:on|off|up|down)|press|set (?!.*\b(?:down|on|aside)\b)|start|adjust|dial", ("use",)),
    (r"(?:fill|refill) (?:up )?the (?:dishwasher|fridge|washing machine|drawer|cupboard|shelf|box)", ("put",)),
    (r"empty (?:out )?the (?:dishwasher|fridge|washing machine|drawer|cupboard|shelf)", ("take",)),
    (r"throw|toss|discard|bin|add|transfer", ("put", "pour")),
    (r"put|place|load|store|return|insert|stack|hang|set|drop|leave|stow|pack|replace|lay|plug", ("put",)),
    (r"get at", ("take", "open")),
    (r"scoop|spoon|serve|ladle|dish", ("take", "stir")),
    (r"take|get|remove|unload|fetch|grab|pick|lift|retrieve|collect|pull|unpack|unplug|find", ("take",)),
    (r"pour|fill|refill|water|drain|sprinkle|season|tip|top|decant|weigh|measure", ("pour",)),
    (r"empty", ("pour", "take")),
    (r"wash|wipe|clean|scrub|dry|rinse|polish|dust|sweep|mop", ("wash",)),
    (r"scrape", ("wash", "stir")),
    (r"stir|mix|whisk|scramble|spread|beat|butter|fry", ("stir",)),
    (r"open|unwrap|unfold|uncover|unscrew|unzip|tear", ("open",)),
    (r"close|shut|seal|fold|cover|wrap|flatten|zip", ("close",)),
    (r"cut|chop|slice|dice|peel|grate|mince", ("cut",)),
)
"""The first pattern that matches the start of an option's verb phrase gives the motions that it may involve."""
_LEAD = re.compile(
    r"(?:(?:the (?:camera wearer|\w+)|they|he|she|c|i|someone)(?:'s|'re| is| are| am| was| were| has been| have been)? "
    r"(?:(?:most )?(?:likely|probably) )?)?"
    r"(?:(?:wants?|wanted|needs?|tries|trying|attempting|intends?|plans?|aims?|going|about|"
    r"would like|in order|goal is) )?"
    r"(?:to |will )?(?:(?:start|begin|keep|finish) (?=\w+ing\b))?(?:(?:careful|quick|gent|slow|final)ly )?"
)
_BASE_RATES: Motions = {
    "put": 0.25, "take": 0.1, "pour": 0.14, "wash": 0.08, "stir": 0.09, "open": 0.08, "close": 0.1, "use": 0.06,
}  # fmt: skip
"""About each motion's mean probability over everyday clips. Dividing by it removes the recogniser's bias to "put"."""
_LAPSE = 0.2
"""The probability that the recogniser's output is unrelated to the goal's motion."""
_DOOR_WEIGHT = 0.5
"""How much opening something counts for taking or putting a thing, which often needs it."""
_ABSTRACT_EXPONENT = 0.75
"""A goal such as "make tea" may involve any motion, so its ratio is the best option's to this power."""


def extract_verb_phrase(option: str) -> str:
    """Return an option without its subject and "wants to", as in "fill the kettle"."""
    text = option.strip().rstrip(".")
    lead = _LEAD.match(text.lower())
    rest = text[lead.end() :] if lead else text
    first_word = next(iter(split_words(rest)), "")
    return rest if is_verb(first_word) else text


def is_verb_phrase(option: str) -> bool:
    """Whether `option`, without its subject and "wants to", starts with a verb's base form."""
    verb = next(iter(_split_phrase(option)), "")
    return is_verb(verb) and lemmatize_verb(verb) == verb


def list_option_motions(option: str) -> tuple[EventVerb, ...]:
    """Return the motions that `option` names. A goal such as "make tea" names none."""
    verb, *rest = _split_phrase(option) or [""]
    phrase = " ".join([lemmatize_verb(verb), *rest])
    return next((verbs for pattern, verbs in _OPTION_PATTERNS if re.match(rf"(?:{pattern})\b", phrase)), ())


def compute_motion_ratios(options: Sequence[str], windows: Sequence[Motions]) -> list[float]:
    """Return P(windows | option) ÷ P(windows) [option], where an option's motion is expected in some windows."""
    if not windows:
        return [1.0] * len(options)
    ratios: Motions = {
        verb: sum(window[verb] for window in windows) / (len(windows) * rate) for verb, rate in _BASE_RATES.items()
    }
    ratios["cut"] = 1.0  # The recogniser has no class for it.
    ratios["take"], ratios["put"] = (max(ratios[verb], _DOOR_WEIGHT * ratios["open"]) for verb in ("take", "put"))
    named_ratios = [
        _LAPSE + (1 - _LAPSE) * sum(ratios[verb] for verb in verbs) / len(verbs) if verbs else None
        for verbs in map(list_option_motions, options)
    ]
    abstract_ratio = max([1.0, *filter(None, named_ratios)]) ** _ABSTRACT_EXPONENT
    return [ratio or abstract_ratio for ratio in named_ratios]


def _split_phrase(option: str) -> list[str]:
    """Return the words of the verb phrase. A single noun, such as "water", is not one."""
    words = split_words(extract_verb_phrase(option))
    return [] if words == split_words(option) and len(words) == 1 and is_noun(words[0]) else words
