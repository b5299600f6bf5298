"""Geometric primitives. Lengths are metres: x runs right, y away from the viewer, z up."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from itertools import pairwise
from math import cos, sin, tau

Point = tuple[float, float, float]


@dataclass(frozen=True)
class Geom:
    """A MuJoCo geom. `material` is a #rrggbb colour or the name of a texture.

    `points` holds the centre of a box or ellipsoid, the ends of a capsule or cylinder, or the vertices of a mesh.
    """

    kind: str
    material: str
    points: tuple[Point, ...]
    size: tuple[float, ...] = ()
    euler_degrees: Point = (0, 0, 0)


Shape = tuple[Geom, ...]


def build_box(
    material: str, x: tuple[float, float], y: tuple[float, float], z: tuple[float, float], tilt: float = 0
) -> Shape:
    """Return the box with these bounds, rotated about x by `tilt` degrees. A texture applies to its top face."""
    half_size = tuple(abs(b - a) / 2 for a, b in (x, y, z))
    return (Geom("box", material, ((sum(x) / 2, sum(y) / 2, sum(z) / 2),), half_size, (tilt, 0, 0)),)


def build_panel(material: str, centre: Point, width: float, height: float) -> Shape:
    """Return a thin box that faces the camera."""
    return (Geom("box", material, (centre,), (width / 2, height / 2, 0.001), (90, 0, 0)),)


def build_ellipsoid(material: str, centre: Point, radii: Point, euler_degrees: Point = (0, 0, 0)) -> Shape:
    return (Geom("ellipsoid", material, (centre,), radii, euler_degrees),)


def build_sphere(material: str, centre: Point, radius: float) -> Shape:
    return build_ellipsoid(material, centre, (radius, radius, radius))


def build_capsules(material: str, radius: float, *path: Point) -> Shape:
    return tuple(Geom("capsule", material, ends, (radius,)) for ends in pairwise(path))


def build_cylinder(material: str, radius: float, start: Point, end: Point) -> Shape:
    return (Geom("cylinder", material, (start, end), (radius,)),)


def build_hull(material: str, vertices: Iterable[Point]) -> Shape:
    """Return the convex hull of `vertices`."""
    return (Geom("mesh", material, tuple(vertices)),)


def build_revolved_hull(material: str, *profile: tuple[float, float]) -> Shape:
    """Return the convex solid of revolution about z whose `profile` is (radius, z) pairs."""
    return build_hull(material, (point for radius, z in profile for point in compute_ring_points(radius, z, 20)))


def compute_ring_points(radius: float, z: float, count: int, phase: float = 0) -> list[Point]:
    """Return `count` points around the z axis. `phase` rotates them by that fraction of their spacing."""
    angles = (tau * (index + phase) / count for index in range(count))
    return [(radius * cos(angle), radius * sin(angle), z) for angle in angles]


def compute_arc_points(x: float, z: float, radius: float, *angles: float) -> list[Point]:
    """Return points on a circle that faces the camera. `angles` are radians anticlockwise from its lowest point."""
    return [(x + radius * sin(angle), 0, z - radius * cos(angle)) for angle in angles]


def transform_point(point: Point, side: int, x_offset: float = 0) -> Point:
    """Mirror `point` in x if `side` is -1, then translate it by `x_offset`."""
    x, y, z = point
    return x * side + x_offset, y, z


def transform_shapes(shapes: Iterable[Shape], side: int, x_offset: float = 0) -> list[Shape]:
    """Apply `transform_point` to `shapes`. Textures are not mirrored."""
    return [tuple(_transform_geom(geom, side, x_offset) for geom in shape) for shape in shapes]


def _transform_geom(geom: Geom, side: int, x_offset: float) -> Geom:
    about_x, about_y, about_z = geom.euler_degrees
    points = tuple(transform_point(point, side, x_offset) for point in geom.points)
    return replace(geom, points=points, euler_degrees=(about_x, about_y * side, about_z * side))
