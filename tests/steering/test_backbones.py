"""Invariants of every architecture, checked against transformers' own uncached forward pass."""

from copy import copy
from unittest.mock import Mock

import pytest
import torch
from cachetools import cached

from tests.backbones import save_backbone
from tomdemo.backends.baseline import generate_baseline_reply
from tomdemo.backends.half_weights import has_half_kernel
from tomdemo.backends.heads import create_recording_edit, edit_heads
from tomdemo.backends.reply_scoring import ReplyChoice, score_replies
from tomdemo.backends.video_inputs import VIDEO_ARCHITECTURES
from tomdemo.backends.video_model import Prompt, VideoModel
from tomdemo.backends.video_turns import encode_turns
from tomdemo.errors import CancelledError
from tomdemo.progress import ignore_progress
from tomdemo.records.steering import AttackSettings
from tomdemo.steering.activations import QuestionActivations
from tomdemo.steering.attack import attack_frames
from tomdemo.steering.attribution import compute_head_effects, compute_log_odds
from tomdemo.steering.inference import stream_reply

PRETRAINED_MODEL = "HuggingFaceTB/SmolVLM2-256M-Video-Instruct"
PIXELS = torch.randint(0, 256, (3, 3, 48, 80), generator=torch.Generator().manual_seed(0)).byte()
TIMES = [0.0, 2.0, 4.0]


def cache_outputs(vision_model):
    """Encode equal pixels once. A frame takes seconds, and each reference pass would encode it again."""

    def compute_key(pixel_values, patch_attention_mask, **options):
        return pixel_values.numpy().tobytes(), patch_attention_mask.numpy().tobytes()

    forward = cached({}, compute_key)(vision_model.forward)
    vision_model.forward = lambda **inputs: copy(forward(**inputs))  # The caller adds to the output.


@pytest.fixture(scope="module", params=[*VIDEO_ARCHITECTURES, pytest.param(PRETRAINED_MODEL, marks=pytest.mark.models)])
def model(request, tmp_path_factory):
    name = (
        PRETRAINED_MODEL
        if request.param == PRETRAINED_MODEL
        else save_backbone(request.param, tmp_path_factory.mktemp("backbone"))
    )
    model = VideoModel.load(name, dtype=torch.float32)
    if name == PRETRAINED_MODEL:
        cache_outputs(model.network.model.vision_model)
    return model


@pytest.fixture(scope="module")
def video(model):
    """An odd number of frames, which Qwen has to pad to pairs. The pretrained model gets one, for speed."""
    frame_count = 1 if model.info.name == PRETRAINED_MODEL else 3
    return PIXELS[:frame_count], TIMES[:frame_count]


@pytest.fixture(scope="module")
def activations(model, video):
    return QuestionActivations(
        model, model.encode_video(*video), model.empty_context, "What is it?", ("noise", "a cat")
    )


def compute_reference_log_odds(activations, video):
    _, logits = generate_baseline_reply(activations.model, *video, *activations.prompt_texts)
    token_a, token_b = (
        activations.model.processor.tokenizer.encode(text, add_special_tokens=False)[-1] for text in (" A", " B")
    )
    return (logits[token_b] - logits[token_a]).item()


def count_hooks(model):
    return sum(len(module._forward_hooks) + len(module._forward_pre_hooks) for module in model.network.modules())


def test_cached_and_uncached_answers_agree(activations, video):
    assert compute_log_odds(activations.unsteered_scores[None], 1).item() == pytest.approx(
        compute_reference_log_odds(activations, video), abs=2e-3
    )
    *_, text = activations.model.generate_reply(
        activations.model.encode_question(activations.context, "Describe it."), 4
    )
    assert text == generate_baseline_reply(activations.model, *video, "Describe it.", tokens=4)[0]


