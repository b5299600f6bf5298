import json
from itertools import pairwise

import av
import numpy as np
import pytest

from tomdemo.errors import RefusalError
from tomdemo.parsing.options import split_options
from tools.rendering.cases import build_kitchen_episode
from tools.rendering.examples import EXAMPLES, VIDEO_DIRECTORY
from tools.rendering.motion import compute_pose
from tools.rendering.renderer import render_episode
from tools.rendering.timeline import build_ground_truth, compute_duration

parametrize_examples = pytest.mark.parametrize("example", EXAMPLES, ids=lambda example: example.video)
TWO_TAKES = build_kitchen_episode("approach table, take table apple, take table mug", table=["apple", "mug", "banana"])


def test_bundled_cases_match_episodes():
    lines = (VIDEO_DIRECTORY / "cases.jsonl").read_text().splitlines()
    assert [json.loads(line) for line in lines] == [example.build_case_row() for example in EXAMPLES]
    assert sum((VIDEO_DIRECTORY / example.video).stat().st_size for example in EXAMPLES) < 3_000_000


@parametrize_examples
def test_bundled_video_duration_matches_episode(example):
    with av.open(str(VIDEO_DIRECTORY / example.video)) as container:
        stream = container.streams.video[0]
        assert (stream.cctx.name, stream.cctx.width, stream.cctx.height) == ("h264", 640, 360)
        assert stream.average_rate >= 12
        seconds = float(sum(1 for _ in container.decode(stream)) / stream.average_rate)
    assert seconds == pytest.approx(compute_duration(example.episode))
    assert 8 <= seconds <= 12


@parametrize_examples
def test_answer_is_taken_item_or_first_opened_place(example):
    verb = {"goal": "take", "belief": "open"}[example.task]
    target = next(step["object"] for step in build_ground_truth(example.episode) if step["action"] == verb)
    assert [option.letter for option in split_options(example.question)[1] if target in option.text] == [example.answer]


def test_belief_examples_differ_only_in_actions():
    true_belief, false_belief = (example for example in EXAMPLES if example.task == "belief")
    assert (true_belief.episode.places, true_belief.question) == (false_belief.episode.places, false_belief.question)
    assert [(step["action"], step["object"], step["visible"]) for step in build_ground_truth(false_belief.episode)] == [
        ("walk", "cupboard", ["Closed(cupboard)"]),
        ("open", "cupboard", ["Open(cupboard)", "In(cereal, cupboard)", "In(mug, cupboard)"]),
        ("close", "cupboard", ["Closed(cupboard)"]),
        ("walk", "fridge", ["Closed(fridge)"]),
        ("open", "fridge", ["Open(fridge)", "In(apple, fridge)", "In(milk, fridge)"]),
        ("take", "apple", ["Open(fridge)", "In(milk, fridge)", "Holding(apple)"]),
    ]


@pytest.mark.parametrize("episode", [*(example.episode for example in EXAMPLES), TWO_TAKES])
def test_poses_match_ground_truth_and_are_continuous(episode):
    for step in build_ground_truth(episode):
        pose = compute_pose(episode, step["end"] - 0.01)
        opened = [f"Open({door})" for door, (yaw, _) in pose.doors.items() if yaw > 1]
        near_hand = [
            name
            for name, position in pose.positions.items()
            if np.linalg.norm(position - pose.positions["left"]) < 0.15
        ]
        held = [f"Holding({name.split()[0]})" for name in near_hand if name != "left"]
        assert opened + held == [fact for fact in step["visible"] if fact.startswith(("Open", "Holding"))]
    for before, after in pairwise(
        compute_pose(episode, time) for time in np.arange(0, compute_duration(episode), 0.02)
    ):
        assert (
            max(np.linalg.norm(after.positions[name] - position) for name, position in before.positions.items()) < 0.15
        )


@pytest.mark.parametrize(
    ("script", "contents", "reason"),
    [
        ("approach table", {"table": ["salmon"]}, "can hold only"),
        ("approach table", {"microwave": ["mug", "apple"]}, "room for only 1"),
        ("approach fridge, take fridge milk", {"fridge": ["milk"]}, "take the milk"),
    ],
)
def test_unrenderable_episode_is_refused(script, contents, reason, tmp_path):
    with pytest.raises(RefusalError, match=reason):
        render_episode(build_kitchen_episode(script, **contents), tmp_path / "refused.mp4")
    assert not (tmp_path / "refused.mp4").exists()
