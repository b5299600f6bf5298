"""The nouns of the settings that the parser reads and the simulator builds.

The simulator trains on `SETTINGS` only. `THEMES` share no noun with them, so they measure transfer.
"""

from dataclasses import dataclass

NUMBER_WORDS = ("one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten", "eleven", "twelve")


@dataclass(frozen=True)
class Setting:
    building: str
    rooms: tuple[str, ...]
    containers: tuple[str, ...]
    surfaces: tuple[str, ...]
    items: tuple[str, ...]


def _create_setting(building: str, *noun_lists: str) -> Setting:
    return Setting(building, *(tuple(nouns.split(", ")) for nouns in noun_lists))


SETTINGS = {
    "apartment": _create_setting(
        "apartment",
        "kitchen, living room, bedroom, bathroom, dining room, hallway",
        "cabinet, fridge, microwave, stove, dishwasher, oven, freezer, cupboard, drawer, wardrobe, dresser",
        "table, coffee table, desk, sofa, bed, counter, nightstand, shelf",
        "apple, salmon, cupcake, wine, chips, condiment bottle, plate, dish bowl, water glass, wine glass, book, "
        "remote control, milk, cheese, bread, mug, fork, banana, towel, phone, candle, juice, magazine, pie",
    ),
    "house": _create_setting(
        "house",
        "garage, attic, pantry, study, basement, nursery, laundry room, garden",
        "closet, box, basket, toolbox, suitcase, trunk, washing machine, dryer, bin, backpack, chest",
        "workbench, bench, bookshelf, armchair, windowsill, rug, chair",
        "hammer, torch, scarf, key, ball, blanket, umbrella, wallet, teddy bear, screwdriver, glove, camera, "
        "tape measure, sock, chocolate, marble",
    ),
    "office": _create_setting(
        "office",
        "lobby, meeting room, staff room, mail room, storeroom, lab, library, classroom",
        "locker, filing cabinet, safe, drawer, cupboard, fridge, crate, briefcase, lunchbox",
        "desk, table, trolley, shelf, counter, stool",
        "stapler, laptop, folder, pen, notebook, charger, sandwich, badge, envelope, ruler, coffee cup, yogurt, "
        "calculator, test tube",
    ),
}

THEMES = {
    "andersen": _create_setting(
        "cottage",
        "parlour, scullery, garret, wash house, rose bower, spinning room, cellar, porch",
        "dowry coffer, ice pail, copper kettle, clay kiln, wicker hamper, pine armoire, hatbox, butter churn, "
        "sewing case, flour keg",
        "mantelpiece, tea stand, writing slope, feather settee, rocking cradle, toadstool, window seat, footstool",
        "tin soldier, red shoe, matchstick, pea, nightingale, swan feather, thimble, walnut shell, paper boat, "
        "snowdrop, tinderbox, silver coin, porcelain doll, storybook, golden ring, gingerbread",
    ),
    "egypt": _create_setting(
        "temple",
        "sanctuary, granary, burial chamber, courtyard, scriptorium, treasury, bathing hall, colonnade",
        "urn, sarcophagus, canopic jar, amphora, reed pannier, cedar casket, shrine, grain silo, alabaster vase, "
        "ebony reliquary",
        "altar, offering slab, plinth, dais, palm mat, ivory couch, pedestal, stone ledge",
        "scarab, papyrus, ankh, fig, lotus, amulet, incense, linen sash, sistrum, pomegranate, kohl stick, "
        "statuette, honey cake, bronze mirror, oil lamp, sandal",
    ),
    "space": _create_setting(
        "station",
        "galley, flight deck, crew quarters, airlock, engine bay, observatory, greenhouse, infirmary",
        "pod, cryo unit, plasma heater, fusion chamber, sterilizer, cargo module, stasis tank, capsule, canister, "
        "vacuum hatch",
        "console, docking rack, control panel, bunk, magnetic tray, launch pad, holo platform, pilot seat",
        "moon rock, helmet, oxygen mask, star chart, protein bar, fuel cell, data chip, laser, antenna, meteorite, "
        "ration pack, beacon, visor, gyroscope, crystal, robot arm",
    ),
    "west": _create_setting(
        "ranch",
        "saloon, bunkhouse, stable, outhouse, cookhouse, jail, smithy, corral",
        "barrel, icebox, smoker, saddlebag, strongbox, wash tub, wagon, gun case, burlap sack, feed trough",
        "bar top, hay bale, poker board, cot, hitching rail, piano, tree stump, anvil",
        "lasso, revolver, horseshoe, whiskey, harmonica, bandana, spur, gold nugget, cowboy hat, biscuit, "
        "canteen, lantern, banjo, poster, rifle, cigar",
    ),
    "castle": _create_setting(
        "castle",
        "great hall, buttery, solar, garderobe, armoury, chapel, dungeon, turret",
        "coffer, cauldron, larder, cask, aumbry, vault, iron cage, hutch, satchel, tabernacle",
        "trestle, throne, lectern, pew, hearthstone, straw pallet, sideboard, parapet",
        "goblet, sword, scroll, crown, mead, shield, gauntlet, lute, quill, dagger, venison, tapestry, chalice, "
        "arrow, banner, wax seal",
    ),
}
