"""Text decoding, atomic writes, and removal of stale temporary files."""

import math
import re
import shutil
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from secrets import token_hex

from charset_normalizer import from_bytes

from tomdemo.errors import RefusalError

MAX_BYTES = 500_000_000
_MAX_CHAOS = {"utf_8": math.inf, "utf_16": math.inf, "utf_32": math.inf, "cp1252": 1.0}
"""The accepted encodings in order of priority, each with its limit on charset-normalizer's `chaos` score.

Almost any bytes decode as Windows-1252, so it alone has a limit.
"""


def read_text(path: Path) -> str:
    """Return the text of a UTF-8, Windows-1252 or byte-order-marked UTF-16 or UTF-32 file, with LF line endings."""
    try:
        if path.stat().st_size > MAX_BYTES:
            raise RefusalError(f"{path.name} is larger than {MAX_BYTES // 10**6} MB, which is the limit.")
        data = path.read_bytes()
    except OSError as error:
        raise RefusalError(f"{path.name} could not be read: {error.strerror}.") from None
    encodings = list(_MAX_CHAOS)
    matches = from_bytes(data, cp_isolation=encodings, threshold=math.inf, preemptive_behaviour=False)
    match = min(matches, key=lambda match: encodings.index(match.encoding), default=None)
    if match is None or match.chaos > _MAX_CHAOS[match.encoding] or "\0" in str(match):
        raise RefusalError(f"{path.name} is not UTF-8, UTF-16 or Windows-1252 text. If it is text, save it as UTF-8.")
    text = re.sub(r"\r\n?", "\n", str(match))
    if not text.strip():
        raise RefusalError(f"{path.name} is empty.")
    return text


@contextmanager
def replace_atomically(path: Path) -> Iterator[Path]:
    """Yield a temporary path, which replaces `path` if the block raises no exception."""
    if not path.parent.is_dir():
        raise RefusalError(f"The directory {path.parent} does not exist.")
    temporary_path = path.with_name(f"{token_hex(8)}.partial")
    try:
        yield temporary_path
        temporary_path.replace(path)
    finally:
        temporary_path.unlink(missing_ok=True)


def write_atomically(path: Path, data: bytes) -> None:
    with replace_atomically(path) as temporary_path:
        temporary_path.write_bytes(data)


def remove_stale_files(paths: Iterable[Path], max_age_seconds: float) -> None:
    """Remove the files and directories last modified over `max_age_seconds` ago. OS errors are ignored."""
    for path in paths:
        with suppress(OSError):
            if time.time() - path.stat().st_mtime > max_age_seconds:
                if path.is_dir():
                    shutil.rmtree(path)
                else:
                    path.unlink()
