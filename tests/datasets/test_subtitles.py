import pytest
from hypothesis import given
from hypothesis import strategies as st

from tomdemo.datasets.subtitles import read_narration
from tomdemo.errors import RefusalError
from tomdemo.parsing.captions import Cue, format_cues
from tomdemo.parsing.narration import parse_narration_lines, select_visible_lines
from tomdemo.records.video import Viewing

SRT = "1\n00:00:02,000 --> 00:00:03,500\nC lifts the lid\n\n2\n00:00:05,000 --> 00:00:07,000\nC stirs\n"
INTERVALS = [(2, 3.5, "C lifts the lid"), (5, 7, "C stirs")]


def parse_lines(text):
    return [(line.time, line.end, line.text) for line in parse_narration_lines(text)]


@pytest.fixture
def parse_file(tmp_path):
    def parse(text, name="narration.txt"):
        (tmp_path / name).write_text(text, encoding="utf-8")
        return parse_lines(read_narration(tmp_path / name))

    return parse


@pytest.mark.parametrize(
    "text",
    [
        SRT,
        f"Kitchen study\n\n{SRT}",
        SRT.replace("\n", "\n\n"),
        SRT.replace("\n", " \n"),
        SRT.replace("C lifts ", "{\\an8}<i>C lifts</i>\n"),
        "WEBVTT\n\nNOTE a\n\nfirst\n00:02.000 --> 00:03.500 line:0\n<v Al>C <00:02.500><c>lifts</c> the&nbsp;lid\n\n"
        "empty\n00:04.000 --> 00:04.500\n\nlast\n00:05.000 --> 00:07.000\nC stirs",
        '"#file:///a.eaf -- Monday"\n\nhands\t\t00:00:05.000\t5.0\t00:00:07.000\t7.0\t00:00:02.000\t2.0\tC stirs\n'
        "gaze\t\t00:00:02.000\t2.0\t00:00:03.500\t3.5\t00:00:01.500\t1.5\tC lifts the lid\ta.eaf",
        "hands\tC\t2000\t3500\t1500\tlifts the lid\nhands\tC\t5000\t7000\t2000\tstirs",
        "2.000000\t3.500000\tC lifts the lid\n5.000000\t7.000000\tC stirs",
        "Begin Time - msec\tEnd Time - msec\tDuration - msec\taction\thands\tFile\n"
        "2000\t3500\t1500\tC lifts the lid\t\ta.eaf\n5000\t7000\t2000\t\tC stirs\ta.eaf",
        "Observation id,one\nTime offset (s),0\n\nTime,Media file path,FPS,Subject,Behavior,Modifier 1,Comment,Status\n"
        "2.0,a.mp4,25,C,lifts,the lid,unsure,START\n3.5,a.mp4,25,C,lifts,the lid,,STOP\n"
        "5.0,a.mp4,25,C,stirs,,,START\n7.0,a.mp4,25,C,stirs,,,STOP",
        "Observation id;Time offset (s);Subject;Behavior;Behavior type;Start (s);Stop (s);Duration (s)\n"
        "one;0;C;lifts the lid;STATE;2,0;3,5;1,5\n;;;;;;;\none;0;No focal subject;C stirs;STATE;5,0;7,0;2,0",
        "ONSET,DURATION,TEXT\n0:02,1.5,C lifts the lid\n0:05,2,C stirs",
    ],
    ids=range(13),
)
def test_every_format_gives_the_same_intervals(parse_file, text):
    assert parse_file(text) == INTERVALS


def test_pasted_captions_keep_preceding_prose():
    assert parse_lines(f"A kitchen.\n{SRT}") == [(None, None, "A kitchen."), *INTERVALS]


def test_webvtt_entities_are_decoded_once(parse_file):
    text = "WEBVTT\n\n00:01.000 --> 00:02.000\nC adds oil &amp; salt, &lt;b&gt; and &amp;amp;"
    assert parse_file(text, "a.vtt") == [(1, 2, "C adds oil & salt, <b> and &amp;")]


def test_rolling_captions_give_each_row_once(parse_file):
    text = (
        "WEBVTT\nKind: captions\n\n00:00:01.000 --> 00:00:02.000 align:start\n \nhe<00:00:01.500><c> sits</c>\n\n"
        "00:00:02.000 --> 00:00:02.010\nhe sits\n \n\n"
        "00:00:02.010 --> 00:00:04.000\nhe sits\nhe<00:00:02.500><c> eats</c>\n\n"
        "00:00:04.000 --> 00:00:05.000\nhe eats\nhe eats\n"
    )
    assert parse_file(text, "a.vtt") == [(1, 2, "he sits"), (2.01, 4, "he eats"), (4, 5, "he eats")]


def test_identical_adjacent_cues_are_kept(parse_file):
    text = "WEBVTT\n\n00:01.000 --> 00:02.000\nC knocks\n\n00:02.000 --> 00:03.000\nC knocks"
    assert parse_file(text) == [(1, 2, "C knocks"), (2, 3, "C knocks")]


@pytest.mark.parametrize("cue_text", ["C looks up. 10:30 is on the dial", "10:30 is on the dial", "C waits; 0:06 left"])
def test_clock_time_in_cue_is_text(parse_file, cue_text):
    text = SRT.replace("C stirs", cue_text)
    assert parse_file(text) == parse_lines(text) == [INTERVALS[0], (5, 7, cue_text)]


def test_out_of_order_clock_time_in_typed_line_is_text():
    lines = parse_narration_lines("0:04 C looks up. 10:30 is on the dial\n0:08 C sits. 0:09 C eats")
    assert [line.time for line in lines] == [4, 8, 9]


def test_plain_lines_with_delimiters_are_not_a_table(parse_file):
    assert parse_file("0:01 C sits\n0:02 C counts, 1, 2\n0:03 C eats") == [
        (1, 1, "C sits"),
        (2, 2, "C counts, 1, 2"),
        (3, 3, "C eats"),
    ]


@pytest.mark.parametrize("separator", ":;")
def test_smpte_frames_bound_the_time(parse_file, separator):
    assert parse_file(f"00:01:02{separator}12 C sits") == [(62, pytest.approx(62.5, abs=0.001), "C sits")]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (SRT.replace("00:00:05,000 -->", "00:00:05,000 ->"), "Line 6 .* not a valid cue timing"),
        ("Time\tBehavior\n1.0\tsits\nsoon\teats", 'Line 3 .* "soon"'),
        ('Time\tBehavior\n1.0\t"sits\n2.0\teats', "Line 2 .* not closed"),
        ("Observation id\tTime\tBehavior\na\t1.0\tsits\nb\t1.0\teats", "Line 3 .* second observation"),
        ("hands\t2\t3\tC sits", "seconds or milliseconds"),
    ],
)
def test_invalid_or_ambiguous_file_is_refused(parse_file, text, message):
    with pytest.raises(RefusalError, match=message):
        parse_file(text)


@given(st.lists(st.tuples(st.integers(0, 130_000), st.integers(0, 30_000)), max_size=10), st.integers(0, 160))
def test_exactly_the_cues_that_end_by_the_moment_are_visible(intervals, moment):
    cues = [
        Cue(start / 1000, (start + duration) / 1000, f"cue {index}")
        for index, (start, duration) in enumerate(intervals)
    ]
    lines, _ = select_visible_lines(parse_narration_lines(format_cues(cues)), Viewing(moment=moment))
    assert {line.text for line in lines} == {cue.text for cue in cues if cue.end <= moment}
