"""Reading a painter's hand from one picture. The ramps span what murals, prints and oil paintings measure."""

import torch
import torch.nn.functional as F
from torch import Tensor

from mogao.color.filters import LUMA, luma
from mogao.color.palette import Palette
from mogao.painting.finish import Surface


def read_hand(picture: Tensor, palette: Palette) -> tuple[Tensor, Surface]:
    """[1, 3, H, W] -> the traits of `models.network.MANNER`, and the surface to paint on."""
    light = luma(picture)[0, 0]
    half = F.avg_pool2d(light[None], 2)[0]
    contrast = float(light.std()) + 0.05
    contours = float((_closed(half, 5) - half > 1.1 * contrast).float().mean())
    calm, steep = _slope(half, 0.2), _slope(F.avg_pool2d(light[None], 4)[0], 0.95)
    # Flat colour has steep edges between calm areas. Brushwork has soft edges, and is restless everywhere.
    brushed = _ramp(calm / (steep + 0.01) ** 2, 0.27, 0.55)
    line = 0.25 + 0.3 * _ramp(contours, 0.002, 0.015) + 0.45 * _ramp(contours, 0.04, 0.1)
    manner = torch.tensor([line * (1 - 0.3 * brushed), 1 - 0.3 * brushed, 0.8 * brushed * _ramp(calm, 0.005, 0.025)])

    tones, present = palette.pigments @ torch.tensor(LUMA), (palette.shares + 1e-6).log()
    ink, plaster = ((present + sign * 15 * tones).softmax(0) @ palette.pigments for sign in (-1, 1))
    mottle = _ramp(calm, 0, 0.02)
    wear = _ramp(calm, 0, 0.028) * (1 - 0.7 * brushed) * _ramp(contours, 0.005, 0.035)
    return manner, Surface.of(0.8 * ink, plaster, mottle, wear)


def _slope(plane: Tensor, share: float) -> float:
    """The slope that this share of the plane stays below."""
    slopes = torch.hypot(plane.diff(dim=0)[:, :-1], plane.diff(dim=1)[:-1]).flatten()
    return float(slopes.kthvalue(int(share * len(slopes)) + 1).values)


def _closed(plane: Tensor, width: int) -> Tensor:
    """With every dark mark narrower than `width` filled in."""
    for pick in (torch.amax, torch.amin):
        plane = F.pad(plane[None], [width // 2] * 4, "replicate")[0]
        for axis in (0, 1):
            plane = pick(torch.stack(plane.unfold(axis, width, 1).unbind(2)), 0)
    return plane


def _ramp(x: float, low: float, high: float) -> float:
    return min(max((x - low) / (high - low), 0), 1)
