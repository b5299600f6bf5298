from playwright.sync_api import expect

from tests.ui.page_actions import click_button, open_form, select_tab


def test_one_click_selects_a_preset_and_typing_preloads_models(shared_server, page):
    (marker := shared_server.home / "preloaded").unlink(missing_ok=True)
    open_form(page, shared_server, "Story")
    page.get_by_label("Story, question and options").fill("Sally")
    for _ in range(100):
        if not marker.exists():
            page.wait_for_timeout(100)
    assert marker.exists()

    select_tab(page, "Models")
    expect(page.locator("#presets")).to_contain_text("It needs 150.0 GB of memory")
    expect(page.get_by_role("button", name="Use papers")).to_have_count(0)
    click_button(page, "Use gpu (download 3.4 GB)")
    try:
        expect(page.locator("#preset-scores").get_by_role("cell").last).to_contain_text("2 of 4")
        expect(page.locator("#preset-scores")).to_contain_text("3 of 4")
        assert (shared_server.home / "presets" / "selected.txt").read_text() == "gpu"
        select_tab(page, "Calibrate")
        video_model = page.get_by_role("combobox", name="Video model", exact=True)
        expect(video_model).to_have_value("HuggingFaceTB/SmolVLM2-500M-Video-Instruct")
        select_tab(page, "Models")
    finally:  # The other tests share the server.
        click_button(page, "Use preset.json")
        expect(page.get_by_role("button", name="Use gpu")).to_be_visible()
        (shared_server.home / "presets" / "selected.txt").unlink(missing_ok=True)
