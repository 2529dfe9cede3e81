"""How a period's painters make a form look round: bands of shading inside each contour, or a blush on flesh."""

from typing import NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor

from mogao.color.filters import blur, luma
from mogao.models.network import CELL, CLASSES
from mogao.render.layers import Modeling

FIGURE = "skin", "hair", "clothes", "animal"
ROUNDNESS = {"skin": 1, "clothes": 1, "animal": 1, "rock": 0.9, "foliage": 0.75, "building": 0.6, "other": 0.45}
"""How much each kind of thing is modelled. The rest are left flat."""


class Shading(NamedTuple):
    """Lengths are in pixels of the drawing."""

    reach: float = 7.0  # of the bands from a line,
    rim: float = 12.0  # and from the outline of a figure or a face
    levels: tuple[float, float] = (0.17, 0.45)  # the nearness to an outline at which each of the two bands begins
    crowding: float = 0.8  # Where lines crowd, the bands narrow by this, or they would run together.
    hardness: float = 30.0  # of a band's edge
    depth: float = 0.23  # how much each band darkens,
    dullness: float = 0.25  # and how much colour it takes out, as blackened red lead does
    blush: tuple[float, float, float] = (0.02, -0.13, -0.11)  # the change to red, green and blue, as shares


SHADING = Shading()


def modeled(color: Tensor, ink: Tensor, classes: Tensor, modeling: Modeling) -> Tensor:
    """`color` and `ink` are a drawing's, with the line drawn, and `classes` are probabilities."""
    shares = [[ROUNDNESS.get(x, 0), x == "skin", x in FIGURE] for x in CLASSES]
    maps = _along_colors(torch.einsum("bchw,ck->bkhw", classes, classes.new_tensor(shares)), color)
    maps = (2 * maps - 0.5).clamp(0, 1)
    roundness, skin = maps[:, :1], maps[:, 1:2]
    inside = blur(F.avg_pool2d(maps[:, 1:], CELL), SHADING.rim / CELL)
    lines = blur(F.avg_pool2d((0.5 + 2 * ink).clamp(0, 1), CELL), SHADING.reach / CELL)
    lines = 1.3 * lines - SHADING.crowding * blur(lines, 2 * SHADING.reach / CELL)
    near = F.interpolate(torch.cat([lines, 1 - inside], 1), scale_factor=CELL, mode="bicubic")
    # Bands round every feature would hide a face.
    near = torch.maximum(near[:, :1] * (4 - 2.6 * skin), 1.6 * (near[:, 1:] * maps[:, 1:]).amax(1, keepdim=True))
    rosy = color.new_tensor(SHADING.blush)[:, None, None]
    color = color * (1 + modeling.blush * skin * (1.6 * near).clamp(max=1) * rosy)
    for level in SHADING.levels if modeling.bands else ():
        band = 0.5 + SHADING.hardness * (near * roundness * (0.5 + 0.5 * modeling.bands) - level)
        band = modeling.bands * band.clamp(0, 1)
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
