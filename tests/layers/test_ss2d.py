import pytest
import torch
import torch.nn.functional as F

from mogao.layers.ss2d import SS2D


def written_out(layer, picture, code):
    """Eq 1-2 and 7-8 for one picture, [dim, H, W], a token at a time."""
    normed = F.layer_norm(picture.permute(1, 2, 0), picture.shape[:1], layer.norm.weight, layer.norm.bias)
    normed = normed.permute(2, 0, 1)
    u = F.silu(layer.local(layer.to_u(normed)))
    low, *BC = layer.select(u).split(layer.sizes)
    dt_style, D_style = (layer.alpha * layer.from_code(code)).chunk(2)
    delta, A = F.softplus(layer.to_delta(low) + dt_style[:, None, None]), -layer.A_log.exp()
    y = (layer.D + D_style)[:, None, None] * u
    places = [(row, column) for row in range(u.shape[1]) for column in range(u.shape[2])]
    places.sort(key=lambda place: place[::-1] if layer.columns else place)
    for B, C, path in zip(BC[::2], BC[1::2], (places, places[::-1]), strict=True):
        h = 0
        for i, j in path:
            A_bar = (delta[:, i, j, None] * A).exp()
            h = A_bar * h + (A_bar - 1) / A * B[:, i, j] * u[:, i, j, None]
            y[:, i, j] += h @ C[:, i, j]
    return layer.out(layer.out_norm(y[None])[0] * F.silu(layer.to_gate(normed)))


@pytest.mark.parametrize("columns", [False, True])
@torch.no_grad()
def test_the_layer_is_its_equations(columns):
    torch.manual_seed(0)
    layer = SS2D(6, 10, 3, columns=columns, code=4)
    for parameter in layer.parameters():
        parameter.normal_(0, 0.5)
    pictures, codes = torch.randn(2, 6, 3, 5), torch.randn(2, 4)
    expected = torch.stack([written_out(layer, *pair) for pair in zip(pictures, codes, strict=True)])
    torch.testing.assert_close(layer(pictures, layer.dynamics(codes)), expected, rtol=1e-4, atol=1e-4)


def test_a_new_layer_is_unmodulated_and_has_mambas_initial_values():
    layer = SS2D(6, 200, 3, code=4)
    assert not layer.dynamics(torch.randn(2, 4)).any()
    steps = F.softplus(layer.to_delta.bias)
    assert 0.99e-3 < steps.min() < 0.01 < steps.max() < 0.101
    torch.testing.assert_close(layer.A_log.exp(), torch.tensor([1.0, 2, 3]).expand(200, 3))
