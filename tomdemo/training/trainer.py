"""Post-training: instruction tuning (Eq. 5), then preference optimisation (Eq. 6)."""

import math
from collections.abc import Callable, Sequence
from itertools import islice
from pathlib import Path

import torch
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from tomdemo.backends.language import LanguageModel
from tomdemo.inference.sequences import split_directions
from tomdemo.inference.transcripts import ActionScorer, Transcript
from tomdemo.progress import Progress, ignore_progress
from tomdemo.records.parameters import SequenceParameters
from tomdemo.records.training import TrainingReport, TrainingSettings, Validation
from tomdemo.training.activities import make_activity_examples
from tomdemo.training.card import write_card
from tomdemo.training.checkpoint import Checkpoint, load_resume_point
from tomdemo.training.choices import make_choice_examples
from tomdemo.training.examples import Example, make_search_examples
from tomdemo.training.losses import (
    PADDING_SCORE,
    compute_instruction_loss,
    compute_kl_divergence,
    compute_preference_loss,
)
from tomdemo.training.optimisation import run_training_stage
from tomdemo.training.reader_trainer import train_reader

Batch = Sequence[Example]
PREFERENCE_LEARNING_RATE_FACTOR = 0.5
"""The second stage's learning rate, relative to the first's."""
FIRST_STAGE_DIRECTORY_NAME = "instruction-tuned"
"""The subdirectory for the expert before preference optimisation, which is the reference policy of that stage."""


class _Policy:
    """The distribution that the loss is computed on: the expert's, or large × expert ÷ naive."""

    def __init__(self, settings: TrainingSettings, progress: Progress) -> None:
        # Full fine-tuning needs fp32 weights: bf16 would round its small updates away.
        self.expert = LanguageModel.load(settings.model, progress, torch.float32 if settings.full else None)
        if not settings.full:
            torch.manual_seed(settings.seed)
            self.expert.add_trainable_adapter(settings.rank)
        names = (settings.large, settings.model) if settings.objective == "redirected" else ()
        self.frozen_models = [LanguageModel.load_frozen(name, progress) for name in names]

    def compute_offset(self, batch: Batch) -> Tensor:
        """Return log large − log naive [decision, option], or zero for the `paper` objective."""
        if not self.frozen_models:
            return torch.zeros(())
        large, naive = (_score_batch(model.score, batch) for model in self.frozen_models)
        return large - naive

    def __call__(self, batch: Batch, offset: Tensor) -> Tensor:
        (tree,) = self.expert.build_trees(_list_transcripts(batch), size=math.inf)
        turn_scores = self.expert.forward(tree).cpu().split(tree.option_counts)
        return (_pad_decision_scores(turn_scores, batch) + offset).log_softmax(1)


