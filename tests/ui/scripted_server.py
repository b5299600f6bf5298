"""`python -m tests.ui.scripted_server --port N`: the real server, with scripted language models and training.

While TOMDEMO_HOME has a file named `pause`, both report progress and do not finish. If it has one named `fail` when
they continue, they raise an error that names a path.
"""

import sys
import time
from unittest.mock import patch

from tests import scripted_vision
from tests.helpers import ScriptedModels
from tomdemo.backends.pool import ModelPool
from tomdemo.errors import RefusalError
from tomdemo.lab import Lab
from tomdemo.parsing.captions import Cue
from tomdemo.paths import get_default_home
from tomdemo.records.presets import PresetRequirements, PresetScore
from tomdemo.records.report import AccuracyEstimate
from tomdemo.records.training import TrainingReport, Validation
from tomdemo.ui.server import serve


def wait_while_paused(progress):
    while (get_default_home() / "pause").exists():
        progress(f"Loading {get_default_home() / 'models' / 'scripted'}", 0.5)
        time.sleep(0.1)
    if (get_default_home() / "fail").exists():
        raise RefusalError(f"{get_default_home() / 'models' / 'scripted'} could not be loaded.")


class ScriptedPool(ModelPool):
    get_action_recogniser = scripted_vision.get_action_recogniser
    get_image_matcher = scripted_vision.get_image_matcher

    def __call__(self, roles, choice, transcripts, progress):
        wait_while_paused(progress)
        return ScriptedModels()(roles, choice, transcripts, progress)

    def preload_models(self, expert_fields, progress, reads_text=False):
        if reads_text:
            (get_default_home() / "preloaded").touch()

    def estimate_requirements(self, preset_name, progress):
        sizes = {"gpu": (8 * 10**9, 34 * 10**8), "papers": (150 * 10**9, 0)}
        memory_bytes, download_bytes = sizes.get(preset_name, (4 * 10**9, 0))
        return PresetRequirements(
            model_names=(), memory_bytes=memory_bytes, budget_bytes=10**10, download_bytes=download_bytes
        )

    def parse_lines(self, lines, choice, progress):
        return ScriptedModels().parse_lines(lines, choice, progress)

    def score_prompts(self, prompts, progress):
        return ScriptedModels().score_prompts(prompts, progress)

    def transcribe_audio(self, samples, progress):
        return [Cue(0, 0, "I open the fridge.")] if samples.size else []


class ScriptedLab(Lab):
    def _compute_scores(self, progress):
        accuracy = AccuracyEstimate(right=3 if self.models.preset_name == "gpu" else 2, total=4, interval=(0, 1))
        return (PresetScore(label="Stories", accuracy=accuracy, seconds_per_question=1),)

    def train(self, settings, output_directory, progress):
        wait_while_paused(progress)
        stages = {"instruction tuning": Validation(divergence=0.125, agreement=0.5)}
        report = TrainingReport(settings=settings, revisions={}, stages=stages)
        output_directory.mkdir(parents=True)
        (output_directory / "training.json").write_text(report.model_dump_json())
        return report

    def check_device(self, *arguments, **options):
        """Check one architecture. tests/diagnostics checks them all."""
        with patch("tomdemo.diagnostics.runner.ARCHITECTURES", {"llama": "Llama"}):
            return super().check_device(*arguments, **options)


if __name__ == "__main__":
    lab = ScriptedLab()
    lab.models = ScriptedPool(lab.home)
    serve(lab, int(sys.argv[-1]))
