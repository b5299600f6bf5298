"""The fixtures, each centred on x = 0 against the far wall, with any vertical hinge on its right."""

from collections.abc import Callable
from dataclasses import dataclass

from tools.rendering.colours import CHROME, DARK, STEEL, WHITE, shift_colour
from tools.rendering.shapes import (
    Point,
    Shape,
    build_box,
    build_capsules,
    build_cylinder,
    build_ellipsoid,
    build_hull,
    build_panel,
)
from tools.rendering.staging import Palette

FixtureShapes = tuple[list[Shape], list[Shape]]
"""The static shapes, and the closed door's shapes relative to its hinge."""


@dataclass(frozen=True)
class Fixture:
    """The person stands at `eye`, facing `gaze`. Items fill `slots`. `handle` is relative to the door's `hinge`."""

    build_shapes: Callable[[Palette], FixtureShapes]
    width: float
    eye: Point
    gaze: Point
    slots: tuple[Point, ...]
    hinge: Point | None = None
    handle: Point = (0, 0, 0)
    has_horizontal_hinge: bool = False
    needs_counter: bool = False


def build_counter(palette: Palette, left: float, right: float) -> list[Shape]:
    """Return drawers, a worktop and wall tiles between the x bounds `left` and `right`."""
    column_count = round((right - left) / 0.73)
    pitch = (right - left - 0.01) / column_count
    shapes = [
        build_panel("tiles", ((left + right) / 2, 0.595, 1.25), right - left + 0.1, 0.7),
        build_box(palette.drawers, (left, right), (0.03, 0.6), (0, 0.86)),
        build_box("#ece9e2", (left - 0.02, right + 0.03), (-0.02, 0.6), (0.86, 0.9)),
    ]
    front_colour = shift_colour(palette.drawers, 16, 16, 16)
    half_width = (pitch - 0.03) / 2
    for column in range(column_count):
        x = left + 0.02 + column * pitch + half_width
        for z in (0.1, 0.35, 0.6):
            shapes.append(build_box(front_colour, (x - half_width, x + half_width), (0.01, 0.03), (z, z + 0.23)))
            shapes.append(build_capsules(STEEL, 0.009, (x - 0.1, 0, z + 0.15), (x + 0.1, 0, z + 0.15)))
    return shapes


def _build_cabinet_shell(material: str, half_width: float, front: float, z: tuple[float, float]) -> list[Shape]:
    """Return a box against the wall that is open at the front."""
    low, high = z
    y = (front, 0.59)
    inner = half_width - 0.03
    sides = [build_box(material, (edge, edge + 0.03), y, z) for edge in (-half_width, inner)]
    boards = [build_box(material, (-inner, inner), y, (edge, edge + 0.03)) for edge in (low, high - 0.03)]
    return [*sides, *boards, build_box(material, (-half_width, half_width), (0.56, 0.59), z)]


def _build_handle(material: str, x: float, y: float, z: tuple[float, float]) -> Shape:
    return build_capsules(material, 0.012, (x, y, z[0]), (x, y - 0.045, z[0]), (x, y - 0.045, z[1]), (x, y, z[1]))


def _build_fridge(palette: Palette) -> FixtureShapes:
    static = [
        *_build_cabinet_shell(WHITE, 0.4, -0.05, (0.72, 1.85)),
        build_panel("#dcecf5", (0, 0.5, 1.28), 0.74, 1.08),
        *(build_box("#a9d3e6", (-0.37, 0.37), (0, 0.5), (z - 0.015, z)) for z in (1.1, 1.48)),
        *(build_box("#c3e0ec", (x, x + 0.34), (0, 0.45), (0.76, 0.94)) for x in (-0.355, 0.015)),
        build_ellipsoid("#fffbd8", (0, 0.2, 1.82), (0.1, 0.06, 0.025)),
        build_box(DARK, (-0.39, 0.39), (-0.04, 0.59), (0, 0.72)),
        build_box(palette.appliance, (-0.4, 0.4), (-0.1, 0.58), (0.05, 0.705)),
        _build_handle(CHROME, -0.32, -0.1, (0.35, 0.63)),
    ]
    door = [
        build_box(palette.appliance, (-0.8, 0), (-0.05, -0.005), (0.72, 1.85)),
        build_box(WHITE, (-0.78, -0.02), (-0.005, 0), (0.74, 1.83)),
        *(build_box("#c3e0ec", (-0.72, -0.1), (0, 0.045), (z, z + 0.09)) for z in (0.82, 1.2, 1.55)),
        _build_handle(CHROME, -0.72, -0.05, (0.95, 1.45)),
        build_panel("#fff3a8", (-0.42, -0.052, 1.5), 0.14, 0.18),
        build_panel(WHITE, (-0.22, -0.052, 1.4), 0.14, 0.18),
        *(build_ellipsoid("#2b8fd8", (x, -0.054, z), (0.016, 0.008, 0.016)) for x, z in ((-0.42, 1.57), (-0.22, 1.47))),
    ]
    return static, door


