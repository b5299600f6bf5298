"""The baseline for timing and parity of a video question: the processor, then transformers' `generate`."""

from collections.abc import Sequence

import torch
from torch import Tensor

from tomdemo.backends.video_model import VideoModel


@torch.inference_mode()
def generate_baseline_reply(
    model: VideoModel, frames: Tensor, times: Sequence[float], question: str, reply_prefix: str = "", tokens: int = 1
) -> tuple[str, Tensor]:
    """Return the greedy reply of at most `tokens` tokens, and the logits [vocabulary] of its first token."""
    template_prefix, template_suffix = model.split_chat_template(with_video=True)
    text = f"{template_prefix}{question}{template_suffix}{model.format_reply_prefix(reply_prefix)}"
    inputs = model.input_encoder.build_inputs(text, frames, times)
    output = model.network.generate(
        **inputs, max_new_tokens=tokens, do_sample=False, output_logits=True, return_dict_in_generate=True
    )
    reply_tokens = output.sequences[0, inputs["input_ids"].shape[1] :]
    return model.processor.tokenizer.decode(reply_tokens, skip_special_tokens=True).strip(), output.logits[0][0]
