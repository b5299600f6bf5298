import json

import pytest
import torch

from tests.helpers import SALLY_STORY, run_mock_server
from tomdemo.backends.reader import Reader
from tomdemo.errors import RefusalError
from tomdemo.lab import Lab
from tomdemo.lemmas import split_words
from tomdemo.parsing.notation import GENERIC_NAMES
from tomdemo.parsing.sentences import split_lines
from tomdemo.parsing.templates import match_templates
from tomdemo.records.plan import ModelChoice, PlannerSettings
from tomdemo.records.statements import ASKED
from tomdemo.records.training import TrainingSettings

LINES = split_lines(SALLY_STORY)


@pytest.fixture(scope="module")
def tiny_reader(tmp_path_factory):
    """A small random T5 with a character-level tokenizer."""
    from tokenizers import Tokenizer, models, pre_tokenizers
    from transformers import PreTrainedTokenizerFast, T5Config, T5ForConditionalGeneration

    directory = tmp_path_factory.mktemp("reader")
    letters = "abcdefghijklmnopqrstuvwxyz"
    pieces = ["<pad>", "<unk>", "▁", *",;|?.", *letters, *(f"▁{letter}" for letter in letters)]
    tokenizer = Tokenizer(models.Unigram([(piece, -1.0) for piece in pieces], unk_id=1))
    tokenizer.pre_tokenizer = pre_tokenizers.Metaspace()
    PreTrainedTokenizerFast(tokenizer_object=tokenizer).save_pretrained(directory)
    torch.manual_seed(0)
    sizes = {"d_model": 48, "d_kv": 12, "d_ff": 64, "num_layers": 1, "num_heads": 4}
    T5ForConditionalGeneration(T5Config(vocab_size=len(pieces), decoder_start_token_id=0, **sizes)).save_pretrained(
        directory
    )
    return str(directory)


def load_fp32_reader(directory):
    reader = Reader.load(directory)
    reader.network.float()
    return reader


def test_random_model_output_is_constrained_and_greedy_parse_is_independent_of_samples(tiny_reader, monkeypatch):
    parses = load_fp32_reader(tiny_reader).parse_lines(LINES)
    statements = [statement for parse in parses for line in parse.lines for statement in line.statements]
    argument_words = {word for statement in statements for argument in statement.args for word in argument.split()}
    assert argument_words and argument_words <= {*split_words(SALLY_STORY), *GENERIC_NAMES, ASKED}
    assert len({parse.lines for parse in parses}) > 1
    monkeypatch.setattr("tomdemo.backends.reader.PARSE_COUNT", 1)
    (greedy_parse,) = load_fp32_reader(tiny_reader).freeze_weights().parse_lines(LINES)
    assert [line.statements for line in greedy_parse.lines] == [line.statements for line in parses[0].lines]


def test_overfitted_reader_reproduces_its_targets(tiny_reader):
    reader = load_fp32_reader(tiny_reader)
    expected_lines = match_templates(LINES).lines
    optimizer = torch.optim.Adam(reader.network.parameters(), 0.01)
    for _ in range(300):
        optimizer.zero_grad()
        reader.compute_losses([expected_lines, expected_lines[:2]])[0].mean().backward()
        optimizer.step()
    assert [line.statements for line in reader.parse_lines(LINES)[0].lines] == [
        line.statements for line in expected_lines
    ]


def test_trained_reader_is_usable_by_ask(tiny_reader, home, tmp_path):
    lab = Lab(home)
    lab.train(TrainingSettings(form="reader", model=tiny_reader, decisions=8, validation_decisions=2), tmp_path / "r")
    settings = PlannerSettings(policy="rational", models=ModelChoice(reader=str(tmp_path / "r")))
    assert lab.ask(f"Hi there. {SALLY_STORY}", settings).result.scenario.reader.adapter == "r"
    with pytest.raises(RefusalError, match="1,500 tokens"):
        lab.ask("Hi there. " * 400 + SALLY_STORY, settings)


def test_remote_reader_sends_schema_and_validates_reply(home):
    statements = [list(map(str, line.statements)) for line in match_templates(LINES).lines]
    replies = [503, dict(enumerate([[], *statements], 1)), dict(enumerate([["put"], *statements], 1)), {}]

    def create_response(body):
        assert len(body["response_format"]["json_schema"]["schema"]["required"]) == len(LINES) + 1
        answer = replies.pop(0)
        return answer if answer == 503 else {"choices": [{"message": {"content": json.dumps(answer)}}]}

    with run_mock_server(create_response) as url:
        lab = Lab(home)
        text = f"Hi there. {SALLY_STORY}"
        settings = PlannerSettings(models=ModelChoice(reader=f"chat@{url}"))
        assert lab.ask(text, settings).answer == "a"
        assert lab.ask(text, settings).declined == ('"Hi there." could matter, and was not understood.',)
        with pytest.raises(RefusalError, match="does not match the event schema"):
            lab.ask(text, settings)
