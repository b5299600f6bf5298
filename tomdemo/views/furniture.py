"""Select a place's icon and preposition from its name."""

import re

_NOUNS_BY_ICON = {
    "basket": "basket hamper trolley cart",
    "cabinet": "cabinet cupboard closet wardrobe locker pantry safe pod sideboard armoire",
    "drawers": "drawer drawers dresser nightstand bureau",
    "fridge": "fridge refrigerator freezer cooler",
    "oven": "oven stove microwave dishwasher heater dryer washer machine",
    "table": "table desk counter countertop bench shelf bookshelf worktop workbench windowsill sill piano stool "
    "mantelpiece rack tray coffeetable kitchentable",
    "sofa": "sofa couch armchair chair bed bunk seat",
    "bag": "bag backpack handbag purse pocket sack satchel suitcase briefcase rucksack envelope pouch wallet coat",
    "jar": "jar bottle tin can pot bucket cup mug bowl vase tube bin barrel pitcher jug tub bathtub sink",
    "door": "room kitchen garden garage office bedroom bathroom hall hallway shed attic basement cellar yard study "
    "library classroom porch lounge park shop store house school car elsewhere else",
    "mat": "floor rug mat ground hook radiator wall",
}
_ICONS_BY_NOUN = {noun: icon for icon, nouns in _NOUNS_BY_ICON.items() for noun in nouns.split()}
_SURFACE_ICONS = ("table", "sofa", "mat")


def select_icon(place: str, is_container: bool | None = None) -> str:
    """Return a key of `ICONS` in icons.js. `is_container`, if the story says, overrides the name."""
    head_phrase = re.split(r" (?:of|in|on|by|under|behind|near) ", place.lower())[0]
    icon = _ICONS_BY_NOUN.get(re.split(r"[\s_-]", head_phrase)[-1], "box")
    if is_container is None or is_container != (icon in _SURFACE_ICONS):
        return icon
    return "drawers" if is_container else "table"


def get_preposition(place: str) -> str:
    return "on" if select_icon(place) in _SURFACE_ICONS else "in"


def strip_preposition(phrase: str) -> str:
    """Return "rack" for "on the rack"."""
    return re.sub(r"^(?:(?:in|into|inside|on|onto|from|to|at|out of|off) )?(?:(?:the|an?) )?", "", phrase) or phrase
