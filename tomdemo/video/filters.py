"""FFmpeg filters that downscale and orient a decoded frame, and convert it to square pixels and BT.709."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache

import av
from av.filter import Graph
from av.video.stream import VideoStream

from tomdemo.video.limits import MAX_LONG_SIDE_PIXELS

# The tables' keys are the colour codes of ITU-T H.273.
_COLOUR_MATRICES = {1: "bt709", 4: "fcc", 7: "smpte240m", 9: "bt2020", 10: "bt2020"}
_GAMUT_MATRICES = {  # Linear RGB to linear BT.709, by rows.
    9: "1.6605:-0.5876:-0.0728:0:-0.1246:1.1329:-0.0083:0:-0.0182:-0.1006:1.1187",  # BT.2020
    12: "1.2249:-0.2249:0:0:-0.0421:1.0421:0:0:-0.0196:-0.0786:1.0983",  # Display P3
}
_HDR_EOTFS = {  # Signal to luminance, where 1 is 1000 nits. HLG's system gamma is per channel, as in zimg.
    16: "10*pow(max(pow(X,1/78.84375)-0.8359375,0)/(18.8515625-18.6875*pow(X,1/78.84375)),1/0.1593017578)",  # PQ
    18: "pow(if(lt(X,0.5),X*X/3,(exp((X-0.55991073)/0.17883277)+0.28466892)/12),1.2)",  # HLG
}
# HDR's reference white is 203 nits. Luminance above 0.8 of that is compressed to preserve highlight detail.
_HDR_TONE_CURVE = "pow(if(lt(X/0.203,0.8),X/0.203,1-0.04/(X/0.203-0.6)),1/2.4)"


@dataclass(frozen=True)
class FrameFormat:
    """A frame's size, pixel format and colour metadata, which can change within a stream."""

    width: int
    height: int
    pixel_format: str
    is_interlaced: bool
    matrix: int
    range: int
    transfer: int
    primaries: int

    @classmethod
    def from_frame(cls, frame: av.VideoFrame) -> FrameFormat:
        colours = frame.colorspace, frame.color_range, frame.color_trc, frame.color_primaries
        return cls(frame.width, frame.height, frame.format.name, bool(frame.interlaced_frame), *colours)


class Normaliser:
    """Converts each frame of a stream to `size`, which is derived from the first frame."""

    def __init__(self, first_frame: av.VideoFrame, stream: VideoStream) -> None:
        self._pixel_aspect = float(stream.sample_aspect_ratio or 1)
        self._orientation_filters = _orientation_filters(first_frame)
        width = first_frame.width * self._pixel_aspect
        self._target_size = _scale_to_even_size(
            width, first_frame.height, min(MAX_LONG_SIDE_PIXELS / max(width, first_frame.height), 1)
        )
        self.size = (
            self._target_size[::-1] if "transpose=cclock_flip" in self._orientation_filters else self._target_size
        )
        self._get_graph: Callable[[FrameFormat], Graph] = lru_cache(2)(self._build_graph)

    def __call__(self, frame: av.VideoFrame) -> av.VideoFrame:
        graph = self._get_graph(FrameFormat.from_frame(frame))
        graph.vpush(frame)
        return graph.vpull()

    def build_filters(self, frame_format: FrameFormat) -> list[str]:
        """Return filter specifications. None of them buffers frames, so no later frame can affect an output."""
        display_size = frame_format.width * self._pixel_aspect, frame_format.height
        width, height = _scale_to_even_size(
            *display_size, min(self._target_size[0] / display_size[0], self._target_size[1] / display_size[1])
        )
        needs_padding = max(self._target_size[0] - width, self._target_size[1] - height) > 4
        width, height = (width, height) if needs_padding else self._target_size
        # FFmpeg writes untagged video as BT.601 at any size.
        matrix = _COLOUR_MATRICES.get(frame_format.matrix, "bt601")
        scale = f"scale={width}:{height}:flags=bilinear:in_color_matrix={matrix}"
        if colour_filters := _build_colour_filters(frame_format):
            scale = f"{scale}:out_range=pc"
            colour_filters = ["format=gbrp16le", *colour_filters, "scale=flags=bilinear"]
        *leading_filters, last_filter = scale, *colour_filters
        return [
            "sidedata=delete",
            # Without this, `scale` would also convert these properties.
            "setparams=field_mode=prog:color_primaries=bt709:color_trc=bt709",
            *(["field=top"] if frame_format.is_interlaced else []),
            *leading_filters,
            f"{last_filter}:out_color_matrix=bt709:out_range=tv",
            "format=yuv420p",
            *([f"pad={self._target_size[0]}:{self._target_size[1]}:-1:-1"] if needs_padding else []),
            *self._orientation_filters,
            "setsar=1",
        ]

    def _build_graph(self, frame_format: FrameFormat) -> Graph:
        graph = Graph()
        source = (
            f"buffer=video_size={frame_format.width}x{frame_format.height}:pix_fmt={frame_format.pixel_format}:time_base=1:pixel_aspect=1"
            f":colorspace={frame_format.matrix}:range={frame_format.range}"
        )
        filter_specs = (spec.partition("=") for spec in (source, *self.build_filters(frame_format), "buffersink"))
        graph.link_nodes(*(graph.add(name, arguments) for name, _, arguments in filter_specs)).configure()
        return graph


def _scale_to_even_size(width: float, height: float, scale: float) -> tuple[int, int]:
    return max(round(width * scale / 2), 1) * 2, max(round(height * scale / 2), 1) * 2


def _orientation_filters(frame: av.VideoFrame) -> list[str]:
    """The display matrix maps (x, y) to (ax + cy, bx + dy). Its rotation angle alone omits a reflection."""
    matrix = frame.side_data.get("DISPLAYMATRIX")
    if matrix is None:
        return []
    a, b, _, c, d, *_ = memoryview(bytes(matrix)).cast("i")
    is_transposed = abs(b) > abs(a)
    x_scale, y_scale = (c, b) if is_transposed else (a, d)
    filter_specs = {"transpose=cclock_flip": is_transposed, "hflip": x_scale < 0, "vflip": y_scale < 0}
    return [spec for spec, is_needed in filter_specs.items() if is_needed]


def _build_colour_filters(frame_format: FrameFormat) -> list[str]:
    """Return the filters that convert HDR or wide-gamut RGB to SDR BT.709 through linear RGB."""
    eotf = _HDR_EOTFS.get(frame_format.transfer)
    gamut = _GAMUT_MATRICES.get(frame_format.primaries)
    if not eotf and not gamut:
        return []
    gamut_filters = [f"colorchannelmixer={gamut}"] if gamut else []
    return [
        _build_lut_filter(eotf or "pow(X,2.4)"),
        *gamut_filters,
        _build_lut_filter(_HDR_TONE_CURVE if eotf else "pow(X,1/2.4)"),
    ]


def _build_lut_filter(formula: str) -> str:
    expression = f"'maxval*min({formula.replace('X', '(val/maxval)')},1)'"
    return f"lutrgb=r={expression}:g={expression}:b={expression}"
