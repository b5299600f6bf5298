import pytest
from playwright.sync_api import expect

from tests.grid_study import write_study
from tests.ui.page_actions import choose_option, click_button, open_form, select_tab, upload_files
from tests.ui.test_gallery_walk import AUDIT_SCRIPT_PATH


def upload_ratings(page, text):
    file = {"name": "ratings.csv", "mimeType": "text/csv", "buffer": text.encode()}
    page.set_input_files("#ratings-file input[type=file]", file)
    expect(page.locator("#ratings-preview")).to_contain_text("as they will be read")


def submit_form(page):
    page.get_by_role("button", name="Compare with the models").click()


def load_report(page, lab):
    expect(page.locator(".td-agreement h3").first).to_contain_text("w2s: r = ")
    return lab.runs.load(lab.runs.list_runs(1)[0].id).result


def test_example_and_grid_study_work_without_saved_runs(shared_server, empty_lab, page, tmp_path):
    open_form(page, shared_server, "People")
    upload_ratings(page, page.locator("#ratings-help pre").inner_text())
    submit_form(page)
    report = load_report(page, empty_lab)
    assert [point.people for point in report.points] == pytest.approx([0.85, 0.125, 0.675])
    assert (report.used_rating_count, report.warnings) == (6, ())
    assert report.correlations["w2s"].r > 0.95

    ratings, _ = write_study(tmp_path)
    ratings.rename(columns={"case": "Trial", "participant": "<b>who"}).to_csv(tmp_path / "ratings.csv", index=False)
    page.set_viewport_size({"width": 1280, "height": 720})
    select_tab(page, "People")
    page.locator("#ratings-file").get_by_role("button", name="Clear").click()
    for name, file_name in {"file": "ratings.csv", "cases": "cases.jsonl", "predictions": "predictions.csv"}.items():
        upload_files(page, f"ratings-{name}", tmp_path / file_name)
    expect(page.get_by_label("Case column")).to_have_value("Trial")
    choose_option(page, "Participant column", "<b>who")
    expect(page.locator("#ratings-preview th")).to_have_text(["Case", "Option", "Rating", "Participant", "Measure"])
    submit_form(page)
    expect(page.locator(".td-agreement h3").first).to_contain_text("default, desire: r = ")
    report = empty_lab.runs.load(empty_lab.runs.list_runs(1)[0].id).result
    assert report.model_names == ["default", "published", "true-belief", "no-cost", "heuristic"]
    assert {name: own.participant_count for name, own in report.measures.items()} == {"desire": 4, "belief": 4}
    page.add_script_tag(path=AUDIT_SCRIPT_PATH)
    for tab_name in ("Comparison", "Agreement", "By condition"):
        click_button(page, tab_name)
        expect(page.locator("#viewer .nsewdrag >> visible=true").first).to_be_attached()
        assert page.evaluate("auditLayout(document.querySelector('#viewer .td-run'))") == []


def test_stated_scale_and_missing_code_are_applied(shared_server, empty_lab, page):
    open_form(page, shared_server, "People")
    submit_form(page)
    expect(page.get_by_text("Upload a table of ratings first.")).to_be_visible()
    rows = ["Sally and Anne,a,0,4", "Sally and Anne,a,1,-99", "Sally and Anne,a,1,7", "Sally and Anne,b,4,1"]
    upload_ratings(page, "\n".join(["case,option,step,rating", *rows]))
    submit_form(page)
    expect(page.get_by_text('Line 3 of ratings.csv has the rating "-99"')).to_be_visible()
    page.get_by_label("Rating scale").fill("1 to 7")
    page.get_by_label("Missing-value codes").fill("-99")
    submit_form(page)
    assert [point.people for point in load_report(page, empty_lab).points] == pytest.approx([0.5, 1, 0])
