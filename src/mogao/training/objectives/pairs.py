"""All that a `Stylizer` would know of each pair in a batch, and every random choice of a step."""

from functools import cache
from typing import NamedTuple

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from mogao.color.palette import sample_colors
from mogao.render.stroke_texture import TEXTURE_SIDE
from mogao.render.tones import SAMPLE_SIDE, exposure
from mogao.styles.catalog import STYLES
from mogao.styles.encoded import WeightedPalette
from mogao.styles.spec import StyleSpec, built_in_spec, pixel_spec

BUILT_IN_SHARE = 0.25
"""Of the styles with flat pigments, this many give way to a built-in style, and stay only as the real picture."""


class Pairs(NamedTuple):
    """`shown` is the style as the network sees it, and `real` what the result is compared with.

    `colored` is 0 where they are compared in grey. `uniform` holds the step's random numbers.
    """

    photo: Tensor
    shown: Tensor
    real: Tensor
    gain: Tensor
    style_params: Tensor
    surface: Tensor
    table: Tensor
    stroke_texture: Tensor
    colored: Tensor
    uniform: Tensor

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
    spec, uniform = pixel_spec(channels_last(real)), float(torch.rand((), generator=generator))
    if not spec.params.strokes and uniform < BUILT_IN_SHARE:
        spec = built_in_murals()[int(uniform / BUILT_IN_SHARE * len(built_in_murals()))]
    sample, texture = sample_colors(channels_last(photo), SAMPLE_SIDE), spec.stroke_texture()
    return Pairs(
        photo,
        as_bytes(F.interpolate(spec.network_input()[0], style.shape[1:])[0]),
        real,
        exposure(sample).view(1, 1, 1),
        torch.tensor(spec.params),
        torch.tensor(spec.surface),
        WeightedPalette.of(spec, reads_texture=True).table(sample) * torch.tensor([color, color, color, 1]),
        (torch.zeros(TEXTURE_SIDE + 1, TEXTURE_SIDE + 1, 4) if texture is None else texture).half(),
        torch.full([1, 1, 1], float(color and not spec.designed)),
        torch.rand(5, 3, generator=generator),
    )


@cache
def built_in_murals() -> list[StyleSpec]:
    return [built_in_spec(name) for name, entry in STYLES.items() if "weights" not in entry and entry["wear"]]


def as_bytes(rgb: Tensor) -> Tensor:
    return (rgb.clamp(0, 1) * 255).round().byte().contiguous()


def channels_last(planes: Tensor) -> np.ndarray:
    return planes.permute(1, 2, 0).contiguous().numpy()
