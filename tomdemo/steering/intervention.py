"""Steering: α(δV + δT) is added to the top K heads' outputs, at the prompt's last token and each generated token.

δV is the visual direction, the same for every case. δT depends on the mode:

- `paper`: the output of the encoder whose cluster is nearest the head's activation.
- `one-pass`: the output of the answer encoders, at each option's last token instead. They read the same pass.
- `routed`: a fixed vector cannot encode which letter is correct, so each option gets a logit offset, which is the sum
  of `compute_offset_terms`. δT is the minimum-norm change to the heads that, to first order, adds each offset to its
  letter's logit.
"""

from collections.abc import Sequence
from dataclasses import replace
from itertools import compress

import torch
from torch import Tensor

from tomdemo.backends.heads import HeadEdit
from tomdemo.backends.video_model import VideoModel
from tomdemo.records.steering import Head, OffsetTerm, Steering, Task
from tomdemo.steering.activations import QuestionActivations
from tomdemo.steering.calibration import Fit

DAMPING = 0.01
"""The relative ridge term. It bounds δT where the selected heads have nearly equal gradients for two letters."""


def select_heads(fit: Fit, task: Task, activations: QuestionActivations, steering: Steering) -> tuple[Tensor, Tensor]:
    """Return the flat indices of the ToM heads and of the visual heads. Without a video there are no visual heads."""
    single_head = torch.tensor([_flatten_head_index(activations.model, steering.only)]) if steering.only else None
    tom_heads = torch.zeros(0, dtype=torch.long)
    visual_heads = torch.zeros(0, dtype=torch.long)
    if steering.parts != "visual":
        tom_heads = (
            fit.tasks[task].get_probes(steering.mode).select_top_heads(steering.heads)
            if single_head is None
            else single_head
        )
    if steering.parts != "tom" and fit.visual and activations.has_video:
        probes = fit.visual.noise_probes if steering.from_noise else fit.visual.probes
        visual_heads = probes.select_top_heads(steering.heads) if single_head is None else single_head
    return tom_heads, visual_heads


def score_options_with_probes(fit: Fit, task: Task, activations: QuestionActivations, heads: Tensor) -> Tensor:
    """Return the mean probe logit [option] over `heads`, centred over the options."""
    logits = fit.tasks[task].routed.compute_logits(activations.evidence)[:, heads].mean(1)
    return logits - logits.mean()


def compute_offset_terms(
    fit: Fit, task: Task, activations: QuestionActivations, heads: Tensor
) -> dict[OffsetTerm, Tensor]:
    """Return the terms [option] that routed steering adds to each letter's logit, each centred over the options."""
    terms: dict[OffsetTerm, Tensor] = {
        "order": activations.order_averaged_scores - activations.unsteered_scores,
        "probes": score_options_with_probes(fit, task, activations, heads),
    }
    if fit.likelihood_weight is not None:
        terms["likelihood"] = fit.likelihood_weight * activations.likelihood_gains
    return {name: offsets - offsets.mean() for name, offsets in terms.items()}


def compute_correction(fit: Fit, task: Task, activations: QuestionActivations, steering: Steering) -> Tensor:
    """Return α(δV + δT) [head, size] at the prompt's last token."""
    tom_heads, visual_heads = select_heads(fit, task, activations, steering)
    correction = torch.zeros(fit.letters.shape[1:])
    if len(tom_heads) and steering.mode == "paper":
        correction[tom_heads] += fit.tasks[task].encoders.compute_correction(activations.last_token_activations)[
            tom_heads
        ]
    elif len(tom_heads) and steering.mode == "routed":
        offsets = torch.stack(list(compute_offset_terms(fit, task, activations, tom_heads).values())).sum(0)
        correction[tom_heads] += _solve_routed_correction(fit, offsets, tom_heads)
    if fit.visual:
        correction[visual_heads] += (fit.visual.noise_direction if steering.from_noise else fit.visual.direction)[
            visual_heads
        ]
    if steering.random:
        correction = _draw_unit_directions(fit) * correction.norm(dim=1, keepdim=True)
    return steering.alpha * correction


