"""The items of the held-out part. Do not develop or tune perception on them."""

from math import cos, pi, sin

from tools.rendering.items import ItemModel
from tools.rendering.shapes import (
    Point,
    Shape,
    build_capsules,
    build_cylinder,
    build_ellipsoid,
    build_hull,
    build_revolved_hull,
    build_sphere,
    compute_arc_points,
    compute_ring_points,
)

_LEAF = "#2f8f35"


def _build_pizza() -> list[Shape]:
    """A slice, upright on its crust."""
    rim = compute_arc_points(0, 0.25, 0.23, *(i / 8 for i in range(-4, 5)))
    layers = [
        build_hull(
            colour, ((x * scale, y, 0.02 + (z - 0.02) * scale) for x, _, z in (*rim, (0, 0, 0.26)) for y in depth)
        )
        for colour, scale, depth in (("#c9431f", 1, (0, 0.012)), ("#fbd566", 0.92, (-0.005, 0)))
    ]
    toppings = ((-0.048, 0.075), (0.04, 0.07), (-0.01, 0.12), (0.004, 0.177))
    return [
        *layers,
        build_capsules("#cf9046", 0.018, *rim),
        *(build_cylinder("#c22a1e", 0.021, (x, -0.009, z), (x, 0, z)) for x, z in toppings),
        *(build_sphere(_LEAF, (x, -0.004, z), 0.007) for x, z in ((-0.005, 0.065), (0.035, 0.125), (-0.045, 0.115))),
    ]


def _build_cake() -> list[Shape]:
    layers = (("#ffffff", 0.12, 0, 0.01), ("#6b3a1e", 0.1, 0.01, 0.1), ("#fff3dc", 0.102, 0.045, 0.062),
              ("#f78fb8", 0.104, 0.095, 0.125))  # fmt: skip
    shapes = [build_cylinder(colour, radius, (0, 0, low), (0, 0, high)) for colour, radius, low, high in layers]
    shapes += [build_sphere("#ffffff", point, 0.014) for point in compute_ring_points(0.092, 0.13, 14)]
    for x in (-0.045, 0, 0.045):
        shapes.append(build_cylinder("#2b8fd8", 0.006, (x, 0, 0.12), (x, 0, 0.2)))
        shapes.append(build_ellipsoid("#ffb300", (x, 0, 0.217), (0.009, 0.009, 0.018)))
    return shapes


def _build_pineapple() -> list[Shape]:
    scales = [
        build_sphere("#e8ac25", point, 0.015)
        for row in range(7)
        for point in compute_ring_points(0.058 * cos((row - 3) / 3.6) ** 0.7, 0.02 + row * 0.023, 11, row / 2)
    ]
    leaves = [
        build_hull(_LEAF, [*compute_ring_points(0.022, 0.165, 4), tip])
        for radius, z in ((0.075, 0.225), (0.05, 0.265), (0.018, 0.295))
        for tip in compute_ring_points(radius, z, 6, radius * 10)
    ]
    return [build_ellipsoid("#8a5a14", (0, 0, 0.088), (0.064, 0.064, 0.088)), *scales, *leaves]


def _build_watermelon() -> list[Shape]:
    """A semicircular slice."""
    angles = [pi * i / 16 for i in range(-8, 9)]
    layers = [
        build_hull(
            colour,
            ((x, y, z) for x, _, z in compute_arc_points(0, top, radius, *angles) for y in (-depth, depth)),
        )
        for colour, radius, depth, top in (
            ("#1f7a2e", 0.135, 0.022, 0.135), ("#e4f3c8", 0.123, 0.024, 0.136), ("#f0384a", 0.112, 0.026, 0.137)
        )
    ]  # fmt: skip
    seeds = compute_arc_points(0, 0.137, 0.083, -1.2, -0.6, 0, 0.6, 1.2) + compute_arc_points(0, 0.137, 0.048, -1, 0, 1)
    return [*layers, *(build_ellipsoid("#1c1410", (x, -0.026, z), (0.005, 0.002, 0.009)) for x, _, z in seeds)]


