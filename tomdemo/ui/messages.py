"""Text for the page, which must not reveal the server's directories."""

import logging
import re
from pathlib import Path

from tomdemo.errors import EXPECTED_ERRORS, format_error

_PARENT_DIRECTORIES = re.compile(r"""(?<![^\s"'(`])(?:[A-Z]:)?[/\\]+(?:[^\s/\\]+[/\\]+)+""")


def redact_paths(text: str, home: Path) -> str:
    """Reduce each absolute path in `text` to its last component. Only in `home` may a directory name have spaces."""
    return _PARENT_DIRECTORIES.sub("", text.replace(str(home), "/home/TOMDEMO_HOME"))


def describe_error(error: Exception, home: Path) -> str:
    """Return the page's message for `error`, and log the traceback of an unexpected one."""
    if isinstance(error, EXPECTED_ERRORS):
        return redact_paths(format_error(error), home)
    logging.getLogger(__name__).error("A request failed", exc_info=error)
    return f"That failed unexpectedly ({type(error).__name__}). The server's log has the details."
