"""Record the activations for calibration. Each case is cached on disk, so that an interrupted run resumes."""

import hashlib
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

import torch
from safetensors.torch import load, save
from torch import Tensor

from tomdemo.files import write_atomically
from tomdemo.progress import Progress
from tomdemo.records.steering import CalibrationSettings
from tomdemo.steering.context_cache import VideoContextCache
from tomdemo.steering.controls import perturb_frames
from tomdemo.steering.labelled_cases import LabelledCase

Tensors = dict[str, Tensor]


@dataclass(frozen=True)
class ActivationRecorder:
    cache: VideoContextCache
    settings: CalibrationSettings
    directory: Path

    def record_answer_pairs(self, case: LabelledCase, progress: Progress) -> Tensors:
        """Return "replies", "evidence" and "options", each [option, head, size], and the unsteered "scores"."""

        def compute_tensors() -> Tensors:
            activations = replace(case.build_activations(self.cache, progress), replies_only=True)
            return {
                "replies": activations.reply_activations.bfloat16(),
                "evidence": activations.evidence.bfloat16(),
                "options": activations.option_activations.bfloat16(),
                "scores": activations.unsteered_scores,
            }

        return self._load_or_compute("options", case, compute_tensors)

    def record_frame_pairs(self, case: LabelledCase, progress: Progress) -> Tensors:
        """Record the case with clean, noisy and attacked frames, in that order.

        "heads" [3, head, size] has the last-token activations, and "right" [3] whether the answer is correct.
        """

        def compute_tensors() -> Tensors:
            scene = case.scene.subsample_frames(self.settings.attacked_frames)
            clean = self.cache.get_activations(scene, case.question, case.options, progress)
            seed = self.settings.seed + int(case.digest[:8], 16)
            perturbed = perturb_frames(
                self.cache, scene, clean, case.answer, self.settings.attack, seed, progress
            ).values()
            conditions = [clean, *(self.cache.replace_frames(clean, scene, pixels, progress) for pixels in perturbed)]
            return {
                "heads": torch.stack([activations.last_token_activations for activations in conditions]),
                "right": torch.stack(
                    [activations.unsteered_scores.argmax() == case.answer for activations in conditions]
                ),
            }

        return self._load_or_compute("frames", case, compute_tensors)

    def _load_or_compute(self, kind: str, case: LabelledCase, compute_tensors: Callable[[], Tensors]) -> Tensors:
        key = f"{case.digest} {self.cache.model.fingerprint} {self.settings.model_dump_json()}"
        path = self.directory / f"{kind}-{hashlib.sha256(key.encode()).hexdigest()[:24]}.safetensors"
        if not path.exists():
            write_atomically(path, save({name: value.contiguous() for name, value in compute_tensors().items()}))
        return load(path.read_bytes())
