import json
import time
from email.utils import formatdate

import httpx
import pytest

from tests.helpers import SALLY_STORY, run_mock_server
from tomdemo.backends import endpoint as endpoint_module
from tomdemo.backends.api_keys import get_key_variable, select_api_key
from tomdemo.backends.endpoint import Endpoint, EndpointError
from tomdemo.backends.judges import load_judge, parse_verdict
from tomdemo.errors import CancelledError, RefusalError
from tomdemo.lab import Lab
from tomdemo.parsing.sentences import split_lines
from tomdemo.parsing.templates import match_templates
from tomdemo.progress import ignore_progress
from tomdemo.records.plan import ModelChoice, PlannerSettings

MESSAGES = [{"role": "user", "content": "Hello"}]


def create_completion(content="Yes.", finish_reason="stop", refusal=None):
    return {"choices": [{"message": {"content": content, "refusal": refusal}, "finish_reason": finish_reason}]}


def dump_expected_statements():
    lines = match_templates(split_lines(SALLY_STORY)).lines
    return [list(map(str, line.statements)) for line in lines]


@pytest.fixture
def wait_durations(monkeypatch):
    """Records the duration of each wait between attempts, and skips the wait."""
    durations = []
    monkeypatch.setattr(Endpoint, "_sleep", lambda self, progress, seconds: durations.append(seconds))
    return durations


def test_key_is_stripped_and_never_appears_in_an_error(monkeypatch):
    monkeypatch.setenv("TOMDEMO_API_KEY", " sk-secret\n")
    requests = []
    with run_mock_server(lambda body: (401, {}, "Incorrect key sk-secret"), requests) as url:
        with pytest.raises(EndpointError, match=r"HTTP 401.*Incorrect key \[key\]"):
            Endpoint("m", url).complete_chat(MESSAGES)
        monkeypatch.setenv("TOMDEMO_API_KEY", "sk-\nsecret")
        with pytest.raises(RefusalError, match=r"^TOMDEMO_API_KEY has a space, a line break or a non-ASCII [\w ]+\.$"):
            Endpoint("m", url).complete_chat(MESSAGES)
    assert [headers["Authorization"] for _, headers in requests] == ["Bearer sk-secret"]


def test_per_server_key_is_sent_only_to_its_server(monkeypatch):
    first_requests = []
    second_requests = []
    with (
        run_mock_server(lambda body: create_completion(), first_requests) as first_url,
        run_mock_server(lambda body: create_completion(), second_requests) as second_url,
    ):
        monkeypatch.setenv("TOMDEMO_API_KEY", "shared")
        monkeypatch.setenv(get_key_variable(httpx.URL(first_url)), "own")
        names = [f"a@{first_url}", f"b@{second_url}"]
        for name in names:
            load_judge(name, names, ignore_progress)
    assert [headers["Authorization"] for _, headers in first_requests + second_requests] == ["Bearer own", None]


def test_reader_is_not_sent_the_shared_key_when_the_large_model_is_on_another_server(monkeypatch, home):
    monkeypatch.setenv("TOMDEMO_API_KEY", "shared")
    requests = []
    with run_mock_server(lambda body: 401, requests) as reader_url, run_mock_server(lambda body: 401) as large_url:
        settings = PlannerSettings(models=ModelChoice(reader=f"a@{reader_url}", large=f"b@{large_url}"))
        with pytest.raises(EndpointError, match=r"No key was sent\. Set TOMDEMO_API_KEY_127_0_0_1_\d+"):
            Lab(home).ask(f"Hi there. {SALLY_STORY}", settings)
    assert [headers["Authorization"] for _, headers in requests] == [None]


def test_empty_server_key_overrides_the_shared_key(monkeypatch):
    monkeypatch.setenv("TOMDEMO_API_KEY", "shared")
    monkeypatch.setenv("TOMDEMO_API_KEY_MODELS_EXAMPLE", "")
    assert select_api_key(httpx.URL("https://models.example/v1"), []) is None


