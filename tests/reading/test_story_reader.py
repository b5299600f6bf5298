import json
import math

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.helpers import ScriptedModels
from tests.scenarios import build_scenario, draw_random_case, solve_scenario
from tomdemo.cli.answers import print_json
from tomdemo.errors import RefusalError
from tomdemo.parsing.notation import parse_statements
from tomdemo.parsing.sentences import split_lines
from tomdemo.reading.state_questions import is_about_places, match_state_question
from tomdemo.reading.story_reader import StoryReader
from tomdemo.records.base import ModelInfo
from tomdemo.records.change import Change
from tomdemo.records.plan import PlannerSettings
from tomdemo.records.scenario import Scenario
from tomdemo.views.explanations import explain_answer

STORY = (
    "Ira pops the torch into the crate. Off she goes. Jon shifts it from the crate to the sack. "
    "Where will Ira hunt for it? (a) the crate (b) the sack"
)
UNSEEN = [
    "put ira, torch, crate",
    "leave ira",
    "put jon, torch, sack",
    "",
    "seeks ira, torch, crate",
    "seeks ira, torch, sack",
]
SEEN = [*UNSEEN[:2], "put jon, torch, sack; saw ira", *UNSEEN[3:]]
SWAPPED = [*UNSEEN[:2], "put jon, torch, crate", "", "is torch, crate", "is torch, sack"]
GARBLED = [*UNSEEN[:4], "", ""]
STATE_STORY = (
    "Pia runs a pottery. The glaze is runny. A draught makes the glaze set hard. {} "
    "What will Pia do? (a) Dip a jug (b) Mix more glaze"
)
CHECKER_INFO = ModelInfo(role="checker", name="scripted/checker", revision="0", device="cpu", dtype="float64")


def script_models(lab, parses, select_label=None):
    """`select_label` returns the index of the checker's reply to a prompt's text, or None for no preference."""

    def parse_lines(lines, choice, progress):
        return [
            Scenario(
                lines=tuple(
                    line.model_copy(update={"statements": parse_statements(text, line.role), "confidence": 0.99})
                    for line, text in zip(lines, parse, strict=True)
                )
            )
            for parse in parses
        ]

    def score_prompt(prompt):
        selected = select_label and select_label(prompt.text)
        weights = [200 if index == selected else 1 for index in range(len(prompt.labels))]
        return [math.log(weight / sum(weights)) for weight in weights]

    lab.models.parse_lines = parse_lines
    lab.models.score_prompts = lambda prompts, progress: (list(map(score_prompt, prompts)), CHECKER_INFO)


def test_unanimous_parses_that_the_checker_confirms_are_confident(lab):
    script_models(lab, [UNSEEN] * 12, lambda text: 1 if "see or learn that Jon" in text else 0)
    run = lab.ask(STORY)
    assert 0.9 < run.probabilities["a"] < math.exp(run.plan.inference.reading_log_posterior[-1][0])
    assert run.plan.clarification is None
    assert run.plan.scenario.uncertainty.checker == CHECKER_INFO


def test_checker_that_disagrees_lowers_the_probability(lab):
    script_models(lab, [UNSEEN] * 12, lambda text: 1 if "see or learn that Jon" in text else 0)
    confirmed = lab.ask(STORY)
    script_models(lab, [UNSEEN] * 12, lambda text: 0)
    assert lab.ask(STORY).probabilities["a"] < confirmed.probabilities["a"] - 0.02


def test_checker_alone_overturns_the_parses_without_confidence(lab):
    script_models(lab, [UNSEEN] * 12, lambda text: int("see or learn" not in text and "yes or no" in text))
    run = lab.ask(STORY)
    assert max(run.probabilities.values()) < 0.9
    assert run.plan.clarification


def test_source_taken_for_destination_is_checked(lab):
    script_models(lab, [SWAPPED] * 12, lambda text: 1 if "B. Jon moved the torch to the sack" in text else 0)
    checks = lab.ask(STORY).plan.scenario.uncertainty.checks
    assert any(check.probabilities.get("Jon moved the torch to the sack", 0) > 0.9 for check in checks)


@pytest.mark.parametrize(("answer_text", "expected"), [("Yes", "b"), ("No", "a")])
def test_split_parses_ask_the_deciding_question(lab, capsys, answer_text, expected):
    script_models(lab, [UNSEEN] * 5 + [SEEN] * 7)
    run = lab.ask(STORY)
    assert max(run.probabilities.values()) < 0.7
    assert explain_answer(run.plan).startswith("If the story was read right: ")
    print_json("case", run)
    assert json.loads(capsys.readouterr().out)["clarification"] == {
        "question": "Did Ira see or learn that Jon moved the torch to the sack?",
        "sentence": "Jon shifts it from the crate to the sack.",
        "answers": ["Yes", "No"],
    }
    clarified = lab.clarify(lab.runs.load(run.id), ["Yes", "No"].index(answer_text))
    assert (clarified.parent, clarified.answer) == (run.id, expected)
    assert clarified.probabilities[expected] > 0.8
    assert clarified.plan.clarification != run.plan.clarification
    with pytest.raises(RefusalError, match="ranges from 0 to 1"):
        lab.clarify(run, 2)


def test_other_readings_enter_at_their_own_sentence(lab):
    script_models(lab, [UNSEEN] * 5 + [SEEN] * 7)
    plan = lab.ask(STORY).plan
    assert plan.get_probabilities(step=0)["a"] == pytest.approx(0.5)
    assert plan.get_probabilities(step=2)["a"] > 0.85


