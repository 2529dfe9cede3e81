"""Every back end against the reference in float64."""

import os
import subprocess
import sys
from functools import partial

import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

from mogao import MogaoError, selective_scan
from mogao.scan import fused, portable, reference
from mogao.scan.dispatch import run_scan

NAMES = ("y", "last", "du", "ddelta", "dA", "dB", "dC", "dstate")
cuda = [pytest.mark.gpu, pytest.mark.skipif(not torch.cuda.is_available(), reason="no CUDA device")]
mps = [pytest.mark.gpu, pytest.mark.skipif(not torch.backends.mps.is_available(), reason="no MPS device")]
DEVICES = ["cpu", pytest.param("cuda", marks=cuda), pytest.param("mps", marks=mps)]


@pytest.fixture(params=["interpreted"] if os.environ.get("TRITON_INTERPRET") == "1" else [*DEVICES, "portable"])
def device(request, monkeypatch):
    """The device to ask for, with one back end in place to serve it."""
    if request.param == "portable":
        monkeypatch.setattr(fused, "serves", lambda u: False)
    if request.param == "interpreted":
        from mogao.scan import gpu

        monkeypatch.setattr(fused, "_back_end", lambda u: gpu)
        for name, value in {"CHUNK": 8, "TILE": 128, "WORKERS": 3}.items():  # many jobs at sizes that it can manage
            monkeypatch.setattr(gpu, name, value)
    return request.param if request.param in ("cuda", "mps") else "cpu"


@pytest.fixture
def scan(device):
    """`selective_scan` through one back end, from CPU tensors to CPU tensors."""
    return lambda *inputs: [x.cpu() for x in selective_scan(*(x.to(device) for x in inputs))]


def problem(batch, length, dim, size, steps=(1e-3, 1), seed=0):
    torch.manual_seed(seed)
    delta = torch.empty(batch, length, dim).uniform_(*torch.tensor(steps).log()).exp()
    A = -torch.empty(dim, size).uniform_(-2, 3).exp()
    B, C = torch.randn(2, batch, length, size)
    return [torch.randn(batch, length, dim), delta, A, B, C, torch.randn(batch, dim, size), torch.randperm(length)]


def results(function, inputs, dtype=torch.float32):
    leaves = [x.detach().to(dtype).requires_grad_() for x in inputs[:6]]
    outputs = function(*leaves, inputs[6])
    generator = torch.Generator().manual_seed(1)
    weights = [torch.randn(x.shape, generator=generator).to(dtype) for x in outputs]
    return [*outputs, *torch.autograd.grad(outputs, leaves, weights)]


def assert_near(found, expected, tolerance=2e-5):
    for name, ours, exact in zip(NAMES, found, expected, strict=False):
        assert ours.shape == exact.shape, name
        assert (ours - exact).abs().max() <= tolerance * exact.abs().max(), name


def assert_right(function, inputs, tolerance=2e-5):
    assert_near(results(function, inputs), results(reference.scan, inputs, torch.float64), tolerance)


def test_the_reference_solves_the_differential_equation():
    """With u held over each step, [h, 1] obeys a linear system, whose solution is a matrix exponential."""
    u, delta, A, B, C, state, order = (x.double() if x.is_floating_point() else x for x in problem(1, 6, 1, 3))
    h, y = torch.cat([state[0, 0], torch.ones(1)]), torch.empty_like(u)
    for t in order:
        system = torch.diag(torch.cat([A[0], torch.zeros(1)]))
        system[:3, 3] = B[0, t] * u[0, t]
        h = torch.linalg.matrix_exp(system * delta[0, t]) @ h
        y[0, t] = C[0, t] @ h[:3]
    assert_near(reference.scan(u, delta, A, B, C, state, order), [y, h[None, None, :3]], 1e-10)


@pytest.mark.parametrize("sizes", [(1, 1, 1, 1), (2, 19, 19, 5), (1, 33, 3, 17), (3, 8, 16, 2)], ids=str)
def test_back_end_gives_every_output_and_gradient(scan, sizes):
    assert_right(scan, problem(*sizes))


