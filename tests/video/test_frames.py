import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.helpers import write_clip
from tomdemo.errors import RefusalError
from tomdemo.progress import ignore_progress
from tomdemo.records.case import Case
from tomdemo.records.video import WINDOW_SECONDS, Viewing
from tomdemo.steering.scene_builder import build_scene
from tomdemo.video.frames import read_frames, sample_frames


@pytest.fixture(scope="module", params=[8, 70])
def video(request, tmp_path_factory):
    """A video whose grey level increases each second. The longer one exceeds `MAX_CONVERTED_SECONDS`."""
    directory = tmp_path_factory.mktemp("video")
    return (
        write_clip(directory / "a.mp4", [(20 * (n % 12),) * 3 for n in range(request.param)], rate=2),
        directory,
        request.param,
    )


@settings(max_examples=10)
@given(st.none() | st.floats(0, 1), st.sampled_from(list(WINDOW_SECONDS)), st.integers(1, 9))
def test_sampled_frames_match_timestamps_and_end_at_query_moment(video, fraction, context, frame_count):
    source, media_directory, duration = video
    moment = fraction and fraction * duration
    clip, frames = sample_frames(source, media_directory, Viewing(moment=moment, context=context, frames=frame_count))
    end = duration if moment is None else moment
    times = [frame.time for frame in frames]
    assert times == sorted(set(times))
    assert end - 0.55 <= times[-1] <= end + 1e-6
    assert times[0] >= end - WINDOW_SECONDS[context] - 0.55
    assert len(frames) == frame_count or min(end, WINDOW_SECONDS[context]) < frame_count
    grey_levels = read_frames(clip, media_directory, frames).mean((1, 2, 3))
    assert grey_levels == pytest.approx([20 * (int(time) % 12) for time in times], abs=5)


def test_moment_past_end_is_refused(video):
    with pytest.raises(RefusalError, match="has no 500 s"):
        sample_frames(*video[:2], Viewing(moment=500))


def test_narration_is_truncated_at_clip_end(video):
    case = Case(question="0:01 C sits\n0:03 C stands\nWhy?", video=video[0], clip_end_time=1.6)
    scene, _ = build_scene(case, Viewing(), video[1], ignore_progress)
    assert (scene.story, scene.frames[-1].time) == ("C sits", pytest.approx(1.5))
    with pytest.raises(RefusalError, match="needs times"):
        build_scene(Case(question="She sits.\nWhy?"), Viewing(moment=1), video[1], ignore_progress)


def test_cue_is_excluded_by_a_query_moment_but_not_by_the_end_of_the_video(video):
    case = Case(question="0:00-0:00.2 C sits\n0:00.3-9:00 C waits\nWhy?", video=video[0])
    assert build_scene(case, Viewing(context="30s"), video[1], ignore_progress)[0].story.endswith("C waits")
    assert build_scene(case, Viewing(moment=0.5), video[1], ignore_progress)[0].story == "C sits"
