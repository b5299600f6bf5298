import json

import pytest

from tomdemo.datasets.cases import read_cases
from tomdemo.errors import RefusalError

ROWS = [{"question": "one\u2028two", "answer": "a", "question_type": 1.1, "episode": 7}, {"id": 5, "Question": "two"}]
LINES = [json.dumps(row, ensure_ascii=False) for row in ROWS]


@pytest.mark.parametrize("text", [json.dumps(ROWS, indent=2), "\n".join(LINES), "\ufeff" + "\r\n\r\n".join(LINES)])
def test_json_array_and_json_lines_give_same_cases(tmp_path, text):
    (tmp_path / "set.JSON").write_text(text)
    (_, first), (name, second) = read_cases(tmp_path / "set.JSON")
    assert (first.question, first.task, first.group, name, second.question) == ("one\u2028two", "1.1", "7", "5", "two")


def test_invalid_row_is_isolated_and_video_path_is_relative_to_file(tmp_path):
    (tmp_path / "set.jsonl").write_text('{oops\n{"id": "x"}\n{"question": "q", "video": "v.mp4"}')
    (_, malformed), (_, incomplete), (_, valid) = read_cases(tmp_path / "set.jsonl")
    assert "Not valid JSON" in str(malformed)
    assert "question" in str(incomplete)
    assert valid.video == tmp_path / "v.mp4"


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.txt", b" ", "empty"),
        ("a.txt", b"\xff\xd8\xff\xe0\x00\x10JFIF\x00", "not UTF-8"),
        ("a.pdf", b"x", "not a story"),
        ("a.json", b"[]", "no cases"),
        ("a.json", b"[" * 100_000, "nested too deeply"),
    ],
    ids=range(5),
)
def test_invalid_file_is_refused(tmp_path, name, content, message):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(RefusalError, match=message):
        read_cases(tmp_path / name)


def test_story_field_is_prepended_to_question(tmp_path):
    (tmp_path / "one.json").write_text('{"story": "Ann hid it.", "question": "Where? (a) here (b) there"}')
    assert read_cases(tmp_path / "one.json")[0][1].question == "Ann hid it.\nWhere? (a) here (b) there"


@pytest.mark.parametrize(
    ("row", "expected_question", "expected_letter"),
    [
        ({"story": "Ann hid it.", "question": "Where is it?"}, "Ann hid it.\nWhere is it?", ""),
        ({"story": "Ann hid it. Where is it?"}, "Ann hid it. Where is it?", ""),
        ({"story": ["Ann hid it.", "Bo left."], "question": "Where?"}, "Ann hid it.\nBo left.\nWhere?", ""),
        (
            {"story": "Ann is in the hall. Ann moved the key to the box.", "question": "Where is the key?"},
            "Ann is in the hall. Ann moved the key to the box.\nWhere is the key?",
            "",
        ),
        (
            {"story": "Ann hid it.", "question": "Where?", "options": ["here", "there"], "answer": "there"},
            "Ann hid it.\nWhere?\n(a) here\n(b) there",
            "b",
        ),
        ({"question": "Where?", "choices": ["A. here", "B. there"], "answer": "A"}, "Where?\nA. here\nB. there", "a"),
    ],
)
def test_story_and_option_list_are_merged_into_question(tmp_path, row, expected_question, expected_letter):
    (tmp_path / "one.json").write_text(json.dumps(row))
    [(_, case)] = read_cases(tmp_path / "one.json")
    assert (case.question, case.letter) == (expected_question, expected_letter)


def test_tomi_first_release_accepts_hyphenated_nouns(lab, tmp_path):
    (tmp_path / "tomi.txt").write_text(
        "1 Ida entered the sun-room.\n2 Jo entered the sun-room.\n3 The t-shirt is in the tool-box.\n"
        "4 Ida exited the sun-room.\n5 Jo moved the t-shirt to the crate.\n"
        "6 Where will Ida look for the t-shirt?\ttool-box\t1\n"
    )
    [(_, case)] = read_cases(tmp_path / "tomi.txt")
    assert case.question.endswith("(a) tool-box\n(b) crate")
    assert lab.ask(case).answer == case.letter == "a"


