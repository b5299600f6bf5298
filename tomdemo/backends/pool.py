"""Shared access to the models, each loaded on first use. Importing this module does not import torch."""

import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING

from tomdemo.backends.allowlist import RemoteAllowlist
from tomdemo.backends.catalog import ModelCatalog, is_chat_model
from tomdemo.backends.endpoint import Endpoint, split_endpoint_name
from tomdemo.backends.fifo_lock import FifoLock
from tomdemo.backends.job_models import get_job_models
from tomdemo.backends.model_cache import ModelCache
from tomdemo.backends.remote_reader import RemoteReader
from tomdemo.backends.remote_scorer import RemoteScorer
from tomdemo.errors import ModelUnavailableError, RefusalError
from tomdemo.inference.transcripts import ModelScores, Transcript
from tomdemo.parsing.captions import Cue
from tomdemo.progress import Progress
from tomdemo.reading.questions import Prompt
from tomdemo.records.base import ModelInfo
from tomdemo.records.plan import ROLE_FIELDS, ModelChoice
from tomdemo.records.problem import Role
from tomdemo.records.scenario import Scenario
from tomdemo.records.statements import Line

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

    from tomdemo.backends.action_recogniser import ActionRecogniser
    from tomdemo.backends.chat_reader import ChatReader
    from tomdemo.backends.checker import CheckerModel
    from tomdemo.backends.image_matcher import ImageMatcher
    from tomdemo.backends.language import LanguageModel
    from tomdemo.backends.reader import Reader
    from tomdemo.backends.remote_perceiver import RemotePerceiver
    from tomdemo.backends.video_model import VideoModel

ACCELERATED_CASE_BATCH_SIZE = 16
MAX_WORD_COUNT = 1000
"""The local reader's limit. The token count is known only after its tokenizer is loaded."""


