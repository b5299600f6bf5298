"""The statement editor, the scenario builder and the clarification buttons."""

import pytest
from playwright.sync_api import expect

from tests.helpers import SALLY_STORY
from tests.ui.page_actions import (
    add_statement,
    choose_names,
    click_button,
    download_file,
    load_displayed_run,
    open_form,
    open_line_editor,
    open_run,
)
from tomdemo.datasets.cases import parse_json_cases
from tomdemo.errors import RefusalError
from tomdemo.parsing.notation import format_statements, parse_statements
from tomdemo.records.reading import Clarification, ClarificationAnswer, Reading, Uncertainty
from tomdemo.ui.drafts import ScenarioDraft, build_draft_case, format_edited_lines

MOVE_KIND = "person moved the thing to the place"
DRAFT = {
    "events": [{"verb": "put", "args": ["Ana", "key", "jar"]}, {"verb": "put", "args": ["Bo", "key", "tin"]}],
    "options": [{"claims": [{"verb": "is", "args": ["key", place]}]} for place in ("jar", "tin")],
}


def list_line_notation(run):
    return [format_statements(line.statements) for line in run.plan.scenario.lines]


def download_case(page):
    ((_, case),) = parse_json_cases(download_file(page, "Download the case").read_text(), "download")
    return case


def test_line_editor_stores_events_and_claims(shared_server, shared_lab, page):
    run = shared_lab.ask(SALLY_STORY)
    open_run(page, shared_server, run)
    editor = open_line_editor(page, 3)
    choose_names(editor.get_by_role("listitem"), place="The <b>red; tin")
    row = add_statement(editor, "Add an event", "person took the thing from the place")
    click_button(editor, "Plan again")
    expect(row.get_by_label("person", exact=True)).to_be_focused()
    choose_names(row, person="Anne", thing="marble")
    click_button(row, "Add the place")
    choose_names(row, place="?")
    click_button(editor, "Plan again")
    expect(editor.get_by_role("alert")).to_contain_text('Statement 2: "?" is valid only in a claim')
    choose_names(row, place="basket")
    click_button(row, "Move event 2 up")
    click_button(editor, "Plan again")
    edited = load_displayed_run(page, shared_lab, previous=run)
    assert list_line_notation(edited)[2] == "take anne, marble, basket; put anne, marble, b red tin"
    expect(page.locator(".td-statements").first).to_contain_text("Anne took the marble from the basket")

    editor = open_line_editor(page, 7)
    click_button(editor, "Change the kind of claim 1")
    click_button(page, "person thinks other person thinks the thing is in the place")
    click_button(editor, "Add a level of belief")
    choose_names(editor, other_person_1="Anne", other_person_2="Sally")
    editor.get_by_label("Negate").check()
    click_button(editor, "Plan again")
    edited = load_displayed_run(page, shared_lab, previous=edited)
    assert list_line_notation(edited)[6] == "not expects sally, anne, sally, marble, box"

    click_button(page, "Export")
    assert list_line_notation(shared_lab.ask(download_case(page))) == list_line_notation(edited)


def test_builder_keeps_its_draft_on_errors_and_stores_a_case(shared_server, shared_lab, page, pause_file):
    open_form(page, shared_server, "Story")
    click_button(page, "Build from events")
    builder = page.get_by_role("dialog", name="Build from events")
    choose_names(add_statement(builder, "Add an event", MOVE_KIND), person="Ana", thing="key", place="jar")
    choose_names(add_statement(builder, "Add an event", "person headed for the place"), person="Bo", place="tin")
    click_button(builder, "Run the scenario")
    expect(builder.get_by_role("alert")).to_contain_text("Option (a) has no claim")

    first_option, second_option = builder.get_by_role("group", name="Option (").all()
    kind = "person is after the thing"
    choose_names(add_statement(first_option, "Add a claim", kind), person="Bo", thing="key")
    choose_names(add_statement(second_option, "Add a claim", kind), thing="pen")
    builder.get_by_label("Question").fill("What does <b>Bo</b> want?")
    case = download_case(page)
    assert case.events == ("put ana, key, jar", "go bo, tin")
    assert case.claims == ("wants bo, key", "wants bo, pen")

    click_button(builder, "Run the scenario")
    click_button(page, "Cancel")
    expect(builder.get_by_role("alert")).to_have_text("Cancelled.")
    pause_file.unlink()
    click_button(builder, "Run the scenario")
    assert load_displayed_run(page, shared_lab).case == case
    expect(page.locator("#viewer h2")).to_have_text("What does <b>Bo</b> want?")


def test_clarification_button_stores_the_answer(shared_server, shared_lab, page):
    exact_run = shared_lab.ask(SALLY_STORY)
    answers = tuple(
        ClarificationAnswer(text=text, lines={2: parse_statements(notation, "story")})
        for text, notation in (("No", "put anne, marble, box"), ("<b>Yes</b>", "put anne, marble, box; saw sally"))
    )
    clarification = Clarification(question="Did Sally see this?", line=2, answers=answers)
    uncertainty = Uncertainty(probability=0.6, parses=(Reading(weight=1),), clarification=clarification)
    scenario = exact_run.plan.scenario.model_copy(update={"uncertainty": uncertainty})
    plan = exact_run.plan.model_copy(update={"scenario": scenario})
    run = shared_lab.save_run(exact_run.model_copy(update={"id": f"{exact_run.id}-question", "result": plan}))
    open_run(page, shared_server, run)
    region = page.get_by_role("region", name="Clarification")
    expect(region.get_by_role("heading")).to_have_text("Did Sally see this?")
    expect(region).to_contain_text("Anne moved the marble to the box.")
    click_button(region, "<b>Yes</b>")
    clarified = load_displayed_run(page, shared_lab, previous=run)
    assert (clarified.parent, clarified.answer) == (run.id, "b")
    assert clarified.plan.scenario.uncertainty.answered == ((2, "Did Sally see this?"),)


@pytest.mark.parametrize(
    ("fields", "expected"),
    [
        ({"events": []}, "There are no events"),
        ({"events": [{"verb": "leave", "args": [";"]}]}, "Event 1: name 1 has no letter or digit"),
        ({"events": [{"verb": "is", "args": ["key", "jar"]}]}, 'Event 1: "is" is not valid in the story'),
        ({"options": []}, "from 2 to 26 options, not 0"),
        ({"question": "Bo is back. Where is it?"}, 'The question would be read as "Where is it'),
    ],
)
def test_invalid_draft_is_refused(fields, expected):
    with pytest.raises(RefusalError, match=expected):
        build_draft_case(ScenarioDraft.model_validate(DRAFT | fields))


def test_draft_without_options_gets_generated_ones(lab):
    fields = {"conditions": [{"verb": "is", "args": ["key", "?"]}], "options": []}
    run = lab.ask(build_draft_case(ScenarioDraft.model_validate(DRAFT | fields)))
    assert ([option.text for option in run.plan.options], run.answer) == (["the jar", "the tin"], "b")


def test_separators_in_a_name_are_not_notation():
    assert format_edited_lines({"2": [{"verb": "leave", "args": ["Bo; enter Al, Jr"]}]}) == {2: "leave bo enter al jr"}
