import json
import shutil

import pytest
import torch

from tomdemo.backends import memory
from tomdemo.backends.catalog import is_chat_model
from tomdemo.backends.chat_prompt import INSTRUCTIONS
from tomdemo.backends.chat_reader import ChatReader
from tomdemo.backends.pool import ModelPool
from tomdemo.backends.random_models import build_language_network, build_tokenizer
from tomdemo.errors import CancelledError, ModelUnavailableError, RefusalError
from tomdemo.parsing.sentences import split_lines
from tomdemo.progress import ignore_progress
from tomdemo.records.plan import ModelChoice

LINES = split_lines("Zoë wanders off. Where will she look for the key?")
MESSAGES_TEMPLATE = "{% for message in messages %}<{{ message.role }}>{{ message.content }}<eos>{% endfor %}"


@pytest.fixture(scope="module")
def chat_model(tmp_path_factory):
    """The directory of a random Llama. Its output head has more rows than its tokenizer has tokens."""
    directory = tmp_path_factory.mktemp("chat")
    tokenizer = build_tokenizer([INSTRUCTIONS])
    tokenizer.chat_template = MESSAGES_TEMPLATE
    tokenizer.save_pretrained(directory)
    network = build_language_network("small", tokenizer, torch.device("cpu"), torch.float32)
    network.resize_token_embeddings(len(tokenizer) + 8, mean_resizing=False)
    network.generation_config.do_sample = True
    network.save_pretrained(directory)
    return str(directory)


@pytest.fixture
def reader(chat_model):
    return ChatReader.load(chat_model)


@pytest.fixture
def short_prompt(monkeypatch):
    monkeypatch.setattr("tomdemo.backends.chat_reader.build_messages", lambda _: [{"role": "user", "content": "Hi"}])


def script_logits(reader, reply):
    """Rank an invalid token first at every step, and the next token of `reply` second."""
    tokens = iter(reader.tokenizer.encode(reply))

    def replace_logits(module, inputs, logits):
        logits = torch.zeros_like(logits)
        logits[..., reader.tokenizer.encode("#")[0]] = 2
        logits[..., next(tokens)] = 1
        return logits

    reader.network.get_output_embeddings().register_forward_hook(replace_logits)


def test_decoding_selects_the_most_probable_valid_token(reader):
    script_logits(reader, '{"1":["leave zoë"],"2":["seeks zoë, key, ?"]}')
    (scenario,) = reader.parse_lines(LINES)
    assert [list(map(str, line.statements)) for line in scenario.lines] == [["leave zoë"], ["seeks zoë, key, ?"]]


def test_pool_loads_a_local_chat_model_once_and_decodes_deterministically(home, chat_model, short_prompt, monkeypatch):
    monkeypatch.setattr("tomdemo.backends.chat_reader.MAX_REPLY_TOKENS_PER_LINE", 1000)
    pool = ModelPool(home)
    pool.is_restricted = True
    directory = shutil.copytree(chat_model, pool.local_models_directory / "custom")
    (scenario,) = pool.parse_lines(LINES, ModelChoice(reader="custom"), ignore_progress)
    assert (scenario.reader.role, scenario.reader.name) == ("reader", str(directory))
    monkeypatch.setattr(ChatReader, "load", None)
    assert pool.parse_lines(LINES, ModelChoice(reader="custom"), ignore_progress) == [scenario]
    with pytest.raises(RefusalError, match="not a Hugging Face model name"):
        pool.parse_lines(LINES, ModelChoice(reader=chat_model), ignore_progress)


def test_explicit_reader_over_the_memory_budget_is_refused(home, chat_model, monkeypatch):
    monkeypatch.setenv("TOMDEMO_MEMORY_GB", "0.00001")
    with pytest.raises(ModelUnavailableError, match="the budget is"):
        ModelPool(home).parse_lines(LINES, ModelChoice(reader=chat_model), ignore_progress)


def test_model_without_chat_template_is_refused(home, tiny_model):
    with pytest.raises(ModelUnavailableError, match="has no chat template"):
        ModelPool(home).parse_lines(LINES, ModelChoice(reader=tiny_model), ignore_progress)


def test_failing_chat_template_is_refused(reader):
    reader.tokenizer.chat_template = MESSAGES_TEMPLATE + "{{ raise_exception('Tools are required') }}"
    with pytest.raises(ModelUnavailableError, match=r"chat template of .* failed: Tools are required"):
        reader.parse_lines(LINES)


def test_prompt_longer_than_the_context_is_refused(reader):
    with pytest.raises(RefusalError, match=r"The prompt is too long: it has [\d,]+ tokens, and the limit .* is 4,095"):
        reader.parse_lines(split_lines("Bo wanders off. " * 100 + "Where is he?"))


def test_reply_that_reaches_the_context_length_is_refused(reader, short_prompt):
    reader.network.config.max_position_embeddings = len(reader.tokenizer.encode(reader.format_prompt(LINES))) + 3
    with pytest.raises(RefusalError, match="was truncated at 3 tokens"):
        ChatReader(reader.network, reader.tokenizer, reader.info).parse_lines(LINES)


def test_decoding_can_be_cancelled(reader, short_prompt):
    messages = []

    def cancel_job(message, fraction=None):
        messages.append(message)
        if len(messages) == 3:
            raise CancelledError

    with pytest.raises(CancelledError):
        reader.parse_lines(LINES, cancel_job)


@pytest.mark.parametrize(
    ("template", "expected"),
    [
        ("{{ '<off>' if enable_thinking is false }}" + MESSAGES_TEMPLATE, "<off><user>Hi<eos><assistant>"),
        (MESSAGES_TEMPLATE + "{{ '<assistant><think>' if add_generation_prompt }}", "<user>Hi<eos><assistant>"),
    ],
    ids=["optional", "always"],
)
def test_thinking_is_disabled(reader, short_prompt, template, expected):
    reader.tokenizer.chat_template = template
    assert reader.format_prompt(LINES) == expected


def test_chat_models_are_distinguished_from_trained_readers_and_endpoints(chat_model, tmp_path):
    for filename in ("config.json", "training.json"):
        (tmp_path / filename).write_text("{}")
    assert all(map(is_chat_model, (chat_model, "owner/model")))
    assert not any(map(is_chat_model, (str(tmp_path), "reader-250m", "owner/model@http://models.example/v1")))


@pytest.mark.parametrize(("budget_gigabytes", "expected"), [("2", "owner/chat"), ("1.5", "reader-250m")])
def test_preset_reader_is_the_default_only_if_it_fits_with_the_large_model(
    home, tmp_path, monkeypatch, budget_gigabytes, expected
):
    (tmp_path / "preset.json").write_text(json.dumps({"reader": "owner/chat"}))
    monkeypatch.setenv("TOMDEMO_PRESET", str(tmp_path / "preset.json"))
    monkeypatch.setenv("TOMDEMO_MEMORY_GB", budget_gigabytes)
    monkeypatch.setattr(memory, "estimate_weight_bytes", lambda name, scoring=False: 10**9)
    pool = ModelPool(home)
    pool.is_restricted = True
    assert pool.resolve_model_name(pool.default_reader_name) == expected