@pytest.mark.parametrize("steps", [(1e-7, 1e-5), (0.01, 0.1), (1e-3, 300)], ids=str)
def test_back_end_is_right_for_tiny_and_huge_steps(scan, steps):
    assert_right(scan, problem(1, 20, 7, 4, steps), 1e-4)


def test_back_end_takes_zero_steps_and_zero_or_growing_rates(scan):
    inputs = problem(1, 20, 5, 3)
    inputs[1][:, ::3] = 0
    inputs[2][0], inputs[2][1], inputs[2][2] = 0, 0.3, -1e-9
    assert_right(scan, inputs)
    assert_near(scan(*inputs), results(reference.scan, inputs, torch.float64))  # and without gradients


def test_back_end_takes_any_strides_and_changes_no_input(scan):
    inputs = problem(2, 11, 16, 3)
    strided = [x.mT.contiguous().mT for x in inputs[:3]] + [torch.stack([x, x], -1)[..., 1] for x in inputs[3:]]
    strided[4] = inputs[4][:1].expand(2, -1, -1)
    before = [x.clone() for x in strided]
    assert not any(x.is_contiguous() for x in strided)
    assert_right(scan, strided)
    assert all(map(torch.equal, strided, before))


def test_back_end_takes_the_gradient_of_one_output_alone(scan):
    u, *others = problem(1, 10, 3, 2)
    for output in range(2):
        gradients = [
            torch.autograd.grad(f(u.requires_grad_(), *others)[output].sum(), u) for f in (scan, reference.scan)
        ]
        assert_near(*gradients)


def test_back_end_keeps_a_float32_state_under_mixed_precision(scan):
    inputs = problem(1, 20, 5, 3)
    inputs[0], inputs[3] = inputs[0].bfloat16(), inputs[3].half()
    with torch.autocast("cpu", torch.bfloat16):
        y, last = scan(*inputs)
    expected = results(reference.scan, inputs, torch.float64)
    assert (y.dtype, last.dtype) == (torch.bfloat16, torch.float32)
    assert_near([y], expected, 4e-3)
    assert_near([last], expected[1:])


@pytest.mark.parametrize("steps", [(1e-7, 1e-5), (1e-3, 300)], ids=str)
def test_back_end_takes_mambas_step(device, steps):
    def mambas(*inputs):
        return [x.cpu() for x in run_scan(*(x.to(device) for x in inputs), exact=False)]

    inputs = problem(1, 20, 7, 3, steps)
    inputs[2][0] = 0
    assert_near(results(mambas, inputs), results(partial(reference.scan, exact=False), inputs, torch.float64), 1e-4)


