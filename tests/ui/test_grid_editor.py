"""The Grid tab."""

from playwright.sync_api import expect

from tests.ui.page_actions import click_button, load_displayed_run, open_form

LOCATE_CELL = """(svg, [x, y]) => {
    const point = new DOMPoint(x + 0.5, y + 0.5).matrixTransform(svg.getScreenCTM());
    return [point.x, point.y];
}"""


def drag_over_cells(page, *cells):
    drawing = page.get_by_role("application", name="Map editor").locator("svg")
    first, *others = (drawing.evaluate(LOCATE_CELL, cell) for cell in cells)
    page.mouse.move(*first)
    page.mouse.down()
    for point in others:
        page.mouse.move(*point)
    page.mouse.up()


def test_drawn_grid_is_stored_and_reopens_in_the_editor(shared_server, shared_lab, page):
    open_form(page, shared_server, "Grid")
    status = page.locator("#grid-editor").get_by_role("status")
    expect(status).to_contain_text("has not moved yet")
    drag_over_cells(page, [3, 4], [8, 4], [6, 4])
    expect(status).to_contain_text("prefer curry, which is not on the map")
    for key in ("Space", "ArrowLeft", "ArrowLeft", "Backspace"):
        page.keyboard.press(key)
    click_button(page, "Walls")
    drag_over_cells(page, [0, 0], [2, 0])
    click_button(page, "Trucks")
    drag_over_cells(page, [0, 1], [1, 1])
    page.get_by_label("Spot C might hold nothing").check()
    page.get_by_label("Columns").fill("2")
    page.keyboard.press("Enter")
    expect(status).to_contain_text("would remove the start")

    click_button(page, "Save as a run")
    run = load_displayed_run(page, shared_lab)
    grid = run.case.grid
    assert (run.method, run.answer, grid.rows[:2]) == ("rational", "c", ("###.....B.", ".C........"))
    assert grid.actions == [*["right"] * 5, "left", "left", "pause", "left"]
    assert grid.spots["C"].might_hold == ("curry", "nothing")
    page.get_by_label("Step", exact=True).fill("5")
    expect(page.locator("#viewer .td-caption")).to_contain_text("sees tacos at B")
    expect(page.locator("#viewer .td-map-agent-state")).to_contain_text("tacos 100%")

    page.evaluate("sessionStorage.removeItem('tomdemoGridDraft')")
    page.reload()
    click_button(page, "Edit the grid")
    expect(page.get_by_label("Spot C might hold nothing")).to_be_checked()
    expect(status).to_contain_text("after 9 steps")
