"""A critic on frozen features, which is told what kind of picture it should be seeing."""

from collections.abc import Sequence

import torch
import torch.nn.functional as F
from torch import Tensor, nn
from torch.nn.utils.parametrizations import spectral_norm

from mogao.layers.basic import conv3, pointwise

_KINDS, _SHARED, _WIDTH = 32, 8, 192


class Critic(nn.Module):
    """One small head for each map of features. `told` is the width of a summary of the real picture."""

    def __init__(self, channels: Sequence[int], patches: Sequence[int], told: int) -> None:
        super().__init__()
        # The summary passes through a few numbers, so the critic knows the kind of picture and not the picture.
        self.kind = nn.Sequential(nn.LayerNorm(told), spectral_norm(nn.Linear(told, _KINDS)), nn.Tanh())
        self.heads = nn.ModuleList(
            nn.Sequential(
                spectral_norm(nn.Conv2d(width, _WIDTH, patch, patch)),
                nn.LeakyReLU(0.2),
                spectral_norm(conv3(_WIDTH, _WIDTH)),
                nn.LeakyReLU(0.2),
                pointwise(_WIDTH, _KINDS + _SHARED),
            )
            for width, patch in zip(channels, patches, strict=True)
        )
        self.to(memory_format=torch.channels_last)  # type: ignore[call-overload]

    def forward(self, features: Sequence[Tensor], summary: Tensor) -> list[Tensor]:
        """Each head's logits, [batch, 1, h, w]."""
        kind = F.pad(self.kind(summary).float() / 4, (0, _SHARED), value=1 / 3)[..., None, None]
        return [(head(x) * kind).sum(1, keepdim=True) for head, x in zip(self.heads, features, strict=True)]

    def loss(self, made: Sequence[Tensor], real: Sequence[Tensor], summary: Tensor) -> Tensor:
        """Soft labels and dropout, since there are few real pictures, and a sure critic teaches nothing."""
        both = [F.dropout2d(torch.cat([a.detach(), b]), 0.1) for a, b in zip(made, real, strict=True)]
        total = summary.new_zeros(())
        for logits in self(both, summary.repeat(2, 1)):
            wrong, right = logits.chunk(2)
            total = total + (F.softplus(wrong) - 0.05 * wrong + F.softplus(right) - 0.9 * right).mean() / 2
        return total