def build_head_edit(fit: Fit, task: Task, activations: QuestionActivations, steerings: Sequence[Steering]) -> HeadEdit:
    """Return an edit that applies each of `steerings` to its own copy of the last token."""
    model = activations.model
    corrections = torch.stack([compute_correction(fit, task, activations, steering) for steering in steerings])
    mask = torch.ones(*corrections.shape[:2], 1)
    for copy_index, steering in enumerate(steerings):
        if steering.silenced:
            mask[copy_index, _flatten_head_index(model, steering.silenced)] = 0
    corrections = corrections.unflatten(1, (model.layer_count, -1)).to(model.network.device)
    mask = mask.unflatten(1, (model.layer_count, -1)).to(model.network.device)
    return lambda layer, heads: (heads + corrections[:, layer].to(heads.device)) * mask[:, layer].to(heads.device)


def compute_steered_scores(
    fit: Fit, task: Task, activations: QuestionActivations, steerings: Sequence[Steering]
) -> Tensor:
    """Return log-probabilities [steering, letter], in at most two passes: with the options' tokens, and without."""
    scores = torch.empty(len(steerings), len(activations.options))
    edits_options = torch.tensor([steering.mode == "one-pass" and steering.alpha != 0 for steering in steerings])
    if batch := list(compress(steerings, edits_options)):
        edit = _build_one_pass_edit(fit, task, activations, batch)
        scores[edits_options] = activations.score_with_option_edit(len(batch), edit)
    if batch := list(compress(steerings, ~edits_options)):
        edit = build_head_edit(fit, task, activations, batch)
        scores[~edits_options] = activations.model.score_letters(
            activations.prompt, activations.letters, len(batch), edit
        )
    return scores


def _build_one_pass_edit(
    fit: Fit, task: Task, activations: QuestionActivations, steerings: Sequence[Steering]
) -> HeadEdit:
    """Return an edit for `score_with_option_edit`, which applies each of `steerings` to its own copy."""
    assert fit.answer_encoders is not None
    encoders = fit.answer_encoders
    random_directions = _draw_unit_directions(fit)[encoders.head] * encoders.direction.norm(dim=1, keepdim=True)
    random_encoders = replace(encoders, direction=random_directions)
    edit_last_token = build_head_edit(fit, task, activations, steerings)
    heads_by_copy = [select_heads(fit, task, activations, steering)[0].tolist() for steering in steerings]

    def edit_tokens(layer: int, heads: Tensor) -> Tensor:
        copies = heads.unflatten(0, (len(steerings), -1))
        option_outputs = copies[:, :-1].to("cpu", torch.float32, copy=True)
        for outputs, steering, steered_heads in zip(option_outputs, steerings, heads_by_copy, strict=True):
            for head in steered_heads:
                head_layer, head_index = divmod(head, activations.model.head_count)
                if head_layer == layer:
                    copy_encoders = random_encoders if steering.random else encoders
                    correction = copy_encoders.compute_correction(head, outputs[:, head_index])
                    outputs[:, head_index] += steering.alpha * correction
        last_outputs = edit_last_token(layer, copies[:, -1])
        return torch.cat([option_outputs.to(last_outputs), last_outputs[:, None]], 1).flatten(0, 1)

    return edit_tokens


def _draw_unit_directions(fit: Fit) -> Tensor:
    """Return a fixed random unit vector for each head."""
    noise = torch.randn(fit.letters.shape[1:], generator=torch.Generator().manual_seed(0))
    return torch.nn.functional.normalize(noise, dim=1)


def _solve_routed_correction(fit: Fit, target_offsets: Tensor, heads: Tensor) -> Tensor:
    """Solve for δT [head, size] by damped least squares, in units of each head's standard deviation."""
    scale = fit.spread[heads, None]
    gradients = fit.letters[: len(target_offsets), heads]
    effects = ((gradients - gradients.mean(0)) * scale).flatten(1)
    gram = effects @ effects.T
    gram += (DAMPING * gram.trace() / len(target_offsets) + 1e-12) * torch.eye(len(target_offsets))
    change: Tensor = torch.linalg.solve(gram, target_offsets) @ effects
    return change.reshape(len(heads), -1) * scale


def _flatten_head_index(model: VideoModel, head: Head) -> int:
    return head[0] * model.head_count + head[1]
