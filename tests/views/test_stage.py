import pytest
from hypothesis import given, settings

from tests.scenarios import build_scenario, draw_random_case, solve_scenario
from tomdemo import gallery
from tomdemo.paths import GALLERY_ARCHIVE
from tomdemo.storage.archives import read_archive
from tomdemo.views import story_facts
from tomdemo.views.plan_view import build_plan_view
from tomdemo.views.stage_view import build_stage_view

MOVED = "put sam, ball, basket; leave sam; put ada, ball, box"
WHERE = "seeks sam, ball, basket | seeks sam, ball, box"


def summarize_frame(stage, step):
    """Return the frame's things, statuses and bubbles, by name."""
    frame = stage["frames"][step]

    def summarize_bubbles(bubbles, prefix=""):
        summary = {}
        for bubble in bubbles:
            heading = prefix + bubble["heading"]
            summary[heading] = "; ".join(own["text"] + "!" * own["isFalse"] for own in bubble["beliefs"])
            summary |= summarize_bubbles(bubble["nested"], f"{heading} ")
        return summary

    things = {
        own["label"]: stage["people"][own["person"]] if own["place"] is None else stage["places"][own["place"]]["label"]
        for own in frame["tokens"]
    }
    statuses = {
        stage["people"][own["person"]]: ("away " * (own["room"] is None) + own["status"]).strip()
        for own in frame["figures"]
    }
    return things | statuses | summarize_bubbles(frame["bubbles"])


@pytest.mark.parametrize(
    ("events", "options", "expected"),
    [
        (MOVED, WHERE, {"ball": "box", "Sam": "away misses it", "Sam thinks": "ball in the basket!"}),
        (f"{MOVED}; enter sam", WHERE, {"Sam": "", "Sam thinks": "ball in the basket!"}),
        (f"{MOVED}; take ada, ball", WHERE, {"ball": "Ada", "Ada thinks": "ball with Ada"}),
        (f"{MOVED}; put ada, hat, shelf", WHERE, {"hat": "shelf", "ball": "box"}),
        (f"{MOVED}; tell ada, sam, ball, bag", WHERE, {"Ada says": "ball in the bag", "Sam": "away hears it"}),
        (
            f"{MOVED}; spied sam",
            "expects ada, sam, ball, basket | expects ada, sam, ball, box",
            {"Sam thinks": "ball in the box", "Ada thinks Sam thinks": "ball in the basket!"},
        ),
        (
            "state gate, wet; leave sam; become gate, dry",
            "regards sam, gate, wet | regards sam, gate, dry",
            {"dry": "gate", "Sam thinks": "gate: wet!"},
        ),
    ],
)
def test_last_frame_shows_the_truth_and_the_beliefs(events, options, expected):
    stage = build_stage_view(solve_scenario(build_scenario(events, options)))
    assert summarize_frame(stage, -1).items() >= expected.items()


@pytest.mark.parametrize(
    ("title", "step", "expected"),
    [
        ("Sally and Anne", 3, {"Sally": "away misses it", "Sally thinks": "marble in the basket!", "marble": "box"}),
        ("Sally stays and watches", 3, {"Sally": "sees it", "Sally thinks": "marble in the box"}),
        (
            "Through the window",
            -1,
            {"Sally thinks": "marble in the box", "Anne thinks Sally thinks": "marble in the basket!"},
        ),
        ("A helpful word", 2, {"Noor": "misses it", "Noor thinks": "stapler: no idea"}),
        ("A lie", 2, {"Noor": "misses it", "Noor thinks": "stapler: no idea"}),
        ("A lie", -1, {"Noor thinks": "stapler in the mail room!", "Felix thinks": "stapler in the filing cabinet"}),
        ("She saw it and left it", -1, {"cupcake": "fridge", "candle": "third cabinet", "book": "sofa"}),
        ("The cupboard first", -1, {"apple": "The wearer"}),
    ],
)
def test_gallery_stage_agrees_with_its_story(title, step, expected):
    [run] = read_archive(GALLERY_ARCHIVE, [card.run for card in gallery.build_cards() if card.title == title])[1]
    assert summarize_frame(build_stage_view(run.plan), step).items() >= expected.items()


@settings(max_examples=100)
@given(draw_random_case())
def test_any_scenario_has_consistent_frames_captions_and_cards(case):
    events, options, conditions = case
    plan = solve_scenario(build_scenario(";".join(events), options, conditions), ignores_decline=True)
    view = build_plan_view(plan, str)
    traces = view["posterior"]["figure"]["data"]
    for number, step in enumerate(view["steps"]):
        assert step["probabilities"] == pytest.approx([trace["y"][number] for trace in traces], abs=1e-5)
        assert step["caption"][0].isupper() and step["caption"].endswith(".")
    if stage := view["stage"]:
        assert sorted(place for room in stage["rooms"] for place in room["places"]) == [*range(len(stage["places"]))]
        for frame, _ in zip(stage["frames"], view["steps"], strict=True):
            people = [figure["person"] for figure in frame["figures"]]
            assert len(people) == len(set(people))
            assert {token["person"] for token in frame["tokens"]} <= {None, *people}
            assert {bubble["person"] for bubble in frame["bubbles"]} <= set(people)
            assert all(figure["room"] in (None, *range(len(stage["rooms"]))) for figure in frame["figures"])


def test_view_searches_the_story_once_for_each_name(monkeypatch):
    names = []
    monkeypatch.setattr(story_facts, "format_person", lambda name, story_text: names.append(name) or name)
    build_plan_view(solve_scenario(build_scenario("; ".join([MOVED] * 5), WHERE)), str)
    assert sorted(names) == ["ada", "sam"]
