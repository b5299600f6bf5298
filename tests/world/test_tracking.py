import pytest

from tests.scenarios import build_scenario, solve_scenario
from tomdemo.records.base import find_top_options

MOVED = "put s, m, basket; leave s; put a, m, box"
DRIED = "state gate, wet; leave s; become gate, dry"
WHERE = "seeks s, m, basket | seeks s, m, box | wonders s, m"
EXPECTS = "expects a, s, m, basket | expects a, s, m, box"
INSIDE = "thinks s, sweets, tube | thinks s, pens, tube"
NESTED = "expects {0}, m, tub | expects {0}, m, bag | expects {0}, m, pot"
ROOMS = "container basket, kitchen; container box, kitchen; surface shelf, hall"
STANCE = "helps a, s | hinders a, s | ignores a, s"


def find_answers(*arguments):
    return find_top_options(solve_scenario(build_scenario(*arguments)).get_probabilities())


@pytest.mark.parametrize(
    ("events", "options", "conditions", "expected"),
    [
        (MOVED, WHERE, "enter s", "a"),
        (f"{MOVED}; saw s", WHERE, "", "b"),
        ("put a, m, box; ask s, a, m", WHERE, "", "c"),
        ("put a, m, box; saw s; ask s, a, m", WHERE, "", "b"),
        ("take a, m; ask s, a, m", "thinks s, m, a | wonders s, m", "", "a"),
        ("put s, m, basket; put a, m, box; ask s, a, m", WHERE, "", "a"),
        ("put s, m, basket; sightless s; put a, m, box", WHERE, "", "a"),
        ("put s, m, basket; sightless s; put a, m, box; tell a, everyone, m, box", WHERE, "", "b"),
        (f"{MOVED}; tell a, s, m, box; deaf s", WHERE, "", "a"),
        ("tell a, s, m, basket; tell c, s, m, box", WHERE, "", "b"),
        ("tell a, s, m, basket; tell c, s, m, box; trust s, a", WHERE, "", "a"),
        ("trust s, a; tell a, s, sweets, tube; tell c, s, pens, tube", INSIDE, "", "a"),
        ("label tube, sweets; hidden pens, tube; illiterate s", f"{INSIDE} | wonders s, sweets", "", "c"),
        ("label tube, sweets; hidden pens, tube; illiterate a", f"{INSIDE} | wonders s, sweets", "", "a"),
        ("label tube, sweets; see s, pens, tube", "seems pens, tube | seems sweets, tube", "", "b"),
        ("label tube, sweets; see s, pens, tube", "thought s, pens, tube | thought s, sweets, tube", "", "b"),
        (f"{MOVED}; saw s", "thought s, m, box | thought s, m, basket", "", "b"),
        ("enter s, hall; in m, basket; enter s, yard; enter a, hall; put a, m, box; in m, box", WHERE, "", "a"),
        ("want s, m; look s, basket", "not thinks s, m, box | not thinks s, m, basket | not thinks s, m, jar", "", "b"),
        ("see s, m, jar; pass s, m; go s, box", "not wants s, key | not wants s, m", "", "b"),
        (
            "put wen jun, m, basket; leave wen jun; put a, m, box",
            "seeks wenjun, m, basket | seeks wenjun, m, box",
            "",
            "a",
        ),
        (DRIED, "regards s, gate, wet | regards s, gate, dry", "", "a"),
        (f"{DRIED}; saw s", "acts s, gate, wet | acts s, gate, dry", "", "b"),
        (f"{DRIED}; put a, gate, shed", "stands gate, wet | stands gate, dry", "", "b"),
        (f"{MOVED}; tell a, s, m, box", WHERE, "", "b"),
        (f"{MOVED}; tell a, s, m, box; doubt s, a", WHERE, "", "a"),
        (f"{MOVED}; enter s; look s, basket", WHERE, "", "c"),
        (f"{MOVED}; clear box; enter s", WHERE, "", "b"),
        (f"{MOVED}; spied s; tell a, s, m, basket", WHERE, "", "b"),
        ("blind s; put a, m, box; watch s", WHERE, "", "c"),
        ("in m, basket; take a, m; put a, m, box; missed s", WHERE, "", "a"),
        ("enter s, hall; enter a, hall; in m, basket; enter s, yard; put a, m, box", WHERE, "", "a"),
        ("want s, m; look s, basket", WHERE, "", "b"),
        ("want s, m; hidden m, basket; pass s, basket; go s, box", WHERE, "", "b"),
        ("in m, basket; pass s, basket; go s, box", WHERE, "", "b"),
        ("tell a, s, m, box; in m, basket", WHERE, "", "b"),
        ("label tube, sweets; put a, pens, tube; want s, tube", INSIDE, "", "a"),
        ("label tube, sweets; put a, pens, tube; saw s", INSIDE, "", "b"),
        ("put s, m, basket; spy s; put a, m, box; missed s", WHERE, "", "b"),
        ("see a, pens, egg box; enter s", "thinks s, pens, egg box | thinks s, eggs, egg box", "", "b"),
        (f"{MOVED}; spied s; saw a", EXPECTS, "", "b"),
        ("hidden tea, tin; hidden jam, shelf; go s, shelf", "wants s, tea | wants s, jam", "", "b"),
        ("hidden pens, matchbox", "thinks s, pens, matchbox | thinks s, matches, matchbox", "", "b"),
        (f"{MOVED}; spied s", EXPECTS, "", "a"),
        (f"{MOVED}; saw s", EXPECTS, "", "b"),
        ("put s, car keys, box; put s, car, jar", "is car keys, box | is car keys, jar", "", "a"),
        (
            "put andrea, m, box; leave andrea; put andreas, m, jar",
            "seeks andrea, m, box | seeks andrea, m, jar",
            "",
            "a",
        ),
        (f"{ROOMS}; put s, m, basket; go s, shelf; put a, m, box", WHERE, "", "a"),
        (f"{ROOMS}; start s, hall; in m, basket", WHERE, "", "c"),
        ("put s, m, basket; take a, m; put a, pen, box; missed s", "knows s, m | not knows s, m", "", "a"),
        ("hidden pen, carton; enter s", "thinks s, car, carton | wonders s, car", "", "b"),
        ("put s, cap, box; put s, cape, jar", "thinks s, cap, box | thinks s, cap, jar", "", "a"),
        ("put s, knives, box; leave s; put a, knife, jar", "is knife, box | is knife, jar", "", "b"),
        ("in m, basket; pass s, basket; go s, box; watch bob", WHERE, "", "b"),
        ("in m, basket; go s, garden; leave s; put a, m, box", WHERE, "", "a"),
        ("in m, tub; leave a; put b, m, bag; leave b; put c, m, pot", NESTED.format("c, b, a"), "", "a"),
        ("in m, tub; leave a; put b, m, bag; leave b; put c, m, pot", NESTED.format("c, b, c, b"), "", "b"),
        ("in m, tub; spy a; put b, m, bag", NESTED.format("a, b, a"), "", "a"),
        ("in m, tub; spy a; put b, m, bag", NESTED.format("a, b, c"), "", "b"),
        (MOVED, "is m, basket | is m, box", "", "b"),
        (MOVED, "was m, basket | was m, box", "", "a"),
        (MOVED, "knows s, m | not knows s, m", "", "b"),
        ("label tube, sweets; hidden pens, tube; enter s", INSIDE, "", "a"),
        ("label tube, sweets; hidden pens, tube; enter s; look s, tube", INSIDE, "", "b"),
        ("see s, tea, tin; go s, shelf", "wants s, tea | wants s, jam", "", "b"),
        ("think s, tea, tin; think s, jam, shelf; go s, tin", "wants s, tea | wants s, jam", "", "a"),
        ("tell a, s, m, box; take s, m, box", STANCE, "informed a, box", "a"),
        ("tell a, s, m, box; look s, box; enter s, hall; take s, m", STANCE, "informed a, box", "b"),
        ("tell a, s, m, box; take s, m, box", STANCE, "informed a, box; least", "b"),
        ("tell a, s, m, box", "thinks a, cup, box | thinks a, m, box", "hinders a, s; least", "b"),
        (MOVED, "helps a, s; supposes a, s, m, basket | ignores a, s | hinders a, s; supposes a, s, m, box", "", "b"),
        (MOVED, "helps a, s; stays a, s, m | hinders a, s; stays a, s, m | ignores a, s", "", "b"),
        (MOVED, "helps a, s; stays a, s, m | helps a, s; supposes a, s, m, box | ignores a, s", "least", "a"),
    ],
)
def test_classic_task_has_the_expected_answer(events, options, conditions, expected):
    assert find_answers(events, options, conditions) == [expected]


