"""Fit the probability that each part of a detection is true."""

from collections.abc import Sequence

import numpy as np
from sklearn.linear_model import LogisticRegression

from tomdemo.datasets.labelled_videos import LabelledVideo
from tomdemo.evaluation.perception_score import matches_name, overlaps_label
from tomdemo.perception.detection import Detection
from tomdemo.perception.reliability import LogisticFit, Reliability, compute_feature

Sample = tuple[float, str, bool]
"""A score, its detection's verb, and whether that part of the detection is true."""
_PLACE_VERBS = ("walk", "open", "close")


def fit_reliability(videos: Sequence[tuple[LabelledVideo, Sequence[Detection]]]) -> Reliability:
    """A thing or a location is judged only where the verb is true, since the three probabilities are multiplied."""
    verbs: list[Sample] = []
    things: list[Sample] = []
    locations: list[Sample] = []
    for video, detections in videos:
        for detection in (detection for detection in detections if detection.verb != "look"):
            verb = detection.verb
            labels = [
                label
                for label in video.events
                if label.verb == verb and overlaps_label(detection.start, detection.frame.time, label)
            ]
            verbs.append((detection.verb_probability, verb, bool(labels)))
            if labels and detection.thing:
                is_true = any(matches_name(detection.thing, label.object) for label in labels)
                things.append((detection.thing_probability, verb, is_true))
            is_about_place = verb in _PLACE_VERBS and not detection.thing
            if places := [name for label in labels if (name := label.object if is_about_place else label.location)]:
                is_true = any(matches_name(detection.location, place) for place in places)
                locations.append((detection.location_probability, verb, is_true))
    return Reliability(
        verb=_fit_logistic(verbs, has_offsets=True),
        thing=_fit_logistic(things, has_offsets=True),
        location=_fit_logistic(locations, has_offsets=False),
    )


def _fit_logistic(samples: Sequence[Sample], *, has_offsets: bool) -> LogisticFit:
    names = sorted({verb for _, verb, _ in samples}) if has_offsets else []
    features = np.array([[compute_feature(score), *(verb == name for name in names)] for score, verb, _ in samples])
    model = LogisticRegression().fit(features, [is_true for _, _, is_true in samples])
    slope, *offsets = model.coef_[0].round(3).tolist()
    intercept = round(float(model.intercept_[0]), 3)
    return LogisticFit(slope=slope, intercept=intercept, offsets=dict(zip(names, offsets, strict=True)))
