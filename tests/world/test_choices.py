"""Which later events revise the factor of an earlier choice."""

import pytest

from tests.scenarios import RATIONAL, build_scenario
from tomdemo.world.choices import ChoiceModel
from tomdemo.world.compiler import compile_scenario

STANCE_OPTIONS = "helps ada, bo | hinders ada, bo"


def list_final_factors(events):
    return compile_scenario(build_scenario(events, STANCE_OPTIONS), RATIONAL).problem.segments[-1].factors


@pytest.mark.parametrize(
    ("events", "expected_steps"),
    [
        ("want bo, key; take ada, key", [2]),
        ("want bo, key; take ada, key; put ada, key, box", [3]),
        ("want bo, key; take ada, key; put ada, key, box; take ada, key", [3, 4]),
        ("want bo, key; put ada, key, box; tell ada, bo, key, box", [3]),
        ("put ada, key, box; want bo, key", []),
        ("put ada, key, box; aim bo, key, jar", [1]),
    ],
)
def test_later_events_add_and_remove_factors(events, expected_steps):
    assert [factor.step for factor in list_final_factors(events)] == expected_steps


def test_move_is_scored_against_last_aim():
    (factor,) = list_final_factors("aim bo, key, jar; put ada, key, box; aim bo, key, shelf; aim bo, key, jar")
    assert "Thinks they want it in: jar" in factor.prompts[0]


def test_repeated_moves_are_each_modelled_once(monkeypatch):
    updated_indices = []
    update_factor = ChoiceModel._update_factor

    def record_update(model, index):
        updated_indices.append(index)
        update_factor(model, index)

    monkeypatch.setattr(ChoiceModel, "_update_factor", record_update)
    factors = list_final_factors("want bo, key" + "; put ada, key, box; put ada, key, jar" * 10)
    assert len(factors) == 20
    assert updated_indices == list(range(1, 21))
