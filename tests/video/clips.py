"""Write and read videos in which each frame encodes its own number."""

from fractions import Fraction

import av
import numpy as np

FPS = 30
RED = (220, 30, 30)
TAN = (200, 120, 80)


def draw_numbered_frame(number):
    """Return a grey 160 × 96 frame with a red top left, a tan bottom right and `number` in binary in the middle."""
    pixels = np.full((96, 160, 3), 128, np.uint8)
    pixels[:32, :32] = RED
    pixels[64:, 128:] = TAN
    pixels[40:56] = np.repeat(255 * (number >> np.arange(10) & 1), 16)[:, None]
    return pixels


def write_video(
    path,
    frame_numbers=range(180),
    codec="libx264",
    *,
    offset=0,
    draw=draw_numbered_frame,
    tags=None,
    configure_stream=None,
    **options,
):
    """Frame n is shown at `offset + n / FPS`. `tags` are the encoder's colour settings, and `options` its others."""
    tags = tags or {}
    with av.open(str(path), "w", options=options.pop("muxer", {})) as output:
        stream = output.add_stream(codec, FPS, {"g": str(FPS), "bf": "2", "b": "1M", **options})
        stream.cctx.height, stream.cctx.width, _ = draw(0).shape
        for name, value in tags.items():
            setattr(stream.cctx, name, value)
        if configure_stream:
            configure_stream(stream)
        matrix = {1: "ITU709", 9: "BT2020"}.get(tags.get("colorspace"), "ITU601")
        for number in frame_numbers:
            frame = av.VideoFrame.from_ndarray(np.ascontiguousarray(draw(number)), format="rgb24")
            frame = frame.reformat(
                format=stream.cctx.pix_fmt, dst_colorspace=matrix, dst_color_range=tags.get("color_range", 1)
            )
            frame.pts = offset * FPS + number
            frame.time_base = Fraction(1, FPS)
            output.mux(stream.encode(frame))
        output.mux(stream.encode(None))
    return path


def write_video_with_audio(path, segments, video_start=0, codec="pcm_s16le", rate=48_000):
    """Write one second of video from `video_start`, and each (start seconds, mono float samples) of `segments`."""
    with av.open(str(path), "w") as output:
        video = output.add_stream("libx264", 1)
        video.cctx.height, video.cctx.width = 96, 160
        audio = output.add_stream(codec, rate, layout="stereo")
        picture = av.VideoFrame.from_ndarray(draw_numbered_frame(0), format="rgb24")
        picture.pts = video_start
        output.mux([*video.encode(picture), *video.encode(None)])
        for start, samples in segments:
            frame = av.AudioFrame.from_ndarray(np.array([samples, samples], np.float32), "fltp", "stereo")
            frame.rate = rate
            frame.time_base = Fraction(1, rate)
            frame.pts = round(start * rate)
            output.mux(audio.encode(frame))
        output.mux(audio.encode(None))
    return path


def has_sound(path):
    with av.open(str(path)) as container:
        return bool(container.streams.audio)


def decode_frames(path):
    with av.open(str(path)) as container:
        return np.array([frame.to_ndarray(format="rgb24") for frame in container.decode(video=0)], int)


def read_frame_numbers(path):
    return ((decode_frames(path)[:, 48, 8::16, 1] > 128) @ 2 ** np.arange(10)).tolist()
