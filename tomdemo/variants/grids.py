"""Apply a what-if to a grid, or ask it another question."""

from tomdemo.errors import RefusalError
from tomdemo.parsing.grid import parse_grid_case
from tomdemo.parsing.options import format_lettered_options
from tomdemo.records.change import Change
from tomdemo.records.grid import Grid, Spot
from tomdemo.records.scenario import Scenario


def format_grid_question(scenario: Scenario) -> str:
    return format_lettered_options(scenario.question.text, [line.text for line in scenario.option_lines])


def change_grid(scenario: Scenario, grid: Grid, change: Change) -> Scenario:
    """`move` sets what a spot holds. `drop` removes a pause, or ends the path before any other step."""
    if change.text is not None:
        return parse_grid_case(grid, change.text)
    if change.move:
        fields = _move_content(grid, *change.move)
    elif change.drop:
        fields = _drop_step(grid, change.drop)
    else:
        (name,) = change.model_dump(exclude_none=True)
        raise RefusalError(f"The change {name} does not apply to a grid. Use move, drop or text.")
    return parse_grid_case(Grid.model_validate(dict(grid) | fields), format_grid_question(scenario))


def ask_about_initial_belief(grid: Grid) -> Scenario:
    """Ask about the first hidden spot."""
    if not grid.hidden_spots:
        raise RefusalError('The grid has no spot with "might_hold", so the agent has no belief to infer.')
    return parse_grid_case(grid, f"What did the agent first think was at {next(iter(grid.hidden_spots))}?")


def _move_content(grid: Grid, content: str, name: str) -> dict[str, object]:
    """If the agent took what was at the spot, the path now stops there."""
    if name not in grid.spots:
        raise RefusalError(f'The grid has no spot "{name}". Its spots are {", ".join(grid.spots)}.')
    spot = grid.spots[name]
    might_hold = tuple(dict.fromkeys([*spot.might_hold, content])) if spot.might_hold else ()
    is_take_removed = grid.spot_cells[name] == grid.path[-1] and content != spot.holds
    return {
        "spots": grid.spots | {name: Spot(holds=content, might_hold=might_hold)},
        "takes": None if is_take_removed else grid.takes,
    }


def _drop_step(grid: Grid, step: int) -> dict[str, object]:
    if step > len(grid.actions):
        raise RefusalError(f"Name a step from 1 to {len(grid.actions)} to drop.")
    if grid.actions[step - 1] == "pause":
        return {"path": grid.path[:step] + grid.path[step + 1 :]}
    return {"path": grid.path[:step], "takes": None}
