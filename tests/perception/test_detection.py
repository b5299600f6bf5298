import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tomdemo.perception.detection import Detection, WindowScores, detect_events
from tomdemo.perception.motions import group_classes
from tomdemo.perception.observations import build_events
from tomdemo.perception.reliability import LogisticFit, Reliability, build_observation
from tomdemo.perception.vocabulary import Vocabulary
from tomdemo.records.timeline import EVENT_ACTIONS, Observation
from tomdemo.records.video import Frame
from tomdemo.video.pauses import MAX_WINDOW_COUNT, find_window_boundaries
from tomdemo.world.motions import compute_motion_ratios, is_verb_phrase, list_option_motions

VOCABULARY = Vocabulary(containers=("fridge", "oven"), surfaces=("stove",), things=("apple", "mug"))
IDENTITY = LogisticFit(slope=1, intercept=0)


def build_frame(time):
    return Frame(file=f"clip-{time}.jpg", time=time)


def detect(*rows):
    """Each row is a verb, its probability, the place logits and, optionally, the holding logits."""
    windows = [
        WindowScores(index, build_frame(index + 1), {verb: probability}, np.array(places), np.array(held or [0, 0, 9]))
        for index, (verb, probability, places, *held) in enumerate(rows)
    ]
    return [(event.verb, event.thing, event.location) for event in detect_events(windows, VOCABULARY)]


def test_window_that_changes_the_place_has_its_closing_and_then_a_walk():
    assert detect(("open", 0.9, [9, 0, 0]), ("close", 0.5, [0, 9, 0]), ("put", 0.7, [0, 0, 9])) == [
        ("open", "", "fridge"),
        ("close", "", "fridge"),
        ("walk", "", "oven"),
        ("walk", "", "stove"),
    ]


def test_opening_settles_a_place_that_the_picture_leaves_open():
    assert detect(("walk", 1, [0, 8, 8.2]), ("open", 0.9, [0, 8, 8.2])) == [("walk", "", "oven"), ("open", "", "oven")]


def test_reaching_and_taking_are_one_event_whose_thing_is_the_one_then_held():
    fridge = [9, 0, 0]
    rows = ("use", 0.6, fridge, 9, 0, 0), ("take", 0.2, fridge, 5, 5, 0), ("close", 0.9, fridge, 0, 9, 0)
    assert detect(*rows) == [("take", "mug", "fridge"), ("close", "", "fridge")]


@pytest.mark.parametrize(
    ("probabilities", "sentence", "is_suggestion"),
    [
        ((0.99, 0.95, 0.95), "C puts the mug in the fridge", False),
        ((0.99, 0.95, 0.2), "C puts something in the fridge", False),
        ((0.99, 0.3, 0.2), "C puts something", False),
        ((0.99, 0.95, 0.6), "C puts the mug in the fridge", True),
        ((0.5, 0.95, 0.4), "C puts the mug in the fridge", True),
        ((0.5, 0.95, 0.2), "C puts something in the fridge", True),
    ],
)
def test_only_a_reliable_description_is_stated(probabilities, sentence, is_suggestion):
    verb, location, thing = probabilities
    detection = Detection(0, build_frame(1), "put", verb, "fridge", location, "mug", thing)
    observation = build_observation(detection, Reliability(verb=IDENTITY, thing=IDENTITY, location=IDENTITY))
    (event,) = build_events([(0, detection.frame, [observation])])
    assert (event.sentence, event.is_suggestion) == (sentence, is_suggestion)


def test_entity_keeps_its_first_name_and_a_repeated_event_is_merged():
    observations = [
        Observation(verb="open", object="cabinet", location="cabinet", confidence=0.5),
        Observation(verb="open", object="kitchen cupboard", location="cupboard", visible=("cup",), confidence=0.9),
        Observation(verb="take", object="mug", location="cupboard", confidence=0.9),
    ]
    opening, taking = build_events((n, build_frame(n + 1), [own]) for n, own in enumerate(observations))
    assert (opening.sentence, opening.start, opening.end, opening.confidence) == ("C opens the cabinet", 0, 2, 0.9)
    assert list(map(str, opening.facts)) == ["Open(cabinet)", "In(cup, cabinet)"]
    assert taking.sentence == "C takes the cup from the cabinet"


@pytest.mark.parametrize(
    ("label", "verb"),
    [
        ("Pretending to put [something] into [something]", "put"),
        ("Pulling [something] out of [something]", "take"),
        ("Approaching [something] with your camera", "walk"),
        ("Showing [something] to the camera", "hold"),
        ("Uncovering [something]", "open"),
        ("Pushing [something] from left to right", None),
    ],
)
def test_classes_are_grouped_by_verb(label, verb):
    assert [own for own, probability in group_classes({label: 1}).items() if probability] == [verb] * bool(verb)
    assert group_classes({}).keys() <= EVENT_ACTIONS.keys()


@pytest.mark.parametrize(
    ("option", "verbs"),
    [
        ("To load the dishwasher", ("put",)),
        ("unload the dishwasher", ("take",)),
        ("The person wants to take the milk to the table.", ("take",)),
        ("She is washing a plate", ("wash",)),
        ("Turning the hob off", ("use",)),
        ("The man is carefully opening the jar", ("open",)),
        ("She would like to pull the drawer open", ("open",)),
        ("The person will push the door shut", ("close",)),
        ("Start washing the dishes", ("wash",)),
        ("Fill the dishwasher", ("put",)),
        ("Take a photo", ()),
        ("Leave the kitchen", ()),
        ("Water", ()),
        ("The water bottle", ()),
        ("To make tea", ()),
        ("Go to bed", ()),
        ("The person wants the water.", ()),
        ("…", ()),
    ],
)
def test_option_names_its_motion(option, verbs):
    assert list_option_motions(option) == verbs


def test_motion_favours_its_direction_and_leaves_an_abstract_goal_between():
    windows = [group_classes({"Taking [something] out of [something]": 0.9, "Stuffing [something] into it": 0.1})]
    ratios = compute_motion_ratios(["To unload it", "To tidy up", "To load it"], windows)
    assert 2 * ratios[1] > ratios[0] > ratios[1] > 1 > ratios[2]
    assert [is_verb_phrase(text) for text in ("To tidy up", "make tea", "the milk", "water")] == [
        True,
        True,
        False,
        False,
    ]


def test_windows_end_at_pauses():
    motion = np.concatenate([10 * np.sin(np.linspace(0, np.pi, count)) ** 2 for count in (20, 15, 25)])
    assert find_window_boundaries(motion, 0.1) == pytest.approx([0, 20, 35, 60], abs=1)


@given(st.integers(1, 600), st.integers(0, 100))
def test_windows_cover_any_clip_and_are_limited_in_number(sample_count, seed):
    boundaries = find_window_boundaries(np.random.default_rng(seed).exponential(size=sample_count) ** 4, 0.12)
    assert (boundaries[0], boundaries[-1]) == (0, sample_count)
    assert np.diff(boundaries).min() > 0
    assert min(sample_count * 0.12 / 5, MAX_WINDOW_COUNT) <= len(boundaries) - 1 <= MAX_WINDOW_COUNT
