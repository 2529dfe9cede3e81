import pytest
import torch

from mogao.layers.cross_mamba import CrossMamba
from mogao.layers.ss2d import SS2D
from mogao.scan import reference
from mogao.scan.orders import raster


def build(memory="prefix", directions=2, **switches):
    torch.manual_seed(0)
    layer = CrossMamba(SS2D(6, 8, 3, directions, columns=True, code=4), memory, **switches)
    for parameter in layer.parameters():
        parameter.data.normal_(0, 0.5)
    return layer, torch.randn(2, 2, 8) / 2


def concatenated(layer, content, style, dynamics):
    """Eq 3-5 literally: one scan over the style's tokens and then the content's, of which the second part is kept."""
    embeddings = (0, 0) if layer.modal is None else layer.modal
    parts = [layer.mixer.selection(x + e, dynamics) for x, e in zip((style, content), embeddings, strict=True)]
    prefix, kept = parts[0].u.shape[1], []
    for i in range(layer.mixer.directions):
        u, delta, B, C = (torch.cat(x, 1) for x in zip(*((p.u, p.delta, p.B[i], p.C[i]) for p in parts), strict=True))
        if i and not layer.backward_prefix:
            u = torch.cat([0 * u[:, :prefix], u[:, prefix:]], 1)
        first, second = (raster(*x.shape[2:], columns=True, reverse=i > 0) for x in (style, content))
        order = torch.cat([first, prefix + second])
        y, _ = reference.scan(u, delta, -layer.mixer.A_log.exp(), B, C, torch.zeros(2, 8, 3), order)
        kept.append(y[:, prefix:])
    return content + layer.alpha * layer.mixer.output(parts[1], kept, dynamics)


@pytest.mark.parametrize("switches", [{}, {"directions": 1}, {"backward_prefix": False}, {"modal_embedding": False}])
def test_a_saved_state_equals_the_concatenation_with_its_gradients(switches):
    layer, dynamics = build(**switches)
    content, style = torch.randn(2, 6, 3, 5, requires_grad=True), torch.randn(2, 6, 4, 2, requires_grad=True)
    outputs = (
        layer(content, layer.encode_prefix(style, dynamics), dynamics),
        concatenated(layer, content, style, dynamics),
    )
    inputs = [content, style, layer.alpha, layer.mixer.A_log, layer.mixer.select.weight]
    ours, literal = ((y, *torch.autograd.grad(y.square().sum(), inputs)) for y in outputs)
    torch.testing.assert_close(ours, literal, rtol=1e-3, atol=1e-4)
    assert ours[2].abs().max() > 1e-2


@pytest.mark.parametrize(("memory", "reaches"), [("prefix", False), ("persistent", True)])
@torch.no_grad()
def test_only_a_persistent_memory_reaches_the_middle_of_a_picture(memory, reaches):
    layer, dynamics = build(memory)
    content = torch.randn(2, 6, 32, 33)
    one, other = (
        layer(content, layer.encode_prefix(style, dynamics), dynamics) for style in torch.randn(2, 2, 6, 4, 4)
    )
    change = (one - other).abs().amax((0, 1, 2))
    assert change[0] > 1e-3 and change[-1] > 1e-3 and (change[16] > 1e-5) == reaches


@torch.no_grad()
def test_a_persistent_memory_is_a_prefix_that_does_not_decay():
    layer, dynamics = build("persistent")
    content, states = torch.randn(2, 6, 3, 5), torch.randn(2, 2, 8, 3)
    layer.mixer.A_log.fill_(-20)
    persistent = layer(content, states, dynamics)
    layer.memory = "prefix"
    torch.testing.assert_close(persistent, layer(content, states, dynamics), rtol=1e-4, atol=1e-4)
