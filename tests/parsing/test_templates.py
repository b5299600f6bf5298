import json
from random import Random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.helpers import SALLY_STORY
from tests.scenarios import solve_scenario
from tomdemo.datasets.cases import read_cases
from tomdemo.parsing.options import format_lettered_options
from tomdemo.parsing.sentences import split_lines
from tomdemo.parsing.templates import match_templates
from tomdemo.records.statements import MAX_BELIEF_ORDER
from tomdemo.simulation.scenes import format_scene, simulate_scene

TOMI = """1 Hana entered the pantry.\n2 Amy entered the pantry.\n3 The corn is in the drawer.
4 The drawer is in the pantry.\n5 Amy hates the grapes.\n6 Hana exited the pantry.\n7 Amy moved the corn to the pantry.
8 The pantry is in the pantry."""


def format_scene_case(scene):
    texts = format_scene(scene, "_")
    option_count = sum(line.role == "option" for line in scene)
    return format_lettered_options("\n".join(texts[:-option_count]), texts[-option_count:])


@given(st.integers(), st.sampled_from([str, str.upper, str.lower, lambda text: text.replace("\n", "\r\n")]))
def test_simulated_scene_round_trips(seed, reformat):
    scene = simulate_scene(Random(seed), Random(seed).randint(1, 40))
    scenario = match_templates(split_lines(reformat(format_scene_case(scene))))
    assert [line.statements for line in scenario.lines] == [line.statements for line in scene]


@pytest.mark.parametrize("sentence", ["Anne moved the marble to the box secretly.", "She left.", "Nobody left."])
def test_ambiguous_sentence_matches_no_template(sentence):
    assert match_templates(split_lines(f"{sentence} {SALLY_STORY}")) is None


def test_tomi_formats_yield_equal_cases_with_tomi_rules(lab, tmp_path):
    story = f"{TOMI}\n9 Hana entered the pantry."
    question = "Where will Hana look for the corn?"
    (tmp_path / "a.txt").write_text(f"{story}\n10 {question}\tpantry\t1\n{TOMI}\n9 {question}\tdrawer\t1\n")
    row = {"story": story, "question": question, "answer": "pantry", "containers": ["drawer", "pantry"]}
    (tmp_path / "a.jsonl").write_text(json.dumps(row))
    assert read_cases(tmp_path / "a.txt")[0] == read_cases(tmp_path / "a.jsonl")[0]
    assert lab.evaluate(tmp_path / "a.txt").result.summaries["w2s"].overall.right == 2
    first_release_story = "".join(line for line in story.splitlines(True) if line[0] not in "48").replace(
        "to the pantry", "to the tub"
    )
    (tmp_path / "b.txt").write_text(f"{first_release_story}\n8 {question}\ttub\t1\n")
    assert lab.evaluate(tmp_path / "b.txt").result.summaries["w2s"].overall.right == 1
    assert "ToMi's form" in lab.ask(read_cases(tmp_path / "a.jsonl")[0][1]).warnings[0]


def test_muma_description_is_decoded_from_bytes_repr(tmp_path):
    episode = {
        "description": repr('Zoë left.\n\nBo said, "It\'s in."'.encode()),
        "questions": {"1": "Which is LEAST likely?\nA) one\nB) two"},
        "answers": {"1": "B) two"},
        "labels": {"1": "belief"},
    }
    (tmp_path / "q.json").write_text(json.dumps({"7": episode, "8": {"questions": 3}}))
    (_, case), (_, error) = read_cases(tmp_path / "q.json")
    assert (case.id, case.letter, case.task, case.group) == ("7-1", "b", "belief", "7")
    assert case.question.startswith('Zoë left.\n\nBo said, "It\'s in."\n\nWhich')
    assert "Episode 8" in str(error)


def format_belief_chain(order):
    """Return the names of `order` believers, and the phrase "P0 thinks P1 thinks ..." for them."""
    names = [f"p{index}" for index in range(order)]
    return names, " ".join(f"{name.title()} thinks" for name in names)


@pytest.mark.parametrize("order", [2, 3, 4, MAX_BELIEF_ORDER])
@pytest.mark.parametrize("verb", ["thinks", "thinks that"])
@pytest.mark.parametrize(
    "query",
    [
        "Where does {chain} the key is? (a) the box (b) in the bag",
        "Which is most likely? (a) {chain} the key is in the box (b) {chain} the key is in the bag",
    ],
)
def test_nested_belief_lists_believers_in_order(order, verb, query):
    names, chain = format_belief_chain(order)
    query = query.format(chain=chain.replace("thinks", verb)).replace("does P0 thinks", "does P0 think")
    scenario = match_templates(split_lines(f"The key is in the box. {query}"))
    assert [[(claim.verb, claim.args) for claim in line.statements] for line in scenario.option_lines] == [
        [("expects", (*names, "key", container))] for container in ("box", "bag")
    ]


def test_nested_belief_question_without_options_yields_open_claim():
    scenario = match_templates(
        split_lines("The key is in the box. Where does Al think Bo thinks Cy thinks the key is?")
    )
    assert list(map(str, scenario.question.statements)) == ["expects al, bo, cy, key, ?"]


@pytest.mark.parametrize("chain", [format_belief_chain(MAX_BELIEF_ORDER + 1)[1], "Al think she thinks Cy thinks"])
def test_nested_belief_above_max_order_or_with_pronoun_matches_no_template(chain):
    assert match_templates(split_lines(f"The key is in the box. Where does {chain} the key is?")) is None


@pytest.mark.parametrize(
    ("chain", "expected"),
    [
        ("Al think Bo thinks Cy thinks", "a"),
        ("Al think Bo thinks Di thinks", "b"),
        ("Al think Di thinks Al thinks", "c"),
        ("Di think Al thinks Cy thinks Bo thinks", "a"),
    ],
)
def test_nested_belief_is_last_location_observed_by_all_believers(lab, chain, expected):
    run = lab.ask(
        "Al arrived. Bo arrived. Cy arrived. Di arrived. Al moved the key to the box. Cy left. "
        "Al moved the key to the bag. Bo left. Al moved the key to the jar. "
        f"Where does {chain} the key is? (a) the box (b) the bag (c) the jar"
    )
    probabilities = run.result.get_probabilities()
    assert run.result.scenario.parser == "template"
    assert max(probabilities, key=probabilities.get) == expected


def test_group_enters_together_and_idle_sentences_have_no_events():
    text = (
        "Al, Bo and Cy entered the den. The fig is in the tin. Al stayed in the den for 2 minutes. Al exited the den. "
        "Cy lost her hat. Bo moved the fig to the pot. Where does Cy think Al thinks the fig is? (a) pot (b) tin"
    )
    scenario = match_templates(split_lines(text))
    assert [len(line.statements) for line in scenario.story] == [3, 1, 0, 1, 0, 1]
    assert solve_scenario(scenario).get_probabilities()["b"] > 0.99
