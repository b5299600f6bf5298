"""Exit with instructions if tomdemo cannot be installed on this interpreter. It runs on Python 3.9 and later."""

import platform
import sys
from pathlib import Path


def find_problem(version: tuple[int, ...], machine: str, pinned_version: tuple[int, ...]) -> str:
    """Return why `version` cannot be used on `machine`, or an empty string."""
    if version < pinned_version:
        return "this version is too old"
    if version > pinned_version and machine not in ("x86_64", "AMD64"):
        return f"decord2, which decodes video on {machine}, has no build for this version"
    return ""


if __name__ == "__main__":
    pinned = (Path(__file__).resolve().parents[1] / ".python-version").read_text().strip()
    problem = find_problem(sys.version_info[:2], platform.machine(), tuple(map(int, pinned.split("."))))
    if problem:
        sys.exit(
            f"tomdemo cannot be installed on Python {platform.python_version()}: {problem}.\n"
            f"Install Python {pinned} with `brew install python@{pinned}`, `uv python install {pinned}` or "
            f"`pyenv install {pinned}`, or from python.org, then run make again."
        )
