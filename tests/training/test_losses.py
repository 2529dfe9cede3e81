import numpy as np
import pytest
import torch
import torch.nn.functional as F

from mogao.color.hsv import from_hsv
from mogao.training.losses import gram_distance, haar_details, stray_response, total_variation


def test_gram_distance_is_eq_17_under_autocast_too():
    torch.manual_seed(0)
    made, wanted = torch.rand(4, 3, 5, 6), torch.rand(2, 3, 7, 2)

    def gram(x):
        return np.einsum("chw,dhw->cd", x, x) / x.size

    expected = np.mean([np.linalg.norm(gram(made[i].numpy()) - gram(wanted[i // 2].numpy())) ** 2 for i in range(4)])
    with torch.autocast("cpu", torch.bfloat16):
        assert gram_distance([made, 2 * made], [wanted, 2 * wanted]).item() == pytest.approx(17 * expected, rel=1e-4)


def test_haar_details_are_the_products_of_the_two_filters():
    x = torch.rand(2, 3, 6, 8, generator=torch.Generator().manual_seed(0))
    low, high = torch.tensor([[1.0, 1.0], [1.0, -1.0]]) / 2**0.5
    filters = [torch.outer(*pair).expand(3, 1, 2, 2) for pair in ((high, low), (low, high), (high, high))]
    torch.testing.assert_close(haar_details(x), [F.conv2d(x, kernel, stride=2, groups=3) for kernel in filters])


def test_total_variation_of_a_slope():
    assert total_variation((2 * torch.arange(4.0)[:, None] - 3 * torch.arange(5.0))[None, None]) == 5


@pytest.mark.parametrize("moved", range(3))
def test_only_the_branch_of_the_channel_that_moved_is_not_stray(moved):
    hsv = torch.tensor([0.9, 0.5, 0.6])[:, None, None, None]
    without, with_branch = from_hsv(*hsv), from_hsv(*(hsv + 0.2 * torch.eye(3)[moved].view_as(hsv)))
    expected = [0 if branch == moved else 0.2 / 0.21 for branch in range(3)]
    assert [stray_response(without, with_branch, b).item() for b in range(3)] == pytest.approx(expected, abs=1e-4)
