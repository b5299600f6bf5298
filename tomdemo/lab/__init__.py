"""Everything that tomdemo does, for the pages, the command line and Python programs alike."""

from tomdemo.lab.benchmark_cases import BenchmarkCaseMethods
from tomdemo.lab.model_comparison import ComparisonMethods
from tomdemo.lab.new_questions import NewQuestionMethods
from tomdemo.lab.presets import PresetMethods
from tomdemo.lab.questions import DEFAULT_SETTINGS
from tomdemo.lab.speech import SpeechMethods

__all__ = ["DEFAULT_SETTINGS", "Lab"]


class Lab(NewQuestionMethods, BenchmarkCaseMethods, PresetMethods, SpeechMethods, ComparisonMethods):
    """Every run is saved under `home`. Torch is imported, and a model loaded, only when one is needed."""
