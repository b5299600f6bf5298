"""Small random instances of each supported video architecture, saved with their real processors."""

import torch

from tomdemo.backends.random_models import build_tokenizer, build_video_network


def save_backbone(family, directory, seed=0):
    """Save a random network of `family` and its processor, and return `directory` as a model name."""
    network, processor = build_video_network(
        family, "small", build_tokenizer(), torch.device("cpu"), torch.float32, seed
    )
    network.save_pretrained(directory)
    processor.save_pretrained(directory)
    return str(directory)
