"""How a period's painters make a form look round: bands of shading inside each contour, or a blush on flesh."""

from typing import NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor

from mogao.color.filters import blur, luma
from mogao.models.network import CELL, CLASSES
from mogao.render.layers import Modeling

ROUNDNESS = {"skin": 1.0, "clothes": 1.0, "animal": 1.0, "rock": 0.75, "foliage": 0.55, "other": 0.55, "building": 0.45}
"""How much each kind of thing is modelled. The rest are left flat."""


class Shading(NamedTuple):
    """Lengths are in pixels of the drawing."""

    reach: float = 8.0  # of the bands from a line
    levels: tuple[float, float] = (0.16, 0.42)  # the nearness to a line at which each of the two bands begins
    hardness: float = 22.0  # of a band's edge
    depth: float = 0.2  # how much each band darkens,
    dullness: float = 0.25  # and how much colour it takes out, as blackened red lead does
    blush: tuple[float, float, float] = (0.02, -0.13, -0.11)  # the change to red, green and blue, as shares


SHADING = Shading()


def modeled(color: Tensor, ink: Tensor, classes: Tensor, modeling: Modeling) -> Tensor:
    """`color` and `ink` are a drawing's, with the line drawn, and `classes` are probabilities."""
    on_line = F.avg_pool2d((0.5 + 2 * ink).clamp(0, 1), CELL)
    near = blur(on_line, SHADING.reach / CELL / 1.5) * 4
    roundness = torch.einsum("bchw,c->bhw", classes, classes.new_tensor([ROUNDNESS.get(x, 0.0) for x in CLASSES]))
    maps = torch.cat([roundness[:, None], classes[:, CLASSES.index("skin"), None]], 1)
    roundness, skin = _along_colors(maps, color).clamp(0, 1).split(1, 1)
    near = F.interpolate(near.clamp(max=0.7), scale_factor=CELL, mode="bicubic")
    color = color * (1 + modeling.blush * skin * near / 0.7 * color.new_tensor(SHADING.blush)[:, None, None])
    for level in SHADING.levels if modeling.bands else ():
        band = (0.5 + SHADING.hardness * (near * roundness.square() * (0.6 + 0.4 * modeling.bands) - level)).clamp(0, 1)
        band = band * modeling.bands
        color = color.lerp(luma(color), SHADING.dullness * band) * (1 - SHADING.depth * band)
    return color


def _along_colors(maps: Tensor, color: Tensor) -> Tensor:
    """Coarse maps at the size of `color`, with their borders moved to its own (a guided filter for each channel)."""
    guide = F.avg_pool2d(color, 2 * CELL)[:, None]
    pairs = torch.broadcast_tensors(guide, maps[:, :, None], guide * guide, guide * maps[:, :, None])
    means = blur(torch.stack(pairs, 1).flatten(1, 3), 1.2).unflatten(1, (4, -1, 3))
    mean_guide, mean_map, square, product = means.unbind(1)
    slope = (product - mean_guide * mean_map) / ((square - mean_guide.square()).sum(2, keepdim=True) + 1e-3)
    offset = mean_map[:, :, :1] - (slope * mean_guide).sum(2, keepdim=True)
    fit = F.interpolate(torch.cat([slope, offset], 2).flatten(1, 2), scale_factor=2 * CELL, mode="bilinear")
    fit = fit.unflatten(1, (-1, 4))
    return (fit[:, :, :3] * color[:, None]).sum(2) + fit[:, :, 3]
