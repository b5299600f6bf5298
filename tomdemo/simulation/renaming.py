"""Rename an episode with out-of-vocabulary nouns, so that training does not overfit to the simulator's vocabulary."""

from collections.abc import Sequence
from random import Random

from tomdemo.records.search import Episode, MentalState
from tomdemo.simulation.agents import list_items
from tomdemo.variants.themes import build_renaming
from tomdemo.vocabulary import Setting

_NOUNS = """
abacus accordion alcove annex apron arcade atrium awning bagel balcony barge beaker bellows berth bobbin bonnet booth
brooch bucket bunker cabin caddy cello chisel cloister compass crypt cushion decanter depot dinghy dome
easel fiddle flask foyer funnel gazebo goggles grotto gutter hangar harp hopper jigsaw kiosk ladle lagoon ledger loft
mallet mango medal mitten mortar nutmeg oar olive orchard paddock parcel pavilion pebble pendant pitcher plaza pouch
pulley quarry quiver radish rafter ribbon sachet saucer shed shovel skillet sled spindle sponge studio tankard terrace
thermos tripod trumpet tureen turnip ukulele veranda vestry vial ward whistle wrench yard zither
""".split()  # noqa: SIM905
_MODIFIERS = """
amber bamboo brass canvas cobalt coral cork crimson dusty east granite green inner jade leather lower maple
north oak old outer painted pearl pewter plastic round rubber rusty silk slate steel tall upper velvet wool yellow
""".split()  # noqa: SIM905
_ONSETS = (*"bdfgklmnprstvz", "br", "st")
_SYLLABLES = [onset + rhyme for onset in _ONSETS for rhyme in ("a", "o", "um", "el", "in", "ar", "ix")]


def rename_episode(
    episode: Episode, mental_states: Sequence[MentalState], setting: Setting
) -> tuple[Episode, list[MentalState]]:
    """Map each room, kind of place and item to a distinct name from `setting`."""
    rooms = build_renaming((room.name for room in episode.rooms), setting.rooms, "rooms")
    kinds = build_renaming(
        (place.kind for place in episode.places if place.container), setting.containers, "kinds of container"
    )
    kinds |= build_renaming(
        (place.kind for place in episode.places if not place.container), setting.surfaces, "kinds of surface"
    )
    items = build_renaming(
        [*list_items(episode), *(mental_state.goal for mental_state in mental_states)], setting.items, "items"
    )

    renamed = episode.model_dump()
    renamed["start"] = rooms[episode.start]
    for room in renamed["rooms"]:
        room["name"] = rooms[room["name"]]
    for place in renamed["places"]:
        place.update(room=rooms[place["room"]], kind=kinds[place["kind"]])
        for item in place["items"]:
            item["name"] = items[item["name"]]
    for action in (step["action"] for step in renamed["steps"]):
        action.update(room=rooms.get(action["room"]), item=items.get(action["item"]))
    return episode.model_validate(renamed), [
        MentalState(goal=items[mental_state.goal], belief=mental_state.belief) for mental_state in mental_states
    ]


def generate_unfamiliar_setting(rng: Random) -> Setting:
    """Return a setting of rare nouns, compounds and pseudowords, assigned to categories at random."""

    def generate_name(noun: str) -> str:
        noun = "".join(rng.sample(_SYLLABLES, 2)) if rng.random() < 0.25 else noun
        return f"{rng.choice(_MODIFIERS)} {noun}" if rng.random() < 0.35 else noun

    names: dict[str, None] = {}
    while len(names) < 48:
        names |= dict.fromkeys(map(generate_name, rng.sample(_NOUNS, 48)))
    pool = tuple(names)
    return Setting("building", pool[:6], pool[6:20], pool[20:32], pool[32:48])
