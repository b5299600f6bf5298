import os
import subprocess
import sys

import pytest

from tomdemo.errors import CancelledError, RefusalError
from tomdemo.video import isolation
from tomdemo.video.importing import import_video

FAULT_INJECTION_SCRIPT = """
import json, os, signal, sys, time
from tomdemo.video import decoding
from tomdemo.video import worker
def inject_fault(decoder, frame_time):
    open({marker!r}, "w").write(str(os.getpid()))
    {fault}
decoding.FrameDecoder.get_frame_at = inject_fault
worker.main(**json.loads(sys.argv[1]))
"""


def build_faulty_worker_command(tmp_path, fault):
    """Return the command for a worker whose decoder executes `fault` after the output file is opened."""
    return sys.executable, "-c", FAULT_INJECTION_SCRIPT.format(marker=str(tmp_path / "pid"), fault=fault)


def assert_worker_is_cleaned_up(tmp_path, media_directory):
    assert not list(media_directory.iterdir())
    with pytest.raises(ProcessLookupError):
        os.kill(int((tmp_path / "pid").read_text()), 0)


@pytest.mark.parametrize(
    ("fault", "timeout_seconds", "message"),
    [("os.kill(os.getpid(), signal.SIGKILL)", 60, "decoder crashed"), ("time.sleep(600)", 3, "no progress for 3 s")],
)
def test_worker_crash_or_stall_is_refused(
    tmp_path, media_directory, numbered_video, monkeypatch, fault, timeout_seconds, message
):
    monkeypatch.setattr(isolation, "WORKER_COMMAND", build_faulty_worker_command(tmp_path, fault))
    monkeypatch.setattr(isolation, "STALL_TIMEOUT_SECONDS", timeout_seconds)
    with pytest.raises(RefusalError, match=message):
        import_video(numbered_video, media_directory)
    assert_worker_is_cleaned_up(tmp_path, media_directory)


def test_stalled_import_can_be_cancelled(tmp_path, media_directory, numbered_video, monkeypatch):
    def cancel(message, fraction=None):
        if (tmp_path / "pid").exists() and (tmp_path / "pid").read_text():
            raise CancelledError

    monkeypatch.setattr(isolation, "WORKER_COMMAND", build_faulty_worker_command(tmp_path, "time.sleep(600)"))
    with pytest.raises(CancelledError):
        import_video(numbered_video, media_directory, cancel)
    assert_worker_is_cleaned_up(tmp_path, media_directory)


def test_worker_progress_is_forwarded(media_directory, numbered_video, monkeypatch):
    script = "import json, sys; from tomdemo.video import worker as w; w._REPORT_INTERVAL_SECONDS = 0"
    monkeypatch.setattr(
        isolation, "WORKER_COMMAND", (sys.executable, "-c", f"{script}; w.main(**json.loads(sys.argv[1]))")
    )
    reported_fractions = []
    import_video(
        numbered_video, media_directory, lambda message, fraction: reported_fractions.append(fraction), start=2, end=4
    )
    fractions = [fraction for fraction in reported_fractions if fraction is not None]
    assert fractions == sorted(fractions)
    assert (fractions[0], fractions[-1]) == pytest.approx((0, 1), abs=0.02)


def test_worker_exits_when_parent_is_killed(tmp_path, media_directory, numbered_video):
    worker = build_faulty_worker_command(tmp_path, "os.write(2, b'hung'); time.sleep(600)")
    script = (
        "from pathlib import Path; from tomdemo.video import importing, isolation\n"
        f"isolation.WORKER_COMMAND = {worker!r}\n"
        f"importing.import_video(Path({str(numbered_video)!r}), Path({str(media_directory)!r}))"
    )
    with subprocess.Popen([sys.executable, "-c", script], stderr=subprocess.PIPE) as parent:
        assert parent.stderr.read(4) == b"hung"
        assert list(media_directory.iterdir())
        parent.kill()
        assert parent.stderr.read() == b""  # The worker shares this pipe, so EOF means that both have exited.
    assert not list(media_directory.iterdir())


def test_worker_imports_no_large_packages():
    script = "import sys, tomdemo.video.worker; print({'torch', 'gradio', 'numpy', 'pydantic'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "set()"


def test_frames_command_does_not_import_torch(numbered_video, tmp_path):
    script = (
        "import atexit, sys; from tomdemo.cli.main import main; "
        "atexit.register(lambda: print('torch' in sys.modules)); main()"
    )
    command = [sys.executable, "-c", script, "frames", numbered_video, "--out", tmp_path, "--count", "1"]
    frame_line, has_torch = subprocess.check_output(command, text=True).splitlines()
    assert (frame_line.endswith(".png"), has_torch) == (True, "False")
