"""A grid run's map and path as a standalone SVG, for a gallery card."""

from tomdemo.records.grid import NOTHING, WALL, Grid
from tomdemo.records.plan import Plan
from tomdemo.views.charts import DARK_GREY, MID_GREY
from tomdemo.views.grid_view import assign_colours

_FLOOR_COLOUR = "#eef2f8"
_AGENT_COLOUR = "#6a5acd"
_TRUCK_OUTLINE = "m.06 .2h.62v.14h.14l.12 .2v.26h-.88z"


def render_grid_thumbnail(plan: Plan, grid: Grid) -> str:
    """One unit is a cell. The SVG has no text, so nothing in it needs escaping."""
    colours = assign_colours(plan, grid)
    width, height = len(grid.rows[0]), len(grid.rows)
    walls = (f"M{x} {y}h1v1h-1z" for y, row in enumerate(grid.rows) for x, symbol in enumerate(row) if symbol == WALL)
    trucks = (
        f'<path d="M{x} {y}{_TRUCK_OUTLINE}" fill="{colours[grid.spots[name].holds]}"/>'
        for name, (x, y) in grid.spot_cells.items()
        if grid.spots[name].holds != NOTHING
    )
    # The offset grows along the path, so that a way back does not cover the way out.
    offsets = [0.25 + 0.5 * index / len(grid.path) for index in range(len(grid.path))]
    points = [(x + 0.5, round(y + offset, 2)) for (x, y), offset in zip(grid.path, offsets, strict=True)]
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="-.3 -.3 {width + 0.6} {height + 0.6}">'
        f'<rect width="{width}" height="{height}" fill="{_FLOOR_COLOUR}" stroke="{MID_GREY}" stroke-width=".04"/>'
        f'<path d="{"".join(walls)}" fill="{DARK_GREY}"/>{"".join(trucks)}'
        f'<polyline points="{" ".join(f"{x},{y}" for x, y in points)}" fill="none" stroke="{_AGENT_COLOUR}" '
        'stroke-width=".12" stroke-linejoin="round" stroke-linecap="round"/>'
        f'<circle cx="{points[-1][0]}" cy="{points[-1][1]}" r=".22" fill="{_AGENT_COLOUR}"/></svg>'
    )
