"""A model behind an OpenAI-compatible server, named as "MODEL@URL" with the URL ending before /chat/completions."""

import math
import re
import time
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from email.utils import parsedate_to_datetime
from functools import cache, partial
from itertools import count
from typing import Any

import httpx
import tenacity

from tomdemo.backends.api_keys import SHARED_KEY_VARIABLE, get_key_variable, is_loopback, select_api_key
from tomdemo.errors import ModelUnavailableError, RefusalError
from tomdemo.progress import Progress, ignore_progress
from tomdemo.records.base import ModelInfo

TIMEOUT_SECONDS = 300
MAX_ATTEMPT_COUNT = 3
"""The limit on attempts that end in a connection error or an HTTP 5xx."""
MAX_RATE_LIMIT_SECONDS = 600
"""The limit on the total wait for one request, including waits after HTTP 429 and for `Retry-After`."""
POLL_SECONDS = 0.2
_PROMPT_TOO_LONG = re.compile(r"context[ _](?:length|size|window)|too (?:long|large)|too many tokens", re.IGNORECASE)


class EndpointError(ModelUnavailableError):
    """A server returned no usable response."""


@dataclass(frozen=True)
class ChatReply:
    """`text` omits any reasoning. `tokens` has each token's bytes and log-probability, if the server reports them."""

    text: str
    tokens: list[tuple[bytes, float]]


class Endpoint:
    """`peer_names` are the other models that the job names, which decide whether the shared key is sent."""

    def __init__(self, model: str, url: str, peer_names: Iterable[str | None] = ()) -> None:
        self.model = model
        self.url = _parse_url(url)
        self._peer_urls = [_parse_url(parts[1]) for parts in map(split_endpoint_name, peer_names) if parts]
        self._accepts_temperature = True
        self._accepts_json_schema = True
        self._accepts_logprobs = True

    @classmethod
    def parse(cls, name: str, peer_names: Iterable[str | None] = ()) -> Endpoint | None:
        """Return None if `name` is not of the form MODEL@URL."""
        parts = split_endpoint_name(name)
        return cls(*parts, peer_names) if parts else None

    def describe_model(self, role: str) -> ModelInfo:
        return ModelInfo(role=role, name=self.model, revision="as served", device="a server", dtype="unknown")

    def complete_chat(
        self, messages: list[dict[str, str]], schema: dict[str, Any] | None = None, progress: Progress = ignore_progress
    ) -> str:
        """Return the complete reply, without its reasoning. With `schema`, it is JSON that follows that schema."""
        return self.request_reply(messages, schema, progress).text

    def request_reply(
        self,
        messages: list[dict[str, Any]],
        schema: dict[str, Any] | None,
        progress: Progress,
        *,
        temperature: float = 0,
        with_log_probabilities: bool = False,
    ) -> ChatReply:
        """Like `complete_chat`. A message's content may be a list of text and image parts."""
        response = self._request_chat(messages, schema, progress, temperature, with_log_probabilities)
        try:
            choice = response["choices"][0]
            content = choice["message"].get("content") or ""
            if not isinstance(content, str):  # A list of parts, which may include reasoning.
                content = "".join(part["text"] for part in content if part.get("type") == "text")
            refusal = choice["message"].get("refusal")
            finish_reason = choice.get("finish_reason")
        except LookupError, TypeError, AttributeError:
            raise EndpointError(f"{self.model} returned no chat completion.") from None
        if refusal or finish_reason == "content_filter":
            raise RefusalError(f"{self.model} refused to answer: {str(refusal or 'its content filter applied')[:300]}")
        if finish_reason == "length":
            raise RefusalError(f"The reply of {self.model} was truncated. Raise the server's context or output length.")
        return ChatReply(str(content).rpartition("</think>")[2], _parse_tokens(choice))

    def post(self, route: str, body: dict[str, Any], progress: Progress = ignore_progress) -> Any:
        """Send `body` to `route` under the URL, with retries, and return the decoded JSON response."""
        return self._decode_response(self._send_request(route, body, progress))

    def _request_chat(
        self,
        messages: list[dict[str, Any]],
        schema: dict[str, Any] | None,
        progress: Progress,
        temperature: float,
        with_log_probabilities: bool,
    ) -> Any:
        """Repeat the request without a parameter that the server rejects, and omit it from then on."""
        schema_rejection = None
        while True:
            body: dict[str, Any] = {"messages": messages}
            if self._accepts_temperature:  # OpenAI's reasoning models take only the default.
                body["temperature"] = temperature
            if with_log_probabilities and self._accepts_logprobs:
                body["logprobs"] = True
            if schema and self._accepts_json_schema:
                json_schema = {"name": "reply", "strict": True, "schema": schema}
                body["response_format"] = {"type": "json_schema", "json_schema": json_schema}
            elif schema:  # llama-cpp-python's form.
                body["response_format"] = {"type": "json_object", "schema": schema}
            response = self._send_request("chat/completions", body, progress)
            error_text = response.text if response.status_code in (400, 422, 500) else ""
            if "logprobs" in body and response.is_error and "logprobs" in response.text:  # OpenAI's status is 403.
                self._accepts_logprobs = False
            elif schema and self._accepts_json_schema and "response_format" in error_text:
                self._accepts_json_schema = False
                schema_rejection = response
            elif self._accepts_temperature and "temperature" in error_text:
                self._accepts_temperature = False
            elif schema_rejection and "response_format" in error_text:  # The schema format was not the cause.
                self._accepts_json_schema = True
                return self._decode_response(schema_rejection)
            else:
                return self._decode_response(response)

    def _send_request(self, route: str, body: dict[str, Any], progress: Progress) -> httpx.Response:
        key = select_api_key(self.url, self._peer_urls)
        retrying = tenacity.Retrying(
            retry=tenacity.retry_if_exception_type(httpx.TransportError) | tenacity.retry_if_result(_is_transient),
            wait=_compute_wait_seconds,
            stop=partial(_should_stop, count(1)),
            sleep=partial(self._sleep, progress),
            retry_error_callback=lambda state: state.outcome and state.outcome.result(),
        )
        try:
            return retrying(
                _get_client(use_proxy=not is_loopback(self.url)).post,
                self.url.copy_with(path=f"{self.url.path.rstrip('/')}/{route}"),
                json={"model": self.model, **body},
                headers={"Authorization": f"Bearer {key}"} if key else None,
            )
        except httpx.HTTPError as error:
            raise EndpointError(f"The request to {self.model} failed: {str(error) or type(error).__name__}.") from None

    def _decode_response(self, response: httpx.Response) -> Any:
        if response.is_success:
            with suppress(ValueError):
                return response.json()
        key = response.request.headers.get("Authorization", "").removeprefix("Bearer ")
        detail = (response.text.replace(key, "[key]") if key else response.text)[:300]
        if response.status_code in (401, 403) and not key:
            detail = (
                f"No key was sent. Set {get_key_variable(self.url)}; {SHARED_KEY_VARIABLE} applies only where a "
                "single server is named. A key needs https or localhost."
            )
        if retry_after := response.headers.get("Retry-After"):
            detail = f"Retry-After: {retry_after[:40]}. {detail}"
        # A prompt that is too long fails only its own case, so a batch continues.
        is_too_long = response.status_code in (400, 413, 422) and _PROMPT_TOO_LONG.search(response.text)
        error_class = RefusalError if is_too_long else EndpointError
        raise error_class(f"The request to {self.model} failed: HTTP {response.status_code}. {detail}")

    def _sleep(self, progress: Progress, seconds: float) -> None:
        """Report progress while waiting, which is when a job can be cancelled."""
        deadline = time.monotonic() + seconds
        while (remaining_seconds := deadline - time.monotonic()) > 0:
            progress(f"Retrying {self.model} in {remaining_seconds:.0f} s")
            time.sleep(min(remaining_seconds, POLL_SECONDS))


