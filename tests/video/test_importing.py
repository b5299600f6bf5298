import hashlib
import shutil
import subprocess
from pathlib import Path

import av
import numpy as np
import pytest

from tests.video.clips import decode_frames, read_frame_numbers, write_video
from tomdemo.errors import RefusalError
from tomdemo.video import importing
from tomdemo.video.importing import build_ffmpeg_command, import_video, read_source_times


def test_identical_frames_share_one_file(tmp_path, media_directory, numbered_video):
    copy = shutil.copy(numbered_video, tmp_path / "厨房 vidéo.mp4")
    clip = import_video(numbered_video, media_directory)
    assert clip.file == f"{hashlib.sha256(numbered_video.read_bytes()).hexdigest()[:24]}.mp4"
    assert (
        import_video(copy, media_directory) == import_video(numbered_video, media_directory, start=-60, end=99) == clip
    )
    assert import_video(numbered_video, media_directory, start=-2) == import_video(
        numbered_video, media_directory, start=4
    )
    assert len(list(media_directory.glob("*.mp4"))) == 2


def test_cached_import_skips_decoding_and_hashing(media_directory, numbered_video, monkeypatch):
    clip = import_video(numbered_video, media_directory, start=1, end=2)
    monkeypatch.setattr(importing, "run_worker", None)
    opened_paths = []
    open_path = Path.open
    monkeypatch.setattr(
        Path, "open", lambda path, *args, **kwargs: opened_paths.append(path) or open_path(path, *args, **kwargs)
    )
    assert import_video(numbered_video, media_directory, start=1.0, end=2.0) == clip
    assert numbered_video not in opened_paths


def test_cache_is_invalidated_by_changed_source_or_deleted_clip(tmp_path, media_directory):
    source = write_video(tmp_path / "a.mp4", range(30))
    (media_directory / import_video(source, media_directory).file).unlink()
    assert len(read_frame_numbers(media_directory / import_video(source, media_directory).file)) == 25
    assert import_video(write_video(source, range(60)), media_directory).seconds == 2


def test_location_metadata_is_removed(tmp_path, media_directory):
    def add_location(stream):
        stream.container.metadata.update(location="+48.8584+002.2945/", comment="Eiffel")

    source = write_video(tmp_path / "a.mp4", range(3), configure_stream=add_location)
    with (
        av.open(str(source)) as before,
        av.open(str(media_directory / import_video(source, media_directory).file)) as after,
    ):
        assert {"location", "comment"} <= set(before.metadata)
        assert set(after.metadata) == {"major_brand", "minor_version", "compatible_brands", "encoder"}


@pytest.mark.parametrize(
    ("content", "message"),
    [(b"", "empty"), (b"hello", "not a video"), (b"ffconcat version 1.0\nfile real.mp4\n", "not a video")],
)
def test_non_video_file_is_refused(tmp_path, media_directory, numbered_video, content, message):
    shutil.copy(numbered_video, tmp_path / "real.mp4")
    (tmp_path / "a.mp4").write_bytes(content)
    with pytest.raises(RefusalError, match=message):
        import_video(tmp_path / "a.mp4", media_directory)
    assert not list(media_directory.iterdir())


def test_audio_only_file_is_refused(tmp_path, media_directory):
    with av.open(str(tmp_path / "a.mp4"), "w") as output:
        stream = output.add_stream("aac", 8000, layout="mono")
        silence = av.AudioFrame.from_ndarray(np.zeros((1, 8000), np.float32), "fltp", "mono")
        silence.sample_rate = 8000
        output.mux(stream.encode(silence) + stream.encode(None))
    with pytest.raises(RefusalError, match="has no video track"):
        import_video(tmp_path / "a.mp4", media_directory)


def test_duration_limit_applies_to_the_window(tmp_path, media_directory):
    source = write_video(tmp_path / "a.mkv", [0, 30 * 7300, 30 * 7301, 30 * 7302])
    with pytest.raises(RefusalError, match="longer than the limit of 2 hours"):
        import_video(source, media_directory)
    clip = import_video(source, media_directory, start=7300, end=7301)
    assert (clip.start, read_source_times(clip, media_directory)[0], read_source_times(clip, media_directory)[-1]) == (
        7300,
        7300,
        7301,
    )


@pytest.mark.skipif(not shutil.which("ffmpeg"), reason="needs the ffmpeg program")
def test_ffmpeg_command_matches_import(tmp_path, media_directory):
    source = write_video(tmp_path / "a.mp4", range(30), configure_stream=lambda stream: stream.set_display_rotation(90))
    subprocess.run(build_ffmpeg_command(source, tmp_path / "b.mp4"), check=True)
    imported_frames = decode_frames(media_directory / import_video(source, media_directory).file)
    ffmpeg_frames = decode_frames(tmp_path / "b.mp4")
    assert imported_frames.shape == ffmpeg_frames.shape == (25, 160, 96, 3)
    assert (
        np.abs(imported_frames - ffmpeg_frames).mean(axis=(1, 2, 3)).max() < 3
    )  # FFmpeg 5 rounds its matrix change darker.
