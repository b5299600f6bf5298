"""The pose of the camera, hands, doors and items over time.

The hand on the hinge's side moves a door, and the other takes items. An item stays in the hand that took it.
"""

from bisect import bisect
from dataclasses import dataclass, field
from math import pi, radians, sin

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.spatial.transform import Rotation

from tomdemo.records.search import Episode
from tomdemo.world.search.state import list_states
from tools.rendering.arms import SIDES
from tools.rendering.kitchen import ITEMS, position_fixture
from tools.rendering.shapes import Point
from tools.rendering.staging import BUNDLED_STAGING, Staging
from tools.rendering.timeline import compute_step_boundaries

Vector = NDArray[np.float64]
_SWING_DOOR_RADIANS = radians(105)
_DROP_DOOR_RADIANS = radians(85)


@dataclass
class Pose:
    """`positions` are of hands and items, `grips` run from 0 (open) to 1, and `doors` are (yaw, pitch) in radians."""

    eye: Vector
    gaze: Vector
    positions: dict[str, Vector] = field(default_factory=dict)
    grips: dict[str, float] = field(default_factory=dict)
    doors: dict[str, tuple[float, float]] = field(default_factory=dict)

    def offset_from_eye(self, right: float, forward_offset: float, up: float) -> Vector:
        """Return the world position of an offset, in metres, in the camera's frame."""
        forward = (self.gaze - self.eye) / np.linalg.norm(self.gaze - self.eye)
        right_axis = np.cross(forward, (0, 0, 1))
        return np.asarray(self.eye + right * right_axis + forward_offset * forward + up * np.cross(right_axis, forward))


def compute_pose(episode: Episode, time: float, staging: Staging = BUNDLED_STAGING) -> Pose:
    """Return the pose at `time`, in seconds."""
    times = compute_step_boundaries(episode, staging)
    states = list_states(episode)
    step_index = min(max(bisect(times, time) - 1, 0), len(episode.steps))
    before = states[step_index]
    step = episode.steps[step_index] if step_index < len(episode.steps) else None
    after = states[step_index + 1] if step else before
    verb = step.action.verb if step else None
    phase = max(time - times[step_index], 0) / (times[step_index + 1] - times[step_index]) if step else 0
    kind = None if after.at is None else episode.places[after.at].kind
    destination = position_fixture(kind, staging) if kind else None
    origin_eye, origin_gaze = _get_viewpoint(episode, staging, before.at)
    destination_eye, destination_gaze = _get_viewpoint(episode, staging, after.at)
    if verb == "approach" and destination and not destination.hinge:  # Arrive early, to keep the surface in view.
        phase = min(phase * 1.8, 1)

    pose = Pose(
        _interpolate(origin_eye, destination_eye, _smoothstep(phase, 0, 0.95)),
        _interpolate(origin_gaze, destination_gaze, _smoothstep(phase, 0, 0.75)),
    )
    if verb == "approach":  # Step back from the furniture, and bob.
        pose.eye += sin(pi * phase) ** 2 * np.array((0, -0.25, 0.012 * sin(6 * pi * phase)))
    if verb == "take":  # Lean in.
        pose.eye = _interpolate(pose.eye, pose.gaze, 0.28 * (_smoothstep(phase, 0, 0.4) - _smoothstep(phase, 0.55, 1)))
    for hand, side in SIDES.items():
        pose.positions[hand] = pose.offset_from_eye(0.3 * side, 0.3, -0.45)
        pose.grips[hand] = 0

    takes = [entry.action for entry in episode.steps[: step_index + 1] if entry.action.item]
    leading_index = takes[0].place if takes else after.at
    side = 1 if leading_index is None else staging.placements[episode.places[leading_index].kind].side
    item_hand, door_hand = ("left", "right")[::side]
    if kind and destination and destination.hinge:
        open_angle = _DROP_DOOR_RADIANS if destination.has_horizontal_hinge else _SWING_DOOR_RADIANS
        angle = open_angle if before.opened else 0.0
        angle += ((open_angle if after.opened else 0.0) - angle) * _smoothstep(phase, 0.25, 0.78)
        yaw, pitch = (0.0, angle) if destination.has_horizontal_hinge else (angle * staging.placements[kind].side, 0.0)
        pose.doors[kind] = (yaw, pitch)
        if verb in ("open", "close"):
            reach = _smoothstep(phase, 0, 0.25) - _smoothstep(phase, 0.78, 1)
            handle = Rotation.from_euler("ZX", (yaw, pitch)).apply(destination.handle) + destination.hinge
            pose.positions[door_hand] = _interpolate(pose.positions[door_hand], handle, reach)
            pose.grips[door_hand] = reach**4

    for index, place in enumerate(episode.places):
        for item, slot in zip(place.items, position_fixture(place.kind, staging).slots, strict=False):
            pose.positions[f"{item.name} {index}"] = np.array(slot)
    grips = [
        (f"{take.item} {take.place}", np.array(ITEMS[take.item].grip) * (side, 1, 1)) for take in takes if take.item
    ]
    _position_taken_items(pose, item_hand, grips, phase if verb == "take" else 1)
    return pose


def _get_viewpoint(episode: Episode, staging: Staging, place_index: int | None) -> tuple[Point, Point]:
    """Return the eye and gaze points at `place_index`, or at the entrance if it is None."""
    if place_index is None:
        return staging.entrance, (staging.entrance[0], 0.3, 1.15)
    fixture = position_fixture(episode.places[place_index].kind, staging)
    return fixture.eye, fixture.gaze


def _position_taken_items(pose: Pose, hand: str, takes: list[tuple[str, Vector]], phase: float) -> None:
    """Move the last item taken to `hand`, and earlier items below the field of view."""
    if not takes:
        return
    *earlier_takes, (name, grip) = takes
    held_position = pose.offset_from_eye(0.28 * SIDES[hand], 0.6, -0.18)
    for other, offset in earlier_takes:
        lowered = _smoothstep(phase, 0, 0.3) if other == earlier_takes[-1][0] else 1
        pose.positions[other] = held_position - offset - (0, 0, 0.9 * lowered)
    hand_position = _interpolate(
        held_position if earlier_takes else pose.positions[hand],
        pose.positions[name] + grip,
        _smoothstep(phase, 0, 0.4),
    )
    pose.positions[hand] = _interpolate(hand_position, held_position, _smoothstep(phase, 0.55, 0.95))
    pose.grips[hand] = _smoothstep(phase, 0.35, 0.5)
    if phase > 0.5:
        pose.positions[name] = pose.positions[hand] - grip


def _smoothstep(phase: float, start: float, end: float) -> float:
    fraction = min(max((phase - start) / (end - start), 0), 1)
    return fraction * fraction * (3 - 2 * fraction)


def _interpolate(start: ArrayLike, end: ArrayLike, fraction: float) -> Vector:
    return np.asarray(start, np.float64) * (1 - fraction) + np.asarray(end, np.float64) * fraction
