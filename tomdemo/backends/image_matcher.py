"""A contrastive image and text model, which tells which of some descriptions fits a picture."""

from collections.abc import Sequence
from itertools import batched
from pathlib import Path
from typing import Any

import numpy as np
import torch
from cachetools import LRUCache
from numpy.typing import NDArray
from safetensors import safe_open
from safetensors.torch import save_file
from transformers import AutoModel, AutoProcessor

from tomdemo.backends.devices import describe_model
from tomdemo.backends.hub import fetch_model
from tomdemo.backends.loading import load_checkpoint
from tomdemo.errors import ModelUnavailableError
from tomdemo.paths import PERCEPTION_DIRECTORY
from tomdemo.progress import Progress

EMBEDDINGS_PATH = PERCEPTION_DIRECTORY / "embeddings.safetensors"
"""The embeddings of the vocabulary's descriptions, which would take a minute of CPU time at each start."""
MAX_CACHED_TEXT_COUNT = 4096
_TEXT_BATCH_SIZE = 32
Embeddings = NDArray[np.float32]


class ImageMatcher:
    """An image's embedding times a text's is their logit, up to a constant."""

    def __init__(self, name: str, revision: str, network: Any, processor: Any) -> None:
        self._network = network.eval().requires_grad_(False)
        self._processor = processor
        self._text_cache: LRUCache[str, Embeddings] = LRUCache(MAX_CACHED_TEXT_COUNT)
        self.info = describe_model("perceiver", name, revision, network)
        with safe_open(EMBEDDINGS_PATH, "pt") as file:
            if file.metadata()["revision"] == revision:
                self._text_cache.update({text: file.get_tensor(text).float().numpy() for text in file.offset_keys()})

    @classmethod
    def load(cls, name: str, progress: Progress) -> ImageMatcher:
        directory, revision = fetch_model(name, progress)
        try:
            network = load_checkpoint(AutoModel, directory, name, None)
            return cls(name, revision, network, AutoProcessor.from_pretrained(directory, trust_remote_code=False))
        except (OSError, ValueError) as error:
            raise ModelUnavailableError(f"{name} could not be loaded as an image matcher: {error}") from error

    @torch.inference_mode()
    def embed_images(self, images: Sequence[NDArray[np.uint8]]) -> Embeddings:
        """Return [image, size] from RGB images [height, width, channel]."""
        inputs = self._processor(images=list(images), input_data_format="channels_last", return_tensors="pt")
        features = self._network.get_image_features(**inputs.to(self._network.device, self._network.dtype))
        scale = float(self._network.logit_scale.float().exp())
        return np.asarray(_normalise(features.pooler_output) * scale)

    @torch.inference_mode()
    def embed_texts(self, texts: Sequence[str]) -> Embeddings:
        """Return [text, size]. SigLIP was trained on lower-case texts that are padded to its maximum length."""
        embeddings = {text: self._text_cache[text] for text in texts if text in self._text_cache}
        length = self._network.config.text_config.max_position_embeddings
        for batch in batched(dict.fromkeys(t for t in texts if t not in embeddings), _TEXT_BATCH_SIZE, strict=False):
            inputs = self._processor(
                text=[text.lower() for text in batch],
                padding="max_length",
                truncation=True,
                max_length=length,
                return_tensors="pt",
            )
            features = self._network.get_text_features(**inputs.to(self._network.device))
            embeddings |= zip(batch, _normalise(features.pooler_output), strict=True)
        self._text_cache.update(embeddings)
        return np.stack([embeddings[text] for text in texts])

    def save_embeddings(self, texts: Sequence[str], path: Path) -> None:
        tensors = dict(zip(texts, torch.from_numpy(self.embed_texts(texts)).half(), strict=True))
        save_file({text: row.clone() for text, row in tensors.items()}, path, {"revision": self.info.revision})


def _normalise(features: torch.Tensor) -> Embeddings:
    return torch.nn.functional.normalize(features.float(), dim=-1).cpu().numpy()
