"""Present, in an exported page, which needs no server."""

import json
from pathlib import Path
from string import ascii_lowercase

import pytest
from playwright.sync_api import expect

from tests.helpers import CONTENTS, GOALS, PASSING_ACTIONS, SALLY_STORY, build_story_text
from tests.ui.page_actions import click_button, open_export
from tomdemo.records.case import Case
from tomdemo.records.plan import PlannerSettings

RATIONAL = PlannerSettings(policy="rational")
INFERRED_PARTS = ".td-probability, .td-bubble, .td-tail, .td-effect, .td-expectation, .td-slide-chart"
LARGE_HOUSE = (
    "The home has a kitchen, a bedroom and a bathroom. The kitchen has ten cabinets, a fridge, a stove and a table. "
    "The bedroom has four cabinets, a wardrobe and a desk. The bathroom has six cabinets."
)
AUDIT_SLIDES = """async () => {
    const presenter = document.querySelector(".td-presenter"), faults = [], kinds = new Set();
    const getButton = (key) => presenter.querySelector(`[aria-keyshortcuts="${key}"]`);
    do {
        if (getButton("r")?.textContent.endsWith("Reveal")) getButton("r").click();
        await new Promise((resolve) => requestAnimationFrame(() => setTimeout(resolve)));
        const { kind, slide } = presenter.firstChild.dataset;
        kinds.add(`${kind} ${slide}`);
        const found = auditLayout(presenter, {minFontSize: 12, scrollable: ":not(*)"});
        faults.push(...found.map((fault) => `${getButton("q").parentElement.nextSibling.textContent}: ${fault}`));
    } while (getButton("ArrowRight")?.dispatchEvent(new Event("click")));
    return {faults, kinds: [...kinds]};
}"""


@pytest.fixture
def present_runs(lab, page, tmp_path):
    def open_presenter(*runs):
        lab.export(lab.sessions.create("Talk", [run.id for run in runs]), tmp_path / "talk.html")
        page.set_viewport_size({"width": 1280, "height": 720})
        open_export(page, tmp_path / "talk.html")
        click_button(page, "Present")
        return page.locator(".td-presenter")

    return open_presenter


def press_keys(page, *keys):
    for key in keys:
        page.keyboard.press(key)


def test_keys_step_reveal_and_match_their_hints(lab, page, present_runs):
    presenter = present_runs(lab.ask(SALLY_STORY), lab.ask(build_story_text()))
    caption = presenter.locator(".td-slide-caption")
    hints = presenter.locator(".td-slide-hints")
    inferred_parts = presenter.locator(INFERRED_PARTS).filter(visible=True)
    expect(hints).not_to_contain_text("Back")
    press_keys(page, "PageDown", "Space", "ArrowDown", "c")
    expect(caption).to_contain_text("Step 3 of 4")
    expect(inferred_parts).to_have_count(0)
    press_keys(page, ".", "PageUp")
    expect(caption).to_contain_text("Step 2 of 4")
    expect(presenter.get_by_role("heading", name="What we infer")).to_be_visible()
    expect(hints).to_contain_text("CEvidence")
    press_keys(page, "c", "ArrowRight", "ArrowRight")
    expect(presenter.get_by_role("heading", name="Each step's evidence")).to_be_visible()
    expect(hints).to_contain_text("→Explanation")
    press_keys(page, "ArrowRight")
    expect(presenter.locator(".td-slide-method")).to_contain_text("Tracking alone")
    expect(hints).to_contain_text("→Next case")

    press_keys(page, "ArrowRight", "ArrowRight")
    expect(presenter.locator(".td-slide-sentence")).to_have_text(PASSING_ACTIONS)
    expect(inferred_parts).to_have_count(0)
    press_keys(page, "r", "c")
    heading = presenter.get_by_role("heading", name="Choices at step 1")
    first_heading = heading.text_content()
    press_keys(page, "h")
    expect(heading).not_to_have_text(first_heading)
    press_keys(page, *["ArrowRight"] * 9)
    expect(presenter.locator(".td-slide")).to_have_attribute("data-slide", "closing")
    expect(hints).not_to_contain_text("→")

    page.evaluate("window.open = () => null")
    press_keys(page, "s")
    expect(presenter.get_by_role("alert")).to_contain_text("Allow pop-ups")
    press_keys(page, "q")
    expect(presenter).to_have_count(0)


def test_crowded_cases_and_reports_have_legible_slides(lab, page, present_runs, tmp_path):
    places = ["box", "jar", "shelf", "basket", "drawer", "fridge", "bag", "wardrobe"]
    options = " ".join(f"({letter}) in the {place}" for letter, place in zip(ascii_lowercase, places, strict=False))
    events = [
        f"put {person}, key, {place}"
        for person, place in zip(["ada", "bo", "cy", "di", "eve", "flo"], places, strict=False)
    ]
    crowded = Case(
        question=f"After <b>all</b> of that, {'and much more, ' * 12}where will Ada look? {options}",
        events=[events[0], "leave ada", *events[1:]],
        claims=[f"seeks ada, key, {place}" for place in places],
    )
    declined = Case(question="How does Ada feel? (a) proud (b) guilty", events=events[:1])
    household = Case(
        id="house", question=f"{LARGE_HOUSE} {CONTENTS}\nMia is in the bedroom. {PASSING_ACTIONS}\n{GOALS}"
    )
    runs = [lab.ask(case, RATIONAL) for case in (crowded, declined, household)]
    (tmp_path / "set.json").write_text(json.dumps({"question": build_story_text(), "answer": "b"}))
    ratings = [f"house,{letter},{step},{step * (letter == 'b') + 1}" for step in range(5) for letter in "ab"]
    (tmp_path / "people.csv").write_text("\n".join(["case,option,step,rating", *ratings]))
    present_runs(*runs, lab.evaluate(tmp_path / "set.json", RATIONAL), lab.against_people(tmp_path / "people.csv"))
    page.add_script_tag(path=Path(__file__).with_name("layout_audit.js"))
    result = page.evaluate(AUDIT_SLIDES)
    assert result["faults"] == []
    assert {"plan text", "plan scene", "report table", "report chart", "ratings chart"} <= set(result["kinds"])
