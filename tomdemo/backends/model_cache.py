"""Loaded models, kept within a memory budget. Importing this module does not import torch."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import cast

from cachetools import LRUCache

from tomdemo.backends.endpoint import split_endpoint_name
from tomdemo.backends.revisions import LOCAL_REVISION, read_shipped_revisions
from tomdemo.errors import ModelUnavailableError
from tomdemo.progress import ModelLoadMessage, Progress


@dataclass(frozen=True)
class _CacheEntry:
    model: object
    byte_count: int


class ModelCache:
    """An LRU cache in which each model that is accessed stays pinned until `unpin_all`.

    Pinned models are therefore always the most recently used, and eviction reaches them last.
    """

    def __init__(self) -> None:
        self.eviction_callbacks: list[Callable[[], None]] = []
        # `reserve_memory` enforces the limit, since the budget varies and eviction must precede loading.
        self._entries: LRUCache[str, _CacheEntry] = LRUCache(math.inf, getsizeof=lambda entry: entry.byte_count)
        self._pinned_byte_counts: dict[str, int] = {}

    def get_or_load[Model](
        self,
        key: str,
        load_model: Callable[[], Model],
        *,
        name: str,
        revision: str | None,
        progress: Progress,
        scoring: bool = False,
    ) -> Model:
        """Return and pin the model of `key` at `revision`. `name` is the base model, which determines its size."""
        key = f"{key} {revision or read_shipped_revisions().get(name, LOCAL_REVISION)}"
        if key not in self._entries:
            progress(ModelLoadMessage(f"Loading {name}"))
            byte_count = self.reserve_memory([name], scoring, revision)
            self._entries[key] = _CacheEntry(load_model(), byte_count)
        entry = self._entries[key]
        self._pinned_byte_counts[key] = entry.byte_count
        return cast(Model, entry.model)

    def reserve_memory(self, names: Sequence[str], scoring: bool, revision: str | None) -> int:
        """Evict unpinned models until the models `names` fit the budget, and return the bytes that they need."""
        if any(map(split_endpoint_name, names)):
            raise ModelUnavailableError("This operation needs a local model, and does not accept MODEL@URL.")
        from tomdemo.backends.memory import estimate_weight_bytes, get_budget_bytes

        required_bytes = sum(estimate_weight_bytes(name, scoring, revision) for name in names)
        budget_bytes = get_budget_bytes()
        pinned_bytes = sum(self._pinned_byte_counts.values())
        if required_bytes + pinned_bytes > budget_bytes:
            requirement = f"{' with '.join(dict.fromkeys(names))} needs {required_bytes / 1e9:.1f} GB"
            if pinned_bytes:
                requirement += f", in addition to {pinned_bytes / 1e9:.1f} GB that this job has loaded"
            raise ModelUnavailableError(
                f"{requirement}, and the budget is {budget_bytes / 1e9:.1f} GB. "
                "Choose a smaller model, or raise TOMDEMO_MEMORY_GB."
            )
        while required_bytes + self._entries.currsize > budget_bytes:
            self._entries.popitem()
            self._release_evicted_models()
        return required_bytes

    def pin_all(self) -> None:
        for key in list(self._entries):
            self._pinned_byte_counts[key] = self._entries[key].byte_count

    def unpin_all(self) -> None:
        self._pinned_byte_counts.clear()

    def clear(self) -> None:
        """Evict every model, pinned or not."""
        self.unpin_all()
        self._entries.clear()
        self._release_evicted_models()

    def _release_evicted_models(self) -> None:
        from tomdemo.backends.memory import release_memory

        for callback in self.eviction_callbacks:
            callback()
        release_memory()
