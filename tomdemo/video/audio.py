"""Read a video's audio into memory. It passes through the worker's pipe, and is never written to a file."""

from base64 import b64decode
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from tomdemo.progress import Progress
from tomdemo.video.importing import check_file
from tomdemo.video.isolation import run_worker


def read_audio(source: Path, progress: Progress) -> NDArray[np.float32]:
    """Return mono samples in [-1, 1] at `AUDIO_SAMPLE_RATE`. Sample 0 is at the first displayed frame."""
    check_file(source)
    data = b64decode(run_worker(source, progress, "Reading the audio", reads_audio=True)["samples"])
    return np.divide(np.frombuffer(data, np.int16), 2**15, dtype=np.float32)
