"""The planner over a video, with a tiny video model and the scripted recogniser and matcher."""

import json

import numpy as np
import pytest
import torch
from scipy.special import softmax

from tests.helpers import ScriptedModels, run_mock_server, write_clip
from tomdemo.backends.pool import ModelPool
from tomdemo.backends.reply_scoring import ReplyChoice, score_replies
from tomdemo.backends.video_model import VideoModel
from tomdemo.errors import RefusalError
from tomdemo.lab import Lab
from tomdemo.perception.editing import Row
from tomdemo.records.case import Case
from tomdemo.records.change import Change
from tomdemo.records.video import VideoSettings, Viewing
from tomdemo.video.pauses import MAX_WINDOW_COUNT
from tomdemo.world.frame_factors import compute_frame_features

RED, GREEN, BLUE = (200, 20, 20), (20, 200, 20), (20, 20, 200)
GOALS = "What is the goal? (a) To fill the kettle (b) To dry the kettle (c) To make tea"
THINGS = "What do they want? (a) the apple (b) the banana"


@pytest.fixture
def lab(home, monkeypatch):
    monkeypatch.setattr(ModelPool, "__call__", staticmethod(ScriptedModels()))
    return Lab(home)


@pytest.fixture
def ask(lab, tiny_backbone, tmp_path):
    def ask_about_colours(question, colours, rate=10, **changes):
        video = write_clip(tmp_path / f"{len(colours)}.mp4", colours, rate=rate)
        settings = VideoSettings(model=tiny_backbone, steering="none", viewing=Viewing(frames=3), **changes)
        return lab.ask(Case(question=question, video=video), watching=settings)

    return ask_about_colours


def list_rows(run, **changes):
    return [
        Row(event=index, action=e.action, object=e.object, place=e.place, facts="; ".join(map(str, e.facts)), **changes)
        for index, e in enumerate(run.plan.scenario.footage.timeline.events)
    ]


def test_prefix_scores_equal_plain_passes_and_ignore_later_frames(tiny_backbone):
    model = VideoModel.load(tiny_backbone, dtype=torch.float32)
    frames = torch.randint(255, (3, 3, 32, 32), generator=torch.Generator().manual_seed(0))
    choice = ReplyChoice("Why?", "To", ("eat", "eat up", "go"))

    def score_each_prefix(pixels):
        context = model.encode_video(pixels, [0, 1, 2])
        prefixes = [own for _, own in model.list_prefix_contexts(context)]
        scores = [own for (own,) in score_replies(model, prefixes, [choice], is_constrained=False)]
        assert torch.allclose(scores[0], score_replies(model, prefixes[:1], [choice], is_constrained=False)[0][0])
        return context, scores

    context, scores = score_each_prefix(frames)
    _, changed_scores = score_each_prefix(torch.cat([frames[:2], 255 - frames[2:]]))
    assert [torch.allclose(*pair, atol=1e-5) for pair in zip(scores, changed_scores, strict=True)] == [
        True,
        True,
        False,
    ]
    prompt = model.encode_question(context, "Why?", "To")
    expected = 0.0
    for token in model.tokenize_user_text(" eat up"):
        logits, context = model.compute_next_logits(prompt)
        expected += float(logits.log_softmax(0)[token])
        prompt = type(prompt)(context, token)
    assert float(scores[-1][1]) == pytest.approx(expected, abs=1e-3)


def test_posterior_is_the_frames_times_the_events_by_their_reliability(lab, ask):
    run = ask(GOALS, [BLUE] * 2)
    plan, footage = run.plan, run.plan.scenario.footage
    assert [step.label for step in plan.problem.steps] == [
        *(f"The video up to {frame.time:.1f} s" for frame in footage.frames),
        "C pours something at the sink",
    ]
    parameters = plan.settings.parameters.frames
    weights = [parameters.reply_weight, parameters.motion_weight, parameters.match_weight]
    for step, features in enumerate(compute_frame_features(footage), start=1):
        assert list(plan.get_probabilities(step=step).values()) == pytest.approx(softmax(features @ weights))
    motion_gains = compute_frame_features(footage)[:, :, 1]
    assert not motion_gains[:2].any()  # The window has not ended.
    assert motion_gains[2, 0] > motion_gains[2, 2] > 0 > motion_gains[2, 1]
    (factor,) = plan.problem.factors
    (confirmed,) = lab.correct(run, list_rows(run, is_confirmed=True)).plan.problem.factors
    assert confirmed.weight == plan.settings.parameters.sequence.weight
    assert factor.weight == pytest.approx(
        confirmed.weight * footage.timeline.events[0].confidence * parameters.event_weight
    )
    view = lab.build_run_view(run, str)
    assert [step["playerTime"] for step in view["steps"]] == [None, *(f.clip_time for f in footage.frames), None]
    assert lab.runs.load(run.id) == run


