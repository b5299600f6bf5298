"""Run small models on two workers, each with half of torch's CPU threads.

A short forward pass is a sequence of small matrix products, which do not saturate many threads.
"""

import threading
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from functools import cache

import torch

MAX_COST_FRACTION = 0.62
"""If one job has more than this fraction of the total cost, the jobs run sequentially with all threads."""
_worker_state = threading.local()


def run_in_parallel[Result](jobs: Sequence[Callable[[], Result]], costs: Sequence[int]) -> list[Result]:
    """Run `jobs` on two workers and return the results in input order. `costs` balances the workers."""
    if torch.get_num_threads() < 2 or not jobs or max(costs) > MAX_COST_FRACTION * sum(costs):
        return [job() for job in jobs]
    thread_count = torch.get_num_threads()
    workers = _get_workers()
    worker_costs = [0] * len(workers)
    futures = {}
    idle_event = threading.Event()
    for job_index in sorted(range(len(jobs)), key=lambda index: -costs[index]):
        worker_index = worker_costs.index(min(worker_costs))
        worker_costs[worker_index] += costs[job_index]
        futures[job_index] = workers[worker_index].submit(_run_job, jobs[job_index], idle_event, thread_count)
    # No job may still be using its model when another's exception propagates.
    wait([worker.submit(idle_event.set) for worker in workers])
    torch.set_num_threads(thread_count)  # A worker's call has changed the default for new threads too.
    return [futures[index].result() for index in range(len(jobs))]


def claim_idle_threads() -> None:
    """In a job of `run_in_parallel`, use all threads from now on if the other worker has finished its jobs."""
    idle_event = getattr(_worker_state, "idle_event", None)
    if idle_event and idle_event.is_set():
        _worker_state.idle_event = None
        torch.set_num_threads(_worker_state.max_thread_count)


def _run_job[Result](job: Callable[[], Result], idle_event: threading.Event, max_thread_count: int) -> Result:
    thread_count = torch.get_num_threads()
    _worker_state.idle_event = idle_event
    _worker_state.max_thread_count = max_thread_count
    try:
        return job()
    finally:
        if torch.get_num_threads() != thread_count:
            torch.set_num_threads(thread_count)


@cache
def _get_workers() -> list[ThreadPoolExecutor]:
    thread_count = torch.get_num_threads()
    workers = [ThreadPoolExecutor(1), ThreadPoolExecutor(1)]
    for worker in workers:
        # A thread inherits the process's default at its first use of torch, and keeps its own count after that.
        worker.submit(torch.get_num_threads).result()
        worker.submit(torch.set_num_threads, thread_count // 2).result()
    torch.set_num_threads(thread_count)
    return workers
