import pytest
import torch

from mogao.color.hsv import BRANCH_MASKS
from mogao.layers.hsv_modulator import BranchConditions, HSVModulator, orthogonality


def test_conditions_are_eq_10_and_11():
    torch.manual_seed(0)
    layer, z, q = BranchConditions(5), torch.randn(2, 5), torch.rand(2, 10)
    alpha, P = layer.alpha.data.normal_(), layer.project
    for b, (W, M) in enumerate(zip(layer.branches, BRANCH_MASKS, strict=True)):
        torch.testing.assert_close(layer(z, q)[:, b], z + alpha[0] * P(q) + alpha[1 + b] * W(P(torch.tensor(M) * q)))


@pytest.mark.parametrize("lambdas", [(1, 1, 1), (0, 0, 0), (0, 1, 0), (0.3, -1, 2)])
def test_one_scale_and_shift_are_eq_12_and_13(lambdas):
    torch.manual_seed(0)
    layer, z, F = HSVModulator(7, 5), torch.randn(2, 3, 5), torch.randn(11, 2, 7)
    increment, gates = layer(z, torch.tensor(lambdas))
    expected = F.clone()
    for b in range(3):
        g, (change, beta) = layer.gates[b](z[:, b]).sigmoid(), layer.affines[b](z[:, b]).chunk(2, 1)
        gamma = 1 + change
        expected += lambdas[b] * g * (F * (gamma - 1) + beta)
        torch.testing.assert_close(gates[:, b], g)
    torch.testing.assert_close(F * (1 + increment[:, 0]) + increment[:, 1], expected)


def test_orthogonality_is_eq_14():
    gates = torch.rand(4, 3, 9, generator=torch.Generator().manual_seed(0))
    H, S, V = gates.unbind(1)
    balance = sum((g.mean(1) - (H + S + V).mean(1) / 3).square().mean() for g in (H, S, V)) / 3
    torch.testing.assert_close(orthogonality(gates, 7), (H * S).mean() + (S * V).mean() + (H * V).mean() + 7 * balance)
    assert orthogonality(torch.eye(3)[None]) == 0
