"""An LRU cache of decoded frames, encoded contexts and activations, which later questions on a scene reuse."""

from collections.abc import Callable, Hashable, Sequence
from pathlib import Path
from typing import Any

import torch
from cachetools import LRUCache
from torch import Tensor

from tomdemo.backends.video_model import Context, VideoModel
from tomdemo.progress import Progress
from tomdemo.records.video import Scene
from tomdemo.steering.activations import QuestionActivations
from tomdemo.video.frames import read_frames, save_thumbnails

MAX_ENTRY_COUNT = 12
"""The total number of cached frame sets, contexts, activations and results."""


class VideoContextCache:
    def __init__(self, model: VideoModel, media_directory: Path) -> None:
        self.model = model
        self.media_directory = media_directory
        self._entries: LRUCache[Hashable, Any] = LRUCache(MAX_ENTRY_COUNT)

    def load_frames(self, scene: Scene) -> Tensor:
        """Return uint8 pixels [frame, channel, height, width], and save the thumbnails."""

        def decode_frames() -> Tensor:
            assert scene.clip is not None
            pixels = read_frames(scene.clip, self.media_directory, scene.frames)
            save_thumbnails(pixels, scene.frames, self.media_directory)
            return torch.from_numpy(pixels).permute(0, 3, 1, 2)

        return self.get_or_compute(("frames", scene.clip, scene.frames), decode_frames, lambda _: self.has_files(scene))

    def get_video_context(self, scene: Scene, progress: Progress) -> Context:
        """Return the context of the frames alone, which every narration and question continues from."""
        return self.get_or_compute(
            ("video", scene.clip, scene.frames),
            lambda: self._encode_scene(Scene(frames=scene.frames), self.load_frames(scene), progress),
        )

    def get_activations(
        self, scene: Scene, question: str, options: Sequence[str], progress: Progress
    ) -> QuestionActivations:
        """The baseline context omits the video or, if `scene` has no video, the narration."""

        def encode_contexts() -> tuple[Context, Context]:
            text_context = self.model.append_text(self.model.empty_context, scene.story)
            if scene.clip is None:
                return text_context, self.model.empty_context
            return self.model.append_text(self.get_video_context(scene, progress), scene.story), text_context

        context, baseline_context = self.get_or_compute(scene, encode_contexts)
        return self.get_or_compute(
            (scene, question, *options),
            lambda: QuestionActivations(self.model, context, baseline_context, question, tuple(options)),
        )

    def replace_frames(
        self, activations: QuestionActivations, scene: Scene, pixels: Tensor, progress: Progress
    ) -> QuestionActivations:
        """Return `activations` for the same question, with `pixels` as the frames at the timestamps of `scene`."""
        return activations.replace_context(self._encode_scene(scene, pixels, progress))

    def has_files(self, scene: Scene, trace: str | None = None) -> bool:
        """Return whether the thumbnails and `trace` exist. Deleting a run removes them, but not the cache entries."""
        file_names = [trace, *(frame.file for frame in scene.frames)]
        return all((self.media_directory / name).exists() for name in file_names if name)

    def get_or_compute[Value](
        self, key: Hashable, compute: Callable[[], Value], is_valid: Callable[[Value], bool] = lambda _: True
    ) -> Value:
        """Return the value cached under `key`. Call `compute` if it is missing or fails `is_valid`."""
        value: Value | None = self._entries.get(key)
        if value is None or not is_valid(value):
            value = compute()
            self._entries[key] = value
        return value

    def clear_cache(self) -> None:
        self._entries.clear()
        self.model.input_encoder.clear_cache()

    def _encode_scene(self, scene: Scene, pixels: Tensor, progress: Progress) -> Context:
        times = [frame.time - scene.frames[0].time for frame in scene.frames]
        return self.model.append_text(self.model.encode_video(pixels, times, progress), scene.story)
