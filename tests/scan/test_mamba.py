"""`selective_scan_fn` against Mamba's recurrence, written out in float64."""

import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

from mogao import MogaoError
from mogao.scan import fused, selective_scan_fn
from mogao.scan.transpose import Transpose


def recurrence(u, delta, A, B, C, D=None, z=None, delta_bias=None, delta_softplus=False, return_last_state=True):
    batch, dim, length = u.shape

    def for_each_channel(x):
        if x.ndim == 2:
            return x[None, :, :, None].expand(batch, -1, -1, length)
        x = x[:, None] if x.ndim == 3 else x
        return x[:, torch.arange(dim) * x.shape[1] // dim]

    delta = delta + (0 if delta_bias is None else delta_bias[:, None])
    delta, B, C = delta.exp().log1p() if delta_softplus else delta, for_each_channel(B), for_each_channel(C)
    h, outputs = 0, []
    for t in range(length):
        h = (delta[..., t, None] * A).exp() * h + (delta * u)[..., t, None] * B[..., t]
        outputs.append((h * C[..., t]).sum(2) + (0 if D is None else D * u[..., t]))
    return torch.stack(outputs, 2) * (1 if z is None else z * z.sigmoid()), h


def problem(batch=2, dim=6, length=9, size=3, groups=(0, 0), extras=("D", "z", "delta_bias"), seed=0):
    """No groups gives B or C three axes, and None gives it two."""
    torch.manual_seed(seed)
    B, C = (
        torch.randn((dim, size) if n is None else (batch, n, size, length) if n else (batch, size, length))
        for n in groups
    )
    u, z = torch.randn(2, batch, dim, length)
    optional = {"D": torch.randn(dim), "z": z, "delta_bias": torch.rand(dim) / 2}
    inputs = {"u": u, "delta": torch.rand_like(u) / 2, "A": -torch.randn(dim, size).exp(), "B": B, "C": C}
    return inputs | {name: optional[name] for name in extras}


def assert_right(inputs, function=selective_scan_fn, **options):
    results = []
    for scan, dtype in (function, torch.float32), (recurrence, torch.float64):
        leaves = {name: x.detach().to(dtype).requires_grad_() for name, x in inputs.items()}
        outputs = scan(**leaves, **options, return_last_state=True)
        weights = [torch.randn(x.shape, generator=torch.Generator().manual_seed(1)).to(dtype) for x in outputs]
        results.append([*outputs, *torch.autograd.grad(outputs, list(leaves.values()), weights)])
    for name, found, exact in zip(["out", "last", *inputs], *results, strict=True):
        assert found.shape == exact.shape, name
        assert (found - exact).abs().max() <= 2e-5 * exact.abs().max(), name


@pytest.mark.parametrize("is_fused", [True, False])
@pytest.mark.parametrize(
    "groups", [(0, 0), (1, 1), (3, 3), (2, 3), (0, 6), (None, 0), (2, None), (None, None)], ids=str
)
def test_every_form_of_B_and_C_gives_every_output_and_gradient(groups, is_fused, monkeypatch):
    monkeypatch.setattr(fused, "serves", lambda u: is_fused)
    assert_right(problem(groups=groups), delta_softplus=True)


@settings(max_examples=25, deadline=None, derandomize=True, database=None)
@given(
    st.tuples(st.integers(1, 3), st.integers(1, 20), st.integers(1, 70), st.integers(1, 17), st.integers(1, 4)),
    st.sets(st.sampled_from(["D", "z", "delta_bias"])),
    st.booleans(),
)
def test_any_sizes_and_options(sizes, extras, softplus):
    batch, width, length, size, groups = sizes
    assert_right(problem(batch, groups * width, length, size, (groups,) * 2, sorted(extras)), delta_softplus=softplus)


@pytest.mark.gpu
@pytest.mark.skipif(not torch.cuda.is_available(), reason="no CUDA device")
def test_a_gpu_gives_the_same():
    def on_gpu(return_last_state, **inputs):
        outputs = selective_scan_fn(**{name: x.cuda() for name, x in inputs.items()}, return_last_state=True)
        return [x.cpu() for x in outputs]

    assert_right(problem(2, 96, 300, 16, (4, 4)), on_gpu)


@pytest.mark.parametrize("dtype", [torch.float16, torch.bfloat16, torch.float32, torch.float64])
def test_the_output_is_contiguous_and_like_u_and_the_arguments_are_in_mambas_order(dtype):
    inputs = {name: x if x.ndim < 3 else x.to(dtype).mT.contiguous().mT for name, x in problem(groups=(2, 2)).items()}
    before = [x.clone() for x in inputs.values()]
    out, last = selective_scan_fn(*inputs.values(), True, True)
    assert (out.dtype, last.dtype, out.is_contiguous()) == (dtype, torch.promote_types(dtype, torch.float32), True)
    assert torch.equal(out, selective_scan_fn(*inputs.values(), True))
    assert all(map(torch.equal, inputs.values(), before))
    exact, _ = recurrence(*(x.double() for x in inputs.values()), True)
    assert (out - exact).abs().max() <= 10 * torch.finfo(dtype).eps * exact.abs().max()


def test_the_output_may_be_changed_in_place_and_summed():
    inputs = problem(2, 32, 40, extras=())
    u = inputs["u"].requires_grad_()
    found = torch.autograd.grad(selective_scan_fn(**inputs).mul_(2).sum(), u)
    torch.testing.assert_close(found, torch.autograd.grad(2 * recurrence(**inputs)[0].sum(), u), atol=1e-4, rtol=1e-4)


@pytest.mark.parametrize("empty", ["batch", "dim", "length", "size"])
@pytest.mark.parametrize("groups", [(0, 0), (None, 0)], ids=str)
def test_an_empty_axis_leaves_only_the_skip(empty, groups):
    inputs = problem(**{empty: 0}, groups=groups, extras=["D"])
    out, last = selective_scan_fn(**inputs, return_last_state=True)
    assert torch.equal(out, inputs["u"] * inputs["D"][:, None])
    assert torch.equal(last, torch.zeros(len(out), *inputs["A"].shape))


def test_it_compiles_as_one_graph():
    compiled = torch.compile(selective_scan_fn, backend="aot_eager", fullgraph=True)
    assert_right(problem(groups=(2, 2)), compiled, delta_softplus=True)


@pytest.mark.parametrize(
    ("name", "spoil", "message"),
    [
        ("u", lambda u: u[0], r"u must be a tensor of shape \[batch, dim, length\]"),
        ("A", lambda A: A.cfloat(), "A must be .* real numbers"),
        ("B", lambda B: B.mT, r"B has shape \[2, 9, 3\], but u and A call for \[2, 3, 9\]"),
        ("B", lambda B: None, "B must be a floating-point tensor"),
        ("C", lambda C: torch.stack([C] * 4, 1), "C has 4 groups, which cannot share 6 channels evenly"),
        ("D", lambda D: D[:1], "D has shape"),
        ("z", lambda z: z.to("meta"), "z is on meta"),
    ],
)
def test_bad_input_is_named(name, spoil, message):
    inputs = problem()
    with pytest.raises(MogaoError, match=message):
        selective_scan_fn(**inputs | {name: spoil(inputs[name])})


@pytest.mark.parametrize("shape", [(2, 3, 16, 32), (1, 1, 35, 2100), (3, 2, 1030, 17), (2, 1, 5, 7)], ids=str)
def test_transposing_agrees_with_pytorch(shape):
    x = torch.arange(torch.Size(shape).numel(), dtype=torch.float32).view(shape)
    assert torch.equal(Transpose.apply(x), x.permute(1, 0, 3, 2))
