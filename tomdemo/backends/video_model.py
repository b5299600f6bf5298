"""A frozen video language model, with access to its attention heads.

Encoded tokens are kept in a key-value cache that later passes continue from and never modify. An answer is scored
on copies of the prompt's last token, each of which attends only to the cache and itself, so that many head
interventions are batched in one pass.
"""

import hashlib
from collections.abc import Iterator, Sequence
from contextlib import nullcontext
from copy import copy
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import torch
from torch import Tensor
from transformers import AutoModelForImageTextToText, AutoProcessor

from tomdemo.backends.checkpointing import recompute_activations
from tomdemo.backends.context_length import check_token_count, get_attention_window, get_context_length
from tomdemo.backends.devices import build_additive_mask, describe_model
from tomdemo.backends.half_weights import HalfWeightCopy
from tomdemo.backends.heads import HeadEdit, create_recording_edit, edit_heads, record_attention, replicate_token
from tomdemo.backends.hub import fetch_model
from tomdemo.backends.int8_weights import Int8WeightCopy, list_quantisable_layers
from tomdemo.backends.linears import compute_in_float32
from tomdemo.backends.loading import load_checkpoint, load_config
from tomdemo.backends.video_inputs import VIDEO_ARCHITECTURES, VideoInputEncoder
from tomdemo.errors import ModelUnavailableError
from tomdemo.progress import ModelLoadMessage, Progress, ignore_progress

ANSWER_PREFIX = "Answer:"
MAX_STORED_FRAME_COUNT = 4
"""A gradient through more frames than this recomputes activations instead of storing them."""
_QUESTION_PLACEHOLDER = "\ue000"


@dataclass(frozen=True)
class Context:
    """An encoded prefix of the chat. `position` is the position ID of the next token.

    `pending_whitespace` is not yet encoded, since the tokenizer splits it differently once text follows.
    `template_suffix` ends the user's turn. `patches` is the result of `VideoInputEncoder.locate_patches`.
    With a video, `video_position_ids` are those of the tokens up to its end, and `video_suffix` has the tokens that
    follow its last patch. `pending_tokens` precede the next turn.
    """

    cache: Any
    position: int
    pending_whitespace: str
    template_suffix: str
    patches: Tensor | None = None
    video_position_ids: tuple[int, ...] = ()
    video_suffix: tuple[int, ...] = ()
    pending_tokens: tuple[int, ...] = ()

    def fork_cache(self) -> Any:
        """Return a copy of the cache to continue from. Tensors are shared, since an update allocates new ones."""
        if (cache := copy(self.cache)) is not None:
            cache.layers = [copy(layer) for layer in cache.layers]
        return cache


@dataclass(frozen=True)
class Prompt:
    """A complete chat. `context` has every token but `last_token`."""

    context: Context
    last_token: int


