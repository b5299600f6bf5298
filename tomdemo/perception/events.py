"""Parse short action and observation sentences into events."""

import re
from collections.abc import Sequence
from itertools import pairwise

from tomdemo.errors import RefusalError
from tomdemo.lemmas import get_content_lemmas
from tomdemo.parsing.narration import Line
from tomdemo.perception.facts import PREPOSITIONS, assign_source, extract_noun_phrase, infer_facts
from tomdemo.records.timeline import Event, Source

MAX_SENTENCE_LENGTH = 1000

_SENTENCE = re.compile(
    r"(?P<actor>C(?= )|(?:\S+ ){0,2}?\S+(?= (?:is |\w+(?<!s)s\b)))? ?"
    r"(?P<action>(?:is )?\S+(?: (?:up|down|around|away|back)(?!\S))?)"
    rf" ?(?P<object>.*?) ?(?P<place>(?<!\S)(?:{PREPOSITIONS}) .*)?"
)


def parse_event(sentence: str, source: Source) -> Event:
    text = " ".join(sentence.split()).rstrip(".-") or "…"
    if len(text) > MAX_SENTENCE_LENGTH:
        raise RefusalError(f"A narration line has {len(text):,} characters; the limit is {MAX_SENTENCE_LENGTH:,}.")
    match = _SENTENCE.fullmatch(text)
    assert match is not None
    return derive_facts(Event(**match.groupdict(""), sources=(source,)), source)


def derive_facts(event: Event, source: Source) -> Event:
    """Return `event` with its facts replaced by those inferred from its text."""
    if event.is_quotation:
        return event.model_copy(update={"facts": ()})
    return event.model_copy(
        update={"facts": assign_source(infer_facts(event.action, f"{event.object} {event.place}".strip()), source)}
    )


def parse_narration_events(lines: Sequence[Line]) -> list[Event]:
    """Return one event for each line. It ends at the next line's start time."""
    ends = [next_line.time for _, next_line in pairwise(lines)] + [None]
    return [
        parse_event(line.text, "text").model_copy(update={"start": line.time, "end": line.time if end is None else end})
        for line, end in zip(lines, ends, strict=False)
    ]


def compute_similarity(first: Event, second: Event) -> float:
    """Return the Jaccard index, in [0, 1], of the two events' content lemmas.

    It is the maximum over two comparisons: the whole predicates, and the verbs with their first objects.
    """
    predicates = (f"{event.action} {event.object} {event.place}" for event in (first, second))
    heads = (f"{event.action} {extract_noun_phrase(event.object) or event.place}" for event in (first, second))
    return max(_compute_jaccard_index(*predicates), _compute_jaccard_index(*heads))


def _compute_jaccard_index(first: str, second: str) -> float:
    first_lemmas = get_content_lemmas(first)
    second_lemmas = get_content_lemmas(second)
    return len(first_lemmas & second_lemmas) / max(len(first_lemmas | second_lemmas), 1)
