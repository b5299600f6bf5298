import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tomdemo.datasets.subtitles import read_narration
from tomdemo.errors import RefusalError
from tomdemo.evaluation.perception_score import score_perception
from tomdemo.parsing.narration import parse_narration_lines
from tomdemo.perception.editing import Row, edit_timeline, format_event
from tomdemo.perception.events import compute_similarity, parse_event, parse_narration_events
from tomdemo.perception.fusion import fuse_events
from tomdemo.records.timeline import Timeline
from tomdemo.views.source_views import build_timeline_table

SENTENCES = st.sampled_from(["C opens the fridge", "C takes the milk", "C puts the milk on the table", "C waits"])


def build_video_events(*sentences, confidences=()):
    return [
        parse_event(text, "video").model_copy(
            update={"start": index, "end": index + 1, "confidence": dict(confidences).get(index, 0.5)}
        )
        for index, text in enumerate(sentences)
    ]


@pytest.mark.parametrize(
    ("sentence", "expected_fields", "facts"),
    [
        ("C opens the fridge.", ("C", "opens", "the fridge", ""), ["Open(fridge)"]),
        (
            "C is putting the milk into the fridge",
            ("C", "is putting", "the milk", "into the fridge"),
            ["In(milk, fridge)"],
        ),
        ("man K picks up a cup from the table", ("man K", "picks up", "a cup", "from the table"), ["Holding(cup)"]),
        ("C walks to the sink", ("C", "walks", "", "to the sink"), []),
        ("C stirs the soup in her left hand", ("C", "stirs", "the soup", "in her left hand"), []),
    ],
)
def test_sentence_is_parsed_into_fields_and_facts(sentence, expected_fields, facts):
    event = parse_event(sentence, "text")
    assert ((event.actor, event.action, event.object, event.place), list(map(str, event.facts))) == (
        expected_fields,
        facts,
    )


@given(
    st.lists(
        st.sampled_from(["C", "is", "opens", "on", "up", "a", "man", "glass", "to", "(x)", "é", "up,"]), min_size=1
    )
)
def test_event_sentence_round_trips(words):
    assert parse_event(" ".join(words), "text").sentence == " ".join(words)


def test_fusion_records_sources_and_prefers_text_in_conflict():
    text_events = parse_narration_events(
        parse_narration_lines("C opens the fridge.\nC sighs.\nC puts the milk on the table.")
    )
    fused = fuse_events(
        text_events,
        build_video_events(
            "C is opening the refrigerator",
            "C is putting milk in the sink",
            "C is waving",
            confidences={0: 0.9, 1: 0.9},
        ),
    )
    assert [event.sources for event in fused.events] == [("text", "video"), ("text",), ("text", "video"), ("video",)]
    assert (fused.events[0].facts[0].sources, fused.events[2].start) == (("text", "video"), 1)
    assert list(map(str, fused.events[2].facts)) == ["On(milk, table)"]
    (conflict,) = fused.conflicts
    assert "On(milk, table) and the video In(milk, sink)" in conflict


@given(st.lists(SENTENCES, max_size=8), st.lists(SENTENCES, max_size=8))
def test_fusion_preserves_all_events_in_order(text_sentences, video_sentences):
    events = fuse_events(
        [parse_event(sentence, "text") for sentence in text_sentences], build_video_events(*video_sentences)
    ).events
    assert [event.sentence for event in events if "text" in event.sources] == text_sentences
    assert [event.start for event in events if "video" in event.sources] == list(range(len(video_sentences)))


def test_edited_row_derives_new_facts():
    timeline = Timeline(events=tuple(build_video_events("C is opening a cupboard", "C waits")))
    rows = [
        Row(event=0, action="is opening", object="the fridge", facts="Open(cupboard)"),
        Row(event=1, action="waits", facts="in(milk, fridge)"),
        Row(action="leaves"),
    ]
    edited_timeline = edit_timeline(timeline, rows)
    assert list(map(format_event, edited_timeline.events)) == [
        "C is opening the fridge.",
        "C waits. The milk is in the fridge.",
        "C leaves.",
    ]
    assert [(event.sources, event.confidence) for event in edited_timeline.events[:2]] == [
        (("edit",), None),
        (("video",), 0.5),
    ]
    with pytest.raises(RefusalError, match="not a fact"):
        edit_timeline(timeline, [Row(event=0, action="waits", facts="the milk is gone")])


