"""The data of the head inspector: PCA projections of the calibration and of one case, and attention maps."""

import hashlib
from base64 import b64encode
from pathlib import Path
from typing import Any, Literal

import torch
from torch import Tensor

from tomdemo.files import write_atomically
from tomdemo.records.heads import ActivationSample, CaseProjection, HeadProjections, HeadTrace, Space
from tomdemo.records.steering import Task
from tomdemo.steering.activations import QuestionActivations
from tomdemo.steering.calibration import Calibration, Fit
from tomdemo.steering.probes import Probes


def save_head_projections(calibration: Calibration, task: Task, media_directory: Path) -> str:
    """Write the `HeadProjections` for `task` unless they exist, and return the file name."""
    path = media_directory / f"atlas-{calibration.digest}-{task}.json"
    fit = calibration.fit.tasks[task]
    if not path.exists():
        selected_heads = fit.paper.select_top_heads(len(fit.clusters)).tolist()
        samples: dict[Space, ActivationSample] = {
            "routed": _build_sample(fit.routed),
            "paper": _build_sample(fit.paper, dict(zip(selected_heads, fit.clusters.tolist(), strict=True))),
        }
        if fit.one_pass:
            samples["one-pass"] = _build_sample(fit.one_pass)
        if calibration.fit.visual:
            samples["visual"] = _build_sample(calibration.fit.visual.probes)
        write_atomically(path, HeadProjections(clouds=samples).model_dump_json().encode())
    return path.name


def save_head_trace(
    activations: QuestionActivations,
    fit: Fit | None,
    task: Task,
    is_one_pass: bool,
    frame_size: tuple[int, int],
    media_directory: Path,
) -> str:
    """Write the `HeadTrace` and return the file name. `frame_size` is (height, width) in pixels.

    The options are projected for the one-pass probes if `is_one_pass`, and otherwise for the routed ones.
    """
    patches = activations.context.patches
    if patches is None:
        weights = torch.zeros(0, 1, 1, 1)
        frame_weights = weights
    else:
        weights = activations.attention[:, patches]
        # If frames share tokens, divide the attention to those tokens between the frames.
        frame_weights = weights * len(patches.unique()) / patches.numel()
    scaled = weights / weights.amax((2, 3), keepdim=True).clamp(min=1e-12)
    trace = HeadTrace(
        frame_attention=round_values(frame_weights.sum((2, 3)), 5),
        patches=b64encode((255 * scaled).round().byte().numpy().tobytes()).decode(),
        grid=(weights.shape[2], weights.shape[3]),
        field=activations.model.input_encoder.get_patch_region(*frame_size),
        placements=_project_case(activations, fit, task, is_one_pass) if fit else {},
    )
    data = trace.model_dump_json().encode()
    name = f"trace-{hashlib.sha256(data).hexdigest()[:24]}.json"
    write_atomically(media_directory / name, data)
    return name


def _build_sample(probes: Probes, clusters: dict[int, list[int]] | None = None) -> ActivationSample:
    return ActivationSample(
        points=round_values(probes.points), positive=probes.positive.tolist(), clusters=clusters or {}
    )


def _project_case(
    activations: QuestionActivations, fit: Fit, task: Task, is_one_pass: bool
) -> dict[Space, CaseProjection]:
    def project_activations(probes: Probes, head_outputs: Tensor, correction: Tensor) -> CaseProjection:
        arrows = round_values(probes.project(correction[None])[:, 0])
        return CaseProjection(
            points=round_values(probes.project(head_outputs - probes.centre)),
            arrows=[
                endpoint if is_nonzero else None
                for endpoint, is_nonzero in zip(arrows, correction.any(1).tolist(), strict=True)
            ],
        )

    task_fit = fit.tasks[task]
    projections: dict[Space, CaseProjection] = {
        "paper": project_activations(
            task_fit.paper,
            activations.last_token_activations[None],
            task_fit.encoders.compute_correction(activations.last_token_activations),
        )
    }
    if activations.options:
        space: Literal["one-pass", "routed"] = "one-pass" if is_one_pass else "routed"
        projections[space] = project_activations(
            task_fit.get_probes(space),
            activations.option_activations if is_one_pass else activations.evidence,
            torch.zeros_like(activations.last_token_activations),
        )
    if fit.visual and activations.has_video:
        projections["visual"] = project_activations(
            fit.visual.probes, activations.last_token_activations[None], fit.visual.direction
        )
    return projections


def round_values(values: Tensor, decimals: int = 4) -> Any:
    """Return `values` as nested lists of rounded floats."""
    return values.double().round(decimals=decimals).tolist()
