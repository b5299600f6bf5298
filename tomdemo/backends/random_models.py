"""Real architectures with random weights, built from their configurations with no network.

`small` has a few narrow layers. `full` has the dimensions of Llama 3.1 8B, Flan-T5-base, LLaVA-NeXT-Video-7B,
Qwen2.5-VL-7B, Qwen3-VL-8B and SmolVLM2-500M. They exercise a device, and never answer a case.
"""

from collections.abc import Callable, Iterable
from typing import Any

import torch
import transformers
from tokenizers import Tokenizer, decoders, models, pre_tokenizers, trainers

from tomdemo.records.diagnostics import ModelSize

_SPECIAL_TOKENS = (
    "<eos>", "<image>", "<video>", "<fake_token_around_image>", "<global-img>", "<|image_pad|>", "<|video_pad|>",
    "<|vision_start|>", "<|vision_end|>",
)  # fmt: skip
_SMALL_VOCABULARY_SIZE = 512
_QWEN_VIDEO_TOKENS = "<|vision_start|><|video_pad|><|vision_end|>"


def build_tokenizer(texts: Iterable[str] = ()) -> Any:
    """A byte-level BPE tokenizer with merges learned from `texts`. With no text, each byte is a token."""
    tokenizer = Tokenizer(models.BPE())
    tokenizer.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
    tokenizer.decoder = decoders.ByteLevel()
    trainer = trainers.BpeTrainer(
        vocab_size=_SMALL_VOCABULARY_SIZE - len(_SPECIAL_TOKENS),
        initial_alphabet=pre_tokenizers.ByteLevel.alphabet(),
        show_progress=False,
    )
    tokenizer.train_from_iterator(texts, trainer)
    tokenizer.add_special_tokens(list(_SPECIAL_TOKENS))
    return transformers.PreTrainedTokenizerFast(tokenizer_object=tokenizer, eos_token="<eos>", pad_token="<eos>")


def build_language_network(size: ModelSize, tokenizer: Any, device: torch.device, dtype: torch.dtype) -> Any:
    config = transformers.LlamaConfig(**_build_decoder_options(size, tokenizer, 128_256, 4096, 14_336, 32, 32, 8))
    return _instantiate_network(transformers.AutoModelForCausalLM, config, device, dtype)


def build_reader_network(size: ModelSize, tokenizer: Any, device: torch.device, dtype: torch.dtype) -> Any:
    small_options: dict[str, Any] = {"d_model": 48, "d_kv": 12, "d_ff": 64, "num_layers": 2, "num_heads": 4}
    full_options: dict[str, Any] = {"d_model": 768, "d_kv": 64, "d_ff": 2048, "num_layers": 12, "num_heads": 12}
    config = transformers.T5Config(
        vocab_size=len(tokenizer), feed_forward_proj="gated-gelu", **(full_options if size == "full" else small_options)
    )
    config.decoder_start_token_id = tokenizer.pad_token_id
    return _instantiate_network(transformers.AutoModelForSeq2SeqLM, config, device, dtype)


def build_video_network(
    family: str, size: ModelSize, tokenizer: Any, device: torch.device, dtype: torch.dtype, seed: int = 0
) -> tuple[Any, Any]:
    """Return the network and its processor. `family` is a key of `video_inputs.VIDEO_ARCHITECTURES`."""
    config, processor = _VIDEO_BUILDERS[family](size, tokenizer)
    return _instantiate_network(transformers.AutoModelForImageTextToText, config, device, dtype, seed), processor


def _instantiate_network(auto_class: Any, config: Any, device: torch.device, dtype: torch.dtype, seed: int = 0) -> Any:
    torch.manual_seed(seed)
    with device:
        network = auto_class.from_config(config, dtype=dtype)
    for weight in network.parameters():  # Published weights are bf16 values, which some CPU paths depend on.
        weight.data.copy_(weight.data.bfloat16())
    return network


def _build_decoder_options(size: ModelSize, tokenizer: Any, *full_dimensions: int) -> dict[str, Any]:
    keys = (
        "vocab_size", "hidden_size", "intermediate_size", "num_hidden_layers", "num_attention_heads",
        "num_key_value_heads",
    )  # fmt: skip
    options = dict(zip(keys, full_dimensions if size == "full" else (len(tokenizer), 32, 64, 3, 4, 2), strict=True))
    return options | {
        "head_dim": options["hidden_size"] // options["num_attention_heads"],
        "initializer_range": 0.01 if size == "full" else 0.2,
        "max_position_embeddings": 32_768 if size == "full" else 4096,
        "bos_token_id": None,
        "eos_token_id": tokenizer.eos_token_id,
        "pad_token_id": tokenizer.pad_token_id,
    }


def _build_vit_options(size: ModelSize, *full_dimensions: int) -> dict[str, Any]:
    keys = ("hidden_size", "intermediate_size", "num_hidden_layers", "num_attention_heads", "image_size", "patch_size")
    options = dict(zip(keys, full_dimensions if size == "full" else (16, 32, 2, 2, 32, 8), strict=True))
    return options | {"initializer_range": 0.02 if size == "full" else 0.2}


def _build_chat_template(video_placeholder: str, suffix: str) -> str:
    parts = (
        "{% for p in messages[0].content %}{{ p.text if p.type == 'text' else '"
        + video_placeholder
        + "' }}{% endfor %}"
    )
    return f"User: {parts}{{{{ '{suffix}' }}}}"


