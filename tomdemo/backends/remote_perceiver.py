"""A vision model behind an OpenAI-compatible server as the perceiver.

Its reliability is unmeasured, so an observation's confidence is the model's own: the probability of its tokens or,
where the server reports none, its frequency in repeated samples.
"""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate, batched

import numpy as np
from numpy.typing import NDArray

from tomdemo.backends.endpoint import ChatReply, Endpoint
from tomdemo.backends.perceiver_prompt import REPLY_SCHEMA, build_messages, parse_reply
from tomdemo.lemmas import have_same_head
from tomdemo.progress import Progress, ignore_progress, iterate_with_progress
from tomdemo.records.base import ModelInfo
from tomdemo.records.timeline import Observation

SAMPLE_COUNT = 4
"""Under the rule of succession, this is the fewest samples whose unanimity, 5/6, exceeds `MIN_STATED_CONFIDENCE`."""
UNSUPPORTED_CONFIDENCE = 0.5
"""The confidence if no sample differs from its greedy reply, as with a server that ignores the temperature."""

_SCORED_VALUE = re.compile(rb'"(?:verb|object|location)"\s*:\s*"((?:[^"\\]|\\.)*")')
"""The group includes the closing quotation mark, so an empty name has a probability too."""
_SCORED_VALUE_COUNT = 3


@dataclass(frozen=True)
class RemotePerceiver:
    endpoint: Endpoint

    @property
    def info(self) -> ModelInfo:
        return self.endpoint.describe_model("perceiver")

    def observe_windows(
        self, windows: Sequence[Sequence[NDArray[np.uint8]]], progress: Progress = ignore_progress
    ) -> list[list[Observation]]:
        """Return each window's observations, in order. A window is two to four RGB frames [height, width, channel].

        Pass all of a video's windows in one call, since each request lists the names from the earlier ones.
        """
        known_names: dict[str, None] = {}
        results: list[list[Observation]] = []
        sampled_indices = []
        has_sample_variation = False
        label = f"{self.endpoint.model} is describing window"
        for frames, _ in iterate_with_progress(windows, label, progress):
            messages = build_messages(frames, known_names)
            reply = self.endpoint.request_reply(messages, REPLY_SCHEMA, progress, with_log_probabilities=True)
            observations = parse_reply(reply.text, self.endpoint.model)
            confidences = _compute_token_confidences(reply, len(observations))
            if confidences is None:
                samples = [
                    parse_reply(
                        self.endpoint.request_reply(messages, REPLY_SCHEMA, progress, temperature=1).text,
                        self.endpoint.model,
                    )
                    for _ in range(SAMPLE_COUNT)
                ]
                has_sample_variation |= any(sample != observations for sample in samples)
                sampled_indices.append(len(results))
                confidences = [_compute_agreement(observation, samples) for observation in observations]
            results.append(list(map(_set_confidence, observations, confidences, strict=True)))
            for observation in observations:
                known_names |= dict.fromkeys(filter(None, (observation.object, observation.location)))
                known_names |= dict.fromkeys(observation.visible)
        for index in () if has_sample_variation else sampled_indices:
            results[index] = [_set_confidence(observation, UNSUPPORTED_CONFIDENCE) for observation in results[index]]
        return results


def _set_confidence(observation: Observation, confidence: float) -> Observation:
    return observation.model_copy(update={"confidence": confidence})


def _compute_token_confidences(reply: ChatReply, observation_count: int) -> list[float] | None:
    """Return the joint probability of each observation's verb, object and location, or None if `reply` lacks it.

    Log-probabilities that are all 0 were taken after greedy sampling, and are not evidence.
    """
    if observation_count == 0:
        return []
    text = reply.text.strip().encode()
    offset = b"".join(token for token, _ in reply.tokens).rfind(text)  # Reasoning may precede it.
    spans = [(offset + match.start(1), offset + match.end(1)) for match in _SCORED_VALUE.finditer(text)]
    if offset < 0 or len(spans) != _SCORED_VALUE_COUNT * observation_count or not any(p for _, p in reply.tokens):
        return None
    token_ends = list(accumulate(len(token) for token, _ in reply.tokens))
    return [
        math.exp(
            sum(
                min(log_probability, 0)
                for (token, log_probability), token_end in zip(reply.tokens, token_ends, strict=True)
                if any(start < token_end and token_end - len(token) < end for start, end in observation_spans)
            )
        )
        for observation_spans in batched(spans, _SCORED_VALUE_COUNT, strict=True)
    ]


def _compute_agreement(observation: Observation, samples: Sequence[Sequence[Observation]]) -> float:
    """Return (k + 1) / (n + 2), where k of the n `samples` have the same verb, object and location."""

    def is_same_event(other: Observation) -> bool:
        name_pairs = ((observation.object, other.object), (observation.location, other.location))
        return observation.verb == other.verb and all(
            first == second or have_same_head(first, second) for first, second in name_pairs
        )

    return (sum(any(map(is_same_event, sample)) for sample in samples) + 1) / (len(samples) + 2)
