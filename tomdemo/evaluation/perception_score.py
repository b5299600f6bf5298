"""Score perceived events against labelled ones. A match overlaps in time, and agrees in its verb and its names."""

from collections.abc import Callable, Sequence
from pathlib import Path

from tomdemo.datasets.labelled_videos import LabelledEvent, read_labelled_videos
from tomdemo.evaluation.metrics import estimate_accuracy
from tomdemo.lemmas import get_content_lemmas
from tomdemo.paths import ASSETS_DIRECTORY
from tomdemo.records.report import AccuracyEstimate
from tomdemo.records.timeline import EVENT_ACTIONS, Event

BUNDLED_CASES_PATH = ASSETS_DIRECTORY / "videos" / "cases.jsonl"
_VERBS_BY_ACTION: dict[str, str] = {action: verb for verb, action in EVENT_ACTIONS.items()}


def score_perception(perceive: Callable[[Path], Sequence[Event]], path: Path) -> dict[str, AccuracyEstimate]:
    """Return precision and recall by display label. Looking is never labelled, and is not scored."""
    results: dict[str, list[bool]] = {
        "Stated events that are true": [],
        "Suggestions that are true": [],
        "True events that were stated": [],
        "True events that were stated or suggested": [],
    }
    stated_precision, suggested_precision, stated_recall, recall = results.values()
    for video in read_labelled_videos(path):
        events = [event for event in perceive(video.video) if event.action != EVENT_ACTIONS["look"]]
        for event in events:
            is_true = any(matches_event(event, label) for label in video.events)
            (suggested_precision if event.is_suggestion else stated_precision).append(is_true)
        for label in video.events:
            matches = [event for event in events if matches_event(event, label)]
            stated_recall.append(not all(event.is_suggestion for event in matches))
            recall.append(bool(matches))
    return {name: estimate_accuracy(sum(values), len(values)) for name, values in results.items() if values}


def matches_event(event: Event, label: LabelledEvent) -> bool:
    """An event that names no object is judged by its verb. Its location is judged where the label has one."""
    verb = _VERBS_BY_ACTION.get(event.action, event.action)
    name = event.place if verb == "walk" else event.object
    return (
        verb == label.verb
        and overlaps_label(event.start or 0, event.end or 0, label)
        and (name == "something" or matches_name(name, label.object))
        and (not (event.place and label.location) or matches_name(event.place, label.location))
    )


def overlaps_label(start: float, end: float, label: LabelledEvent) -> bool:
    return start < label.end and label.start < end


def matches_name(name: str, expected: str) -> bool:
    """The names need one content word in common: "the bowl" matches "bowl of pasta"."""
    return not get_content_lemmas(name).isdisjoint(get_content_lemmas(expected))