@pytest.mark.parametrize(
    ("events", "options", "conditions", "expected"),
    [
        (f"{MOVED}; other", WHERE, "", "could matter"),
        ("put s, m, red box; put a, m, blue box", "is m, box | is m, jar", "", "could be the blue box"),
        (MOVED, "|", "other", "out of scope"),
        (f"{MOVED}; see s, m, jar", WHERE, "", "last in the box"),
        (MOVED, "seeks s, m, jar | seeks s, m, box", "", "Nothing in the events"),
    ],
)
def test_unanswerable_story_is_declined_with_a_reason(events, options, conditions, expected):
    plan = solve_scenario(build_scenario(events, options, conditions))
    assert (plan.get_probabilities(), plan.inferences) == ({}, {})
    assert expected in plan.declined[0]


@pytest.mark.parametrize(
    ("events", "options", "question", "expected"),
    [
        ("look s, basket", "thinks s, m, basket | thinks s, m, box", "Where did she think it was?", "a"),
        ("look s, basket", "thinks s, m, basket | thinks s, m, box", "Where does she think it is?", "b"),
        ("label tube, sweets; see s, pens, tube", INSIDE, "What did she think was inside before she opened it?", "a"),
        ("label tube, sweets; see s, pens, tube", INSIDE, "What did she think was inside?", "b"),
    ],
)
def test_question_selects_the_belief_before_or_after_looking(events, options, question, expected):
    assert find_answers(events, options, "", question) == [expected]


def test_distrust_takes_effect_at_its_own_step():
    plan = solve_scenario(build_scenario(f"{MOVED}; tell a, s, m, box; doubt s, a", WHERE))
    assert [find_top_options(plan.get_probabilities(step=step)) for step in (3, 4, 5)] == [["a"], ["b"], ["a"]]


@pytest.mark.parametrize(
    ("sentence", "is_flashback"),
    [
        ("A put it in the box yesterday.", True),
        ("A had moved it to the box.", True),
        ("A puts it in the box.", False),
        ("A hides the m that S had left out.", False),
        ("A hides the m she baked yesterday.", False),
        ("Yesterday A hid the m she baked.", True),
    ],
)
def test_placement_dated_before_a_search_is_neither_seen_nor_a_choice(sentence, is_flashback):
    scenario = build_scenario("want s, m; put a, m, box", STANCE)
    first, second, *rest = scenario.lines
    plan = solve_scenario(
        scenario.replace_lines([first, second.model_copy(update={"text": sentence}), *rest]), ignores_decline=True
    )
    assert ("s" not in plan.snapshots[-1].witnesses, not plan.problem.factors) == (is_flashback, is_flashback)
