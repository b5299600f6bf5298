"""Preparing a video before its question, and asking a saved video a new one."""

import shutil

import pytest

from tomdemo import gallery
from tomdemo.errors import RefusalError
from tomdemo.lab import Lab
from tomdemo.parsing.query import split_narration
from tomdemo.perception.editing import Row
from tomdemo.records.case import Case
from tomdemo.records.video import NO_STEERING, VideoSettings, Viewing

NARRATION = "0:01 C opens the fridge\n0:03 C takes the milk\n"
QUESTION = "She is cold. What is C's goal? (a) red (b) blue"


@pytest.fixture
def settings(lab, tiny_backbone):
    lab._video = Lab()._video
    return VideoSettings(model=tiny_backbone, steering=NO_STEERING, viewing=Viewing(frames=2), perception=False)


def list_sentences(run):
    return [event.sentence for event in run.plan.scenario.footage.timeline.events]


def test_answer_after_preparation_encodes_no_frame_and_is_unchanged(settings, numbered_video):
    lab = Lab()
    case = Case(question=NARRATION + QUESTION, video=numbered_video, clip_start_time=2)
    lab.prepare_video(case.model_copy(update={"question": ""}), settings)
    assert lab.runs.list_runs(10) == []
    model = lab.models.get_video_model(settings.model, lambda *_: None)
    model.encode_video = None
    assert lab.ask_video(case, settings=settings).result == Lab().ask_video(case, settings=settings).result


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (NARRATION + QUESTION, (NARRATION.strip(), ["She is cold."])),
        ("She wants tea. She is late. Where will she look?", ("", ["She wants tea.", "She is late."])),
        ("0:01 C sits. What is next?", ("0:01 C sits.", [])),
        ("A kitchen.\n[Question]\nShe is cold. Why?", ("A kitchen.", ["She is cold."])),
    ],
)
def test_premises_are_separated_from_the_narration(text, expected):
    assert split_narration(text) == expected


def test_new_question_keeps_frames_and_corrections_but_not_premises(lab, settings, numbered_video, tmp_path):
    video = shutil.copy(numbered_video, tmp_path / "original.mp4")
    answered = lab.ask_video(Case(question=NARRATION + QUESTION, video=video, answer="a"), settings=settings)
    video.unlink()
    planned = lab.ask_new_question(answered, "She is late. What is her goal?", ["to eat", "to sleep"], use_planner=True)
    assert list_sentences(planned) == ["She is late", "C opens the fridge", "C takes the milk"]
    assert (planned.parent, planned.frames, planned.case.answer) == (answered.id, answered.frames, None)
    assert lab.runs.load(planned.plan.rival.run).video.story == "C opens the fridge\nC takes the milk"

    corrected = lab.correct(planned, [Row(event=1, action="opens", object="the oven")])
    replanned = lab.ask_new_question(corrected, "What is C's goal?", ["to bake", "to clean"], use_planner=True)
    assert list_sentences(replanned) == ["C opens the oven"]
    replanned = lab.ask_new_question(planned, "What is C's goal?", ["to bake", "to clean"], use_planner=True)
    assert list_sentences(replanned) == ["C opens the fridge", "C takes the milk"]
    with pytest.raises(RefusalError, match=r"event at 9\.0 s is after the query moment, 6\.0 s"):
        lab.correct(planned, [Row(action="sits", time=9)])
    open_answer = lab.ask_new_question(planned, "What will C do next?").video
    assert (open_answer.options, open_answer.task, open_answer.frames) == ((), "actions", answered.frames)


def test_new_question_needs_a_video_or_narration(lab):
    with pytest.raises(RefusalError, match="video or a narration only"):
        lab.ask_new_question(gallery.load_example_run(), "Why?")
