"""Convert a detection's scores to the probability that it is true, by coefficients fitted to labelled videos."""

from functools import cache

import scipy  # It imports `scipy.special` at first use, which shortens start-up.

from tomdemo.paths import PERCEPTION_DIRECTORY
from tomdemo.perception.detection import Detection
from tomdemo.records.base import Record
from tomdemo.records.timeline import MIN_STATED_CONFIDENCE, Observation

RELIABILITY_PATH = PERCEPTION_DIRECTORY / "reliability.json"
MIN_STATED_PART_CONFIDENCE = 0.5
MIN_SUGGESTED_PART_CONFIDENCE = 0.3
_MAX_PROBABILITY = 0.99


class LogisticFit(Record):
    """P(true) = sigmoid(slope × logit(score) + intercept + the offset of the detection's verb)."""

    slope: float
    intercept: float
    offsets: dict[str, float] = {}

    def calibrate(self, score: float, verb: str) -> float:
        return float(
            scipy.special.expit(self.slope * compute_feature(score) + self.intercept + self.offsets.get(verb, 0))
        )


class Reliability(Record):
    verb: LogisticFit
    thing: LogisticFit
    location: LogisticFit


@cache
def load_reliability() -> Reliability:
    return Reliability.model_validate_json(RELIABILITY_PATH.read_bytes())


def compute_feature(score: float) -> float:
    return float(scipy.special.logit(min(max(score, 1 - _MAX_PROBABILITY), _MAX_PROBABILITY)))


def build_observation(detection: Detection, reliability: Reliability) -> Observation:
    """Return an observation that can be stated, or else a suggestion.

    A thing or a location that is probably wrong is left out, as in "pours something". A suggestion keeps less
    probable ones than a statement does, since confirming is quicker than typing.
    """
    statement = _describe_detection(detection, reliability, MIN_STATED_PART_CONFIDENCE)
    if statement.confidence >= MIN_STATED_CONFIDENCE:
        return statement
    return _describe_detection(detection, reliability, MIN_SUGGESTED_PART_CONFIDENCE)


def _describe_detection(detection: Detection, reliability: Reliability, min_part_confidence: float) -> Observation:
    verb = detection.verb
    confidence = reliability.verb.calibrate(detection.verb_probability, verb)
    location_confidence = reliability.location.calibrate(detection.location_probability, verb)
    thing_confidence = reliability.thing.calibrate(detection.thing_probability, verb)
    has_thing = bool(detection.thing) and thing_confidence >= min_part_confidence
    if verb in ("walk", "look", "open", "close") and not has_thing:  # The location would be taken for the object.
        has_location = not detection.thing
    else:
        has_location = location_confidence >= min_part_confidence
    return Observation(
        verb=verb,
        object=detection.thing if has_thing else "",
        location=detection.location if has_location else "",
        confidence=confidence * (location_confidence if has_location else 1) * (thing_confidence if has_thing else 1),
    )
