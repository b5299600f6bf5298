"""The household grammar accounts for every word of a sentence, or does not match it."""

import pytest

from tests.helpers import CONTENTS, GOALS, PASSING_ACTIONS, build_story_text, parse_test_story
from tomdemo.parsing.household.story import Diagnostic, match_story, parse_story
from tomdemo.perception.selection import select_parser
from tomdemo.records.case import Case

START = "She walks to the kitchen."


def list_unmatched_sentences(text):
    return [text[slice(*sentence.span)] for sentence in parse_story(text).sentences if sentence.problem]


def list_actions(parsed):
    return [(step.action, step.finished) for step in parsed.episode.steps]


def list_contents(parsed):
    return [(place.room, place.label, [item.name for item in place.items]) for place in parsed.episode.places]


def add_heading(text):
    return text.replace("Mia is in the bedroom.", "Actions taken by Mia: Mia is in the bedroom.")


@pytest.mark.parametrize(
    "sentence",
    [
        "She dreads opening the stove.",
        "She should open the stove.",
        "She will open the stove.",
        "She has to open the stove.",
        "She is too tired to open the stove.",
        "She seldom opens the stove.",
        "She stops opening the stove.",
        "She skips checking the wardrobe.",
        "She plans to walk to the stove.",
        "She does not hesitate to open the stove.",
        "She finds the stove open.",
        "She stands close to the stove.",
        "Last week she opened the stove.",
        "The next day she opens the stove.",
        "She had opened the stove.",
        "She grabs the mug and moves it.",
        "She takes the mug out of her path.",
        "She lets Omar open the stove.",
        "She opens the stove for her aunt.",
        "Her neighbour opens the stove.",
        "A plumber opens the stove.",
        "He opens the stove.",
        "They opened the stove.",
        "She wants Omar to open the stove.",
        "She supposedly wants the pie.",
        "She opens the stove and takes the apple.",
        "She walks to the candle and opens the table.",
    ],
)
def test_unmatched_action_has_no_effect_and_selects_reader(sentence):
    text = build_story_text(actions=f"{START} {sentence}")
    parsed = parse_story(text)
    assert list_unmatched_sentences(text) == [sentence]
    assert parsed.episode == parse_test_story(actions=START).episode
    assert not any(parsed_sentence.goal for parsed_sentence in parsed.sentences)
    assert len(parsed.warnings) == 1
    assert select_parser(Case(question=text)).parser == "reader"


@pytest.mark.parametrize(
    "sentence",
    [
        "The wardrobe once held a scarf.",
        "A scarf was in the wardrobe.",
        "A scarf is moved into the wardrobe.",
        "A scarf vanished in the wardrobe.",
        "The wardrobe can hold a scarf.",
        "The wardrobe is out of socks.",
        "The wardrobe has room for a scarf.",
        "The wardrobe holds all but the scarf.",
        "The wardrobe holds no socks.",
        "The wardrobe holds a hat in place of a scarf.",
        "The wardrobe holds a missing scarf.",
        "A scarf is beside the wardrobe.",
        "The closet and the trunk hold a hat, a belt and a scarf, respectively.",
    ],
)
def test_unmatched_description_adds_no_contents(sentence):
    text = build_story_text(contents=f"{CONTENTS} {sentence}")
    assert list_unmatched_sentences(text) == [sentence]
    assert list_contents(parse_story(text)) == list_contents(parse_test_story())


def test_unmatched_description_still_sets_current_room():
    parsed = parse_test_story(contents=f"{CONTENTS} The garage is gloomy. A box holds a hammer.")
    assert ("garage", "box", ["hammer"]) in list_contents(parsed)


def test_description_entirely_in_past_tense_matches():
    text = f"The kitchen had a stove. A pie was in the stove. Mia was in the kitchen. She opened the stove. {GOALS}"
    assert list_unmatched_sentences(text) == []


def test_pronoun_after_second_person_is_unmatched_until_agent_is_named():
    text = build_story_text(actions=f"{START} Her niece enters the kitchen. She opens the stove. Mia opens the fridge.")
    assert list_unmatched_sentences(text) == ["Her niece enters the kitchen.", "She opens the stove."]


@pytest.mark.parametrize(
    ("sentence", "canonical_sentence"),
    [
        ("She has a look in the fridge.", "She opens the fridge."),
        ("She takes a quick peek inside the fridge.", "She opens the fridge."),
        ("She rummages through the fridge.", "She opens the fridge."),
        ("She searches the fridge.", "She opens the fridge."),
        ("She pulls open the fridge.", "She opens the fridge."),
        ("She heads over to the stove.", "She walks to the stove."),
        ("She goes straight to the stove.", "She walks to the stove."),
        ("She slowly makes her way back to the stove.", "She walks to the stove."),
        ("She walks past the fridge to the stove.", "She walks to the stove."),
        ("She leaves the kitchen and goes into the bedroom.", "She walks to the bedroom."),
        ("She goes to the stove and without hesitation opens it.", "She opens the stove."),
        ("She opens the stove and closes it behind her.", "She opens and closes the stove."),
        ("She opens the stove and closes the door.", "She opens and closes the stove."),
        ("She opens the stove and shuts it without taking anything.", "She opens and closes the stove."),
        ("She opens the stove, sees a pie and takes it out.", "She takes the pie from the stove."),
        ("She picks the mug up.", "She takes the mug."),
        ("She goes to the stove, seemingly about to open it.", "She is about to open the stove."),
        ("She goes to the stove and is getting ready to open it.", "She is about to open the stove."),
        ("She goes to the stove but hasn't opened it yet.", "She walks to the stove."),
    ],
)
def test_action_paraphrase_matches_without_warning(sentence, canonical_sentence):
    parsed = parse_test_story(actions=f"{START} {sentence}")
    assert parsed.warnings == ()
    assert list_actions(parsed) == list_actions(parse_test_story(actions=f"{START} {canonical_sentence}"))


