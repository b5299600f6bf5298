from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.helpers import SALLY_STORY
from tomdemo.errors import RefusalError
from tomdemo.parsing.sentences import split_lines
from tomdemo.parsing.templates import match_templates


@pytest.mark.parametrize(
    ("text", "sentences"),
    [
        ("Ms. Ito hides it. Dr. Bo, e.g. a vet, sees.", ["Ms. Ito hides it.", "Dr. Bo, e.g. a vet, sees."]),
        ("- one: a tin\r\n* two\r\n\r\n3. three\n4) four", ["one: a tin", "two", "three", "four"]),
        ("“It's here. Look,” she says. He goes.", ["“It's here. Look,” she says.", "He goes."]),
        (
            '"Where is it?" Bo asked. Al said, "Gone." Bo left.',
            ['"Where is it?" Bo asked.', 'Al said, "Gone."', "Bo left."],
        ),
        ('Bo asked, "Where?" Al replied, "In."', ['Bo asked, "Where?"', 'Al replied, "In."']),
        ("# Title\n" + "so " * 20 + "and\nwrapped. end", ["so " * 20 + "and wrapped.", "end"]),
    ],
)
def test_text_is_split_at_sentence_boundaries(text, sentences):
    case_text = f"{text}\nQuestion: Where? Pick one.\nA) here\nB) there"
    lines = split_lines(case_text)
    assert [line.text for line in lines] == [*sentences, "Where? Pick one.", "here", "there"]
    assert all(case_text[slice(*line.span)].split() == line.text.split() for line in lines)


@given(
    st.lists(
        st.sampled_from([*SALLY_STORY.split(" "), *'"“”\n.?!-', "\r\n", "1.", "Mr.", "é", "_", "(c)"])
        | st.text(max_size=3)
    )
)
def test_arbitrary_text_is_split_or_refused(fragments):
    text = " ".join(fragments)
    with suppress(RefusalError):
        lines = split_lines(text)
        match_templates(lines)
        assert [line.role for line in lines].count("question") == 1


@pytest.mark.parametrize("terminator", ["", "."])
def test_long_unterminated_lines_are_not_joined(terminator):
    long_lines = [
        f"Sally puts her favourite marble in the big wicker basket{terminator}",
        "Anne then moves the marble into the box by the open window",
    ]
    lines = split_lines("\n".join([*long_lines, "Where will Sally look? (a) the basket (b) the box"]))
    assert [line.text for line in lines[:3]] == [*long_lines, "Where will Sally look?"]


@pytest.mark.parametrize(
    "clauses",
    [
        ["Una and Ved chat in the barn", "they spot a pail, a crate and a sack", "Ved goes out", "Una hides the awl."],
        ["Una finds a tin", "the sticker on it is jam", "when she opens it, she finds nails", "there is no jam."],
        ["The shed holds a rake, two hoes, the old mower, a Dutch barrow, and some pots."],
        ["Una did not see that Ved came in, Ved took the awl, Ved put it in the bag, and Ved left."],
        ["While Una is out, Ved, who is bored, takes the awl, hides it, and leaves."],
    ],
)
def test_only_a_run_on_sentence_is_split_into_clauses(clauses):
    lines = split_lines(f"{', '.join(clauses)} Where is it?")
    assert [line.text for line in lines[:-1]] == clauses


def test_question_at_the_end_of_the_only_sentence_is_split_off():
    lines = split_lines("Una leaves and Ved hides the awl, so where will Una look for it?")
    assert [line.text for line in lines] == ["Una leaves and Ved hides the awl", "where will Una look for it?"]