def _build_burger() -> list[Shape]:
    dome = [(0.1 * cos(i * 0.3), 0.1 + 0.07 * sin(i * 0.3)) for i in range(6)]
    seeds = compute_ring_points(0.078, 0.143, 11) + compute_ring_points(0.048, 0.161, 6)
    return [
        build_revolved_hull("#dc9a46", (0.08, 0), (0.098, 0.015), (0.098, 0.033)),
        build_revolved_hull("#54290f", (0.095, 0.033), (0.105, 0.048), (0.095, 0.066)),
        build_hull("#ffc81f", compute_ring_points(0.122, 0.06, 4) + compute_ring_points(0.11, 0.073, 4)),
        build_cylinder("#dd2a1e", 0.095, (0, 0, 0.072), (0, 0, 0.087)),
        *(build_ellipsoid("#58b832", point, (0.028, 0.028, 0.009)) for point in compute_ring_points(0.085, 0.093, 11)),
        build_revolved_hull("#dc9a46", *dome),
        *(build_ellipsoid("#fff6dc", point, (0.006, 0.004, 0.003)) for point in seeds),
    ]


def _build_broccoli() -> list[Shape]:
    shapes = [build_revolved_hull("#9ccb63", (0.03, 0), (0.024, 0.09))]
    for x, y, z in (*compute_ring_points(0.062, 0.145, 5, 0.25), (0, 0, 0.185)):
        shapes.append(build_capsules("#9ccb63", 0.013, (0, 0, 0.065), (x, y, z)))
        shapes.append(build_sphere("#1f6b2a", (x, y, z), 0.04))
        buds = compute_ring_points(0.032, 0, 6) + compute_ring_points(0.02, 0.026, 4)
        shapes += [build_sphere("#2c8034", (x + dx, y + dy, z + dz), 0.017) for dx, dy, dz in buds]
    return shapes


def _build_strawberry() -> list[Shape]:
    profile = ((0.012, 0), (0.04, 0.025), (0.064, 0.06), (0.079, 0.095), (0.082, 0.125), (0.068, 0.152), (0.03, 0.166))
    seeds = [
        build_ellipsoid("#ffe58a", point, (0.003, 0.003, 0.006))
        for row, (radius, z) in enumerate(profile[1:5])
        for point in compute_ring_points(radius, z, 7 + 2 * row, row / 2)
    ]
    leaves = [
        build_hull(_LEAF, [*compute_ring_points(0.028, 0.168, 5), (0, 0, 0.185), tip])
        for tip in compute_ring_points(0.088, 0.158, 7)
    ]
    stem = build_capsules(_LEAF, 0.006, (0, 0, 0.17), (0.012, 0, 0.215))
    return [build_revolved_hull("#e3202d", *profile), *seeds, *leaves, stem]


def _build_pear() -> list[Shape]:
    return [
        build_ellipsoid("#b5cc3a", (0, 0, 0.07), (0.075, 0.075, 0.07)),
        build_ellipsoid("#b5cc3a", (0, 0, 0.105), (0.055, 0.055, 0.065)),
        build_ellipsoid("#b5cc3a", (0, 0, 0.145), (0.04, 0.04, 0.062)),
        build_capsules("#5a3a1c", 0.005, (0, 0, 0.2), (0.003, 0, 0.225), (-0.008, 0, 0.245)),
        build_ellipsoid(_LEAF, (0.033, 0, 0.228), (0.03, 0.006, 0.013), (0, -20, 0)),
    ]


def _build_mushroom() -> list[Shape]:
    cap = [(0.105 * cos(i * 0.3), 0.105 + 0.085 * sin(i * 0.3)) for i in range(6)]
    spots = compute_ring_points(0.088, 0.13, 8) + compute_ring_points(0.056, 0.163, 5)
    return [
        build_revolved_hull("#f3e9d2", (0.035, 0), (0.043, 0.02), (0.028, 0.11)),
        build_revolved_hull("#cf2b1d", *cap),
        *(build_sphere("#ffffff", point, 0.017) for point in spots),
    ]


