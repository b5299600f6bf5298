"""A video classifier of hand actions. Unlike the video language model, it sees motion and its direction."""

from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from transformers import AutoModelForVideoClassification, AutoVideoProcessor

from tomdemo.backends.devices import describe_model
from tomdemo.backends.hub import fetch_model
from tomdemo.backends.loading import load_checkpoint
from tomdemo.errors import ModelUnavailableError
from tomdemo.progress import Progress

INPUT_PIXELS = 160
"""V-JEPA 2's rotary positions allow any size. Its own, 256, takes three times as long."""
CROP_FRACTION = 0.75
"""In first-person video the hands are in the lower middle of the picture."""


class ActionRecogniser:
    def __init__(self, name: str, revision: str, network: Any, processor: Any) -> None:
        self._network = network.eval().requires_grad_(False)
        self._processor = processor
        self.info = describe_model("actions", name, revision, network)

    @classmethod
    def load(cls, name: str, progress: Progress) -> ActionRecogniser:
        directory, revision = fetch_model(name, progress)
        try:
            network = load_checkpoint(AutoModelForVideoClassification, directory, name, None, crop_size=INPUT_PIXELS)
            return cls(name, revision, network, AutoVideoProcessor.from_pretrained(directory, trust_remote_code=False))
        except (OSError, ValueError) as error:
            raise ModelUnavailableError(f"{name} could not be loaded as an action recogniser: {error}") from error

    @torch.inference_mode()
    def classify_window(self, frames: NDArray[np.uint8]) -> dict[str, float]:
        """Return each class's probability by its label. `frames` is RGB [frame, height, width, channel]."""
        _, height, width, _ = frames.shape
        crop_width = max(int(width * CROP_FRACTION), 1)
        crop_height = max(min(height, crop_width), int(height * CROP_FRACTION))
        left = (width - crop_width) // 2
        video = torch.from_numpy(frames[:, -crop_height:, left : left + crop_width]).permute(0, 3, 1, 2)
        size = {"height": INPUT_PIXELS, "width": INPUT_PIXELS}
        inputs = self._processor(video, size=size, do_center_crop=False, return_tensors="pt")
        pixels = inputs["pixel_values_videos"].to(self._network.device, self._network.dtype)
        probabilities = self._network(pixel_values_videos=pixels).logits[0].float().softmax(0).tolist()
        return {label: probabilities[index] for index, label in self._network.config.id2label.items()}