def test_no_key_is_selected_for_plain_http_to_another_machine(monkeypatch):
    monkeypatch.setenv("TOMDEMO_API_KEY", "shared")
    assert select_api_key(httpx.URL("https://models.example/v1"), []) == "shared"
    assert select_api_key(httpx.URL("http://models.example/v1"), []) is None
    monkeypatch.setenv("TOMDEMO_API_KEY_MODELS_EXAMPLE", "own")
    with pytest.raises(RefusalError, match="unencrypted"):
        select_api_key(httpx.URL("http://models.example/v1"), [])


@pytest.mark.parametrize("url", ["https://me:secret@models.example/v1", "https://models.example/v1?api-key=secret"])
def test_key_in_url_is_refused(url):
    with pytest.raises(RefusalError, match=r"^Put the server's key in TOMDEMO_API_KEY_MODELS_EXAMPLE,"):
        Endpoint.parse(f"m@{url}")


def test_query_string_is_preserved_and_loopback_bypasses_the_proxy(monkeypatch):
    requests = []
    proxy_requests = []
    with (
        run_mock_server(lambda body: create_completion(), requests) as url,
        run_mock_server(lambda body: 502, proxy_requests) as proxy_url,
    ):
        monkeypatch.setenv("http_proxy", proxy_url.removesuffix("/v1"))
        endpoint_module._get_client.cache_clear()
        assert Endpoint.parse(f"m@{url}/?api-version=2026-01-01").complete_chat(MESSAGES) == "Yes."
    assert ([path for path, _ in requests], proxy_requests) == (["/v1/chat/completions?api-version=2026-01-01"], [])


def test_retry_delay_follows_retry_after_header(wait_durations):
    date = formatdate(time.time() + 100, usegmt=True)
    replies = [(429, {"Retry-After": "7"}, ""), (503, {"Retry-After": date}, ""), 429, 429, 429, create_completion()]
    with run_mock_server(lambda body: replies.pop(0)) as url:
        assert Endpoint("m", url).complete_chat(MESSAGES) == "Yes."
    assert wait_durations == [7, pytest.approx(100, abs=30), 2, 4, 8]


@pytest.mark.parametrize(
    ("reply", "expected_wait_count"),
    [(500, 2), (404, 0), ((429, {"Retry-After": "86400"}, ""), 0), ((429, {}, {"code": "insufficient_quota"}), 0)],
)
def test_retry_count_is_bounded(wait_durations, reply, expected_wait_count):
    with run_mock_server(lambda body: reply) as url, pytest.raises(EndpointError, match=r"HTTP \d+"):
        Endpoint("m", url).complete_chat(MESSAGES)
    assert len(wait_durations) == expected_wait_count


def test_retry_wait_can_be_cancelled():
    def cancel_job(message, fraction=None):
        raise CancelledError

    with run_mock_server(lambda body: (429, {"Retry-After": "500"}, "")) as url, pytest.raises(CancelledError):
        Endpoint("m", url).complete_chat(MESSAGES, progress=cancel_job)


@pytest.mark.parametrize(
    ("reply", "expected"),
    [
        (create_completion('{"1": [', "length"), "was truncated"),
        (create_completion(None, refusal="I cannot help."), "refused to answer: I cannot help."),
        (create_completion(None, "content_filter"), "content filter"),
        ({"choices": []}, "no chat completion"),
    ],
)
def test_incomplete_reply_is_refused(reply, expected):
    with run_mock_server(lambda body: reply) as url, pytest.raises(RefusalError, match=expected):
        Endpoint("m", url).complete_chat(MESSAGES)


