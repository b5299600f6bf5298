from collections import Counter
from dataclasses import astuple
from itertools import chain

import numpy as np
import pytest
from typer.testing import CliRunner

from tomdemo.datasets.cases import read_cases
from tomdemo.parsing.options import split_options
from tools.rendering.cases import write_cases
from tools.rendering.cli import app
from tools.rendering.kitchen import validate_episode
from tools.rendering.motion import compute_pose
from tools.rendering.parts import PART_ASSETS, Part
from tools.rendering.searches import generate_searches
from tools.rendering.staging import BUNDLED_STAGING
from tools.rendering.timeline import compute_duration


def list_examples(part, count, seed):
    return list(chain.from_iterable(generate_searches(part, count, seed)))


def list_targets(row, action):
    return [step["object"] for step in row["steps"] if step["action"] == action]


def list_visible_facts(row):
    return [fact for step in row["steps"] for fact in step["visible"]]


def map_letters_to_names(row, names):
    options = split_options(row["question"])[1]
    return {option.letter: next(name for name in names if name in option.text) for option in options}


@pytest.fixture(scope="module", params=Part)
def part(request):
    return request.param


@pytest.fixture(scope="module")
def examples(part):
    return list_examples(part, 26, seed=5)


def test_goal_is_the_only_option_that_was_not_seen_and_left(part, examples):
    unseen_goal_count = 0
    for row in (example.build_case_row() for example in examples if example.task == "goal"):
        items = map_letters_to_names(row, PART_ASSETS[part].items)
        facts = list_visible_facts(row)
        seen = {item for item in items.values() if any(f"({item}," in fact for fact in facts)}
        left = seen - set(list_targets(row, "take"))
        assert [letter for letter, item in items.items() if item not in left] == [row["answer"]]
        unseen_goal_count += items[row["answer"]] not in seen
    assert unseen_goal_count == 8


def test_belief_is_the_first_container_visited(part, examples):
    outcomes = set()
    for example in (example for example in examples if example.task == "belief"):
        row = example.build_case_row()
        place = map_letters_to_names(row, example.staging.placements)[row["answer"]]
        assert place == list_targets(row, "walk")[0] == list_targets(row, "open")[0]
        [goal] = (item for item in PART_ASSETS[part].items if item in row["question"])
        assert list_targets(row, "take") in ([], [goal])
        outcomes.add((f"In({goal}, {place})" in list_visible_facts(row), bool(list_targets(row, "take"))))
    assert outcomes == {(True, True), (False, True), (False, False)}


def test_tasks_and_answer_letters_are_balanced(examples):
    assert Counter(example.task for example in examples) == {"goal": 22, "belief": 22}
    keys = [(example.task, len(split_options(example.question)[1]), example.answer) for example in examples]
    for task, option_count, _ in keys:
        counts = [keys.count((task, option_count, letter)) for letter in "abcd"[:option_count]]
        assert max(counts) - min(counts) <= 1


def test_final_pose_matches_ground_truth(examples):
    for example in examples:
        validate_episode(example.episode, example.staging)
        duration = compute_duration(example.episode, example.staging)
        assert 6 <= duration <= 18
        pose = compute_pose(example.episode, duration, example.staging)
        facts = [f"Open({door})" for door, angles in pose.doors.items() if np.linalg.norm(angles) > 1]
        hands = [pose.positions.pop(hand) for hand in ("left", "right")]
        for name, position in pose.positions.items():
            if np.linalg.norm(position - hands, axis=1).min() < 0.15:
                facts.append(f"Holding({name.rpartition(' ')[0]})")
        visible = example.build_case_row()["steps"][-1]["visible"]
        assert facts == [fact for fact in visible if fact.startswith(("Open", "Holding"))]


def test_parts_share_no_item_colour_or_furniture_order():
    features = {part: set() for part in Part}
    features[Part.DEVELOPMENT] |= {tuple(BUNDLED_STAGING.placements), *astuple(BUNDLED_STAGING.palette)}
    for part in Part:
        for example in list_examples(part, 100, seed=1):
            order = tuple(example.staging.placements)
            features[part] |= {order, order[::-1], *astuple(example.staging.palette)}
            features[part] |= {item.name for place in example.episode.places for item in place.items}
        assert features[part] >= set(PART_ASSETS[part].items)
    assert features[Part.DEVELOPMENT].isdisjoint(features[Part.HELD_OUT])


def test_seed_determines_searches(part, examples):
    assert list_examples(part, 3, seed=5) == examples[:6]
    assert list_examples(part, 1, seed=6)[0].staging != examples[0].staging


def test_written_cases_load_and_are_not_overwritten(examples, tmp_path):
    write_cases(examples, tmp_path)
    for example in examples:
        (tmp_path / example.video).touch()
    assert CliRunner().invoke(app, ["searches", "--count", "1", "--out", str(tmp_path)]).exit_code == 2
    answers = [(name, case.answer) for name, case in read_cases(tmp_path / "cases.jsonl")]
    assert answers == [(example.id, example.answer) for example in examples]
