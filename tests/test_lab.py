from string import ascii_lowercase

import pytest

from tests.helpers import SALLY_STORY, build_story_text
from tomdemo.errors import RefusalError
from tomdemo.lab import Lab
from tomdemo.records.case import Case
from tomdemo.records.plan import PlannerSettings

RATIONAL = PlannerSettings(policy="rational")


def test_tie_is_reported_and_a_prior_breaks_it(lab):
    run = lab.ask(build_story_text(actions="She opens the wardrobe."), RATIONAL)
    assert (run.answer, run.warnings) == (None, ["Options (a) and (b) are tied."])
    revised = lab.revise(run, PlannerSettings(policy="rational", priors=(3, 1)))
    assert (revised.parent, revised.probabilities["a"]) == (run.id, pytest.approx(0.75))
    with pytest.raises(RefusalError, match="2 hypotheses but 3 priors"):
        lab.revise(run, PlannerSettings(priors=(1, 1, 1)))


def test_labels_never_reach_inference(lab):
    first, second = (lab.ask(Case(question=build_story_text(), answer=label, task=label)) for label in "ab")
    assert first.result == second.result


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (build_story_text(actions="She opens the fridge and closes it. " * 600), "1,000 steps"),
        ("Sally, who was tired, waited a while. " * 200 + SALLY_STORY, "1,000 words"),
        (SALLY_STORY + "".join(f" ({letter}) the {letter}x" for letter in [*ascii_lowercase[2:], "aa"]), "26 options"),
    ],
    ids=range(3),
)
def test_story_past_a_limit_is_refused_before_any_model_loads(home, text, cause):
    lab = Lab(home)
    lab.models.reserve_memory = None
    with pytest.raises(RefusalError, match=cause):
        lab.ask(text)
