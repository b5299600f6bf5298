"""Build the video model's input from a case. This needs no model, so an invalid case is refused before one loads."""

from collections.abc import Sequence
from dataclasses import replace
from math import inf
from pathlib import Path

from tomdemo.errors import RefusalError
from tomdemo.parsing.narration import TRUNCATION_WARNING, Line, select_visible_lines
from tomdemo.parsing.query import Query, parse_query
from tomdemo.progress import Progress
from tomdemo.records.case import Case
from tomdemo.records.video import WINDOW_SECONDS, Clip, Frame, Scene, Viewing
from tomdemo.video.frames import END_TOLERANCE_SECONDS, get_duration, sample_frames

SampledClip = tuple[Clip, tuple[Frame, ...]]
"""An imported clip and the frames that were sampled from it."""


def build_scene(
    case: Case, viewing: Viewing, media_directory: Path, progress: Progress, sampled: SampledClip | None = None
) -> tuple[Scene, Query]:
    """Return the scene, and the query with only the lines that are in it. Frames and lines end at the same moment.

    With `sampled`, those frames are used and `case.video` is not read.
    """
    query = parse_query(case.question)
    clip = None
    notes = []
    frames: tuple[Frame, ...] = ()
    end_times = [time for time in (viewing.moment, case.clip_end_time if case.video else None) if time is not None]
    if case.video:
        start_time = case.clip_start_time or 0
        clip, frames = sampled or sample_frames(
            case.video, media_directory, viewing, progress, start_time, case.clip_end_time
        )
        if end_times:  # The clip may stop at the query moment, so only the source has the duration.
            duration = inf if sampled else get_duration(case.video)
            if clip.start > max(start_time, min(end_times) - WINDOW_SECONDS[viewing.context]) + END_TOLERANCE_SECONDS:
                notes.append(f"The stored clip starts at {clip.start:.1f} s, so the context has no earlier frames.")
        else:
            duration = max(clip.start + clip.seconds, frames[-1].time)
        within_video = _select_lines_within(query.lines, duration)
        if late_count := len(query.lines) - len(within_video):
            notes.append(f"Narration lines after the video's end at {duration:.1f} s are not read: {late_count}.")
        if not end_times:  # With no query moment, a line that lasts to the end of the video is read.
            within_video = tuple(replace(line, end=line.time) for line in within_video)
        query = replace(query, lines=within_video)
        end_times = end_times or ([] if viewing.context == "all" else [frames[-1].time])
    lines, truncated_count = select_visible_lines(
        query.lines, viewing.model_copy(update={"moment": min(end_times, default=None)})
    )
    if (end_times or viewing.context != "all") and lines and all(line.time is None for line in query.lines):
        if clip is None:
            raise RefusalError('A query moment or context needs times on the lines, as in "0:12 C opens the tap".')
        notes.append("The text has no times, so all of it is read, whatever the query moment.")
    if not (lines or clip):
        cause = "no narration by the query moment" if query.lines else "no narration before its question"
        raise RefusalError(f"This case has no video, and {cause}.")
    if any(line.logged for line in query.lines) and not any(line.logged for line in lines):
        notes.append("Every narration line ends after the query moment, so none is read.")
    if truncated_count:
        notes.append(f"{TRUNCATION_WARNING}; {truncated_count} earlier ones are not.")
    story = "\n".join(line.text for line in lines)
    return Scene(clip=clip, frames=frames, story=story, remarks=tuple(notes)), replace(query, lines=tuple(lines))


def _select_lines_within(lines: Sequence[Line], duration: float) -> tuple[Line, ...]:
    """Drop the lines that start after `duration` seconds. Refuse a narration whose timed lines all do."""
    limit = duration + END_TOLERANCE_SECONDS
    earliest = min((line.time for line in lines if line.time is not None), default=0)
    if earliest > limit:
        raise RefusalError(
            f"No line of the narration falls within the video: the first is at {earliest:g} s, and the video is "
            f"{duration:.1f} s long. Give timestamps that count from the start of the video."
        )
    return tuple(line for line in lines if line.time is None or line.time <= limit)
