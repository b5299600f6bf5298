"""SHA-256 digests of the inputs and targets that the shipped models were trained or calibrated on.

A digest changes only if a prompt, a target or the order of random draws does. The affected model in `models/` must
then be retrained or recalibrated.
"""

import hashlib
import json
from functools import partial
from unittest.mock import MagicMock

import pytest
import torch
from transformers import ByT5Tokenizer, T5Config, T5ForConditionalGeneration

from tomdemo.backends.reader import Reader
from tomdemo.steering.activations import QuestionActivations
from tomdemo.training.activities import make_activity_examples
from tomdemo.training.choices import make_choice_examples
from tomdemo.training.examples import make_search_examples
from tomdemo.training.reader_examples import make_reader_examples

SEED = "instruction tuning 0"
EXPECTED_DIGESTS = {
    "searches": "26c5452db33c93e90ecc2d585bf77844f3c43727268ba5ce14a3e4835aa85f37",
    "choices": "c8d9f0ff855e6be4d104b0398b3ae0bba644a521211801aa96656ec3cf7bb404",
    "activities": "03bdb7bf1fb40503972a15b3b5ee32ce42346a61c61dfdf0aac4632faaa1e4e4",
    "reader": "d1c389053e876e9a544dcad9f59466e36662ae6f0c3a20348ff1e6ecf7cd0344",
    "visiontom": "498835e0d6e8ac720a2c7d3d4e29820fe4846d980039dc82d2993440c0015f81",
}
EXAMPLE_GENERATORS = {
    "searches": partial(make_search_examples, 300, SEED),
    "choices": partial(make_choice_examples, 200, SEED),
    "activities": partial(make_activity_examples, 30, SEED, False),
}


def assert_digest(name, value):
    assert hashlib.sha256(json.dumps(value).encode()).hexdigest() == EXPECTED_DIGESTS[name]


def serialize_example(example):
    transcripts = [
        [transcript.header, [[turn.options, turn.continuation, turn.is_free_text] for turn in transcript.turns]]
        for transcript in example.transcripts
    ]
    # Rounding removes floating-point differences between platforms.
    return [transcripts, [target.round(6).tolist() for target in example.targets]]


@pytest.mark.parametrize("form", EXAMPLE_GENERATORS)
def test_expert_examples_match_digest(form):
    assert_digest(form, [serialize_example(example) for example in EXAMPLE_GENERATORS[form]()])


def test_reader_inputs_and_targets_match_digest():
    """The tokenizer is byte-level, so the token IDs determine the text."""
    config = T5Config(vocab_size=384, d_model=4, d_kv=4, d_ff=4, num_layers=1, num_heads=1, decoder_start_token_id=0)
    network = T5ForConditionalGeneration(config)
    token_ids = []
    for module in (network.encoder, network.decoder):
        module.embed_tokens.register_forward_pre_hook(lambda _, inputs: token_ids.append(inputs[0].tolist()))
    reader = Reader(network, ByT5Tokenizer(), None)
    examples = make_reader_examples(60, SEED, False)
    with torch.no_grad():
        for example in examples:
            reader.compute_losses([example])
    assert len(token_ids) == 2 * len(examples)
    assert_digest("reader", token_ids)


def test_visiontom_prompts_match_digest(monkeypatch):
    model = MagicMock()
    monkeypatch.setattr("tomdemo.steering.activations.encode_turns", lambda _, *args: model.encode_turns(*args))
    for options in [("to find the mug. ", "Wash up", "leave"), ()]:
        activations = QuestionActivations(model, "video", "no video", "What is C's goal?", options)
        _ = activations.prompt, activations.evidence
    calls = model.encode_question.call_args_list + model.encode_turns.call_args_list
    assert len(calls) == 6
    assert_digest("visiontom", [call.args for call in calls])
