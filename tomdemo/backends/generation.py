"""Batched generation of short replies. A batch takes little longer than one prompt."""

import math
from collections.abc import Sequence

import torch

from tomdemo.backends.video_model import Prompt, VideoModel


def generate_batch(model: VideoModel, prompts: Sequence[Prompt], max_token_count: int) -> list[tuple[str, float]]:
    """Return each greedy reply up to the end of its first sentence, and the geometric mean of its token probabilities.

    The prompts must have equal lengths. A reply that reaches `max_token_count` is truncated at its last comma.
    """
    tokenizer = model.processor.tokenizer
    device = model.network.device
    first_context = prompts[0].context
    cache = first_context.fork_cache()
    for index, layer in enumerate(cache.layers):
        layer.keys = torch.cat([prompt.context.cache.layers[index].keys for prompt in prompts])
        layer.values = torch.cat([prompt.context.cache.layers[index].values for prompt in prompts])
    tokens = torch.tensor([[prompt.last_token] for prompt in prompts], device=device)
    scored_tokens_by_row: list[list[tuple[int, float]]] = [[] for _ in prompts]
    unfinished_rows = set(range(len(prompts)))
    for position in range(first_context.position, first_context.position + max_token_count):
        output = model.decoder(
            input_ids=tokens, position_ids=torch.full_like(tokens, position), cache=cache, use_cache=True
        )
        scores, tokens = model.network.lm_head(output.last_hidden_state).float().log_softmax(-1).to(device).max(-1)
        for row in list(unfinished_rows):
            token = int(tokens[row])
            if token in tokenizer.all_special_ids or set(tokenizer.decode([token])) & set(".\n"):
                unfinished_rows.remove(row)
            else:
                scored_tokens_by_row[row].append((token, float(scores[row])))
        if not unfinished_rows:
            break
    replies = []
    for row, scored_tokens in enumerate(scored_tokens_by_row):
        text = tokenizer.decode([token for token, _ in scored_tokens], skip_special_tokens=True).strip()
        if row in unfinished_rows:
            text = text.rpartition(",")[0] or text
        mean_log_probability = sum(score for _, score in scored_tokens) / max(len(scored_tokens), 1)
        replies.append((text, math.exp(mean_log_probability)))
    return replies


def generate_alternatives(model: VideoModel, prompt: Prompt, reply_count: int, max_token_count: int) -> list[str]:
    """Return up to `reply_count` replies, each starting with one of the most probable alphabetic first tokens."""
    logits, context = model.compute_next_logits(prompt)
    tokenizer = model.processor.tokenizer
    top_tokens = logits.topk(4 * reply_count).indices.tolist()
    word_tokens = [token for token in top_tokens if tokenizer.decode([token]).strip().isalpha()]
    branches = [Prompt(context, token) for token in word_tokens[:reply_count]]
    completions = generate_batch(model, branches, max_token_count) if branches else []
    return [
        f"{tokenizer.decode([branch.last_token]).strip()} {text}"
        for branch, (text, _) in zip(branches, completions, strict=True)
    ]
