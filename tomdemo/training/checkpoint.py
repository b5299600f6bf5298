"""Saving and restoring a training run between two steps, as one safetensors file."""

from collections.abc import Sequence
from pathlib import Path

import torch
from safetensors import SafetensorError, safe_open
from safetensors.torch import load_file, save_file
from torch import Tensor

from tomdemo.errors import RefusalError
from tomdemo.files import replace_atomically
from tomdemo.records.base import ModelInfo
from tomdemo.records.training import TrainingReport, TrainingSettings


class Checkpoint:
    """The trainable weights and their optimiser. `completed_step_count` is that of `resume_point`, or 0."""

    def __init__(
        self,
        directory: Path,
        network: torch.nn.Module,
        settings: TrainingSettings,
        models: Sequence[ModelInfo],
        resume_point: tuple[int, TrainingReport] | None,
    ) -> None:
        self.path = get_checkpoint_path(directory)
        self._weights = {name: weight for name, weight in network.named_parameters() if weight.requires_grad}
        self.optimizer = torch.optim.AdamW(self._weights.values(), weight_decay=0.0, fused=True)
        if resume_point:
            self.completed_step_count, self.report = resume_point
            self._restore()
        else:
            revisions = {model.name: model.revision for model in models}
            self.completed_step_count = 0
            self.report = TrainingReport(settings=settings, revisions=revisions, stages={})
            directory.mkdir(parents=True, exist_ok=True)
            self.save(0)

    def save(self, step: int) -> None:
        tensors = {f"weight/{name}": weight.detach() for name, weight in self._weights.items()}
        for index, state in self.optimizer.state_dict()["state"].items():
            tensors |= {f"{index}/{key}": value for key, value in state.items()}
        with replace_atomically(self.path) as temporary_path:
            save_file(tensors, temporary_path, metadata={"step": str(step), "report": self.report.model_dump_json()})

    def _restore(self) -> None:
        states: dict[int, dict[str, Tensor]] = {}
        for label, tensor in load_file(self.path).items():
            prefix, key = label.split("/", 1)
            if prefix == "weight":
                self._weights[key].data.copy_(tensor)
            else:
                states.setdefault(int(prefix), {})[key] = tensor
        self.optimizer.load_state_dict({**self.optimizer.state_dict(), "state": states})


def get_checkpoint_path(directory: Path) -> Path:
    return directory / "checkpoint.safetensors"


def load_resume_point(directory: Path, settings: TrainingSettings) -> tuple[int, TrainingReport] | None:
    """Return the completed step count and the partial report, or None if there is no checkpoint.

    Raise RefusalError if `directory` has other files and no checkpoint, or the checkpoint has other `settings`.
    """
    if not get_checkpoint_path(directory).exists():
        if directory.exists() and (not directory.is_dir() or any(directory.iterdir())):
            raise RefusalError(
                f"{directory} is not an empty directory and has no checkpoint to resume. Choose another."
            )
        return None
    try:
        with safe_open(get_checkpoint_path(directory), "pt") as file:
            metadata = file.metadata()
    except SafetensorError as error:
        raise RefusalError(f"The checkpoint in {directory} is damaged ({error}). Choose another directory.") from None
    report = TrainingReport.model_validate_json(metadata["report"])
    if changed_settings := [name for name, value in settings if getattr(report.settings, name) != value]:
        raise RefusalError(
            f"The checkpoint in {directory} was made with another {', '.join(changed_settings)}. "
            "Choose another directory."
        )
    return int(metadata["step"]), report
