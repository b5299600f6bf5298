"""Read a file of timed narrations as the lines of a case's text."""

from pathlib import Path

from tomdemo.datasets.annotations import parse_annotations
from tomdemo.datasets.boris import parse_boris_project
from tomdemo.datasets.elan import parse_eaf
from tomdemo.errors import RefusalError
from tomdemo.files import read_text
from tomdemo.parsing.captions import Cue, format_cues, has_captions, parse_captions
from tomdemo.parsing.narration import parse_narration_lines


def read_narration(path: Path) -> str:
    """Read SubRip, WebVTT, an ELAN file, a BORIS project, a table, or text with a time at the start of each line."""
    text = read_text(path)
    cues: list[Cue] | None
    if path.suffix.lower() == ".eaf" or text.lstrip().startswith(("<?xml", "<ANNOTATION_DOCUMENT")):
        cues = parse_eaf(text, path.name)
    elif path.suffix.lower() == ".boris" or '"behaviors_conf"' in text:
        cues = parse_boris_project(text, path.name)
    elif has_captions(text):
        cues = parse_captions(text, path.name)[1]
    else:
        cues = parse_annotations(text, path.name)
    if cues is not None:
        text = format_cues(cues)
    if not any(line.logged for line in parse_narration_lines(text)):
        raise RefusalError(
            f"{path.name} has no narrations. "
            'Give SRT, WebVTT, an ELAN or BORIS file, or lines such as "0:12 C opens the tap".'
        )
    return text
