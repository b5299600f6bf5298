from threading import Lock

import numpy as np
import pytest
import torch

from tests.helpers import build_story_text, run_mock_server
from tomdemo.backends.endpoint import Endpoint
from tomdemo.backends.language import LanguageModel
from tomdemo.backends.remote_scorer import RemoteScorer
from tomdemo.errors import RefusalError
from tomdemo.inference.transcripts import Transcript, Turn
from tomdemo.lab import Lab
from tomdemo.records.plan import ModelChoice, PlannerSettings


@pytest.mark.parametrize("is_free_text", [False, True])
def test_remote_scores_match_local_scores(tiny_model, is_free_text):
    model = LanguageModel.load(tiny_model, dtype=torch.float32)
    lock = Lock()

    def create_completion(body):
        """vLLM's format: no value for the first token, and the generated token last."""
        with lock, torch.no_grad():
            token_ids = torch.tensor(model.tokenizer.encode(body["prompt"] + "!"), device=model.network.device)
            values = (
                model.network(token_ids[None])
                .logits[0, :-1]
                .log_softmax(1)
                .gather(1, token_ids[1:, None])[:, 0]
                .tolist()
            )
        logprobs = {
            "tokens": [*body["prompt"], "!"],
            "token_logprobs": [None, *values],
            "top_logprobs": [{"!": values[-1]}],
        }
        return {"choices": [{"logprobs": logprobs, "finish_reason": "length"}]}

    turns = (
        Turn((" fridge,", " fresh,", " stove,"), " stove,", is_free_text),
        Turn((" open,", " hall,"), "", is_free_text),
    )
    with run_mock_server(create_completion) as url:
        (remote_scores,) = RemoteScorer(Endpoint("tiny", url)).score([Transcript("Steps:", turns)])
    np.testing.assert_allclose(
        np.concatenate(remote_scores), np.concatenate(model.score([Transcript("Steps:", turns)])[0]), atol=1e-3
    )


@pytest.mark.parametrize(
    ("reply", "expected_message"),
    [
        (404, "404"),
        ({"choices": [{"logprobs": None}]}, "did not echo"),
        ({"choices": [{"logprobs": {"token_logprobs": [-2.2], "top_logprobs": [{" ten": -0.3}]}}]}, "misaligned"),
    ],
)
def test_unusable_completions_response_is_refused_with_its_cause(home, reply, expected_message):
    with run_mock_server(lambda body: reply) as url, pytest.raises(RefusalError, match=expected_message):
        Lab(home).ask(build_story_text(), PlannerSettings(policy="large", models=ModelChoice(large=f"m@{url}")))
