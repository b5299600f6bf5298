"""Detect events from each window's motion, place and held thing. All scores here are uncalibrated.

The place is a hidden Markov chain: it is unlikely to change while the hands work, and likely while the camera travels.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
import scipy  # It imports `scipy.special` at first use, which shortens start-up.

from tomdemo.inference.transcripts import Floats
from tomdemo.perception.vocabulary import NOTHING_HELD, Vocabulary
from tomdemo.records.frame_evidence import Motions
from tomdemo.records.timeline import EventVerb
from tomdemo.records.video import Frame

_STATIONARY_VERBS: tuple[EventVerb, ...] = ("open", "close", "take", "pour", "wash", "stir", "use")
_VERBS_WITH_THING: tuple[EventVerb, ...] = ("open", "close", "take", "put", "hold", "wash", "use")
"""Of pouring and stirring, a picture shows the vessel, which is not the verb's object."""
_STATIONARY_SWITCH_PROBABILITY = 0.02
_WALKING_SWITCH_PROBABILITY = 0.9
_OTHER_SWITCH_PROBABILITY = 0.4
_PLACE_LOGIT_SCALE = 0.8
"""Less than 1, because a place's consecutive frames share their errors."""
_SURFACE_DOOR_PENALTY = 1.0
"""In logits, against a surface as the place of an opening or a closing."""
_MIN_TRAVELLING_PROBABILITY = 0.85
"""The recogniser takes a sideways walk for "put" or "hold", with less probability than this."""


@dataclass(frozen=True)
class WindowScores:
    """`motions` is empty for a single frame. The logits are of the last frame, in the order of the vocabulary.

    `holding_logits` has one more entry than the vocabulary has things, for `NOTHING_HELD`.
    """

    start: float
    frame: Frame
    motions: Motions
    place_logits: Floats
    holding_logits: Floats


@dataclass(frozen=True)
class Detection:
    """An event that ends at `frame`. `thing` is empty where the verb has no object, or that is `location`."""

    start: float
    frame: Frame
    verb: EventVerb
    verb_probability: float
    location: str
    location_probability: float
    thing: str = ""
    thing_probability: float = 0.0


def detect_events(windows: Sequence[WindowScores], vocabulary: Vocabulary) -> list[Detection]:
    marginals = _compute_place_marginals(windows, vocabulary)
    detections: list[Detection] = []
    for detection in _generate_detections(windows, marginals, vocabulary):
        previous = detections[-1] if detections and detections[-1].location == detection.location else None
        is_reach = previous and (previous.verb, detection.verb) == ("use", "take")  # The hand touches it first.
        if previous and (is_reach or previous.verb == detection.verb):
            probability = max(previous.verb_probability, detection.verb_probability)
            detections[-1] = replace(detection, start=previous.start, verb_probability=probability)
        else:
            detections.append(detection)
    return [_name_thing(detection, windows, vocabulary) for detection in detections]


def _compute_place_marginals(windows: Sequence[WindowScores], vocabulary: Vocabulary) -> Floats:
    """Return P(place | all windows) [window, place], by the forward-backward algorithm."""
    place_count = len(vocabulary.places)
    is_surface = np.arange(place_count) >= len(vocabulary.containers)
    emissions, transitions = [], []
    for window in windows:
        motions = window.motions
        door_probability = motions.get("open", 0) + motions.get("close", 0)
        logits = _PLACE_LOGIT_SCALE * window.place_logits - _SURFACE_DOOR_PENALTY * door_probability * is_surface
        emissions.append(scipy.special.softmax(logits))
        stationary, walking = sum(motions.get(verb, 0) for verb in _STATIONARY_VERBS), motions.get("walk", 0)
        switch = (
            stationary * _STATIONARY_SWITCH_PROBABILITY
            + walking * _WALKING_SWITCH_PROBABILITY
            + (1 - stationary - walking) * _OTHER_SWITCH_PROBABILITY
        )
        transitions.append((1 - switch) * np.eye(place_count) + switch / place_count)
    forward = [emissions[0]]
    for emission, transition in zip(emissions[1:], transitions[1:], strict=True):
        forward.append(_normalise(forward[-1] @ transition * emission))
    backward = [np.ones(place_count)]
    for emission, transition in zip(emissions[:0:-1], transitions[:0:-1], strict=True):
        backward.append(_normalise(transition @ (emission * backward[-1])))
    return _normalise(np.array(forward) * backward[::-1])


def _generate_detections(
    windows: Sequence[WindowScores], marginals: Floats, vocabulary: Vocabulary
) -> Iterator[Detection]:
    """A window in which the place changes has a walk, after any closing and before any other action."""
    place_indices = marginals.argmax(1)

    def create_detection(index: int, verb: EventVerb, probability: float, place_window_index: int) -> Detection:
        location = vocabulary.places[place_indices[place_window_index]]
        window = windows[index]
        return Detection(
            window.start, window.frame, verb, probability, location, float(marginals[place_window_index].max())
        )

    for index, window in enumerate(windows):
        if not window.motions:
            yield create_detection(index, "look", 1, index)
            continue
        verb = max(window.motions, key=window.motions.__getitem__)
        probability = window.motions[verb]
        if index == 0 or place_indices[index] == place_indices[index - 1]:
            yield create_detection(index, "look" if verb == "walk" and index else verb, probability, index)
            continue
        if verb == "close":
            yield create_detection(index, verb, probability, index - 1)
        switch_probability = 1 - float(marginals[index] @ marginals[index - 1])
        has_action = verb not in ("walk", "close") and (
            verb in _STATIONARY_VERBS or probability >= _MIN_TRAVELLING_PROBABILITY
        )
        yield create_detection(index, "walk", switch_probability, index)
        if has_action:
            yield create_detection(index, verb, probability, index)


def _name_thing(detection: Detection, windows: Sequence[WindowScores], vocabulary: Vocabulary) -> Detection:
    """A thing that is taken shows best afterwards, in the hand. Any other shows during its event."""
    is_door = detection.verb in ("open", "close") and detection.location in vocabulary.containers
    if is_door or detection.verb not in _VERBS_WITH_THING:
        return detection
    end = next(index for index, window in enumerate(windows) if window.frame == detection.frame) + 1
    if detection.verb == "take":
        shown = windows[end - 1 : end + 1]
    else:
        shown = [window for window in windows[:end] if window.start >= detection.start]
    probabilities = scipy.special.softmax(np.mean([window.holding_logits for window in shown], axis=0))
    name = (*vocabulary.things, NOTHING_HELD)[probabilities.argmax()]
    if name == NOTHING_HELD:
        return detection
    return replace(detection, thing=name, thing_probability=float(probabilities.max()))


def _normalise(weights: Floats) -> Floats:
    return np.asarray(weights / weights.sum(axis=-1, keepdims=True))
