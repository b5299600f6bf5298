import av
import pytest

from tests.video.clips import FPS, draw_numbered_frame, read_frame_numbers, write_video
from tomdemo.errors import RefusalError
from tomdemo.progress import ignore_progress
from tomdemo.records.video import Viewing
from tomdemo.video.decoding import FrameDecoder
from tomdemo.video.frame_export import save_frames
from tomdemo.video.importing import FRAME_RATE, import_video, measure_duration, read_source_times

ENCODER_OPTIONS = {
    "late.mp4": {"offset": 100},
    "late.mkv": {"offset": 100},
    "fragmented.mp4": {"muxer": {"movflags": "frag_keyframe+empty_moov"}},
    "open_gop.mp4": {"x264-params": "open-gop=1"},
    "no_duration.webm": {"codec": "libvpx", "muxer": {"live": "1"}},
    "h264.ts": {"offset": 100},
    "h264.avi": {},
    "mpeg4.avi": {"codec": "mpeg4"},
}


@pytest.mark.parametrize("name", ENCODER_OPTIONS)
def test_imported_frames_match_source_timestamps(tmp_path, media_directory, name):
    source = write_video(tmp_path / name, **ENCODER_OPTIONS[name])
    full_clip = import_video(source, media_directory)
    assert (full_clip.start, full_clip.seconds, full_clip.warnings) == (0, 6, ())
    assert read_frame_numbers(media_directory / full_clip.file) == [index * FPS // FRAME_RATE for index in range(150)]
    window = import_video(source, media_directory, start=3.91, end=4.11)
    assert (window.start, read_frame_numbers(media_directory / window.file)) == (3.91, [117, 118, 119, 120, 122, 123])
    assert read_frame_numbers(
        media_directory / import_video(source, media_directory, sample_count=4).file
    ) == pytest.approx([0, 59, 119, 179], abs=1)


@pytest.mark.parametrize(
    ("start", "end", "expected_start", "first_number", "last_number", "frame_count"),
    [
        (2, 3, 2, 60, 90, 26),
        (2, 2.999, 2, 60, 88, 25),
        (-1, 3, 2, 60, 90, 26),
        (-1, None, 5, 150, 178, 25),
        (-1, 99, 5, 150, 178, 25),
        (-9, 1, 0, 0, 30, 26),
        (float("-inf"), 1, 0, 0, 30, 26),
        (-1e-6, None, 6, 179, 179, 1),
        (0, 0, 0, 0, 0, 1),
        (3.999, 3.999, 3.999, 119, 119, 1),
        (6, 6, 6, 179, 179, 1),
    ],
)
def test_window_excludes_frames_after_end(
    media_directory, numbered_video, start, end, expected_start, first_number, last_number, frame_count
):
    clip = import_video(numbered_video, media_directory, start=start, end=end)
    frame_numbers = read_frame_numbers(media_directory / clip.file)
    assert (frame_numbers[0], frame_numbers[-1], len(frame_numbers)) == (first_number, last_number, frame_count)
    assert (clip.start, clip.seconds) == pytest.approx((expected_start, frame_count / FRAME_RATE))


@pytest.mark.parametrize(
    ("window", "message"),
    [
        ({"start": 7}, r"only 6\.0 s of readable video, so nothing starts at 7 s"),
        ({"start": 3, "end": 2}, "ends at 2 s, before it starts at 3 s"),
        ({"end": float("nan")}, "numbers of seconds"),
        ({"sample_count": 0}, "must be at least 1, not 0"),
    ],
)
def test_invalid_window_is_refused(media_directory, numbered_video, window, message):
    with pytest.raises(RefusalError, match=message):
        import_video(numbered_video, media_directory, **window)
    assert not list(media_directory.iterdir())


@pytest.mark.parametrize(("keyframe_interval", "max_packet_count"), [(30, 250), (900, 1200)])
def test_sparse_sampling_bounds_packet_count(tmp_path, keyframe_interval, max_packet_count):
    source = write_video(tmp_path / "a.mp4", range(900), g=str(keyframe_interval), sc_threshold="0")
    packets = []
    decoder = FrameDecoder(str(source), lambda: packets.append(1))
    packets.clear()
    assert [decoder.get_frame_at(time).time for time in (5, 11, 17, 23, 29)] == pytest.approx([5, 11, 17, 23, 29])
    assert len(packets) < max_packet_count


def test_final_keyframe_without_timestamp_is_decoded(tmp_path, media_directory):
    source = write_video(tmp_path / "a.avi", range(181), "mpeg4", sc_threshold="1000000000")
    assert read_frame_numbers(media_directory / import_video(source, media_directory, sample_count=2).file) == [0, 180]


def test_repeated_frame_keeps_source_timestamp(tmp_path, media_directory):
    clip = import_video(write_video(tmp_path / "a.mp4", [0, 1, 2, 15, 45, 58, 59]), media_directory)
    frame_numbers = read_frame_numbers(media_directory / clip.file)
    assert frame_numbers == [0, 1] + [2] * 11 + [15] * 25 + [45] * 11 + [58]
    assert read_source_times(clip, media_directory) == pytest.approx(
        [number / FPS for number in frame_numbers], abs=1e-5
    )


def test_concatenated_recordings_are_decoded_in_sequence(tmp_path, media_directory):
    source = write_video(tmp_path / "a.ts", range(60))
    source.write_bytes(source.read_bytes() * 2)
    assert read_frame_numbers(media_directory / import_video(source, media_directory).file)[::25] == pytest.approx(
        [0, 30, 0, 30], abs=1
    )


@pytest.mark.parametrize("is_padded", [False, True])
def test_truncated_file_warns_with_readable_duration(tmp_path, media_directory, numbered_video, is_padded):
    content = numbered_video.read_bytes()
    source = tmp_path / "a.mp4"
    source.write_bytes(content[: len(content) * 2 // 3].ljust(len(content) if is_padded else 0, b"\0"))
    clip = import_video(source, media_directory)
    assert 2 < clip.seconds < 5
    assert read_frame_numbers(media_directory / clip.file)[-1] / FPS == pytest.approx(clip.seconds, abs=0.2)
    (warning,) = clip.warnings
    assert warning.endswith(" s of the video's 6.0 s could be read.")
    assert float(warning.split()[3]) == pytest.approx(clip.seconds, abs=0.07)
    with pytest.raises(RefusalError, match=r"nothing starts at 5\.5 s"):
        import_video(source, media_directory, start=5.5)


def test_duration_is_measured_without_header(tmp_path):
    assert measure_duration(write_video(tmp_path / "a.webm", **ENCODER_OPTIONS["no_duration.webm"])) == pytest.approx(
        6, abs=0.002
    )


@pytest.mark.parametrize("suffix", [".mp4", ".mkv"])
def test_cover_track_without_disposition_is_skipped(tmp_path, media_directory, suffix):
    source = tmp_path / f"cover{suffix}"
    with av.open(str(source), "w") as output:
        cover, footage = (output.add_stream("libx264", FPS, width=160, height=96) for _ in range(2))
        cover.disposition = av.stream.Disposition.default
        for stream, frame_numbers in ((cover, [999]), (footage, range(4 * FPS))):
            for number in frame_numbers:
                output.mux(stream.encode(av.VideoFrame.from_ndarray(draw_numbered_frame(number), format="rgb24")))
            output.mux(stream.encode(None))
    saved, _ = save_frames(source, tmp_path / "frames", 4, Viewing(), ignore_progress)
    assert [time for _, time in saved] == pytest.approx([0, 1.33, 2.66, 3.96], abs=0.05)
    assert read_frame_numbers(media_directory / import_video(source, media_directory).file)[
        ::FRAME_RATE
    ] == pytest.approx([0, 30, 60, 90], abs=1)
