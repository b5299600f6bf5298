import threading
import time

import pytest
import torch

from tomdemo.backends.parallel import claim_idle_threads, run_in_parallel


@pytest.fixture(autouse=True)
def two_threads():
    thread_count = torch.get_num_threads()
    torch.set_num_threads(2)
    yield
    torch.set_num_threads(thread_count)


def test_last_job_takes_all_threads_only_after_the_other_finishes():
    release_event = threading.Event()

    def run_long_job():
        claim_idle_threads()
        initial_count = torch.get_num_threads()
        release_event.set()
        deadline = time.monotonic() + 30
        while torch.get_num_threads() == initial_count and time.monotonic() < deadline:
            claim_idle_threads()
        return initial_count, torch.get_num_threads()

    assert run_in_parallel([run_long_job, lambda: release_event.wait(30)], [1, 1]) == [(1, 2), True]
    assert run_in_parallel([torch.get_num_threads] * 2, [1, 1]) == [1, 1]
    new_thread_counts = []
    thread = threading.Thread(target=lambda: new_thread_counts.append(torch.get_num_threads()))
    thread.start()
    thread.join()
    assert new_thread_counts == [2]


def test_exception_propagates_after_every_job_has_finished():
    finished_jobs = []

    def run_slow_job():
        time.sleep(0.05)
        finished_jobs.append("slow")

    with pytest.raises(ZeroDivisionError):
        run_in_parallel([lambda: 1 / 0, run_slow_job], [1, 1])
    assert finished_jobs == ["slow"]
