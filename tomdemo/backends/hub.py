"""Locate a model's files, and download them from Hugging Face on first use."""

import errno
import io
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from huggingface_hub import constants, snapshot_download
from huggingface_hub.errors import (
    GatedRepoError,
    HfHubHTTPError,
    HFValidationError,
    LocalEntryNotFoundError,
    RepositoryNotFoundError,
    RevisionNotFoundError,
)
from tqdm import tqdm

from tomdemo.backends.revisions import LOCAL_REVISION, read_shipped_revisions
from tomdemo.errors import ModelUnavailableError, RefusalError
from tomdemo.progress import ModelLoadMessage, Progress, ignore_progress

# httpcore2 passes the connect timeout to poll(2), which raises OverflowError above 2**31 milliseconds.
constants.HF_HUB_ETAG_TIMEOUT = min(constants.HF_HUB_ETAG_TIMEOUT, 2**31 // 1000)

_MODEL_FILES = ["*.safetensors", "*.json", "*.txt", "*.jinja", "tokenizer.model"]
_IGNORED_FILES = ["*/*", "consolidated*"]
"""Mistral's repositories repeat their weights as `consolidated.safetensors`, which transformers does not read."""


def fetch_model(name: str, progress: Progress, revision: str | None = None) -> tuple[Path, str]:
    """Return the directory and commit of a Hugging Face model or a local one. A cached model needs no network.

    `revision` defaults to the commit that the shipped adapters or calibration were fitted on, else to `main`.
    """
    directory = _fetch_files(name, revision, _MODEL_FILES, _create_progress_bar(name, progress))
    if not any(directory.glob("*.safetensors")):
        raise ModelUnavailableError(
            f"{name} has no safetensors weights. Pickled ones can run code, and are not loaded."
        )
    return directory, LOCAL_REVISION if Path(name).is_dir() else directory.name


def fetch_config(name: str, progress: Progress, revision: str | None = None) -> Path:
    """Return the directory that holds the model's `config.json`, without downloading weights."""
    return _fetch_files(name, revision, ["config.json"], _create_progress_bar(name, progress))


def is_model_cached(name: str) -> bool:
    """A local directory counts as cached."""
    with _translate_hub_errors(name):
        return Path(name).is_dir() or _find_cached_files(name, None, _MODEL_FILES) is not None


def measure_download_bytes(name: str) -> int:
    """Return the size of the files that `fetch_model` would download. A cached model needs no network."""
    if is_model_cached(name):
        return 0
    with _translate_hub_errors(name):
        files = _request_snapshot(
            name, None, _MODEL_FILES, dry_run=True, tqdm_class=_create_progress_bar(name, ignore_progress)
        )
    return sum(file.file_size or 0 for file in files if file.will_download)


def _fetch_files(name: str, revision: str | None, patterns: list[str], progress_bar: type) -> Path:
    if Path(name).is_dir():
        return Path(name)
    with _translate_hub_errors(name):
        return _find_cached_files(name, revision, patterns) or _download(
            name, revision, patterns, tqdm_class=progress_bar
        )


def _find_cached_files(name: str, revision: str | None, patterns: list[str]) -> Path | None:
    """A snapshot with no cached file listing is not checked by the hub, so `patterns[0]` must match a file."""
    with suppress(LocalEntryNotFoundError):
        directory = _download(name, revision, patterns, local_files_only=True)
        return directory if any(directory.glob(patterns[0])) else None
    return None


def _download(name: str, revision: str | None, patterns: list[str], **options: Any) -> Path:
    return Path(_request_snapshot(name, revision, patterns, **options))


def _request_snapshot(name: str, revision: str | None, patterns: list[str], **options: Any) -> Any:
    revision = revision or read_shipped_revisions().get(name)
    return snapshot_download(
        name, revision=revision, allow_patterns=patterns, ignore_patterns=_IGNORED_FILES, **options
    )


@contextmanager
def _translate_hub_errors(name: str) -> Iterator[None]:
    try:
        yield
    except RefusalError:
        raise
    except Exception as error:  # The HTTP client's and hf_xet's errors share no base class with the hub's.
        raise ModelUnavailableError(_describe_hub_error(error, name)) from error


def _describe_hub_error(error: BaseException, name: str) -> str:
    match error:
        case HFValidationError():
            return f'"{name}" is neither a directory nor a Hugging Face model name.'
        case GatedRepoError():
            return f"{name} is gated. Accept its licence on Hugging Face, then run `hf auth login`."
        case RevisionNotFoundError():
            return f"Hugging Face no longer has the revision of {name} that the adapter or calibration was fitted on."
        case RepositoryNotFoundError():
            return f'Hugging Face has no model "{name}". Check the spelling; a private model needs `hf auth login`.'
        case HfHubHTTPError():
            status = error.response.status_code
            remedy = "Try again later." if status == 429 or status >= 500 else "Check the name and its spelling."
            return f'Hugging Face refused the model "{name}" (HTTP {status}). {remedy}'
        case LocalEntryNotFoundError(__cause__=HfHubHTTPError() as cause):
            return _describe_hub_error(cause, name)
    # hf_xet raises errors that carry the operating system's message and no errno.
    if any(os.strerror(code) in str(error) for code in (errno.ENOSPC, errno.EDQUOT)):
        return f"The disk filled up while {name} was downloading. Free some space, or set HF_HOME to another disk."
    if isinstance(error, PermissionError):
        return f"The Hugging Face cache is not writable, so {name} cannot be downloaded. Set HF_HOME."
    return (
        f"The model {name} is not on this computer and could not be downloaded from huggingface.co "
        f"({type(error).__name__}). Connect to the internet and try again."
    )


def _create_progress_bar(name: str, progress: Progress) -> type:
    class ProgressBar(tqdm):  # type: ignore[misc]
        def __init__(self, *args: Any, **kwargs: Any) -> None:
            kwargs.pop("name", None)
            super().__init__(*args, **{**kwargs, "file": io.StringIO(), "disable": False, "leave": False})

        def update(self, n: float | None = 1) -> None:
            if super().update(n) and self.unit == "B" and self.total:
                progress(ModelLoadMessage(f"Downloading {name}"), self.n / self.total)

    return ProgressBar
