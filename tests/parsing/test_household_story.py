"""Properties of a whole household story's parse."""

from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.helpers import (
    BELIEFS,
    build_story_text,
    draw_simulated_search,
)
from tests.scenarios import solve_household
from tomdemo.errors import RefusalError
from tomdemo.parsing.household.story import parse_story


def test_entity_spans_match_source_text():
    text = build_story_text()
    parsed = parse_story(text)
    fridge = next(place for place in parsed.episode.places if place.kind == "fridge")
    assert [text[slice(*entity.span)] for entity in (parsed.episode.rooms[0], fridge, fridge.items[0])] == [
        "a kitchen", "a fridge", "an apple",
    ]  # fmt: skip
    assert [text[slice(*step.span)] for step in parsed.episode.steps] == [
        "the kitchen", "the fridge", "opens the fridge", "closes", "the stove",
    ]  # fmt: skip
    assert text[slice(*parsed.hypotheses[1].span)] == "the pie"


@pytest.mark.parametrize(
    "reformat",
    [
        str.upper,
        str.lower,
        lambda text: text.replace(" ", "\xa0"),
        lambda text: text.replace("\n", "\r\n\r\n"),
        lambda text: text.replace(". ", ".\n- "),
        lambda text: text.replace("\n", "\\n"),
        lambda text: text.replace(" the ", "\nthe "),
        lambda text: text.replace("(a)", "\nA.").replace("(b)", "\nB."),
        lambda text: f"# Kitchen study\n{text} Please respond with either a or b.",
    ],
)
def test_parse_is_invariant_to_formatting(reformat):
    def summarize_parse(parsed):
        return (
            [step.action for step in parsed.episode.steps],
            [hypothesis.mind for hypothesis in parsed.hypotheses],
            parsed.warnings,
        )

    text = build_story_text(question=BELIEFS)
    assert summarize_parse(parse_story(reformat(text))) == summarize_parse(parse_story(text))


@given(draw_simulated_search())
def test_simulated_episode_round_trips(case):
    episode, mental_states, text = case
    parsed = parse_story(text)

    def summarize_layout(episode):
        return [
            (place.room, place.label, place.container, [item.name for item in place.items]) for place in episode.places
        ], episode.start

    assert not any(sentence.problem for sentence in parsed.sentences)
    assert summarize_layout(parsed.episode) == summarize_layout(episode)
    assert [step.action for step in parsed.episode.steps] == [step.action for step in episode.steps]
    assert [hypothesis.mind for hypothesis in parsed.hypotheses] == mental_states


@given(
    st.lists(
        st.sampled_from([*build_story_text(question=BELIEFS).split(), "takes", "each", "after", "same"]), max_size=40
    )
)
def test_random_words_are_refused_or_yield_normalised_posterior(words):
    with suppress(RefusalError):
        plan = solve_household(build_story_text(actions=" ".join(words) + "."))
        assert sum(plan.get_probabilities().values()) == pytest.approx(1)
