"""What-if runs over a stored clip, and narrations that do not fit their video."""

import pytest

from tests.helpers import write_clip
from tomdemo import gallery
from tomdemo.errors import RefusalError
from tomdemo.lab import Lab
from tomdemo.perception.editing import Row
from tomdemo.records.case import Case
from tomdemo.records.change import Change
from tomdemo.records.plan import PlannerSettings
from tomdemo.records.video import NO_STEERING, VideoSettings, Viewing
from tomdemo.video import importing
from tomdemo.video.frames import resample_clip

QUESTION = "What is C's goal? (a) red (b) blue"
REWORDED = "What does C want? (a) red (b) blue"
NARRATION = "0:01 C opens the fridge\n0:03 C takes the milk\n"


@pytest.fixture(scope="module")
def long_video(tmp_path_factory):
    return write_clip(tmp_path_factory.mktemp("long") / "long.mp4", [(3 * n,) * 3 for n in range(70)], rate=2)


@pytest.fixture(params=["visiontom", "planner"])
def ask(request, lab, tiny_backbone):
    """Ask with one method, using the tiny video model and scripted language models."""
    lab._video = Lab()._video

    def ask_question(case, **viewing):
        settings = VideoSettings(model=tiny_backbone, steering=NO_STEERING, viewing=Viewing(frames=3, **viewing))
        if request.param == "visiontom":
            return lab.ask_video(case, settings=settings)
        return lab.ask(case, watching=settings.model_copy(update={"perception": False}))

    return ask_question


def get_evidence(run):
    """Return the run's clip, frames and narration lines."""
    if run.result.kind == "video":
        return run.clip, run.frames, run.video.story.splitlines()
    return run.clip, run.frames, [event.sentence for event in run.plan.scenario.footage.timeline.events]


def test_rewording_reuses_evidence_and_new_moment_matches_fresh_run(lab, ask, numbered_video, monkeypatch):
    case = Case(question=NARRATION + QUESTION, video=numbered_video)
    parent = ask(case, moment=4.3)
    fresh = ask(case, moment=2.5)
    monkeypatch.setattr(importing, "run_worker", None)
    assert get_evidence(lab.what_if(parent, Change(text=NARRATION + REWORDED))) == get_evidence(parent)
    assert lab.what_if(parent, Change(text=case.question)).probabilities == parent.probabilities
    moved = lab.what_if(parent, Change(moment=2.5))
    assert (get_evidence(moved), moved.probabilities) == (get_evidence(fresh), fresh.probabilities)
    assert len(list(lab.media.glob("*.mp4"))) == 1
    with pytest.raises(RefusalError, match=r"6\.0 s long, so it has no 7 s"):
        lab.what_if(parent, Change(moment=7))


def test_window_of_long_video_keeps_source_timestamps(lab, ask, long_video):
    narration = "0:46 C opens the fridge\n0:49 C takes the milk\n"
    parent = ask(Case(question=narration + QUESTION, video=long_video), moment=50, context="5s")
    assert get_evidence(lab.what_if(parent, Change(text=narration + REWORDED))) == get_evidence(parent)
    moved = lab.what_if(parent, Change(moment=2))
    clip, frames, lines = get_evidence(moved)
    assert (clip, lines) == (get_evidence(parent)[0], ["C opens the fridge"])
    assert [frame.time for frame in frames] == [45, 46, 47]
    assert "The stored clip starts at 45.0 s, so the context has no earlier frames." in moved.warnings


def test_new_moment_in_time_lapse_selects_displayed_frame(lab, ask, long_video):
    parent = ask(Case(question=NARRATION + QUESTION, video=long_video))
    frames = get_evidence(parent)[1]
    assert get_evidence(lab.what_if(parent, Change(moment=frames[1].at)))[1] == frames[:2]
    assert get_evidence(lab.what_if(parent, Change(moment=frames[1].time + 5)))[1] == frames[:2]


def test_clip_without_times_file_is_resampled_from_known_frames(lab):
    answer = gallery.import_gallery_run(
        lab, next(card.run for card in gallery.build_cards() if card.title == "At the microwave")
    ).video
    (lab.media / answer.clip.timestamps_filename).unlink(missing_ok=True)
    moment, frames = resample_clip(answer.clip, answer.frames, lab.media, Viewing(), answer.frames[3].at)
    assert (moment, frames[0].time, frames[-1]) == (answer.frames[3].at, 0, answer.frames[3])


@pytest.mark.parametrize("viewing", [{}, {"moment": 2}, {"context": "5s"}])
def test_narration_outside_video_is_refused(ask, numbered_video, viewing):
    narration = "60:01.000 C opens the fridge\n60:03.000 C takes the milk\n"
    with pytest.raises(RefusalError, match=r"No line of the narration falls within the video.*3601 s.*6\.0 s long"):
        ask(Case(question=narration + QUESTION, video=numbered_video), **viewing)


def test_narration_after_video_end_is_ignored(ask, numbered_video):
    run = ask(Case(question=f"{NARRATION}0:30 C drinks\n{QUESTION}", video=numbered_video))
    assert get_evidence(run)[2] == ["C opens the fridge", "C takes the milk"]
    assert "Narration lines after the video's end at 6.0 s are not read: 1." in run.warnings


def test_rewording_keeps_corrections_and_keeps_priors_only_for_the_same_options(lab):
    run = lab.ask(NARRATION + QUESTION, PlannerSettings(priors=(9, 1)))
    corrected = lab.correct(run, [Row(event=0, action="opens", object="the cupboard")])
    reworded = lab.what_if(corrected, Change(text=NARRATION + REWORDED))
    assert (get_evidence(reworded)[2], reworded.result.settings.priors) == (["C opens the cupboard"], (9, 1))
    swapped = lab.what_if(corrected, Change(text="0:01 C sits\nWhat does C want? (a) blue (b) red"))
    assert (get_evidence(swapped)[2], swapped.result.settings.priors) == (["C sits"], None)


def test_exported_page_has_no_narration_after_the_query_moment(lab, ask, numbered_video, tmp_path):
    lab.export(ask(Case(question=NARRATION + QUESTION, video=numbered_video), moment=2), tmp_path / "run.html")
    page = (tmp_path / "run.html").read_text()
    assert ("opens the fridge" in page, "takes the milk" in page, str(tmp_path.parent) in page) == (True, False, False)
