"""An action recogniser and an image matcher whose outputs depend only on a picture's strongest colour channel.

Red is a fridge that is being opened, with an apple in it. Green is a table from which a banana is being taken. Blue
is a sink, where something is being poured.
"""

import numpy as np

from tomdemo.records.base import ModelInfo

CLASS_LABELS = ("Opening [something]", "Taking [something] from [somewhere]", "Pouring [something] into [something]")
MATCHING_WORDS = (("fridge", "apple"), ("table", "banana"), ("sink",))


def find_channel(image):
    return int(image.mean((0, 1)).argmax())


class ScriptedRecogniser:
    info = ModelInfo(role="actions", name="scripted/recogniser", revision="0", device="cpu", dtype="float64")

    def classify_window(self, frames):
        return {CLASS_LABELS[find_channel(frames[len(frames) // 2])]: 0.99, "Throwing [something]": 0.01}


class ScriptedMatcher:
    info = ModelInfo(role="perceiver", name="scripted/matcher", revision="0", device="cpu", dtype="float64")

    def embed_images(self, images):
        return 12 * np.eye(3, dtype=np.float32)[list(map(find_channel, images))]

    def embed_texts(self, texts):
        word_lists = [text.rstrip(".").split() for text in texts]
        return np.array([[any(word in own for word in words) for words in MATCHING_WORDS] for own in word_lists], "f")


def get_action_recogniser(pool, progress):
    return ScriptedRecogniser()


def get_image_matcher(pool, progress):
    return ScriptedMatcher()