def test_mixture_follows_new_priors_and_survives_a_what_if_but_not_an_edit(lab):
    script_models(lab, [UNSEEN] * 5 + [SEEN] * 7)
    run = lab.ask(STORY)
    assert lab.revise(run, PlannerSettings(priors=(1, 3))).plan.get_probabilities(step=0)["a"] == pytest.approx(0.25)
    assert max(lab.what_if(run, Change(drop=2)).probabilities.values()) < 0.9
    assert lab.reread(run, {2: "put jon, torch, sack"}).probabilities["a"] > 0.99


def test_other_question_keeps_the_other_readings(lab):
    script_models(lab, [UNSEEN] * 5 + [SEEN] * 7)
    run = lab.ask(STORY)
    assert lab.ask_all_places(run).probabilities == pytest.approx(run.probabilities, abs=0.03)


def test_answer_overrides_a_notice_in_a_later_sentence(lab):
    story = STORY.replace("Where", "Time passes. Where")
    script_models(lab, [[*SEEN[:3], "", *SEEN[3:]]] * 5 + [[*UNSEEN[:3], "missed ira", *UNSEEN[3:]]] * 7)
    run = lab.ask(story)
    assert "Did Ira see" in run.plan.clarification.question
    assert lab.clarify(run, 0).probabilities["b"] > 0.8


def test_checker_that_confirms_someone_saw_it_leaves_it_secret(lab):
    nested = ["", "expects jon, ira, torch, crate", "expects jon, ira, torch, sack"]
    parse = [*UNSEEN[:2], "put jon, torch, sack; spied ira", *nested]
    script_models(lab, [parse] * 12)
    unchecked_probability = lab.ask(STORY).probabilities["a"]
    script_models(lab, [parse] * 12, lambda text: 0 if "see or learn that Jon" in text else None)
    assert lab.ask(STORY).probabilities["a"] >= unchecked_probability


def test_garbled_majority_gives_the_answer_of_the_rest_with_less_confidence(lab):
    script_models(lab, [GARBLED] * 10 + [UNSEEN] * 2)
    assert 0.5 < lab.ask(STORY).probabilities["a"] < 0.9


def test_question_out_of_scope_is_declined(lab):
    script_models(lab, [[*UNSEEN[:3], "other", "", ""]] * 10 + [UNSEEN] * 2)
    assert "out of scope" in lab.ask(STORY).declined[0]


@pytest.mark.parametrize(("ending", "expected"), [("Pia notices.", "b"), ("Pia does not notice.", "a")])
def test_action_follows_awareness_of_a_change(lab, ending, expected):
    def select_label(text):
        if "happen to an object" in text:
            return int("draught" not in text)
        return int("draught" in text) if "What will" in text else int("does not" in text)

    script_models(lab, [], select_label)
    run = lab.ask(STATE_STORY.format(ending))
    assert (run.answer, run.plan.scenario.parser) == (expected, "states")
    assert run.plan.problem.steps[1].label == "The glaze became different"


def test_option_for_the_earlier_state_is_asked_when_it_decides_the_answer(lab):
    def select_label(text):
        if "What will" in text:
            return 1 if "draught" in text else None
        return int("draught" not in text) if "happen to an object" in text else 1

    script_models(lab, [], select_label)
    run = lab.ask(f"{STATE_STORY.format('Pia does not notice.')} (c) Dip a bowl")
    clarification = run.plan.clarification
    assert clarification.question == "If nothing had changed, which option would be right?"
    assert [answer.text for answer in clarification.answers] == ["Dip a jug", "Mix more glaze", "Dip a bowl"]
    assert lab.clarify(run, 2).probabilities["c"] > 0.9
    with pytest.raises(RefusalError, match="about a state"):
        lab.ask_all_places(run)


@pytest.mark.parametrize(
    ("question", "expected"),
    [
        ("Does Pia believe the glaze is in good condition or hard? (a) fine (b) hard", ("regards", "Pia", False)),
        ("What will the old potter do? (a) dip it (b) wait", ("acts", "the old potter", False)),
        ("Is the glaze hard now? (a) yes (b) no", ("stands", "", False)),
        ("Where does Pia think it is? (a) the kiln (b) the shelf", None),
        ("What does Pia think the tub contains? (a) clay (b) sand", ("regards", "Pia", True)),
        ("What does Pia think Al believes? (a) runny (b) hard", None),
        ("What do you think Émile will decide to do? (a) dip it (b) wait", ("acts", "Émile", False)),
        ("What won't Pia do? (a) dip it (b) wait", None),
        ("How many jugs are there now? (a) five (b) six", None),
        ("Assuming that Pia knows it, which is likelier? (a) She fibs (b) She is sincere", None),
        ("What does Pia believe? (a) Al is helping her (b) Al is hindering her", None),
        ("How will Pia feel? (a) glad (b) cross", None),
        ("What does Pia need? (a) clay (b) sand", None),
    ],
)
def test_question_selects_the_route(question, expected):
    lines = split_lines(f"The glaze sets. {question}")
    match = match_state_question(lines)
    assert (match and (*match, is_about_places(lines))) == expected


@given(draw_random_case(), st.integers(0, 13))
def test_mixture_is_a_distribution_at_every_step(case, dropped_index):
    events, options, conditions = case
    parse = build_scenario(";".join(events), options, conditions)
    other_parse = parse.apply_changes({dropped_index % len(events): ()})
    reader = StoryReader(lambda _: [parse, other_parse], lambda prompts: ScriptedModels().score_prompts(prompts, None))
    plan = solve_scenario(reader.read(parse.lines))
    for step in range(0 if plan.declined else len(plan.problem.steps) + 1):
        assert sum(plan.get_probabilities(step=step).values()) == pytest.approx(1)