def test_rejecting_every_event_leaves_the_frames_and_a_new_option_is_scored(lab, ask):
    run = ask(GOALS, [BLUE] * 2)
    rejected = lab.correct(run, [])
    assert rejected.method == "frames"
    assert rejected.probabilities == pytest.approx(run.plan.get_probabilities(step=3))
    assert "frames alone" in lab.build_run_view(rejected, str)["method"]
    extended = lab.add_hypothesis(run, "To pour the tea")
    assert extended.plan.scenario.footage.evidence.options[-1] == "To pour the tea"
    with pytest.raises(RefusalError, match="is a frame"):
        lab.what_if(run, Change(drop=1))


def test_options_that_the_video_cannot_separate_are_reported(ask):
    run = ask("What do they believe? (a) It is warm (b) It is worm", [BLUE] * 2)
    assert "The video does not tell (a) and (b) apart." in run.warnings


def test_search_on_video_has_a_floor_plan_and_is_mixed_until_it_is_confirmed(lab, ask):
    run = ask(THINGS, [RED] * 4 + [GREEN] * 3)
    events = run.plan.scenario.footage.timeline.events
    assert [event.sentence for event in events] == [
        "C opens the fridge",
        "C walks to the table",
        "C takes the banana from the table",
    ]
    assert "In(apple, fridge)" in map(str, events[0].facts)
    view = lab.build_run_view(run, str)
    assert view["stage"] and view["actions"] and "misperceived" in view["explanation"]
    assert 0 < sum(run.plan.problem.misreading[-1]) < 1
    assert lab.correct(run, list_rows(run, is_confirmed=True)).plan.problem.misreading is None
    other = lab.ask_new_question(
        ask(GOALS, [RED] * 4 + [GREEN] * 3), "What do they want?", ["the apple", "the pie"], True
    )
    assert "In(apple, fridge)" in map(str, other.plan.scenario.footage.timeline.events[0].facts)


def test_long_video_is_perceived_from_excerpts_whose_thumbnails_go_with_the_run(lab, ask, monkeypatch):
    monkeypatch.setattr("tomdemo.video.windows.MAX_WINDOW_COUNT", MAX_WINDOW_COUNT // 8)
    run = ask(GOALS, [RED] * 35 + [BLUE] * 35, rate=1)
    events = run.plan.scenario.footage.timeline.events
    assert [event.action for event in events] == ["opens", "walks", "pours"]
    assert events[0].end <= 35 <= events[-1].end
    assert np.diff([event.frame.clip_time for event in events]).min() >= 0
    lab.delete(run)
    assert not list(lab.media.glob("*.jpg"))


def test_video_model_as_the_perceiver_yields_verbs_of_the_closed_list(ask, tiny_backbone):
    footage = ask(GOALS, [BLUE] * 2, perceiver=tiny_backbone).plan.scenario.footage
    (event,) = footage.timeline.events
    assert (footage.perceiver.name, event.is_suggestion) == (tiny_backbone, True)


def test_endpoint_gets_frames_only_from_the_user_who_named_it(lab, ask, tmp_path):
    events = [{"verb": "wash", "object": "cup", "location": "sink", "visible": []}]
    reply = {"choices": [{"message": {"content": json.dumps({"events": events})}, "finish_reason": "stop"}]}
    requests = []
    with run_mock_server(lambda body: reply, requests) as url:
        run = ask(GOALS, [BLUE] * 2, perceiver=f"model@{url}")
        assert run.plan.scenario.footage.timeline.events[0].sentence == "C washes the cup at the sink"
        requests.clear()
        with pytest.raises(RefusalError, match="only to a server that you name"):
            Lab(lab.home).what_if(run, Change(moment=1))
    assert not requests