def _build_corn() -> list[Shape]:
    kernels = [
        build_sphere("#ffd42e", (x, y, z), 0.0115)
        for row in range(12)
        for x, y, z in compute_ring_points(0.032 * cos(max(row - 4, 0) / 6.5), 0.06 + row * 0.018, 10)
        if y < 0.015
    ]
    husks = [
        build_ellipsoid("#5aa832", (0.043 * side, -0.012, 0.09), (0.022, 0.034, 0.095), (0, 22 * side, 0))
        for side in (-1, 1)
    ]
    return [build_ellipsoid("#d9a514", (0, 0, 0.135), (0.034, 0.034, 0.135)), *kernels, *husks]


def _build_teddy_bear() -> list[Shape]:
    fur = "#9a5f2c"
    muzzle = "#ecc99a"
    shapes = [
        build_ellipsoid(fur, (0, 0, 0.08), (0.06, 0.05, 0.075)),
        build_ellipsoid(muzzle, (0, -0.028, 0.075), (0.036, 0.026, 0.046)),
        build_sphere(fur, (0, 0, 0.19), 0.058),
        build_ellipsoid(muzzle, (0, -0.048, 0.177), (0.026, 0.02, 0.02)),
        build_sphere("#1c1410", (0, -0.066, 0.184), 0.009),
    ]
    for side in (-1, 1):
        shapes += [
            build_sphere(fur, (0.045 * side, 0, 0.24), 0.023),
            build_sphere(muzzle, (0.046 * side, -0.014, 0.242), 0.012),
            build_sphere("#1c1410", (0.022 * side, -0.049, 0.207), 0.007),
            build_capsules(fur, 0.021, (0.045 * side, 0, 0.125), (0.09 * side, -0.02, 0.09)),
            build_capsules(fur, 0.027, (0.03 * side, -0.01, 0.028), (0.068 * side, -0.055, 0.028)),
            build_sphere(muzzle, (0.074 * side, -0.069, 0.03), 0.016),
        ]
    return shapes


def _build_ice_cream() -> list[Shape]:
    def compute_cone_point(angle: float, z: float) -> Point:
        return (0.005 + z * 0.3) * cos(angle), (0.005 + z * 0.3) * sin(angle), z

    lattice = [
        build_capsules("#a8692a", 0.002, *(compute_cone_point(i * pi / 3 + side * j / 3, j / 35) for j in range(1, 6)))
        for i in range(6)
        for side in (-1, 1)
    ]
    return [
        build_revolved_hull("#e2ab5e", (0.005, 0), (0.05, 0.15)),
        *lattice,
        build_sphere("#f78fb8", (0, 0, 0.178), 0.054),
        *(build_sphere("#f78fb8", point, 0.017) for point in compute_ring_points(0.046, 0.153, 10)),
        build_sphere("#6b3a1e", (0, 0, 0.238), 0.043),
        build_sphere("#d8171c", (0, 0, 0.285), 0.012),
    ]


HELD_OUT_ITEMS = {
    "pizza": ItemModel((-0.08, 0, 0.05), _build_pizza()),
    "cake": ItemModel((-0.075, 0, 0.04), _build_cake()),
    "pineapple": ItemModel((-0.04, 0, 0.07), _build_pineapple()),
    "watermelon": ItemModel((-0.09, 0, 0.07), _build_watermelon()),
    "burger": ItemModel((-0.07, 0, 0.06), _build_burger()),
    "broccoli": ItemModel((-0.015, 0, 0.04), _build_broccoli()),
    "strawberry": ItemModel((-0.045, 0, 0.08), _build_strawberry()),
    "pear": ItemModel((-0.04, 0, 0.06), _build_pear()),
    "mushroom": ItemModel((-0.02, 0, 0.04), _build_mushroom()),
    "corn": ItemModel((-0.025, 0, 0.05), _build_corn()),
    "teddy bear": ItemModel((-0.05, 0, 0.07), _build_teddy_bear()),
    "ice cream": ItemModel((-0.01, 0, 0.06), _build_ice_cream()),
}
