"""The child process that decodes a video. Its argument is a JSON request, and its output is JSON Lines."""

import faulthandler
import json
import os
import shutil
import sys
from base64 import b64encode
from pathlib import Path
from threading import Thread
from time import monotonic
from typing import Any, NoReturn

import av

from tomdemo.video.audio_decoding import decode_audio
from tomdemo.video.converting import convert_video, describe_video
from tomdemo.video.decoding import FrameDecoder
from tomdemo.video.limits import InvalidVideoError
from tomdemo.video.remuxing import copy_first_frames, copy_video_track

_REPORT_INTERVAL_SECONDS = 0.2


class ParentChannel:
    """Sends messages to the parent. If the parent exits, this process removes `output_directory` and exits."""

    def __init__(self, output_directory: str | None, stall_timeout_seconds: float) -> None:
        self._output_directory = output_directory
        self._stall_timeout_seconds = stall_timeout_seconds
        self._fraction: float | None = None
        self._next_report_time = 0.0
        Thread(target=self._wait_for_parent_exit, daemon=True).start()
        self.report_progress()

    def report_progress(self, fraction: float | None = None) -> None:
        self._fraction = self._fraction if fraction is None else fraction
        if monotonic() >= self._next_report_time:
            self._next_report_time = monotonic() + _REPORT_INTERVAL_SECONDS
            # A hang that holds the GIL would also block `_wait_for_parent_exit`. This timer does not need the GIL.
            faulthandler.dump_traceback_later(2 * self._stall_timeout_seconds, exit=True)
            self.send_message(fraction=self._fraction)

    def send_message(self, **message: Any) -> None:
        try:
            print(json.dumps(message), flush=True)
        except OSError:
            self._abort()

    def _wait_for_parent_exit(self) -> None:
        os.read(sys.stdin.fileno(), 1)  # The parent never writes, so this returns at EOF.
        self._abort()

    def _abort(self) -> NoReturn:
        if self._output_directory:
            shutil.rmtree(self._output_directory, ignore_errors=True)
        os._exit(1)


def main(
    source: str,
    stall_timeout_seconds: float,
    output_directory: str | None = None,
    frame_count: int | None = None,
    thumbnail_count: int | None = None,
    removes_sound: bool = False,
    reads_audio: bool = False,
    **window: Any,
) -> None:
    """Write `frame_count` frames, a filmstrip, a silent copy or `window` into `output_directory`.

    Without one, describe the video. With `reads_audio`, send the audio samples instead.
    """
    parent = ParentChannel(output_directory, stall_timeout_seconds)
    try:
        if reads_audio:
            origin_seconds = FrameDecoder(source, parent.report_progress).origin_seconds
            result: dict[str, Any] = {
                "samples": b64encode(decode_audio(source, origin_seconds, parent.report_progress)).decode()
            }
        elif output_directory is None:
            result = describe_video(FrameDecoder(source, parent.report_progress))
        elif frame_count:
            result = copy_first_frames(source, Path(output_directory, "video"), frame_count, parent.report_progress)
        elif thumbnail_count:
            from tomdemo.video.filmstrip import draw_filmstrip  # Only this needs PIL.

            decoder = FrameDecoder(source, parent.report_progress)
            result = draw_filmstrip(decoder, Path(output_directory, "video"), thumbnail_count)
        elif removes_sound:
            track_index = FrameDecoder(source, parent.report_progress).stream.index
            result = copy_video_track(source, Path(output_directory, "video"), track_index, parent.report_progress)
        else:
            result = convert_video(
                FrameDecoder(source, parent.report_progress), Path(output_directory), parent.report_progress, **window
            )
        parent.send_message(result=result)
    except InvalidVideoError as error:
        parent.send_message(refusal=str(error))
    except OSError as error:
        parent.send_message(refusal=f"could not be imported: {error.strerror}.")
    except av.FFmpegError:
        parent.send_message(refusal="is not a video, or is too damaged to read.")


if __name__ == "__main__":
    main(**json.loads(sys.argv[1]))
