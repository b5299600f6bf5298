"""A form's narration, question and options reach the model unchanged."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tomdemo.parsing.narration import parse_narration_lines
from tomdemo.parsing.query import format_query, is_narration, parse_query, split_premises

NARRATIONS = ["", "0:02 C opens the tap\n0:08 C fills a pan", "0:02 C sits\nC stands", "She says: where is it?"]
QUESTIONS = [
    "What does she want?",
    "She is cold. What does she want?",
    "Does she want the U.K. map or the keys?",
    "does she want tea?",
    "At 0:04, what does she want",
    "Is it tea? Or coffee?",
]
OPTIONS = ["Walk away", "Nod. Reply with thanks", "reply with a letter", "tea or", "Answer: b", "Why? To rest"]


@given(
    st.sampled_from(NARRATIONS),
    st.sampled_from(QUESTIONS),
    st.just([]) | st.lists(st.sampled_from(OPTIONS), min_size=2, max_size=4),
)
def test_format_query_round_trips_fields(narration, question, options):
    query = parse_query(format_query(narration, question, "\n".join(options)))
    assert (query.lines, query.question) == (parse_narration_lines(narration), question)
    assert [option.text for option in query.options] == options


@pytest.mark.parametrize(
    ("question", "options"),
    [("Which? (a) tea (b) toast", ""), ("Which?", "A. tea\nB. toast"), ("Which?", "tea\ntoast")],
)
def test_unambiguous_fields_omit_question_marker(question, options):
    assert format_query("", question, options) == "Which?\n(a) tea\n(b) toast"


def test_question_premise_becomes_timeline_event(lab):
    run = lab.ask(format_query(NARRATIONS[1], "She is cold. Does she want the U.K. map?", "yes\nno"))
    scenario = run.result.scenario
    assert (scenario.footage.timeline.events[0].sentence, scenario.question.text) == (
        "She is cold",
        "Does she want the U.K. map?",
    )


@pytest.mark.parametrize(
    ("premises", "question"),
    [
        (["She is cold.", "It rains!"], "What does Mrs. Ito want?"),
        ([], "Does J. Smith want the U.K. Map or the 5 lb. bag?"),
        ([], "Is it tea? Or coffee?"),
        ([], "She is cold. Pick her goal."),
    ],
)
def test_split_premises_separates_statements_from_final_question(premises, question):
    assert split_premises(" ".join([*premises, question])) == (premises, question)


@pytest.mark.parametrize(
    ("lines", "expected"),
    [
        ("At 8:15 Omar hides a coin in the urn.\nAt 8:40 Lena moves it to the tray.", False),
        ("At 0:15 C opens the urn.\nAt 0:40 Lena waves.", True),
        ("At 0:15 she opens the urn.\nAt 0:40 she closes it.", True),
        ("0:15 Opens the urn\n0:40 Takes a coin", True),
    ],
)
def test_clock_times_in_a_story_of_several_people_are_not_a_narration(lines, expected):
    assert is_narration(f"{lines}\nWhere will Omar look? (a) the urn (b) the tray") == expected