class VideoModel:
    def __init__(self, name: str, revision: str, network: Any, processor: Any, *, allows_int8: bool = False) -> None:
        self.network = network.eval().requires_grad_(False)
        self.processor = processor
        self.info = describe_model("video", name, revision, network)
        self.input_encoder = VideoInputEncoder(network, processor)
        self.decoder = network.get_decoder()
        self.layer_count: int = self.decoder.config.num_hidden_layers
        self.head_count: int = self.decoder.config.num_attention_heads
        self.head_size: int = self.decoder.layers[0].self_attn.head_dim
        self._half_weights = HalfWeightCopy(self.decoder)
        self._int8_weights = Int8WeightCopy(network) if allows_int8 and list_quantisable_layers(network) else None
        if self._int8_weights:
            self.info = self.info.model_copy(update={"dtype": f"{self.info.dtype} (frames in int8)"})

    @classmethod
    def load(
        cls,
        name: str,
        progress: Progress = ignore_progress,
        dtype: torch.dtype | None = None,
        revision: str | None = None,
    ) -> VideoModel:
        """With an explicit `dtype`, frames are never encoded in int8."""
        directory, revision = fetch_model(name, progress, revision)
        progress(ModelLoadMessage(f"Loading {name}"))
        try:
            if load_config(directory, name).model_type not in VIDEO_ARCHITECTURES:
                raise ModelUnavailableError(
                    f"{name} does not have a supported architecture: {', '.join(VIDEO_ARCHITECTURES.values())}."
                )
            network = load_checkpoint(AutoModelForImageTextToText, directory, name, dtype)
            processor = AutoProcessor.from_pretrained(directory, trust_remote_code=False)
            return cls(name, revision, network, processor, allows_int8=dtype is None)
        except (OSError, ValueError) as error:
            raise ModelUnavailableError(f"{name} could not be loaded as a video model: {error}") from error

    @cached_property
    def fingerprint(self) -> str:
        """A hash of a sample of each weight matrix, independent of the model's name, path, device and dtype."""
        digest = hashlib.sha256()
        for layer in self.decoder.layers:
            for weight in (weight for weight in layer.parameters() if weight.dim() == 2):
                digest.update(weight[:4].bfloat16().float().cpu().numpy().tobytes())
        return digest.hexdigest()[:24]

    def split_chat_template(self, with_video: bool) -> tuple[str, str]:
        """Return the chat template's text before and after the question."""
        content = [{"type": "text", "text": _QUESTION_PLACEHOLDER}]
        if with_video:
            content.insert(0, {"type": "video"})
        text = self.processor.apply_chat_template([{"role": "user", "content": content}], add_generation_prompt=True)
        template_prefix, template_suffix = text.split(_QUESTION_PLACEHOLDER)
        return template_prefix, template_suffix

    def format_reply_prefix(self, reply_prefix: str) -> str:
        """Prepend a space to a non-empty `reply_prefix`, unless the template ends in whitespace."""
        if not reply_prefix or self.empty_context.template_suffix[-1:].isspace():
            return reply_prefix
        return f" {reply_prefix}"

    def encode_video(self, frames: Tensor, times: Sequence[float], progress: Progress = ignore_progress) -> Context:
        """Encode `frames` [frame, channel, height, width], from 0 to 255, at `times` in seconds.

        If `frames` requires gradients, the context is differentiable with respect to it.
        """
        template_prefix, template_suffix = self.split_chat_template(with_video=True)
        text, pending_whitespace = _split_trailing_whitespace(template_prefix)
        inputs = self.input_encoder.build_inputs(text, frames, times)
        tokens = inputs["input_ids"]
        last_token_text = self.processor.tokenizer.decode(tokens[0, -1:])
        if last_token_text.isspace():  # The processor appended whitespace to the video's tokens.
            inputs |= {name: tensor[:, :-1] for name, tensor in inputs.items() if tensor.shape == tokens.shape}
            pending_whitespace = last_token_text + pending_whitespace
        patches = self.input_encoder.locate_patches(inputs, len(times))
        self.check_length(inputs["input_ids"].shape[1])
        position_ids = []  # Qwen's video positions are three-dimensional, so the last is less than the token count.
        is_checkpointed = frames.requires_grad and len(frames) > MAX_STORED_FRAME_COUNT
        with (
            self.decoder.rotary_emb.register_forward_pre_hook(
                lambda _, args, kwargs: position_ids.append(kwargs.get("position_ids", args[-1])), with_kwargs=True
            ),
            recompute_activations(self.network) if is_checkpointed else self._half_weights.enable(),
            self._int8_weights.enable() if self._int8_weights and not frames.requires_grad else nullcontext(),
        ):
            if not frames.requires_grad:
                inputs = self.input_encoder.encode_frames(inputs, progress)
            progress("Encoding the video")
            cache = self.network.model(**inputs, use_cache=True).cache
        positions = tuple(position_ids[0].flatten(0, -2).max(0).values.tolist())
        suffix = tuple(inputs["input_ids"][0, int(patches.max()) + 1 :].tolist())
        return Context(cache, positions[-1] + 1, pending_whitespace, template_suffix, patches, positions, suffix)

    def list_prefix_contexts(self, context: Context) -> list[tuple[int, Context]]:
        """Return (frame index, the context that ends with that frame) for each prefix of an encoded video.

        Attention is causal, so a prefix is a slice of the cache. Frames that were encoded as a pair end together.
        """
        assert context.patches is not None
        lengths = (context.patches.flatten(1).max(1).values + 1).tolist()
        prefixes = []
        for length, frame_index in {length: index for index, length in enumerate(lengths)}.items():
            cache = context.fork_cache()
            cache.crop(length - cache.get_seq_length())
            position = max(context.video_position_ids[:length]) + 1
            prefix = replace(context, cache=cache, position=position, pending_tokens=context.video_suffix)
            prefixes.append((frame_index, prefix))
        return prefixes

    @cached_property
    def empty_context(self) -> Context:
        """A context with no video."""
        template_prefix, template_suffix = self.split_chat_template(with_video=False)
        text, pending_whitespace = _split_trailing_whitespace(template_prefix)
        initial_context = Context(None, 0, pending_whitespace, template_suffix)
        return self._append_tokens(initial_context, self.processor.tokenizer.encode(text))

    def append_text(self, context: Context, text: str) -> Context:
        """Return `context` extended by `text` and a pending line break."""
        if not text:
            return context
        tokens = self.tokenize_user_text(context.pending_whitespace + text)
        return replace(self._append_tokens(context, tokens), pending_whitespace="\n")

    def encode_question(self, context: Context, question: str, reply_prefix: str = "") -> Prompt:
        """Return the prompt that asks `question` after `context` and starts the reply with `reply_prefix`."""
        *tokens, last_token = self.tokenize_turn(context, question, reply_prefix)
        return Prompt(self._append_tokens(context, tokens), last_token)

    def score_letters(
        self, prompt: Prompt, letters: Sequence[str], copy_count: int = 1, edit: HeadEdit | None = None
    ) -> Tensor:
        """Return log-probabilities [copy, letter], normalised over the letters."""
        hidden_states, _ = self._run_decoder(prompt.context, [], [[prompt.last_token]] * copy_count, edit)
        return self.compute_letter_log_probabilities(hidden_states, letters)

    def score_letters_by_layer(self, prompt: Prompt, letters: Sequence[str], copy_count: int, edit: HeadEdit) -> Tensor:
        """As `score_letters`, but the pass starts with one copy, and `copy_count` more are appended at each layer.

        The pass is in fp32 whatever the weights' dtype, since bf16 rounding exceeds most differences between copies.
        """
        is_visible = _build_visibility(prompt.context, 0, [1] * (1 + copy_count * self.layer_count))
        mask = build_additive_mask(is_visible.to(self.network.device), torch.float32)
        with compute_in_float32(self.decoder), replicate_token(self.decoder, copy_count, mask):
            return self.score_letters(prompt, letters, 1, edit)

    def capture_activations(self, prompt: Prompt) -> tuple[Tensor, Tensor]:
        """Return the last token's head outputs [layer, head, size] and attention weights [layer, head, key]."""
        head_outputs: list[Tensor] = []
        attention_weights: list[Tensor] = []
        with record_attention(self.decoder, attention_weights):
            self._run_decoder(prompt.context, [], [[prompt.last_token]], create_recording_edit(head_outputs))
        return (
            torch.cat([outputs.cpu() for outputs in head_outputs]).float(),
            torch.stack([weights.cpu() for weights in attention_weights]).float(),
        )

    def compute_next_logits(self, prompt: Prompt, edit: HeadEdit | None = None) -> tuple[Tensor, Context]:
        """Return the next token's logits [vocabulary], and the context extended by `prompt.last_token`."""
        hidden_states, context = self._run_decoder(prompt.context, [prompt.last_token], [], edit)
        return self.network.lm_head(hidden_states[-1]), context

    def generate_reply(self, prompt: Prompt, max_token_count: int, edit: HeadEdit | None = None) -> Iterator[str]:
        """Yield the greedy reply so far, after each token. `edit` applies at the last prompt token and each new one."""
        tokenizer = self.processor.tokenizer
        context = prompt.context
        tokens = [prompt.last_token]
        while len(tokens) <= max_token_count:
            logits, context = self.compute_next_logits(Prompt(context, tokens[-1]), edit)
            tokens.append(int(logits.argmax()))
            if tokens[-1] in (tokenizer.eos_token_id, *tokenizer.all_special_ids):
                return
            yield tokenizer.decode(tokens[1:], skip_special_tokens=True).strip()

    def compute_letter_log_probabilities(self, hidden_states: Tensor, letters: Sequence[str]) -> Tensor:
        """Return log-probabilities [row, letter] from the last layer's `hidden_states` [row, size]."""
        weights = self.network.lm_head.weight[[self._tokenize_text(f" {letter.upper()}")[-1] for letter in letters]]
        scores: Tensor = (hidden_states.to(weights.device).float() @ weights.float().T).log_softmax(1).cpu()
        return scores

    def _append_tokens(self, context: Context, tokens: list[int]) -> Context:
        return self._run_decoder(context, tokens, [])[1]

    def _run_decoder(
        self, context: Context, prefix: list[int], branches: Sequence[list[int]], edit: HeadEdit | None = None
    ) -> tuple[Tensor, Context]:
        """Encode `prefix`, then each branch independently. Return hidden states [token, size] and the new context."""
        branch_position = context.position + len(prefix)
        branch_lengths = [len(branch) for branch in branches]
        tokens = prefix + [token for branch in branches for token in branch]
        positions = [
            *range(context.position, branch_position),
            *(branch_position + offset for length in branch_lengths for offset in range(length)),
        ]
        is_visible = _build_visibility(context, len(prefix), branch_lengths)
        hidden_states, cache = self.run_tokens(context, tokens, torch.tensor(positions), is_visible, edit)
        return hidden_states, replace(context, cache=cache, position=branch_position, pending_tokens=())

    def run_tokens(
        self, context: Context, tokens: list[int], positions: Tensor, is_visible: Tensor, edit: HeadEdit | None = None
    ) -> tuple[Tensor, Any]:
        """Return hidden states [token, size] and the extended cache. `is_visible` is [token, cached token or token]."""
        self.check_length(int(positions.max()) + 1)
        device = self.network.device
        with edit_heads(self.decoder, edit), self._half_weights.enable():
            output = self.decoder(
                input_ids=torch.tensor([tokens], device=device),
                position_ids=positions[None].to(device),
                attention_mask=build_additive_mask(is_visible.to(device), self.network.dtype),
                cache=context.fork_cache(),
                use_cache=True,
            )
        return output.last_hidden_state[0], output.cache

    def check_length(self, token_count: int) -> None:
        """The masks have no sliding window, so a decoder's window is a limit too."""
        config = self.decoder.config
        check_token_count(token_count, min(get_context_length(config), get_attention_window(config)), self.info.name)

    def tokenize_turn(self, context: Context, question: str, reply_prefix: str) -> list[int]:
        return (
            list(context.pending_tokens)
            + self.tokenize_user_text(context.pending_whitespace + question)
            + self._tokenize_text(context.template_suffix)
            + self.tokenize_user_text(self.format_reply_prefix(reply_prefix))
        )

    def tokenize_user_text(self, text: str) -> list[int]:
        """Special tokens in `text` are tokenized as ordinary text."""
        return self._tokenize_text(text, split_special_tokens=True)

    def _tokenize_text(self, text: str, **options: bool) -> list[int]:
        return list(self.processor.tokenizer.encode(text, add_special_tokens=False, **options))


def _build_visibility(context: Context, prefix_length: int, branch_lengths: Sequence[int]) -> Tensor:
    """Return [token, cached token or token]. Each token attends causally to the cache, the prefix and its branch."""
    segment_lengths = torch.tensor([prefix_length, *branch_lengths])
    segment_ids = torch.arange(len(segment_lengths)).repeat_interleave(segment_lengths)
    is_visible = ((segment_ids[:, None] == segment_ids) | (segment_ids == 0)).tril()
    cached_count = context.cache.get_seq_length() if context.cache else 0
    return torch.nn.functional.pad(is_visible, (cached_count, 0), value=True)


def _split_trailing_whitespace(text: str) -> tuple[str, str]:
    stripped_text = text.rstrip()
    return stripped_text, text[len(stripped_text) :]
