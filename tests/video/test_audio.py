import numpy as np
import pytest

from tests.video.clips import write_video_with_audio
from tomdemo.errors import RefusalError
from tomdemo.progress import ignore_progress
from tomdemo.video.audio import read_audio
from tomdemo.video.limits import AUDIO_SAMPLE_RATE, MAX_AUDIO_SECONDS

TONE = 0.5 * np.sin(np.arange(24_000) / 10)
"""Half a second."""


@pytest.mark.parametrize(("video_start", "expected_onsets"), [(0, [0.5, 3]), (2, [1])])
def test_samples_are_on_the_clock_of_the_first_frame(tmp_path, video_start, expected_onsets):
    video = write_video_with_audio(tmp_path / "gap.mkv", [(0.5, TONE), (3, TONE)], video_start)
    indices = np.flatnonzero(np.abs(read_audio(video, ignore_progress)) > 0.2)
    onsets = indices[np.diff(indices, prepend=-AUDIO_SAMPLE_RATE) > AUDIO_SAMPLE_RATE / 2] / AUDIO_SAMPLE_RATE
    assert onsets.tolist() == pytest.approx(expected_onsets, abs=0.02)


def test_video_with_no_audio_track_is_refused(numbered_video):
    with pytest.raises(RefusalError, match=r"plain\.mp4 has no audio track"):
        read_audio(numbered_video, ignore_progress)


def test_audio_over_the_limit_is_refused(tmp_path):
    video = write_video_with_audio(tmp_path / "long.mkv", [(0, TONE), (MAX_AUDIO_SECONDS + 1, TONE)])
    with pytest.raises(RefusalError, match="more than 60 minutes of audio"):
        read_audio(video, ignore_progress)
