import pytest
import torch

from mogao.models.brush import Brush
from mogao.models.network import Drawing
from mogao.render.layers import Materials
from mogao.render.pigments import GRID
from mogao.render.renderer import Renderer
from mogao.render.stroke_texture import TEXTURE_SIDE
from mogao.settings import Settings


def rendered(kind, gradients):
    torch.manual_seed(0)
    planes, stroke_map = torch.rand(2, 4, 16, 24) - 0.2, torch.rand(2, 4, 4, 6)
    planes.requires_grad_(gradients), stroke_map.requires_grad_(gradients)
    texture = 0.1 * torch.rand(2, TEXTURE_SIDE + 1, TEXTURE_SIDE + 1, 4) if kind == "texture" else None
    drawing = Drawing(planes, stroke_map, torch.rand(2, 1, 4, 6), Brush().traits() if kind == "brush" else None)
    drawing = Drawing.of_picture(planes[:, :3]) if kind == "picture" else drawing
    materials, before = Materials(0.1 * torch.rand(2, *GRID, 4), torch.rand(2, 8), texture), planes.detach().clone()
    photo, noise = torch.rand(2, 3, 16, 24), torch.randn(2, 1, 16, 24)
    layers = Renderer.layers(drawing, photo, noise, materials, torch.tensor([1, 2.0]), (15, 22))
    assert torch.equal(planes, before)
    return Renderer(Settings(color=0.7, value=0.5))(layers, (30, 44)), planes, stroke_map


@pytest.mark.parametrize("kind", ["texture", "brush", "picture"])
def test_with_gradients_it_paints_what_the_fused_kernels_do_and_they_reach_the_drawing(kind):
    made, planes, stroke_map = rendered(kind, gradients=True)
    assert (made - rendered(kind, gradients=False)[0]).abs().mean() < 1e-4
    made.square().sum().backward()
    assert planes.grad.isfinite().all() and (planes.grad[:, :3, :15, :22] != 0).float().mean() > 0.8
    assert (stroke_map.grad is not None and bool(stroke_map.grad.any())) == (kind != "picture")
