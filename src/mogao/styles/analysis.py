"""Reading a painter's hand from one picture. The ramps span what murals, prints and oil paintings measure."""

import math

import torch
import torch.nn.functional as F
from torch import Tensor

from mogao.color.filters import LUMA, luma
from mogao.color.palette import Palette
from mogao.render.reference import Surface

_IRON_RED = (0.6, 0.22, 0.13)


def read_hand(picture: Tensor, palette: Palette) -> tuple[Tensor, Surface]:
    """[1, 3, H, W], about 256 pixels square -> the traits of `models.network.MANNER`, and the surface to paint on."""
    half = F.avg_pool2d(luma(picture)[0], 2)[0]
    calm = _slope(half, 0.2)
    oil = _likeness_to_oil(picture, palette, calm)
    contours = float((_closed(half, 5) - half > 1.1 * (float(half.std()) + 0.05)).float().mean())
    heavy = _ramp(contours, 0.04, 0.1)
    drawn, painted = 0.48 + 0.12 * _ramp(contours, 0.002, 0.015) + 0.4 * heavy, 0.42 * _ramp(contours, 0.003, 0.05)
    manner = torch.tensor([drawn + oil * (painted - drawn), 0.92 - 0.24 * oil, oil])

    tones, present = palette.pigments @ torch.tensor(LUMA), (palette.shares + 1e-6).log()
    dark, plaster = ((present + sign * 15 * tones).softmax(0) @ palette.pigments for sign in (-1, 1))
    wall = (1 - oil) * _ramp(calm, 0.002, 0.007)
    # A fine line on a wall is of red earth, which shows on dark and light alike. A heavy one is black.
    red = 0.6 * wall * (1 - 0.7 * heavy) * _ramp(float(palette.pigments.diff(dim=1).abs().max()), 0.02, 0.1)
    mottle = _ramp(calm, 0, 0.013) * (1 - 0.65 * oil)
    wear = wall * _ramp(calm, 0, 0.028) * _ramp(contours, 0.005, 0.035)
    return manner, Surface.of((0.8 * dark).lerp(torch.tensor(_IRON_RED), red), plaster, mottle, wear)


def _likeness_to_oil(picture: Tensor, palette: Palette, calm: float) -> float:
    """0 for flat pigments, and 1 for mixed paint, which has more colours and softer borders, and is darker.

    The weights are a logistic regression of oil paintings against murals and woodblock prints.
    """
    small, pixels = F.avg_pool2d(picture, 4), picture[0, :, ::4, ::4].flatten(1).T
    red, green, blue = small[0]
    light, between = luma(small)[0, 0], float(torch.cdist(pixels, palette.pigments).amin(1).mean())
    tinted, steep = _slope(red - green, 0.9), _slope(light, 0.95)
    mixed, hues, tones = (math.log(x + 1e-3) for x in (between, tinted, steep))
    odds = 12.6 + 9.7 * mixed - 5.3 * hues - 4.6 * tones + 10 * float((green - blue - light).mean())
    # Without hues there is only the texture: flat colour has steep edges between calm areas, and brushwork is restless.
    restless = _ramp(calm / (steep + 0.01) ** 2, 0.27, 0.55)
    return restless + _ramp(tinted, 0.006, 0.012) * (_ramp(odds, -1, 1) - restless)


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
