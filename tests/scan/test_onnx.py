import numpy as np
import pytest
import torch

from mogao import selective_scan
from mogao.scan import reference, selective_scan_fn
from mogao.scan.orders import raster

onnx = pytest.importorskip("onnx")
onnxruntime = pytest.importorskip("onnxruntime")


class Columns(torch.nn.Module):
    def __init__(self, scan):
        super().__init__()
        self.scan = scan

    def forward(self, grid, A, state):
        u, delta, B, C = grid.flatten(1, 2).split([5, 5, 3, 3], 2)
        return self.scan(u, delta.exp() / 1000, A, B, C, state, raster(*grid.shape[1:3], columns=True, reverse=True))


def inputs(height, width):
    torch.manual_seed(0)
    A = -torch.randn(5, 3).mul(3).exp()
    A[0] = 0
    return torch.randn(2, height, width, 16), A, torch.randn(2, 5, 3)


def test_one_export_of_standard_operators_runs_at_any_size():
    from mogao.scan.onnx import TRANSLATIONS

    sizes = ({1: "height", 2: "width"}, None, None)
    module = Columns(selective_scan).eval()
    program = torch.onnx.export(module, inputs(6, 7), dynamic_shapes=sizes, custom_translation_table=TRANSLATIONS)
    model = program.model_proto
    onnx.checker.check_model(model, full_check=True)
    assert not model.functions
    assert {node.domain for node in model.graph.node} == {""}
    session = onnxruntime.InferenceSession(model.SerializeToString())
    for size in [(1, 1), (3, 5), (8, 8), (37, 29)]:
        given = inputs(*size)
        found = session.run(None, {name: x.numpy() for name, x in zip(("grid", "a", "state"), given, strict=True)})
        for ours, exact in zip(found, Columns(reference.scan)(*(x.double() for x in given)), strict=True):
            np.testing.assert_allclose(ours, exact, rtol=0, atol=1e-5 * exact.abs().max().item())


def test_mambas_scan_exports_too():
    from mogao.scan.onnx import TRANSLATIONS

    class Mamba(torch.nn.Module):
        def forward(self, grid, A):
            u, delta, B, C = grid.flatten(1, 2).mT.split([5, 5, 3, 3], 1)
            return selective_scan_fn(u, delta, A, B, C, A[:, 0], u, delta_softplus=True)

    sizes = ({1: "height", 2: "width"}, None)
    program = torch.onnx.export(
        Mamba().eval(), inputs(6, 7)[:2], dynamic_shapes=sizes, custom_translation_table=TRANSLATIONS
    )
    grid, A, _ = inputs(9, 11)
    session = onnxruntime.InferenceSession(program.model_proto.SerializeToString())
    (found,), exact = session.run(None, {"grid": grid.numpy(), "a": A.numpy()}), Mamba()(grid.double(), A)
    np.testing.assert_allclose(found, exact, rtol=0, atol=1e-5 * exact.abs().max().item())
