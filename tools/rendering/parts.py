"""The development and held-out parts, which share no item, colour or furniture order."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum
from random import Random
from zlib import crc32

from tools.rendering.furniture import FIXTURES
from tools.rendering.held_out_items import HELD_OUT_ITEMS
from tools.rendering.items import DEVELOPMENT_ITEMS
from tools.rendering.staging import BUNDLED_STAGING, Palette, Placement, Staging

CONTAINERS = [kind for kind, fixture in FIXTURES.items() if fixture.hinge]
SURFACES = [kind for kind, fixture in FIXTURES.items() if not fixture.hinge]
_SPEED_RANGE = (0.75, 1.3)
_GAP_RANGE_METRES = (0.08, 0.4)


class Part(StrEnum):
    DEVELOPMENT = "development"
    HELD_OUT = "held-out"


@dataclass(frozen=True)
class PartAssets:
    """`colours` maps each field of `Palette` to its choices."""

    items: tuple[str, ...]
    colours: dict[str, tuple[str, ...]]


PART_ASSETS = {
    Part.DEVELOPMENT: PartAssets(
        tuple(DEVELOPMENT_ITEMS),
        {
            "wall": ("#e8dcc6", "#cfe0ea", "#d5e3c8", "#ecd2c8"),
            "floor": ("#c4986c", "#8c6242", "#b9b5ad"),
            "drawers": ("#7fa596", "#4f6d96", "#d8d2c2", "#a5584a"),
            "wood": ("#b57c45", "#7d5233", "#6f8fa8"),
            "appliance": ("#c9ced3", "#e9e6dc", "#a9c7d6"),
            "skin": ("#e3a983", "#8d5a3b", "#c68c5e"),
            "sleeve": ("#35507a", "#9c2f35", "#55595e", "#d6b13c"),
        },
    ),
    Part.HELD_OUT: PartAssets(
        tuple(HELD_OUT_ITEMS),
        {
            "wall": ("#ddd3e8", "#efe3a8", "#c4c9cc", "#b9dcd6"),
            "floor": ("#dcc39a", "#66605c", "#b06c50"),
            "drawers": ("#3f4650", "#c9a648", "#8a7099", "#3f8088"),
            "wood": ("#c2a070", "#8f4a38", "#74875f"),
            "appliance": ("#a3a8ae", "#e4eaf2", "#b9d9c4"),
            "skin": ("#f0c4a6", "#6b422b", "#b07a50"),
            "sleeve": ("#2f6b48", "#6a3f8a", "#d9772e", "#e4e4e4"),
        },
    ),
}


def get_order_part(kinds: Sequence[str]) -> Part:
    """Return the part that owns the left-to-right order `kinds` and its reverse. The bundled order is development."""
    parity, bundled_parity = (
        crc32(" ".join(min(order, order[::-1])).encode()) % 2
        for order in (list(kinds), list(BUNDLED_STAGING.placements))
    )
    return Part.DEVELOPMENT if parity == bundled_parity else Part.HELD_OUT


def sample_staging(rng: Random, part: Part) -> Staging:
    """Return a kitchen of three to five fixtures, with at least two containers and one surface."""
    kinds: list[str] = []
    while not kinds or len(kinds) > 5 or get_order_part(kinds) != part:
        kinds = rng.sample(CONTAINERS, rng.choice((2, 3, 3, 4))) + rng.sample(SURFACES, rng.choice((1, 1, 2)))
        rng.shuffle(kinds)
    gaps = [rng.uniform(*_GAP_RANGE_METRES) for _ in kinds]
    row_width = sum(FIXTURES[kind].width for kind in kinds) + sum(gaps[:-1])
    centre = BUNDLED_STAGING.entrance[0]
    left = centre - row_width / 2
    placements = {}
    counters: list[tuple[float, float]] = []
    previous_has_counter = False
    for kind, gap in zip(kinds, gaps, strict=True):
        fixture = FIXTURES[kind]
        right = left + fixture.width
        placements[kind] = Placement((left + right) / 2, rng.choice((-1, 1)))
        if fixture.needs_counter:
            counters.append((counters.pop()[0] if previous_has_counter else left, right))
        previous_has_counter = fixture.needs_counter
        left = right + gap
    entrance = (centre + rng.uniform(-0.15, 0.15), -max(2.4, 0.56 * row_width + 0.35), 1.55)
    palette = Palette(**{name: rng.choice(choices) for name, choices in PART_ASSETS[part].colours.items()})
    return Staging(
        placements, tuple(counters), entrance, palette, rng.uniform(*_SPEED_RANGE), rng.uniform(*_SPEED_RANGE)
    )
