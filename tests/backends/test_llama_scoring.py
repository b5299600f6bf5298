"""The prefix cache and the packed weights must not change a score."""

import numpy as np
import pytest
import torch
import transformers

from tests.backends.test_language import compute_reference_scores
from tests.backends.test_tree_scoring import SIZES, TRANSCRIPTS, TURNS
from tomdemo.backends import half_weights, llama_scoring
from tomdemo.backends.devices import describe_model
from tomdemo.backends.language import LanguageModel
from tomdemo.backends.linears import copy_parameters, pack_weights
from tomdemo.backends.random_models import build_tokenizer
from tomdemo.inference.transcripts import Transcript, Turn

EDITED_TRANSCRIPTS = [Transcript(transcript.header, (*TURNS, TURNS[0])) for transcript in TRANSCRIPTS]
FREE_TEXT_TRANSCRIPTS = [Transcript(TRANSCRIPTS[0].header, (Turn((" fridge", " frog"), "", is_free_text=True),))]


def build_model(model_type="llama"):
    torch.manual_seed(0)
    config = transformers.AutoConfig.for_model(model_type, **SIZES | {"vocab_size": 512})
    network = transformers.AutoModelForCausalLM.from_config(config)
    for weight in network.parameters():  # Biases and norms are initialised to constants.
        weight.data += 0.1 * torch.randn_like(weight)
    return LanguageModel(network, build_tokenizer(), describe_model("large", model_type, "random", network))


def flatten_scores(scores):
    return np.concatenate([turn for transcript in scores for turn in transcript])


@pytest.mark.parametrize("max_cache_bytes", [10**6, 2000])
@pytest.mark.parametrize("model_type", llama_scoring.LLAMA_MODEL_TYPES)
def test_scores_equal_plain_passes_whatever_is_cached(model_type, max_cache_bytes, monkeypatch):
    monkeypatch.setattr(llama_scoring, "MAX_CACHE_BYTES", max_cache_bytes)
    model, plain_model = build_model(model_type), build_model(model_type)
    model.freeze_weights()
    plain_model.max_masked_token_count = 0
    for transcripts in (TRANSCRIPTS[1:], TRANSCRIPTS, EDITED_TRANSCRIPTS, FREE_TEXT_TRANSCRIPTS, TRANSCRIPTS):
        expected = flatten_scores(plain_model.score(transcripts))
        assert flatten_scores(model.score(transcripts)) == pytest.approx(expected, abs=1e-4)


@pytest.mark.parametrize(("dtype", "tolerance"), [(torch.float32, 1e-4), (torch.bfloat16, 0.2)])
def test_native_dtypes_match_plain_fp32(dtype, tolerance):
    model = build_model()
    expected = flatten_scores(model.score(EDITED_TRANSCRIPTS))
    if dtype == torch.float32:
        pack_weights(model.network)
    else:
        copy_parameters(model.network, dtype)
    model.freeze_weights()
    model.score(TRANSCRIPTS)
    assert flatten_scores(model.score(EDITED_TRANSCRIPTS)) == pytest.approx(expected, abs=tolerance)


def test_only_new_tokens_are_fed():
    model = build_model()
    model.freeze_weights()
    token_counts = []
    model.network.model.embed_tokens.register_forward_hook(lambda _, inputs, output: token_counts.append(len(output)))
    for transcripts in (TRANSCRIPTS, TRANSCRIPTS, EDITED_TRANSCRIPTS):
        model.score(transcripts)
    old_tree, new_tree = (next(model.build_trees(transcripts)) for transcripts in (TRANSCRIPTS, EDITED_TRANSCRIPTS))
    assert token_counts == [len(old_tree.tokens), len(new_tree.tokens) - len(old_tree.tokens)]


@pytest.mark.skipif(not half_weights.has_half_kernel(), reason="needs an x86 CPU with no bf16")
def test_weights_are_packed_at_the_break_even_pass_and_scores_are_unchanged(tiny_model, monkeypatch):
    monkeypatch.setattr(half_weights, "BREAK_EVEN_PASS_COUNT", 1)
    model = LanguageModel.load_frozen(tiny_model)
    expected = compute_reference_scores(model, TRANSCRIPTS[0].header, TURNS[0].options)
    for expected_layer_type in ("UpcastLinear", "_HalfLinear"):
        model.clear_cache()
        assert model.score(TRANSCRIPTS)[0][0] == pytest.approx(expected, abs=1e-4)
        assert type(model.network.model.layers[0].mlp.up_proj).__name__ == expected_layer_type
