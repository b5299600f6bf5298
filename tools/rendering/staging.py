"""What an episode leaves unspecified: the furniture's positions, the colours and the person's speed."""

from dataclasses import dataclass

from tools.rendering.shapes import Point


@dataclass(frozen=True)
class Palette:
    """Colours as #rrggbb."""

    wall: str
    floor: str
    drawers: str
    wood: str
    appliance: str
    skin: str
    sleeve: str


@dataclass(frozen=True)
class Placement:
    """`x` is the fixture's centre, in metres. `side` is 1 for a hinge on the right, or -1 to mirror the fixture."""

    x: float
    side: int = 1


@dataclass(frozen=True)
class Staging:
    """`placements` is keyed by fixture kind, from left to right. `counters` holds each counter's x bounds.

    `entrance` is the initial eye position. The speeds are multiples of the default.
    """

    placements: dict[str, Placement]
    counters: tuple[tuple[float, float], ...]
    entrance: Point
    palette: Palette
    walking_speed: float = 1
    action_speed: float = 1


BUNDLED_STAGING = Staging(
    {"fridge": Placement(-1.2), "cupboard": Placement(-0.08), "microwave": Placement(1), "table": Placement(2.25)},
    counters=((-0.75, 1.45),),
    entrance=(0.58, -2.65, 1.55),
    palette=Palette("#e8dcc6", "#c4986c", "#7fa596", "#b57c45", "#c9ced3", "#e3a983", "#35507a"),
)
