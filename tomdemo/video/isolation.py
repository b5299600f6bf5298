"""Run the decoder in a child process, so that a hang or a crash fails only that import."""

import json
import sys
from collections.abc import Iterable
from pathlib import Path
from queue import Empty, SimpleQueue
from subprocess import PIPE, Popen
from threading import Thread
from time import monotonic
from typing import Any

from tomdemo.errors import RefusalError
from tomdemo.progress import Progress

STALL_TIMEOUT_SECONDS = 60.0
"""The maximum interval in which the worker reads no packet and writes no frame."""
WORKER_COMMAND = (sys.executable, "-m", "tomdemo.video.worker")
_POLL_SECONDS = 0.25


def run_worker(source: Path, progress: Progress, progress_message: str, **request: Any) -> dict[str, Any]:
    """Call `worker.main` with `request` and return its result. The process has exited when this returns or raises."""
    request |= {"source": str(source.resolve()), "stall_timeout_seconds": STALL_TIMEOUT_SECONDS}
    command = [*WORKER_COMMAND, json.dumps(request)]
    lines: SimpleQueue[bytes] = SimpleQueue()
    # `cwd` makes an uninstalled package importable, and the new session does not receive the terminal's SIGINT.
    with Popen(command, stdin=PIPE, stdout=PIPE, cwd=Path(__file__).parents[2], start_new_session=True) as worker:
        reader = Thread(target=_forward_lines, args=(worker.stdout, lines), daemon=True)
        reader.start()
        try:
            return _wait_for_result(lines, source.name, progress, progress_message)
        finally:
            worker.kill()
            reader.join()


def _forward_lines(pipe: Iterable[bytes], lines: SimpleQueue[bytes]) -> None:
    for line in pipe:
        lines.put(line)
    lines.put(b"")


def _wait_for_result(
    lines: SimpleQueue[bytes], file_name: str, progress: Progress, progress_message: str
) -> dict[str, Any]:
    last_message_time = monotonic()
    fraction = None
    while True:
        progress(progress_message, fraction)  # Called on every poll, because it raises on cancellation.
        try:
            line = lines.get(timeout=_POLL_SECONDS)
        except Empty:
            if monotonic() - last_message_time > STALL_TIMEOUT_SECONDS:
                raise RefusalError(
                    f"Reading {file_name} made no progress for {STALL_TIMEOUT_SECONDS:g} s and was stopped."
                ) from None
            continue
        if not line.endswith(b"\n"):
            raise RefusalError(f"The decoder crashed on {file_name}. The file may be damaged.")
        message = json.loads(line)
        if "refusal" in message:
            raise RefusalError(f"{file_name} {message['refusal']}")
        if "result" in message:
            return dict(message["result"])
        last_message_time = monotonic()
        fraction = message["fraction"]
