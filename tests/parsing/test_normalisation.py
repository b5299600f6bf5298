import pytest

from tomdemo.datasets.labelled_stories import parse_labelled_rows
from tomdemo.parsing.normalisation import normalise_parse
from tomdemo.records.scenario import Scenario


def normalise_rows(*rows):
    scenario = normalise_parse(Scenario(lines=parse_labelled_rows(list(rows))))
    return ["; ".join(map(str, line.statements)) for line in scenario.lines]


@pytest.mark.parametrize(
    ("question", "expected"),
    [
        ("Once Wen Jun is back, what does Al expect to find?", "thinks al, jam, tin"),
        ("What does Al think Wen Jun will expect?", "expects al, wen jun, jam, tin"),
        ("What does he expect?", "thinks wen jun, jam, tin"),
    ],
)
def test_belief_belongs_to_the_people_that_the_question_names(question, expected):
    rows = ("Al and Wen Jun go. | leave al; leave wen jun", f"{question} |", "(a) jam | thinks wen jun, jam, tin")
    assert normalise_rows(*rows)[-1] == expected


def test_statements_without_support_in_their_sentence_are_dropped():
    assert normalise_rows(
        "Al can't see into the tin. | illiterate al",
        "He opens it on some jam. | see al, jam, tin",
        "He returns the tin to its shelf. | put al, jam, tin",
        "Bo never learnt his letters. | illiterate bo",
        "What is in it? |",
        "(a) jam | is jam, tin",
    )[:4] == ["", "see al, jam, tin", "", "illiterate bo"]
