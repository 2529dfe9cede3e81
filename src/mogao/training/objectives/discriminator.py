"""StyMam's multi-scale discriminator, and its losses (Eq 6)."""

from collections.abc import Sequence
from itertools import pairwise

import torch
import torch.nn.functional as F
from torch import Tensor, nn
from torch.nn.utils.parametrizations import spectral_norm

from mogao.layers.basic import conv3


class Discriminator(nn.Module):
    """One small network for each scale, which scores every patch. `widths` are its layers; each halves the size."""

    def __init__(self, channels: Sequence[int], widths: Sequence[int]) -> None:
        super().__init__()
        self.scales = nn.ModuleList(_patches(inputs, widths) for inputs in channels)

    def forward(self, views: Sequence[Tensor]) -> list[Tensor]:
        """A picture as each scale sees it -> the logits of D_m."""
        return [scale(view).float() for scale, view in zip(self.scales, views, strict=True)]

    def generator_loss(self, views: Sequence[Tensor], real: bool = True) -> Tensor:
        """The mean over the scales of -log D, or of -log(1 - D) for pictures that are not `real`."""
        return torch.stack([F.softplus(-logits if real else logits).mean() for logits in self(views)]).mean()

    def loss(self, real: Sequence[Tensor], made: Sequence[Tensor]) -> Tensor:
        """Minus Eq 6."""
        return self.generator_loss(real) + self.generator_loss([view.detach() for view in made], real=False)


def _patches(inputs: int, widths: Sequence[int]) -> nn.Module:
    layers: list[nn.Module] = []
    for a, b in pairwise((inputs, *widths)):
        layers += [spectral_norm(conv3(a, b, stride=2)), nn.LeakyReLU(0.2)]
    return nn.Sequential(*layers, conv3(widths[-1], 1))
