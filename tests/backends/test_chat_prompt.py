import json
import re

import pytest

from tests.helpers import SALLY_STORY
from tomdemo.backends.chat_prompt import EXAMPLES, INSTRUCTIONS, build_messages
from tomdemo.backends.chat_reply import build_schema, parse_reply
from tomdemo.errors import RefusalError
from tomdemo.inference.engine import solve_plan
from tomdemo.inference.scoring import ScoreCache
from tomdemo.parsing.normalisation import normalise_parse
from tomdemo.parsing.sentences import split_lines
from tomdemo.records.base import find_top_options
from tomdemo.records.plan import PlannerSettings
from tomdemo.records.statements import EDITABLE_VERBS, MAX_BELIEF_ORDER, SEARCH_EVENTS, SETTING, VERBS, Line
from tomdemo.world.compiler import compile_scenario

CHAT_VERBS = {role: verbs.keys() - SEARCH_EVENTS.keys() - SETTING.keys() for role, verbs in EDITABLE_VERBS.items()}


def matches_schema(role, statement):
    return bool(re.fullmatch(build_schema([])["$defs"][role]["items"]["pattern"], statement))


def format_with_arguments(verb, argument_count):
    return f"{verb} {', '.join(['red box'] * argument_count)}".strip()


def test_instructions_define_every_verb_with_its_slots():
    definitions = re.findall(r"^([a-z]+)((?:,? [PQTLRV])*): ", INSTRUCTIONS, re.MULTILINE)
    slots_by_verb = {verb: re.sub(r"\W", "", slots) for verb, slots in definitions}
    assert slots_by_verb == {verb: VERBS[verb].slots for verb in CHAT_VERBS["question"]}


@pytest.mark.parametrize("role", CHAT_VERBS)
def test_schema_admits_exactly_the_statements_that_the_parser_accepts(role):
    lines = [Line(role=role, text="A red box.")]
    for verb in VERBS:
        for argument_count in (*range(6), MAX_BELIEF_ORDER + 2, MAX_BELIEF_ORDER + 3):
            for prefix in ("", "not "):
                text = prefix + format_with_arguments(verb, argument_count)
                (line,) = parse_reply(json.dumps({1: [text]}), lines).lines
                is_valid = verb in CHAT_VERBS[role] and list(map(str, line.statements)) == [text]
                assert matches_schema(role, text) == is_valid, text


def test_schema_admits_accented_names_and_a_placeholder_only_in_the_question():
    assert matches_schema("story", "put zoë, 2 keys, o'neill")
    assert [matches_schema(role, "is key, ?") for role in ("question", "option")] == [True, False]


@pytest.mark.parametrize("index", range(len(EXAMPLES)))
def test_example_matches_the_schema_and_gives_its_answer(index):
    rows = EXAMPLES[index].list_rows()
    assert all(matches_schema(line.role, text) for line, statements in rows for text in statements)
    reply = build_messages([])[2 * index + 1]["content"]
    scenario = normalise_parse(parse_reply(reply, [line for line, _ in rows]))
    settings = PlannerSettings(policy="rational")
    plan = solve_plan(compile_scenario(scenario, settings), ScoreCache(lambda *_: {}, settings.models))
    assert (plan.declined, list(find_top_options(plan.get_probabilities()))) == ((), [EXAMPLES[index].answer])


def test_request_is_within_schema_and_context_limits():
    assert json.dumps(build_schema(split_lines("Sally left. " * 300 + SALLY_STORY))).count('"pattern"') == 3
    # About 3,000 tokens, which leaves 1,000 of a 4,096-token context for the reply.
    assert sum(len(message["content"]) for message in build_messages(split_lines(SALLY_STORY))) < 9000


@pytest.mark.parametrize(
    ("person", "expected_verb"),
    [("tess", "leave"), ("tess aunt", "leave"), ("i", "leave"), ("flute in chest", "other"), ("tes", "other")],
)
def test_person_who_is_not_in_the_text_marks_the_line_as_not_understood(person, expected_verb):
    lines = [Line(role="story", text="Tess's aunt puts a flute in the chest and leaves.")]
    (line,) = parse_reply(json.dumps({1: [f"leave {person}"]}), lines).lines
    assert [statement.verb for statement in line.statements] == [expected_verb]


@pytest.mark.parametrize("reply", ["", "[]", '{"1": [', '{"2": []}', '{"1": "leave bo"}', '{"1": [{"verb": "leave"}]}'])
def test_malformed_reply_is_refused(reply):
    with pytest.raises(RefusalError, match="does not match the event schema"):
        parse_reply(reply, [Line(role="story", text="Bo left.")])
