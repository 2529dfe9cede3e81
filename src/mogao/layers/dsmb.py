"""StyMam's scanning blocks (§2.2): zigzag strips, local enhancement, DSMB and RDSMB."""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from mogao.layers.basic import conv3, pointwise
from mogao.layers.ss2d import SS2D
from mogao.scan import selective_scan


def zigzag(height: int, width: int, strip: int, vertical: bool = False, device: torch.device | str = "cpu") -> Tensor:
    """A visiting order of row-major tokens that snakes along each strip, and back along the next.

    Every step is to one of the eight neighbours.
    """
    rows, columns = torch.arange(height, device=device)[:, None], torch.arange(width, device=device)
    across, along, extent, span = (columns, rows, width, height) if vertical else (rows, columns, height, width)
    number = across // strip
    first = number * strip
    breadth = (extent - first).clamp(max=strip)
    along = torch.where(number % 2 == 0, along, span - 1 - along)
    depth, odd = across - first, along % 2
    snaking = along * breadth + torch.where(odd == 0, depth, breadth - 1 - depth)
    # A strip of even length would end on its near side, so its last two lines are taken together, towards the next.
    turning = (span - 2) * breadth + 2 * depth + (odd + depth) % 2
    step = (first * span + torch.where(along - odd == span - 2, turning, snaking)).flatten()
    return torch.empty_like(step).scatter(0, step, torch.arange(height * width, device=device))


class LocalEnhancement(nn.Module):
    """LOE: a narrow pair of convolutions, weighted by channel attention."""

    def __init__(self, dim: int) -> None:
        super().__init__()
        narrow = max(dim // 8, 1)
        self.convolve = nn.Sequential(conv3(dim, narrow), nn.GELU(), conv3(narrow, dim))
        self.excite = nn.Sequential(pointwise(dim, narrow), nn.ReLU(), pointwise(narrow, dim), nn.Sigmoid())

    def forward(self, features: Tensor) -> Tensor:
        local = self.convolve(features)
        return torch.addcmul(features, local, self.excite(F.adaptive_avg_pool2d(local, 1)))


class StripPath(nn.Module):
    """One branch of a DSMB: linear, depthwise convolution, SiLU, one scan (Eq 1), linear, LOE."""

    def __init__(self, dim: int, inner: int, state: int, strip: int, vertical: bool) -> None:
        super().__init__()
        self.strip, self.vertical = strip, vertical
        self.mixer, self.enhance = SS2D(dim, inner, state, directions=1, columns=vertical), LocalEnhancement(dim)

    def forward(self, features: Tensor) -> Tensor:
        if not self.strip:
            return self.enhance(self.mixer(features))
        u, _, delta, (B,), (C,) = selection = self.mixer.selection(features, None)
        order = zigzag(features.shape[2], features.shape[3], self.strip, self.vertical, features.device)
        y, _ = selective_scan(u, delta, -self.mixer.A_log.exp(), B, C, None, order)
        return self.enhance(self.mixer.output(selection, [y], None))


class DualStripBlock(nn.Module):
    """DSMB: a horizontal and a vertical path side by side, each with a residual scaled by its α.

    With `strip=0` the paths are plain rows and columns, which is the paper's first ablation.
    """

    def __init__(self, dim: int, inner: int, state: int, strip: int) -> None:
        super().__init__()
        self.paths = nn.ModuleList(StripPath(dim, inner, state, strip, vertical) for vertical in (False, True))
        self.alpha = nn.Parameter(torch.full((2,), 0.5))

    def forward(self, features: Tensor) -> Tensor:
        return self.paths[0](features) + self.paths[1](features) + self.alpha.sum() * features


class ResidualStripGroup(nn.Module):
    """RDSMB: a stack of DSMBs inside a residual connection."""

    def __init__(self, dim: int, inner: int, state: int, strip: int, depth: int) -> None:
        super().__init__()
        blocks = (DualStripBlock(dim, inner, state, strip) for _ in range(depth))
        self.blocks = nn.Sequential(*blocks, conv3(dim, dim))

    def forward(self, features: Tensor) -> Tensor:
        return features + self.blocks(features)