@pytest.mark.parametrize(
    "description",
    [
        repr('Zoë\'s "in".\nYes.'.encode()),
        "b'Zoë's \"in\".\\nYes.'",
        "b'Zo\\xc3\\xab\\'s \"in\".\nYes.",
        'b"Zoë\'s "in".\\nYes."\n',
        'Zoë\'s "in".\nYes.',
    ],
)
def test_muma_description_is_decoded_from_malformed_bytes_literal(tmp_path, description):
    (tmp_path / "q.json").write_text(json.dumps({"7": {"description": description, "questions": {"1": "Why?"}}}))
    [(_, case)] = read_cases(tmp_path / "q.json")
    assert case.question == 'Zoë\'s "in".\nYes.\n\nWhy?'


EVENTS = ["put sally, marble, basket", "leave sally", "put anne, marble, box"]
EVENT_CASE = {"question": "Where will Sally look for the marble?", "options": ["the basket", "the box"]}


def read_event_case(directory, **fields):
    (directory / "case.json").write_text(json.dumps(EVENT_CASE | fields))
    [(_, case)] = read_cases(directory / "case.json")
    return case


@pytest.mark.parametrize(
    "events",
    [
        EVENTS,
        "\r\n\n".join(EVENTS) + "\n",
        ["Sally moved the marble to the basket.", "Sally left.", "Anne moved the marble to the box."],
        [
            {"verb": "put", "args": ["Sally", "the marble", "basket"]},
            ["leave sally", {"verb": "put", "args": ["anne", "marble", "box"]}],
        ],
    ],
    ids=["notation", "lines", "sentences", "objects"],
)
def test_event_forms_give_same_statements(lab, tmp_path, events):
    case = read_event_case(tmp_path, events=events, answer="the basket")
    run = lab.ask(case)
    assert [str(event) for _, event in run.plan.scenario.events] == EVENTS
    assert run.answer == case.letter == "a"


def test_claims_and_conditions_accept_objects(lab, tmp_path):
    claim = {"verb": "thinks", "args": ["sally", "marble", "box"]}
    case = read_event_case(
        tmp_path,
        events=EVENTS,
        question="Which is least likely?",
        options=["She believes it is elsewhere", "She believes it is in the box"],
        claims=[claim | {"negated": True}, [claim]],
        conditions={"verb": "least"},
    )
    assert case.claims == ("not thinks sally, marble, box", "thinks sally, marble, box")
    assert case.conditions == ("least",)
    assert lab.ask(case).answer == "b"


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"events": 3}, '"events" must be a list'),
        ({"events": ["leave sally", None]}, '"events" item 2 must be a string or an object'),
        ({"events": [{"args": ["sally"]}]}, 'item 1 needs a one-word "verb"'),
        ({"events": [{"verb": "leave", "arguments": []}]}, 'item 1 has the key "arguments"'),
        ({"events": [{"verb": "leave", "args": "sally"}]}, '"args" must be a list of strings'),
        ({"events": [{"verb": "put", "args": ["anne", "red, round marble"]}]}, "must not contain a comma"),
        ({"events": EVENTS, "claims": [{"verb": "least", "negated": "no"}]}, '"claims" item 1: "negated" must be'),
        ({"claims": ["least"]}, 'need "events"'),
    ],
)
def test_malformed_statement_field_is_refused(tmp_path, fields, message):
    error = read_event_case(tmp_path, **fields)
    assert isinstance(error, RefusalError)
    assert message in str(error)


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"events": []}, '"events" is empty'),
        ({"events": [{"verb": "fly", "args": ["anne"]}]}, '"events" item 1: .*"fly" is not a known verb'),
        ({"events": [{"verb": "put", "args": ["anne"]}]}, '"events" item 1: .*"put" takes'),
        ({"events": EVENTS, "claims": "seeks sally, marble, box"}, '2 options but 1 "claims"'),
    ],
)
def test_invalid_statement_is_refused_when_asked(lab, tmp_path, fields, message):
    with pytest.raises(RefusalError, match=message):
        lab.ask(read_event_case(tmp_path, **fields))


@pytest.mark.parametrize("events", [[{"start": 0.5, "end": 3, "verb": "lift", "object": "lid"}], []])
def test_video_annotations_named_events_are_not_read(tmp_path, events):
    row = {"question": "Why? (a) to cook (b) to clean", "video": "clip.mp4", "events": events}
    (tmp_path / "cases.json").write_text(json.dumps(row))
    ((_, case),) = read_cases(tmp_path / "cases.json")
    assert (case.events, case.video.name) == (None, "clip.mp4")
