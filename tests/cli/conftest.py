import pytest

from tests.helpers import ScriptedModels, build_story_text
from tomdemo.backends.pool import ModelPool
from tomdemo.cli.main import main


@pytest.fixture
def scripted_models(monkeypatch):
    """Replace the language models of every `Lab` that a command creates."""
    models = ScriptedModels()
    monkeypatch.setattr(ModelPool, "__call__", staticmethod(models))
    monkeypatch.setattr(ModelPool, "parse_lines", staticmethod(models.parse_lines))


@pytest.fixture
def run_cli(capsys, tmp_path, monkeypatch):
    """Return a function that runs `tomdemo` in `tmp_path`, and returns (exit code, stdout, stderr)."""

    def invoke(*arguments):
        with pytest.raises(SystemExit) as exit_info:
            main(list(arguments))
        return exit_info.value.code, *capsys.readouterr()

    monkeypatch.chdir(tmp_path)
    (tmp_path / "story.txt").write_text(build_story_text())
    (tmp_path / "bare.txt").write_text("What is she making? (a) tea (b) toast")
    return invoke
