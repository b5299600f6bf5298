"""The view of a video model's answer."""

from collections.abc import Sequence
from typing import TypedDict, get_args

from tomdemo.records.video import Attack, Control, Frame, VideoAnswer
from tomdemo.views.base import MediaUrl, ResultView
from tomdemo.views.charts import Chart
from tomdemo.views.head_view import HeadsView, build_heads_view
from tomdemo.views.tables import Table
from tomdemo.views.video_charts import build_control_chart, build_probability_chart, build_sweep_chart
from tomdemo.views.video_findings import describe_controls
from tomdemo.views.video_formatting import (
    FRAME_NAMES,
    describe_attack,
    describe_video_method,
    explain_video_answer,
    get_control_name,
)
from tomdemo.views.video_occlusion import OcclusionView, build_occlusion_view
from tomdemo.views.video_tables import build_variant_table, collect_variants


class FrameView(TypedDict):
    """`time` is in seconds in the source video, and `playerTime` is in seconds in the imported clip."""

    url: str
    time: float
    playerTime: float


class ControlsView(TypedDict):
    """`available` has the names of the supported controls that have not been run."""

    chart: Chart
    table: Table
    findings: list[str]
    available: dict[Control, str]


class AttackView(TypedDict):
    """`frames` is by the name of the perturbation."""

    description: str
    frames: dict[str, list[FrameView]]
    table: Table


class VideoAnswerView(ResultView):
    """An open question has `replies`. A question with options has `probabilities` and `controls` instead."""

    explanation: str
    video: str | None
    frames: list[FrameView]
    story: str
    prompt: str
    heads: HeadsView | None
    sweeps: list[Chart]
    replies: dict[str, str | None] | None
    probabilities: Chart | None
    controls: ControlsView | None
    attack: AttackView | None
    occlusion: OcclusionView | None


def build_video_view(result: VideoAnswer, media_url: MediaUrl) -> VideoAnswerView:
    method = describe_video_method(result)
    sweeps = []
    replies = {"Unsteered": result.text}
    if steered := result.steered:
        source = f"{method.partition(';')[0]}; {steered.calibration}"
        sweeps = [build_sweep_chart(sweep, source) for sweep in steered.sweeps]
        replies["Steered"] = steered.text
    return VideoAnswerView(
        question=result.question,
        method=method,
        explanation=explain_video_answer(result),
        video=media_url(result.clip.file) if result.clip else None,
        frames=_build_frame_views(result.frames, media_url),
        story=result.story,
        prompt=result.prompt,
        heads=build_heads_view(result, method, media_url),
        sweeps=sweeps,
        replies=None if result.options else replies,
        probabilities=build_probability_chart(result, method) if result.options else None,
        controls=_build_controls_view(result, method) if result.options else None,
        attack=_build_attack_view(result, result.attack, media_url) if result.attack else None,
        occlusion=build_occlusion_view(result, method) if result.supports_occlusion("regions") else None,
    )


def _build_frame_views(frames: Sequence[Frame], media_url: MediaUrl) -> list[FrameView]:
    return [FrameView(url=media_url(frame.file), time=frame.time, playerTime=frame.clip_time) for frame in frames]


def _build_controls_view(result: VideoAnswer, method: str) -> ControlsView:
    return ControlsView(
        chart=build_control_chart(result, method),
        table=build_variant_table(result, collect_variants(result)),
        findings=describe_controls(result),
        available={
            control: get_control_name(result, control)
            for control in get_args(Control)
            if result.supports_control(control) and control not in result.controls
        },
    )


def _build_attack_view(result: VideoAnswer, attack: Attack, media_url: MediaUrl) -> AttackView:
    variants = {f"{FRAME_NAMES[kind]} frames": answer for kind, answer in attack.answers.items()}
    return AttackView(
        description=describe_attack(attack),
        frames={FRAME_NAMES[kind]: _build_frame_views(frames, media_url) for kind, frames in attack.frames.items()},
        table=build_variant_table(result, variants),
    )