def test_the_triton_kernels_pass_those_tests_in_the_interpreter():
    """Triton reads this setting when it is imported."""
    pytest.importorskip("triton")
    command = [sys.executable, "-m", "pytest", __file__, "-q", "-k", "test_back_end", "-p", "no:cacheprovider"]
    done = subprocess.run(command, env=os.environ | {"TRITON_INTERPRET": "1"}, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr


def test_error_does_not_build_up_over_a_long_slow_sequence(scan):
    assert_right(scan, problem(1, 1501, 5, 2, (1e-4, 1e-3)))


def test_a_scan_continues_from_its_last_state(scan):
    u, delta, A, B, C, state, _ = problem(2, 70, 5, 3)
    whole, pieces = scan(u, delta, A, B, C, state), []
    for span in (slice(37), slice(37, 37), slice(37, None)):
        y, state = scan(u[:, span], delta[:, span], A, B[:, span], C[:, span], state)
        pieces.append(y)
    assert_near([torch.cat(pieces, 1), state], whole)


@settings(max_examples=25, deadline=None, derandomize=True, database=None)
@given(st.integers(1, 3), st.integers(1, 100), st.integers(1, 50), st.integers(1, 20), st.integers(0, 99))
def test_any_sizes(batch, length, dim, size, seed):
    inputs = problem(batch, length, dim, size, seed=seed)
    expected = results(reference.scan, inputs, torch.float64)
    assert_near(results(selective_scan, inputs), expected, 1e-4)
    assert_near(results(selective_scan, inputs, torch.float64), expected, 1e-10)
    assert_near(portable.scan(*inputs), expected)


def test_the_defaults_are_a_zero_state_and_the_natural_order():
    *inputs, state, _ = problem(2, 9, 3, 2)
    explicit = selective_scan(*inputs, 0 * state, torch.arange(9, dtype=torch.int32))
    assert all(map(torch.equal, selective_scan(*inputs), explicit))


def test_a_nan_reaches_later_tokens_of_its_own_channel_only(scan):
    inputs = problem(1, 40, 3, 2)[:5]
    inputs[1][0, 5, 1] = torch.nan
    expected = torch.zeros(1, 40, 3, dtype=bool)
    expected[0, 5:, 1] = True
    assert torch.equal(scan(*inputs)[0].isnan(), expected)


@pytest.mark.parametrize(
    ("place", "spoil", "message"),
    [
        (0, lambda u: u[0], r"u must be a tensor of shape \[batch, length, dim\]"),
        (0, lambda u: u.numpy(), "u must be a tensor"),
        (0, lambda u: u.long(), "u must be a floating-point"),
        (1, lambda delta: delta[:, 1:], r"delta has shape \[2, 4, 3\], but u and A call for \[2, 5, 3\]"),
        (2, lambda A: A.T, "A has shape"),
        (3, lambda B: B.mT, "B has shape"),
        (4, lambda C: C.to("meta"), "C is on meta"),
        (5, lambda state: state[0], "initial_state has shape"),
        (6, lambda order: order[1:], r"order must be .* of shape \[5\]"),
        (6, lambda order: order.float(), "order must be an int32 or int64"),
    ],
)
def test_bad_input_is_named(place, spoil, message):
    inputs = problem(2, 5, 3, 4)
    inputs[place] = spoil(inputs[place])
    with pytest.raises(MogaoError, match=message):
        selective_scan(*inputs)


@pytest.mark.parametrize("order", [[0, 1, 1], [1, 2, 3], [-1, 0, 1], [0, 1, 2**40]], ids=str)
def test_an_order_must_visit_each_token_once(scan, order):
    with pytest.raises(MogaoError, match="exactly once"):
        scan(*problem(1, 3, 2, 2)[:6], torch.tensor(order))


@pytest.mark.parametrize("device", DEVICES)
def test_an_order_that_was_changed_is_checked_again(device):
    inputs = [x.to(device) for x in problem(1, 3, 2, 2)]
    selective_scan(*inputs)
    inputs[6][0] = 7
    with pytest.raises(MogaoError, match="exactly once"):
        selective_scan(*inputs)


@pytest.mark.parametrize("threads", [2, 5])
def test_any_number_of_threads(threads, request):
    request.addfinalizer(partial(torch.set_num_threads, torch.get_num_threads()))
    torch.set_num_threads(threads)
    assert_right(selective_scan, problem(2, 40, 50, 3))


@pytest.mark.parametrize("device", DEVICES[:2])
def test_it_compiles_as_one_graph_at_any_length(device):
    compiled = torch.compile(selective_scan, backend="aot_eager", fullgraph=True, dynamic=True)
    for length in (40, 67):
        assert_right(lambda *xs: [x.cpu() for x in compiled(*(x.to(device) for x in xs))], problem(2, length, 5, 3))


@pytest.mark.parametrize("device", DEVICES[1:])
def test_a_gpu_agrees_with_the_cpu_at_the_papers_size(device):
    inputs = problem(4, 4099, 192, 16)
    found = results(lambda *xs: [x.cpu() for x in selective_scan(*(x.to(device) for x in xs))], inputs)
    assert_near(found, results(selective_scan, inputs), 1e-4)
