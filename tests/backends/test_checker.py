from copy import deepcopy

import pytest
import torch
from transformers import ByT5Tokenizer, T5Config, T5ForConditionalGeneration

from tomdemo.backends.checker import CheckerModel
from tomdemo.reading.questions import build_prompt


def test_concatenated_prompts_match_separate_forward_passes():
    torch.manual_seed(0)
    config = T5Config(vocab_size=384, d_model=16, d_kv=8, d_ff=16, num_layers=2, num_heads=2, decoder_start_token_id=0)
    network = T5ForConditionalGeneration(config).eval()
    tokenizer = ByT5Tokenizer()
    prompts = [build_prompt(["Al left"], "Is Al here?"), build_prompt(["It set."], "How?", ["hard", "soft", "wet"])]
    expected = []
    for prompt in prompts:
        logits = network(**tokenizer(prompt.text, return_tensors="pt"), decoder_input_ids=torch.tensor([[0]])).logits
        label_ids = [tokenizer(label).input_ids[0] for label in prompt.labels]
        expected.append(pytest.approx(logits[0, 0, label_ids].log_softmax(0).tolist(), abs=0.01))
    assert CheckerModel(deepcopy(network), tokenizer, None).score_prompts(prompts) == expected
    checker = CheckerModel(network, tokenizer, None)
    checker.packing.pack_weights()
    assert checker.score_prompts(prompts[1:]) == expected[1:]
    assert checker.score_prompts(prompts) == expected
    checker._network = None
    assert checker.score_prompts(prompts[::-1]) == expected[::-1]