def test_timed_row_is_inserted_in_order_and_confirmed_row_counts_in_full():
    timeline = Timeline(events=tuple(build_video_events("C sits", "C waits")))
    rows = [
        Row(event=0, action="sits", is_confirmed=True),
        Row(event=1, action="waits"),
        Row(action="takes", object="the milk", time=0.5),
    ]
    edited_timeline = edit_timeline(timeline, rows)
    assert [(event.start, event.sources, event.reliability) for event in edited_timeline.events] == [
        (0, ("video", "edit"), 1),
        (0.5, ("edit",), 1),
        (1, ("video",), 0.5),
    ]
    assert [row[1:3] for row in build_timeline_table(edited_timeline)[1:]] == [
        ["C sits", "video + edit"],
        ["C takes the milk", "edit"],
        ["? C waits", "suggestion, 50%"],
    ]


def test_subtitles_and_ego4d_lines_parse_equally(tmp_path):
    cues = "1\r\n00:00:02,000 --> 00:00:04,000\r\n<i>C opens</i>\r\nthe fridge\r\n\r\n"
    cues += "2\r\n01:01:05,000 --> 01:01:06,000\r\nC sits\r\n"
    files = {
        "a.SRT": f"\ufeff{cues}",
        "a.vtt": f"WEBVTT\n\n{cues.replace(',', '.')}",
        "a.txt": "00m:02s | #C C opens the fridge\n61m:05s | #C C sits",
    }
    for name, text in files.items():
        (tmp_path / name).write_bytes(text.encode())
        lines = parse_narration_lines(read_narration(tmp_path / name))
        assert [(line.time, line.text) for line in lines] == [(2, "C opens the fridge"), (3665, "C sits")], name
    (tmp_path / "b.srt").write_text("Minutes of the meeting")
    with pytest.raises(RefusalError, match="no narrations"):
        read_narration(tmp_path / "b.srt")


def test_hyphenated_sequence_is_one_word():
    assert [len(fact.thing) for fact in parse_event("C takes a " + "x-" * 60 + "x", "text").facts] == [121]


def test_score_needs_the_verb_the_object_and_the_time(tmp_path):
    labels = [
        {"start": 0, "end": 1, "verb": "open", "object": "fridge"},
        {"start": 1, "end": 3, "verb": "take", "object": "carton of milk"},
        {"start": 5, "end": 6, "verb": "close", "object": "fridge"},
    ]
    (tmp_path / "cases.jsonl").write_text(json.dumps({"video": "a.mp4", "events": labels}))
    sentences = "C opens the refrigerator", "C takes the apple", "C takes the milk", "C closes the fridge"
    events = build_video_events(*sentences, confidences={0: 0.9, 1: 0.9})
    scores = score_perception(lambda video: events, tmp_path / "cases.jsonl")
    assert [(score.right, score.total) for score in scores.values()] == [(1, 2), (1, 2), (1, 3), (2, 3)]


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("C takes the knives", "C is taking a knife"),
        ("C slices the loaves", "C is slicing a loaf"),
        ("C carries the glasses", "C is carrying a glass"),
    ],
)
def test_similarity_ignores_inflection(first, second):
    assert compute_similarity(*build_video_events(first, second)) == 1


def test_suggestion_adds_no_fact_to_a_narrated_event():
    narrated = parse_narration_events(parse_narration_lines("0:00 C reaches out"))
    facts = [
        fuse_events(narrated, build_video_events("C takes the milk", confidences={0: confidence})).events[0].facts
        for confidence in (0.5, 0.9)
    ]
    assert list(map(len, facts)) == [0, 1]
