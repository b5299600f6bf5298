"""Run the reader against llama.cpp's server, if TOMDEMO_TEST_LLAMA_SERVER and TOMDEMO_TEST_GGUF are set."""

import json
import os
import re
import socket
import subprocess

import httpx
import pytest
import tenacity

from tomdemo.backends.chat_prompt import build_messages
from tomdemo.backends.chat_reply import build_schema, parse_reply
from tomdemo.backends.endpoint import Endpoint
from tomdemo.backends.remote_reader import RemoteReader
from tomdemo.errors import RefusalError
from tomdemo.parsing.sentences import split_lines

SERVER_PATH = os.environ.get("TOMDEMO_TEST_LLAMA_SERVER")
GGUF_PATH = os.environ.get("TOMDEMO_TEST_GGUF")
STARTUP_TIMEOUT_SECONDS = 120
STORY = "Tess puts her flute in the chest and goes outside. Ravi moves it to the shelf. "
QUESTION = "Where will Tess look for the flute? (a) the chest (b) the shelf"

pytestmark = pytest.mark.skipif(
    not (SERVER_PATH and GGUF_PATH), reason="TOMDEMO_TEST_LLAMA_SERVER or TOMDEMO_TEST_GGUF is unset"
)


@pytest.fixture(scope="module")
def reader():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        port = listener.getsockname()[1]
    url = f"http://127.0.0.1:{port}"
    command = [SERVER_PATH, "--model", GGUF_PATH, "--host", "127.0.0.1", "--port", str(port), "--ctx-size", "4096"]
    with subprocess.Popen([*command, "--parallel", "1", "--reasoning", "off"]) as process:
        try:
            wait_until_healthy = tenacity.Retrying(
                retry=tenacity.retry_if_exception(lambda _: process.poll() is None),
                stop=tenacity.stop_after_delay(STARTUP_TIMEOUT_SECONDS),
                wait=tenacity.wait_fixed(0.2),
            )
            wait_until_healthy(lambda: httpx.get(f"{url}/health", trust_env=False).raise_for_status())
            yield RemoteReader(Endpoint("local", f"{url}/v1"))
        finally:
            process.terminate()


def test_server_enforces_the_schema(reader):
    """The statements need not be correct, so that a small model is sufficient."""
    lines = split_lines(STORY + QUESTION)
    schema = build_schema(lines)
    reply = reader.endpoint.complete_chat(build_messages(lines), schema)
    assert len(parse_reply(reply, lines).lines) == len(lines)
    rows = [(line.role, text) for line, texts in zip(lines, json.loads(reply).values(), strict=True) for text in texts]
    assert rows
    assert all(re.fullmatch(schema["$defs"][role]["items"]["pattern"], text) for role, text in rows)


def test_prompt_longer_than_the_context_is_refused(reader):
    with pytest.raises(RefusalError, match="context size") as error_info:
        reader.parse_lines(split_lines(STORY * 100 + QUESTION))
    assert error_info.type is RefusalError
