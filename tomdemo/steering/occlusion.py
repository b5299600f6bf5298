"""Which frames and regions an answer depends on: the whole answer is recomputed with each one occluded."""

from typing import get_args

import torch
from torch import Tensor

from tomdemo.errors import RefusalError
from tomdemo.progress import Progress, iterate_with_progress
from tomdemo.records.video import REGION_GRID_SIZE, OcclusionUnit, Variant, VideoAnswer
from tomdemo.steering.calibration import Calibration
from tomdemo.steering.context_cache import VideoContextCache
from tomdemo.steering.controls import compute_variant, get_option_texts


def run_occlusion(
    cache: VideoContextCache,
    result: VideoAnswer,
    calibration: Calibration | None,
    unit: OcclusionUnit,
    progress: Progress,
) -> tuple[Variant, ...]:
    """Return the answer without each frame, or with each region masked in every frame, in row-major order."""
    if unit not in get_args(OcclusionUnit):
        raise RefusalError(f'The unit of occlusion is "frames" or "regions", not "{unit}".')
    option_texts = get_option_texts(result)
    if not result.supports_occlusion(unit):
        raise RefusalError(f"This answer has too few frames ({len(result.frames)}) to occlude its {unit}.")
    scene = result.scene
    activations = cache.get_activations(scene, result.question, option_texts, progress)
    pixels = cache.load_frames(scene)

    def remove_frame(index: int, step_progress: Progress) -> Variant:
        remaining_scene = scene.model_copy(update={"frames": scene.frames[:index] + scene.frames[index + 1 :]})
        remaining_pixels = torch.cat([pixels[:index], pixels[index + 1 :]])
        occluded = cache.replace_frames(activations, remaining_scene, remaining_pixels, step_progress)
        return compute_variant(occluded, result, calibration)

    def mask_frames(index: int, step_progress: Progress) -> Variant:
        occluded = cache.replace_frames(activations, scene, mask_region(pixels, index), step_progress)
        return compute_variant(occluded, result, calibration)

    if unit == "frames":
        steps = iterate_with_progress(range(len(pixels)), "Removing frame", progress)
        return tuple(remove_frame(*step) for step in steps)
    steps = iterate_with_progress(range(REGION_GRID_SIZE**2), "Masking region", progress)
    return tuple(mask_frames(*step) for step in steps)


def mask_region(pixels: Tensor, region_index: int) -> Tensor:
    """Return `pixels` [frame, channel, height, width] with one grid cell filled with the video's mean colour."""
    row, column = divmod(region_index, REGION_GRID_SIZE)
    masked = pixels.clone()
    region = masked.tensor_split(REGION_GRID_SIZE, 2)[row].tensor_split(REGION_GRID_SIZE, 3)[column]
    region.copy_(pixels.float().mean((0, 2, 3), keepdim=True).round())
    return masked
