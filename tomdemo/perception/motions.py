"""Group the action recogniser's classes by the verbs of perception.

The classes are the 174 templates of Something-Something V2, such as "Putting [something] into [something]".
"""

import re
from collections.abc import Mapping

from tomdemo.records.frame_evidence import Motions
from tomdemo.records.timeline import EventVerb

_CLASS_PATTERNS: dict[EventVerb, str] = {
    "walk": r"camera$(?<!the camera)|^turning the camera",
    "pour": r"pour|^spilling|sprinkl|^tipping .* with |upside down",
    "wash": r"wip(?:e|ing) |wringing",
    "stir": r"spread|scoop",
    "put": r"\bput|^(?:stuff|dropp|lay|stack|pil|bury|plugg|throw)ing|attach",
    "take": r"\btak(?:e|ing) |\bpick|^pulling .* (?:out of|behind of)|^(?:digg|remov)ing|^lifting .* completely with",
    "open": r"\bopen|^un(?:cover|fold)ing|tearing|separates|^showing that",
    "close": r"\bclos(?:e|ing) |^(?:cover|fold|bend)ing",
    "use": r"\bpok(?:e|ing) |^touching|twist",
    "hold": r"^holding|^showing",
}
"""The first pattern that matches a class's label gives its verb."""


def group_classes(probabilities: Mapping[str, float]) -> Motions:
    """Sum the recogniser's probabilities, which are keyed by class label."""
    motions: Motions = dict.fromkeys(_CLASS_PATTERNS, 0.0)
    for label, probability in probabilities.items():
        if verb := next((v for v, pattern in _CLASS_PATTERNS.items() if re.search(pattern, label.lower())), None):
            motions[verb] += probability
    return motions
