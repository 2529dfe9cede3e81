"""The wall's own grain, lent to a fill. A network that is trained for the least error leaves it out."""

from typing import NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor

from mogao.color.filters import blur

_STEP = 8
_PATCH = 2 * _STEP
_DONORS, _NEAREST = 192, 6
_FINE, _COARSE = 0.5, 1.5
"""The blurs, in pixels, that part the fine grain from the mottling, and the mottling from the painting."""
_OUTLIER = 1.6
"""A donor's grain is clipped at this many times its mean size, so that no line or speck comes with it."""
_GAIN, _MOTTLING = 1.3, 1.0
_MOTTLING_DEPTHS = 1.5, 4.5
"""Where in a loss, in pixels, the mottling begins and is whole. Nearer to the edge the network carries it on."""
_SHARPEN = 0.7
"""The network is unsure where a line runs, and draws it softly. This much of the fill's own finest detail is added."""
_GAPS = 0.05
"""What a wholly lost donor would cost, as a squared difference of colour."""


class Donors(NamedTuple):
    """Patches of intact paint."""

    looks: Tensor
    """[n, features]"""
    cost: Tensor
    """[n]"""
    grain: Tensor
    """[n, 6, _PATCH, _PATCH]: the fine grain, then the mottling."""


def find_donors(rgb: Tensor, known: Tensor, generator: torch.Generator) -> Donors:
    """From pictures [n, 3, h, w], and where they are intact."""
    planes = torch.cat([rgb * known, known], 1)
    planes = F.pad(planes, (0, max(_PATCH - rgb.shape[3], 0), 0, max(_PATCH - rgb.shape[2], 0)))
    windows = planes.unfold(2, _PATCH, 1).unfold(3, _PATCH, 1)
    n, y, x = (torch.randint(windows.shape[axis], (4 * _DONORS,), generator=generator) for axis in (0, 2, 3))
    best = windows[n, 3, y, x].sum((1, 2)).argsort(descending=True, stable=True)[:_DONORS]
    patches = windows[n[best], :, y[best], x[best]]
    known = patches[:, 3:]
    fine, coarse = (x[:, :3] / x[:, 3:].clamp(min=1e-6) for x in (blur(patches, _FINE), blur(patches, _COARSE)))
    bands = [_clipped((patches[:, :3] - fine) * known), _clipped((fine - coarse) * known)]
    looks = F.avg_pool2d(coarse, _STEP // 2).flatten(1)
    return Donors(looks, _GAPS * (1 - known.mean((1, 2, 3))), torch.cat(bands, 1))


def with_grain(
    rgb: Tensor, depth: Tensor, sources: list[Donors], strength: float, generator: torch.Generator
) -> Tensor:
    """Each patch of the fill takes the grain of a donor that looks like it. `depth` is 0 outside the losses."""
    donors, (height, width) = Donors(*map(torch.cat, zip(*sources, strict=True))), rgb.shape[2:]
    padding = _STEP, _STEP + -width % _STEP, _STEP, _STEP + -height % _STEP
    y, x = F.avg_pool2d(F.pad(depth, padding), _PATCH, _STEP)[0, 0].nonzero().T
    small = F.avg_pool2d(F.pad(rgb, padding, "replicate"), _STEP // 2)[0]
    looks = small.unfold(1, 4, 2).unfold(2, 4, 2)[:, y, x].transpose(0, 1).flatten(1)
    cost = (donors.looks.square().sum(1) - 2 * looks @ donors.looks.T) / looks.shape[1] + donors.cost
    nearest = cost.topk(_NEAREST, largest=False).indices
    chosen = nearest.gather(1, torch.randint(_NEAREST, (len(y), 1), generator=generator))[:, 0]
    # The squares of these windows add up to 1, so the grain is as strong where patches overlap.
    window = torch.sin((torch.arange(_PATCH) + 0.5) * torch.pi / _PATCH)
    quarters = (donors.grain * window * window[:, None]).unflatten(3, (2, _STEP)).unflatten(2, (2, _STEP))
    cells = rgb.new_zeros(small.shape[1] // 2, small.shape[2] // 2, 6, _STEP, _STEP)
    for down, across in (0, 0), (0, 1), (1, 0), (1, 1):
        cells[y + down, x + across] += quarters[:, :, down, :, across][chosen]
    grain = cells.permute(0, 3, 1, 4, 2).flatten(2, 3).flatten(0, 1)[_STEP:, _STEP:][:height, :width]
    fine, mottling = grain[None].permute(0, 3, 1, 2).split(3, 1)
    begins, whole = _MOTTLING_DEPTHS
    share = ((depth - begins) / (whole - begins)).clamp(0, 1)
    return rgb + _SHARPEN * (rgb - blur(rgb, _FINE)) + strength * (_GAIN * fine + _MOTTLING * share * mottling)


def _clipped(grain: Tensor) -> Tensor:
    size = grain.abs().mean(1, keepdim=True)
    limit = _OUTLIER * size.mean((2, 3), keepdim=True)
    limit = _OUTLIER * size.minimum(limit).mean((2, 3), keepdim=True)
    return grain * (limit / size.clamp(min=1e-6)).clamp(max=1)
