import pytest
import torch
from torch.overrides import TorchFunctionMode

from mogao.layers.crsa import ChannelReweightedAttention


@pytest.mark.parametrize("height, width", [(1, 1), (5, 7), (12, 9)])
def test_it_equals_the_papers_pixels_by_pixels_form(height, width):
    torch.manual_seed(0)
    layer, features = ChannelReweightedAttention(6).double(), torch.randn(2, 6, height, width).double() + 0.5
    R = layer.project(features)
    G1 = R * features.mean((2, 3), keepdim=True)
    attention = R.flatten(2).mT @ G1.flatten(2)
    assert attention.shape == (2, height * width, height * width)
    wanted = (attention @ features.flatten(2).mT).mT.reshape(features.shape) / (height * width)
    torch.testing.assert_close(layer(features), wanted)


def test_no_tensor_is_larger_than_the_features():
    sizes = []

    class Sizes(TorchFunctionMode):
        def __torch_function__(self, function, types, args=(), kwargs=None):
            result = function(*args, **(kwargs or {}))
            sizes.extend([result.numel()] if isinstance(result, torch.Tensor) else [])
            return result

    layer, features = ChannelReweightedAttention(8), torch.randn(1, 8, 64, 64)
    with Sizes():
        layer(features)
    assert max(sizes) == features.numel()
