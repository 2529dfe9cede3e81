import multiprocessing
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import torch

from mogao import selective_scan
from mogao.kernels import threads


@pytest.fixture(params=["openmp", "pool"], autouse=True)
def three_threads(request, monkeypatch):
    if request.param == "pool":
        monkeypatch.setattr(threads, "_openmp", None)
    before = torch.get_num_threads()
    torch.set_num_threads(3)
    yield
    torch.set_num_threads(before)


def scanned(seed):
    u, delta, B, C = torch.rand(4, 2, 30, 20, generator=torch.Generator().manual_seed(seed))
    return selective_scan(u, delta, -torch.ones(20, 20), B, C)[0].numpy()


@pytest.mark.parametrize("jobs", [0, 1, 2, 3, 100])
def test_each_job_is_done_once(jobs):
    done = []
    threads.parallel(lambda first, last, into: into.extend(range(first, last)), jobs, done)
    assert sorted(done) == list(range(jobs))


def test_spans_run_at_the_same_time():
    meeting, places = threading.Barrier(3, timeout=30), []
    threads.parallel(lambda first, last: places.append(meeting.wait()), 3)
    assert sorted(places) == [0, 1, 2]


def test_a_failure_in_any_span_reaches_the_caller():
    with pytest.raises(ZeroDivisionError):
        threads.parallel(lambda first, last: 1 / (first - 2), 3)


def test_callers_on_several_threads_do_not_disturb_each_other():
    with ThreadPoolExecutor(3) as pool:
        np.testing.assert_array_equal(list(pool.map(scanned, range(6))), list(map(scanned, range(6))))


@pytest.mark.skipif("fork" not in multiprocessing.get_all_start_methods(), reason="no fork")
def test_a_forked_child_scans_after_its_parent_has():
    expected = scanned(0)
    context = multiprocessing.get_context("fork")
    child = context.Process(target=lambda: np.testing.assert_array_equal(scanned(0), expected), daemon=True)
    child.start()
    child.join(60)
    assert child.exitcode == 0


@pytest.mark.parametrize(("jobs", "each"), [(1, 3), (2, 1), (8, 1)])
def test_workers_divide_the_threads_and_leave_other_threads_alone(jobs, each):
    with threads.sharing_cores(jobs) as pool, ThreadPoolExecutor(1) as other:
        assert set(pool.map(lambda _: torch.get_num_threads(), range(jobs))) == {each}
        pool.shutdown()
        assert other.submit(torch.get_num_threads).result() == torch.get_num_threads() == 3
