import csv
import io

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tomdemo.datasets.cases import read_cases
from tomdemo.datasets.subtitles import read_narration
from tomdemo.errors import RefusalError
from tomdemo.parsing.narration import select_visible_lines
from tomdemo.parsing.query import infer_task, parse_query
from tomdemo.records.video import Viewing

NARRATION = "    00m:01s | #C C sits\n    00m:40s | #O man K waves\n    01m:02s | #C C sits\n    01m:05s | #C C stands"
HEADER = [
    "vuid",
    "cuid",
    "narrations_in_context",
    "gt_goal",
    "goal_choice_a",
    "goal_choice_b",
    "clip_start_time",
    "clip_end_time",
]
ROW = ["v1", "v1~1", NARRATION, "To leave, quietly.", "To eat.", "To leave, quietly.", "10.5", "76"]


def get_visible_texts(text, **viewing):
    return [line.text for line in select_visible_lines(parse_query(f"{text}\nWhy?").lines, Viewing(**viewing))[0]]


@pytest.mark.parametrize(
    "text",
    [NARRATION, " ".join(NARRATION.split()), "[0:01] C sits\r\n0:40 - man K waves\n1:02 C sits\n0:01:05.5 C stands"],
)
def test_narration_prefixes_are_removed_and_order_is_preserved(text):
    assert get_visible_texts(text) == ["C sits", "man K waves", "C sits", "C stands"]


@pytest.mark.parametrize(
    "text",
    [
        "1\n00:00:02,000 --> 00:00:04,000\nC opens it\n\n2\n00:00:50,000 --> 00:00:52,000\nC takes it",
        "0:02\nC opens it\n0:50\nC takes it",
        "2s C opens it\n[50.0s] C takes it",
        "2.0 #C C opens it\n50.0 #C C takes it",
        "1. 0:02, C opens it\nAt 0:50 C takes it",
        "0:02-0:04 C opens\nit\n0:50 C takes\nit",
        "0:02 C opens it; 0:50 C takes it?",
    ],
)
def test_timestamp_formats_are_parsed(text):
    assert [line.rstrip(";") for line in get_visible_texts(text, moment=10)] == ["C opens it"]


@pytest.mark.parametrize(
    ("text", "question"),
    [
        ("0:01 C asks where is it?\n0:03 C sits\nPick C's goal\n(a) tea\n(b) toast", "Pick C's goal"),
        ("He sits. What does he believe? Which is it? A. tea B. toast", "What does he believe? Which is it?"),
        ("he sits\nwhat is\nin it for Mr. Smith?\n- a) tea\n- b) toast\nAnswer: b", "what is in it for Mr. Smith?"),
        ("What is it?\n[A] tea\n[B] toast", "What is it?"),
    ],
)
def test_question_and_option_formats_are_parsed(text, question):
    query = parse_query(text)
    assert (query.question, [option.text for option in query.options]) == (question, ["tea", "toast"])


def test_context_window_ends_at_query_moment():
    assert get_visible_texts(NARRATION, context="5s") == ["C sits", "C stands"]
    assert get_visible_texts(NARRATION, moment=41) == ["C sits", "man K waves"]
    assert get_visible_texts(NARRATION, moment=61, context="frame") == ["man K waves"]
    assert get_visible_texts(f"A kitchen.\n{NARRATION}", moment=0) == ["A kitchen."]


@given(st.lists(st.integers(0, 59), max_size=30), st.integers(0, 70), st.sampled_from(["all", "30s", "5s", "frame"]))
def test_narration_after_query_moment_is_excluded(times, moment, context):
    visible_texts = get_visible_texts(
        "\n".join(f"0:{time:02} {time}" for time in times), moment=moment, context=context
    )
    assert all(int(text) <= moment for text in visible_texts)
    assert visible_texts[-1:] == [str(time) for time in sorted(times) if time <= moment][-1:]


def test_question_prefix_is_removed_and_invalid_options_are_refused():
    query = parse_query("She has a mug. Question: What is next? Pick one.\nOptions:\nA. tea\nB. toast")
    assert ([line.text for line in query.lines], query.question) == (["She has a mug."], "What is next? Pick one.")
    with pytest.raises(RefusalError, match="No options"):
        parse_query("What is next? (a) tea")
    with pytest.raises(RefusalError, match="Letter them"):
        parse_query("What is next?\n1. tea\n2. toast")


@pytest.mark.parametrize(
    ("question", "task"),
    [
        ("What is C's future goal?", "goal"),
        ("What will she most likely do next?", "actions"),
        ("Where does he think the keys will be?", "belief"),
        ("What do you think she will do next?", "actions"),
        ("What does C believe, while cooking?", "belief"),
        ("What action comes next to achieve the goal?", "actions"),
        ("If he thinks it is empty, what does he want?", "goal"),
    ],
)
def test_task_is_inferred_from_question(question, task):
    assert infer_task(question) == task


def write_csv(path, rows, delimiter=",", prefix=""):
    text = io.StringIO()
    csv.writer(text, delimiter=delimiter).writerows(rows)
    path.write_bytes((prefix + text.getvalue()).encode())
    return path


def test_egotom_csv_variants_yield_equal_cases(tmp_path):
    expected = read_cases(write_csv(tmp_path / "a.csv", [HEADER, ROW]))
    assert (expected[0][1].answer, expected[0][1].task, expected[0][1].group, expected[0][1].video) == (
        "b",
        "goal",
        "v1",
        None,
    )
    irregular_rows = [["EgoToM goals"], [], [f" {name.upper()}" for name in HEADER], [""] * 8, ROW]
    assert read_cases(write_csv(tmp_path / "b.csv", irregular_rows, ";", "\ufeff")) == expected
    video_case = read_cases(tmp_path / "a.csv", tmp_path)[0][1]
    assert (video_case.video, video_case.clip_end_time, "sits" in video_case.question) == (
        tmp_path / "v1.mp4",
        76,
        False,
    )


def test_invalid_egotom_row_and_missing_video_are_reported(tmp_path):
    path = write_csv(tmp_path / "a.csv", [HEADER, [*ROW[:3], "To sleep.", *ROW[4:]], ROW])
    answer_error, upload_error = (str(case) for _, case in read_cases(path, {"other.mp4": path}))
    assert ("not exactly one of its choices" in answer_error, upload_error) == (True, "v1.mp4 was not uploaded.")
    with pytest.raises(RefusalError, match="no column gt_goal"):
        read_cases(write_csv(tmp_path / "b.csv", [["a", "b"], [1, 2]]))


def test_webvtt_cue_identifiers_and_comments_are_ignored(tmp_path):
    cues = "one\n00:01.000 --> 00:02.000\nC sits\n\nNOTE check\n\ntwo\n00:03.000 --> 00:04.000\nC stands\n"
    (tmp_path / "named.vtt").write_text(f"WEBVTT\n\n{cues}")
    assert read_narration(tmp_path / "named.vtt") == "0:01.000-0:02.000 C sits\n0:03.000-0:04.000 C stands"


@pytest.mark.parametrize("narration", ["", "0:02 C opens the tap\n"])
def test_question_with_leading_timestamp_is_not_split(narration):
    query = parse_query(f"{narration}At 0:04, what does C want?\n(a) water\n(b) soap")
    assert (query.question, len(query.lines)) == ("At 0:04, what does C want?", len(narration.splitlines()))
