import pytest

from tomdemo.datasets.subtitles import read_narration
from tomdemo.errors import RefusalError
from tomdemo.parsing.narration import parse_narration_lines


@pytest.fixture
def read_events(tmp_path):
    def read(text):
        (tmp_path / "events.txt").write_text(text)
        return [
            (line.time, line.end, line.text) for line in parse_narration_lines(read_narration(tmp_path / "events.txt"))
        ]

    return read


@pytest.mark.parametrize(
    "text",
    [
        "acts\tC\t00:00:01.500\t00:00:01:12\t00:00:03.000\t00:00:03:00\tlifts a jug",
        "Time,Subject,Behavior,Modifier,Status\n1.5,C,lifts,a jug,START\n3.0,C,lifts,,STOP\n4.0,C,sits,,STOP",
        "Start,Stop,Modifier #2,Modifier #1,Behavior,Subject\n1.5,3.0,jug,a,lifts,C",
        "start_time,end_time,speaker,transcript,confidence\n1.5,3,C,lifts a jug,0.9",
        "start,end,description,notes\n1.5,3,C lifts a jug,unsure",
        "Begin Time - ss.msec\tEnd Time - ss.msec\tSpeaker\n1.5\t3.0\tC lifts a jug",
        "1\n00:00:00,000 --> 00:00:01,000\n\n2\n00:00:01,5 --> 00:00:03,0\nC lifts&#32;a jug\n",
    ],
)
def test_annotation_export_parses_to_one_event(read_events, text):
    assert read_events(text) == [(1.5, 3, "C lifts a jug")]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("start\tend\ttext\n1500\t3000\tC lifts a jug", "may be seconds or milliseconds"),
        ("time,what,why\n1.5,C lifts a jug,thirst", 'the columns "what" and "why"'),
    ],
)
def test_ambiguous_table_is_refused(read_events, text, expected):
    with pytest.raises(RefusalError, match=expected):
        read_events(text)


def test_time_of_day_in_the_last_line_is_not_an_event(read_events):
    assert [time for time, *_ in read_events("0:01 C sits\n0:04 C checks a watch. 10:30 it shows.")] == [1, 4]
