"""Scores must equal plain forward passes on every kind of decoder, whether or not a tree mask is exact for it."""

import shutil
from pathlib import Path

import numpy as np
import pytest
import torch
import transformers

from tests.backends.test_language import compute_reference_scores
from tomdemo.backends.language import LanguageModel
from tomdemo.backends.tree_scoring import supports_tree_mask
from tomdemo.inference.transcripts import Transcript, Turn

SIZES = {
    "vocab_size": 256, "hidden_size": 32, "intermediate_size": 64, "num_hidden_layers": 2, "head_dim": 8,
    "num_attention_heads": 4, "num_key_value_heads": 2, "initializer_range": 0.2, "pad_token_id": 0,
}  # fmt: skip
LINEAR_ATTENTION = {
    "linear_key_head_dim": 8, "linear_value_head_dim": 8, "linear_num_key_heads": 2, "linear_num_value_heads": 4,
}  # fmt: skip
CONFIGS = {
    "llama": (transformers.LlamaConfig(**SIZES), float("inf")),
    "mixtral": (transformers.MixtralConfig(**SIZES, num_local_experts=4), float("inf")),
    "gpt2": (
        transformers.GPT2Config(vocab_size=256, n_embd=32, n_layer=2, n_head=4, initializer_range=0.2),
        float("inf"),
    ),
    "gpt-oss": (transformers.GptOssConfig(**SIZES, num_local_experts=4, num_experts_per_tok=2, sliding_window=16), 16),
    "gemma3": (transformers.Gemma3TextConfig(**SIZES, sliding_window=16), 16),
    "qwen3.5": (
        transformers.Qwen3_5TextConfig(**SIZES, **LINEAR_ATTENTION, layer_types=["linear_attention", "full_attention"]),
        0,
    ),
    "lfm2": (transformers.Lfm2Config(**SIZES, layer_types=["conv", "full_attention"]), 0),
    "bloom": (transformers.BloomConfig(vocab_size=256, hidden_size=32, n_layer=2, n_head=4, initializer_range=0.2), 0),
    "rwkv": (transformers.RwkvConfig(vocab_size=256, hidden_size=32, num_hidden_layers=2), 0),
    "mamba": (transformers.MambaConfig(vocab_size=256, hidden_size=32, num_hidden_layers=2), 0),
}
TURNS = (Turn((" fridge,", " fresh,", " stove,"), " stove,"), Turn((" open,", " hall,", " hat,"), " open,"))
TRANSCRIPTS = [Transcript(f"Looking for: {goal}\nSteps:", TURNS) for goal in ("apple", "pie", "apricot")]


@pytest.fixture(scope="module", params=CONFIGS)
def architecture(request, tiny_model, tmp_path_factory):
    """The model's directory, and the expected largest tree for a masked pass."""
    config, expected_limit = CONFIGS[request.param]
    directory = tmp_path_factory.mktemp("model")
    for path in Path(tiny_model).glob("tokenizer*"):
        shutil.copy(path, directory)
    torch.manual_seed(0)
    transformers.AutoModelForCausalLM.from_config(config).save_pretrained(directory)
    return str(directory), expected_limit


def test_scores_equal_plain_forward_passes(architecture):
    directory, expected_limit = architecture
    model = LanguageModel.load(directory, dtype=torch.float32)
    assert model.max_masked_token_count == expected_limit
    for transcript, turn_scores in zip(TRANSCRIPTS, model.score(TRANSCRIPTS), strict=True):
        prompt = transcript.header
        for turn, scores in zip(transcript.turns, turn_scores, strict=True):
            assert scores == pytest.approx(compute_reference_scores(model, prompt, turn.options), abs=2e-3)
            prompt += turn.continuation


def test_free_text_scores_equal_plain_forward_passes(architecture):
    model = LanguageModel.load(architecture[0], dtype=torch.float32)
    options = (" fills the kettle.", " fills a pan.")
    ((scores,),) = model.score([Transcript("Goal: tea. She", (Turn(options, options[0], is_free_text=True),))])
    for option, score in zip(options, scores, strict=True):
        tokens = torch.tensor(model.tokenizer.encode(f"Goal: tea. She{option}"), device=model.network.device)
        log_probabilities = model.network(tokens[None]).logits[0, :-1].log_softmax(1).gather(1, tokens[1:, None])
        assert score == pytest.approx(log_probabilities[-len(option) :].sum().item(), abs=5e-3)


def test_frozen_model_scores_hypotheses_independently(architecture):
    model = LanguageModel.load_frozen(architecture[0])
    expected = np.concatenate(model.score(TRANSCRIPTS[-1:])[0])
    assert np.concatenate(model.score(TRANSCRIPTS)[-1]) == pytest.approx(expected, abs=0.1)


def test_adapter_gradients_match_between_masked_and_plain_passes(tiny_model):
    model = LanguageModel.load(tiny_model, dtype=torch.float32)
    model.add_trainable_adapter(rank=2)
    weights = [weight for weight in model.network.parameters() if weight.requires_grad]
    (tree,) = model.build_trees(TRANSCRIPTS)
    expected = torch.autograd.grad(model.forward(tree).sum(), weights)
    model.max_masked_token_count = 0
    torch.testing.assert_close(torch.autograd.grad(model.forward(tree).sum(), weights), expected, atol=1e-3, rtol=1e-3)


@pytest.mark.parametrize(
    ("config", "expected"),
    [
        (CONFIGS["llama"][0], True),
        (CONFIGS["lfm2"][0], False),
        (transformers.MptConfig(vocab_size=256, d_model=32, n_layers=2, n_heads=4), False),
    ],
)
def test_tree_mask_support_is_detected_in_bf16(config, expected):
    torch.manual_seed(0)
    assert supports_tree_mask(transformers.AutoModelForCausalLM.from_config(config).bfloat16().eval()) is expected
