"""Render an episode with MuJoCo and encode it as a video."""

import os
import sys
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from io import BytesIO
from itertools import chain, groupby, repeat
from math import atan2, hypot
from pathlib import Path

import av
from PIL import Image, ImageDraw, ImageFont

from tomdemo.errors import RefusalError
from tomdemo.records.search import Episode
from tools.rendering.arms import SIDES
from tools.rendering.kitchen import build_scene_xml, validate_episode
from tools.rendering.motion import Pose, Vector, compute_pose
from tools.rendering.staging import BUNDLED_STAGING, Staging
from tools.rendering.textures import build_textures
from tools.rendering.timeline import compute_duration

WIDTH = 640
HEIGHT = 360
_BT709 = 1
_SCENE_TEMPLATE = """<mujoco>
  <statistic extent="3" center="0.5 0 1"/>
  <visual>
    <quality {quality}/><map znear="0.02"/>
    <headlight ambient=".5 .5 .5" diffuse=".3 .3 .3" specular=".1 .1 .1"/>
  </visual>
  <asset><material name="plain" specular=".25" shininess=".6"/>{assets}</asset>
  <worldbody>
    <light directional="true" castshadow="{shadows}" pos="-0.5 -3 4"
           dir=".25 .8 -.6" diffuse=".3 .29 .27" specular=".4 .4 .4"/>
    <light directional="true" castshadow="false" dir="-.6 0 -.8" diffuse=".22 .22 .23" specular="0 0 0"/>
    <body name="head" mocap="true"><camera name="eye" fovy="54" euler="90 0 0"/></body>{bodies}
  </worldbody>
</mujoco>"""


@dataclass(frozen=True)
class Quality:
    """`attributes` are those of MJCF's quality element."""

    frame_rate: int
    has_shadows: bool
    attributes: str


FULL_QUALITY = Quality(20, True, 'shadowsize="2048" numslices="20" numstacks="12"')
FAST_QUALITY = Quality(10, False, 'offsamples="0" numslices="14" numstacks="8" numquads="1"')
"""Without shadows and multisampling, a frame takes about a sixth of the CPU time."""


def render_episode(
    episode: Episode, path: Path, staging: Staging = BUNDLED_STAGING, quality: Quality = FULL_QUALITY
) -> None:
    validate_episode(episode, staging)
    frame_rate = quality.frame_rate
    times = [index / frame_rate for index in range(round(compute_duration(episode, staging) * frame_rate))]
    with av.open(str(path), "w", format="mp4", options={"movflags": "faststart"}) as output:
        stream = output.add_stream("libx264", frame_rate, {"crf": "20", "g": str(2 * frame_rate)})
        context = stream.cctx
        context.width = WIDTH
        context.height = HEIGHT
        context.colorspace = context.color_primaries = context.color_trc = _BT709
        for image in render_frames(episode, times, staging, quality):
            frame = av.VideoFrame.from_image(image)
            output.mux(stream.encode(frame.reformat(format="yuv420p", dst_colorspace="ITU709")))
        output.mux(stream.encode(None))


def render_frames(
    episode: Episode, times: Iterable[float], staging: Staging, quality: Quality
) -> Iterator[Image.Image]:
    """Yield an image for each of `times`, in seconds. Consecutive identical poses are rendered once."""
    if sys.platform == "linux":  # MuJoCo reads this on import. Mesa's EGL needs no display or GPU.
        os.environ.setdefault("MUJOCO_GL", "egl")
    try:
        import mujoco
    except ModuleNotFoundError as error:
        raise RefusalError('Rendering needs MuJoCo. Install it with: pip install ".[render]"') from error
    files = {f"{name}.png": _encode_png(image) for name, image in build_textures(staging.palette.floor).items()}
    asset = '<texture name="{0}" type="2d" file="{0}.png"/><material name="{0}" texture="{0}" specular="0"/>'
    assets = "".join(asset.format(Path(file).stem) for file in files)
    meshes, bodies = build_scene_xml(episode, staging)
    xml = _SCENE_TEMPLATE.format(
        assets=assets + meshes, bodies=bodies, quality=quality.attributes, shadows=str(quality.has_shadows).lower()
    )
    model = mujoco.MjModel.from_xml_string(xml, files)
    with mujoco.Renderer(model, HEIGHT, WIDTH) as renderer:
        poses = (compute_pose(episode, time, staging) for time in times)
        for _, identical_poses in groupby(poses, _flatten_pose):
            pose, *repeats = identical_poses
            data = mujoco.MjData(model)
            rotations = pose.doors | {"head": _compute_yaw_pitch(pose.gaze - pose.eye)}
            for hand, side in SIDES.items():
                rotations[hand] = _compute_yaw_pitch(pose.positions[hand] - pose.offset_from_eye(0.35 * side, 0, -0.42))
                data.joint(hand).qpos = 0.9 * pose.grips[hand] - 0.25
            for name, position in (pose.positions | {"head": pose.eye}).items():
                data.mocap_pos[model.body(name).mocapid[0]] = position
            for name, rotation in rotations.items():
                mujoco.mju_euler2Quat(data.mocap_quat[model.body(name).mocapid[0]], (*rotation, 0), "zxy")
            mujoco.mj_kinematics(model, data)
            mujoco.mj_camlight(model, data)
            renderer.update_scene(data, "eye")
            yield from repeat(_add_watermark(Image.fromarray(renderer.render())), 1 + len(repeats))


def _flatten_pose(pose: Pose) -> list[float]:
    """Return the numbers in `pose`, rounded so that floating-point error does not distinguish two poses."""
    vectors: list[Iterable[float]] = [pose.eye, pose.gaze, *pose.positions.values(), *pose.doors.values()]
    return [round(number, 6) for number in chain(*vectors, pose.grips.values())]


def _compute_yaw_pitch(direction: Vector) -> tuple[float, float]:
    """Return the yaw and pitch, in radians, that rotate the y axis to `direction`."""
    x, y, z = direction
    return atan2(-x, y), atan2(z, hypot(x, y))


def _add_watermark(image: Image.Image) -> Image.Image:
    draw = ImageDraw.Draw(image, "RGBA")
    draw.rounded_rectangle((WIDTH - 68, 8, WIDTH - 8, 25), 5, (0, 0, 0, 110))
    draw.text((WIDTH - 38, 17), "rendered", "white", ImageFont.load_default(11), "mm")
    return image


def _encode_png(image: Image.Image) -> bytes:
    image.save(buffer := BytesIO(), "png")
    return buffer.getvalue()