def train_expert(
    settings: TrainingSettings, output_directory: Path, progress: Progress = ignore_progress
) -> TrainingReport:
    """Train an expert into `output_directory`, resuming from its checkpoint if there is one."""
    if settings.form == "reader":
        return train_reader(settings, output_directory, progress)
    resume_point = load_resume_point(output_directory, settings)
    policy = _Policy(settings, progress)
    models = [model.info for model in (policy.expert, *policy.frozen_models)]
    checkpoint = Checkpoint(output_directory, policy.expert.network, settings, models, resume_point)
    report = checkpoint.report

    def create_batches(split: str, decision_count: int) -> list[Batch]:
        progress(f"Making examples for {split}")
        seed = f"{split} {settings.seed}"
        if settings.form == "activities":
            examples = make_activity_examples(decision_count, seed, split == "validation")
        else:
            examples = (make_search_examples if settings.form == "searches" else make_choice_examples)(
                decision_count, seed
            )
        return [examples[start : start + settings.batch] for start in range(0, len(examples), settings.batch)]

    validation_batches = create_batches("validation", settings.validation_decisions)
    first_step = 0

    def run_stage(
        stage: str, decision_count: int, learning_rate: float, compute_loss: Callable[[Batch], Tensor]
    ) -> None:
        nonlocal first_step
        batches = create_batches(stage, decision_count)
        policy.expert.network.train()
        run_training_stage(stage, batches, first_step, learning_rate, compute_loss, checkpoint, progress)
        first_step += len(batches)
        if stage not in report.stages:
            progress(f"Validating after {stage}")
            report.stages[stage] = _validate_policy(policy, validation_batches)
            if stage == "instruction tuning" and settings.preference_decisions:
                policy.expert.save(output_directory / FIRST_STAGE_DIRECTORY_NAME)
                write_card(output_directory / FIRST_STAGE_DIRECTORY_NAME, report)
            checkpoint.save(first_step)

    def compute_first_stage_loss(batch: Batch) -> Tensor:
        return compute_instruction_loss(policy(batch, policy.compute_offset(batch)), _pad_targets(batch))

    run_stage("instruction tuning", settings.decisions, settings.effective_learning_rate, compute_first_stage_loss)
    if settings.preference_decisions:
        reference_scorer = _load_reference_scorer(settings, output_directory, progress)

        def compute_second_stage_loss(batch: Batch) -> Tensor:
            offset = policy.compute_offset(batch)
            log_reference = (_score_batch(reference_scorer, batch) + offset).log_softmax(1)
            return compute_preference_loss(
                policy(batch, offset), log_reference, _pad_targets(batch), settings.beta, settings.kl_weight
            )

        run_stage(
            "preference optimisation",
            settings.preference_decisions,
            settings.effective_learning_rate * PREFERENCE_LEARNING_RATE_FACTOR,
            compute_second_stage_loss,
        )
    policy.expert.save(output_directory)
    write_card(output_directory, report)
    checkpoint.path.unlink()
    return report


def _load_reference_scorer(settings: TrainingSettings, output_directory: Path, progress: Progress) -> ActionScorer:
    directory = output_directory / FIRST_STAGE_DIRECTORY_NAME
    if settings.full:
        return LanguageModel.load_frozen(str(directory), progress).score
    return LanguageModel.load_frozen(settings.model, progress, adapter=directory).score


def _validate_policy(policy: _Policy, batches: Sequence[Batch]) -> Validation:
    policy.expert.network.eval()
    divergences = []
    agreements = []
    with torch.no_grad():
        for batch in batches:
            log_policy = policy(batch, policy.compute_offset(batch))
            target = _pad_targets(batch)
            divergences.append(compute_kl_divergence(target, log_policy))
            agreements.append(target.gather(1, log_policy.argmax(1, keepdim=True))[:, 0] >= 0.99 * target.amax(1))
    return Validation(
        divergence=torch.cat(divergences).mean().item(), agreement=torch.cat(agreements).float().mean().item()
    )


def _list_transcripts(batch: Batch) -> list[Transcript]:
    return [transcript for example in batch for transcript in example.transcripts]


def _pad_decision_scores(turns: Sequence[Tensor], batch: Batch) -> Tensor:
    """Return scores [decision, option]. In free text a decision is a question, scored as the planner scores a step."""
    if batch[0].transcripts[0].turns[0].is_free_text:
        remaining = iter(turns)
        example_scores = (
            [list(islice(remaining, len(transcript.turns))) for transcript in example.transcripts] for example in batch
        )
        turns = [
            SequenceParameters().weight * (forward + backward)
            for scores in example_scores
            for forward, backward in split_directions(scores, torch.cat)
        ]
    return pad_sequence(list(turns), batch_first=True, padding_value=PADDING_SCORE)


def _score_batch(scorer: ActionScorer, batch: Batch) -> Tensor:
    scores = scorer(_list_transcripts(batch))
    return _pad_decision_scores([torch.from_numpy(turn).float() for turns in scores for turn in turns], batch)


def _pad_targets(batch: Batch) -> Tensor:
    return pad_sequence(
        [torch.from_numpy(turn).float() for example in batch for turn in example.targets], batch_first=True
    )
