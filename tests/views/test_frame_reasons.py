import pytest

from tests.scenarios import solve_scenario
from tomdemo.perception.scenarios import build_timeline_scenario
from tomdemo.records.base import ModelInfo
from tomdemo.records.case import Option
from tomdemo.records.frame_evidence import FrameEvidence, Perception, PrefixScores, WindowMotions
from tomdemo.records.plan import PlannerSettings
from tomdemo.records.scenario import Footage
from tomdemo.records.timeline import EVENT_ACTIONS, Event, Timeline
from tomdemo.records.video import Frame
from tomdemo.views.explanations import explain_answer
from tomdemo.views.formatting import format_percent

OPTIONS = ("To fill the kettle", "To dry the kettle")
MODEL = ModelInfo(role="video", name="scripted", revision="0", device="cpu", dtype="float32")


def solve_video(gains=(0, 0), matches=(0, 0), motion=None, events=(), priors=None, question="What is the goal?"):
    """The video has frames at 1 s and 2.5 s, and only the second has evidence."""
    prefixes = PrefixScores(time=1, gains=(0, 0), matches=(0, 0)), PrefixScores(time=2.5, gains=gains, matches=matches)
    motions = dict.fromkeys(EVENT_ACTIONS, 0.0) | {motion: 0.28} if motion else {}
    window = WindowMotions(frame=Frame(file=f"{'0' * 32}.jpg", time=2.5), probabilities=motions)
    footage = Footage(
        timeline=Timeline(events=events),
        perception=Perception(recogniser=MODEL, matcher=MODEL, windows=(window,)),
        evidence=FrameEvidence(model=MODEL, options=OPTIONS, prefixes=prefixes),
    )
    options = [Option(letter=letter, text=text, span=(0, 0)) for letter, text in zip("ab", OPTIONS, strict=True)]
    return solve_scenario(build_timeline_scenario(footage, question, options, (), ""), PlannerSettings(priors=priors))


@pytest.mark.parametrize(
    ("evidence", "expected"),
    [
        (
            {"gains": (0, 10)},  # 10 × 0.09 in log odds.
            "(b) owes its lead over (a) above all to the video model's scores for the options. "
            "(b) rises most at step 2, from 50.0% to 71%, with the video up to 2.5 s.",
        ),
        (
            {"motion": "pour", "matches": (0, 3)},  # 1.3 × log(1.8 ÷ 0.2) − 3 × 0.33.
            "(a) owes its lead over (b) above all to the recognised motion. "
            "That lead is reduced by the match between the frames and the options' text. "
            "(a) rises most at step 2, from 50.0% to 87%, with the video up to 2.5 s.",
        ),
        (
            {"gains": (0, 10), "priors": (9, 1)},
            "(a) owes its lead over (b) above all to the priors. "
            "That lead is reduced by the video model's scores for the options.",
        ),
        (
            {"motion": "pour", "question": "Which goal is least likely?"},
            "(b) owes its lead over (a) above all to the recognised motion. "
            "(b) rises most at step 2, from 50.0% to 94.6%, with the video up to 2.5 s. "
            "The question asks for the least likely, so the figures are reciprocals of the posterior.",
        ),
    ],
)
def test_explanation_names_the_source_and_the_largest_rise(evidence, expected):
    assert explain_answer(solve_video(**evidence)) == expected


@pytest.mark.parametrize(("source", "origin"), [("text", "stated"), ("video", "perceived")])
def test_explanation_quotes_the_decisive_event_with_its_origin(source, origin):
    plan = solve_video(events=(Event(action="hums", start=2, sources=(source,)),))
    letter, probability = max(plan.get_probabilities().items(), key=lambda pair: pair[1])
    assert explain_answer(plan).endswith(
        f"above all to the {origin} events. ({letter}) rises most at step 2, "
        f"from 50.0% to {format_percent(probability)}, with the {origin} event “C hums”."
    )


def test_rise_at_time_zero_names_the_first_frame():
    scenario = solve_video().scenario
    evidence = FrameEvidence(
        model=MODEL, options=OPTIONS, prefixes=(PrefixScores(time=0, gains=(9, 0), matches=(0, 0)),)
    )
    footage = scenario.footage.model_copy(update={"evidence": evidence})
    plan = solve_scenario(
        build_timeline_scenario(footage, "What is the goal?", scenario.options, (), ""), PlannerSettings()
    )
    assert "with the first frame." in explain_answer(plan)
