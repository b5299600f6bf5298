"""Rebuild the bundled videos, or render random searches."""

from tomdemo.errors import RefusalError
from tools.rendering.cli import app

if __name__ == "__main__":
    try:
        app()
    except RefusalError as error:
        raise SystemExit(str(error)) from error
