"""The kitchen: one row of furniture along the far wall, with an episode's items and the person's arms."""

from dataclasses import replace

from tomdemo.errors import RefusalError
from tomdemo.records.search import Episode
from tools.rendering.arms import SIDES, format_arm
from tools.rendering.colours import WHITE
from tools.rendering.furniture import FIXTURES, Fixture, build_counter
from tools.rendering.held_out_items import HELD_OUT_ITEMS
from tools.rendering.items import DEVELOPMENT_ITEMS
from tools.rendering.mjcf import MjcfWriter
from tools.rendering.shapes import build_box, transform_point, transform_shapes
from tools.rendering.staging import Staging

ITEMS = DEVELOPMENT_ITEMS | HELD_OUT_ITEMS


def validate_episode(episode: Episode, staging: Staging) -> None:
    """Raise RefusalError if `staging` cannot represent `episode`."""
    kinds = [place.kind for place in episode.places]
    if len(episode.rooms) > 1 or len(set(kinds)) < len(kinds) or not set(kinds) <= set(staging.placements):
        raise RefusalError(f"Only one room can be rendered, with at most one each of: {', '.join(staging.placements)}.")
    for place in episode.places:
        fixture = FIXTURES[place.kind]
        if len(place.items) > len(fixture.slots):
            raise RefusalError(f"The {place.kind} has room for only {len(fixture.slots)} of its items.")
        if any(item.name not in ITEMS or item.count != 1 for item in place.items):
            raise RefusalError(f"The {place.kind} can hold only one each of: {', '.join(ITEMS)}.")
        if place.container != bool(fixture.hinge):
            raise RefusalError(f"The {place.kind} must be a {'container' if fixture.hinge else 'surface'}.")


def position_fixture(kind: str, staging: Staging) -> Fixture:
    """Return the fixture `kind` with its points in world coordinates."""
    fixture = FIXTURES[kind]
    placement = staging.placements[kind]
    eye, gaze, *slots = (
        transform_point(point, placement.side, placement.x) for point in (fixture.eye, fixture.gaze, *fixture.slots)
    )
    hinge = transform_point(fixture.hinge, placement.side, placement.x) if fixture.hinge else None
    handle = transform_point(fixture.handle, placement.side)
    return replace(fixture, eye=eye, gaze=gaze, slots=tuple(slots), hinge=hinge, handle=handle)


def build_scene_xml(episode: Episode, staging: Staging) -> tuple[str, str]:
    """Return the MJCF mesh assets and bodies.

    A door has its fixture's name, and an apple that starts at place 0 is "apple 0".
    """
    writer = MjcfWriter()
    palette = staging.palette
    static = [
        build_box("planks", (-4, 6), (-4, 0.6), (-0.1, 0)),
        build_box(palette.wall, (-5, 7), (0.6, 0.7), (0, 3.4)),
        *(build_box(palette.wall, x, (-4, 0.6), (0, 3.4)) for x in ((-4.1, -4), (6, 6.1))),
        build_box(WHITE, (-5, 7), (0.58, 0.6), (0, 0.1)),
        *(shape for bounds in staging.counters for shape in build_counter(palette, *bounds)),
    ]
    bodies = [format_arm(writer, hand, palette) for hand in SIDES]
    for kind, placement in staging.placements.items():
        shapes, door = FIXTURES[kind].build_shapes(palette)
        static += transform_shapes(shapes, placement.side, placement.x)
        if hinge := position_fixture(kind, staging).hinge:
            bodies.append(writer.format_body(kind, transform_shapes(door, placement.side), hinge))
    for index, place in enumerate(episode.places):
        for item in place.items:
            shapes = transform_shapes(ITEMS[item.name].shapes, staging.placements[place.kind].side)
            bodies.append(writer.format_body(f"{item.name} {index}", shapes))
    world = writer.format_shapes(static) + "".join(bodies)
    return "".join(writer.mesh_assets), world
