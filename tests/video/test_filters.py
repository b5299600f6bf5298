from fractions import Fraction

import numpy as np
import pytest

from tests.video.clips import RED, TAN, decode_frames, draw_numbered_frame, write_video
from tomdemo.video.importing import import_video

BT709_TO_BT2020 = np.array([[0.6274, 0.3293, 0.0433], [0.0691, 0.9195, 0.0114], [0.0164, 0.0880, 0.8956]])
BT2020_TAGS = {"colorspace": 9, "color_primaries": 9, "pix_fmt": "yuv420p10le"}


def import_frames(source, media_directory):
    return decode_frames(media_directory / import_video(source, media_directory).file)


def encode_pq(luminance):
    power = (luminance * 203 / 10000) ** 0.1593017578
    return ((0.8359375 + 18.8515625 * power) / (1 + 18.6875 * power)) ** 78.84375


def encode_hlg(luminance):
    scene = (luminance * 203 / 1000) ** (1 / 1.2)
    return np.where(scene < 1 / 12, np.sqrt(3 * scene), 0.178833 * np.log(np.abs(12 * scene - 0.284669)) + 0.559911)


@pytest.mark.parametrize("is_mirrored", [False, True])
@pytest.mark.parametrize("quarter_turns", range(4))
def test_display_rotation_and_reflection_are_applied(tmp_path, media_directory, quarter_turns, is_mirrored):
    stored = np.rot90(draw_numbered_frame(5)[:, ::-1] if is_mirrored else draw_numbered_frame(5), -quarter_turns)
    source = write_video(
        tmp_path / "a.mp4",
        [0],
        draw=lambda _: stored,
        configure_stream=lambda stream: stream.set_display_rotation(90 * quarter_turns, is_mirrored),
    )
    assert np.abs(import_frames(source, media_directory)[0] - draw_numbered_frame(5)).mean() < 4


@pytest.mark.parametrize(("aspect", "rotation", "shape"), [(2, 0, (96, 320)), (2, 90, (320, 96)), (10, 0, (52, 854))])
def test_pixel_aspect_is_normalised_within_size_limit(tmp_path, media_directory, aspect, rotation, shape):
    tags = {"sample_aspect_ratio": Fraction(aspect)}
    source = write_video(
        tmp_path / "a.mp4", [0], tags=tags, configure_stream=lambda stream: stream.set_display_rotation(rotation)
    )
    assert import_frames(source, media_directory).shape == (1, *shape, 3)


@pytest.mark.parametrize(
    ("tags", "encode_transfer"),
    [
        ({}, None),
        ({"colorspace": 6}, None),
        ({"colorspace": 1}, None),
        ({"colorspace": 1, "color_range": 2}, None),
        ({"colorspace": 5, "color_range": 2, "pix_fmt": "yuv444p10le"}, None),
        ({**BT2020_TAGS, "color_trc": 1}, lambda luminance: luminance ** (1 / 2.4)),
        ({**BT2020_TAGS, "color_trc": 16}, encode_pq),
        ({**BT2020_TAGS, "color_trc": 18}, encode_hlg),
    ],
)
def test_colours_are_converted_to_bt709(tmp_path, media_directory, tags, encode_transfer):
    stored = draw_numbered_frame(0)
    if encode_transfer:
        stored = (255 * encode_transfer((stored / 255) ** 2.4 @ BT709_TO_BT2020.T)).round().astype(np.uint8)
    (decoded,) = import_frames(
        write_video(tmp_path / "a.mp4", [0], draw=lambda _: stored, tags=tags, qp="0"), media_directory
    )
    assert np.abs(decoded[[16, 80, 16], [16, 144, 80]] - [RED, TAN, (128, 128, 128)]).max() <= 8


def test_interlaced_fields_are_not_blended(tmp_path, media_directory):
    interlaced = np.zeros((96, 160, 3), np.uint8)
    interlaced[::2] = 200
    (decoded,) = import_frames(
        write_video(tmp_path / "a.mp4", [0], draw=lambda _: interlaced, flags="+ildct+ilme"), media_directory
    )
    assert decoded.shape == (96, 160, 3)
    assert np.abs(decoded - 200).max() <= 8


def test_aspect_ratio_change_is_padded(tmp_path, media_directory):
    wide = write_video(tmp_path / "a.ts", range(30))
    square = write_video(tmp_path / "b.ts", range(30), offset=1, draw=lambda _: np.full((48, 48, 3), TAN, np.uint8))
    wide.write_bytes(wide.read_bytes() + square.read_bytes())
    row = import_frames(wide, media_directory)[-1, 48]
    assert np.abs(row[[24, 40, 120, 136]] - [(0, 0, 0), TAN, TAN, (0, 0, 0)]).max() <= 8
