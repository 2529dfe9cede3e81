"""Small layers for features of shape [batch, channels, H, W], held channels-last in memory."""

from typing import TypeVar

import torch
import torch.nn.functional as F
from torch import Tensor, nn

Layer = TypeVar("Layer", nn.Linear, nn.Conv2d)


def pointwise(inputs: int, outputs: int, bias: bool = True) -> nn.Conv2d:
    """A linear layer on each token. As a convolution it runs in oneDNN, which is fast on every maker's CPU."""
    return nn.Conv2d(inputs, outputs, 1, bias=bias)


def conv3(inputs: int, outputs: int, stride: int = 1, groups: int = 1) -> nn.Conv2d:
    return nn.Conv2d(inputs, outputs, 3, stride, padding=1, groups=groups)


def zeroed(layer: Layer) -> Layer:
    for parameter in layer.parameters():
        nn.init.zeros_(parameter)
    return layer


def doubled(features: Tensor) -> Tensor:
    """Smoothly: a pixel shuffle at a coarse level draws a lattice in flat areas."""
    return F.interpolate(features, scale_factor=2, mode="bilinear")


def along_rows(values: Tensor, like: Tensor) -> Tensor:
    """[..., channels] -> the same for each place of one row. A few channels alone are too short to vectorise."""
    return (
        values.to(like.dtype)[..., None, None, :]
        .expand(*values.shape[:-1], 1, like.shape[3], -1)
        .contiguous()
        .movedim(-1, -3)
    )


def to_tokens(features: Tensor) -> Tensor:
    """[batch, channels, H, W] -> [batch, H * W, channels]"""
    return features.permute(0, 2, 3, 1).flatten(1, 2)


def from_tokens(tokens: Tensor, like: Tensor) -> Tensor:
    return tokens.unflatten(1, like.shape[2:]).permute(0, 3, 1, 2)


class TokenNorm(nn.LayerNorm):
    """Layer normalisation of each token, so that no place depends on the picture's size."""

    def forward(self, features: Tensor) -> Tensor:
        return super().forward(features.permute(0, 2, 3, 1)).permute(0, 3, 1, 2)


class Local(nn.Module):
    """A residual pair of convolutions: the feed-forward half of a block."""

    def __init__(self, dim: int, hidden: int) -> None:
        super().__init__()
        self.squeeze, self.expand = conv3(dim, hidden), conv3(hidden, dim)

    def forward(self, features: Tensor) -> Tensor:
        return self.expand(self.squeeze(features).relu_()).add_(features)

    def styled(self, features: Tensor, mixture: Tensor) -> Tensor:
        """`mixture`, [batch, hidden, hidden + 1], is a style's own mix of the first filters, and a bias for each."""
        change, bias = mixture[..., :-1], mixture[..., -1]
        if len(mixture) == 1:  # The mixture folds into the filters, and so costs nothing.
            weight, own = self.squeeze.weight, self.squeeze.bias
            assert own is not None
            mixed = weight + (change[0] @ weight.flatten(1)).view(weight.shape)
            hidden = F.conv2d(features, mixed, own + change[0] @ own + bias[0], padding=1)
        else:
            tokens = to_tokens(self.squeeze(features))
            hidden = from_tokens(torch.baddbmm(tokens + bias[:, None].to(tokens.dtype), tokens, change.mT), features)
        return self.expand(hidden.relu_()).add_(features)


def moments(features: Tensor) -> Tensor:
    """[batch, channels, H, W] -> [batch, 2 * channels] in float32: the means, then the deviations."""
    variance, mean = torch.var_mean(features, (2, 3), correction=0)
    return torch.cat([mean.float(), (variance.float() + 1e-4).sqrt()], 1)
