"""The `Lab` method that turns a video's speech into a narration."""

from pathlib import Path

from tomdemo.errors import NoSpeechError
from tomdemo.lab.questions import QuestionMethods
from tomdemo.parsing.captions import format_cues
from tomdemo.parsing.speech import narrate_speech
from tomdemo.progress import Progress, ignore_progress
from tomdemo.video.audio import read_audio


class SpeechMethods(QuestionMethods):
    def transcribe_speech(self, video: Path, progress: Progress = ignore_progress) -> str:
        """Return what is said in `video` as timed narration lines, such as "0:02.400 C opens the fridge".

        `video` is the original file, since an imported clip has no audio. Nothing is stored.
        """
        utterances = self.models.transcribe_audio(read_audio(video, progress), progress)
        if not (narration := format_cues(narrate_speech(utterances))):
            raise NoSpeechError(f"No speech was recognised in {video.name}.")
        return narration
