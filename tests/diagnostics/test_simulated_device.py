"""The planner and the video model keep their tensors on the right device. No accelerator is needed."""

import subprocess
import sys
from pathlib import Path

from tomdemo.records.diagnostics import CheckResult

SCRIPT = """
import pytest, torch
from tests.simulated_device import DEVICE
from tomdemo.diagnostics.runner import check_architecture

with pytest.raises(RuntimeError, match="both simulated:0 and the CPU"):
    torch.ones(2, device=DEVICE) + torch.ones(2)
with pytest.raises(TypeError, match="no float64"):
    torch.ones(2, device=DEVICE).double()
for architecture in ("llama", "smolvlm", "qwen2_5_vl"):
    for check in check_architecture(architecture, "small"):
        print(check.model_dump_json())
"""


def test_checks_pass_on_a_simulated_device():
    process = subprocess.run(
        [sys.executable, "-c", SCRIPT], cwd=Path(__file__).parents[2], capture_output=True, text=True, check=False
    )
    assert process.returncode == 0, process.stderr
    checks = [CheckResult.model_validate_json(line) for line in process.stdout.splitlines()]
    assert (len(checks), [check for check in checks if not check.passed]) == (10, [])
