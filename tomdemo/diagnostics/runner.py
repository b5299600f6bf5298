"""Run each check on the selected device, then on an fp32 copy of the same weights, and compare."""

import math
import time
import traceback
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from copy import deepcopy
from functools import partial
from pathlib import Path
from typing import Any

import torch
from torch import Tensor

from tomdemo.backends import random_models
from tomdemo.backends.devices import describe_model, select_device
from tomdemo.backends.language import LanguageModel
from tomdemo.backends.memory import get_available_bytes, release_memory
from tomdemo.backends.reader import Reader
from tomdemo.backends.video_inputs import VIDEO_ARCHITECTURES
from tomdemo.backends.video_model import VideoModel
from tomdemo.diagnostics.check import Check
from tomdemo.diagnostics.environment import describe_environment
from tomdemo.diagnostics.text_checks import generate_language_checks, generate_reader_checks, list_prompt_texts
from tomdemo.diagnostics.video_checks import OPTIONS, QUESTION, generate_video_checks
from tomdemo.errors import CancelledError, RefusalError
from tomdemo.progress import Progress, ignore_progress
from tomdemo.records.diagnostics import CheckResult, DiagnosticsReport, ModelSize

ARCHITECTURES = {"llama": "Llama", "t5": "Flan-T5", **VIDEO_ARCHITECTURES}
FULL_SIZE_GIGABYTES = 70
"""Two bf16 copies of an 8B model and the activations of an attack, or one fp32 copy and those activations."""
GenerateChecks = Callable[[Any, bool], Iterator[Check]]
"""Takes a network, and whether it is the reference."""


def run_diagnostics(size: ModelSize, model_names: Sequence[str], progress: Progress) -> DiagnosticsReport:
    """`model_names` are the Hugging Face models whose presence in the cache is reported."""
    if size == "full" and (gigabytes := get_available_bytes() / 1e9) < FULL_SIZE_GIGABYTES:
        raise RefusalError(f"The full-size checks need {FULL_SIZE_GIGABYTES} GB, and {gigabytes:.0f} GB is available.")
    return DiagnosticsReport(
        environment=describe_environment(model_names),
        size=size,
        reference_device=_select_reference_device(size).type,
        checks=tuple(check for name in ARCHITECTURES for check in check_architecture(name, size, progress)),
    )


def check_architecture(architecture: str, size: ModelSize, progress: Progress = ignore_progress) -> list[CheckResult]:
    """Check every path of `architecture`, a key of `ARCHITECTURES`. Exceptions are reported in the results."""
    name = ARCHITECTURES[architecture]
    _, dtype = select_device()
    results: dict[str, dict[str, Any]] = defaultdict(dict)
    outputs: dict[str, list[Tensor]] = {}

    @contextmanager
    def record_errors(path: str) -> Iterator[None]:
        progress(f"Checking {name}: {path}")
        try:
            yield
        except CancelledError:
            raise
        except Exception as error:  # Any fault of the device or of a library belongs in the report.
            results[path]["error"] = _describe_exception(error)

    with record_errors("setup"):
        release_memory()
        network, generate_checks = _build_network(architecture, size)
        reference = deepcopy(network)
        for check in generate_checks(network, False):
            with record_errors(check.path):
                outputs[check.path], measurements = _measure_check(check, reference.get_memory_footprint())
                results[check.path] = measurements | {"tolerance": check.get_tolerance(dtype)}
        del network, check
        release_memory()
        for check in generate_checks(reference.to(_select_reference_device(size), torch.float32), True):
            if check.path in outputs:
                with record_errors(check.path):
                    errors = map(_compute_relative_error, outputs[check.path], check.run(), strict=True)
                    results[check.path]["relative_error"] = max(errors)
    return [CheckResult(path=path, architecture=name, **fields) for path, fields in results.items()]


def _select_reference_device(size: ModelSize) -> torch.device:
    """The CPU, except that full-size references run on a CUDA device, where they take seconds and not minutes."""
    device = select_device()[0]
    return device if size == "full" and device.type == "cuda" else torch.device("cpu")


def _build_network(architecture: str, size: ModelSize) -> tuple[Any, GenerateChecks]:
    tokenizer = random_models.build_tokenizer([*list_prompt_texts(), QUESTION, *OPTIONS])
    if architecture in VIDEO_ARCHITECTURES:
        network, processor = random_models.build_video_network(architecture, size, tokenizer, *select_device())
        return network, lambda network, is_reference: generate_video_checks(
            VideoModel(architecture, "random", network, processor), is_reference, size
        )

    def generate_text_checks(
        model_class: Any, generate_checks: GenerateChecks, network: Any, is_reference: bool
    ) -> Iterator[Check]:
        info = describe_model("diagnostics", architecture, "random", network)
        return generate_checks(model_class(network, tokenizer, info), is_reference)

    if architecture == "t5":
        network = random_models.build_reader_network(size, tokenizer, *select_device())
        return network, partial(generate_text_checks, Reader, generate_reader_checks)
    network = random_models.build_language_network(size, tokenizer, *select_device())
    return network, partial(generate_text_checks, LanguageModel, generate_language_checks)


def _measure_check(check: Check, reference_bytes: int) -> tuple[list[Tensor], dict[str, float]]:
    """Time the second call. Copying its output to the CPU waits for the device."""
    is_cuda = select_device()[0].type == "cuda"
    check.run()
    if is_cuda:
        torch.cuda.synchronize()
        torch.cuda.reset_peak_memory_stats()
    start_time = time.perf_counter()
    output = [tensor.detach().cpu() for tensor in check.run()]
    measurements = {"seconds": time.perf_counter() - start_time}
    if is_cuda:
        measurements["peak_gigabytes"] = (torch.cuda.max_memory_allocated() - reference_bytes) / 1e9
    return output, measurements


def _compute_relative_error(output: Tensor, expected: Tensor) -> float:
    expected = expected.detach().cpu().double()
    error = float((output.double() - expected).norm() / expected.norm())
    if not math.isfinite(error):
        raise FloatingPointError("The output or its reference is not finite.")
    return error


def _describe_exception(error: Exception) -> str:
    frame = traceback.extract_tb(error.__traceback__)[-1]
    return f"{type(error).__name__} at {Path(frame.filename).name}:{frame.lineno}: {str(error)[:500]}"