def _build_smolvlm(size: ModelSize, tokenizer: Any) -> tuple[Any, Any]:
    vision_options = _build_vit_options(size, 768, 3072, 12, 12, 512, 16)
    scale_factor = 4 if size == "full" else 2
    config = transformers.SmolVLMConfig(
        text_config=_build_decoder_options(size, tokenizer, 49_280, 960, 2560, 32, 15, 5) | {"model_type": "llama"},
        vision_config=vision_options,
        image_token_id=tokenizer.convert_tokens_to_ids("<image>"),
        scale_factor=scale_factor,
    )
    config.pad_token_id = tokenizer.pad_token_id
    video_processor = transformers.SmolVLMVideoProcessor(max_image_size={"longest_edge": vision_options["image_size"]})
    frame_token_count = (vision_options["image_size"] // vision_options["patch_size"] // scale_factor) ** 2
    template = _build_chat_template("<video>", "\\nAI:")
    return config, transformers.SmolVLMProcessor(
        transformers.SmolVLMImageProcessor(), tokenizer, video_processor, frame_token_count, template
    )


def _build_llava_next_video(size: ModelSize, tokenizer: Any) -> tuple[Any, Any]:
    vision_options = _build_vit_options(size, 1024, 4096, 24, 16, 336, 14)
    config = transformers.LlavaNextVideoConfig(
        text_config=_build_decoder_options(size, tokenizer, 32_064, 4096, 11_008, 32, 32, 32) | {"model_type": "llama"},
        vision_config=vision_options | {"model_type": "clip_vision_model"},
        image_token_index=tokenizer.convert_tokens_to_ids("<image>"),
        video_token_index=tokenizer.convert_tokens_to_ids("<video>"),
    )
    image_size = vision_options["image_size"]
    video_processor = transformers.LlavaNextVideoVideoProcessor(
        size={"shortest_edge": image_size}, crop_size={"height": image_size, "width": image_size}
    )
    template = _build_chat_template("<video>\\n", " AI:")
    image_processor = transformers.LlavaNextImageProcessor()
    return config, transformers.LlavaNextVideoProcessor(
        video_processor, image_processor, tokenizer, template, vision_options["patch_size"], "default"
    )


def _build_qwen2_5_vl(size: ModelSize, tokenizer: Any) -> tuple[Any, Any]:
    decoder_options = _build_decoder_options(size, tokenizer, 152_064, 3584, 18_944, 28, 28, 4)
    vision_options = {"depth": 32, "hidden_size": 1280, "intermediate_size": 3420, "num_heads": 16, "patch_size": 14}
    block_options = {"fullatt_block_indexes": [7, 15, 23, 31] if size == "full" else [1]}
    classes = transformers.Qwen2_5_VLConfig, transformers.Qwen2_5_VLProcessor, transformers.Qwen2VLVideoProcessor
    return _build_qwen(size, tokenizer, decoder_options, vision_options, block_options, *classes)


def _build_qwen3_vl(size: ModelSize, tokenizer: Any) -> tuple[Any, Any]:
    decoder_options = _build_decoder_options(size, tokenizer, 151_936, 4096, 12_288, 36, 32, 8)
    vision_options = {"depth": 27, "hidden_size": 1152, "intermediate_size": 4304, "num_heads": 16, "patch_size": 16}
    block_options = {"deepstack_visual_indexes": [8, 16, 24] if size == "full" else [0]}
    classes = transformers.Qwen3VLConfig, transformers.Qwen3VLProcessor, transformers.Qwen3VLVideoProcessor
    return _build_qwen(size, tokenizer, decoder_options, vision_options, block_options, *classes)


def _build_qwen(
    size: ModelSize,
    tokenizer: Any,
    decoder_options: dict[str, Any],
    vision_options: dict[str, Any],
    block_options: dict[str, list[int]],
    config_class: Any,
    processor_class: Any,
    video_processor_class: Any,
) -> tuple[Any, Any]:
    rope = {"rope_type": "default", "rope_theta": 1e6, "mrope_section": [16, 24, 24]}
    pixel_counts = {"shortest_edge": 3136, "longest_edge": 12_845_056}
    if size == "small":
        rope |= {"rope_theta": 100.0, "mrope_section": [2, 1, 1]}
        pixel_counts = {"shortest_edge": 256, "longest_edge": 8192}
        vision_options = {"depth": 2, "hidden_size": 16, "intermediate_size": 32, "num_heads": 2, "patch_size": 8}
    config = config_class(
        text_config=decoder_options | {"rope_parameters": rope},
        vision_config=vision_options
        | block_options
        | {
            "out_hidden_size": decoder_options["hidden_size"],
            "initializer_range": decoder_options["initializer_range"],
        },
        image_token_id=tokenizer.convert_tokens_to_ids("<|image_pad|>"),
        video_token_id=tokenizer.convert_tokens_to_ids("<|video_pad|>"),
        vision_start_token_id=tokenizer.convert_tokens_to_ids("<|vision_start|>"),
        vision_end_token_id=tokenizer.convert_tokens_to_ids("<|vision_end|>"),
    )
    video_processor = video_processor_class(patch_size=vision_options["patch_size"], size=pixel_counts)
    template = _build_chat_template(_QWEN_VIDEO_TOKENS, "\\nAI\\n")
    return config, processor_class(transformers.Qwen2VLImageProcessor(), tokenizer, video_processor, template)


_VIDEO_BUILDERS: dict[str, Callable[[ModelSize, Any], tuple[Any, Any]]] = {
    "smolvlm": _build_smolvlm,
    "llava_next_video": _build_llava_next_video,
    "qwen2_5_vl": _build_qwen2_5_vl,
    "qwen3_vl": _build_qwen3_vl,
}
