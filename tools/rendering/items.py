"""The items of the bundled videos and the development part. They are enlarged."""

from dataclasses import dataclass
from math import cos, sin

from tools.rendering.shapes import (
    Point,
    Shape,
    build_box,
    build_capsules,
    build_cylinder,
    build_ellipsoid,
    build_hull,
    build_panel,
    build_revolved_hull,
    build_sphere,
    compute_arc_points,
)


@dataclass(frozen=True)
class ItemModel:
    """The base of `shapes` is at the origin. `grip` is the left hand's position when holding the item."""

    grip: Point
    shapes: list[Shape]


def _build_apple() -> list[Shape]:
    lobes = [
        build_ellipsoid("#d8171c", (0.011 * cos(angle), 0.011 * sin(angle), 0.078), (0.073, 0.073, 0.078))
        for angle in range(6)
    ]
    leaf = build_ellipsoid("#3f9e2f", (0.04, 0, 0.182), (0.035, 0.008, 0.015), (0, -25, 0))
    return [*lobes, leaf, build_capsules("#5a3a1c", 0.005, (0, 0, 0.14), (0.002, 0, 0.175), (-0.006, 0, 0.195))]


def _build_banana() -> list[Shape]:
    spine = compute_arc_points(0, 0.2, 0.17, *(i / 12 for i in range(-12, 13)), 1.25)
    flesh = [build_capsules("#fbd52a", 0.031 - 0.02 * abs(i / 11.5 - 1) ** 3, *spine[i : i + 2]) for i in range(24)]
    return [
        *flesh,
        build_capsules("#7d7a24", 0.008, *spine[-2:]),
        build_ellipsoid("#4a3418", (-0.147, 0, 0.115), (0.009,) * 3),
    ]


def _build_milk() -> list[Shape]:
    carton = build_box("#fbfbfb", (-0.07, 0.07), (-0.06, 0.06), (0, 0.24))
    gable = build_box("#dde6f2", (-0.069, 0.069), (-0.042, 0.042), (0.198, 0.282), tilt=45)
    ridge = build_box("#1f66c9", (-0.07, 0.07), (-0.004, 0.004), (0.29, 0.32))
    return [carton, gable, ridge, build_panel("milk", (0, -0.062, 0.135), 0.14, 0.16)]


def _build_mug() -> list[Shape]:
    cup = build_cylinder("#f07f1e", 0.068, (0, 0, 0), (0, 0, 0.15))
    coffee = build_cylinder("#3b2110", 0.064, (0, 0, 0.1), (0, 0, 0.152))
    rim = build_capsules("#fff6ea", 0.005, *((0.066 * cos(i / 4), 0.066 * sin(i / 4), 0.153) for i in range(27)))
    return [
        cup,
        coffee,
        rim,
        build_capsules("#f07f1e", 0.011, *compute_arc_points(0.072, 0.078, 0.048, *(i / 3 for i in range(-1, 11)))),
    ]


def _build_cereal() -> list[Shape]:
    carton = build_box("#fac832", (-0.1, 0.1), (-0.04, 0.04), (0, 0.3))
    bowl = build_ellipsoid("#ffffff", (0, -0.04, 0.08), (0.075, 0.004, 0.05))
    flakes = [
        build_ellipsoid("#b8691e", (i / 60, -0.044, 0.11 + i % 2 / 70), (0.014, 0.004, 0.012)) for i in range(-3, 4)
    ]
    return [carton, bowl, *flakes, build_panel("cereal", (0, -0.042, 0.23), 0.2, 0.08)]


def _build_carrot() -> list[Shape]:
    root = [
        build_capsules("#f2711c", 0.007 + i * 0.0031, (i * 0.016 - 0.12, 0, 0.012 + i * 0.011),
                       (i * 0.016 - 0.104, 0, 0.023 + i * 0.011))
        for i in range(9)
    ]  # fmt: skip
    tips = ((0.07, 0.24), (0.11, 0.225), (0.13, 0.185))
    stalks = [build_capsules("#3f9e2f", 0.005, (0.04, 0, 0.125), (x, 0, z)) for x, z in tips]
    leaves = [build_ellipsoid("#3f9e2f", (x, 0, z), (0.032, 0.008, 0.015), (0, -50, 0)) for x, z in tips]
    return [*root, *stalks, *leaves]


def _build_bottle() -> list[Shape]:
    return [
        build_revolved_hull("#1d6b34", (0.046, 0), (0.048, 0.16), (0.04, 0.185), (0.017, 0.21)),
        build_cylinder("#1d6b34", 0.017, (0, 0, 0.2), (0, 0, 0.27)),
        build_cylinder("#a3182a", 0.019, (0, 0, 0.255), (0, 0, 0.295)),
        build_cylinder("#f5eed8", 0.05, (0, 0, 0.05), (0, 0, 0.13)),
    ]


