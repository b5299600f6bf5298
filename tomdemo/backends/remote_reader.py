"""A chat model behind an OpenAI-compatible server as the story reader. The server enforces the reply's schema."""

from collections.abc import Sequence
from dataclasses import dataclass

from tomdemo.backends.chat_prompt import build_messages
from tomdemo.backends.chat_reply import build_schema, parse_reply
from tomdemo.backends.endpoint import Endpoint
from tomdemo.progress import Progress, ignore_progress
from tomdemo.records.scenario import Scenario
from tomdemo.records.statements import Line


@dataclass(frozen=True)
class RemoteReader:
    endpoint: Endpoint

    def parse_lines(self, lines: Sequence[Line], progress: Progress = ignore_progress) -> list[Scenario]:
        """Return one parse, requested at temperature 0."""
        progress(f"Reading the story with {self.endpoint.model}")
        reply = self.endpoint.complete_chat(build_messages(lines), build_schema(lines), progress)
        return [parse_reply(reply, lines, self.endpoint.describe_model("reader"))]
