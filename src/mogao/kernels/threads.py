"""Run a kernel on several threads.

PyTorch's OpenMP workers spin for milliseconds after each operation, and so take the cores from any other pool.
Kernels therefore run on those very workers wherever PyTorch's OpenMP library offers the GNU entry point.
"""

import ctypes
import os
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from threading import Lock
from typing import Any

import torch

_counting = Lock()
_Task = ctypes.CFUNCTYPE(None, ctypes.c_void_p)
_openmp = getattr(ctypes.CDLL(torch._C.__file__), "GOMP_parallel", None)


def _forget_openmp() -> None:
    """A forked child has none of the workers, and OpenMP would wait for them for ever."""
    global _openmp
    _openmp = None
    torch.set_num_threads(1)  # PyTorch's own operations would wait too.


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_forget_openmp)


def parallel(kernel: Callable[..., Any], jobs: int, *args: Any) -> None:
    """Call `kernel(first, last, *args)` on spans that cover `range(jobs)` once. `last` is exclusive."""
    threads = torch.get_num_threads()
    count = min(threads, jobs)
    if count <= 1:
        kernel(0, jobs, *args)
        return
    spans = iter([(jobs * i // count, jobs * (i + 1) // count) for i in range(count)])
    failures: list[BaseException] = []

    def work(_: object = None) -> None:
        try:
            for first, last in spans:
                kernel(first, last, *args)
        except BaseException as failure:  # noqa: BLE001 - it cannot cross the C call, and is raised below
            failures.append(failure)

    if _openmp is not None:
        # Always the whole team: OpenMP ends the workers that a smaller one leaves out.
        _openmp(_Task(work), None, threads, 0)
    else:
        with ThreadPoolExecutor(count - 1) as pool:
            for _ in range(count - 1):
                pool.submit(work)
            work()
    if failures:
        raise failures[0]


@contextmanager
def sharing_cores(most: int) -> Iterator[ThreadPoolExecutor]:
    """Up to `most` workers that divide PyTorch's threads among them. Jobs that have not begun are dropped at the end.

    Whole jobs side by side keep every core busy, where one job leaves all but one idle between operations.
    """
    with _counting:
        threads = torch.get_num_threads()
    workers = max(min(most, threads + 1), 1)  # one more, for the time that each waits for the disk

    def take_share() -> None:
        """Setting this thread's number also sets the one that new threads begin with, so another puts that back."""
        with _counting, ThreadPoolExecutor(1) as other:
            usual = torch.get_num_threads()
            torch.set_num_threads(max(threads // workers, 1))
            other.submit(torch.set_num_threads, usual).result()

    pool = ThreadPoolExecutor(workers, initializer=take_share)
    try:
        yield pool
    finally:
        pool.shutdown(cancel_futures=True)
