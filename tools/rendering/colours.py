"""Colours that every palette shares, and shades of a palette's own."""

from PIL import ImageColor

WHITE = "#f7f8f8"
STEEL = "#c9ced3"
CHROME = "#8b939b"
DARK = "#24272b"


def shift_colour(colour: str, red: int, green: int, blue: int) -> str:
    """Add an offset to each channel of the #rrggbb `colour`, and clamp the sums to 0 to 255."""
    levels = zip(ImageColor.getrgb(colour), (red, green, blue), strict=True)
    return "#" + bytes(min(max(level + offset, 0), 255) for level, offset in levels).hex()