class ModelPool(ModelCatalog):
    """Loads and runs the catalog's models, for one thread at a time and within the memory budget."""

    def __init__(self, home: Path) -> None:
        super().__init__(home)
        self._cache = ModelCache()
        self._endpoints: dict[tuple[str, ...], Endpoint | None] = {}
        self.allowlist = RemoteAllowlist(home / "allowed")
        self._approved_perceiver_names: set[str] = set()
        self._lock = FifoLock()
        self._lock_depth = 0
        self.eviction_callbacks = self._cache.eviction_callbacks
        """Callbacks that drop other references to a model, so that its memory can be freed."""
        self.case_batch_size = 1
        """The number of cases to score in one call. It increases once a GPU or a server has done the scoring."""

    def __call__(
        self, roles: Sequence[Role], choice: ModelChoice, transcripts: Sequence[Transcript], progress: Progress
    ) -> dict[Role, ModelScores]:
        """Implement `RoleScorer`. A model that several roles share scores `transcripts` once."""
        expert_field = transcripts[0].expert
        choice = choice.model_copy(update={"expert": self._get_model_name(expert_field, choice)})
        remote_scores: dict[Role, ModelScores] = {}
        if "large" in roles and (endpoint := self._get_endpoint("large", choice)):
            scorer = RemoteScorer(endpoint, progress)
            remote_scores["large"] = scorer.score(transcripts, progress), scorer.info
        with self.acquire_lock(progress):
            models_by_role = {
                role: self.get_language_model(role, choice, progress) for role in roles if role not in remote_scores
            }
            from tomdemo.backends.language import score_with_models

            models = list(dict.fromkeys(models_by_role.values()))
            scores_by_model = dict(zip(models, score_with_models(models, transcripts, progress), strict=True))
        is_accelerated = bool(remote_scores) or any(model.info.device == "cuda" for model in models)
        self.case_batch_size = ACCELERATED_CASE_BATCH_SIZE if is_accelerated else 1
        return remote_scores | {
            role: (scores_by_model[model], model.info.model_copy(update={"role": role}))
            for role, model in models_by_role.items()
        }

    @contextmanager
    def acquire_lock(self, progress: Progress) -> Iterator[None]:
        """Give the calling thread exclusive use of the models, whose hooks and tokenizers are not thread-safe."""
        with self._lock.acquire(progress):
            self._lock_depth += 1
            try:
                yield
            except (MemoryError, RuntimeError) as error:
                # torch's CPU and MPS allocators raise a plain RuntimeError.
                if isinstance(error, RuntimeError) and not re.search(r"out of memory|allocate memory", str(error)):
                    raise
                self._cache.clear()
                raise ModelUnavailableError(
                    "Out of memory. Try a smaller model, a shorter story or fewer frames."
                ) from None
            finally:
                self._lock_depth -= 1
                if self._lock_depth == 0:
                    self._cache.unpin_all()

    def locate_language_model(self, role: Role, choice: ModelChoice) -> tuple[str, Path | None, str | None]:
        """Return the base model, adapter and revision of `role`. The naive model is the expert's base model."""
        name = self._get_model_name(ROLE_FIELDS[role], choice)
        if role == "large":
            return self.resolve_model_name(name), None, None
        directory, report = self.find_expert(name)
        if role != "naive" and report.settings.full:
            return str(directory), None, None
        base_name = report.settings.model
        return base_name, None if role == "naive" else directory, report.revisions.get(base_name)

    def get_language_model(self, role: Role, choice: ModelChoice, progress: Progress) -> LanguageModel:
        name, adapter, revision = self.locate_language_model(role, choice)

        def load_model() -> LanguageModel:
            from tomdemo.backends.language import LanguageModel

            return LanguageModel.load_frozen(name, progress, adapter, revision)

        return self._cache.get_or_load(
            f"{name} {adapter}", load_model, name=name, revision=revision, progress=progress, scoring=True
        )

    def get_chat_reader(self, name: str, progress: Progress) -> ChatReader:
        """`name` is a result of `resolve_model_name`. The caller holds the lock."""
        from tomdemo.backends.chat_reader import ChatReader

        return self._cache.get_or_load(
            f"chat reader {name}", lambda: ChatReader.load(name, progress), name=name, revision=None, progress=progress
        )

    def parse_lines(self, lines: Sequence[Line], choice: ModelChoice, progress: Progress) -> list[Scenario]:
        """Return the parses of the reader that `choice` selects. The first is the greedy one."""
        name = self._get_reader_name(choice)
        if endpoint := self._get_endpoint("reader", choice):
            return RemoteReader(endpoint).parse_lines(lines, progress)
        if is_chat_model(name):
            with self.acquire_lock(progress):
                return self.get_chat_reader(name, progress).parse_lines(lines, progress)
        if (word_count := sum(len(line.text.split()) for line in lines)) > MAX_WORD_COUNT:
            raise RefusalError(f"The text has {word_count:,} words; the reader's limit is {MAX_WORD_COUNT:,} words.")
        with self.acquire_lock(progress):
            return self.get_trained_reader(name, progress).parse_lines(lines, progress)

    def get_trained_reader(self, name: str, progress: Progress) -> Reader:
        """The caller holds the lock."""
        directory, report = self.find_expert(name)
        if report.settings.form != "reader":
            raise ModelUnavailableError(f"{name} is an expert for the planner, and not a story reader.")
        base_name = report.settings.model
        revision = report.revisions.get(base_name)

        def load_model() -> Reader:
            from tomdemo.backends.reader import Reader

            return Reader.load(base_name, progress, directory, revision).freeze_weights()

        return self._cache.get_or_load(
            f"reader {directory}", load_model, name=base_name, revision=revision, progress=progress
        )

    def get_checker(self, progress: Progress) -> CheckerModel:
        """The caller holds the lock."""
        from tomdemo.backends.checker import CheckerModel

        return self._get_preset_model("checker", CheckerModel.load, progress)

    def preload_models(self, expert_fields: Sequence[str], progress: Progress, reads_text: bool = False) -> None:
        """Load the default planner with the preset's `expert_fields` and, if `reads_text`, its reader and checker.

        Nothing is downloaded or evicted. A model that cannot be loaded is left for the job that needs it to report.
        """
        with self.acquire_lock(progress), suppress(ModelUnavailableError):
            from tomdemo.backends.preloading import preload_models

            self._cache.pin_all()
            preload_models(self, expert_fields, reads_text, progress)

    def is_chat_reader(self, choice: ModelChoice) -> bool:
        name = self._get_reader_name(choice)
        return bool(split_endpoint_name(name)) or is_chat_model(name)

    def score_prompts(self, prompts: Sequence[Prompt], progress: Progress) -> tuple[list[list[float]], ModelInfo]:
        """Implement `Checker` with the preset's model."""
        with self.acquire_lock(progress):
            checker = self.get_checker(progress)
            progress("Checking the reading")
            return checker.score_prompts(prompts), checker.info

    def get_video_model(self, name: str | None, progress: Progress, backbone: ModelInfo | None = None) -> VideoModel:
        """`backbone` is the model that a calibration was fitted on. If it has this name, its revision is loaded."""
        resolved_name = self.resolve_model_name(name or self.defaults["video"])
        revision = backbone.revision if backbone and backbone.name == resolved_name else None

        def load_model() -> VideoModel:
            from tomdemo.backends.video_model import VideoModel

            return VideoModel.load(resolved_name, progress, revision=revision)

        return self._cache.get_or_load(
            f"video {resolved_name}", load_model, name=resolved_name, revision=revision, progress=progress
        )

    def get_action_recogniser(self, progress: Progress) -> ActionRecogniser:
        """The caller holds the lock."""
        from tomdemo.backends.action_recogniser import ActionRecogniser

        return self._get_preset_model("actions", ActionRecogniser.load, progress)

    def get_image_matcher(self, progress: Progress) -> ImageMatcher:
        """The caller holds the lock."""
        from tomdemo.backends.image_matcher import ImageMatcher

        return self._get_preset_model("matcher", ImageMatcher.load, progress)

    def get_remote_perceiver(self, name: str) -> RemotePerceiver | None:
        """Return None if `name` is a local model.

        An endpoint is refused unless the preset names it, or a caller has named it to `declare_job_models`. So a
        saved run's settings alone never cause frames to be sent.
        """
        job = get_job_models()
        endpoint = self._get_named_endpoint(name, job.choice)
        if endpoint is None:
            return None
        if name == job.perceiver and not job.is_stored:
            self._approved_perceiver_names.add(name)
        if not (name in self._approved_perceiver_names or self.is_in_preset(name)):
            raise RefusalError(
                f'This run\'s perceiver is "{name}", and frames are sent only to a server that you name. Ask about '
                "the video with a perceiver of your choice, or add this one to your preset's `other_perceivers`."
            )
        from tomdemo.backends.remote_perceiver import RemotePerceiver

        return RemotePerceiver(endpoint)

    def transcribe_audio(self, samples: NDArray[np.float32], progress: Progress) -> list[Cue]:
        """Return the utterances in a result of `read_audio`. The preset's model is loaded only if there is speech."""
        with self.acquire_lock(progress):
            from tomdemo.backends.speech import SpeechRecogniser, detect_utterances

            if not (intervals := detect_utterances(samples, progress)):
                return []
            recogniser = self._get_preset_model("speech", SpeechRecogniser.load, progress)
            return recogniser.transcribe_utterances(samples, intervals, progress)

    def reserve_memory(self, names: Sequence[str], scoring: bool = False, revision: str | None = None) -> int:
        """Evict models that the current job does not use until `names` fit, and return the bytes that they need."""
        return self._cache.reserve_memory(names, scoring, revision)

    def _get_preset_model[Model](self, key: str, load: Callable[[str, Progress], Model], progress: Progress) -> Model:
        name = self.resolve_model_name(self.defaults[key])
        return self._cache.get_or_load(
            f"{key} {name}", lambda: load(name, progress), name=name, revision=None, progress=progress
        )

    def _get_reader_name(self, choice: ModelChoice) -> str:
        return self.resolve_model_name(choice.reader or self.default_reader_name)

    def _get_model_name(self, field: str, choice: ModelChoice) -> str:
        name: str = getattr(choice, field) or self.defaults[field]
        return name

    def _get_endpoint(self, field: str, choice: ModelChoice) -> Endpoint | None:
        """Return None for a local model. Raise unless the preset or a caller has named the endpoint."""
        name = self._get_model_name(field, choice)
        endpoint = self._get_named_endpoint(name, choice)
        if endpoint and not self.is_in_preset(name):
            self.allowlist.check_name(name)
        return endpoint

    def _get_named_endpoint(self, name: str, choice: ModelChoice) -> Endpoint | None:
        """Return None for a local model. An endpoint is cached, since it records rejected parameters."""
        peer_names = [self._get_model_name(peer_field, choice) for peer_field in ("large", "reader")]
        peer_names.append(get_job_models().perceiver or self.defaults["perceiver"] or "")
        name = self.resolve_model_name(name)
        key = (name, *peer_names)
        if key not in self._endpoints:
            self._endpoints[key] = Endpoint.parse(name, peer_names)
        return self._endpoints[key]
