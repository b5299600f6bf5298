"""Parse ELAN's own file format, EAF, into cues."""

from collections.abc import Iterator
from xml.etree.ElementTree import Element, ParseError, fromstring

from tomdemo.datasets.annotations import add_participant
from tomdemo.errors import RefusalError
from tomdemo.parsing.captions import Cue

Interval = tuple[float, float]


def parse_eaf(text: str, file_name: str) -> list[Cue]:
    """Return the annotations of every tier, as ELAN's tab-delimited export does, on the media file's clock."""
    if "<!DOCTYPE" in text:  # Only a DTD can declare entities, whether external or recursively expanding.
        raise RefusalError(f"{file_name} has a document type declaration, which an ELAN file never has.")
    try:
        document = fromstring(text.lstrip())
    except ParseError as error:
        raise RefusalError(f"{file_name} is not valid XML: {error}.") from None
    if document.tag != "ANNOTATION_DOCUMENT":
        raise RefusalError(f"{file_name} is XML, but is not an ELAN file: it has no ANNOTATION_DOCUMENT.")
    if (units := _get_time_units(document)) != "milliseconds":
        raise RefusalError(f'{file_name} has TIME_UNITS "{units[:40]}". Save it again with ELAN, in milliseconds.')
    intervals = _read_intervals(document, file_name)
    cues = []
    for tier in document.iterfind("TIER"):
        for annotation in tier.iterfind("ANNOTATION/*"):
            if value := annotation.findtext("ANNOTATION_VALUE", "").strip():
                start, end = intervals[annotation]
                cues.append(Cue(start, end, add_participant(tier.get("PARTICIPANT", "").strip(), value)))
    return cues


def _get_time_units(document: Element) -> str:
    return next((header.get("TIME_UNITS", "milliseconds") for header in document.iterfind("HEADER")), "milliseconds")


def _read_intervals(document: Element, file_name: str) -> dict[Element, Interval]:
    """Return each annotation's interval in seconds. A reference annotation has its parent's."""
    intervals = dict(_read_aligned_intervals(document, file_name))
    annotations = document.findall("TIER/ANNOTATION/*")
    annotations_by_id = {annotation.get("ANNOTATION_ID"): annotation for annotation in annotations}
    for annotation in annotations:
        chain: dict[Element, None] = {}
        ancestor: Element | None = annotation
        while ancestor is not None and ancestor not in intervals and ancestor not in chain:
            chain[ancestor] = None
            ancestor = annotations_by_id.get(ancestor.get("ANNOTATION_REF", ""))
        if ancestor is None or ancestor in chain:
            raise _create_time_error(annotation, file_name)
        intervals |= dict.fromkeys(chain, intervals[ancestor])
    return intervals


def _read_aligned_intervals(document: Element, file_name: str) -> Iterator[tuple[Element, Interval]]:
    """A time slot with no value, as in a time subdivision, is bounded by its chain's nearest slots that have one."""
    # TIME_ORIGIN is the time in the primary media file at which the annotations' clock starts.
    origin = next((media.get("TIME_ORIGIN", "0") for media in document.iterfind("HEADER/MEDIA_DESCRIPTOR")), "0")
    origin_seconds = _parse_milliseconds(origin, file_name)
    times = {
        slot.get("TIME_SLOT_ID"): origin_seconds + _parse_milliseconds(value, file_name)
        for slot in document.iterfind("TIME_ORDER/TIME_SLOT")
        if (value := slot.get("TIME_VALUE")) is not None
    }
    for tier in document.iterfind("TIER"):
        annotations = tier.findall("ANNOTATION/ALIGNABLE_ANNOTATION")
        slot_pairs = [(item.get("TIME_SLOT_REF1"), item.get("TIME_SLOT_REF2")) for item in annotations]
        starts: dict[str | None, float] = {}
        ends: dict[str | None, float] = {}
        for start_slot, end_slot in slot_pairs:
            if (start := times.get(start_slot, starts.get(start_slot))) is not None:
                starts[start_slot] = starts[end_slot] = start
        for start_slot, end_slot in reversed(slot_pairs):
            if (end := times.get(end_slot, ends.get(end_slot))) is not None:
                ends[start_slot] = ends[end_slot] = end
        for annotation, (start_slot, end_slot) in zip(annotations, slot_pairs, strict=True):
            start = times.get(start_slot, starts.get(start_slot))
            end = times.get(end_slot, ends.get(end_slot))
            if start is None or end is None:
                raise _create_time_error(annotation, file_name)
            yield annotation, (start, end)


def _parse_milliseconds(text: str, file_name: str) -> float:
    if not (text.isdecimal() and len(text) <= 9):
        raise RefusalError(f'{file_name} has the time "{text[:40]}", which is not a number of milliseconds.')
    return int(text) / 1000


def _create_time_error(annotation: Element, file_name: str) -> RefusalError:
    return RefusalError(f'The annotation "{annotation.get("ANNOTATION_ID", "")[:40]}" of {file_name} has no time.')
