"""Look for named things in the frames of perceived events. Each name is checked alike, whichever option has it."""

from collections.abc import Callable, Sequence

import numpy as np
import scipy  # It imports `scipy.special` at first use, which shortens start-up.

from tomdemo.inference.transcripts import Floats
from tomdemo.perception.observations import build_location_fact
from tomdemo.perception.reliability import load_reliability
from tomdemo.perception.vocabulary import NOTHING_HELD, describe_holding, describe_picture, is_surface, load_vocabulary
from tomdemo.records.timeline import EVENT_ACTIONS, Event, Fact
from tomdemo.records.video import Frame

MIN_SIGHTING_MARGIN = 4.5
"""In logits, of a thing's best crop over the mean of the vocabulary's things."""
NAMED_THING_LOGIT = 3.0
"""The prior log odds of a thing that the question names over any other."""
HAND_CROP_INDEX = 2
MatchFunction = Callable[[Frame, Sequence[str]], Floats]
"""Returns the logits [crop, description] of a frame."""


def add_sightings(events: Sequence[Event], names: Sequence[str], match: MatchFunction) -> list[Event]:
    """Add a fact for each of `names` that is in view at an event's place, unless that is a closed container."""
    descriptions = [describe_picture(name) for name in (*names, *load_vocabulary().things)]
    results = []
    held_things: set[str] = set()
    for event in events:
        location = _get_location(event)
        is_arriving_or_closing = event.action in (EVENT_ACTIONS["walk"], EVENT_ACTIONS["close"])
        is_closed = is_arriving_or_closing and not is_surface(location) and location not in load_vocabulary().surfaces
        held_things |= {fact.thing for fact in event.facts if fact.relation == "Holding"}
        facts: list[Fact] = []
        if event.frame and location and "video" in event.sources and not is_closed:
            logits = match(event.frame, descriptions)
            margins = (logits[:, : len(names)] - logits[:, len(names) :].mean(1, keepdims=True)).max(0)
            seen = (name for name, margin in zip(names, margins, strict=True) if margin >= MIN_SIGHTING_MARGIN)
            facts = [build_location_fact(name, location) for name in seen if name not in held_things]
        results.append(event.model_copy(update={"facts": tuple(dict.fromkeys((*event.facts, *facts)))}))
    return results


def rename_taken_things(events: Sequence[Event], names: Sequence[str], match: MatchFunction) -> list[Event]:
    """Name what is taken again with a prior for `names`, so that "the coffee" becomes an option's "mug"."""
    candidates = list(dict.fromkeys((*names, *load_vocabulary().things, NOTHING_HELD)))
    descriptions = [describe_holding(name) for name in candidates]
    priors = NAMED_THING_LOGIT * (np.arange(len(candidates)) < len(set(names)))
    results = list(events)
    for index, event in enumerate(events):
        if event.action != EVENT_ACTIONS["take"] or event.sources != ("video",) or event.frame is None:
            continue
        frames = [later.frame for later in events[index : index + 2] if later.frame]
        probabilities = scipy.special.softmax(
            np.mean([match(f, descriptions)[HAND_CROP_INDEX] for f in frames], axis=0) + priors
        )
        name = candidates[probabilities.argmax()]
        if name in names and event.object != f"the {name}":
            thing_confidence = load_reliability().thing.calibrate(float(probabilities.max()), "take")
            is_named = any(fact.relation == "Holding" for fact in event.facts)
            results[index] = event.model_copy(
                update={
                    "object": f"the {name}",
                    "facts": (Fact(relation="Holding", thing=name, sources=("video",)),),
                    "confidence": min(event.reliability, thing_confidence)
                    if is_named
                    else event.reliability * thing_confidence,
                }
            )
    return results


def _get_location(event: Event) -> str:
    is_about_place = event.action in (EVENT_ACTIONS["open"], EVENT_ACTIONS["close"], EVENT_ACTIONS["look"])
    phrase = event.place or (event.object if is_about_place else "")
    return phrase.partition("the ")[2]