def test_head_effect_matches_slice_ablation_with_grouped_query_attention(model, activations, video):
    assert model.decoder.config.num_key_value_heads < model.head_count
    effects = compute_head_effects(model, activations.prompt, activations.letters, 1)
    baseline = compute_reference_log_odds(activations, video)
    assert effects.abs().max() > 0.02
    for layer, head in (divmod(int(index), model.head_count) for index in (effects.argmax(), effects.argmin())):

        def ablate_head(_, inputs, head=head):
            inputs[0][:, -1, head * model.head_size : (head + 1) * model.head_size] = 0

        with model.decoder.layers[layer].self_attn.o_proj.register_forward_pre_hook(ablate_head):
            assert baseline - compute_reference_log_odds(activations, video) == pytest.approx(
                effects[layer, head].item(), abs=2e-3
            )


def test_head_output_equals_attention_times_group_values(model, activations):
    group_size = model.head_count // model.decoder.config.num_key_value_heads
    values = model.compute_next_logits(activations.prompt)[1].cache.layers[1].values[0].cpu()
    for head in range(model.head_count):
        index = model.head_count + head
        assert torch.allclose(
            activations.attention[index] @ values[head // group_size],
            activations.last_token_activations[index],
            atol=1e-3,
        )


def test_patch_indices_match_video_token_positions(model, activations, video):
    patches = activations.context.patches
    prefix = model.split_chat_template(with_video=True)[0]
    tokens = model.input_encoder.build_inputs(prefix, *video)["input_ids"][0].cpu()
    assert len(patches) == len(video[1])
    assert (tokens == tokens[patches[0, 0, 0]]).nonzero()[:, 0].tolist() == patches.unique().tolist()


def test_batched_replies_match_single_replies_and_evidence_is_zero_without_video(model, activations):
    single_option = QuestionActivations(
        model, activations.context, model.empty_context, activations.question, activations.options[1:]
    )
    assert torch.allclose(single_option.reply_activations[0], activations.reply_activations[1], atol=1e-3)
    assert activations.evidence.abs().max() > 0
    without_video = QuestionActivations(
        model, model.empty_context, model.empty_context, activations.question, activations.options
    )
    assert without_video.evidence.abs().max() < 1e-3
    assert torch.allclose(without_video.unsteered_scores, activations.baseline_scores, atol=1e-3)
    reversed_options = QuestionActivations(
        model, activations.context, model.empty_context, activations.question, activations.options[::-1]
    )
    assert torch.allclose(
        activations.order_averaged_scores,
        (activations.unsteered_scores + reversed_options.unsteered_scores.flip(0)) / 2,
        atol=1e-3,
    )


def test_option_tokens_match_sequential_pass(model, activations):
    tokens = model.tokenize_turn(activations.context, *activations.prompt_texts)
    head_outputs = []
    with edit_heads(model.decoder, create_recording_edit(head_outputs)):
        model.encode_question(activations.context, *activations.prompt_texts)
    texts = [model.processor.tokenizer.decode(tokens[: index + 1]) for index in range(len(tokens))]
    indices = [next(i for i, text in enumerate(texts) if f"{option}\n" in text) for option in activations.options]
    assert torch.allclose(activations.option_activations, torch.cat(head_outputs, 1)[indices].cpu(), atol=1e-3)
    scores = activations.score_with_option_edit(2, lambda _, heads: heads)
    assert torch.allclose(scores, activations.unsteered_scores, atol=1e-3)


@pytest.mark.parametrize("model", ["smolvlm"], indirect=True)
def test_reply_log_likelihood_matches_token_by_token_decoding(model, activations):
    prompt = model.encode_question(activations.context, "Why?")
    expected = 0
    for token in model.tokenize_user_text(model.format_reply_prefix("A cat")):
        logits, context = model.compute_next_logits(prompt)
        expected += logits.log_softmax(0)[token].item()
        prompt = Prompt(context, token)
    turns = encode_turns(model, activations.context, [("Why?", "A dog"), ("Why?", "A cat")])
    assert turns.reply_log_likelihoods[1].item() == pytest.approx(expected, abs=1e-3)


def test_hooks_are_removed_after_error_or_cancellation(model, activations):
    def cancel(*_):
        raise CancelledError

    expected_scores = model.score_letters(activations.prompt, activations.letters)
    hook_count = count_hooks(model)
    with pytest.raises(ZeroDivisionError):
        model.score_letters_by_layer(
            activations.prompt, activations.letters, 2, lambda layer, heads: heads * 0 if layer < 2 else 1 / 0
        )
    with pytest.raises(CancelledError):
        stream_reply(activations, lambda _, heads: heads * 2, "", cancel)
    assert count_hooks(model) == hook_count
    assert torch.equal(model.score_letters(activations.prompt, activations.letters), expected_scores)


@pytest.mark.parametrize("model", VIDEO_ARCHITECTURES, indirect=True)
def test_pgd_respects_bound_and_increases_loss(model, activations, video):
    def compute_log_probability(pixels):
        return QuestionActivations(
            model, model.encode_video(pixels, video[1]), model.empty_context, "What is it?", activations.options
        ).unsteered_scores[0]

    attacked = attack_frames(
        video[0], compute_log_probability, AttackSettings(steps=2, bound=3, step=2), ignore_progress
    )
    assert (attacked - video[0]).abs().max() == 3
    assert 0 <= attacked.min() <= attacked.max() <= 255
    assert compute_log_probability(attacked) < compute_log_probability(video[0].float())


def test_special_tokens_in_question_are_encoded_as_text(model):
    lengths = [model.encode_question(model.empty_context, text).context.position for text in ("x", "<image>")]
    assert lengths[1] > lengths[0]


def test_last_prefix_scores_as_the_whole_video_does(model, video, activations):
    indices, prefixes = zip(*model.list_prefix_contexts(activations.context), strict=True)
    choices = [ReplyChoice("What is it?", "It is", ("noise", "a cat"))]
    (expected,) = score_replies(model, [activations.context], choices, is_constrained=False)[0]
    (scores,) = score_replies(model, prefixes, choices, is_constrained=False)[-1]
    assert indices[-1] == len(video[1]) - 1
    assert scores.tolist() == pytest.approx(expected.tolist(), abs=1e-3)


@pytest.mark.skipif(not has_half_kernel(), reason="needs an x86 CPU with no bf16")
def test_answers_use_the_half_weights_and_the_baseline_does_not(model, activations, monkeypatch):
    compute_product = Mock(wraps=torch.ops.quantized.linear_dynamic_fp16)
    monkeypatch.setattr(torch.ops.quantized, "linear_dynamic_fp16", compute_product)
    model.score_letters(activations.prompt, activations.letters)
    model.decoder(input_ids=torch.tensor([[1]]))
    assert compute_product.call_count == 7 * model.layer_count


@pytest.mark.skipif(not has_half_kernel(), reason="needs an x86 CPU with no bf16")
@pytest.mark.parametrize("model", [pytest.param(PRETRAINED_MODEL, marks=pytest.mark.models)], indirect=True)
def test_int8_frames_give_nearly_the_fp32_answer_and_are_named_in_the_record(model, activations, video, monkeypatch):
    quantised_model = VideoModel(model.info.name, "", model.network, model.processor, allows_int8=True)
    with monkeypatch.context() as patches:
        patches.delattr(model.network.model.vision_model, "forward")  # The outputs of `cache_outputs` are fp32's.
        context = quantised_model.encode_video(*video)
    difference = (activations.replace_context(context).unsteered_scores - activations.unsteered_scores).abs().max()
    assert 1e-4 < difference < 0.15
    assert (model.info.dtype, quantised_model.info.dtype) == ("float32", "float32 (frames in int8)")
    assert compute_log_odds(activations.unsteered_scores[None], 1).item() == pytest.approx(
        compute_reference_log_odds(activations, video), abs=2e-3
    )