def _build_book() -> list[Shape]:
    """An open book, upright."""
    shapes = []
    for side in (-1, 1):
        cover = [(x * side, y, z) for x, y in ((0, 0.03), (0, 0.04), (0.14, 0), (0.14, 0.01)) for z in (0, 0.21)]
        outline = ((0.001, 0.025), (0.03, -0.005), (0.115, -0.02), (0.128, 0))
        shapes.append(build_hull("#8f1d2c", cover))
        shapes.append(build_hull("#fffbea", ((x * side, y, z) for x, y in outline for z in (0.012, 0.2))))
        shapes += [
            build_cylinder("#55524d", 0.002, (0.032 * side, -0.006, i / 55), (0.104 * side, -0.019, i / 55))
            for i in range(2, 11)
        ]
    return [*shapes, build_box("#1f66c9", (-0.004, 0.004), (0.005, 0.01), (0, 0.2))]


def _build_grapes() -> list[Shape]:
    berries = [
        build_sphere(
            ("#6a2c91", "#7f3aa6")[(row + i) % 2], (x * 0.039, 0.02 * (abs(x) - 1), 0.023 + row * 0.033), 0.023
        )
        for row, count in enumerate((1, 2, 3, 4, 5, 4))
        for i, x in enumerate(column - (count - 1) / 2 for column in range(count))
    ]
    stem = build_capsules("#5a3a1c", 0.006, (0, 0, 0.19), (0, 0, 0.24), (-0.02, 0, 0.26))
    return [*berries, stem, build_ellipsoid("#3f9e2f", (0.045, 0, 0.235), (0.045, 0.008, 0.025), (0, -20, 0))]


def _build_teapot() -> list[Shape]:
    glaze = "#2a7fc4"
    return [
        build_ellipsoid(glaze, (0, 0, 0.075), (0.085, 0.08, 0.072)),
        build_cylinder(glaze, 0.05, (0, 0, 0), (0, 0, 0.02)),
        build_ellipsoid("#f7f8f8", (0, 0, 0.14), (0.048, 0.048, 0.018)),
        build_sphere(glaze, (0, 0, 0.167), 0.014),
        build_capsules(glaze, 0.019, (0.07, 0, 0.055), (0.105, 0, 0.08)),
        build_capsules(glaze, 0.012, (0.108, 0, 0.08), (0.122, 0, 0.125), (0.14, 0, 0.14)),
        build_capsules(glaze, 0.009, *compute_arc_points(-0.088, 0.085, 0.043, *(-i / 2 for i in range(-1, 8)))),
    ]


def _build_cheese() -> list[Shape]:
    corners = ((-0.12, -0.05, 0.035), (0.11, -0.05, 0.13), (0.09, 0.08, 0.16))
    wedge = build_hull("#fcca3a", ((x, y, z) for x, y, top in corners for z in (0, top)))
    holes = ((-0.07, 0.025, 0.012), (-0.02, 0.048, 0.017), (0.03, 0.024, 0.013), (0.065, 0.078, 0.021),
             (0.083, 0.026, 0.013))  # fmt: skip
    return [wedge, *(build_ellipsoid("#c98a12", (x, -0.05, z), (radius, 0.002, radius)) for x, z, radius in holes)]


def _build_doughnut() -> list[Shape]:
    ring = compute_arc_points(0, 0.105, 0.068, *(i / 3 for i in range(20)))
    sprinkles = [
        build_ellipsoid(("#ffffff", "#ffe033", "#2b8fd8")[i % 3], (x, -0.042, z), (0.009, 0.003, 0.003), (0, i * 67, 0))
        for i in range(22)
        for x, _, z in compute_arc_points(0, 0.105, 0.056 + i % 2 * 0.023, i * 0.285)
    ]
    icing = build_capsules("#f56fa9", 0.031, *((x, -0.012, z) for x, _, z in ring))
    return [build_capsules("#d9a05b", 0.038, *ring), icing, *sprinkles]


DEVELOPMENT_ITEMS = {
    "apple": ItemModel((-0.04, -0.01, 0.06), _build_apple()),
    "banana": ItemModel((-0.07, 0, 0.05), _build_banana()),
    "milk": ItemModel((-0.04, 0, 0.06), _build_milk()),
    "mug": ItemModel((-0.025, 0, 0.07), _build_mug()),
    "cereal": ItemModel((-0.065, 0, 0.08), _build_cereal()),
    "carrot": ItemModel((-0.05, 0, 0.05), _build_carrot()),
    "bottle": ItemModel((-0.015, 0, 0.07), _build_bottle()),
    "book": ItemModel((-0.11, 0, 0.06), _build_book()),
    "grapes": ItemModel((-0.05, 0, 0.09), _build_grapes()),
    "teapot": ItemModel((-0.1, 0, 0.08), _build_teapot()),
    "cheese": ItemModel((-0.08, 0, 0.03), _build_cheese()),
    "doughnut": ItemModel((-0.075, 0, 0.08), _build_doughnut()),
}
