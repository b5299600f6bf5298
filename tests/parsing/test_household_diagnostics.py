"""The household grammar names the cause and the span of what it refuses."""

import pytest

from tests.helpers import (
    BELIEFS,
    GOALS,
    PASSING_ACTIONS,
    build_story_text,
)
from tomdemo.errors import LimitError, RefusalError
from tomdemo.parsing.household.story import Diagnostic, match_story, parse_story


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (" \n", "no text"),
        ("Dear all, the minutes are attached.", "No options"),
        (GOALS, "no story"),
        (build_story_text(actions=""), "has no action"),
        (build_story_text(question="What is Mia NOT looking for? (a) the apple (b) the pie"), "NOT"),
        (build_story_text(question="Which is least false? (a) Mia wants a pie. (b) Mia wants a mug."), "least"),
        (build_story_text(question="Which? (a) Mia wants a pie. (b) Mia is sad."), "neither a goal nor a belief"),
        (build_story_text(question="Which? (a) Mia wants a pie. (b) Omar wants a mug."), "Omar"),
        (build_story_text(question="Which? (a) Mia wants a pie. (b) Mia needs the pie."), "equivalent"),
        (build_story_text(question=f"{GOALS} (d) the mug"), "out of order"),
        (build_story_text(question=BELIEFS.replace("stove", "freezer")), "no such freezer"),
        (build_story_text(actions="She opens and closes the wardrobe. " * 501), "1,000 steps"),
        ("a" * 200_001, "limit is 200,000"),
    ],
    ids=lambda value: value[-20:],
)
def test_refusal_message_states_cause(text, cause):
    with pytest.raises(RefusalError, match=cause):
        parse_story(text)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (build_story_text(actions="She sings."), "She sings."),
        (build_story_text().replace("Mia is in the bedroom. She", "Mia"), PASSING_ACTIONS.replace("She", "Mia")),
        (build_story_text(contents=f"A {'x' * 2000}."), f"A {'x' * 2000}."),
        (build_story_text(question="What is Tom looking for? (a) the apple (b) the pie"), "What is Tom looking for?"),
        (build_story_text(question="What is Mia not after? (a) the apple (b) the pie"), "What is Mia not after?"),
        (build_story_text(question="Is Mia hungry?"), "Is Mia hungry?"),
        (build_story_text(question="Which? (a) Mia wants a pie. (b) Mia is sad."), "Mia is sad."),
        (build_story_text(question="Which? (a) Mia wants a pie. (b) Mia needs the pie."), "Mia needs the pie."),
        (
            build_story_text(question=BELIEFS.replace("not in the stove", "in the freezer")),
            "Mia thinks the pie is in the freezer.",
        ),
        (build_story_text(question=f"{GOALS} (d) the mug"), "(d) the mug"),
        (build_story_text(question="Which? (a) (b) the pie"), "(a)"),
    ],
    ids=lambda value: value[-20:],
)
def test_diagnostic_span_covers_invalid_sentence_or_option(text, expected):
    assert text[slice(*match_story(text).span)] == expected


@pytest.mark.parametrize("text", [" ", GOALS, build_story_text(actions="")])
def test_diagnostic_about_whole_text_has_no_span(text):
    diagnostic = match_story(text)
    assert isinstance(diagnostic, Diagnostic)
    assert diagnostic.span is None


def test_match_story_propagates_limit_error():
    with pytest.raises(LimitError, match="1,000 steps"):
        match_story(build_story_text(actions="She opens and closes the wardrobe. " * 501))
