"""Fuse text events with video events.

1. Align the two sequences monotonically, maximising lemma similarity and time overlap.
2. Merge each aligned pair into the text event, with the facts of both, unless the video's is only a suggestion.
   Unaligned events keep their order.
3. If a pair's facts are contradictory, keep the text's fact and report the conflict.
"""

import re
from collections.abc import Sequence

from tomdemo.lemmas import get_content_lemmas
from tomdemo.perception.events import compute_similarity
from tomdemo.records.timeline import Event, Fact, Timeline

MIN_ALIGNMENT_SCORE = 0.15
TIME_OVERLAP_BONUS = 0.2
"""Added to the similarity of two events that overlap in time."""
_MENTAL_STATE_VERB = re.compile(
    r"\b(?:want(?:s|ed)?|need(?:s|ed)?|thinks?|believes?|knows?|"
    r"(?:look|search)\w* for|tr(?:ies|ying) to|came in (?:to|for))\b"
)
"""A frame cannot show a mental state, so such an event is aligned with none."""
_EXCLUSIVE_RELATIONS = ({"In", "On", "Holding"}, {"Open", "Closed"})


def fuse_events(text_events: Sequence[Event], video_events: Sequence[Event]) -> Timeline:
    events = []
    conflicts = []
    for text_index, video_index in align_events(text_events, video_events):
        if text_index is None or video_index is None:
            events.append(video_events[video_index] if video_index is not None else text_events[text_index or 0])
            continue
        text_event = text_events[text_index]
        video_event = video_events[video_index]
        facts = list(text_event.facts)
        for fact in () if video_event.is_suggestion else video_event.facts:
            duplicate_index = next(
                (index for index, other in enumerate(facts) if _get_fact_key(other) == _get_fact_key(fact)), None
            )
            if duplicate_index is not None:
                facts[duplicate_index] = facts[duplicate_index].model_copy(update={"sources": ("text", "video")})
            elif conflicting_fact := next(
                (other for other in text_event.facts if _are_contradictory(other, fact)), None
            ):
                conflicts.append(
                    f"At “{text_event.sentence}”, the text has {conflicting_fact} and the video {fact}. "
                    "The text is followed."
                )
            else:
                facts.append(fact)
        timing = {} if text_event.start is not None else {"start": video_event.start, "end": video_event.end}
        video_fields = {"frame": video_event.frame, "confidence": video_event.confidence, "facts": tuple(facts)}
        events.append(text_event.model_copy(update=timing | video_fields | {"sources": ("text", "video")}))
    return Timeline(events=tuple(events), conflicts=tuple(conflicts))


def align_events(text_events: Sequence[Event], video_events: Sequence[Event]) -> list[tuple[int | None, int | None]]:
    """Return (text index, video index) pairs in order, with None for the missing side of an unaligned event."""
    scores = [
        [_compute_alignment_score(text_event, video_event) for video_event in video_events]
        for text_event in text_events
    ]
    best_totals = [[0.0] * (len(video_events) + 1) for _ in range(len(text_events) + 1)]
    for i in reversed(range(len(text_events))):
        for j in reversed(range(len(video_events))):
            best_totals[i][j] = max(
                scores[i][j] + best_totals[i + 1][j + 1], best_totals[i + 1][j], best_totals[i][j + 1]
            )
    pairs: list[tuple[int | None, int | None]] = []
    i = 0
    j = 0
    while i < len(text_events) and j < len(video_events):
        if scores[i][j] and best_totals[i][j] == scores[i][j] + best_totals[i + 1][j + 1]:
            pairs.append((i, j))
            i = i + 1
            j = j + 1
        elif best_totals[i + 1][j] > best_totals[i][j + 1] or (
            best_totals[i + 1][j] == best_totals[i][j + 1]
            and (text_events[i].start or 0) <= (video_events[j].start or 0)
        ):
            pairs.append((i, None))
            i += 1
        else:
            pairs.append((None, j))
            j += 1
    return [
        *pairs,
        *((index, None) for index in range(i, len(text_events))),
        *((None, index) for index in range(j, len(video_events))),
    ]


def _compute_alignment_score(text_event: Event, video_event: Event) -> float:
    # A quotation such as "I should open the fridge" does not confirm an opening.
    if text_event.is_quotation or _MENTAL_STATE_VERB.search(text_event.sentence):
        return 0
    score = compute_similarity(text_event, video_event)
    if text_event.start is not None and video_event.start is not None:
        overlaps = text_event.start <= (video_event.end or video_event.start) and video_event.start <= (
            text_event.end or text_event.start
        )
        score = score + TIME_OVERLAP_BONUS if overlaps else 0
    return score if score >= MIN_ALIGNMENT_SCORE else 0


def _get_fact_key(fact: Fact) -> tuple[str, set[str], set[str]]:
    return fact.relation, get_content_lemmas(fact.thing), get_content_lemmas(fact.place or "")


def _are_contradictory(first: Fact, second: Fact) -> bool:
    (relation, thing, place) = _get_fact_key(first)
    (other_relation, other_thing, other_place) = _get_fact_key(second)
    if not (thing <= other_thing or other_thing <= thing):
        # Only one thing is opened or closed at a time, so different names conflict.
        return relation == other_relation and relation in _EXCLUSIVE_RELATIONS[1]
    return (
        any({relation, other_relation} <= relations for relations in _EXCLUSIVE_RELATIONS)
        and (relation != other_relation or not place & other_place)
        and bool(place or other_place or relation != other_relation)
    )