def _build_cupboard(palette: Palette) -> FixtureShapes:
    """The cupboard hangs above a sink."""
    light_wood = shift_colour(palette.wood, 36, 48, 47)
    static = [
        *_build_cabinet_shell(light_wood, 0.38, 0.25, (1.3, 1.98)),
        build_box(light_wood, (-0.35, 0.35), (0.27, 0.56), (1.7, 1.72)),
        *(
            build_cylinder(WHITE, 0.11, (x, 0.4, z), (x, 0.4, z + 0.011))
            for x in (-0.17, 0.16)
            for z in (1.725, 1.745, 1.765)
        ),
        build_box("#9aa2a9", (-0.32, 0.28), (0.08, 0.46), (0.9, 0.904)),
        build_box("#687078", (-0.29, 0.25), (0.11, 0.43), (0.9, 0.906)),
        build_capsules(
            STEEL, 0.014, *((-0.02, y, z) for y, z in ((0.52, 0.9), (0.52, 1.1), (0.47, 1.15), (0.36, 1.11)))
        ),
    ]
    door = [
        build_box(palette.wood, (-0.76, 0), (-0.02, 0), (1.3, 1.98)),
        *(build_box(light_wood, (x, x + 0.27), (-0.028, 0.004), (1.37, 1.91)) for x in (-0.65, -0.34)),
        _build_handle(DARK, -0.7, -0.02, (1.39, 1.57)),
    ]
    return static, door


def _build_microwave(palette: Palette) -> FixtureShapes:
    static = [
        *_build_cabinet_shell(palette.appliance, 0.34, 0.15, (0.92, 1.3)),
        build_cylinder(WHITE, 0.15, (0.08, 0.32, 0.95), (0.08, 0.32, 0.97)),
        build_box(DARK, (-0.339, -0.18), (0.12, 0.55), (0.921, 1.299)),
        build_panel("clock", (-0.26, 0.118, 1.24), 0.12, 0.052),
        *(build_panel(STEEL, (x, 0.118, z), 0.028, 0.02) for x in (-0.3, -0.26, -0.22) for z in (1.08, 1.12, 1.16)),
        build_cylinder(STEEL, 0.033, (-0.26, 0.1, 0.99), (-0.26, 0.12, 0.99)),
    ]
    door = [
        build_box(palette.appliance, (-0.52, 0), (-0.03, 0), (0.92, 1.3)),
        build_box(DARK, (-0.43, -0.04), (-0.033, 0.003), (0.97, 1.25)),
        _build_handle(DARK, -0.475, -0.03, (0.99, 1.23)),
    ]
    return static, door


