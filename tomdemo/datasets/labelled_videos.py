"""Read videos whose events are labelled, from a file of cases in JSON Lines."""

from pathlib import Path

from pydantic import AliasChoices, ConfigDict, Field, ValidationError

from tomdemo.errors import RefusalError, format_error
from tomdemo.records.base import Record


class LabelledEvent(Record):
    """Times are in seconds. `object` is the destination of a walk. `location` is optional."""

    model_config = ConfigDict(extra="ignore")

    start: float
    end: float
    verb: str = Field(validation_alias=AliasChoices("verb", "action"))
    object: str = ""
    location: str = ""


class LabelledVideo(Record):
    model_config = ConfigDict(extra="ignore")

    video: Path
    events: tuple[LabelledEvent, ...] = Field(validation_alias=AliasChoices("events", "steps"))


def read_labelled_videos(path: Path) -> list[LabelledVideo]:
    """Return each video once, with its path resolved against the directory of `path`."""
    videos = {}
    try:
        lines = path.read_text(encoding="utf-8-sig").splitlines()
    except (OSError, UnicodeDecodeError) as error:
        raise RefusalError(f"{path.name} could not be read as UTF-8 text: {error}") from None
    for number, line in enumerate(lines, start=1):
        try:
            if line.strip():
                row = LabelledVideo.model_validate_json(line)
                videos[row.video] = row.model_copy(update={"video": path.parent / row.video})
        except ValidationError as error:
            raise RefusalError(f"Line {number} of {path.name} is not a labelled video: {format_error(error)}") from None
    if not videos:
        raise RefusalError(f"{path.name} has no labelled video.")
    return list(videos.values())
