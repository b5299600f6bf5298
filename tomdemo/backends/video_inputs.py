"""Convert frames to a video model's inputs. All differences between the supported architectures are handled here."""

import hashlib
import math
from collections.abc import Sequence
from functools import partial
from typing import Any

import torch
from cachetools import LRUCache
from torch import Tensor
from transformers.modeling_outputs import BaseModelOutputWithPooling
from transformers.video_utils import VideoMetadata

from tomdemo.backends.parallel import run_in_parallel
from tomdemo.progress import Progress

VIDEO_ARCHITECTURES = {
    "smolvlm": "SmolVLM2",
    "llava_next_video": "LLaVA-NeXT-Video",
    "qwen2_5_vl": "Qwen2.5-VL",
    "qwen3_vl": "Qwen3-VL",
}
MAX_CACHED_FRAME_COUNT = 512
_TICKS_PER_SECOND = 1000
"""The frame rate given to the processor, so that a frame index is a timestamp in milliseconds."""

Box = tuple[float, float, float, float]
"""Left, top, width and height, as fractions of the frame's size."""


class VideoInputEncoder:
    def __init__(self, network: Any, processor: Any) -> None:
        self._network = network
        self._processor = processor
        self._is_smolvlm = network.config.model_type == "smolvlm"
        self._feature_cache: LRUCache[bytes, Tensor] = LRUCache(MAX_CACHED_FRAME_COUNT)

    def build_inputs(self, text: str, frames: Tensor, times: Sequence[float]) -> dict[str, Any]:
        """Return the network's keyword arguments, which are differentiable with respect to `frames`.

        `frames` is [frame, channel, height, width] from 0 to 255, and `times` are in seconds.
        """
        video_processor = self._processor.video_processor
        padded_frames = list(frames)
        ticks = [round(time * _TICKS_PER_SECOND) for time in times]
        while len(padded_frames) % getattr(video_processor, "temporal_patch_size", 1):  # Qwen encodes frames in pairs.
            padded_frames.append(padded_frames[-1])
            ticks.append(ticks[-1])
        frame_count = len(padded_frames)
        tick_count = max(ticks[-1] - ticks[0], _TICKS_PER_SECOND) * frame_count // max(frame_count - 1, 1)
        metadata = VideoMetadata(tick_count, fps=_TICKS_PER_SECOND, duration=times[-1], frames_indices=ticks)
        # SmolVLM's processor would otherwise upscale each frame before downscaling it to the vision tower's size.
        size_options = {"size": video_processor.max_image_size} if self._is_smolvlm else {}
        video = torch.stack(padded_frames)
        inputs = self._processor(
            text=[text],
            videos=[[video]] if self._is_smolvlm else [video],
            video_metadata=[metadata],
            do_sample_frames=False,
            return_tensors="pt",
            **size_options,
        )
        return {name: value for name, value in inputs.to(self._network.device).items() if name != "video_metadata"}

    def encode_frames(self, inputs: dict[str, Any], progress: Progress) -> dict[str, Any]:
        """Return equivalent inputs. SmolVLM encodes frames independently, so cached features replace its pixels."""
        if not self._is_smolvlm:
            return inputs
        frames = inputs["pixel_values"].split(1, dim=1)
        keys = [hashlib.sha256(frame.cpu().contiguous().numpy()).digest() for frame in frames]
        # The workers write to a plain dict: the cache is not thread-safe, and may be smaller than one video.
        features = {key: self._feature_cache[key] for key in keys if key in self._feature_cache}
        new_frames = {key: frame for key, frame in zip(keys, frames, strict=True) if key not in features}

        @torch.inference_mode()
        def encode_frame(index: int, key: bytes) -> None:
            progress(f"Encoding frame {index + 1} of {len(new_frames)}", index / len(new_frames))
            features[key] = self._network.model.get_image_features(new_frames[key], return_dict=True).pooler_output[0]

        jobs = [partial(encode_frame, index, key) for index, key in enumerate(new_frames)]
        embeddings = self._network.model.vision_model.embeddings
        try:
            # The patch embeddings are transposed, and each layer's two norms would copy them.
            with embeddings.register_forward_hook(lambda _, inputs, output: output.contiguous()):
                run_in_parallel(jobs, [1] * len(jobs))
        finally:  # The frames that were encoded before a cancellation are cached too.
            self._feature_cache.update(features)
        output = BaseModelOutputWithPooling(pooler_output=[features[key] for key in keys])  # type: ignore[arg-type]
        return {"input_ids": inputs["input_ids"], "mm_encoder_outputs": {"image": output}}

    def clear_cache(self) -> None:
        self._feature_cache.clear()

    def locate_patches(self, inputs: dict[str, Any], frame_count: int) -> Tensor:
        """Return the prompt position [frame, row, column] of each patch's token."""
        config = self._network.config
        patch_token = config.image_token_id if self._is_smolvlm else config.video_token_id
        positions: Tensor = (inputs["input_ids"][0] == patch_token).nonzero()[:, 0].cpu()
        if "video_grid_thw" not in inputs:
            return positions.reshape(frame_count, math.isqrt(len(positions) // frame_count), -1)
        temporal_patch_count, grid_height, _ = inputs["video_grid_thw"][0].tolist()
        grid = positions.reshape(temporal_patch_count, grid_height // config.vision_config.spatial_merge_size, -1)
        return grid.repeat_interleave(config.vision_config.temporal_patch_size, 0)[:frame_count]

    def get_patch_region(self, height: int, width: int) -> Box:
        """Return the region of a frame that the patches cover. LLaVA crops the central square."""
        if not getattr(self._processor.video_processor, "do_center_crop", False):
            return (0, 0, 1, 1)
        width_fraction = min(height / width, 1)
        height_fraction = min(width / height, 1)
        return ((1 - width_fraction) / 2, (1 - height_fraction) / 2, width_fraction, height_fraction)
