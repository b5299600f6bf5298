"""Limits on input videos, and the encoding parameters of imported clips."""

MAX_BYTES = 8 * 10**9
MAX_SECONDS = 2 * 3600
# Only self-contained formats: a playlist could reference other files or URLs.
FORMATS = "mov,matroska,webm,avi,mpegts,mpeg,flv,asf,ogg,gif,mxf,dv"

FRAME_RATE = 25
MAX_LONG_SIDE_PIXELS = 854
X264_OPTIONS = {"preset": "veryfast", "crf": "21", "g": str(FRAME_RATE), "bf": "0"}

AUDIO_SAMPLE_RATE = 16_000
MAX_AUDIO_SECONDS = 3600


class InvalidVideoError(Exception):
    """A refusal in the worker, which starts faster without `tomdemo.errors`. The parent prepends the file name."""
