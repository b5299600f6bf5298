"""Serialise shapes as MuJoCo XML."""

from collections.abc import Iterable
from itertools import chain

from PIL import ImageColor

from tools.rendering.shapes import Geom, Point, Shape


class MjcfWriter:
    """Formats geoms, and collects in `mesh_assets` the mesh elements that they refer to."""

    def __init__(self) -> None:
        self.mesh_assets: list[str] = []

    def format_body(self, name: str, shapes: Iterable[Shape], position: Point = (0, 0, 0), children: str = "") -> str:
        """Return a mocap body, whose position and rotation are set on each frame. `children` is XML."""
        content = children + self.format_shapes(shapes)
        return f'<body name="{name}" mocap="true" pos="{_format_numbers(position)}">{content}</body>'

    def format_shapes(self, shapes: Iterable[Shape]) -> str:
        return "".join(self._format_geom(geom) for shape in shapes for geom in shape)

    def _format_geom(self, geom: Geom) -> str:
        points = _format_numbers(chain.from_iterable(geom.points))
        size = _format_numbers(geom.size)
        if geom.kind == "mesh":
            name = f"mesh {len(self.mesh_assets)}"
            self.mesh_assets.append(f'<mesh name="{name}" vertex="{points}"/>')
            geometry = f'mesh="{name}"'
        elif geom.kind in ("capsule", "cylinder"):
            geometry = f'fromto="{points}" size="{size}"'
        else:
            geometry = f'pos="{points}" size="{size}" euler="{_format_numbers(geom.euler_degrees)}"'
        material = f'material="{geom.material}"'
        if geom.material.startswith("#"):
            rgba = _format_numbers(level / 255 for level in ImageColor.getrgb(geom.material + "ff"))
            material = f'material="plain" rgba="{rgba}"'
        return f'<geom type="{geom.kind}" {material} {geometry}/>'


def _format_numbers(numbers: Iterable[float]) -> str:
    return " ".join(f"{number:.4f}" for number in numbers)
