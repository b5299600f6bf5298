"""Split a clip into short windows at the pauses in its motion, so that a window holds about one action."""

import math
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray
from scipy.ndimage import gaussian_filter1d
from scipy.signal import find_peaks

MIN_WINDOW_SECONDS = 1.0
MAX_WINDOW_SECONDS = 5.0
MAX_WINDOW_COUNT = 16
MIN_PAUSE_DEPTH = 0.9
"""The fall in log motion, from the lower of the peaks on either side, that makes a pause."""
_SMOOTHING_SECONDS = 0.1
_MOTION_FLOOR = 0.3
"""In grey levels. Less motion than this is compression noise."""


def find_window_boundaries(motion: NDArray[np.float64], interval_seconds: float) -> list[int]:
    """Return the indices of the samples that bound the windows, including the first sample and the last.

    Args:
        motion: [sample - 1], the mean absolute change in grey level between consecutive samples.
        interval_seconds: The time between two samples.
    """
    min_length = math.ceil(MIN_WINDOW_SECONDS / interval_seconds)
    log_motion = np.log(gaussian_filter1d(motion, _SMOOTHING_SECONDS / interval_seconds) + _MOTION_FLOOR)
    pauses, properties = find_peaks(-log_motion, distance=min_length, prominence=MIN_PAUSE_DEPTH)
    by_depth = pauses[np.argsort(-properties["prominences"], kind="stable")]
    inner = [int(index) for index in by_depth if min_length <= index <= len(motion) - min_length]
    max_length = max(MAX_WINDOW_SECONDS / interval_seconds, len(motion) / MAX_WINDOW_COUNT)
    while True:
        boundaries = [0]
        for start, end in pairwise([0, *sorted(inner), len(motion)]):
            part_count = max(math.ceil((end - start) / max_length - 1e-9), 1)
            boundaries += [round(start + (end - start) * part / part_count) for part in range(1, part_count + 1)]
        if len(boundaries) <= MAX_WINDOW_COUNT + 1:
            return boundaries
        inner.pop()