def test_rejected_parameters_are_replaced_once():
    bodies = []

    def create_response(body):
        bodies.append(body)
        if body["response_format"]["type"] != "json_object":
            return 500, {}, {"error": {"message": "1 validation error: 'loc': ('body', 'response_format', 'type')"}}
        if "temperature" in body:
            return 400, {}, {"error": {"param": "temperature", "code": "unsupported_value"}}
        return create_completion("{}")

    with run_mock_server(create_response) as url:
        endpoint = Endpoint("m", url)
        assert [endpoint.complete_chat(MESSAGES, {"type": "object"}) for _ in range(2)] == ["{}", "{}"]
    assert len(bodies) == 4
    assert bodies[-1]["response_format"] == {"type": "json_object", "schema": {"type": "object"}}


def test_evaluation_resumes_after_a_rate_limit(home, tmp_path, wait_durations):
    statements = dump_expected_statements()
    completion = create_completion(json.dumps(dict(enumerate([[], *statements], start=1))))
    replies = [completion, (429, {"Retry-After": "86400"}, ""), completion]
    cases = [{"question": f"{greeting} there. {SALLY_STORY}", "answer": "a"} for greeting in ("Hi", "Hello")]
    (tmp_path / "cases.json").write_text(json.dumps(cases))
    with run_mock_server(lambda body: replies.pop(0)) as url:
        settings = PlannerSettings(policy="rational", models=ModelChoice(reader=f"m@{url}"))
        with pytest.raises(EndpointError, match="HTTP 429"):
            Lab(home).evaluate(tmp_path / "cases.json", settings)
        report = Lab(home).evaluate(tmp_path / "cases.json", settings).result
    assert ([bool(outcome.probabilities) for outcome in report.outcomes], replies) == ([True, True], [])


@pytest.mark.parametrize(
    ("reply", "expected"),
    [
        ("There is no contradiction: Yes", True),
        ("No contradiction was found, so **yes**.", True),
        ("Yes, it has no errors and no one would object.", True),
        ("Yes it is", True),
        ("**No**\nThe answer adds a claim.", False),
        ("No it does not.", False),
        ("No - it is vague", False),
        ("Yes or No? No.", False),
        ("No they differ", False),
        ("The answer is no in this case.", False),
        ("The answer is no although one might say yes", None),
        ("Yes and no.", None),
        ("I have no idea.", None),
        ("", None),
    ],
)
def test_verdict_is_parsed(reply, expected):
    assert parse_verdict(reply) is expected


def test_malformed_option_from_a_remote_reader_declines_the_story(home):
    statements = dump_expected_statements()
    reply = dict(enumerate([[], *statements[:-1], ["seeks"]], start=1))
    with run_mock_server(lambda body: create_completion(json.dumps(reply))) as url:
        run = Lab(home).ask(f"Hi there. {SALLY_STORY}", PlannerSettings(models=ModelChoice(reader=f"m@{url}")))
    assert run.declined == ('"the box" could matter, and was not understood.',)


def test_rate_limits_do_not_count_towards_max_attempt_count(wait_durations):
    parts = [{"type": "thinking", "thinking": "No"}, {"type": "text", "text": "Yes."}]
    replies = [429, 429, 502, create_completion(parts)]
    with run_mock_server(lambda body: replies.pop(0)) as url:
        assert Endpoint("m", url).complete_chat(MESSAGES) == "Yes."


def test_context_length_error_is_not_an_endpoint_error():
    with run_mock_server(lambda body: (400, {}, "maximum context length is 4096")) as url:
        with pytest.raises(RefusalError, match="context length") as error_info:
            Endpoint("m", url).complete_chat(MESSAGES)
        assert not isinstance(error_info.value, EndpointError)


def test_first_error_is_reported_if_both_schema_forms_are_rejected():
    with run_mock_server(lambda body: (400, {}, f"Invalid response_format {body['response_format']['type']}")) as url:
        endpoint = Endpoint("m", url)
        for _ in range(2):
            with pytest.raises(EndpointError, match="response_format json_schema"):
                endpoint.complete_chat(MESSAGES, {"type": "object"})
