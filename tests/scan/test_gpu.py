import pytest
import torch

from mogao import selective_scan

triton = pytest.importorskip("triton")
from triton.backends.compiler import GPUTarget  # noqa: E402
from triton.compiler import ASTSource  # noqa: E402

from mogao.scan import gpu  # noqa: E402


@pytest.mark.parametrize("ones", [False, True], ids=["multiples of 16", "sizes of 1"])
@pytest.mark.parametrize(
    ("kernel", "switch"),
    [
        ("_sweep", {"FINAL": False, "EXACT": True}),
        ("_sweep", {"FINAL": True, "EXACT": True}),
        ("_sweep", {"FINAL": True, "EXACT": False}),
        ("_carry", {"REVERSE": False}),
        ("_carry", {"REVERSE": True}),
        ("_adjoint", {}),
        ("_gradients", {"EXACT": True}),
        ("_gradients", {"EXACT": False}),
    ],
    ids=str,
)
def test_each_kernel_compiles_for_an_h100(kernel, switch, ones):
    """Triton builds a program of its own for arguments that are 1, or multiples of 16."""
    function, counts = getattr(gpu, kernel), ("jobs", "length", "dim", "size")
    _, sizes = gpu._layout(torch.empty(1, 1, 1), torch.empty(1, 1 if ones else 16))
    constants = {name: sizes[name] for name in ("CHUNK", "DIMS", "STATES")} | switch
    constants |= {name: 1 for name in counts if ones and name in function.arg_names}
    kinds = {"order": "*i64"} | dict.fromkeys(counts, "i32") | dict.fromkeys(constants, "constexpr")
    aligned = {(i,): [["tt.divisibility", 16]] for i, name in enumerate(function.arg_names) if name not in constants}
    source = ASTSource(function, {name: kinds.get(name, "*fp32") for name in function.arg_names}, constants, aligned)
    compiled = triton.compile(source, GPUTarget("cuda", 90, 32), {"num_warps": sizes["num_warps"]})
    assert compiled.asm["cubin"]


@pytest.mark.gpu
@pytest.mark.skipif(not torch.cuda.is_available(), reason="no CUDA device")
def test_offsets_pass_two_to_the_31():
    if torch.cuda.mem_get_info()[0] < 24 * 2**30:
        pytest.skip("it needs 24 GiB of GPU memory")
    u, ones = torch.rand(1, 2**22 + 64, 512, device="cuda"), torch.ones(1, 2**22 + 64, 1, device="cuda")
    y, _ = selective_scan(u, u, torch.full((512, 1), -1e9, device="cuda"), ones * 1e9, ones)  # it forgets at once
    torch.testing.assert_close(y[:, -100:], u[:, -100:])
