"""All that a `Stylizer` would know of each pair in a batch, and every random choice of a step."""

from functools import cache
from typing import NamedTuple

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from mogao.color.palette import exposure, fit_table
from mogao.render import stroke_texture as swatch
from mogao.styles.catalog import STYLES
from mogao.styles.spec import Source, built_in_source, pixel_source, sample_colors

BUILT_IN_SHARE = 0.25
"""Of the styles with flat pigments, this many give way to a built-in style, and stay only as the real picture."""


class Pairs(NamedTuple):
    """`shown` is the style as the network sees it, and `real` what the result is compared with.

    `colored` is 0 where they are compared in grey. `chance` is uniform, and says where to look and where the wall lies.
    """

    photo: Tensor
    shown: Tensor
    real: Tensor
    gain: Tensor
    manner: Tensor
    surface: Tensor
    table: Tensor
    swatch: Tensor
    colored: Tensor
    chance: Tensor

    def to(self, device: torch.device) -> "Pairs":
        return Pairs(*(x.to(device) for x in self))


def paired(photos: Tensor, styles: Tensor, generator: torch.Generator) -> Pairs:
    """Both are [batch, 3, H, W] from 0 to 1. Every fourth pair is painted in the photo's colours, as with `color=0`."""
    with torch.autocast("cpu", enabled=False):
        both = enumerate(zip(photos.cpu(), styles.cpu(), strict=True))
        plain = int(torch.randint(4, (), generator=generator))
        pairs = [_pair(photo, style, i % 4 != plain, generator) for i, (photo, style) in both]
        return Pairs._make(map(torch.stack, zip(*pairs, strict=True)))


def _pair(photo: Tensor, style: Tensor, color: bool, generator: torch.Generator) -> Pairs:
    curve, tint = torch.randn(4, 1, 1, generator=generator).split([1, 3])
    photo, real = as_bytes(photo ** (0.15 * curve).exp() * (0.04 * tint).exp()), as_bytes(style)
    source, chance = pixel_source(as_pixels(real)), float(torch.rand((), generator=generator))
    if not source.strokes and chance < BUILT_IN_SHARE:
        source = built_in_murals()[int(chance / BUILT_IN_SHARE * len(built_in_murals()))]
    sample, (palette, mixing, _), marks = sample_colors(as_pixels(photo), 40), source.thinned, source.swatch()
    return Pairs(
        photo,
        as_bytes(F.interpolate(source.picture, style.shape[1:])[0]),
        real,
        exposure(*sample).view(1, 1, 1),
        source.manner,
        torch.tensor(source.surface),
        fit_table(palette, *sample, mixing) * torch.tensor([color, color, color, 1]),
        (torch.zeros(swatch.SIDE + 1, swatch.SIDE + 1, 4) if marks is None else marks).half(),
        torch.full([1, 1, 1], float(color and not source.designed)),
        torch.rand(5, 3, generator=generator),
    )


@cache
def built_in_murals() -> list[Source]:
    return [built_in_source(name) for name, entry in STYLES.items() if "weights" not in entry]


def as_bytes(rgb: Tensor) -> Tensor:
    return (rgb.clamp(0, 1) * 255).round().byte().contiguous()


def as_pixels(planes: Tensor) -> np.ndarray:
    return planes.permute(1, 2, 0).contiguous().numpy()