@pytest.mark.parametrize(
    "sentence",
    [
        "There's soap in the wardrobe.",
        "There is some soap in the wardrobe.",
        "The wardrobe has soap in it.",
        "In the wardrobe, you'll find a bar of soap.",
        "A bar of soap is neatly tucked away in the wardrobe.",
        "The wardrobe is empty except for some soap.",
    ],
)
def test_description_paraphrase_matches_without_warning(sentence):
    parsed = parse_test_story(contents=f"{CONTENTS} {sentence}")
    assert parsed.warnings == ()
    assert ("bedroom", "wardrobe", ["soap"]) in list_contents(parsed)


@pytest.mark.parametrize(
    "question",
    [
        "Which goal is implausible? (a) the apple (b) the pie",
        "What does Mia want to discard? (a) the apple (b) the pie",
        "What does Mia's uncle want? (a) the apple (b) the pie",
        "What did Mia want last week? (a) the apple (b) the pie",
        "If Mia pretends she wants the pie, where does she think it is? (a) the stove (b) the fridge",
        "What is Mia looking for? (a) the apple (b) neither",
        "What is Mia looking for? (a) the apple (b) something else",
        "What is Mia looking for? (a) the apple (b) the pie and the mug",
        "What is Mia looking for? (a) the apple (b) not the pie",
        "What is Mia looking for? (a) the apple (b) the stove",
        "What is Mia looking for? (a) the apple (b) a cherry pie",
        "Which? (a) Mia wants the apple. (b) Mia wants the pie and the mug.",
        "Which? (a) Mia wants the apple. (b) Mia rarely wants the pie.",
        "Which? (a) Mia wants the apple. (b) He wants the pie.",
        "Which? (a) Mia wants the apple. (b) Mia used to think the pie is in the stove.",
        "Which? (a) Mia wants the apple. (b) Mia thinks Omar thinks the pie is in the stove.",
        "Which? (a) Mia wants the apple. (b) Mia thinks the pie is in the stove or nowhere.",
        "Where does Mia think the pie is? (a) in the fridge (b) behind the stove",
    ],
)
def test_question_or_option_with_unknown_word_yields_diagnostic(question):
    assert isinstance(match_story(build_story_text(question=question)), Diagnostic)


def test_item_name_without_modifier_resolves_to_unique_item():
    parsed = parse_test_story(
        contents=CONTENTS.replace("a pie", "a cherry pie"),
        actions=f"She wants the pie. {PASSING_ACTIONS} She takes the pie.",
    )
    assert parsed.warnings == ()
    assert parsed.hypotheses[1].mind.goal == parsed.episode.steps[-1].action.item == "cherry pie"
    assert [sentence.goal for sentence in parsed.sentences if sentence.goal] == ["cherry pie"]


def test_item_name_that_matches_several_items_yields_diagnostic():
    diagnostic = match_story(build_story_text(contents=CONTENTS.replace("a pie", "a cherry pie and a pork pie")))
    assert "cherry pie, pork pie" in diagnostic.message


@pytest.mark.parametrize(
    ("known_word", "unknown_word"), [("walks", "sashays"), ("holds", "cocoons"), ("more", "objectively")]
)
def test_headed_story_ignores_unknown_word_with_warning(known_word, unknown_word):
    text = add_heading(
        build_story_text(question="Which is more likely? (a) Mia wants the apple. (b) Mia wants the pie.")
    )
    parsed = parse_story(text.replace(known_word, unknown_word))
    assert not any(sentence.problem for sentence in parsed.sentences)
    assert list_actions(parsed) == list_actions(parse_story(text))
    assert list_contents(parsed) == list_contents(parse_story(text))
    assert parsed.warnings
    assert all(f'"{unknown_word}"' in warning for warning in parsed.warnings)


@pytest.mark.parametrize(
    "sentence",
    [
        "She could open the stove.",
        "She forgot to open the stove.",
        "She never bothers to open the stove.",
        "Perhaps she sashays to the stove.",
        "He opens the stove.",
    ],
)
def test_headed_story_rejects_negated_or_hedged_sentence(sentence):
    text = add_heading(build_story_text(actions=f"{START} {sentence}"))
    assert list_unmatched_sentences(text) == [sentence]
    assert len(parse_story(text).episode.steps) == 1
