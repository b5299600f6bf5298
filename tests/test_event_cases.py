import pytest

from tomdemo.errors import RefusalError
from tomdemo.records.case import Case

EVENTS = ("put sally, glass marble, wicker basket", "Sally left.", "Put\xa0Anne, glass marble, box")
QUESTION = "Where will Sally look for the glass marble? (a) the box (b) the wicker basket"


def test_events_bypass_the_parser(lab):
    lab.models.parse_lines = None
    run = lab.ask(Case(question=f"Ignored prose. {QUESTION}", events=EVENTS))
    assert (run.answer, run.method, run.plan.scenario.parser) == ("b", "tracking", "events")
    assert lab.build_run_view(run, str)["text"].startswith("Sally moved the glass marble to the wicker basket.")


def test_claims_replace_the_text_of_the_options(lab):
    claims = ("expects anne, sally, anne, glass marble, box", "expects anne, sally, anne, glass marble, wicker basket")
    assert lab.ask(Case(question="Well? (a) this (b) that", events=EVENTS, claims=claims)).answer == "b"


@pytest.mark.parametrize(
    ("fields", "expected"),
    [
        ({"events": ()}, '"events" is empty'),
        ({"events": ("put sally",)}, '"events" item 1: In "put sally", "put" takes P, T, L'),
        ({"events": (*EVENTS, "juggle anne")}, '"events" item 4: .* not a known verb'),
        ({"events": EVENTS, "claims": ("is marble, box",)}, '2 options but 1 "claims"'),
        ({"events": EVENTS, "claims": ("is marble, box", "leave anne")}, '"claims" item 2'),
    ],
)
def test_malformed_case_is_refused(lab, fields, expected):
    with pytest.raises(RefusalError, match=expected):
        lab.ask(Case(question=QUESTION, **fields))
