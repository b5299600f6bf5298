"""The person's arms."""

from tools.rendering.mjcf import MjcfWriter
from tools.rendering.shapes import build_capsules, build_cylinder, build_ellipsoid
from tools.rendering.staging import Palette

SIDES = {"left": -1, "right": 1}


def format_arm(writer: MjcfWriter, hand: str, palette: Palette) -> str:
    """Return the MJCF body of an arm along y, thumb up, that grips the origin. `hand` is a key of `SIDES`."""
    side = SIDES[hand]
    skin = palette.skin
    x = 0.05 * side
    fingers = writer.format_shapes(
        build_capsules(
            skin, 0.0115, (0, 0, z), (-0.008 * side, 0.5 * length, z * 1.15), (-0.035 * side, length, z * 1.2)
        )
        for z, length in ((0.033, 0.085), (0.011, 0.095), (-0.011, 0.088), (-0.033, 0.07))
    )
    shapes = [
        build_ellipsoid(skin, (x, -0.06, 0), (0.023, 0.07, 0.052)),
        build_capsules(skin, 0.014, (x, -0.11, 0.015), (x * 0.3, -0.09, 0.042), (-x * 0.4, -0.07, 0.05)),
        build_capsules(skin, 0.028, (x, -0.12, -0.003), (x, -0.3, -0.003)),
        build_ellipsoid(skin, (x, -0.36, -0.003), (0.042, 0.25, 0.044)),
        build_cylinder(palette.sleeve, 0.05, (x, -0.38, 0), (x, -1.3, 0)),
    ]
    knuckles = f'<body pos="{x} -0.02 0"><joint name="{hand}" axis="0 0 {side}"/>{fingers}</body>'
    return writer.format_body(hand, shapes, children=knuckles)
