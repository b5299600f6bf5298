"""The household grammar assigns items to places, and unifies their names."""

import pytest

from tests.helpers import (
    CONTENTS,
    parse_test_story,
)


def parse_contents(sentence):
    parsed = parse_test_story(contents=f"In the kitchen there is a table. {sentence}")
    assert not any(parsed_sentence.problem for parsed_sentence in parsed.sentences)
    return {place.label: [item.name for item in place.items] for place in parsed.episode.places if place.items}


@pytest.mark.parametrize(
    ("sentence", "expected"),
    [
        ("Inside the fridge are two wine glasses and a bag of rice.", {"fridge": ["wine glass", "rice"]}),
        ("The refrigerator holds rice, olive oil and a pie.", {"fridge": ["rice", "olive oil", "pie"]}),
        (
            "The fridge holds a pie, and a mug and a fork are on the table.",
            {"fridge": ["pie"], "table": ["mug", "fork"]},
        ),
        ("The fridge holds a pie and a bun, and a mug is on the table.", {"fridge": ["pie", "bun"], "table": ["mug"]}),
        (
            "The 2nd cabinet from the left has a mug, the third a fork.",
            {"second cabinet": ["mug"], "third cabinet": ["fork"]},
        ),
        (
            "The first through third cabinets each hold a mug.",
            {f"{ordinal} cabinet": ["mug"] for ordinal in ("first", "second", "third")},
        ),
        ("One of the tables holds a mug, while the other has a pie.", {"table": ["mug", "pie"]}),
        (
            "A mug is in the fridge, and a pie, with a bun, is in the stove.",
            {"fridge": ["mug"], "stove": ["pie", "bun"]},
        ),
        ("The stove and the fridge each hold a pie.", {"fridge": ["pie"], "stove": ["pie"]}),
        ("A pie is in the stove, and the fridge and the first cabinet are empty.", {"stove": ["pie"]}),
        ("The fridge holds a pie, as does the stove.", {"fridge": ["pie"], "stove": ["pie"]}),
        ("A pie is in the fridge, and another in the stove.", {"fridge": ["pie"], "stove": ["pie"]}),
        ("A pie and a bun are in the fridge and the stove, respectively.", {"fridge": ["pie"], "stove": ["bun"]}),
        ("The stove, on the other hand, holds a pie. A bun is also kept there.", {"stove": ["pie", "bun"]}),
        ("The first cabinet holds a mug, while the other two are empty.", {"first cabinet": ["mug"]}),
    ],
)
def test_contents_sentence_assigns_items_to_places(sentence, expected):
    assert parse_contents(sentence) == expected


def test_item_spellings_are_unified():
    parsed = parse_test_story(
        contents="In the kitchen, the fridge holds two dish bowls and a bottle of wine.",
        question="Which is likelier? (a) Mia wants a dishbowl. (b) Mia wants the wine bottle.",
    )
    assert [hypothesis.mind.goal for hypothesis in parsed.hypotheses] == ["dish bowl", "wine"]


def test_unique_place_kind_resolves_across_rooms():
    places = parse_test_story(contents="The fridge holds a pie.").episode.places
    assert [(place.room, place.holds("pie")) for place in places if place.kind == "fridge"] == [("kitchen", True)]


def test_single_letter_s_is_not_singularized():
    assert '"s"' in parse_test_story(contents=f"{CONTENTS} The wardrobe holds two s.").episode.model_dump_json()


@pytest.mark.parametrize(
    ("plural", "singular"),
    [("loaves", "loaf"), ("knives", "knife"), ("bread knives", "bread knife"), ("capes", "cape"), ("caps", "cap")],
)
@pytest.mark.parametrize("determiner", ["two", "some"])
def test_plural_item_matches_singular_option(determiner, plural, singular):
    parsed = parse_test_story(
        contents=f"{CONTENTS} The wardrobe holds {determiner} {plural}.",
        question=f"What is Mia looking for? (a) the {singular} (b) the pie",
    )
    wardrobe = next(place for place in parsed.episode.places if place.kind == "wardrobe")
    assert wardrobe.holds(parsed.hypotheses[0].mind.goal)
    assert parsed.warnings == ()


def test_items_with_common_stem_are_distinct():
    contents = parse_contents(
        "The stove holds two caps. The fridge holds two capes. A cap and a cape are on the table."
    )
    assert contents == {"stove": ["cap"], "fridge": ["cape"], "table": ["cap", "cape"]}
