import numpy as np
import pytest
import torch

from tests.video.clips import write_video_with_audio
from tomdemo.cli.main import main
from tomdemo.errors import RefusalError
from tomdemo.lab import Lab
from tomdemo.parsing.captions import Cue

UTTERANCES = [
    Cue(1, 2, "I'm not sure, but I think the milk is in the fridge."),
    Cue(3, 4, "Opening the fridge."),
    Cue(5, 6, "Now I close the fridge."),
    Cue(7, 8, "Where is it?"),
]


@pytest.fixture(scope="module")
def noisy_video(tmp_path_factory):
    """A second each of silence, white noise and a chord."""
    chord = sum(np.sin(2 * np.pi * frequency * np.arange(48_000) / 48_000) for frequency in (262, 330, 392))
    samples = np.concatenate([np.zeros(48_000), np.random.default_rng(0).normal(size=48_000), chord]) / 10
    return write_video_with_audio(tmp_path_factory.mktemp("noise") / "noise.mp4", [(0, samples)], codec="aac")


def test_transcript_is_planned_as_a_search_and_no_audio_is_stored(lab, noisy_video):
    lab.models.transcribe_audio = lambda samples, progress: UTTERANCES
    paths = set(lab.home.rglob("*"))
    narration = lab.transcribe_speech(noisy_video)
    assert set(lab.home.rglob("*")) == paths
    assert narration.splitlines()[1:3] == ["0:03.000 C opens the fridge", "0:05.000 C closes the fridge"]
    run = lab.ask(f"{narration}\nWhere did C think the milk was at first? (a) in the fridge (b) in the cupboard")
    verbs = [[statement.verb for statement in line.statements] for line in run.plan.scenario.story]
    assert verbs == [[], ["reach"], ["close"], []]


def test_command_prints_the_narration(noisy_video, monkeypatch, capsys):
    monkeypatch.setattr("tomdemo.backends.pool.ModelPool.transcribe_audio", lambda *arguments: UTTERANCES[1:2])
    with pytest.raises(SystemExit, match="0"):
        main(["transcribe", str(noisy_video)])
    assert capsys.readouterr().out == "0:03.000 C opens the fridge\n"


def test_audio_with_no_speech_is_refused_before_a_model_is_loaded(home, noisy_video):
    pytest.importorskip("onnxruntime")
    lab = Lab(home)
    lab.models.defaults["speech"] = str(home)
    thread_count = torch.get_num_threads()
    with pytest.raises(RefusalError, match=r"No speech was recognised in noise\.mp4"):
        lab.transcribe_speech(noisy_video)
    assert torch.get_num_threads() == thread_count