def _build_oven(palette: Palette) -> FixtureShapes:
    """A freestanding cooker with a hob, under an extractor hood."""
    burners = [(x, y) for x in (-0.19, 0.19) for y in (0.14, 0.4)]
    hood = [(x * side, y, z) for x, y, z in ((0.4, 0.15, 1.6), (0.4, 0.6, 1.6), (0.13, 0.38, 1.82), (0.13, 0.6, 1.82))
            for side in (-1, 1)]  # fmt: skip
    static = [
        *_build_cabinet_shell("#565b63", 0.38, 0, (0.28, 0.8)),
        *(build_box(palette.appliance, (x, x + 0.02), (0, 0.59), (0.28, 0.78)) for x in (-0.4, 0.38)),
        *(build_box(palette.appliance, (-0.4, 0.4), (-0.03, 0.59), z) for z in ((0, 0.27), (0.78, 0.9))),
        *(build_cylinder(STEEL, 0.005, (i / 16, 0.02, 0.365), (i / 16, 0.55, 0.365)) for i in range(-5, 6)),
        build_cylinder(STEEL, 0.007, (-0.35, 0.02, 0.365), (0.35, 0.02, 0.365)),
        build_box(DARK, (-0.39, 0.39), (-0.01, 0.57), (0.9, 0.91)),
        *(build_cylinder(CHROME, 0.1, (x, y, 0.91), (x, y, 0.92)) for x, y in burners),
        *(build_cylinder(DARK, 0.07, (x, y, 0.92), (x, y, 0.935)) for x, y in burners),
        *(build_cylinder(DARK, 0.028, (x, -0.06, 0.84), (x, -0.03, 0.84)) for x in (-0.31, -0.19, 0.19, 0.31)),
        build_panel("clock", (0, -0.032, 0.84), 0.14, 0.06),
        build_hull(STEEL, hood),
        build_box(STEEL, (-0.13, 0.13), (0.38, 0.6), (1.82, 2.6)),
    ]
    door = [
        build_box(palette.appliance, (-0.4, 0.4), (-0.03, 0), (0, 0.49)),
        build_box(DARK, (-0.32, 0.32), (-0.033, 0.003), (0.06, 0.37)),
        build_capsules(CHROME, 0.013, (-0.3, -0.03, 0.43), (-0.3, -0.08, 0.43), (0.3, -0.08, 0.43), (0.3, -0.03, 0.43)),
    ]
    return static, door


def _build_table(palette: Palette) -> FixtureShapes:
    """The table stands under a window."""
    static = [
        build_box(palette.wood, (-0.53, 0.53), (-0.3, 0.5), (0.72, 0.76)),
        *(build_capsules(palette.wood, 0.03, (x, y, 0), (x, y, 0.72)) for x in (-0.46, 0.46) for y in (-0.23, 0.43)),
        build_box(WHITE, (-0.5, 0.5), (0.57, 0.6), (1.1, 2.1)),
        *(build_panel("#b5e0ff", (x, 0.565, z), 0.42, 0.42) for x in (-0.23, 0.23) for z in (1.37, 1.83)),
    ]
    return static, []


def _build_shelf(palette: Palette) -> FixtureShapes:
    """Two boards on wall brackets."""
    heights = (1.15, 1.62)
    boards = [build_box(palette.wood, (-0.53, 0.53), (0.28, 0.6), (z - 0.035, z)) for z in heights]
    brackets = [
        build_capsules(DARK, 0.01, (x, 0.59, z - 0.04), (x, 0.59, z - 0.2), (x, 0.36, z - 0.04))
        for x in (-0.5, 0.5)
        for z in heights
    ]
    return [*boards, *brackets], []


FIXTURES = {
    "fridge": Fixture(_build_fridge, 0.8, (0, -1.25, 1.55), (0.05, 0, 1.25),
                      ((-0.16, 0.1, 1.1), (0.14, 0.1, 1.1), (0, 0.1, 1.48)), (0.4, -0.05, 0), (-0.72, -0.1, 1.2)),
    "cupboard": Fixture(_build_cupboard, 0.95, (-0.27, -0.68, 1.62), (0, 0.25, 1.66),
                        ((-0.17, 0.36, 1.33), (0.14, 0.36, 1.33)), (0.38, 0.25, 0), (-0.68, -0.06, 1.48),
                        needs_counter=True),
    "microwave": Fixture(_build_microwave, 0.85, (-0.05, -0.72, 1.42), (0.04, 0.2, 1.1),
                         ((0.08, 0.27, 0.97),), (0.34, 0.15, 0), (-0.46, -0.06, 1.11), needs_counter=True),
    "oven": Fixture(_build_oven, 0.8, (0, -1.05, 1.05), (0, 0.05, 0.62),
                    ((-0.16, 0.11, 0.37), (0.16, 0.11, 0.37)), (0, 0, 0.28), (0.2, -0.08, 0.43),
                    has_horizontal_hinge=True),
    "table": Fixture(_build_table, 1.06, (-0.05, -0.85, 1.3), (0, 0.1, 0.8),
                     ((-0.2, -0.1, 0.76), (0.2, -0.1, 0.76), (0, 0.2, 0.76))),
    "shelf": Fixture(_build_shelf, 1.06, (-0.03, -0.6, 1.55), (0, 0.4, 1.32),
                     ((-0.33, 0.41, 1.15), (0, 0.41, 1.15), (0.33, 0.41, 1.15))),
}  # fmt: skip
