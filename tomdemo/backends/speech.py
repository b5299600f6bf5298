"""Speech recognition: Silero VAD finds the utterances, and Whisper transcribes each.

Whisper writes fluent text for silence, noise and music, so it is given only what the detector takes for speech.
"""

import os
from importlib.util import find_spec
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from transformers import AutoFeatureExtractor, AutoModelForSpeechSeq2Seq

from tomdemo.backends.weights import load_network
from tomdemo.errors import ModelUnavailableError
from tomdemo.parsing.captions import Cue
from tomdemo.progress import Progress, iterate_with_progress
from tomdemo.video.limits import AUDIO_SAMPLE_RATE

MAX_UTTERANCE_SECONDS = 15
MIN_PAUSE_MILLISECONDS = 700
"""A shorter pause does not end an utterance."""
PADDING_SECONDS = 0.2
"""The audio that Whisper is given on each side of an utterance."""
MIN_MEAN_LOG_PROBABILITY = -1.0
"""Whisper's own threshold for a failed decoding (Radford et al., 2022, section 4.5)."""
MAX_TOKENS_PER_SECOND = 12
"""Faster than anyone speaks. A transcript that reaches it is a repetition loop."""


def detect_utterances(samples: NDArray[np.float32], progress: Progress) -> list[tuple[float, float]]:
    """Return the start and end, in seconds, of each utterance in mono `samples` at `AUDIO_SAMPLE_RATE`."""
    if find_spec("onnxruntime") is None:
        raise ModelUnavailableError(
            "Transcribing needs the onnxruntime package, which has no build for Python 3.15 yet. Use Python 3.14."
        )
    progress("Detecting speech")
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # ONNX Runtime reports usage to Microsoft by default.
    thread_count = torch.get_num_threads()
    from silero_vad import get_speech_timestamps_sequence, load_silero_vad

    torch.set_num_threads(thread_count)  # Importing silero_vad sets it to 1.
    intervals = get_speech_timestamps_sequence(
        samples,
        load_silero_vad(sequence=True),
        sampling_rate=AUDIO_SAMPLE_RATE,
        max_speech_duration_s=MAX_UTTERANCE_SECONDS,
        min_silence_duration_ms=MIN_PAUSE_MILLISECONDS,
    )
    return [(interval["start"] / AUDIO_SAMPLE_RATE, interval["end"] / AUDIO_SAMPLE_RATE) for interval in intervals]


class SpeechRecogniser:
    def __init__(self, network: Any, tokenizer: Any) -> None:
        self._network = network.eval()
        self._tokenizer = tokenizer
        self._extractor = AutoFeatureExtractor.from_pretrained(network.name_or_path, trust_remote_code=False)

    @classmethod
    def load(cls, name: str, progress: Progress) -> SpeechRecogniser:
        network, tokenizer, _ = load_network(AutoModelForSpeechSeq2Seq, "speech", name, progress, None, None, None)
        if network.config.model_type != "whisper":
            raise ModelUnavailableError(f"{name} is a {network.config.model_type} model; `speech` must be a Whisper.")
        return cls(network, tokenizer)

    def transcribe_utterances(
        self, samples: NDArray[np.float32], intervals: list[tuple[float, float]], progress: Progress
    ) -> list[Cue]:
        """Return the English text of each of `intervals`, in seconds, omitting those whose decoding fails."""
        cues = []
        for (start, end), _ in iterate_with_progress(intervals, "Transcribing utterance", progress):
            start_index = max(round((start - PADDING_SECONDS) * AUDIO_SAMPLE_RATE), 0)
            end_index = round((end + PADDING_SECONDS) * AUDIO_SAMPLE_RATE)
            if text := self._transcribe_samples(samples[start_index:end_index]):
                cues.append(Cue(start, end, text))
        return cues

    @torch.inference_mode()
    def _transcribe_samples(self, samples: NDArray[np.float32]) -> str:
        network = self._network
        features = self._extractor(samples, sampling_rate=AUDIO_SAMPLE_RATE, return_tensors="pt").input_features
        language = {"language": "en", "task": "transcribe"} if network.generation_config.is_multilingual else {}
        output = network.generate(
            features.to(network.device, network.dtype),
            max_new_tokens=round(MAX_TOKENS_PER_SECOND * (len(samples) / AUDIO_SAMPLE_RATE + 1)),
            return_dict_in_generate=True,
            output_scores=True,
            **language,
        )
        token_ids = output.sequences[0, -len(output.scores) :]
        log_probabilities = torch.cat(output.scores).float().log_softmax(1).gather(1, token_ids[:, None])
        if token_ids[-1] != self._tokenizer.eos_token_id or log_probabilities.mean() < MIN_MEAN_LOG_PROBABILITY:
            return ""
        return str(self._tokenizer.decode(token_ids, skip_special_tokens=True)).strip()
