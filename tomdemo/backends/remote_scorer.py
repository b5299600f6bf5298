"""Score actions with a model behind an OpenAI-compatible completions server, such as vLLM.

With `echo`, the server returns each prompt token and its log-probability. `max_tokens` is 1, since 0 means "no limit"
to llama-cpp-python. Each prompt is a separate, concurrent request: vLLM batches them itself, and llama-cpp-python
accepts no list of prompts.
"""

import math
from collections import defaultdict
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import accumulate
from typing import Any

import numpy as np

from tomdemo.backends.endpoint import Endpoint
from tomdemo.errors import ModelUnavailableError
from tomdemo.inference.transcripts import Floats, Transcript, Turn
from tomdemo.progress import Progress, ignore_progress, iterate_with_progress

MAX_CONCURRENT_REQUEST_COUNT = 32
ScoredTokens = list[tuple[str, float]]
"""Each token's text and log-probability."""
_PROBE_PROMPT = "one two three four five six seven eight"


class RemoteScorer:
    def __init__(self, endpoint: Endpoint, progress: Progress = ignore_progress) -> None:
        self._endpoint = endpoint
        self.info = endpoint.describe_model("large")
        if not self._has_aligned_log_probabilities(progress):
            raise ModelUnavailableError(
                f"The log-probabilities from {endpoint.model} are misaligned with its tokens. llama-cpp-python does "
                "that for a model with no beginning-of-text token; serve one that has it, or use vLLM."
            )

    def score(self, transcripts: Sequence[Transcript], progress: Progress = ignore_progress) -> list[list[Floats]]:
        """Return log-probabilities [transcript][turn][option], as `LanguageModel.score` does."""
        prefixed_turns = [_list_prefixed_turns(transcript) for transcript in transcripts]
        prompts = dict.fromkeys(
            prefix + option for turns in prefixed_turns for prefix, turn in turns for option in ("", *turn.options)
        )
        executor = ThreadPoolExecutor(MAX_CONCURRENT_REQUEST_COUNT)
        try:
            requests = [(prompt, executor.submit(self._score_prompt, prompt, progress)) for prompt in prompts]
            tokens_by_prompt = {
                prompt: future.result()
                for (prompt, future), _ in iterate_with_progress(requests, "Scoring prompt", progress)
            }
        finally:
            executor.shutdown(wait=False, cancel_futures=True)

        def score_turn(prefix: str, turn: Turn) -> Floats:
            options = [
                _remove_common_prefix(tokens_by_prompt[prefix + option], tokens_by_prompt[prefix])
                for option in turn.options
            ]
            if turn.is_free_text:
                return np.array([sum(log_probability for _, log_probability in option) for option in options])
            return _compute_constrained_scores(options)

        return [[score_turn(prefix, turn) for prefix, turn in turns] for turns in prefixed_turns]

    def _request_completion(self, prompt: str, progress: Progress) -> Any:
        body = {"prompt": prompt, "echo": True, "logprobs": 1, "max_tokens": 1, "temperature": 0}
        return self._endpoint.post("completions", body, progress)

    def _has_aligned_log_probabilities(self, progress: Progress) -> bool:
        """A greedy token has the highest log-probability at its position, unless the server's values are shifted."""
        try:
            logprobs = self._request_completion(_PROBE_PROMPT, progress)["choices"][0]["logprobs"]
            return bool(logprobs["token_logprobs"][-1] > max(logprobs["top_logprobs"][-1].values()) - 0.1)
        except LookupError, TypeError, AttributeError, ValueError:
            raise self._create_missing_echo_error() from None

    def _create_missing_echo_error(self) -> ModelUnavailableError:
        return ModelUnavailableError(f"{self._endpoint.model} did not echo the prompt's log-probabilities.")

    def _score_prompt(self, prompt: str, progress: Progress) -> ScoredTokens:
        response = self._request_completion(prompt, progress)
        try:
            choice = response["choices"][0]
            tokens = choice["logprobs"]["tokens"]
            values = choice["logprobs"]["token_logprobs"]
            scored_tokens = [(token, float(value or 0)) for token, value in zip(tokens, values, strict=True)]
            # vLLM lists an end-of-text token that it generates, and llama-cpp-python does not.
            if choice["finish_reason"] == "length" or not prompt.endswith(tokens[-1]):
                scored_tokens = scored_tokens[:-1]
        except LookupError, TypeError, ValueError:
            scored_tokens = []
        if not scored_tokens:
            raise self._create_missing_echo_error()
        return scored_tokens


def _list_prefixed_turns(transcript: Transcript) -> list[tuple[str, Turn]]:
    """Pair each turn with the text that precedes it."""
    prefixes = accumulate((turn.continuation for turn in transcript.turns), initial=transcript.header)
    return list(zip(prefixes, transcript.turns, strict=False))


def _remove_common_prefix(tokens: ScoredTokens, prefix: ScoredTokens) -> ScoredTokens:
    for index, ((token, _), (prefix_token, _)) in enumerate(zip(tokens, prefix, strict=False)):
        if token != prefix_token:
            return tokens[index:]
    return tokens[len(prefix) :]


def _compute_constrained_scores(options: list[ScoredTokens]) -> Floats:
    """Return log-probabilities [option], normalised wherever the options' tokens diverge, as in `token_tree`."""
    if len(options) == 1 or not all(options):
        return np.full(len(options), -math.log(len(options)))
    indices_by_first_token = defaultdict(list)
    for index, option in enumerate(options):
        indices_by_first_token[option[0][0]].append(index)
    groups = list(indices_by_first_token.values())
    first_token_scores = np.array([options[indices[0]][0][1] for indices in groups])
    first_token_scores -= np.logaddexp.reduce(first_token_scores)
    scores = np.empty(len(options))
    for first_token_score, indices in zip(first_token_scores, groups, strict=True):
        scores[indices] = first_token_score + _compute_constrained_scores([options[index][1:] for index in indices])
    return scores
