import base64
import io
import json
import math
import re
from itertools import cycle

import numpy as np
import pytest
from PIL import Image

from tests.helpers import run_mock_server
from tomdemo.backends.endpoint import Endpoint
from tomdemo.backends.job_models import declare_job_models
from tomdemo.backends.pool import ModelPool
from tomdemo.backends.remote_perceiver import RemotePerceiver
from tomdemo.errors import RefusalError
from tomdemo.records.plan import ModelChoice
from tomdemo.records.timeline import EVENT_ACTIONS, MIN_STATED_CONFIDENCE, Observation
from tomdemo.records.video import VideoSettings

WINDOW = [np.full((900, 1600, 3), colour, np.uint8) for colour in ((255, 0, 0), (0, 0, 255))]
OPEN = {"verb": "open", "object": "fridge", "location": "fridge", "visible": ["milk"]}
TAKE = {"verb": "take", "object": "The Milk", "location": "fridge", "visible": []}


def create_completion(*events, probabilities=None):
    """`probabilities` are by token, and default to 1. With them, the tokens start with reasoning."""
    text = json.dumps({"events": events})
    choice = {"message": {"content": text}, "finish_reason": "stop"}
    if probabilities is not None:
        tokens = ["<think>", "open", "</think>", *re.findall(r"\w+|\W", text)]
        entries = [{"token": token, "logprob": math.log(probabilities.get(token, 1))} for token in tokens]
        choice["logprobs"] = {"content": entries}
    return {"choices": [choice]}


def observe_windows(reply, window_count=1):
    """Return the observations and the request bodies."""
    bodies = []
    with run_mock_server(lambda body: bodies.append(body) or reply(body)) as url:
        return RemotePerceiver(Endpoint("m", url)).observe_windows([WINDOW] * window_count), bodies


def test_request_has_the_frames_the_verbs_and_the_earlier_names():
    replies = iter([create_completion(OPEN, probabilities={"open": 0.9}), create_completion()])
    observations, bodies = observe_windows(lambda body: next(replies), 2)
    assert observations == [[Observation(**OPEN, confidence=0.9)], []]
    *images, text = bodies[1]["messages"][0]["content"]
    frames = [Image.open(io.BytesIO(base64.b64decode(part["image_url"]["url"].partition(",")[2]))) for part in images]
    assert [(frame.size, np.argmax(frame.getpixel((0, 0)))) for frame in frames] == [((768, 432), 0), ((768, 432), 2)]
    assert text["text"].endswith(": fridge, milk.")
    event_schema = bodies[0]["response_format"]["json_schema"]["schema"]["properties"]["events"]["items"]
    assert event_schema["properties"]["verb"]["enum"] == list(EVENT_ACTIONS)


def test_confidence_is_the_probability_of_the_verb_object_and_location():
    probabilities = {"open": 0.9, "take": 0.5, "Milk": 0.8, "milk": 0.1, "verb": 0.1}
    (observations,), _ = observe_windows(lambda body: create_completion(OPEN, TAKE, probabilities=probabilities))
    assert [observation.object for observation in observations] == ["fridge", "milk"]
    assert [observation.confidence for observation in observations] == pytest.approx([0.9, 0.4])


@pytest.mark.parametrize("rejects_logprobs", [False, True])
def test_confidence_without_log_probabilities_is_the_agreement_of_samples(rejects_logprobs):
    samples = cycle([(OPEN, TAKE), (OPEN | {"object": "refrigerator"},), (OPEN,), (OPEN, TAKE | {"verb": "put"})])

    def reply(body):
        if rejects_logprobs and "logprobs" in body:
            return 403, {}, "You are not allowed to request logprobs from this model"
        return create_completion(*(next(samples) if body["temperature"] else (OPEN, TAKE)))

    (observations,), _ = observe_windows(reply)
    assert [observation.confidence for observation in observations] == pytest.approx([5 / 6, 2 / 6])


@pytest.mark.parametrize("probabilities", [None, {}])
def test_deterministic_server_with_no_usable_log_probabilities_yields_suggestions(probabilities):
    ((observation,),), _ = observe_windows(lambda body: create_completion(OPEN, probabilities=probabilities))
    assert observation.confidence < MIN_STATED_CONFIDENCE


def test_verb_outside_the_list_is_refused():
    with pytest.raises(RefusalError, match="reply of m does not match the observation schema"):
        observe_windows(lambda body: create_completion(OPEN | {"verb": "juggle"}))


def test_stored_perceiver_is_refused_until_the_caller_or_the_preset_names_it(home):
    pool = ModelPool(home)
    assert pool.get_remote_perceiver("owner/model") is None
    with run_mock_server(lambda body: create_completion()) as url:
        name = f"m@{url}"
        settings = VideoSettings(perceiver=name)
        with pytest.raises(RefusalError, match="only to a server that you name"):
            pool.get_remote_perceiver(name)
        with declare_job_models(ModelChoice(), settings, is_stored=True), pytest.raises(RefusalError, match="you name"):
            pool.get_remote_perceiver(name)
        with declare_job_models(ModelChoice(), settings):
            pool.get_remote_perceiver(name)
        assert pool.get_remote_perceiver(name).observe_windows([WINDOW]) == [[]]

        pool.is_restricted = True
        with declare_job_models(ModelChoice(), settings), pytest.raises(RefusalError, match="not a Hugging Face"):
            pool.get_remote_perceiver(name)
        pool.defaults["other_perceivers"] = [f"other@{url}"]
        assert pool.get_remote_perceiver(f"other@{url}").info.name == "other"


def test_shared_key_is_sent_only_if_the_job_names_one_server(home, monkeypatch):
    monkeypatch.setenv("TOMDEMO_API_KEY", "shared")
    pool = ModelPool(home)
    requests = []
    with (
        run_mock_server(lambda body: create_completion(), requests) as perceiver_url,
        run_mock_server(lambda body: 401, requests) as reader_url,
    ):
        settings = VideoSettings(perceiver=f"m@{perceiver_url}")
        for choice in (ModelChoice(), ModelChoice(reader=f"r@{reader_url}")):
            with declare_job_models(choice, settings):
                pool.get_remote_perceiver(settings.perceiver).observe_windows([WINDOW])
        pool.allowlist.add_name(choice.reader)
        with declare_job_models(choice, settings), pytest.raises(RefusalError, match="No key was sent"):
            pool.parse_lines([], choice, lambda *arguments: None)
    assert [headers["Authorization"] for _, headers in requests] == ["Bearer shared", None, None]


@pytest.mark.parametrize(("budget_bytes", "expected_name"), [(20, "Qwen/Qwen3-VL-8B-Instruct"), (19, None)])
def test_preset_perceiver_is_used_only_if_it_fits(home, monkeypatch, budget_bytes, expected_name):
    monkeypatch.setenv("TOMDEMO_PRESET", "gpu")
    monkeypatch.setattr("tomdemo.backends.memory.estimate_weight_bytes", lambda name, scoring=False: 10)
    monkeypatch.setattr("tomdemo.backends.memory.get_budget_bytes", lambda: budget_bytes)
    assert ModelPool(home).default_perceiver_name == expected_name
