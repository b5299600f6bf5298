"""Textures for the walls, floor and packaging."""

from random import Random

from PIL import Image, ImageDraw, ImageFont

from tools.rendering.colours import shift_colour


def build_textures(floor_colour: str) -> dict[str, Image.Image]:
    return {
        "tiles": _draw_bricks((22, 9), "#f4f4ee", "#cfd3d0", 3),
        "planks": _draw_bricks((6, 40), floor_colour, shift_colour(floor_colour, -46, -40, -32), 12),
        "milk": _draw_label("MILK", (256, 300), "#1f66c9", "white", 92),
        "cereal": _draw_label("CEREAL", (256, 100), "#d9381e", "white", 62),
        "clock": _draw_label("12:00", (128, 56), "#0c1410", "#6dff9c", 42),
    }


def _draw_bricks(grid: tuple[int, int], colour: str, joint_colour: str, variation: int) -> Image.Image:
    image = Image.new("RGB", (1024, 1024))
    rng = Random(0)
    draw = ImageDraw.Draw(image)
    width = 1024 / grid[0]
    height = 1024 / grid[1]
    for row in range(grid[1]):
        for column in range(grid[0] + 1):
            x = (column - row % 2 / 2) * width
            y = row * height
            shade = rng.randint(-variation, variation)
            draw.rectangle((x, y, x + width, y + height), shift_colour(colour, shade, shade, shade), joint_colour)
    return image


def _draw_label(text: str, size: tuple[int, int], background: str, text_colour: str, font_size: int) -> Image.Image:
    image = Image.new("RGB", size, background)
    font = ImageFont.load_default(font_size)
    ImageDraw.Draw(image).text((size[0] / 2, size[1] / 2), text, text_colour, font, "mm", stroke_width=font_size // 30)
    return image
