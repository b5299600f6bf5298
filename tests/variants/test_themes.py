from contextlib import suppress
from random import Random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.helpers import build_story_text, draw_simulated_search
from tests.scenarios import parse_household, solve_scenario
from tomdemo.errors import RefusalError
from tomdemo.parsing.formatting import format_scenario
from tomdemo.parsing.household.mentions import get_item_key, tokenize
from tomdemo.simulation.renaming import generate_unfamiliar_setting
from tomdemo.variants.themes import retell_scenario
from tomdemo.vocabulary import SETTINGS, THEMES


def list_nouns(setting):
    return [*setting.rooms, *setting.containers, *setting.surfaces, *setting.items]


def test_themes_are_one_to_one_and_unseen_in_training():
    themed = [noun for theme in THEMES.values() for noun in list_nouns(theme)]
    assert len(set(themed)) == len(themed)
    assert not set(themed) & {noun for setting in SETTINGS.values() for noun in list_nouns(setting)}
    assert not set(themed) & {
        noun for seed in range(200) for noun in list_nouns(generate_unfamiliar_setting(Random(seed)))
    }


@pytest.mark.parametrize("setting", [*SETTINGS.values(), *THEMES.values()], ids=[*SETTINGS, *THEMES])
def test_tokenizer_classifies_every_vocabulary_noun(setting):
    kinds = {"room": setting.rooms, "place": setting.containers + setting.surfaces, "item": setting.items}
    for kind, names in kinds.items():
        for name in names:
            assert [(t.type, t.name) for t in tokenize(f"the {name}", (0, len(name) + 4))] == [(kind, name)]
    assert len(set(map(get_item_key, setting.items))) == len(setting.items)


@given(draw_simulated_search(), st.sampled_from(list(THEMES)))
def test_retelling_changes_only_the_nouns(case, theme):
    original = parse_household(case[2])
    retold = None
    with suppress(RefusalError):  # There may be more kinds of place than the theme has names for.
        retold = retell_scenario(original, theme)
    if retold:
        expected = pytest.approx(solve_scenario(original).get_probabilities())
        plan = solve_scenario(retold)
        assert (plan.floor_plan.episode.start in THEMES[theme].rooms, plan.get_probabilities()) == (True, expected)
        assert solve_scenario(parse_household(format_scenario(retold))).get_probabilities() == expected


def test_unknown_theme_is_refused():
    with pytest.raises(RefusalError, match="egypt"):
        retell_scenario(parse_household(build_story_text()), "atlantis")
