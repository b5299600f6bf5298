"""Fuse a household story with video events."""

from collections.abc import Sequence

from tomdemo.lemmas import get_content_lemmas
from tomdemo.perception.facts import assign_source
from tomdemo.perception.fusion import align_events, fuse_events
from tomdemo.records.household import Story
from tomdemo.records.search import Episode, Item, SearchStep
from tomdemo.records.timeline import Event, Fact, Timeline

_VERBS = {"enter": "enters", "approach": "walks", "open": "opens", "close": "closes", "take": "takes"}


def fuse_story(story: Story, video_events: Sequence[Event]) -> Story:
    """Add each hypothesised goal that the video shows at a place for which the text lists no contents.

    A goal that the text locates in the same room is not added, since the video cannot distinguish adjacent places.
    """
    episode = story.episode
    goals = {hypothesis.mind.goal for hypothesis in story.hypotheses}
    text_events = [_convert_step(episode, step) for step in episode.steps]
    places = list(episode.places)
    conflicts = []
    insertion_warnings = []
    for step_index, video_index in align_events(text_events, video_events):
        if step_index is None or video_index is None or (place_index := episode.steps[step_index].action.place) is None:
            continue
        observed_lemmas = [
            get_content_lemmas(fact.thing)
            for fact in video_events[video_index].facts
            if fact.relation in ("In", "On", "Near")
        ]
        for goal in sorted(goal for goal in goals if get_content_lemmas(goal) in observed_lemmas):
            place = places[place_index]
            description = f"the {goal} at the {episode.get_place_name(place_index)}"
            if any(other.room == place.room and other.holds(goal) for other in places):
                continue
            if episode.places[place_index].items:
                conflicts.append(
                    f"The video shows {description}, which the text does not list there. The text is followed."
                )
            else:
                places[place_index] = place.model_copy(update={"items": (*place.items, Item(name=goal))})
                insertion_warnings.append(f"The video, and not the text, puts {description}.")
    fused = fuse_events(text_events, video_events)
    timeline = Timeline(events=fused.events, conflicts=tuple(dict.fromkeys([*fused.conflicts, *conflicts])))
    return story.model_copy(
        update={
            "episode": episode.model_copy(update={"places": tuple(places)}),
            "timeline": timeline,
            "warnings": (*story.warnings, *insertion_warnings, *timeline.conflicts),
        }
    )


def list_video_events(timeline: Timeline) -> list[Event]:
    """Return the video's events and facts from a fused timeline, for reuse in another question about the story."""
    return [
        event.model_copy(
            update={
                "sources": ("video",),
                "facts": assign_source((fact for fact in event.facts if "video" in fact.sources), "video"),
            }
        )
        for event in timeline.events
        if "video" in event.sources
    ]


def _convert_step(episode: Episode, step: SearchStep) -> Event:
    action = step.action
    facts = []
    name = action.room if action.place is None else episode.places[action.place].label
    if action.item:
        facts.append(Fact(relation="Holding", thing=action.item))
    elif action.place is not None and step.finished:
        place = episode.places[action.place]
        if action.verb in ("open", "close"):
            facts.append(Fact(relation="Open" if action.verb == "open" else "Closed", thing=place.label))
        if action.verb == ("open" if place.container else "approach"):
            facts += [
                Fact(relation="In" if place.container else "On", thing=item.name, place=name) for item in place.items
            ]
    return Event(
        actor=episode.agent,
        action=_VERBS[action.verb],
        object="" if action.verb == "approach" else f"the {action.item or name}",
        place={"approach": f"to the {name}", "take": f"from the {name}"}.get(action.verb, ""),
        facts=assign_source(facts, "text"),
        sources=("text",),
    )