def split_endpoint_name(name: str | None) -> tuple[str, str] | None:
    """Return (MODEL, URL), or None if `name` is not of the form MODEL@URL."""
    match = re.fullmatch(r"(.+?)@(https?://.+)", name or "", re.IGNORECASE)
    return (match[1], match[2]) if match else None


def _parse_tokens(choice: Any) -> list[tuple[bytes, float]]:
    """Return no tokens if the choice's log-probabilities are missing or malformed."""
    with suppress(LookupError, TypeError, ValueError, AttributeError):
        tokens = [
            (bytes(list(entry.get("bytes") or entry["token"].encode())), float(entry["logprob"]))
            for entry in choice["logprobs"]["content"]
        ]
        return [] if any(math.isnan(log_probability) for _, log_probability in tokens) else tokens
    return []


def _parse_url(text: str) -> httpx.URL:
    try:
        url = httpx.URL(text.strip())
    except httpx.InvalidURL as error:
        raise ModelUnavailableError(f"The server's URL is not valid: {error}.") from None
    # The name is saved with each run.
    if url.userinfo or any(re.search(r"key|token|secret|password", name, re.IGNORECASE) for name in url.params):
        raise ModelUnavailableError(f"Put the server's key in {get_key_variable(url)}, and not in its URL.")
    return url


def _is_transient(response: httpx.Response) -> bool:
    """OpenAI reports an exhausted quota as 429, and llama-cpp-python an invalid request as 500."""
    is_permanent = "insufficient_quota" in response.text or "validation error" in response.text
    return (response.status_code == 429 or response.is_server_error) and not is_permanent


def _get_response(state: tenacity.RetryCallState) -> httpx.Response | None:
    return state.outcome.result() if state.outcome and not state.outcome.failed else None


def _compute_wait_seconds(state: tenacity.RetryCallState) -> float:
    """`Retry-After` is in seconds or is an HTTP date. Without it, the wait doubles."""
    backoff_seconds = min(0.25 * 2.0**state.attempt_number, 30)
    response = _get_response(state)
    header = response.headers.get("Retry-After", "") if response else ""
    with suppress(ValueError):
        seconds = float(header) if header[:1].isdigit() else parsedate_to_datetime(header).timestamp() - time.time()
        return max(seconds, backoff_seconds)
    return backoff_seconds


def _should_stop(failure_numbers: Iterator[int], state: tenacity.RetryCallState) -> bool:
    """`failure_numbers` counts the failures that are not rate limits."""
    response = _get_response(state)
    is_rate_limited = response is not None and (response.status_code == 429 or "Retry-After" in response.headers)
    is_exhausted = not is_rate_limited and next(failure_numbers) >= MAX_ATTEMPT_COUNT
    return is_exhausted or state.idle_for + state.upcoming_sleep > MAX_RATE_LIMIT_SECONDS


@cache
def _get_client(use_proxy: bool) -> httpx.Client:
    """Loopback requests bypass `http_proxy`, which would read their keys."""
    return httpx.Client(timeout=TIMEOUT_SECONDS, transport=None if use_proxy else httpx.HTTPTransport())
