import pytest
import torch

from tomdemo.backends.half_weights import has_half_kernel
from tomdemo.backends.video_model import VideoModel
from tomdemo.cli.main import main
from tomdemo.diagnostics import runner, text_checks
from tomdemo.errors import RefusalError
from tomdemo.lab import Lab
from tomdemo.records.diagnostics import DiagnosticsReport
from tomdemo.views.diagnostics_view import format_diagnostics

requires_cuda = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA device")


def list_failures(checks):
    return [check for check in checks if not check.passed]


def test_doctor_checks_every_path(capsys):
    with pytest.raises(SystemExit) as exit_info:
        main(["doctor", "--json"])
    report = DiagnosticsReport.model_validate_json(capsys.readouterr().out)
    assert (exit_info.value.code, list_failures(report.checks), report.reference_device) == (0, [], "cpu")
    assert {check.path for check in report.checks} == {
        "planner", "training step", "reader", "video answer", "head map", "attack step", "calibration step",
        *(["int8 layer"] if has_half_kernel() else []),
    }  # fmt: skip
    assert "HuggingFaceTB/SmolLM2-360M" in report.environment.cached_models
    assert f"all {len(report.checks)} checks passed" in format_diagnostics(report)


def test_wrong_output_fails_its_check(monkeypatch):
    monkeypatch.setattr(text_checks, "pack_weights", lambda network: network.lm_head.weight.data.mul_(1.5))
    (failure,) = list_failures(runner.check_architecture("llama", "small"))
    assert (failure.path, failure.relative_error) == ("planner", pytest.approx(0.5, abs=0.15))


def test_exception_is_reported_and_other_checks_still_run(monkeypatch):
    monkeypatch.setattr(VideoModel, "score_letters_by_layer", lambda *arguments: 1 / 0)
    (failure,) = list_failures(checks := runner.check_architecture("llava_next_video", "small"))
    assert (len(checks), failure.path) == (4, "head map")
    assert failure.error.startswith("ZeroDivisionError at test_runner.py:")


def test_head_map_of_bf16_weights_matches_fp32(monkeypatch):
    device = runner.select_device()[0]
    monkeypatch.setattr(runner, "select_device", lambda: (device, torch.bfloat16))
    checks = {check.path: check for check in runner.check_architecture("llava_next_video", "small")}
    assert checks["head map"].relative_error < 0.025


def test_full_size_is_refused_without_enough_memory(home, monkeypatch):
    monkeypatch.setattr(runner, "get_available_bytes", lambda: 16e9)
    with pytest.raises(RefusalError, match="need 70 GB, and 16 GB"):
        Lab(home).check_device("full")


@pytest.mark.gpu
@requires_cuda
@pytest.mark.parametrize("architecture", runner.ARCHITECTURES)
def test_full_size_paths_match_fp32_on_the_gpu(architecture):
    checks = runner.check_architecture(architecture, "full")
    assert checks
    assert list_failures(checks) == []
