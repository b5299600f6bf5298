import pytest

from tomdemo.parsing.options import split_options


def test_option_may_contain_instruction_verb():
    options = split_options("What next? (a) leave (b) wait (c) reply with a note")[1]
    assert options[-1].text == "reply with a note"


@pytest.mark.parametrize("separator", [" ", ".  ", "\n  "])
@pytest.mark.parametrize(
    "instruction", ["Answer with a letter.", "Please respond with either a or b.", "Reply with a or b"]
)
def test_letter_instruction_is_excluded_from_last_option(separator, instruction):
    assert split_options(f"Which? (a) tea (b) toast{separator}{instruction}")[1][1].text.rstrip(".") == "toast"


@pytest.mark.parametrize("ending", [" Please answer with care.", ". Answer with one word.", "\nReply with a guess."])
def test_sentence_initial_instruction_is_excluded_from_last_option(ending):
    assert split_options(f"Which? (a) tea (b) toast{ending}")[1][1].text.rstrip(".") == "toast"
