"""Marker files for media that no run has saved yet. Only a file with a marker can be removed as abandoned."""

from pathlib import Path

MARKER_SUFFIX = ".unsaved"


def get_unsaved_marker(media_file: Path) -> Path:
    return media_file.with_name(media_file.name + MARKER_SUFFIX)


def add_unsaved_file(source: Path, media_file: Path) -> None:
    """Move `source` to `media_file` and mark it. An existing file may belong to a saved run, so it is left as it is."""
    if not media_file.exists():
        get_unsaved_marker(media_file).touch()
        source.replace(media_file)
