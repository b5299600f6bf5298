"""The endpoints and network paths that this user has named. A saved run may have been imported, so it names none."""

import re
from collections.abc import Iterable
from hashlib import sha256
from pathlib import Path

from tomdemo.backends.endpoint import split_endpoint_name
from tomdemo.errors import ModelUnavailableError
from tomdemo.records.plan import ModelChoice, Plan
from tomdemo.records.report import Report
from tomdemo.records.run import Run
from tomdemo.records.video import VideoAnswer, VideoSettings
from tomdemo.records.video_report import VideoReport

Settings = ModelChoice | VideoSettings


class RemoteAllowlist:
    """Holds the names that callers have passed, and which of them each run was saved with.

    The latter is an empty marker file in `directory`, which no archive can write to.
    """

    def __init__(self, directory: Path) -> None:
        self._directory = directory
        self._names: set[str] = set()

    def add_name(self, name: str) -> None:
        self._names.add(name)

    def add_settings(self, *settings: Settings, parent: Run | None = None) -> None:
        """Allow the names in `settings`, except `parent`'s: a caller usually passes a changed copy of its settings."""
        self._names |= _list_remote_names(settings) - (_list_stored_names(parent) if parent else set())

    def write_markers(self, run: Run) -> None:
        """Record which of a new run's names are allowed."""
        for name in _list_stored_names(run) & self._names:
            self._directory.mkdir(exist_ok=True)
            self._get_marker(run, name).touch()

    def read_markers(self, run: Run) -> None:
        """Allow the names that were allowed when `run` was made in this data directory."""
        self._names |= {name for name in _list_stored_names(run) if self._get_marker(run, name).exists()}

    def check_name(self, name: str) -> None:
        if name not in self._names:
            raise ModelUnavailableError(
                f'This run names the remote model "{name}", which is contacted only if you name it too. If you trust '
                "it with your text and API key, pass that name to `Lab.allow_model`. Otherwise call `ask` or `revise` "
                "with `PlannerSettings(models=ModelChoice(...))` of your own."
            )

    def _get_marker(self, run: Run, name: str) -> Path:
        return self._directory / sha256(repr((run.id, name)).encode()).hexdigest()


def list_network_paths(run: Run) -> list[str]:
    """Return the UNC paths among the run's model names. Windows connects to the host even to test that one exists."""
    return sorted(filter(_is_network_path, _list_stored_names(run)))


def _is_network_path(name: str) -> bool:
    return bool(re.match(r"[\\/][\\/?]", name))


def _list_stored_names(run: Run) -> set[str]:
    match run.result:
        case Plan(settings=settings, scenario=scenario):
            return _list_remote_names([settings.models, *([scenario.footage.settings] if scenario.footage else ())])
        case Report(settings=settings):
            return _list_remote_names([settings.models])
        case VideoAnswer(settings=video_settings, model=model):
            return _list_remote_names([video_settings, VideoSettings(model=model.name)])
        case VideoReport(benchmark=benchmark):
            return _list_remote_names([benchmark.settings])
    return set()


def _list_remote_names(settings: Iterable[Settings]) -> set[str]:
    """A perceiver's endpoint is left out, since `ModelPool.get_remote_perceiver` has a stricter rule for frames."""
    return {
        name
        for record in settings
        for field, name in record
        if isinstance(name, str) and (_is_network_path(name) or (field != "perceiver" and split_endpoint_name(name)))
    }
