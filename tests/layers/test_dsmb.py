import torch
import torch.nn.functional as F
from hypothesis import given, settings
from hypothesis import strategies as st

from mogao.layers.dsmb import DualStripBlock, LocalEnhancement, StripPath, zigzag


def test_a_small_order_is_the_one_in_the_figure():
    assert zigzag(4, 3, 2).tolist() == [0, 3, 4, 1, 2, 5, 8, 11, 10, 7, 6, 9]


@settings(max_examples=150, deadline=None, derandomize=True)
@given(st.integers(1, 19), st.integers(1, 19), st.integers(1, 8))
def test_an_order_visits_each_token_once_strip_by_strip_and_never_jumps(height, width, strip):
    order = zigzag(height, width, strip)
    rows, columns = order // width, order % width
    assert sorted(order.tolist()) == list(range(height * width))
    assert ((rows // strip).diff() >= 0).all()
    assert (torch.maximum(rows.diff().abs(), columns.diff().abs()) == 1).all()
    assert torch.equal(zigzag(width, height, strip, vertical=True), columns * height + rows)


def test_a_path_sees_only_what_lies_before_it_in_its_order():
    torch.manual_seed(0)
    path, x = StripPath(8, 8, 4, strip=4, vertical=False), torch.randn(1, 8, 8, 12, requires_grad=True)
    path.enhance = torch.nn.Identity()
    path(x)[0, :, 0, 6].sum().backward()
    seen = x.grad[0].abs().sum(0) > 0
    assert seen[3, 0] and not seen[0, 9:].any() and not seen[5:].any()


def test_local_enhancement_is_a_residual_weighted_by_channel():
    torch.manual_seed(0)
    layer, x = LocalEnhancement(16), torch.randn(2, 16, 5, 7)
    local = layer.convolve[2](F.gelu(layer.convolve[0](x)))
    weights = layer.excite[2](layer.excite[0](local.mean((2, 3), keepdim=True)).relu()).sigmoid()
    torch.testing.assert_close(layer(x), x + weights * local)


def test_every_weight_of_a_block_learns():
    torch.manual_seed(0)
    block = DualStripBlock(32, 32, 4, 4)
    block(torch.randn(2, 32, 6, 9)).square().mean().backward()
    assert [name for name, weight in block.named_parameters() if not weight.grad.any()] == []
