"""Tuning the reader on annotated and simulated stories."""

from pathlib import Path
from random import Random

import torch

from tomdemo.backends.reader import Reader
from tomdemo.progress import Progress, ignore_progress
from tomdemo.records.training import TrainingReport, TrainingSettings, Validation
from tomdemo.training.card import write_card
from tomdemo.training.checkpoint import Checkpoint, load_resume_point
from tomdemo.training.optimisation import run_training_stage
from tomdemo.training.reader_examples import ReaderExample, make_reader_examples

STAGE = "instruction tuning"
BATCHES_PER_BUCKET = 24
"""Stories are sorted by length within this many batches, to reduce padding."""


def train_reader(
    settings: TrainingSettings, output_directory: Path, progress: Progress = ignore_progress
) -> TrainingReport:
    """Train a LoRA adapter into `output_directory`, resuming from its checkpoint if there is one."""
    resume_point = load_resume_point(output_directory, settings)
    reader = Reader.load(settings.model, progress)
    torch.manual_seed(settings.seed)
    reader.add_trainable_adapter(settings.rank)
    checkpoint = Checkpoint(output_directory, reader.network, settings, [reader.info], resume_point)
    training_batches = _create_batches(
        make_reader_examples(settings.decisions, f"{STAGE} {settings.seed}", False), settings
    )
    run_training_stage(
        STAGE,
        training_batches,
        0,
        settings.effective_learning_rate,
        lambda batch: reader.compute_losses(batch)[0].mean(),
        checkpoint,
        progress,
    )
    progress("Validating")
    with torch.no_grad():
        validation_batches = _create_batches(
            make_reader_examples(settings.validation_decisions, "validation", True), settings
        )
        mean_loss, exact_match_rate = (
            torch.cat(parts).float().mean().item()
            for parts in zip(*map(reader.compute_losses, validation_batches), strict=True)
        )
    checkpoint.report.stages[STAGE] = Validation(divergence=mean_loss, agreement=exact_match_rate)
    reader.save(output_directory)
    write_card(output_directory, checkpoint.report)
    checkpoint.path.unlink()
    return checkpoint.report


def _create_batches(examples: list[ReaderExample], settings: TrainingSettings) -> list[list[ReaderExample]]:
    rng = Random(settings.seed)
    batch_size = settings.batch
    batches: list[list[ReaderExample]] = []
    for start in range(0, len(examples), batch_size * BATCHES_PER_BUCKET):
        bucket = sorted(
            examples[start : start + batch_size * BATCHES_PER_BUCKET],
            key=lambda example: sum(len(line.text) for line in example),
        )
        bucket_batches = [bucket[index : index + batch_size] for index in range(0, len(bucket), batch_size)]
        batches += rng.sample(bucket_batches, len(bucket_batches))
    return batches
