from random import Random

import pytest

from tomdemo.datasets.labelled_stories import load_labelled_stories, read_story_file
from tomdemo.paths import ASSETS_DIRECTORY
from tomdemo.reading.calibration import Candidate, load_coefficients
from tomdemo.reading.evaluation import ReadingEvaluator
from tomdemo.records.scenario import Scenario
from tomdemo.training.story_grammar import compose_story, load_story_grammars
from tools.reading.fitting import PRIOR_MEANS, UNEXPLAINED_MARGIN, Example, fit_coefficients


@pytest.mark.parametrize("grammar", load_story_grammars())
def test_composed_story_has_its_right_option_first(grammar):
    for seed in range(40):
        scenario = Scenario(lines=compose_story(Random(seed), grammar))
        assert ReadingEvaluator().compute_answer(scenario) == scenario.option_lines[0].text, seed


def test_heldout_stories_are_not_training_stories():
    def join_text(story):
        return " ".join(line.text for line in story.lines)

    paths = list((ASSETS_DIRECTORY / "heldout-stories").glob("*.txt"))
    heldout_texts = {join_text(story) for path in paths for story in read_story_file(path)}
    assert len(heldout_texts) > 400
    assert heldout_texts.isdisjoint(map(join_text, load_labelled_stories()))


def test_fit_recovers_the_error_rate():
    """A quarter of the answers are wrong, so half of the weight is uniform over two options."""
    candidates = [Candidate(None, {"a": 1.0}, {}), Candidate(None, {"a": 0.5, "b": 0.5}, {"unexplained": 1.0})]
    examples = [Example(candidates, answer) for answer in "aaab" * 500]
    assert fit_coefficients(examples)["unexplained"] == pytest.approx(UNEXPLAINED_MARGIN, abs=0.05)
    assert load_coefficients().keys() == PRIOR_MEANS.keys()
